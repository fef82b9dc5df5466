/* Complex arithmetic. Like NumPy's, it does not recover infinities from products that are NaN. */

CG_FN CG_NUM
CG_OWN(make)(CG_REAL re, CG_REAL im)
{
    const CG_NUM z = {re, im};

    return z;
}

CG_BINARY(add)
{
    return CG_OWN(make)(x.re + y.re, x.im + y.im);
}

CG_BINARY(subtract)
{
    return CG_OWN(make)(x.re - y.re, x.im - y.im);
}

CG_BINARY(multiply)
{
    return CG_OWN(make)(x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re);
}

CG_UNARY(square)
{
    return CG_OWN(multiply)(x, x);
}

/* Smith's method, which never squares the divisor. */
CG_BINARY(divide)
{
    const int flat = CG_LIBM(fabs)(y.re) >= CG_LIBM(fabs)(y.im);
    const CG_REAL large = flat ? y.re : y.im, small = flat ? y.im : y.re;

    if (large == 0 && small == 0)
        return CG_OWN(make)(x.re * CG_INFINITY, x.im * CG_INFINITY);

    /* Most divisors are real, and a GPU divides zero the long way. */
    const CG_REAL ratio = small == 0 ? small * CG_COPYSIGN(1, large) : small / large;
    const CG_REAL scale = 1 / (large + small * ratio);
    return CG_OWN(make)((flat ? x.re + x.im * ratio : x.re * ratio + x.im) * scale,
                        (flat ? x.im - x.re * ratio : x.im * ratio - x.re) * scale);
}

CG_UNARY(reciprocal)
{
    const int flat = CG_LIBM(fabs)(x.re) >= CG_LIBM(fabs)(x.im);
    const CG_REAL large = flat ? x.re : x.im, small = flat ? x.im : x.re;
    const CG_REAL ratio = small / large, size = large + small * ratio;

    return CG_OWN(make)((flat ? 1 : ratio) / size, -(flat ? ratio : 1) / size);
}

CG_UNARY(negative)
{
    return CG_OWN(make)(-x.re, -x.im);
}

CG_UNARY(positive)
{
    return x;
}

CG_UNARY(conjugate)
{
    return CG_OWN(make)(x.re, -x.im);
}

CG_UNARY(rint)
{
    return CG_OWN(make)(CG_LIBM(rint)(x.re), CG_LIBM(rint)(x.im));
}

CG_FN CG_REAL
CG_OWN(real)(CG_NUM x)
{
    return x.re;
}

CG_FN CG_REAL
CG_OWN(imag)(CG_NUM x)
{
    return x.im;
}

CG_FN CG_REAL
CG_OWN(absolute)(CG_NUM x)
{
    return CG_OWN(exact_hypot)(x.re, x.im);
}

CG_UNARY(sign)
{
    /* Halving keeps the magnitude of the largest finite values finite. */
    const CG_REAL scale = CG_LIBM(fabs)(x.re) > 2 && CG_LIBM(fabs)(x.im) > 2 ? 0.5f : 1;
    const CG_REAL re = x.re * scale, im = x.im * scale, size = CG_OWN(exact_hypot)(re, im);

    if (CG_IS_INFINITE(re) && CG_IS_INFINITE(im))
        return CG_OWN(make)(CG_NAN, CG_NAN);
    if (CG_IS_INFINITE(re))
        return CG_OWN(make)(CG_COPYSIGN(1, re), 0);
    if (CG_IS_INFINITE(im))
        return CG_OWN(make)(0, CG_COPYSIGN(1, im));
    return size == 0 ? CG_OWN(make)(0, 0) : CG_OWN(make)(re / size, im / size);
}
