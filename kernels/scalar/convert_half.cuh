/* Conversions to and from float16 and bfloat16. Each rounds once, to nearest and ties to even. */
#ifndef CG_KERNELS_SCALAR_CONVERT_HALF_CUH
#define CG_KERNELS_SCALAR_CONVERT_HALF_CUH

/* Truncates, and sets the last bit if that lost anything. Rounding the result to a narrower type
 * then gives what rounding `x` itself would. */
CG_FN cg_f32
cg_round_to_odd(cg_f64 x)
{
    const cg_f32 nearest = (cg_f32)x;
    const cg_f64 back = nearest;
    const cg_u32 overshot = x < 0 ? back < x : back > x;

    return cg_f32_of_bits((cg_bits_of_f32(nearest) - overshot) | (back != x));
}

#ifdef __CUDACC__

CG_FN cg_f32
cg_f32_from_f16(cg_f16 x)
{
    cg_f32 wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x));
    return wide;
}

CG_FN cg_f16
cg_f16_from_f32(cg_f32 x)
{
    cg_f16 narrow;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow) : "f"(x));
    return narrow;
}

CG_FN cg_f16
cg_f16_from_f64(cg_f64 x)
{
    cg_f16 narrow;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(narrow) : "d"(x));
    return narrow;
}

#else

CG_FN cg_f32
cg_f32_from_f16(cg_f16 x)
{
    const cg_u32 sign = (cg_u32)(x & 0x8000) << 16, shifted = (cg_u32)(x & 0x7fff) << 13;
    const cg_u32 normal = shifted + ((x & 0x7c00) == 0x7c00 ? 224u << 23 : 112u << 23);
    const cg_u32 subnormal = cg_bits_of_f32((cg_f32)(x & 0x3ff) * 0x1p-24f);

    return cg_f32_of_bits(sign | (x & 0x7c00 ? normal : subnormal));
}

CG_FN cg_f16
cg_f16_from_f32(cg_f32 x)
{
    const cg_u32 bits = cg_bits_of_f32(x), size = bits & 0x7fffffff;
    const cg_u32 normal = (size - (112u << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    /* Floats near one half are spaced like subnormal halves, so the addition does the rounding. */
    const cg_u32 subnormal = cg_bits_of_f32(cg_f32_of_bits(size) + 0.5f) - (126u << 23);
    const cg_u32 finite = size < 113u << 23 ? subnormal : normal;
    const cg_u32 beyond = size > 0x7f800000 ? 0x7e00 : 0x7c00;

    return (cg_f16)((bits >> 16 & 0x8000) | (size < 143u << 23 ? finite : beyond));
}

CG_FN cg_f16
cg_f16_from_f64(cg_f64 x)
{
    return cg_f16_from_f32(cg_round_to_odd(x));
}

#endif

CG_FN cg_f32
cg_f32_from_bf16(cg_bf16 x)
{
    return cg_f32_of_bits((cg_u32)x << 16);
}

CG_FN cg_bf16
cg_bf16_from_f32(cg_f32 x)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    cg_bf16 narrow;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow) : "f"(x));
    return narrow;
#else
    const cg_u32 bits = cg_bits_of_f32(x);
    return (cg_bf16)((x != x ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
#endif
}

CG_FN cg_bf16
cg_bf16_from_f64(cg_f64 x)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    cg_bf16 narrow;
    asm("cvt.rn.bf16.f64 %0, %1;" : "=h"(narrow) : "d"(x));
    return narrow;
#else
    return cg_bf16_from_f32(cg_round_to_odd(x));
#endif
}

CG_FN cg_bf16
cg_bf16_from_u64(cg_u64 x)
{
    /* The bits that a double cannot hold are gathered into the last one that it can. */
    const cg_u64 odd = (x | ((x & 0x7ff) + 0x7ff)) & ~(cg_u64)0x7ff;

    return cg_bf16_from_f64((cg_f64)(x >> 53 ? odd : x));
}

CG_FN cg_bf16
cg_bf16_from_i64(cg_i64 x)
{
    return (cg_bf16)(cg_bf16_from_u64(x < 0 ? 0 - (cg_u64)x : (cg_u64)x) | (x < 0 ? 0x8000 : 0));
}

#endif
