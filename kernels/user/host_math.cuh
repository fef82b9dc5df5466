/* The rest of CUDA's math library, for users' code on the host. Each is a macro that calls a
 * function in double, so that names such as `y0` and `j1` stay free for variables. The result has
 * the argument's type, as with CUDA's overloads; the names that end in f take and give float. */
#include "kernels/portable/cuda_math.cuh"

/* clang-format off */
#define CG_USER_LIBM(name, ...) double cg_host_##name(__VA_ARGS__) __asm__(#name);
CG_USER_LIBM(j0, double) CG_USER_LIBM(j1, double) CG_USER_LIBM(jn, int, double)
CG_USER_LIBM(y0, double) CG_USER_LIBM(y1, double) CG_USER_LIBM(yn, int, double)

/* Orders 0 and 1. Neither series cancels, and beyond 20 the terms of the asymptotic one fall below
 * the last bit before they start to grow. */
CG_FN double
cg_host_bessel_i(int n, double x)
{
    const double size = fabs(x), half = exp(size / 2);
    double sum = 1, term = 1;

    for (int k = 1; fabs(term) > 1e-17 * sum; k++) {
        term *= size > 20 ? ((k - 0.5) * (k - 0.5) - n) / (2 * k * size) : x * x / (4 * k * (k + n));
        sum += term;
    }
    if (!(size > 20))
        return n ? sum * x / 2 : sum;
    return (n && x < 0 ? -sum : sum) * (size > 1000 ? half : half / sqrt(2 * M_PI * size)) * half;
}

#define CG_USER_AS(like, value) ((__typeof__(_Generic((like), float: 0.0f, default: 0.0)))(value))
#define CG_USER_LENGTH(a, b, c, d) hypot(hypot((double)(a), b), hypot((double)(c), d))

#define erfinv(x) CG_USER_AS(x, cg_host_erfinv(x))
#define erfinvf(x) erfinv((float)(x))
#define erfcinv(x) CG_USER_AS(x, cg_host_erfcinv(x))
#define erfcinvf(x) erfcinv((float)(x))
#define erfcx(x) CG_USER_AS(x, cg_host_erfcx(x))
#define erfcxf(x) erfcx((float)(x))
#define normcdfinv(x) CG_USER_AS(x, cg_host_normcdfinv(x))
#define normcdfinvf(x) normcdfinv((float)(x))
#define sinpi(x) CG_USER_AS(x, cg_host_sinpi(x))
#define sinpif(x) sinpi((float)(x))
#define cospi(x) CG_USER_AS(x, cg_host_cospi(x))
#define cospif(x) cospi((float)(x))
#define j0(x) CG_USER_AS(x, cg_host_j0(x))
#define j0f(x) j0((float)(x))
#define j1(x) CG_USER_AS(x, cg_host_j1(x))
#define j1f(x) j1((float)(x))
#define y0(x) CG_USER_AS(x, cg_host_y0(x))
#define y0f(x) y0((float)(x))
#define y1(x) CG_USER_AS(x, cg_host_y1(x))
#define y1f(x) y1((float)(x))
#define normcdf(x) CG_USER_AS(x, __builtin_erfc(-CG_ROOT_HALF * (x)) / 2)
#define normcdff(x) normcdf((float)(x))
#define jn(n, x) CG_USER_AS(x, cg_host_jn(n, x))
#define jnf(n, x) jn(n, (float)(x))
#define yn(n, x) CG_USER_AS(x, cg_host_yn(n, x))
#define ynf(n, x) yn(n, (float)(x))
#define cyl_bessel_i0(x) CG_USER_AS(x, cg_host_bessel_i(0, x))
#define cyl_bessel_i0f(x) cyl_bessel_i0((float)(x))
#define cyl_bessel_i1(x) CG_USER_AS(x, cg_host_bessel_i(1, x))
#define cyl_bessel_i1f(x) cyl_bessel_i1((float)(x))
#define exp10(x) CG_USER_AS(x, __builtin_pow(10, x))
#define exp10f(x) exp10((float)(x))
#define rcbrt(x) CG_USER_AS(x, 1 / __builtin_cbrt(x))
#define rcbrtf(x) rcbrt((float)(x))
#define rhypot(x, y) CG_USER_AS(x, 1 / __builtin_hypot(x, y))
#define rhypotf(x, y) rhypot((float)(x), (float)(y))
#define norm3d(x, y, z) CG_USER_AS(x, CG_USER_LENGTH(x, y, z, 0))
#define norm3df(x, y, z) norm3d((float)(x), (float)(y), (float)(z))
#define norm4d(x, y, z, w) CG_USER_AS(x, CG_USER_LENGTH(x, y, z, w))
#define norm4df(x, y, z, w) norm4d((float)(x), (float)(y), (float)(z), (float)(w))
#define rnorm3d(x, y, z) CG_USER_AS(x, 1 / CG_USER_LENGTH(x, y, z, 0))
#define rnorm3df(x, y, z) rnorm3d((float)(x), (float)(y), (float)(z))
#define rnorm4d(x, y, z, w) CG_USER_AS(x, 1 / CG_USER_LENGTH(x, y, z, w))
#define rnorm4df(x, y, z, w) rnorm4d((float)(x), (float)(y), (float)(z), (float)(w))
#define fdim(x, y) CG_USER_AS(x, __builtin_fdim(x, y))
#define fdimf(x, y) fdim((float)(x), (float)(y))
#define logb(x) CG_USER_AS(x, __builtin_logb(x))
#define logbf(x) logb((float)(x))
#define nearbyint(x) CG_USER_AS(x, __builtin_nearbyint(x))
#define nearbyintf(x) nearbyint((float)(x))
#define scalbn(x, n) CG_USER_AS(x, __builtin_scalbn(x, n))
#define scalbnf(x, n) scalbn((float)(x), n)
#define ilogb(x) __builtin_ilogb(x)
#define ilogbf(x) __builtin_ilogbf(x)
#define lrint(x) __builtin_lrint(x)
#define lrintf(x) __builtin_lrintf(x)
#define llrint(x) __builtin_llrint(x)
#define llrintf(x) __builtin_llrintf(x)
#define lround(x) __builtin_lround(x)
#define lroundf(x) __builtin_lroundf(x)
#define llround(x) __builtin_llround(x)
#define llroundf(x) __builtin_llroundf(x)
#define modf(x, whole) _Generic(*(whole), float: modff, default: modf)(x, whole)
float (modff)(float, float *);
double (modf)(double, double *);
#define CG_USER_BOTH(first, second, x, a, b) \
    ({ const double cg_x = (x); *(a) = first(cg_x); *(b) = second(cg_x); (void)0; })
