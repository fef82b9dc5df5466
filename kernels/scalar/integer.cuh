/* Arithmetic on bools and integers. It wraps, and is done unsigned because compilers assume that
 * signed arithmetic never does. */

CG_BINARY(add)
{
    return CG_WRAP((CG_WORD)x + (CG_WORD)y);
}

CG_BINARY(subtract)
{
    return (CG_NUM)((CG_WORD)x - (CG_WORD)y);
}

CG_BINARY(multiply)
{
    return (CG_NUM)((CG_WORD)x * (CG_WORD)y);
}

CG_UNARY(square)
{
    return CG_OWN(multiply)(x, x);
}

CG_UNARY(negative)
{
    return CG_OWN(subtract)(0, x);
}

CG_UNARY(absolute)
{
    return (CG_NUM)CG_MAGNITUDE(x);
}

CG_UNARY(reciprocal)
{
    return CG_MAGNITUDE(x) == 1 ? x : 0;
}

CG_UNARY(sign)
{
    return (CG_NUM)((x > 0) - CG_IS_NEGATIVE(x));
}

CG_UNARY(imag)
{
    (void)x;
    return 0;
}

#define CG_UNCHANGED(name) \
    CG_UNARY(name)         \
    {                      \
        return x;          \
    }
CG_UNCHANGED(positive)
CG_UNCHANGED(conjugate)
CG_UNCHANGED(real)
CG_UNCHANGED(floor)
CG_UNCHANGED(ceil)
CG_UNCHANGED(trunc)
#undef CG_UNCHANGED
