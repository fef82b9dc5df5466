/* The Bessel functions of orders 0 and 1. Beyond 8 each is a modulus times the sine of a phase. */
#include "kernels/special/fits/bessel.cuh"

/* sin(x + turns * pi + rest), where `rest` is small. A sum as large as x would round it away. */
CG_LONG(distant_sine, CG_NUM x, CG_NUM turns, CG_NUM rest)
{
    const CG_NUM angle = turns * CG_PI + rest;

    return CG_LIBM(sin)(x) * CG_LIBM(cos)(angle) + CG_LIBM(cos)(x) * CG_LIBM(sin)(angle);
}

CG_FN CG_NUM
CG_OWN(bessel_wave)(CG_NUM x, int order, CG_NUM turns)
{
    const CG_NUM root = CG_CUDA_LIBM(rsqrt)(x), u = root * root, z = u * u;
    const CG_NUM modulus = root * (order ? CG_OWN(fit_modulus1)(z) : CG_OWN(fit_modulus0)(z));
    const CG_NUM rest = u * (order ? CG_OWN(fit_phase1)(z) : CG_OWN(fit_phase0)(z));

    if (!(x < CG_BY_WIDTH(0x1p17f, 0x1p30)))
        return modulus * CG_OWN(distant_sine)(x, turns, rest);

    const CG_NUM whole = CG_LIBM(rint)(x * (1 / CG_PI) + turns), by = turns - whole;
    const CG_NUM pi_tail = CG_BY_WIDTH(-8.742278e-8f, 1.2246467991473532e-16);
    const CG_NUM r = CG_FMA(by, CG_PI, x) + (by * pi_tail + rest);
    return ((int)whole & 1 ? -modulus : modulus) * (r + r * r * r * CG_OWN(fit_sine)(r * r));
}

CG_UNARY(j0_near)
{
    return 1 + x * x * CG_OWN(fit_j0_near)(x * x);
}

CG_UNARY(j1_near)
{
    return x / 2 * (1 + x * x * CG_OWN(fit_j1_near)(x * x));
}

CG_LONG_UNARY(j0)
{
    const CG_NUM size = CG_LIBM(fabs)(x);

    if (size <= 8)
        return size <= 4 ? CG_OWN(j0_near)(x) : CG_OWN(fit_j0_middle)(size);
    return CG_OWN(bessel_wave)(size, 0, 0.25f);
}

CG_LONG_UNARY(j1)
{
    const CG_NUM size = CG_LIBM(fabs)(x);

    if (size <= 4)
        return CG_OWN(j1_near)(x);

    const CG_NUM value =
        size <= 8 ? CG_OWN(fit_j1_middle)(size) : CG_OWN(bessel_wave)(size, 1, -0.25f);
    return x < 0 ? -value : value;
}

CG_LONG_UNARY(y0)
{
    if (x <= 4)
        return 2 / CG_PI * CG_LIBM(log)(x) * CG_OWN(j0_near)(x) + CG_OWN(fit_y0_near)(x * x);
    return x <= 8 ? CG_OWN(fit_y0_middle)(x) : CG_OWN(bessel_wave)(x, 0, -0.25f);
}

CG_LONG_UNARY(y1)
{
    if (x == 0)
        return -CG_INFINITY;
    if (x <= 4)
        return 2 / CG_PI * CG_LIBM(log)(x) * CG_OWN(j1_near)(x) + x * CG_OWN(fit_y1_near)(x * x) -
               2 / CG_PI / x;
    return x <= 8 ? CG_OWN(fit_y1_middle)(x) : CG_OWN(bessel_wave)(x, 1, -0.75f);
}
