/* The exponential, sine and cosine integrals, in double. */
#include "kernels/special/fits/exponential_integral.cuh"

CG_LONG_UNARY(exp1)
{
    if (x <= 1)
        return cg_fit_e1_near_f64(x) - log(x);
    return exp(-x) / x * (x < 4 ? cg_fit_e1_middle_f64(1 / x) : cg_fit_e1_far_f64(1 / x));
}

/* Both series (DLMF 6.6.1 and 6.12.2) have only positive terms. */
CG_LONG_UNARY(expi)
{
    double term = 1, sum = 0;

    if (!(x > 0 && x < 800))
        return x > 0 ? CG_INFINITY : -cg_exp1_f64(-x);
    CG_NO_UNROLL
    for (int k = 1; term > CG_EPSILON / 4 * sum; k++) {
        const double inverse = 1.0 / k;

        term *= x < 45 ? x * inverse : k / x;
        sum += x < 45 ? term * inverse : term;
        if (x >= 45 && k == 40)
            break;
    }
    return x < 45 ? CG_EULER + log(x) + sum : (1 + sum) / x * exp(x / 2) * exp(x / 2);
}

/* Up to x = 1 the recurrence from E1 is stable. Otherwise, the continued fraction DLMF 8.19.17. */
CG_LONG(expn, double order, double x)
{
    const double n = trunc(order);

    if (!(n >= 0 && x >= 0))
        return CG_NAN;
    if (x == 0 || n == 0)
        return x == 0 ? (n < 2 ? CG_INFINITY : 1 / (n - 1)) : exp(-x) / x;

    const double decay = exp(-x);
    if (n == 1 || (x <= 2 && n <= 20)) {
        double value = cg_exp1_f64(x);

        CG_NO_UNROLL
        for (int k = 1; k < n; k++)
            value = (decay - x * value) / k;
        return value;
    }

    double d = 1 / (x + n), change = d, sum = d;
    CG_NO_UNROLL
    for (int k = 1; k < 200 && change > CG_EPSILON / 4 * sum; k++) {
        const double c = k * ((n + (k - 1)) * d);

        d = 1 / (x + n + 2 * k - c);
        change *= c * d;
        sum += change;
    }
    return decay * sum;
}

CG_LONG_UNARY(sine_integral)
{
    const double size = fabs(x), u = 1 / size;

    if (size <= 4)
        return x + x * x * x * cg_fit_si_near_f64(x * x);
    if (u == 0)
        return copysign(CG_PI / 2, x);
    return copysign(
        CG_PI / 2 - u * (cg_fit_sici_f_f64(u) * cos(size) + u * cg_fit_sici_g_f64(u) * sin(size)),
        x);
}

/* Of a negative number, the real part. */
CG_LONG_UNARY(cosine_integral)
{
    const double size = fabs(x), u = 1 / size;

    if (size <= 4)
        return CG_EULER + log(size) + x * x * cg_fit_ci_near_f64(x * x);
    if (x == CG_INFINITY)
        return 0;
    return u * (cg_fit_sici_f_f64(u) * sin(size) - u * cg_fit_sici_g_f64(u) * cos(size));
}
