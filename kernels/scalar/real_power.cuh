/* Powers, roots and logarithms of floats. */

CG_FROM_LIBM(sqrt, sqrt)
CG_FROM_LIBM(exp, exp)
CG_FROM_LIBM(expm1, expm1)
CG_FROM_LIBM(log, log)
CG_FROM_LIBM(log1p, log1p)

CG_UNARY(exp2)
{
    return CG_OWN(exact_exp2)(x);
}

CG_UNARY(cbrt)
{
    return CG_OWN(exact_cbrt)(x);
}

CG_UNARY(log2)
{
    return CG_OWN(exact_log2)(x);
}

CG_UNARY(log10)
{
    return CG_OWN(exact_log10)(x);
}

CG_BINARY(power)
{
    return CG_OWN(exact_power)(x, y);
}

CG_BINARY(float_power)
{
    return CG_OWN(exact_power)(x, y);
}

/* (x + rest) ** count, where `rest` is far below the last bit of x. Each product carries its own
 * rounding error along, so the result is rounded about once. */
CG_FN CG_NUM
CG_OWN(multiply_out)(CG_NUM x, CG_NUM rest, int count)
{
    if (count < 0) {
        const CG_NUM inverse = 1 / x;

        rest = (CG_LIBM(fma)(-inverse, x, 1) - inverse * rest) * inverse;
        x = inverse;
        count = -count;
    }

    CG_NUM power = x, error = rest;
    CG_NO_UNROLL
    for (; count > 1; count--) {
        const CG_NUM next = power * x;

        error = CG_LIBM(fma)(error, x, CG_LIBM(fma)(power, rest, CG_LIBM(fma)(power, x, -next)));
        power = next;
    }
    return power != 0 && CG_IS_FINITE(power) ? power + error : power;
}

CG_BINARY(whole_power)
{
    return CG_OWN(multiply_out)(x, 0, (int)y);
}

/* Unlike the square root, the power of -0 and of -inf is that of their magnitude. */
CG_BINARY(half_power)
{
    const CG_NUM root = CG_LIBM(sqrt)(x == 0 || CG_IS_INFINITE(x) ? CG_LIBM(fabs)(x) : x);

    return CG_OWN(multiply_out)(root, CG_LIBM(fma)(-root, root, x) / (2 * root), (int)(2 * y));
}

CG_BINARY(hypot)
{
    return CG_OWN(exact_hypot)(x, y);
}

/* Zero for equal infinities, whose difference is NaN. */
CG_BINARY(negative_gap)
{
    return x == y ? 0 : -CG_LIBM(fabs)(x - y);
}

CG_BINARY(logaddexp)
{
    return (x > y ? x : y) + CG_LIBM(log1p)(CG_LIBM(exp)(CG_OWN(negative_gap)(x, y)));
}

CG_BINARY(logaddexp2)
{
    const CG_NUM ratio = CG_LIBM(exp2)(CG_OWN(negative_gap)(x, y));

    return (x > y ? x : y) + (ratio == 1 ? 1 : CG_LOG2E * CG_LIBM(log1p)(ratio));
}
