/* Short names for complex arithmetic in double, and the elementary special functions. */
#define cg_z cg_make_c128
#define cg_zadd cg_add_c128
#define cg_zsub cg_subtract_c128
#define cg_zmul cg_multiply_c128
#define cg_zdiv cg_divide_c128
#define cg_zneg cg_negative_c128
#define cg_zabs cg_absolute_c128
#define cg_zexp cg_exp_c128
#define cg_zlog cg_log_c128
#define cg_zscale cg_scale_c128
#define cg_zinverse cg_reciprocal_c128
#define CG_COMPLEX_NAN cg_z(CG_NAN, CG_NAN)
#define CG_HAS_NAN(z) ((z).re != (z).re || (z).im != (z).im)
#define CG_ROUGH_SIZE(z) (fabs((z).re) + fabs((z).im))

CG_FN cg_c128
cg_zplus(cg_c128 z, double x)
{
    return cg_z(z.re + x, z.im);
}

CG_BINARY(xlogy)
{
    return x.re == 0 && x.im == 0 && !CG_HAS_NAN(y) ? cg_z(0, 0) : cg_zmul(x, cg_zlog(y));
}

CG_BINARY(xlog1py)
{
    return x.re == 0 && x.im == 0 && !CG_HAS_NAN(y) ? cg_z(0, 0) : cg_zmul(x, cg_log1p_c128(y));
}
