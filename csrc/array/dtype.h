/* The dtypes, and NumPy 2's rules for mixing and casting them. */
#ifndef CG_ARRAY_DTYPE_H
#define CG_ARRAY_DTYPE_H

#include <stdbool.h>
#include <stdint.h>

/* Columns: id, NumPy name, suffix in device code (whose type is cg_<suffix>), bytes, kind. */
#define CG_DTYPES(X)                         \
    X(BOOL, "bool", "b8", 1, 'b')            \
    X(INT8, "int8", "i8", 1, 'i')            \
    X(UINT8, "uint8", "u8", 1, 'u')          \
    X(INT16, "int16", "i16", 2, 'i')         \
    X(UINT16, "uint16", "u16", 2, 'u')       \
    X(INT32, "int32", "i32", 4, 'i')         \
    X(UINT32, "uint32", "u32", 4, 'u')       \
    X(INT64, "int64", "i64", 8, 'i')         \
    X(UINT64, "uint64", "u64", 8, 'u')       \
    X(FLOAT16, "float16", "f16", 2, 'f')     \
    X(BFLOAT16, "bfloat16", "bf16", 2, 'f')  \
    X(FLOAT32, "float32", "f32", 4, 'f')     \
    X(FLOAT64, "float64", "f64", 8, 'f')     \
    X(COMPLEX64, "complex64", "c64", 8, 'c') \
    X(COMPLEX128, "complex128", "c128", 16, 'c')

#define CG_AS_DTYPE(id, ...) CG_##id,
typedef enum cg_dtype {
    CG_DTYPES(CG_AS_DTYPE) CG_DTYPE_COUNT,
    CG_NO_DTYPE = CG_DTYPE_COUNT
} cg_dtype;

typedef struct cg_dtype_info {
    const char *name, *suffix;
    int itemsize;
    char kind;
} cg_dtype_info;

extern const cg_dtype_info cg_dtypes[CG_DTYPE_COUNT];

static inline int
cg_itemsize(cg_dtype dtype)
{
    return cg_dtypes[dtype].itemsize;
}

static inline bool
cg_is_integer(cg_dtype dtype)
{
    return cg_dtypes[dtype].kind == 'i' || cg_dtypes[dtype].kind == 'u';
}

static inline bool
cg_is_half(cg_dtype dtype)
{
    return dtype == CG_FLOAT16 || dtype == CG_BFLOAT16;
}

static inline bool
cg_is_complex(cg_dtype dtype)
{
    return cg_dtypes[dtype].kind == 'c';
}

static inline bool
cg_is_inexact(cg_dtype dtype)
{
    return cg_dtypes[dtype].kind == 'f' || cg_is_complex(dtype);
}

/* The dtype of the real part. */
static inline cg_dtype
cg_real_dtype(cg_dtype dtype)
{
    return dtype == CG_COMPLEX64 ? CG_FLOAT32 : dtype == CG_COMPLEX128 ? CG_FLOAT64 : dtype;
}

/* 0 for bool, 1 for integers, 2 for floats, 3 for complex numbers. */
static inline int
cg_category(cg_dtype dtype)
{
    return (dtype >= CG_INT8) + (dtype >= CG_FLOAT16) + (dtype >= CG_COMPLEX64);
}

typedef uint32_t cg_dtype_set;
#define CG_DTYPE_BIT(dtype) (1u << (dtype))

/* The dtypes that each one casts to safely. */
extern const cg_dtype_set cg_safe_casts[CG_DTYPE_COUNT];

/* The member that comes first in CG_DTYPES, or CG_NO_DTYPE if the set is empty. */
static inline cg_dtype
cg_smallest_dtype(cg_dtype_set set)
{
    return (cg_dtype)__builtin_ctz(set | CG_DTYPE_BIT(CG_NO_DTYPE));
}

typedef enum cg_casting {
    CG_CAST_NO,
    CG_CAST_EQUIV,
    CG_CAST_SAFE,
    CG_CAST_SAME_KIND,
    CG_CAST_UNSAFE,
} cg_casting;

extern const char *const cg_casting_names[CG_CAST_UNSAFE + 1];

bool cg_can_cast(cg_dtype from, cg_dtype to, cg_casting casting);
cg_dtype cg_promote(cg_dtype a, cg_dtype b);

/* An operand as promotion sees it. A weak one is a Python int, float or complex (NEP 50); its
 * dtype is int64, float64 or complex128, and only its kind counts. */
typedef struct cg_typing {
    cg_dtype dtype;
    bool weak;
} cg_typing;

/* np.result_type, for one operand or more. */
cg_dtype cg_result_type(const cg_typing *operands, int count);

#endif
