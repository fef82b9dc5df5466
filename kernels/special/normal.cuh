/* The tails of the normal distribution, and their inverses. */

CG_UNARY(erfcx)
{
    return CG_CUDA_LIBM(erfcx)(x);
}

CG_UNARY(erfinv)
{
    return CG_CUDA_LIBM(erfinv)(x);
}

CG_UNARY(erfcinv)
{
    return -(0 - CG_CUDA_LIBM(erfcinv)(x)); /* At 1 it is -0, as in SciPy. */
}

CG_UNARY(ndtri)
{
    return CG_CUDA_LIBM(normcdfinv)(x) + 0; /* The median is 0, and not -0. */
}

CG_LONG_UNARY(log_ndtr)
{
    if (x < -1)
        return CG_LIBM(log)(CG_OWN(erfcx)(x * (CG_NUM)-0.70710678118654752440) / 2) - x / 2 * x;
    return CG_LIBM(log1p)(-CG_OWN(ndtr)(-x));
}
