/* Complex numbers with operators, for users' own code on a GPU. */
#ifndef CG_KERNELS_USER_COMPLEX_CUH
#define CG_KERNELS_USER_COMPLEX_CUH

#define CG_COMPLEX_FN friend __device__ __forceinline__

/* The functions are friends and not templates, so that a real operand converts. */
template <typename T> struct alignas(2 * sizeof(T)) complex {
    typedef T value_type;
    T re, im;

    /* clang-format off */
    complex() = default;
    __device__ complex(T x, T y = 0) : re(x), im(y) {}
    template <typename U> __device__ complex(complex<U> z) : re(z.re), im(z.im) {}
    __device__ T real() const { return re; }
    __device__ T imag() const { return im; }
    __device__ void real(T x) { re = x; }
    __device__ void imag(T y) { im = y; }
    __device__ complex &operator+=(complex z) { return *this = *this + z; }
    __device__ complex &operator-=(complex z) { return *this = *this - z; }
    __device__ complex &operator*=(complex z) { return *this = *this * z; }
    __device__ complex &operator/=(complex z) { return *this = *this / z; }

    CG_COMPLEX_FN complex operator+(complex z) { return z; }
    CG_COMPLEX_FN complex operator-(complex z) { return {-z.re, -z.im}; }
    CG_COMPLEX_FN complex operator+(complex a, complex b) { return {a.re + b.re, a.im + b.im}; }
    CG_COMPLEX_FN complex operator-(complex a, complex b) { return {a.re - b.re, a.im - b.im}; }
    CG_COMPLEX_FN complex operator*(complex a, T b) { return {a.re * b, a.im * b}; }
    CG_COMPLEX_FN complex operator*(T a, complex b) { return b * a; }
    CG_COMPLEX_FN complex operator/(complex a, T b) { return {a.re / b, a.im / b}; }
    CG_COMPLEX_FN bool operator==(complex a, complex b) { return a.re == b.re && a.im == b.im; }
    CG_COMPLEX_FN bool operator!=(complex a, complex b) { return !(a == b); }
    CG_COMPLEX_FN complex conj(complex z) { return {z.re, -z.im}; }
    CG_COMPLEX_FN T abs(complex z) { return hypot(z.re, z.im); }
    CG_COMPLEX_FN T arg(complex z) { return atan2(z.im, z.re); }
    CG_COMPLEX_FN T norm(complex z) { return z.re * z.re + z.im * z.im; }
    CG_COMPLEX_FN complex exp(complex z) { return complex(cos(z.im), sin(z.im)) * exp(z.re); }
    CG_COMPLEX_FN complex log(complex z) { return {log(abs(z)), arg(z)}; }

    CG_COMPLEX_FN complex operator*(complex a, complex b)
    {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }

    /* Scaled, so that the divisor's square neither overflows nor vanishes. */
    CG_COMPLEX_FN complex operator/(complex a, complex b)
    {
        const T scale = fmax(fabs(b.re), fabs(b.im));
        return scale == 0 ? a / scale : a / scale * conj(b / scale) / norm(b / scale);
    }

    CG_COMPLEX_FN complex sqrt(complex z)
    {
        const T large = sqrt(fabs(z.re) / 2 + abs(z) / 2), small = large ? fabs(z.im) / large / 2 : 0;
        return {z.re < 0 ? small : large, copysign(z.re < 0 ? large : small, z.im)};
    }

    CG_COMPLEX_FN complex sin(complex z)
    {
        return {sin(z.re) * cosh(z.im), cos(z.re) * sinh(z.im)};
    }

    CG_COMPLEX_FN complex cos(complex z)
    {
        return {cos(z.re) * cosh(z.im), -sin(z.re) * sinh(z.im)};
    }
};

template <typename T> __device__ T real(complex<T> z) { return z.re; }
template <typename T> __device__ T imag(complex<T> z) { return z.im; }
/* clang-format on */

#endif
