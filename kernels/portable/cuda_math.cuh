/* The functions of CUDA's math library that the C library lacks, in double precision for the host.
 * CG_CUDA_LIBM names one for the dtype of kernels/scalar/open.cuh, on either device. */
#ifndef CG_KERNELS_PORTABLE_CUDA_MATH_CUH
#define CG_KERNELS_PORTABLE_CUDA_MATH_CUH

#ifdef __CUDACC__
#define CG_CUDA_LIBM(name) CG_LIBM(name)
#else
#define CG_CUDA_LIBM(name) (CG_REAL) cg_host_##name
#define CG_HALF_ROOT_PI 0.88622692545275801365
#define CG_ROOT_HALF 0.70710678118654752440

CG_FN double
cg_host_rsqrt(double x)
{
    return 1 / __builtin_sqrt(x);
}

CG_FN double
cg_host_sinpi(double x)
{
    const double turn = __builtin_remainder(x, 2), size = __builtin_fabs(turn);
    const double sine = __builtin_sin(3.14159265358979323846 * (size > 0.5 ? 1 - size : size));

    return __builtin_copysign(sine, sine == 0 ? x : turn);
}

CG_FN double
cg_host_cospi(double x)
{
    return cg_host_sinpi(0.5 - __builtin_fabs(__builtin_remainder(x, 2)));
}

/* exp(x^2) erfc(x). The exponential magnifies the rounding of the square, so that is put back. */
CG_FN double
cg_host_erfcx(double x)
{
    const double square = x * x;
    double sum = 1;

    if (x < -27)
        return __builtin_inf();
    if (x < 25)
        return __builtin_exp(square) * __builtin_erfc(x) * (1 + __builtin_fma(x, x, -square));
    for (int k = 8; k > 0; k--)
        sum = 1 - sum * (k - 0.5) / square;
    return sum / (2 * CG_HALF_ROOT_PI) / x;
}

/* The x >= 0 whose erf is `area` and whose erfc is `tail`, of which the smaller is exact. The first
 * guess is within 1%: two terms of the series near zero, and Winitzki's formula elsewhere. Newton's
 * method then doubles the digits at each step. */
CG_FN double
cg_host_error_root(double area, double tail)
{
    if (!(tail > 0))
        return tail == 0 ? __builtin_inf() : __builtin_nan("");

    const double both = __builtin_log(tail * (1 + area)), shift = 4.3307 + both / 2;
    double x = area < 0.5 ? CG_HALF_ROOT_PI * area * (1 + 0.2618 * area * area)
                          : __builtin_sqrt(__builtin_sqrt(shift * shift - both / 0.147) - shift);

    for (int i = 0; i < 4; i++) {
        const double scaled = area < 0.5 ? 0 : cg_host_erfcx(x);

        if (area < 0.5)
            x -= (__builtin_erf(x) - area) * CG_HALF_ROOT_PI * __builtin_exp(x * x);
        else
            x += (__builtin_log(scaled) - __builtin_log(tail) - x * x) * CG_HALF_ROOT_PI * scaled;
    }
    return x;
}

CG_FN double
cg_host_erfinv(double x)
{
    return __builtin_copysign(cg_host_error_root(__builtin_fabs(x), 1 - __builtin_fabs(x)), x);
}

CG_FN double
cg_host_erfcinv(double x)
{
    return x > 1 ? -cg_host_error_root(x - 1, 2 - x) : cg_host_error_root(1 - x, x);
}

CG_FN double
cg_host_normcdfinv(double p)
{
    return 0 - cg_host_erfcinv(2 * p) / CG_ROOT_HALF;
}

#endif
#endif
