/* The names that the code of an ElementwiseKernel may use on either device, beyond plain C. On the
 * host, macros stand in for CUDA's overloaded functions. Complex numbers come in only where the
 * includer defines CG_USER_WANTS_COMPLEX. */
#ifndef CG_KERNELS_USER_DIALECT_CUH
#define CG_KERNELS_USER_DIALECT_CUH

#include "kernels/portable/portable.cuh"

typedef cg_i8 int8_t;
typedef cg_i16 int16_t;
typedef cg_i32 int32_t;
typedef cg_i64 int64_t;
typedef cg_u8 uint8_t;
typedef cg_u16 uint16_t;
typedef cg_u32 uint32_t;
typedef cg_u64 uint64_t;

#define INFINITY cg_f32_of_bits(0x7f800000u)
#define NAN cg_f32_of_bits(0x7fc00000u)
#define M_PI 3.14159265358979323846
#define M_E 2.7182818284590452354

/* clang-format off */
/* The functions of one and of two real numbers that both math libraries have. */
#define CG_USER_FUNCTIONS(ONE, TWO)                                                               \
    ONE(exp) ONE(exp2) ONE(expm1) ONE(log) ONE(log2) ONE(log10) ONE(log1p) ONE(sqrt) ONE(cbrt)    \
    ONE(sin) ONE(cos) ONE(tan) ONE(asin) ONE(acos) ONE(atan) ONE(sinh) ONE(cosh) ONE(tanh)        \
    ONE(asinh) ONE(acosh) ONE(atanh) ONE(erf) ONE(erfc) ONE(tgamma) ONE(lgamma) ONE(floor)        \
    ONE(ceil) ONE(trunc) ONE(round) ONE(rint) ONE(fabs) TWO(pow) TWO(atan2) TWO(hypot) TWO(fmod)  \
    TWO(fmin) TWO(fmax) TWO(copysign) TWO(remainder) TWO(nextafter)
/* clang-format on */

#ifdef __CUDACC__

template <typename T> using cg_user_type = T;
#define CG_USER_CAST(type, ...) cg_user_type<type>(__VA_ARGS__)
#define CG_USER_BEFORE_PREAMBLE
#define CG_USER_AFTER_PREAMBLE

/* CUDA's overloads are ambiguous for `sin(i)` or `max(x, 0)`. These convert as the host's macros
 * do, and lose to an exact match. */
/* clang-format off */
CG_FN float cg_user_real(float x) { return x; }
template <typename A> CG_FN decltype((double)A()) cg_user_real(A x) { return x; }

#define CG_USER_SINGLE(name)                            \
    template <typename A, typename = decltype(A() % 1)> \
    CG_FN auto name(A x) { return name((double)x); }
#define CG_USER_CONVERTING(name, convert)                                            \
    template <typename A, typename B, typename C = decltype(convert(A() + B()))> \
    CG_FN C name(A x, B y) { return name((C)x, (C)y); }
#define CG_USER_PAIR(name) CG_USER_CONVERTING(name, cg_user_real)

CG_USER_FUNCTIONS(CG_USER_SINGLE, CG_USER_PAIR)
CG_USER_SINGLE(rsqrt) CG_USER_SINGLE(isnan) CG_USER_SINGLE(isinf) CG_USER_SINGLE(isfinite)
CG_USER_SINGLE(signbit)
CG_FN cg_i64 abs(cg_u32 x) { return x; }
CG_USER_CONVERTING(min, +) CG_USER_CONVERTING(max, +)
template <typename A, typename B, typename C, typename D = decltype(cg_user_real(A() + B() + C()))>
CG_FN D fma(A x, B y, C z) { return fma((D)x, (D)y, (D)z); }
/* clang-format on */

#ifdef CG_USER_WANTS_COMPLEX
#include "kernels/user/complex.cuh"
#define CG_USER_COMPLEX(part) complex<part>
#endif

