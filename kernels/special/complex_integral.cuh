/* The exponential, sine and cosine integrals of complex numbers, in double. */

/* The sum of (-z)^k / (k k!) from k = 1, or of its odd terms alone. */
CG_COLD_FN cg_c128
cg_integral_series(cg_c128 z, bool odd)
{
    cg_c128 term = cg_z(1, 0), sum = cg_z(0, 0);

    CG_NO_UNROLL
    for (int k = 1; k < 200 && CG_ROUGH_SIZE(term) > CG_EPSILON / 4 * CG_ROUGH_SIZE(sum); k++) {
        term = cg_zscale(cg_zmul(term, z), -1.0 / k);
        if (!odd || k % 2 == 1)
            sum = cg_zadd(sum, cg_zscale(term, 1.0 / k));
    }
    return sum;
}

/* The series loses a factor of exp(|z| + Re z) to cancellation, and the continued fraction
 * converges by the same measure. Far out along the cut, its first convergents are asymptotic. */
CG_LONG_UNARY(exp1)
{
    const double size = cg_zabs(x);
    const bool along_cut = size + x.re < 2;

    if (along_cut && size < 50)
        return cg_zplus(cg_zneg(cg_zadd(cg_zlog(x), cg_integral_series(x, false))), -CG_EULER);

    cg_c128 d = cg_zinverse(cg_zplus(x, 1)), change = d, sum = d;
    CG_NO_UNROLL
    for (int k = 1; k < 200 && CG_ROUGH_SIZE(change) > CG_EPSILON / 2 * CG_ROUGH_SIZE(sum); k++) {
        const cg_c128 c = cg_zscale(d, k * k);

        d = cg_zinverse(cg_zsub(cg_zplus(x, 2 * k + 1), c));
        change = cg_zmul(change, cg_zmul(c, d));
        sum = cg_zadd(sum, change);
    }
    sum = cg_grow_c128(cg_zmul(sum, cg_cis_c128(-x.im)), -x.re, 1);
    return cg_z(sum.re, (x.im == 0 ? 0 : sum.im) - (along_cut ? copysign(CG_PI, x.im) : 0));
}

CG_UNARY(expi)
{
    const cg_c128 e1 = cg_exp1_c128(cg_zneg(x));

    return cg_z(-e1.re, x.im == 0 ? 0 : copysign(CG_PI, x.im) - e1.im);
}

/* E1(i z) + sign E1(-i z), for the one of z and -z that lies on the right (DLMF 6.5.5, 6.5.6). */
CG_FN cg_c128
cg_e1_pair(cg_c128 x, double sign)
{
    const cg_c128 turned = cg_z(x.re < 0 ? x.im : -x.im, fabs(x.re));

    if (x.im == 0 && CG_IS_INFINITE(x.re))
        return cg_z(0, 0);
    return cg_zadd(cg_exp1_c128(turned), cg_zscale(cg_exp1_c128(cg_zneg(turned)), sign));
}

CG_LONG_UNARY(sine_integral)
{
    if (cg_zabs(x) < 2) {
        const cg_c128 sum = cg_integral_series(cg_z(-x.im, x.re), true);

        return cg_z(-sum.im, sum.re);
    }
    const cg_c128 pair = cg_e1_pair(x, -1);
    return cg_zscale(cg_z(CG_PI + pair.im, -pair.re), x.re < 0 ? -0.5 : 0.5);
}

CG_LONG_UNARY(cosine_integral)
{
    if (x.re == 0 && x.im == 0)
        return cg_z(-CG_INFINITY, CG_NAN);

    const cg_c128 value = cg_zscale(cg_e1_pair(x, 1), -0.5);
    return cg_z(value.re, value.im + (x.re < 0 ? copysign(CG_PI, x.im) : 0));
}
