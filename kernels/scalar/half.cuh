/* The operations on float16 and bfloat16 that work on bits. All others compute in float32. */

#define CG_FRACTION_f16 10
#define CG_FRACTION_bf16 7
#define CG_FRACTION CG_PASTE(CG_FRACTION_, CG_NUM_SUFFIX)
#define CG_HALF_INFINITY (0x7fff >> CG_FRACTION << CG_FRACTION)
#define CG_HALF_NAN (CG_HALF_INFINITY | 1 << (CG_FRACTION - 1))

CG_UNARY(negative)
{
    return x ^ 0x8000;
}

CG_UNARY(absolute)
{
    return x & 0x7fff;
}

CG_UNARY(fabs)
{
    return CG_OWN(absolute)(x);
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

CG_BINARY(copysign)
{
    return (x & 0x7fff) | (y & 0x8000);
}

CG_TEST(signbit)
{
    return x >> 15;
}

CG_BINARY(nextafter)
{
    const int size = x & 0x7fff, goal = y & 0x7fff;

    if (size > CG_HALF_INFINITY || goal > CG_HALF_INFINITY)
        return CG_HALF_NAN;
    if (x == y || (size | goal) == 0)
        return y;
    if (size == 0)
        return (y & 0x8000) | 1;
    return (CG_NUM)((x ^ y) & 0x8000 || goal < size ? x - 1 : x + 1);
}

/* NumPy measures halves toward +inf, and wider floats away from zero. */
CG_UNARY(spacing)
{
    const int size = x & 0x7fff;
    const int exponent = (size - (x > 0x8000)) >> CG_FRACTION;

    if (size >= CG_HALF_INFINITY)
        return CG_HALF_NAN;
    if (x == CG_HALF_INFINITY - 1)
        return CG_HALF_INFINITY;
    if (exponent > CG_FRACTION)
        return (CG_NUM)((exponent - CG_FRACTION) << CG_FRACTION);
    return (CG_NUM)(exponent == 0 ? 1 : 1 << (exponent - 1));
}

#undef CG_FRACTION_f16
#undef CG_FRACTION_bf16
#undef CG_FRACTION
#undef CG_HALF_INFINITY
#undef CG_HALF_NAN
