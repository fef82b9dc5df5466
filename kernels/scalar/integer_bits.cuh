/* Bit operations on bools and integers. A negative shift counts as one beyond the width. */

CG_BINARY(bitwise_and)
{
    return x & y;
}

CG_BINARY(bitwise_or)
{
    return x | y;
}

CG_BINARY(bitwise_xor)
{
    return x ^ y;
}

CG_UNARY(invert)
{
    return (CG_NUM)(CG_NUM_KIND == 'b' ? !x : ~x);
}

CG_BINARY(left_shift)
{
    return (CG_WORD)y < CG_NUM_BITS ? (CG_NUM)((CG_WORD)x << y) : 0;
}

CG_BINARY(right_shift)
{
    return (CG_NUM)((CG_WORD)y < CG_NUM_BITS ? x >> y : -CG_IS_NEGATIVE(x));
}

CG_FN cg_u8
CG_OWN(bitwise_count)(CG_NUM x)
{
#ifdef __CUDACC__
    return (cg_u8)CG_BY_WIDTH(__popc, __popcll)(CG_MAGNITUDE(x));
#else
    return (cg_u8)__builtin_popcountll(CG_MAGNITUDE(x));
#endif
}
