/* The error function, the logistic function, and those built on them. */

CG_FROM_LIBM(erf, erf)
CG_FROM_LIBM(erfc, erfc)

#ifdef __CUDACC__
CG_FROM_LIBM(erfinv, erfinv)
#else
/* The C library has none. The first guess is within 1%: two terms of the series near zero, and
 * Winitzki's formula elsewhere. Each step of Halley's method then triples the digits. */
CG_COLD_FN CG_NUM
CG_OWN(erfinv)(CG_NUM x)
{
    const double half_root_pi = 0.88622692545275801365, size = __builtin_fabs(x);

    if (!(size < 1))
        return size == 1 ? x * CG_INFINITY : CG_NAN;

    const double tail = __builtin_log((1 - size) * (1 + size)), shift = 4.3307 + tail / 2;
    double root = size < 0.5 ? half_root_pi * size * (1 + 0.2618 * size * size)
                             : __builtin_sqrt(__builtin_sqrt(shift * shift - tail / 0.147) - shift);

    for (int i = 0; i < 3; i++) {
        const double miss =
            size < 0.5 ? __builtin_erf(root) - size : (1 - size) - __builtin_erfc(root);
        const double step = miss * half_root_pi * __builtin_exp(root * root);
        root -= step / (1 + root * step);
    }
    return (CG_NUM)__builtin_copysign(root, x);
}
#endif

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

/* Near one half the odds are near one, and only their excess over one keeps its digits. */
CG_UNARY(logit)
{
    return x < 0.25f ? CG_LIBM(log)(x / (1 - x)) : CG_LIBM(log1p)((2 * x - 1) / (1 - x));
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