#define sincos(x, s, c) CG_USER_BOTH(sin, cos, x, s, c)
#define sincosf(x, s, c) sincos((float)(x), s, c)
#define sincospi(x, s, c) CG_USER_BOTH(sinpi, cospi, x, s, c)
#define sincospif(x, s, c) sincospi((float)(x), s, c)

/* A GPU's quick versions are rougher than these. */
#define fdividef(x, y) ((float)(x) / (float)(y))
#define __fdividef(x, y) fdividef(x, y)
#define __saturatef(x) fminf(fmaxf(x, 0), 1)
#define __sincosf(x, s, c) sincosf(x, s, c)
#define __powf(x, y) powf(x, y)
#define __expf(x) expf(x)
#define __exp10f(x) exp10f(x)
#define __logf(x) logf(x)
#define __log2f(x) log2f(x)
#define __log10f(x) log10f(x)
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
#define __tanf(x) tanf(x)

#define __popc(x) __builtin_popcount(x)
#define __popcll(x) __builtin_popcountll(x)
#define __ffs(x) __builtin_ffs(x)
#define __ffsll(x) __builtin_ffsll(x)
#define __clz(x) (__builtin_clzll((cg_u64)(cg_u32)(x) << 32 | 1u << 31))
#define __clzll(x) ({ const cg_u64 cg_x = (x); cg_x ? __builtin_clzll(cg_x) : 64; })
#define __float_as_int(x) ((int)cg_bits_of_f32(x))
#define __int_as_float(x) cg_f32_of_bits(x)
#define __float_as_uint(x) cg_bits_of_f32(x)
#define __uint_as_float(x) cg_f32_of_bits(x)
#define __double_as_longlong(x) ((cg_i64)cg_bits_of_f64(x))
#define __longlong_as_double(x) cg_f64_of_bits(x)
/* clang-format on */
