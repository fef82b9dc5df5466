/* Circular and hyperbolic functions of floats. */

CG_FROM_LIBM(sin, sin)
CG_FROM_LIBM(cos, cos)
CG_FROM_LIBM(tan, tan)
CG_FROM_LIBM(arcsin, asin)
CG_FROM_LIBM(arccos, acos)
CG_FROM_LIBM(arctan, atan)
CG_FROM_LIBM(sinh, sinh)
CG_FROM_LIBM(cosh, cosh)
CG_FROM_LIBM(tanh, tanh)
CG_FROM_LIBM(arcsinh, asinh)
CG_FROM_LIBM(arccosh, acosh)
CG_FROM_LIBM(arctanh, atanh)

CG_BINARY(arctan2)
{
    return CG_LIBM(atan2)(x, y);
}

CG_UNARY(deg2rad)
{
    return x * (CG_PI / 180);
}

CG_UNARY(radians)
{
    return CG_OWN(deg2rad)(x);
}

CG_UNARY(rad2deg)
{
    return x * (180 / CG_PI);
}

CG_UNARY(degrees)
{
    return CG_OWN(rad2deg)(x);
}