#else

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#define CG_USER_COMPLEX(part) part _Complex

#define CG_USER_CAST(type, ...) \
    CG_USER_MAKE(type, __VA_ARGS__, CG_USER_OF_PARTS, CG_USER_OF_ONE, )(type, __VA_ARGS__)
#define CG_USER_MAKE(type, a, b, chosen, ...) chosen
#define CG_USER_OF_ONE(type, x) ((type)(x))
#define CG_USER_OF_PARTS(type, re, im) ((type)__builtin_complex((double)(re), (double)(im)))

#define __device__
#define __host__
#define __forceinline__
#define __noinline__
#define __syncthreads() cg_barrier()
#define auto __auto_type

/* clang-format off */
#define CG_USER_REAL(name, x) \
    _Generic((x), float: name##f, default: name)
#define CG_USER_ANY(name, x)                                                              \
    _Generic((x), float: name##f, float _Complex: c##name##f, double _Complex: c##name, \
             default: name)
#define CG_USER_SINGLE(name) float name##f(float); double name(double);
#define CG_USER_PAIR(name) float name##f(float, float); double name(double, double);
#define CG_USER_OF_COMPLEX(name) \
    float _Complex c##name##f(float _Complex); double _Complex c##name(double _Complex);

CG_USER_FUNCTIONS(CG_USER_SINGLE, CG_USER_PAIR)
CG_USER_OF_COMPLEX(exp) CG_USER_OF_COMPLEX(log) CG_USER_OF_COMPLEX(sqrt)
CG_USER_OF_COMPLEX(sin) CG_USER_OF_COMPLEX(cos)
float ldexpf(float, int), frexpf(float, int *);
double ldexp(double, int), frexp(double, int *);
float fmaf(float, float, float);
double fma(double, double, double);
int printf(const char *, ...);

#define exp(x) CG_USER_ANY(exp, x)(x)
#define log(x) CG_USER_ANY(log, x)(x)
#define sqrt(x) CG_USER_ANY(sqrt, x)(x)
#define sin(x) CG_USER_ANY(sin, x)(x)
#define cos(x) CG_USER_ANY(cos, x)(x)
#define exp2(x) CG_USER_REAL(exp2, x)(x)
#define expm1(x) CG_USER_REAL(expm1, x)(x)
#define log2(x) CG_USER_REAL(log2, x)(x)
#define log10(x) CG_USER_REAL(log10, x)(x)
#define log1p(x) CG_USER_REAL(log1p, x)(x)
#define cbrt(x) CG_USER_REAL(cbrt, x)(x)
#define tan(x) CG_USER_REAL(tan, x)(x)
#define asin(x) CG_USER_REAL(asin, x)(x)
#define acos(x) CG_USER_REAL(acos, x)(x)
#define atan(x) CG_USER_REAL(atan, x)(x)
#define sinh(x) CG_USER_REAL(sinh, x)(x)
#define cosh(x) CG_USER_REAL(cosh, x)(x)
#define tanh(x) CG_USER_REAL(tanh, x)(x)
#define asinh(x) CG_USER_REAL(asinh, x)(x)
#define acosh(x) CG_USER_REAL(acosh, x)(x)
#define atanh(x) CG_USER_REAL(atanh, x)(x)
#define erf(x) CG_USER_REAL(erf, x)(x)
#define erfc(x) CG_USER_REAL(erfc, x)(x)
#define tgamma(x) CG_USER_REAL(tgamma, x)(x)
#define lgamma(x) CG_USER_REAL(lgamma, x)(x)
#define floor(x) CG_USER_REAL(floor, x)(x)
#define ceil(x) CG_USER_REAL(ceil, x)(x)
#define trunc(x) CG_USER_REAL(trunc, x)(x)
#define round(x) CG_USER_REAL(round, x)(x)
#define rint(x) CG_USER_REAL(rint, x)(x)
#define fabs(x) CG_USER_REAL(fabs, x)(x)
#define ldexp(x, n) CG_USER_REAL(ldexp, x)(x, n)
#define frexp(x, n) CG_USER_REAL(frexp, x)(x, n)
#define pow(x, y) CG_USER_REAL(pow, (x) + (y))(x, y)
#define atan2(x, y) CG_USER_REAL(atan2, (x) + (y))(x, y)
#define hypot(x, y) CG_USER_REAL(hypot, (x) + (y))(x, y)
#define fmod(x, y) CG_USER_REAL(fmod, (x) + (y))(x, y)
#define fmin(x, y) CG_USER_REAL(fmin, (x) + (y))(x, y)
#define fmax(x, y) CG_USER_REAL(fmax, (x) + (y))(x, y)
#define copysign(x, y) CG_USER_REAL(copysign, (x) + (y))(x, y)
#define remainder(x, y) CG_USER_REAL(remainder, (x) + (y))(x, y)
#define nextafter(x, y) CG_USER_REAL(nextafter, (x) + (y))(x, y)
#define fma(x, y, z) CG_USER_REAL(fma, (x) + (y) + (z))(x, y, z)
#define rsqrt(x) (1 / sqrt(x))
#define rsqrtf(x) (1 / sqrtf(x))
#define isnan(x) (__builtin_isnan((double)(x)) != 0)
#define isinf(x) (__builtin_isinf((double)(x)) != 0)
#define isfinite(x) (__builtin_isfinite((double)(x)) != 0)
#define signbit(x) (__builtin_signbit((double)(x)) != 0)

/* As CUDA's do, these pass over a NaN. */
#define CG_USER_PICK(x, y, op)                       \
    ({                                               \
        __typeof__((x) + (y)) cg_two[2] = {x, y};    \
        cg_two[cg_two[0] != cg_two[0] || cg_two[1] op cg_two[0]]; \
    })
#define min(x, y) CG_USER_PICK(x, y, <)
#define max(x, y) CG_USER_PICK(x, y, >)

CG_FN int cg_user_abs(int x) { return x < 0 ? -x : x; }
CG_FN cg_i64 cg_user_wide_abs(cg_i64 x) { return x < 0 ? -x : x; }
CG_FN float cg_user_c64_abs(float _Complex x) { return hypotf(__real__ x, __imag__ x); }
CG_FN double cg_user_c128_abs(double _Complex x) { return hypot(__real__ x, __imag__ x); }
#define abs(x)                                                                         \
    _Generic(+(x), int: cg_user_abs, float: fabsf, double: fabs, float _Complex: cg_user_c64_abs, \
             double _Complex: cg_user_c128_abs, default: cg_user_wide_abs)(x)
#ifdef CG_USER_WANTS_COMPLEX
#define real(x) (__real__(x))
#define imag(x) (__imag__(x))
#define conj(x) (~(x))
#define arg(x) atan2(imag(x), real(x))
#define norm(x) (real(x) * real(x) + imag(x) * imag(x))
#endif

#define atomicAdd(at, x)                                                            \
    ({                                                                              \
        __auto_type cg_at = (at);                                                   \
        __typeof__(*cg_at) cg_more = (x), cg_old = *cg_at, cg_sum;                  \
        do                                                                          \
            cg_sum = cg_old + cg_more;                                              \
        while (!__atomic_compare_exchange(cg_at, &cg_old, &cg_sum, 1, __ATOMIC_SEQ_CST, \
                                          __ATOMIC_RELAXED));                       \
        cg_old;                                                                     \
    })
/* clang-format on */

#include "kernels/user/host_math.cuh"

/* Otherwise the C library's names would win over a preamble's, and an inline function would have no
 * body to call. */
#define CG_USER_BEFORE_PREAMBLE _Pragma("GCC visibility push(hidden)")
#define CG_USER_AFTER_PREAMBLE _Pragma("GCC visibility pop")
#define inline __inline__ __attribute__((gnu_inline))

#endif
#endif
