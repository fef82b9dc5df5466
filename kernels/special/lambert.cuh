/* Lambert's W function on any branch, in double, by Halley's method. */

/* Winitzki's approximation of the principal branch, in p = sqrt(2 e z + 2). */
CG_FN cg_c128
cg_lambert_principal(cg_c128 p)
{
    const cg_c128 first = cg_zscale(cg_log1p_c128(cg_zscale(p, 0.8842)), 2);
    const cg_c128 second = cg_log1p_c128(cg_zscale(cg_log1p_c128(cg_zscale(p, 0.5106)), 0.9294));

    return cg_zdiv(cg_zplus(cg_zsub(first, second), -1.213),
                   cg_zplus(cg_zinverse(cg_zplus(first, 4.688)), 1));
}

/* The series at the branch point (DLMF 4.13.6). */
CG_FN cg_c128
cg_lambert_near_branch(cg_c128 p)
{
    const double terms[] = {-1, 1, -1.0 / 3, 11.0 / 72, -43.0 / 540, 769.0 / 17280, -221.0 / 8505};
    cg_c128 sum = cg_z(0, 0);

    CG_UNROLL
    for (int i = 6; i >= 0; i--)
        sum = cg_zplus(cg_zmul(sum, p), terms[i]);
    return sum;
}

/* The third operand is SciPy's tolerance. The result is always as accurate as can be. */
CG_LONG(_lambertw, cg_c128 z, cg_c128 branch, cg_c128 tolerance)
{
    const double k = branch.re, e = 2.71828182845904523536, inverse_e = 0.36787944117144232160;
    const cg_c128 unwound = cg_zadd(cg_zlog(z), cg_z(0, 2 * CG_PI * k));

    if (CG_HAS_NAN(z) || (z.re == 0 && z.im == 0))
        return CG_HAS_NAN(z) || k == 0 ? z : cg_z(-CG_INFINITY, 0);
    if (unwound.re == CG_INFINITY)
        return unwound;

    const bool below = copysign(1.0, z.im) < 0, meets = k == (below ? 1 : -1);
    const cg_c128 offset = cg_zplus(cg_zplus(z, inverse_e), -1.2428753672788363e-17);
    const cg_c128 p = cg_zscale(cg_sqrt_c128(offset), sqrt(2 * e));
    cg_c128 w;

    if ((k == 0 || meets) && cg_zabs(offset) < 0.25) {
        w = cg_lambert_near_branch(meets ? cg_zneg(p) : p);
        if (cg_zabs(p) < 0.01)
            return w;
    } else if (k == 0) {
        w = CG_ROUGH_SIZE(z) < 0.1 ? z : cg_lambert_principal(p);
    } else if (meets && z.im == 0 && z.re < 0 && z.re > -inverse_e) {
        w = cg_z(unwound.re - log(-unwound.re), 0);
    } else {
        w = cg_zsub(unwound, cg_zlog(unwound));
    }
    CG_NO_UNROLL
    for (int i = 0; i < 20; i++) {
        /* z exp(-w) is w in the end, though either factor may be out of range. */
        const cg_c128 half = cg_zexp(cg_zscale(w, -0.5));
        const cg_c128 miss = cg_zsub(w, cg_zmul(cg_zmul(z, half), half)), slope = cg_zplus(w, 1);
        const cg_c128 bend = cg_zdiv(cg_zmul(cg_zplus(w, 2), miss), cg_zscale(slope, 2));
        const cg_c128 step = cg_zdiv(miss, cg_zsub(slope, bend));

        w = cg_zsub(w, step);
        if (CG_ROUGH_SIZE(step) <= 1e-8 * fmin(CG_ROUGH_SIZE(w), 1.0))
            break;
    }
    return w;
}
