/* What approximations are made of: polynomials, and quick inverses. */
#ifndef CG_KERNELS_SCALAR_APPROXIMATION_CUH
#define CG_KERNELS_SCALAR_APPROXIMATION_CUH

/* 1 / x to within a bit or two, where both are normal numbers. And x * y + z, rounded once or
 * twice: the host may have no such instruction, and its library call is slow. */
#ifdef __CUDACC__
CG_FN cg_f32
cg_rough_inverse_f32(cg_f32 x)
{
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

CG_FN cg_f64
cg_rough_inverse_f64(cg_f64 x)
{
    cg_f64 guess;

    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
    const cg_f64 miss = fma(-guess, x, 1.0);
    return fma(fma(miss, miss, miss), guess, guess);
}
#define cg_multiply_add_f32(x, y, z) fmaf(x, y, z)
#define cg_multiply_add_f64(x, y, z) fma(x, y, z)
#else
#define cg_rough_inverse_f32(x) (1 / (x))
#define cg_rough_inverse_f64(x) (1 / (x))
#define cg_multiply_add_f32(x, y, z) ((x) * (y) + (z))
#define cg_multiply_add_f64(x, y, z) ((x) * (y) + (z))
#endif

#define CG_DEFINE_POLYNOMIAL(type)                                                       \
    CG_FN cg_##type cg_polynomial_##type(cg_##type x, const cg_##type *terms, int count) \
    {                                                                                    \
        cg_##type sum = terms[count - 1];                                                \
                                                                                         \
        CG_UNROLL                                                                        \
        for (int i = count - 2; i >= 0; i--)                                             \
            sum = cg_multiply_add_##type(sum, x, terms[i]);                              \
        return sum;                                                                      \
    }
CG_DEFINE_POLYNOMIAL(f32)
CG_DEFINE_POLYNOMIAL(f64)

#endif
