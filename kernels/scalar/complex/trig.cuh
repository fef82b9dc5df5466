/* Complex circular and hyperbolic functions, with the branch cuts and special values of C99's
 * Annex G. tanh and the inverses use Kahan's formulas. Needs power.cuh. */

/* Exchanging the parts before and after turns an odd function into its circular or hyperbolic
 * twin, and keeps the signs of zeros. */
CG_UNARY(swap)
{
    return CG_OWN(make)(x.im, x.re);
}

/* (x.re * cosh(t), x.im * sinh(t)). A part that is zero stays so, whatever t is. */
CG_COLD_FN CG_NUM
CG_OWN(stretch)(CG_NUM x, CG_REAL t)
{
    const CG_NUM signed_x = CG_OWN(make)(x.re, x.im * CG_COPYSIGN(1, t));
    const CG_REAL size = CG_LIBM(fabs)(t);
    const CG_NUM result =
        size > CG_BY_WIDTH(88, 709)
            ? CG_OWN(grow)(signed_x, size, 0.5f)
            : CG_OWN(make)(x.re * CG_LIBM(cosh)(size), signed_x.im * CG_LIBM(sinh)(size));

    return CG_OWN(make)(x.re == 0 ? x.re : result.re, x.im == 0 ? signed_x.im : result.im);
}

CG_COLD_FN CG_NUM
CG_OWN(sinh)(CG_NUM x)
{
    if (!CG_IS_FINITE(x.im))
        return CG_OWN(make)(x.re == 0 || CG_IS_INFINITE(x.re) ? x.re : CG_NAN, CG_NAN);
    return CG_OWN(swap)(CG_OWN(stretch)(CG_OWN(swap)(CG_OWN(cis)(x.im)), x.re));
}

CG_COLD_FN CG_NUM
CG_OWN(cosh)(CG_NUM x)
{
    if (!CG_IS_FINITE(x.im))
        return CG_OWN(make)(CG_IS_INFINITE(x.re) ? CG_INFINITY : CG_NAN, x.re == 0 ? 0 : CG_NAN);
    return CG_OWN(stretch)(CG_OWN(cis)(x.im), x.re);
}

CG_COLD_FN CG_NUM
CG_OWN(tanh)(CG_NUM x)
{
    const CG_REAL unit = CG_COPYSIGN(1, x.re);

    if (x.im == 0)
        return CG_OWN(make)(CG_LIBM(tanh)(x.re), x.im);
    if (!CG_IS_FINITE(x.im)) {
        if (CG_IS_INFINITE(x.re))
            return CG_OWN(make)(unit, CG_COPYSIGN(0, x.im));
        return CG_OWN(make)(x.re == 0 ? x.re : CG_NAN, CG_NAN);
    }
    const CG_REAL tangent = CG_LIBM(tan)(x.im), secant2 = 1 + tangent * tangent;
    if (CG_LIBM(fabs)(x.re) > CG_BY_WIDTH(10, 20))
        return CG_OWN(make)(unit, 4 * tangent / secant2 * CG_LIBM(exp)(-2 * CG_LIBM(fabs)(x.re)));

    const CG_REAL sine = CG_LIBM(sinh)(x.re), below = 1 + secant2 * sine * sine;
    return CG_OWN(make)(secant2 * CG_LIBM(sqrt)(1 + sine * sine) * sine / below, tangent / below);
}

CG_UNARY(sin)
{
    return CG_OWN(swap)(CG_OWN(sinh)(CG_OWN(swap)(x)));
}

CG_UNARY(cos)
{
    return CG_OWN(cosh)(CG_OWN(make)(-x.im, x.re));
}

CG_UNARY(tan)
{
    return CG_OWN(swap)(CG_OWN(tanh)(CG_OWN(swap)(x)));
}

/* Whether one is lost beside x squared. An infinite part counts even if the other is NaN. */
CG_TEST(is_far)
{
    const CG_REAL far = CG_BY_WIDTH(0x1p24f, 0x1p53);

    return CG_LIBM(fabs)(x.re) > far || CG_LIBM(fabs)(x.im) > far;
}

/* The real part of arcsin(x) or of arccos(x), and the magnitude of their imaginary part. */
CG_COLD_FN CG_NUM
CG_OWN(arc)(CG_NUM x, int of_sine)
{
    const CG_REAL height = CG_LIBM(fabs)(x.im);

    if (CG_OWN(is_far)(x))
        return CG_OWN(make)(of_sine ? CG_OWN(angle)(height, x.re) : CG_OWN(angle)(x.re, height),
                            CG_OWN(log_magnitude)(x) + CG_LN2);
    if (x.re == 0 && x.im != x.im)
        return CG_OWN(make)(of_sine ? x.re : CG_PI / 2, x.im);

    const CG_NUM left = CG_OWN(sqrt)(CG_OWN(make)(1 - x.re, height));
    const CG_NUM right = CG_OWN(sqrt)(CG_OWN(make)(1 + x.re, height));
    return CG_OWN(make)(of_sine ? CG_OWN(angle)(left.re * right.re + left.im * right.im, x.re)
                                : 2 * CG_OWN(angle)(right.re, left.re),
                        CG_LIBM(asinh)(left.re * right.im + left.im * right.re));
}

CG_UNARY(arcsin)
{
    const CG_NUM arc = CG_OWN(arc)(x, 1);

    return CG_OWN(make)(arc.re, CG_COPYSIGN(arc.im, x.im));
}

CG_UNARY(arccos)
{
    const CG_NUM arc = CG_OWN(arc)(x, 0);

    return CG_OWN(make)(arc.re, -CG_COPYSIGN(arc.im, x.im));
}

CG_UNARY(arccosh)
{
    const CG_NUM arc = CG_OWN(arc)(x, 0);

    return CG_OWN(make)(arc.im, CG_COPYSIGN(arc.re, x.im));
}

CG_UNARY(arcsinh)
{
    return CG_OWN(swap)(CG_OWN(arcsin)(CG_OWN(swap)(x)));
}

CG_COLD_FN CG_NUM
CG_OWN(arctanh)(CG_NUM x)
{
    const CG_REAL a = CG_LIBM(fabs)(x.re), b = CG_LIBM(fabs)(x.im);
    CG_REAL re, im;

    if (CG_OWN(is_far)(x)) {
        const CG_REAL half = CG_LIBM(hypot)(a / 2, b / 2);
        re = CG_IS_INFINITE(half) ? 0 : a / half / 4 / half;
        im = b != b || half != half ? CG_NAN : CG_PI / 2;
    } else {
        /* At the poles b * b could vanish while b does not. */
        if (a == 1 && b < CG_BY_WIDTH(0x1p-24f, 0x1p-53))
            re = (CG_LN2 - CG_LIBM(log)(b)) / 2;
        else
            re = a == 0 ? 0 : CG_LIBM(log1p)(4 * a / ((1 - a) * (1 - a) + b * b)) / 4;
        im = CG_OWN(angle)((1 - a) * (1 + a) - b * b, 2 * b) / 2;
    }
    return CG_OWN(make)(CG_COPYSIGN(re, x.re), CG_COPYSIGN(im, x.im));
}

CG_UNARY(arctan)
{
    return CG_OWN(swap)(CG_OWN(arctanh)(CG_OWN(swap)(x)));
}
