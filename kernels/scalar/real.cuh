/* Arithmetic and signs of float32 and float64. */

CG_BINARY(add)
{
    return x + y;
}

CG_BINARY(subtract)
{
    return x - y;
}

CG_BINARY(multiply)
{
    return x * y;
}

/* As in SciPy's filters, a weight of about zero is no part of the sum, whatever `x` is. */
CG_FN CG_NUM
CG_OWN(add_weighted)(CG_NUM total, CG_NUM x, CG_NUM weight)
{
    return CG_LIBM(fabs)(weight) > (CG_NUM)0x1p-52 ? total + x * weight : total;
}

CG_BINARY(divide)
{
    return x / y;
}

CG_COLD_FN CG_NUM
CG_OWN(divide_rarely)(CG_NUM x, CG_NUM y)
{
    return x / y;
}

/* Exactly x / y, given 1 / y rounded: one correction gives the rounded quotient (Brisebarre, Muller
 * and Raina, 2004), unless a step leaves the normal range. So the quotient must be moderate, and
 * `inverse` is NaN unless `y` is. */
CG_FN CG_NUM
CG_OWN(divide_by)(CG_NUM x, CG_NUM y, CG_NUM inverse)
{
#ifdef CG_OPTIMIZED
    return x / y; /* The host's fma is a call. */
#endif
    const CG_NUM q = x * inverse;
    const cg_u32 top = (cg_u32)(CG_BITS_OF(q) >> (CG_NUM_BITS - 32)) << 1;

    if (top - (CG_BY_WIDTH(63u << 24, 223u << 21)) < (CG_BY_WIDTH(128u << 24, 1600u << 21)))
        return CG_FMA(CG_FMA(-q, y, x), inverse, q);
    return x == 0 && q == 0 ? q : CG_OWN(divide_rarely)(x, y);
}

CG_UNARY(square)
{
    return x * x;
}

CG_UNARY(reciprocal)
{
    return 1 / x;
}

CG_UNARY(negative)
{
    return -x;
}

CG_UNARY(positive)
{
    return x;
}

CG_UNARY(conjugate)
{
    return x;
}

CG_UNARY(real)
{
    return x;
}

CG_UNARY(imag)
{
    (void)x;
    return 0;
}

/* A GPU's own instruction leaves the sign of a float64 NaN as it is. */
CG_UNARY(absolute)
{
#if defined(__CUDACC__) && CG_NUM_BITS == 64
    asm("and.b64 %0, %0, 0x7fffffffffffffff;" : "+d"(x));
    return x;
#else
    return CG_LIBM(fabs)(x);
#endif
}

CG_UNARY(fabs)
{
    return CG_OWN(absolute)(x);
}

CG_BINARY(copysign)
{
    return CG_COPYSIGN(x, y);
}

CG_TEST(signbit)
{
    return (cg_b8)(CG_BITS_OF(x) >> (CG_NUM_BITS - 1));
}

CG_UNARY(sign)
{
    return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? 0 : x;
}

CG_BINARY(heaviside)
{
    return x > 0 ? 1 : x < 0 ? 0 : x == 0 ? y : x;
}
