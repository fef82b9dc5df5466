/* Complex powers, roots and logarithms, with the branch cuts and special values of C99's Annex G.
 * Needs arithmetic.cuh. */

/* x * exp(power) * weight, which can be finite where exp(power) is not. */
CG_FN CG_NUM
CG_OWN(grow)(CG_NUM x, CG_REAL power, CG_REAL weight)
{
    const int split = power > CG_BY_WIDTH(88, 709);
    const CG_REAL first = CG_LIBM(exp)(split ? power / 2 : power);
    const CG_REAL second = split ? first * weight : weight;

    return CG_OWN(make)(x.re * first * second, x.im * first * second);
}

CG_COLD_FN CG_NUM
CG_OWN(cis)(CG_REAL angle)
{
#ifdef __CUDACC__
    CG_NUM turn;

    CG_LIBM(sincos)(angle, &turn.im, &turn.re);
    return turn;
#else
    return CG_OWN(make)(CG_LIBM(cos)(angle), CG_LIBM(sin)(angle));
#endif
}

/* exp(x), given cis(x.im). */
CG_COLD_FN CG_NUM
CG_OWN(spiral)(CG_NUM x, CG_NUM turn)
{
    if (CG_IS_INFINITE(x.re) && !CG_IS_FINITE(x.im))
        return x.re < 0 ? CG_OWN(make)(0, CG_COPYSIGN(0, x.im)) : CG_OWN(make)(x.re, CG_NAN);

    const CG_NUM result = CG_OWN(grow)(turn, x.re, 1);
    return CG_OWN(make)(result.re, x.im == 0 ? x.im : result.im);
}

/* Most are phases. */
CG_UNARY(exp)
{
    const CG_NUM turn = CG_OWN(cis)(x.im);

    return x.re == 0 ? turn : CG_OWN(spiral)(x, turn);
}

CG_FN CG_NUM
CG_OWN(scale)(CG_NUM x, CG_REAL factor)
{
    return CG_OWN(make)(x.re * factor, x.im * factor);
}

CG_UNARY(exp2)
{
    return x.im == 0 ? CG_OWN(make)(CG_OWN(exact_exp2)(x.re), x.im)
                     : CG_OWN(exp)(CG_OWN(scale)(x, CG_LN2));
}

CG_COLD_FN CG_NUM
CG_OWN(expm1)(CG_NUM x)
{
    const CG_NUM turn = CG_OWN(cis)(x.im);
    const CG_REAL sine = CG_OWN(cis)(x.im / 2).im;

    return CG_OWN(make)(CG_LIBM(expm1)(x.re) * turn.re - 2 * sine * sine,
                        CG_LIBM(exp)(x.re) * turn.im);
}

/* The n for which x * 4^n has a magnitude that neither overflows nor is subnormal. */
CG_FN int
CG_OWN(rescaling)(CG_NUM x)
{
    const CG_REAL sum = CG_LIBM(fabs)(x.re) + CG_LIBM(fabs)(x.im);

    return sum > CG_BY_WIDTH(0x1p126f, 0x1p1022)     ? -1
           : sum < CG_BY_WIDTH(0x1p-124f, 0x1p-1020) ? 28
                                                     : 0;
}

CG_COLD_FN CG_NUM
CG_OWN(sqrt)(CG_NUM x)
{
    if (CG_IS_INFINITE(x.im))
        return CG_OWN(make)(CG_INFINITY, x.im);
    if (x.re == 0 && x.im == 0)
        return CG_OWN(make)(0, x.im);

    const int n = CG_OWN(rescaling)(x);
    const CG_REAL factor = n < 0 ? 0.5f : (CG_REAL)(1 << n);
    const CG_NUM scaled = CG_OWN(scale)(x, factor * factor);
    const CG_REAL size = x.im == 0 ? CG_LIBM(fabs)(scaled.re) : CG_OWN(absolute)(scaled);
    const CG_REAL large = CG_LIBM(sqrt)((CG_LIBM(fabs)(scaled.re) + size) / 2) / factor;
    const CG_REAL small = x.im / (2 * large);

    if (x.re >= 0)
        return CG_OWN(make)(large, small);
    return CG_OWN(make)(CG_LIBM(fabs)(small), CG_COPYSIGN(large, x.im));
}

