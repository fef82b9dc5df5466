/* The regularized incomplete beta function, its inverse, and the F distribution, in double. Here y
 * is 1 - x, and the smaller of the two is exact. */

/* How far x is below the mean, times a + b. */
CG_FN double
cg_beta_shortfall(double a, double b, double x, double y)
{
    const double sum = a + b, lost = fmin(a, b) - (sum - fmax(a, b));

    return x < y ? fma(-sum, x, a) - lost * x : fma(sum, y, -b) + lost * y;
}

/* The even part of the continued fraction DLMF 8.17.22, summed by Steed's method. Written with the
 * shortfall, its terms do not cancel when a is large. */
CG_FN double
cg_beta_fraction(double a, double b, double x, double y, double shortfall)
{
    double d = (a + 1) / (shortfall + 1), change = d, sum = d;

    CG_NO_UNROLL
    for (double n = 1; n < CG_MOST_TERMS && fabs(change) > CG_EPSILON / 4 * sum; n++) {
        const double inverse = 1 / (a + (2 * n - 1)), even = n * ((b - n) * x) * inverse;
        const double c = (n == 1 ? 1 : a + (n - 1)) * inverse * ((a + b + (n - 1)) * x) * even * d;

        d = 1 / (n + even + (a + n) / (a + (2 * n + 1)) * (shortfall + 1 + n * (1 + y)) + c);
        change *= -c * d;
        sum += change;
    }
    return sum;
}

/* The lower tail, for x below the mean or near it. If a is small that is close to 1, and the upper
 * tail is given if it is `wanted`. */
CG_FN cg_tail
cg_beta_lower_tail(double a, double b, double x, double y, double shortfall, bool wanted)
{
    const double log_x = x < y ? log(x) : log1p(-y), log_y = x < y ? log1p(-x) : log(y);
    cg_tail tail = {0, 0, a, false};

    if (fmin(a, b) >= CG_STIRLING_FROM) {
        tail.log_front = a * cg_log_excess(-shortfall / a, x * (1 + b / a)) +
                         b * cg_log_excess(shortfall / b, y * (1 + a / b)) -
                         (log(a) + log1p(a / b)) / 2 - CG_LOG_ROOT_2PI -
                         (cg_stirling_rest(a) + cg_stirling_rest(b) - cg_stirling_rest(a + b));
    } else if (a >= 1) {
        tail.log_front = a * log_x + b * log_y - log(a) - cg_betaln_f64(a, b);
    } else {
        const double leading = a * log_x + cg_log_rising(b, a) - cg_log_factorial(a);

        tail.log_front = leading + b * log_y;
        if (wanted && leading > -1) {
            double term = 1, sum = 0; /* DLMF 8.17.7, with its first term taken from 1. */

            CG_NO_UNROLL
            for (int n = 1; n < CG_MOST_TERMS && fabs(term) > CG_EPSILON * fabs(sum); n++) {
                term *= (n - b) * x / n;
                sum += term / (a + n);
            }
            tail.ratio = (expm1(-leading) - a * sum) * exp(-b * log_y);
            tail.upper = true;
            return tail;
        }
    }
    if (fmin(a, b) >= CG_QUADRATURE_FROM)
        tail.ratio = a / y * cg_bell_integral((1 - shortfall - 2 * x) / y, a - 1, -1, b - 1, x / y);
    else
        tail.ratio = cg_beta_fraction(a, b, x, y, shortfall);
    return tail;
}

/* For finite a, b > 0 and 0 < x < 1. */
CG_COLD_FN cg_tail
cg_beta_tail(double a, double b, double x, double y, bool wanted)
{
    const double shortfall = cg_beta_shortfall(a, b, x, y);
    const bool flips = shortfall < x - y;
    cg_tail tail = cg_beta_lower_tail(flips ? b : a, flips ? a : b, flips ? y : x, flips ? x : y,
                                      flips ? -shortfall : shortfall, wanted != flips);

    tail.upper ^= flips;
    return tail;
}

CG_COLD_FN double
cg_incomplete_beta(double a, double b, double x, double y, bool upper)
{
    if (!(a >= 0 && b >= 0 && x >= 0 && y >= 0) || (a == b && (a == 0 || a == CG_INFINITY)))
        return CG_NAN;
    if (x == 0 || y == 0)
        return (x == 0) == upper;
    if (a == 0 || b == CG_INFINITY)
        return !upper;
    if (b == 0 || a == CG_INFINITY)
        return upper;
    if (a == b && (x == y || a == 1))
        return upper ? y : x;
    return cg_tail_area(cg_beta_tail(a, b, x, y, upper), upper);
}

CG_FN double
cg_betainc_f64(double a, double b, double x)
{
    return cg_incomplete_beta(a, b, x, 1 - x, false);
}

/* Newton's method on the odds x / y, from the normal approximation of their logarithm. */
CG_LONG(betaincinv, double a, double b, double area)
{
    if (!(a > 0 && b > 0 && area >= 0 && area <= 1))
        return CG_NAN;
    if (area == 0 || area == 1 || (a == b && (area == 0.5 || a == 1)))
        return area;
    if (a == CG_INFINITY || b == CG_INFINITY)
        return a == b ? CG_NAN : a > b;

    const bool upper = area > 0.5;
    const double wanted = log(fmin(area, 1 - area)), spread = sqrt(1 / a + 1 / b);
    const double least = 0x1p-1022, most = 0x1p60;
    double odds = fmin(fmax(a / b * exp(normcdfinv(area) * fmin(spread, 2.0)), least), most);

    CG_NO_UNROLL
    for (int i = 0; i < 200; i++) {
        const cg_tail tail = cg_beta_tail(a, b, odds / (1 + odds), 1 / (1 + odds), upper);
        const double step = cg_tail_step(tail, upper, wanted);

        /* Out there the logarithm of the tail is straight, so one step is all that it takes. */
        if ((odds == least && step < 0) || (odds == most && step > 0))
            return step < 0 ? odds * exp(step) : 1;
        /* Toward the side on which the tail falls exponentially, a long step would take long to
         * undo. */
        odds =
            fmin(fmax(odds * exp(upper ? fmin(step, 2 + 2 / b) : fmax(step, -2 - 700 / a)), least),
                 most);
        if (fabs(step) < 1e-9 * fmin(spread, 1.0) + CG_EPSILON)
            break;
    }
    return odds / (1 + odds);
}

CG_FN double
cg_f_distribution(double m, double n, double x, bool upper)
{
    const double odds = m * x / n;

    if (!(m > 0 && n > 0 && x >= 0))
        return CG_NAN;
    if (m == CG_INFINITY || n == CG_INFINITY)
        return x == CG_INFINITY ? !upper : CG_NAN;
    return cg_incomplete_beta(m / 2, n / 2, odds == CG_INFINITY ? 1 : odds / (1 + odds),
                              1 / (1 + odds), upper);
}

CG_FN double
cg_fdtr_f64(double m, double n, double x)
{
    return cg_f_distribution(m, n, x, false);
}

CG_FN double
cg_fdtrc_f64(double m, double n, double x)
{
    return cg_f_distribution(m, n, x, true);
}
