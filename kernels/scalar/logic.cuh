/* Truth values. NaN is true. */

CG_TEST(truth)
{
#if CG_NUM_KIND == 'c'
    return (x.re != 0) | (x.im != 0);
#else
    return x != 0;
#endif
}

CG_TEST(logical_not)
{
    return !CG_OWN(truth)(x);
}

CG_RELATION(logical_and)
{
    return CG_OWN(truth)(x) & CG_OWN(truth)(y);
}

CG_RELATION(logical_or)
{
    return CG_OWN(truth)(x) | CG_OWN(truth)(y);
}

CG_RELATION(logical_xor)
{
    return CG_OWN(truth)(x) ^ CG_OWN(truth)(y);
}
