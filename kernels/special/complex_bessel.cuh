/* The Bessel function J of a real order v and a complex argument, in double. */

CG_FN cg_c128
cg_complex_bessel_series(double v, cg_c128 z)
{
    const cg_c128 step = cg_zscale(cg_zmul(z, z), -0.25),
                  power = cg_zscale(cg_zlog(cg_zscale(z, 0.5)), v);
    cg_c128 sum = cg_z(1, 0);

    CG_NO_UNROLL
    for (int k = 24; k > 0; k--)
        sum = cg_zplus(cg_zscale(cg_zmul(sum, step), 1 / (k * (v + k))), 1);
    return cg_zscale(cg_zmul(sum, cg_zexp(cg_zplus(power, -lgamma(v + 1)))),
                     cg_gammasgn_f64(v + 1));
}

/* Half of one of Hankel's functions, by its expansion (DLMF 10.17.5), for Re z >= 0. */
CG_COLD_FN cg_c128
cg_hankel_half(double v, cg_c128 z, double kind)
{
    const cg_c128 inverse = cg_zinverse(z), step = cg_z(-kind * inverse.im, kind * inverse.re);
    const double turns = fmod(v, 4.0) / 2 + 0.25;
    cg_c128 sum = cg_z(1, 0);

    CG_NO_UNROLL
    for (int k = 24; k > 0; k--)
        sum = cg_zplus(cg_zscale(cg_zmul(sum, step), (v * v - (k - 0.5) * (k - 0.5)) / (2 * k)), 1);
    sum = cg_zmul(cg_zmul(sum, cg_sqrt_c128(inverse)), cg_z(cospi(turns), -kind * sinpi(turns)));
    return cg_grow_c128(cg_zmul(sum, cg_cis_c128(kind * z.re)), -kind * z.im,
                        0.39894228040143267794);
}

/* Miller's method, scaled by Gegenbauer's sum for the larger of exp(i z) and exp(-i z) (DLMF
 * 10.23.9), in which nothing cancels. The recurrence runs on into negative orders. */
CG_FN cg_c128
cg_complex_bessel_miller(double v, cg_c128 z, int start)
{
    const double base = v - floor(v), turn = z.im > 0 ? -1 : 1;
    const int whole = (int)floor(v);
    const cg_c128 inverse = cg_zscale(cg_zinverse(z), 2);
    cg_c128 above = cg_z(0, 0), now = cg_z(1, 0), sum = above, wanted = above;
    int rescalings = 0, of_wanted = 0, of_sum = 0;

    CG_NO_UNROLL
    for (int n = start; n >= 0 || n >= whole; n--) {
        if (n == whole) {
            wanted = now;
            of_wanted = rescalings;
        }
        if (n > 0) {
            sum = cg_zadd(cg_zscale(now, 2 * (base + n)), cg_zscale(sum, (2 * base + n) / (n + 1)));
            sum = cg_z(-turn * sum.im, turn * sum.re);
        } else if (n == 0) {
            sum = cg_zadd(sum, now);
            of_sum = rescalings;
        }

        const cg_c128 below = cg_zsub(cg_zscale(cg_zmul(now, inverse), base + n), above);
        const double scale = CG_ROUGH_SIZE(below) > 0x1p256 ? 0x1p-256 : 1;
        above = cg_zscale(now, scale);
        now = cg_zscale(below, scale);
        sum = n > 0 ? cg_zscale(sum, scale) : sum;
        rescalings += scale != 1;
    }
    const cg_c128 power =
        cg_zexp(cg_zplus(cg_zscale(cg_zlog(cg_zscale(z, 0.5)), base), -lgamma(base + 1)));
    const cg_c128 value = cg_zmul(cg_zmul(cg_zdiv(wanted, sum), power), cg_cis_c128(turn * z.re));
    return cg_grow_c128(value, fabs(z.im) + (of_wanted - of_sum) * 256 * CG_LN2, 1);
}

CG_LONG(jv, cg_c128 order, cg_c128 z)
{
    const bool whole = order.re == floor(order.re);
    const double v = whole ? fabs(order.re) : order.re, sign = whole && order.re < 0 ? cospi(v) : 1;
    const double size = cg_zabs(z), steps = fmax(fabs(v), size) + 14 * cbrt(size) + 12;

    if (order.im != 0 || v != v || !CG_IS_FINITE(size))
        return CG_COMPLEX_NAN;
    if (z.im == 0 && (z.re >= 0 || whole))
        return cg_z(cg_jv_f64(order.re, z.re), 0);
    if (size <= 2)
        return cg_zscale(cg_complex_bessel_series(v, z), sign);
    if (size < fmax(30.0, v * v / 2))
        return steps < 1e6 ? cg_zscale(cg_complex_bessel_miller(v, z, (int)steps), sign)
                           : CG_COMPLEX_NAN;

    const cg_c128 right = z.re < 0 ? cg_zneg(z) : z;
    const cg_c128 value =
        cg_zscale(cg_zadd(cg_hankel_half(v, right, 1), cg_hankel_half(v, right, -1)), sign);
    return z.re < 0 ? cg_zmul(value, cg_z(cospi(v), copysign(1.0, z.im) * sinpi(v))) : value;
}
