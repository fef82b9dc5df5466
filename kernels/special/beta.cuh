/* Ratios of gamma functions, in double. From 10 up, Stirling's series gives them without the
 * cancellation of large logarithms. */
#include "kernels/special/fits/beta.cuh"

enum { CG_STIRLING_FROM = 10 };

/* The series' corrections at a + b, less those at a, without cancelling if b is small. In powers of
 * u and v, their inverses, it is v - u times a divided difference. */
CG_FN double
cg_stirling_slope(double u, double v)
{
    double sum = 0, products = 1, power = 1;

    CG_UNROLL
    for (int k = 1; k <= 8; k++) {
        sum += cg_bernoulli_f64(k - 1) / (2 * k * (2 * k - 1)) * products;
        products = (products * u + power * v) * u + power * v * v;
        power *= v * v;
    }
    return sum;
}

/* gammaln(x) - (x - 1/2) log(x) + x - log(2 pi) / 2. */
CG_COLD_FN double
cg_stirling_rest(double x)
{
    return cg_stirling_slope(0, 1 / x) / x;
}

/* log(1 + t) - t, where `ratio` is 1 + t, and each is as accurate as can be. */
CG_FN double
cg_log_excess(double t, double ratio)
{
    const double s = t * cg_rough_inverse_f64(2 + t);

    return t > -0.5 && t < 1 ? s * (2 * s * s * cg_fit_artanh_f64(s * s) - t) : log(ratio) - t;
}

/* log(gamma(a + b) / gamma(a) / (a + b)^b), where a and a + b are at least CG_STIRLING_FROM. */
CG_COLD_FN double
cg_stirling_ratio(double a, double b)
{
    const double t = b / a, v = 1 / (a + b);

    return (a - 0.5) * cg_log_excess(t, 1 + t) - t / 2 - t * v * cg_stirling_slope(1 / a, v);
}

/* gammaln(a + b) - gammaln(a), for positive a and a + b. It keeps its digits however small b is. */
CG_COLD_FN double
cg_log_rising(double a, double b)
{
    double excess = 0;

    CG_NO_UNROLL
    for (; a < CG_STIRLING_FROM; a++)
        excess += (1 + excess) * (b / a);
    return b * log(a + b) + cg_stirling_ratio(a, b) - log1p(excess);
}

/* gammaln(1 + x), likewise. */
CG_FN double
cg_log_factorial(double x)
{
    return x < 1 ? x * cg_fit_log_factorial_f64(x) : cg_gammaln_f64(1 + x);
}

/* At a pole of gamma(a), beta is finite only as a limit, where gamma(a + b) has one too. */
CG_FN bool
cg_beta_cancels(double a, double b)
{
    return CG_IS_POLE(a) && CG_IS_FINITE(a) && b == floor(b) && b > 0 && a + b <= 0;
}

CG_FN bool
cg_gammas_in_range(double a, double b)
{
    return fabs(a) < 170 && fabs(b) < 170 && fabs(a + b) < 170 && fabs(a) > 1e-150 &&
           fabs(b) > 1e-150;
}

CG_FN double
cg_beta_of_gammas(double a, double b)
{
    return cg_gamma_f64(a) / cg_gamma_f64(a + b) * cg_gamma_f64(b);
}

CG_LONG(betaln, double x, double y)
{
    const double low = x < y ? x : y, high = x < y ? y : x;
    const double other = cg_beta_cancels(low, high) ? 1 - low - high : low;
    const double a = fmax(other, high), b = fmin(other, high);

    if (x != x || y != y)
        return CG_NAN;
    if (CG_IS_POLE(a) || CG_IS_POLE(b))
        return CG_INFINITY;
    if (a == CG_INFINITY)
        return b == a ? CG_NAN : -a * b;
    if (CG_IS_POLE(a + b))
        return -CG_INFINITY;
    if (b >= CG_STIRLING_FROM) {
        const double share = log1p(b / a);

        return CG_LOG_ROOT_2PI - log(b) / 2 - (a - 0.5) * share - b * log1p(a / b) +
               (cg_stirling_rest(a) + cg_stirling_rest(b) - cg_stirling_rest(a + b));
    }
    if (a >= CG_STIRLING_FROM && a + b >= CG_STIRLING_FROM)
        return cg_gammaln_f64(b) - cg_log_rising(a, b);
    if (cg_gammas_in_range(a, b))
        return log(fabs(cg_beta_of_gammas(a, b)));
    return cg_gammaln_f64(a) - cg_gammaln_f64(a + b) + cg_gammaln_f64(b);
}

