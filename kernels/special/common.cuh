/* What every file in this folder may use. Like those in kernels/scalar/, each is included for a
 * dtype, after open.cuh. Those that say "in double" are only ever included for float64 or
 * complex128: narrower operands are widened, and the result is rounded once. */
#include "kernels/portable/cuda_math.cuh"
#include "kernels/scalar/approximation.cuh"

#ifndef CG_KERNELS_SPECIAL_COMMON_CUH
#define CG_KERNELS_SPECIAL_COMMON_CUH

/* Start a function of which a kernel holds one copy, however many elements a thread takes. */
#define CG_LONG_UNARY(name) CG_COLD_FN CG_NUM CG_OWN(name)(CG_NUM x)
#define CG_LONG(name, ...) CG_COLD_FN CG_NUM CG_OWN(name)(__VA_ARGS__)

/* The rows of the files in fits/. They define CG_OWN(fit_name)(x) and CG_OWN(name)(index). */
#define CG_FIT(name, middle, ...)                           \
    CG_UNARY(fit_##name)                                    \
    {                                                       \
        static const CG_REAL terms[] = {__VA_ARGS__};       \
        return CG_POLYNOMIAL(x - (CG_REAL)(middle), terms); \
    }
#define CG_TABLE(name, ...)                           \
    CG_FN double CG_OWN(name)(int index)              \
    {                                                 \
        static const double values[] = {__VA_ARGS__}; \
        return values[index];                         \
    }

#define CG_EPSILON 0x1p-53
#define CG_EULER 0.57721566490153286061
#define CG_LOG_ROOT_2PI 0.91893853320467274178
#define CG_IS_POLE(x) ((x) <= 0 && (x) == CG_LIBM(floor)(x)) /* Of the gamma function. */
#define cg_f32_from_f64(x) ((cg_f32)(x))

CG_FN cg_c64
cg_c64_from_c128(cg_c128 z)
{
    const cg_c64 narrow = {(cg_f32)z.re, (cg_f32)z.im};

    return narrow;
}

/* Files in double call the math library by its own names. */
#ifndef __CUDACC__
double fabs(double), floor(double), ceil(double), trunc(double), rint(double), sqrt(double),
    cbrt(double), exp(double), expm1(double), log(double), log1p(double), sin(double), cos(double),
    atanh(double), tgamma(double), lgamma(double), pow(double, double), atan2(double, double),
    fmod(double, double), remainder(double, double), fmin(double, double), fmax(double, double),
    copysign(double, double), fma(double, double, double), ldexp(double, int);
#define sinpi cg_host_sinpi
#define cospi cg_host_cospi
#define normcdfinv cg_host_normcdfinv
#endif

#endif
