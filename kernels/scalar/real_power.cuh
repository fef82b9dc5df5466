/* Powers, roots and logarithms of floats. */

CG_FROM_LIBM(sqrt, sqrt)
CG_FROM_LIBM(cbrt, cbrt)
CG_FROM_LIBM(exp, exp)
CG_FROM_LIBM(exp2, exp2)
CG_FROM_LIBM(expm1, expm1)
CG_FROM_LIBM(log, log)
CG_FROM_LIBM(log2, log2)
CG_FROM_LIBM(log10, log10)
CG_FROM_LIBM(log1p, log1p)

CG_BINARY(power)
{
    return CG_LIBM(pow)(x, y);
}

CG_BINARY(float_power)
{
    return CG_LIBM(pow)(x, y);
}

CG_BINARY(hypot)
{
    return CG_HYPOT(x, y);
}

/* Zero for equal infinities, whose difference is NaN. */
CG_BINARY(negative_gap)
{
    return x == y ? 0 : -CG_LIBM(fabs)(x - y);
}

CG_BINARY(logaddexp)
{
    return (x > y ? x : y) + CG_LIBM(log1p)(CG_LIBM(exp)(CG_OWN(negative_gap)(x, y)));
}

CG_BINARY(logaddexp2)
{
    const CG_NUM ratio = CG_LIBM(exp2)(CG_OWN(negative_gap)(x, y));

    return (x > y ? x : y) + (ratio == 1 ? 1 : CG_LOG2E * CG_LIBM(log1p)(ratio));
}
