/* Operations that only move values, for every dtype. */

CG_UNARY(copy)
{
    return x;
}

CG_FN CG_NUM
CG_OWN(where)(cg_b8 condition, CG_NUM x, CG_NUM y)
{
    return condition ? x : y;
}
