/* Roots that are exact whenever the true result is a float, which CUDA's are not. Each takes one
 * step of Newton's method, with a residual that loses nothing to rounding. */
#include "kernels/scalar/approximation.cuh"

CG_FN CG_REAL
CG_OWN(exact_cbrt)(CG_REAL given)
{
    const bool tiny = CG_LIBM(fabs)(given) < (CG_REAL)0x1p-60;
    const CG_REAL x = tiny ? given * (CG_REAL)0x1p120 : given;
    const CG_REAL root = CG_LIBM(cbrt)(x), square = root * root;
    const CG_REAL miss = CG_FMA(-CG_FMA(root, root, -square), root, CG_FMA(-square, root, x));
    const CG_REAL better = root + miss * CG_ROUGH_INVERSE(3 * square);

    return x == 0 || !CG_IS_FINITE(x) ? x : tiny ? better * (CG_REAL)0x1p-40 : better;
}

CG_FN CG_REAL
CG_OWN(exact_hypot)(CG_REAL x, CG_REAL y)
{
#ifdef __CUDACC__
    const CG_REAL most = CG_LIBM(fmax)(CG_LIBM(fabs)(x), CG_LIBM(fabs)(y));
    const CG_REAL up = CG_BY_WIDTH(0x1p100f, 0x1p700), down = 1 / up;
    const bool huge = most > CG_BY_WIDTH(0x1p50f, 0x1p400);
    const bool tiny = most < CG_BY_WIDTH(0x1p-45f, 0x1p-400);
    const CG_REAL scale = huge ? down : tiny ? up : 1, a = most * scale;
    const CG_REAL b = (most == CG_LIBM(fabs)(x) ? y : x) * scale;

    const CG_REAL square = a * a, sum = CG_FMA(b, b, square);
    const CG_REAL lost = CG_FMA(a, a, -square) + CG_FMA(b, b, square - sum);
    const CG_REAL inverse = CG_LIBM(rsqrt)(sum), rough = sum * inverse;
    const CG_REAL root = CG_FMA(CG_FMA(-rough, rough, sum) + lost, inverse * 0.5f, rough);

    return sum == 0 || most == CG_INFINITY ? most : root * (huge ? up : tiny ? down : 1);
#else
    return CG_LIBM(hypot)(x, y);
#endif
}
