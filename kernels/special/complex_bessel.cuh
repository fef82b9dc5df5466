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

/* Miller's method for v >= 0 and Im z >= 0, scaled by Gegenbauer's sum for exp(-i z)
 * (DLMF 10.23.9), in which nothing cancels. */
CG_COLD_FN cg_c128
cg_complex_bessel_miller(double v, cg_c128 z)
{
    const double base = v - floor(v), size = cg_zabs(z);
    const cg_c128 inverse = cg_zscale(cg_zinverse(z), 2);
    cg_c128 above = cg_z(0, 0), now = cg_z(1, 0), sum = above, wanted = above;
    int rescalings = 0;

    CG_NO_UNROLL
    for (int n = (int)(fmax(v, size) + 14 * cbrt(size) + 12); n > 0; n--) {
        const cg_c128 below = cg_zsub(cg_zscale(cg_zmul(now, inverse), base + n), above);
        const double scale = CG_ROUGH_SIZE(below) > 0x1p256 ? 0x1p-256 : 1;

        wanted = n == (int)v ? now : wanted;
        sum = cg_zadd(cg_zscale(now, 2 * (base + n)), cg_zscale(sum, (2 * base + n) / (n + 1)));
        sum = cg_z(scale * sum.im, -scale * sum.re);
        above = cg_zscale(now, scale);
        now = cg_zscale(below, scale);
        rescalings += n <= v && scale != 1;
    }
    const cg_c128 power =
        cg_zexp(cg_zplus(cg_zscale(cg_zlog(cg_zscale(z, 0.5)), base), -lgamma(base + 1)));
    const cg_c128 share = cg_zdiv(v < 1 ? now : wanted, cg_zadd(sum, now));
    return cg_grow_c128(cg_zmul(cg_zmul(share, power), cg_cis_c128(-z.re)),
                        z.im - rescalings * 256 * CG_LN2, 1);
}

/* Hankel's first function, likewise. Steed's fraction gives the ratio of its two lowest orders, the
 * Wronskian with J their size, and the recurrence the rest. */
CG_FN cg_c128
cg_complex_hankel(double v, cg_c128 z)
{
    const double base = v - floor(v);
    const cg_c128 inverse = cg_zinverse(z);
    cg_c128 fraction = cg_z(0, 0);

    CG_NO_UNROLL
    for (int k = 64; k > 0; k--)
        fraction = cg_zscale(cg_zinverse(cg_zadd(cg_z(2 * z.re, 2 * (z.im + k)), fraction)),
                             (k - 0.5) * (k - 0.5) - base * base);

    const cg_c128 ratio =
        cg_zsub(cg_zmul(cg_z(base + 0.5 + fraction.im, -fraction.re), inverse), cg_z(0, 1));
    const cg_c128 cross = cg_zsub(cg_complex_bessel_miller(base + 1, z),
                                  cg_zmul(cg_complex_bessel_miller(base, z), ratio));
    cg_c128 now = z.im > 700 ? cg_z(0, 0) : cg_zdiv(cg_zmul(cg_z(0, 2 / CG_PI), inverse), cross);
    cg_c128 above = cg_zmul(now, ratio);

    CG_NO_UNROLL
    for (int n = 1; n <= v; n++) {
        const cg_c128 next = cg_zsub(cg_zscale(cg_zmul(above, inverse), 2 * (base + n)), now);

        now = above;
        above = next;
    }
    return now;
}

/* For Im z >= 0. */
CG_FN cg_c128
cg_complex_bessel_above(double v, cg_c128 z)
{
    const double size = cg_zabs(z);

    if (size <= 2)
        return cg_complex_bessel_series(v, z);
    if (size >= fmax(30.0, v * v / 2)) {
        const cg_c128 right = z.re < 0 ? cg_zneg(z) : z;
        const cg_c128 value = cg_zadd(cg_hankel_half(v, right, 1), cg_hankel_half(v, right, -1));

        return z.re < 0 ? cg_zmul(value, cg_z(cospi(v), sinpi(v))) : value;
    }
    if (fmax(fabs(v), size) > 1e6) /* The recurrences take so many steps. */
        return CG_COMPLEX_NAN;

    const cg_c128 j = cg_complex_bessel_miller(fabs(v), z);
    if (v >= 0)
        return j;
    return cg_zadd(cg_zmul(j, cg_z(cospi(v), sinpi(v))),
                   cg_zmul(cg_complex_hankel(-v, z), cg_z(0, -sinpi(v))));
}

CG_LONG(jv, cg_c128 order, cg_c128 z)
{
    const double v = order.re, side = copysign(1.0, z.im);
    const bool whole = v == floor(v);

    if (order.im != 0 || !CG_IS_FINITE(v) || !CG_IS_FINITE(CG_ROUGH_SIZE(z)))
        return CG_COMPLEX_NAN;
    if (z.im == 0 && (z.re >= 0 || whole))
        return cg_z(cg_jv_f64(v, z.re), 0);

    const cg_c128 value = cg_complex_bessel_above(whole ? fabs(v) : v, cg_z(z.re, fabs(z.im)));
    return cg_zscale(cg_z(value.re, side * value.im), whole && v < 0 ? cospi(v) : 1);
}
