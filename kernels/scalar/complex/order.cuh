/* NumPy orders complex numbers by real part, then by imaginary part. One with a NaN in either part
 * is unordered. */

CG_TEST(isnan)
{
    return x.re != x.re || x.im != x.im;
}

CG_TEST(isinf)
{
    return CG_IS_INFINITE(x.re) || CG_IS_INFINITE(x.im);
}

CG_TEST(isfinite)
{
    return CG_IS_FINITE(x.re) && CG_IS_FINITE(x.im);
}

CG_RELATION(equal)
{
    return x.re == y.re && x.im == y.im;
}

CG_RELATION(not_equal)
{
    return !CG_OWN(equal)(x, y);
}

CG_RELATION(less)
{
    return x.re == y.re ? x.im < y.im : x.re < y.re && x.im == x.im && y.im == y.im;
}

CG_RELATION(less_equal)
{
    return CG_OWN(less)(x, y) || CG_OWN(equal)(x, y);
}

CG_RELATION(greater)
{
    return CG_OWN(less)(y, x);
}

CG_RELATION(greater_equal)
{
    return CG_OWN(less_equal)(y, x);
}

CG_BINARY(maximum)
{
    return CG_OWN(isnan)(x) || CG_OWN(less_equal)(y, x) ? x : y;
}

CG_BINARY(minimum)
{
    return CG_OWN(isnan)(x) || CG_OWN(less_equal)(x, y) ? x : y;
}

CG_BINARY(fmax)
{
    return CG_OWN(isnan)(y) || CG_OWN(less_equal)(y, x) ? x : y;
}

CG_BINARY(fmin)
{
    return CG_OWN(isnan)(y) || CG_OWN(less_equal)(x, y) ? x : y;
}

CG_FN CG_NUM
CG_OWN(clip)(CG_NUM x, CG_NUM low, CG_NUM high)
{
    return CG_OWN(minimum)(CG_OWN(maximum)(x, low), high);
}
