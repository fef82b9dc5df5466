/* The modified Bessel functions of orders 0 and 1, plain and without their exponential factor. */
#include "kernels/special/fits/modified_bessel.cuh"

CG_FN CG_NUM
CG_OWN(bessel_i_near)(CG_NUM x, int order)
{
    const CG_NUM z = x * x;

    return order ? x / 2 * (1 + z * CG_OWN(fit_i1_near)(z)) : 1 + z * CG_OWN(fit_i0_near)(z);
}

CG_FN CG_NUM
CG_OWN(bessel_i)(CG_NUM x, int order, bool scaled)
{
    const CG_NUM size = CG_LIBM(fabs)(x);

    if (size <= 4)
        return CG_OWN(bessel_i_near)(x, order) * (scaled ? CG_LIBM(exp)(-size) : 1);

    const CG_NUM root = CG_CUDA_LIBM(rsqrt)(size), u = root * root;
    CG_NUM value = root;
    if (size < 16)
        value *= order ? CG_OWN(fit_i1_middle)(u) : CG_OWN(fit_i0_middle)(u);
    else
        value *= order ? CG_OWN(fit_i1_far)(u) : CG_OWN(fit_i0_far)(u);
    if (!scaled) {
        /* The exponential overflows before the function does. */
        const CG_NUM half = CG_LIBM(exp)(size / 2);

        value = half == CG_INFINITY ? half : value * half * half;
    }
    return order ? CG_COPYSIGN(value, x) : value;
}

CG_FN CG_NUM
CG_OWN(bessel_k)(CG_NUM x, int order, bool scaled)
{
    if (x == 0)
        return CG_INFINITY;
    if (x <= 1) {
        const CG_NUM singular = CG_LIBM(log)(x) * CG_OWN(bessel_i_near)(x, order);
        const CG_NUM value = order ? singular + x * CG_OWN(fit_k1_near)(x * x) + 1 / x
                                   : CG_OWN(fit_k0_near)(x * x) - singular;

        return scaled ? value * CG_LIBM(exp)(x) : value;
    }

    const CG_NUM root = CG_CUDA_LIBM(rsqrt)(x), u = root * root;
    const CG_NUM value = root * (order ? CG_OWN(fit_k1_far)(u) : CG_OWN(fit_k0_far)(u));
    return scaled ? value : value * CG_LIBM(exp)(-x);
}

#define CG_MODIFIED_BESSEL(kind, order)                \
    CG_LONG_UNARY(kind##order)                         \
    {                                                  \
        return CG_OWN(bessel_##kind)(x, order, false); \
    }                                                  \
    CG_LONG_UNARY(kind##order##e)                      \
    {                                                  \
        return CG_OWN(bessel_##kind)(x, order, true);  \
    }
CG_MODIFIED_BESSEL(i, 0)
CG_MODIFIED_BESSEL(i, 1)
CG_MODIFIED_BESSEL(k, 0)
CG_MODIFIED_BESSEL(k, 1)
