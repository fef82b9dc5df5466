/* The error functions of complex numbers, in double. */

/* exp(sign z^2). */
CG_FN cg_c128
cg_gaussian(cg_c128 z, double sign)
{
    const double across = z.re == 0 || z.im == 0 ? 0 : 2 * z.re * z.im;

    return cg_zexp(cg_z(sign * (z.re - z.im) * (z.re + z.im), sign * across));
}

/* erfcx for Re z >= 0 is the integral of exp(-t^2) z / (pi (z^2 + t^2)). The trapezoidal rule with
 * steps of 1/2 is off by exp(-4 pi^2), once the residue at the poles is added. Of two staggered
 * grids, that is taken which keeps away from the poles. */
CG_COLD_FN cg_c128
cg_erfcx_right(cg_c128 z)
{
    if (CG_ROUGH_SIZE(z) > 1e8)
        return CG_ROUGH_SIZE(z) == CG_INFINITY ? cg_z(0, 0)
                                               : cg_zscale(cg_zinverse(z), 0.56418958354775628695);

    const double turn = remainder(2 * z.im, 1.0);
    const bool midpoints = fabs(turn) < 0.25;
    const cg_c128 square = cg_zmul(z, z);
    cg_c128 sum = cg_z(0, 0);

    CG_NO_UNROLL
    for (int k = 12; k >= 0; k--) {
        const double t = (k + 0.5 * midpoints) / 2;

        sum = cg_zadd(sum,
                      cg_zscale(cg_zinverse(cg_zplus(square, t * t)), t == 0 ? 0.5 : exp(-t * t)));
    }
    sum = cg_zscale(cg_zmul(sum, z), 1 / CG_PI);
    if (z.re >= 2 * CG_PI)
        return sum;

    const cg_c128 wave = cg_zexp(cg_z(-4 * CG_PI * z.re, -2 * CG_PI * turn));
    const cg_c128 residue = cg_zdiv(cg_zscale(wave, 2), cg_zplus(wave, midpoints ? 1 : -1));
    return cg_zadd(sum, cg_zmul(cg_gaussian(z, 1), residue));
}

CG_LONG_UNARY(erfcx)
{
    if (!(x.re < 0))
        return cg_erfcx_right(x);
    return cg_zsub(cg_zscale(cg_gaussian(x, 1), 2), cg_erfcx_right(cg_zneg(x)));
}

CG_LONG_UNARY(erfc)
{
    const cg_c128 z = x.re < 0 ? cg_zneg(x) : x, gaussian = cg_gaussian(z, -1);
    cg_c128 tail = cg_zmul(gaussian, cg_erfcx_right(z));

    if (z.re == 0)
        tail = cg_z(1, CG_IS_INFINITE(gaussian.re) ? -z.im * CG_INFINITY : tail.im);
    if (z.im == 0)
        tail.im = -z.im;
    return x.re < 0 ? cg_zplus(cg_zneg(tail), 2) : tail;
}

CG_LONG_UNARY(erf)
{
    if (!(cg_zabs(x) < 1))
        return cg_zplus(cg_zneg(cg_erfc_c128(x)), 1);

    const cg_c128 square = cg_zmul(x, x);
    cg_c128 sum = cg_z(0, 0);
    CG_NO_UNROLL
    for (int n = 19; n >= 0; n--)
        sum = cg_zplus(cg_zscale(cg_zmul(sum, square), -1.0 / (n + 1)), 1.0 / (2 * n + 1));
    return cg_zscale(cg_zmul(sum, x), 1.12837916709551257390);
}

CG_UNARY(ndtr)
{
    return cg_zscale(cg_erfc_c128(cg_zscale(x, -0.70710678118654752440)), 0.5);
}

/* The principal logarithm. */
CG_LONG_UNARY(log_ndtr)
{
    if (x.re > fabs(x.im))
        return cg_log1p_c128(cg_zneg(cg_ndtr_c128(cg_zneg(x))));

    const cg_c128 scaled =
        cg_zlog(cg_zscale(cg_erfcx_c128(cg_zscale(x, -0.70710678118654752440)), 0.5));
    return cg_z(scaled.re - (x.re - x.im) / 2 * (x.re + x.im),
                remainder(scaled.im - x.re * x.im, 2 * CG_PI));
}
