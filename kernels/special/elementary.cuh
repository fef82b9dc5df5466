/* Short formulas in exp and log: entropies, losses and the Box-Cox transforms. */

CG_FROM_LIBM(round, rint)

CG_UNARY(exp10)
{
    return CG_OWN(exact_power)(10, x);
}

CG_UNARY(cosm1)
{
    const CG_NUM sine = CG_LIBM(sin)(x / 2);

    return 0 - 2 * sine * sine;
}

CG_UNARY(exprel)
{
    return x == 0 ? 1 : x == CG_INFINITY ? x : CG_LIBM(expm1)(x) / x;
}

CG_UNARY(log_expit)
{
    return (x < 0 ? x : -(CG_NUM)0) - CG_LIBM(log1p)(CG_LIBM(exp)(-CG_LIBM(fabs)(x)));
}

CG_BINARY(xlog1py)
{
    return x == 0 && y == y ? 0 : x * CG_LIBM(log1p)(y);
}

CG_UNARY(entr)
{
    return x < 0 ? -CG_INFINITY : x == 0 ? 0 : -x * CG_LIBM(log)(x);
}

CG_LONG(rel_entr_apart, CG_NUM x, CG_NUM y)
{
    if (x != x || y != y)
        return CG_NAN;
    if (!(x > 0 && y > 0))
        return x == 0 && y >= 0 ? 0 : CG_INFINITY;
    return x * (CG_LIBM(log)(x) - CG_LIBM(log)(y));
}

/* The division's remainder holds the digits that a ratio near one lacks. */
CG_BINARY(rel_entr)
{
    const CG_NUM ratio = x / y;

    if (x > 0 && ratio > CG_BY_WIDTH(0x1p-126f, 0x1p-1022) && ratio < CG_INFINITY)
        return x * CG_LIBM(log)(ratio) + CG_FMA(-ratio, y, x);
    return CG_OWN(rel_entr_apart)(x, y);
}

CG_BINARY(kl_div)
{
    return CG_OWN(rel_entr)(x, y) + ((x > 0 && y > 0) || (x == 0 && y >= 0) ? y - x : 0);
}

/* In these two, x is the width of the quadratic part. */
CG_BINARY(huber)
{
    const CG_NUM size = CG_LIBM(fabs)(y);

    return x < 0 ? CG_INFINITY : size <= x ? 0.5f * y * y : x * (size - 0.5f * x);
}

CG_BINARY(pseudo_huber)
{
    if (x < 0)
        return CG_INFINITY;
    if (x == 0 || y == 0)
        return 0;
    if (CG_IS_INFINITE(y / x))
        return x * CG_LIBM(fabs)(y);
    return x == CG_INFINITY ? CG_NAN : y * (y / (1 + CG_OWN(exact_hypot)(1, y / x)));
}

/* (exp(x y) - 1) / y, which can be finite where the exponential is not. */
CG_LONG(boxcox_of_log, CG_NUM x, CG_NUM y)
{
    const CG_NUM power = x * y;

    if (y == 0 || CG_LIBM(fabs)(power) < (CG_NUM)1e-19)
        return x;
    if (power < CG_BY_WIDTH(88, 709))
        return CG_LIBM(expm1)(power) / y;
    return CG_COPYSIGN(CG_LIBM(exp)(power - CG_LIBM(log)(CG_LIBM(fabs)(y))), y) - 1 / y;
}

/* Its inverse, log(1 + x y) / y. */
CG_LONG(log_of_boxcox, CG_NUM x, CG_NUM y)
{
    const CG_NUM product = x * y;

    if (y == 0 || CG_LIBM(fabs)(product) < (CG_NUM)1e-19)
        return x;
    if (product == CG_INFINITY)
        return (CG_LIBM(log)(CG_LIBM(fabs)(x)) + CG_LIBM(log)(CG_LIBM(fabs)(y))) / y;
    return CG_LIBM(log1p)(product) / y;
}

CG_BINARY(boxcox)
{
    return CG_OWN(boxcox_of_log)(CG_LIBM(log)(x), y);
}

CG_BINARY(boxcox1p)
{
    return CG_OWN(boxcox_of_log)(CG_LIBM(log1p)(x), y);
}

CG_BINARY(inv_boxcox)
{
    return CG_LIBM(exp)(CG_OWN(log_of_boxcox)(x, y));
}

CG_BINARY(inv_boxcox1p)
{
    return CG_LIBM(expm1)(CG_OWN(log_of_boxcox)(x, y));
}
