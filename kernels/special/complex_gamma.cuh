/* The gamma, digamma and zeta functions of complex numbers, in double. On the right, steps of one
 * lead to where Stirling's series holds. On the left, the reflection formulas apply. */
#include "kernels/special/fits/zeta.cuh"

#define CG_IS_COMPLEX_POLE(z) ((z).im == 0 && CG_IS_POLE((z).re))

/* exp(2 pi i z) - 1 above the real axis, and exp(-2 pi i z) - 1 below it, so that it is bounded. */
CG_FN cg_c128
cg_winding(cg_c128 z)
{
    const double turn = (z.re - rint(z.re)) * copysign(2 * CG_PI, z.im);

    return cg_expm1_c128(cg_z(-2 * CG_PI * fabs(z.im), turn));
}

/* log(sin(pi z)), continued from z = 1/2 through z's half of the plane. */
CG_FN cg_c128
cg_log_sinpi(cg_c128 z)
{
    const cg_c128 rest = cg_z(CG_PI * fabs(z.im) - CG_LN2, (0.5 - z.re) * copysign(CG_PI, z.im));

    return cg_zadd(cg_zlog(cg_zneg(cg_winding(z))), rest);
}

/* The sum of B_2k / (2k (2k - 1)) / z^(2k - 2), or for the derivative of B_2k / 2k / z^(2k - 2). */
CG_FN cg_c128
cg_stirling_series(cg_c128 inverse, bool derivative)
{
    const cg_c128 square = cg_zmul(inverse, inverse);
    cg_c128 sum = cg_z(0, 0);

    CG_UNROLL
    for (int k = 9; k > 0; k--)
        sum = cg_zplus(cg_zmul(sum, square),
                       cg_bernoulli_c128(k - 1) / (2 * k * (derivative ? 1 : 2 * k - 1)));
    return sum;
}

/* For Re z >= 0. Around the zeros at 1 and 2, the Taylor series keeps the digits. */
CG_COLD_FN cg_c128
cg_loggamma_right(cg_c128 z)
{
    const cg_c128 t = cg_zplus(z, z.re < 1.5 ? -1 : -2);
    cg_c128 sum = cg_z(0, 0);

    if (cg_zabs(t) < 0.2) {
        CG_NO_UNROLL
        for (int k = 24; k > 0; k--)
            sum = cg_zmul(cg_zplus(sum, cg_zetas_c128(k - 1) / k), cg_zneg(t));
        return z.re < 1.5 ? sum : cg_zadd(sum, cg_log1p_c128(t));
    }
    /* The product of two factors stays clear of the logarithm's cut. */
    CG_NO_UNROLL
    for (; z.re < 8 && fabs(z.im) < 8; z.re += 2)
        sum = cg_zsub(sum, cg_zlog(cg_zmul(z, cg_zplus(z, 1))));

    const cg_c128 inverse = cg_zinverse(z),
                  main = cg_zsub(cg_zmul(cg_zplus(z, -0.5), cg_zlog(z)), z);
    return cg_zadd(cg_zadd(main, sum),
                   cg_zplus(cg_zmul(cg_stirling_series(inverse, false), inverse), CG_LOG_ROOT_2PI));
}

CG_LONG_UNARY(loggamma)
{
    if (CG_IS_COMPLEX_POLE(x) || !CG_IS_FINITE(x.re) || !CG_IS_FINITE(x.im))
        return CG_COMPLEX_NAN;
    if (x.re >= 0)
        return x.im == 0 ? cg_z(lgamma(x.re), x.im) : cg_loggamma_right(x);
    return cg_zplus(cg_zneg(cg_zadd(cg_log_sinpi(x), cg_loggamma_right(cg_zplus(cg_zneg(x), 1)))),
                    1.14472988584940017414);
}