CG_COLD_FN CG_REAL
CG_OWN(log_magnitude)(CG_NUM x)
{
    const CG_REAL a = x.re * x.re, b = x.im * x.im;

    /* Near the unit circle the answer lies in the digits that the squares round away. */
    if (a + b > 0.5f && a + b < 2) {
        const CG_REAL lost = CG_LIBM(fma)(x.re, x.re, -a) + CG_LIBM(fma)(x.im, x.im, -b);
        return CG_LIBM(log1p)((a > b ? a - 1 + b : b - 1 + a) + lost) / 2;
    }
    const int n = CG_OWN(rescaling)(x);
    const CG_REAL factor = n < 0 ? 0.5f : (CG_REAL)(1 << n);
    return CG_LIBM(log)(CG_OWN(absolute)(CG_OWN(scale)(x, factor * factor))) - 2 * n * CG_LN2;
}

CG_COLD_FN CG_REAL
CG_OWN(angle)(CG_REAL re, CG_REAL im)
{
    return CG_LIBM(atan2)(im, re);
}

CG_UNARY(log)
{
    return CG_OWN(make)(CG_OWN(log_magnitude)(x), CG_OWN(angle)(x.re, x.im));
}

CG_COLD_FN CG_NUM
CG_OWN(log2)(CG_NUM x)
{
    CG_NUM result = CG_OWN(scale)(CG_OWN(log)(x), CG_LOG2E);

    if (x.re == 0 || x.im == 0)
        result.re = CG_OWN(exact_log2)(CG_LIBM(fabs)(x.re + x.im));
    return result;
}

CG_COLD_FN CG_NUM
CG_OWN(log10)(CG_NUM x)
{
    CG_NUM result = CG_OWN(scale)(CG_OWN(log)(x), CG_LOG10E);

    if (x.re == 0 || x.im == 0)
        result.re = CG_OWN(exact_log10)(CG_LIBM(fabs)(x.re + x.im));
    return result;
}

CG_COLD_FN CG_NUM
CG_OWN(log1p)(CG_NUM x)
{
    if (CG_LIBM(fabs)(x.re) + CG_LIBM(fabs)(x.im) < 0.5f)
        return CG_OWN(make)(CG_LIBM(log1p)(x.re * (2 + x.re) + x.im * x.im) / 2,
                            CG_OWN(angle)(1 + x.re, x.im));
    return CG_OWN(log)(CG_OWN(make)(1 + x.re, x.im));
}

/* The first three powers avoid a factor of one, which would turn an infinity into NaN. */
CG_FN CG_NUM
CG_OWN(integer_power)(CG_NUM x, int n)
{
    const CG_NUM one = CG_OWN(make)(1, 0);
    CG_NUM result = one;

    if (n >= 1 && n <= 3)
        return n == 1 ? x : CG_OWN(multiply)(x, n == 2 ? x : CG_OWN(square)(x));
    for (int left = n < 0 ? -n : n; left != 0; left >>= 1) {
        if (left & 1)
            result = CG_OWN(multiply)(result, x);
        x = CG_OWN(square)(x);
    }
    return n < 0 ? CG_OWN(divide)(one, result) : result;
}

CG_COLD_FN CG_NUM
CG_OWN(power)(CG_NUM x, CG_NUM y)
{
    if (y.re == 0 && y.im == 0)
        return CG_OWN(make)(1, 0);
    if (x.re == 0 && x.im == 0)
        return y.re > 0 ? CG_OWN(make)(0, 0) : CG_OWN(make)(CG_NAN, CG_NAN);
    if (y.im == 0 && CG_LIBM(fabs)(y.re) < 100 && y.re == (int)y.re)
        return CG_OWN(integer_power)(x, (int)y.re);
    if (x.im == 0 && y.im == 0 && x.re > 0 && CG_IS_FINITE(x.re) && CG_IS_FINITE(y.re))
        return CG_OWN(make)(CG_OWN(exact_power)(x.re, y.re), 0);
    return CG_OWN(exp)(CG_OWN(multiply)(y, CG_OWN(log)(x)));
}

CG_BINARY(float_power)
{
    return CG_OWN(power)(x, y);
}
