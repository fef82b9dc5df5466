/* Division and powers of integers. Dividing by zero gives zero, and the lowest value divided by -1
 * wraps; the hardware sees neither, since x86 traps on both. */

CG_BINARY(fmod)
{
    return CG_MAGNITUDE(y) <= 1 ? 0 : (CG_NUM)(x % y);
}

CG_BINARY(remainder)
{
    const CG_NUM rest = CG_OWN(fmod)(x, y);

    return rest != 0 && CG_IS_NEGATIVE(rest ^ y) ? (CG_NUM)(rest + y) : rest;
}

CG_BINARY(floor_divide)
{
    if (CG_MAGNITUDE(y) <= 1)
        return (CG_NUM)((CG_WORD)x * (CG_WORD)y);
    return (CG_NUM)(x / y - (CG_IS_NEGATIVE(x ^ y) && x % y != 0));
}

CG_FN CG_WORD
CG_OWN(euclid)(CG_WORD a, CG_WORD b)
{
    while (b != 0) {
        const CG_WORD rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

CG_BINARY(gcd)
{
    return (CG_NUM)CG_OWN(euclid)(CG_MAGNITUDE(x), CG_MAGNITUDE(y));
}

CG_BINARY(lcm)
{
    const CG_WORD a = CG_MAGNITUDE(x), b = CG_MAGNITUDE(y), divisor = CG_OWN(euclid)(a, b);

    return divisor == 0 ? 0 : (CG_NUM)(a / divisor * b);
}

CG_BINARY(natural_power)
{
    CG_WORD result = 1, base = (CG_WORD)x;

    for (CG_WORD left = (CG_WORD)y; left != 0; left >>= 1) {
        result *= left & 1 ? base : 1;
        base *= base;
    }
    return (CG_NUM)result;
}

/* A negative exponent is for a check before this to report. */
CG_BINARY(power)
{
    return CG_IS_NEGATIVE(y) ? 0 : CG_OWN(natural_power)(x, y);
}