CG_UNARY(gamma)
{
    if (x.im == 0 && !CG_IS_POLE(x.re) && CG_IS_FINITE(x.re))
        return cg_z(cg_gamma_f64(x.re), x.im);
    return cg_zexp(cg_loggamma_c128(x));
}

CG_UNARY(rgamma)
{
    if (x.im == 0 && x.re < CG_INFINITY)
        return cg_z(cg_rgamma_f64(x.re), 0);
    return cg_zexp(cg_zneg(cg_loggamma_c128(x)));
}

CG_LONG_UNARY(psi)
{
    cg_c128 sum = cg_z(0, 0);

    if (x.im == 0)
        return CG_IS_POLE(x.re) || x.re != x.re ? CG_COMPLEX_NAN : cg_z(cg_psi_f64(x.re), x.im);
    if (x.re < 0) {
        const cg_c128 winding = cg_winding(x);

        sum = cg_zmul(cg_zdiv(cg_zplus(winding, 2), winding), cg_z(0, -copysign(CG_PI, x.im)));
        x = cg_zplus(cg_zneg(x), 1);
    }
    CG_NO_UNROLL
    for (; x.re < 9 && fabs(x.im) < 9; x.re++)
        sum = cg_zsub(sum, cg_zinverse(x));
    if (CG_ROUGH_SIZE(x) == CG_INFINITY)
        return cg_zadd(sum, cg_zlog(x));

    const cg_c128 inverse = cg_zinverse(x);
    const cg_c128 rest = cg_zplus(cg_zmul(cg_stirling_series(inverse, true), inverse), 0.5);
    return cg_zadd(sum, cg_zsub(cg_zlog(x), cg_zmul(rest, inverse)));
}

/* As cg_zeta_sum. It takes about |Im s| terms. */
CG_COLD_FN cg_c128
cg_complex_zeta_sum(cg_c128 s)
{
    const double a = s.re > 56 ? 2 : ceil(10 + cg_zabs(s));
    cg_c128 sum = cg_z(0, 0);

    CG_NO_UNROLL
    for (double n = s.re > 56 ? 3 : a - 1; n > 0; n--)
        sum = cg_zadd(sum, n == 1 ? cg_z(1, 0) : cg_zexp(cg_zscale(s, -log(n))));
    if (s.re > 56)
        return sum;

    cg_c128 factor = cg_zscale(s, 0.5 / a),
            rest = cg_zplus(cg_zscale(cg_zinverse(cg_zplus(s, -1)), a), 0.5);
    CG_NO_UNROLL
    for (int k = 1; k <= 12; k++) {
        const cg_c128 pair = cg_zmul(cg_zplus(s, 2 * k - 1), cg_zplus(s, 2 * k));

        rest = cg_zadd(rest, cg_zscale(factor, cg_bernoulli_c128(k - 1)));
        factor = cg_zscale(cg_zmul(factor, pair), 1 / (a * a * (2 * k + 1) * (2 * k + 2)));
    }
    return cg_zadd(sum, cg_zmul(rest, cg_zexp(cg_zscale(s, -log(a)))));
}

CG_LONG_UNARY(_riemann_zeta)
{
    if (x.im == 0)
        return cg_z(cg__riemann_zeta_f64(x.re), 0);
    if (!(x.re > 56 || (fabs(x.im) <= 1e7 && x.re > -CG_INFINITY)))
        return CG_COMPLEX_NAN;
    if (x.re > -0.01)
        return cg_complex_zeta_sum(x);

    const cg_c128 s = cg_zplus(cg_zneg(x), 1);
    const cg_c128 power = cg_zplus(cg_zscale(s, -2 * CG_LOG_ROOT_2PI), CG_LN2);
    const cg_c128 factor =
        cg_zadd(cg_zadd(power, cg_loggamma_right(s)), cg_log_sinpi(cg_zscale(x, 0.5)));
    return cg_zexp(cg_zadd(factor, cg_zlog(cg_complex_zeta_sum(s))));
}
