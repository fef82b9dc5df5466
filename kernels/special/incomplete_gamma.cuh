/* The regularized incomplete gamma functions, their inverses, and the distributions that they give,
 * in double. */

/* The power series of the lower tail (DLMF 8.7.1), over a common denominator. */
CG_FN double
cg_gamma_series(double a, double x)
{
    const double unit = 1 / (a + 1), step = x * unit;
    double term = 1, sum = 1, below = 1, factor = 1;

    CG_NO_UNROLL
    for (int n = 0; term > CG_EPSILON / 4 * sum; n++) {
        factor = 1 + n * unit;
        term *= step;
        sum = sum * factor + term;
        below *= factor;
    }
    return sum / below;
}

/* Legendre's continued fraction for exp(x) x^-a Gamma(a, x), summed by Steed's method. */
CG_FN double
cg_gamma_fraction(double a, double x)
{
    double b = x - a + 1, d = 1 / b, change = d, sum = d;

    CG_NO_UNROLL
    for (double n = 1; n < CG_MOST_TERMS && fabs(change) > CG_EPSILON / 4 * sum; n++) {
        const double c = n * (n - a) * d;

        b += 2;
        d = cg_rough_inverse_f64(b - c);
        change *= c * d;
        sum += change;
    }
    return sum;
}

/* For 0 < a, x < inf. The tail is the smaller one or nearly so, except that for a < 1 it is that
 * which is `wanted`, since even near 0 the lower one is then close to 1. */
CG_COLD_FN cg_tail
cg_gamma_tail(double a, double x, bool wanted)
{
    cg_tail tail = {0, 0, a, x > fmax(a, 1.25)};

    if (a < CG_STIRLING_FROM)
        tail.log_front = a * log(x) - x - cg_log_factorial(a);
    else
        tail.log_front = a * cg_log_excess((x - a) / a, x / a) - log(a) / 2 - CG_LOG_ROOT_2PI -
                         cg_stirling_rest(a);

    if (a >= CG_QUADRATURE_FROM && x > a / 2 && x < 2 * a) {
        const double sign = tail.upper ? 1 : -1;

        tail.ratio = a * cg_bell_integral(sign * (a - x - 1), a - 1, sign, 0, 0);
    } else if (tail.upper) {
        tail.ratio = a * cg_gamma_fraction(a, x);
    } else if (a < 1 && wanted && tail.log_front + x > -1) {
        double sum = 0; /* DLMF 8.7.3, with its first term taken from 1 without cancelling. */

        CG_NO_UNROLL
        for (int n = 22; n > 0; n--)
            sum = -x / n * (1 / (a + n) + sum);
        tail.ratio = (expm1(-(a * log(x) - cg_log_factorial(a))) - a * sum) * exp(x);
        tail.upper = true;
    } else {
        tail.ratio = cg_gamma_series(a, x);
    }
    return tail;
}

CG_COLD_FN double
cg_incomplete_gamma(double a, double x, bool upper)
{
    if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || a == CG_INFINITY)))
        return CG_NAN;
    if (a == 0 || x == CG_INFINITY)
        return !upper;
    if (x == 0 || a == CG_INFINITY)
        return upper;
    return cg_tail_area(cg_gamma_tail(a, x, upper), upper);
}

/* The first guess is the largest of those that hold near 0, in the middle (Wilson and Hilferty's),
 * and far out for a small shape. */
CG_COLD_FN double
cg_gamma_quantile(double a, double area, bool upper)
{
    if (!(a >= 0 && area >= 0 && area <= 1))
        return CG_NAN;
    if (area == 0 || area == 1)
        return (area == 0) == upper ? CG_INFINITY : 0;
    if (a == 0 || a == CG_INFINITY)
        return CG_NAN;
    upper ^= area > 0.5;
    area = fmin(area, 1 - area);

    const double wanted = log(area), z = upper ? -normcdfinv(area) : normcdfinv(area);
    const double cube = 1 - 1 / (9 * a) + z / (3 * sqrt(a));
    double x = exp(((upper ? log1p(-area) : wanted) + cg_log_factorial(fmin(a, 1e300))) / a);

    if (a >= 1)
        x = fmax(x, a * cube * cube * cube);
    else if (upper)
        x = fmax(x, -wanted - cg_gammaln_f64(a));
    CG_NO_UNROLL
    for (int i = 0; i < 40 && x > 1e-300; i++) {
        const double step = fmin(cg_tail_step(cg_gamma_tail(a, x, upper), upper, wanted), 2.0);

        x += x * expm1(fmax(step, -2.0));
        if (fabs(step) < 1e-9 / (1 + sqrt(a)) + CG_EPSILON)
            break;
    }
    return x;
}

CG_BINARY(gammainc)
{
    return cg_incomplete_gamma(x, y, false);
}

CG_BINARY(gammaincc)
{
    return cg_incomplete_gamma(x, y, true);
}

CG_BINARY(gammaincinv)
{
    return cg_gamma_quantile(x, y, false);
}

CG_BINARY(gammainccinv)
{
    return cg_gamma_quantile(x, y, true);
}

CG_BINARY(chdtr)
{
    return cg_incomplete_gamma(x / 2, y / 2, false);
}

CG_BINARY(chdtrc)
{
    return cg_incomplete_gamma(x / 2, y / 2, true);
}

CG_BINARY(chdtri)
{
    return 2 * cg_gamma_quantile(x / 2, y, true);
}

CG_BINARY(pdtr)
{
    return x < 0 ? CG_NAN : cg_incomplete_gamma(floor(x) + 1, y, true);
}

CG_BINARY(pdtrc)
{
    return x < 0 ? CG_NAN : cg_incomplete_gamma(floor(x) + 1, y, false);
}
