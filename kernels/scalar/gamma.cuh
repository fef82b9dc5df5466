/* The gamma function. A GPU's versions are long, so a kernel holds one copy of each. */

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
