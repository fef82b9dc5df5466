/* Floats to integers, toward zero. C leaves NaN and values out of range undefined; here they give
 * what NumPy gets from x86-64, the lowest signed value. Narrower integers wrap from int32, and
 * uint32 from int64. */
#ifndef CG_KERNELS_SCALAR_CONVERT_INTEGER_CUH
#define CG_KERNELS_SCALAR_CONVERT_INTEGER_CUH

#define CG_TRUNCATIONS(from)                                                                  \
    CG_FN cg_i32 cg_i32_from_##from(cg_##from x)                                              \
    {                                                                                         \
        const cg_##from limit = 2147483648.0f;                                                \
        return (cg_i32)(x > -limit && x < limit ? x : -limit);                                \
    }                                                                                         \
    CG_FN cg_i64 cg_i64_from_##from(cg_##from x)                                              \
    {                                                                                         \
        const cg_##from limit = 9223372036854775808.0f;                                       \
        return (cg_i64)(x > -limit && x < limit ? x : -limit);                                \
    }                                                                                         \
    CG_FN cg_u64 cg_u64_from_##from(cg_##from x)                                              \
    {                                                                                         \
        const cg_##from top = 9223372036854775808.0f;                                         \
        return (cg_u64)cg_i64_from_##from(x >= top ? x - top : x) ^ (cg_u64)(x >= top) << 63; \
    }

CG_TRUNCATIONS(f32)
CG_TRUNCATIONS(f64)
#undef CG_TRUNCATIONS

#endif
