/* What every file in this folder may use. */
#ifndef CG_KERNELS_SCALAR_COMMON_CUH
#define CG_KERNELS_SCALAR_COMMON_CUH

#ifdef __CUDACC__
/* Most of the functions in a file go unused, and those warnings would bury a real error. */
#pragma nv_diag_suppress 177
#define CG_BUILTIN(name) name
#define cg_bits_of_f32(x) __float_as_uint(x)
#define cg_f32_of_bits(x) __uint_as_float(x)
#define cg_bits_of_f64(x) ((cg_u64)__double_as_longlong(x))
#define cg_f64_of_bits(x) __longlong_as_double((cg_i64)(x))
#else
#define CG_BUILTIN(name) CG_PASTE(__builtin_, name)
#define CG_REINTERPRET(from, to, x) \
    (((union {                      \
         from given;                \
         to read;                   \
     }){x})                         \
         .read)
#define cg_bits_of_f32(x) CG_REINTERPRET(cg_f32, cg_u32, x)
#define cg_f32_of_bits(x) CG_REINTERPRET(cg_u32, cg_f32, x)
#define cg_bits_of_f64(x) CG_REINTERPRET(cg_f64, cg_u64, x)
#define cg_f64_of_bits(x) CG_REINTERPRET(cg_u64, cg_f64, x)
#endif

#endif
