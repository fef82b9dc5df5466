/* The gamma function, its logarithm, and the derivative of that. */
#include "kernels/special/fits/gamma.cuh"

CG_LONG_UNARY(gamma)
{
    if (x >= 1 && x <= 171 && x == CG_LIBM(floor)(x))
        return (CG_NUM)CG_OWN(factorials)((int)x - 1);
    return CG_LIBM(tgamma)(x);
}

/* Stirling's series from 7.5 up, and below that steps of one to the root at 2. Both end in the same
 * logarithm, since the threads of a warp would take two of them in turn. */
CG_LONG_UNARY(gammaln)
{
    const CG_NUM size = CG_LIBM(fabs)(x);
    CG_NUM factors = size, weight = size - 0.5f, less = 1, rest;

    if (size < 7.5f) {
        const CG_NUM whole = CG_LIBM(rint)(size), part = size - whole;

        factors = whole == 0 ? size * (1 + size) : whole == 1 ? size : 1;
        CG_UNROLL
        for (int k = 2; k < 7; k++)
            if (whole > k)
                factors *= part + k;
        weight = whole < 2 ? -1 : 1;
        less = 0;
        rest = part * CG_OWN(fit_gammaln_near)(part);
    } else {
        const CG_NUM u = CG_ROUGH_INVERSE(size < (CG_NUM)1e30 ? size : (CG_NUM)1e30);

        rest = u * CG_OWN(fit_gammaln_far)(u * u) + (CG_NUM)(CG_LOG_ROOT_2PI - 0.5);
    }

    const CG_NUM value = weight * (CG_LIBM(log)(factors) - less) + rest;
    if (!(x < (CG_NUM)-1e-17))
        return value;
    if (CG_IS_POLE(x))
        return CG_IS_FINITE(x) ? CG_INFINITY : x;
    return -CG_LIBM(log)(CG_LIBM(fabs)(x * CG_CUDA_LIBM(sinpi)(x)) * (1 / CG_PI)) - value;
}

CG_UNARY(loggamma)
{
    return x < 0 ? CG_NAN : CG_OWN(gammaln)(x);
}

CG_UNARY(gammasgn)
{
    const CG_NUM half = CG_LIBM(floor)(x) / 2;

    if (x >= 0)
        return CG_COPYSIGN(1, x);
    return x != x || CG_IS_POLE(x) ? CG_NAN : half == CG_LIBM(floor)(half) ? 1 : -1;
}

CG_LONG_UNARY(rgamma)
{
    if (CG_LIBM(fabs)(x) < (CG_NUM)1e-17)
        return x;
    if (CG_IS_POLE(x))
        return 0;
    if (CG_LIBM(fabs)(x) > CG_BY_WIDTH(34, 171))
        return CG_OWN(gammasgn)(x) * CG_LIBM(exp)(-CG_OWN(gammaln)(x));
    return 1 / CG_OWN(gamma)(x);
}

/* Below 8, steps of one lead to [1, 2], where the fit leaves out the function's root. */
CG_LONG_UNARY(psi)
{
    CG_NUM sum = 0;

    if (CG_IS_POLE(x))
        return x == 0 ? -1 / x : CG_NAN;
    if (x < -1) {
        sum = -CG_PI * CG_CUDA_LIBM(cospi)(x) / CG_CUDA_LIBM(sinpi)(x);
        x = 1 - x;
    }
    if (!(x < 8)) {
        const CG_NUM u = 1 / x;

        return sum + (CG_LIBM(log)(x) - u * (0.5f + u * CG_OWN(fit_psi_far)(u * u)));
    }

    CG_NUM above = 0, below = 1;
    CG_NO_UNROLL
    while (x < 1 || x > 2) {
        const CG_NUM step = x < 1 ? x : x - 1;

        above = above * step + (x < 1 ? -below : below);
        below *= step;
        x = x < 1 ? x + 1 : step;
    }
    const CG_NUM from_root =
        x - (CG_NUM)1.46163214496836234126 - CG_BY_WIDTH(1.243815e-8f, 9.549995429965697e-17);
    return sum + (from_root * CG_OWN(fit_psi_near)(x) + above / below);
}