CG_LONG(beta, double x, double y)
{
    const double low = x < y ? x : y, high = x < y ? y : x;
    const bool cancels = cg_beta_cancels(low, high);
    const double other = cancels ? 1 - low - high : low, sign = cancels ? cospi(high) : 1;
    const double a = fmax(other, high), b = fmin(other, high);

    if (x != x || y != y)
        return CG_NAN;
    if (CG_IS_POLE(a) || CG_IS_POLE(b))
        return CG_INFINITY;
    if (CG_IS_POLE(a + b))
        return 0;
    if (cg_gammas_in_range(a, b))
        return sign * cg_beta_of_gammas(a, b);
    return sign * cg_gammasgn_f64(a) * cg_gammasgn_f64(b) * cg_gammasgn_f64(a + b) *
           exp(cg_betaln_f64(a, b));
}

/* Whole factors come first, which are exact. They leave the range within 400 steps. */
CG_LONG(poch, double a, double m)
{
    double product = 1;

    CG_NO_UNROLL
    while (fabs(m) >= 1 && a + m != (m > 0)) {
        product = m > 0 ? product * (a + (m - 1)) : product / (a + m);
        m -= copysign(1.0, m);
        if (product == 0 || !CG_IS_FINITE(product)) {
            const double sign = cg_gammasgn_f64(a) * cg_gammasgn_f64(a + m);

            /* A factor of zero is still to come. */
            if (a == floor(a) && CG_IS_POLE(a + m) != CG_IS_POLE(a))
                return CG_IS_POLE(a) ? 0 : CG_INFINITY;
            return sign < 0 ? -product : product;
        }
    }
    if (m == 0)
        return product;
    if (m == m && CG_IS_POLE(a + m) != CG_IS_POLE(a) && a + m != a)
        return CG_IS_POLE(a) ? 0 : CG_INFINITY;
    if (fmin(a, a + m) >= CG_STIRLING_FROM)
        return product * pow(a + m, m) * (a == CG_INFINITY ? 1 : exp(cg_stirling_ratio(a, m)));
    if (fmax(a, a + m) <= -CG_STIRLING_FROM)
        return product * sinpi(a) / sinpi(fmod(a, 2.0) + m) * pow(1 - a, m) *
               exp(cg_stirling_ratio(1 - a - m, m));
    return product * cg_gamma_f64(a + m) * cg_rgamma_f64(a);
}

CG_LONG(binom, double n, double k)
{
    if ((n < 0 && n == floor(n)) || !CG_IS_FINITE(k))
        return CG_NAN;
    if (n == floor(n) && k == floor(k) && n - k < k)
        k = n - k;
    if (k == floor(k) && k < 64 && n == n) {
        /* In a pair of doubles, so that a result that is a double is exact. */
        double head = k >= 0, tail = 0;

        CG_NO_UNROLL
        for (int i = 0; i < k; i++) {
            const double factor = n - i, product = head * factor;
            const double lost = fma(head, factor, -product) + tail * factor;

            head = product / (i + 1);
            tail = (fma(-head, i + 1.0, product) + lost) / (i + 1);
        }
        if (CG_IS_FINITE(head))
            return head + tail;
        if (n == CG_INFINITY)
            return n;
    }
    /* By the reflection formula, the sign comes from a sine whose argument loses nothing. */
    if (k > n + 1 && n > -1)
        return cg_beta_f64(n + 1, k - n) * sinpi(fmod(k, 2.0) - fmod(n, 2.0)) / CG_PI + 0;
    if (k < -1 && n > -1)
        return cg_beta_f64(n + 1, -k) * sinpi(-k) / CG_PI;
    const double beta = cg_beta_f64(1 + n - k, 1 + k);
    return beta < 1e-290 && n > -1 ? exp(-cg_betaln_f64(1 + n - k, 1 + k) - log1p(n))
                                   : 1 / (n + 1) / beta;
}
