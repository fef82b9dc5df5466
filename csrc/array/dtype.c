#include "array/dtype.h"

#define AS_INFO(id, ...) [CG_##id] = {__VA_ARGS__},
const cg_dtype_info cg_dtypes[CG_DTYPE_COUNT] = {CG_DTYPES(AS_INFO)};

const char *const cg_casting_names[CG_CAST_UNSAFE + 1] = {"no", "equiv", "safe", "same_kind",
                                                          "unsafe"};

/* Each set is a dtype and all that lies above it in NumPy's lattice. */
enum {
    FROM_C128 = CG_DTYPE_BIT(CG_COMPLEX128),
    FROM_C64 = CG_DTYPE_BIT(CG_COMPLEX64) | FROM_C128,
    FROM_F64 = CG_DTYPE_BIT(CG_FLOAT64) | FROM_C128,
    FROM_F32 = CG_DTYPE_BIT(CG_FLOAT32) | FROM_F64 | FROM_C64,
    FROM_BF16 = CG_DTYPE_BIT(CG_BFLOAT16) | FROM_F32,
    FROM_F16 = CG_DTYPE_BIT(CG_FLOAT16) | FROM_F32,
    FROM_U64 = CG_DTYPE_BIT(CG_UINT64) | FROM_F64,
    FROM_I64 = CG_DTYPE_BIT(CG_INT64) | FROM_F64,
    FROM_U32 = CG_DTYPE_BIT(CG_UINT32) | FROM_I64 | FROM_U64,
    FROM_I32 = CG_DTYPE_BIT(CG_INT32) | FROM_I64,
    FROM_U16 = CG_DTYPE_BIT(CG_UINT16) | FROM_I32 | FROM_U32 | FROM_F32,
    FROM_I16 = CG_DTYPE_BIT(CG_INT16) | FROM_I32 | FROM_F32,
    FROM_U8 = CG_DTYPE_BIT(CG_UINT8) | FROM_I16 | FROM_U16 | FROM_F16 | FROM_BF16,
    FROM_I8 = CG_DTYPE_BIT(CG_INT8) | FROM_I16 | FROM_F16 | FROM_BF16,
    FROM_B8 = CG_DTYPE_BIT(CG_BOOL) | FROM_I8 | FROM_U8,
};

const cg_dtype_set cg_safe_casts[CG_DTYPE_COUNT] = {
    [CG_BOOL] = FROM_B8,     [CG_INT8] = FROM_I8,       [CG_UINT8] = FROM_U8,
    [CG_INT16] = FROM_I16,   [CG_UINT16] = FROM_U16,    [CG_INT32] = FROM_I32,
    [CG_UINT32] = FROM_U32,  [CG_INT64] = FROM_I64,     [CG_UINT64] = FROM_U64,
    [CG_FLOAT16] = FROM_F16, [CG_BFLOAT16] = FROM_BF16, [CG_FLOAT32] = FROM_F32,
    [CG_FLOAT64] = FROM_F64, [CG_COMPLEX64] = FROM_C64, [CG_COMPLEX128] = FROM_C128,
};

/* A cast of the same kind may keep or climb this order. */
static int
kind_order(cg_dtype dtype)
{
    return 2 * cg_category(dtype) + (cg_dtypes[dtype].kind == 'i');
}

bool
cg_can_cast(cg_dtype from, cg_dtype to, cg_casting casting)
{
    switch (casting) {
    case CG_CAST_SAFE:
        return (cg_safe_casts[from] & CG_DTYPE_BIT(to)) != 0;
    case CG_CAST_SAME_KIND:
        return kind_order(from) <= kind_order(to);
    case CG_CAST_UNSAFE:
        return true;
    default:
        return from == to;
    }
}

cg_dtype
cg_promote(cg_dtype a, cg_dtype b)
{
    return cg_smallest_dtype(cg_safe_casts[a] & cg_safe_casts[b]);
}

cg_dtype
cg_result_type(const cg_typing *operands, int count)
{
    cg_dtype_set common = FROM_B8;
    cg_dtype weak = CG_BOOL;

    for (int i = 0; i < count; i++) {
        if (!operands[i].weak)
            common &= cg_safe_casts[operands[i].dtype];
        else if (operands[i].dtype > weak)
            weak = operands[i].dtype;
    }
    const cg_dtype strong = cg_smallest_dtype(common);
    if (cg_category(weak) <= cg_category(strong))
        return strong;
    /* A Python complex keeps the precision of a float. */
    return cg_is_inexact(strong) ? cg_promote(strong, CG_COMPLEX64) : weak;
}
