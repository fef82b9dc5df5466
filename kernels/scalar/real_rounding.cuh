/* Rounding floats, taking them apart, and stepping between them. */

CG_FROM_LIBM(floor, floor)
CG_FROM_LIBM(ceil, ceil)
CG_FROM_LIBM(trunc, trunc)
CG_FROM_LIBM(rint, rint)
CG_FROM_LIBM(modf_whole, trunc)

CG_UNARY(modf_fraction)
{
    return CG_COPYSIGN(CG_IS_INFINITE(x) ? 0 : x - CG_LIBM(trunc)(x), x);
}

CG_UNARY(frexp_mantissa)
{
    int exponent;

    return CG_LIBM(frexp)(x, &exponent);
}

CG_FN cg_i32
CG_OWN(frexp_exponent)(CG_NUM x)
{
    int exponent;

    (void)CG_LIBM(frexp)(x, &exponent);
    return CG_IS_FINITE(x) ? exponent : 0;
}

CG_FN CG_NUM
CG_PASTE(CG_OWN(ldexp), _i64)(CG_NUM x, cg_i64 exponent)
{
    /* Beyond this, every finite value overflows or vanishes. */
    const int most = CG_BY_WIDTH(300, 2200);

    return CG_LIBM(ldexp)(x, exponent > most ? most : exponent < -most ? -most : (int)exponent);
}

CG_FN CG_NUM
CG_PASTE(CG_OWN(ldexp), _i32)(CG_NUM x, cg_i32 exponent)
{
    return CG_PASTE(CG_OWN(ldexp), _i64)(x, exponent);
}

CG_BINARY(nextafter)
{
    return x == y ? y : CG_LIBM(nextafter)(x, y);
}

CG_UNARY(spacing)
{
    return CG_OWN(nextafter)(x, x < 0 ? -CG_INFINITY : CG_INFINITY) - x;
}
