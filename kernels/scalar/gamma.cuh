/* The gamma and Bessel functions. A GPU's versions are long, so a kernel holds one copy of each. */

CG_COLD_FN CG_NUM
CG_OWN(gamma)(CG_NUM x)
{
    return CG_LIBM(tgamma)(x);
}

CG_COLD_FN CG_NUM
CG_OWN(gammaln)(CG_NUM x)
{
    return CG_LIBM(lgamma)(x);
}

#ifdef __CUDACC__
CG_COLD_FN CG_NUM
CG_OWN(i0)(CG_NUM x)
{
    return CG_LIBM(cyl_bessel_i0)(x);
}
#else
/* The C library has none. Both series have only positive terms, and beyond 20 those of the
 * asymptotic one fall below the last bit before they start to grow. */
CG_COLD_FN CG_NUM
CG_OWN(i0)(CG_NUM x)
{
    const long double size = __builtin_fabs(x);
    long double sum = 1, term = 1;

    if (!(size < 1000))
        return (CG_NUM)size * CG_INFINITY;
    for (int k = 1; term > 1e-17 * sum; k++) {
        term *= size > 20 ? (2 * k - 1) * (2 * k - 1) / (8 * k * size) : size * size / (4 * k * k);
        sum += term;
    }
    if (size <= 20)
        return (CG_NUM)sum;
    const long double root = __builtin_exp((double)size / 2);
    return (CG_NUM)(sum * root / __builtin_sqrt(6.28318530717958647692 * (double)size) * root);
}
#endif
