/* The error function, the logistic function, and those built on them. */

CG_FROM_LIBM(erf, erf)
CG_FROM_LIBM(erfc, erfc)

CG_UNARY(ndtr)
{
    /* sqrt(1/2) in two parts. In the tail erfc magnifies the rounding of its argument by 2 t^2,
     * so what was rounded away is put back, to first order. */
    const CG_NUM high = (CG_NUM)0.70710678118654752440;
    const CG_NUM low = CG_BY_WIDTH(1.21016175e-8f, -4.8336466567264565e-17);
    const CG_NUM t = -x * high, lost = CG_LIBM(fma)(-x, high, -t) - x * low;

    return CG_LIBM(erfc)(t) * (t > 1 && t < 30 ? 0.5f - t * lost : 0.5f);
}

CG_UNARY(expit)
{
    const CG_NUM odds = CG_LIBM(exp)(-CG_LIBM(fabs)(x));

    return (x < 0 ? odds : 1) / (1 + odds);
}

/* What the odds lose to rounding is put back. That matters only near one half, where 4 (1 - x)
 * serves for 1 / x. */
CG_UNARY(logit)
{
    const CG_NUM rest = 1 - x, odds = x / rest;
    const CG_NUM lost = CG_FMA(-odds, rest, x) - odds * (1 - rest - x);

    return CG_LIBM(log)(odds) + (rest == 0 ? 0 : 4 * rest * lost);
}

CG_BINARY(xlogy)
{
    return x == 0 && y == y ? 0 : x * CG_LIBM(log)(y);
}

/* x * y, with the limit -0 where x is -inf and the gate y is shut. */
CG_BINARY(gate)
{
    return y == 0 ? -y : x * y;
}

CG_UNARY(gelu)
{
    return CG_OWN(gate)(x, CG_OWN(ndtr)(x));
}

/* (1 + tanh(u)) / 2 is expit(2 u), which does not cancel for negative u. */
CG_UNARY(gelu_tanh)
{
    const CG_NUM linear = (CG_NUM)1.59576912160573071176; /* 2 sqrt(2 / pi) */
    const CG_NUM cubic = (CG_NUM)(1.59576912160573071176 * 0.044715);

    return CG_OWN(gate)(x, CG_OWN(expit)(x * (linear + cubic * x * x)));
}
