#include "array/scalar.h"

#include <inttypes.h>
#include <string.h>

/* The kernels' own conversions, so that a scalar and an array element never convert differently.
 * They need only these words of kernels/portable/portable.cuh. */
#define CG_FN static inline
typedef int32_t cg_i32;
typedef int64_t cg_i64;
typedef uint32_t cg_u32;
typedef uint64_t cg_u64;
typedef uint16_t cg_f16, cg_bf16;
typedef float cg_f32;
typedef double cg_f64;
#include "kernels/scalar/common.cuh"

#include "kernels/scalar/convert_half.cuh"
#include "kernels/scalar/convert_integer.cuh"

/* Hosts and devices are little-endian, so a narrow integer is the start of a wide one. */
typedef union element {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    uint64_t u64;
    uint16_t half;
    float f32[2];
    double f64[2];
} element;

static inline double
as_double(const cg_scalar *scalar)
{
    return scalar->held == 'i'   ? (double)scalar->i
           : scalar->held == 'u' ? (double)scalar->u
                                 : scalar->re;
}

static inline float
as_float(const cg_scalar *scalar)
{
    return scalar->held == 'i'   ? (float)scalar->i
           : scalar->held == 'u' ? (float)scalar->u
                                 : (float)scalar->re;
}

static uint16_t
as_bfloat(const cg_scalar *scalar)
{
    return scalar->held == 'i'   ? cg_bf16_from_i64(scalar->i)
           : scalar->held == 'u' ? cg_bf16_from_u64(scalar->u)
                                 : cg_bf16_from_f64(scalar->re);
}

static uint64_t
as_integer(const cg_scalar *scalar, cg_dtype dtype)
{
    if (scalar->held == 'i' || scalar->held == 'u')
        return scalar->u;
    if (dtype == CG_UINT64)
        return cg_u64_from_f64(scalar->re);
    if (dtype == CG_INT64 || dtype == CG_UINT32)
        return (uint64_t)cg_i64_from_f64(scalar->re);
    return (uint64_t)cg_i32_from_f64(scalar->re);
}

static cg_status
fail_outside(const cg_scalar *scalar, cg_dtype dtype)
{
    const char *const name = cg_dtypes[dtype].name;

    if (scalar->held == 'i')
        return cg_fail(CG_ERR_OVERFLOW, "Python integer %" PRId64 " out of bounds for %s",
                       scalar->i, name);
    if (scalar->held == 'u')
        return cg_fail(CG_ERR_OVERFLOW, "Python integer %" PRIu64 " out of bounds for %s",
                       scalar->u, name);
    return cg_fail(CG_ERR_OVERFLOW, "Python integer of about %g out of bounds for %s", scalar->re,
                   name);
}

int
cg_scalar_outside(const cg_scalar *scalar, cg_dtype dtype)
{
    const bool is_signed = cg_dtypes[dtype].kind == 'i';
    const uint64_t highest = UINT64_MAX >> (64 - 8 * cg_itemsize(dtype) + is_signed);

    if (scalar->held == 'f')
        return scalar->re < 0 ? -1 : 1;
    if (scalar->held == 'i' && scalar->i < 0)
        return is_signed && ~scalar->u <= highest ? 0 : -1;
    return scalar->u > highest;
}

cg_status
cg_scalar_pack(const cg_scalar *scalar, cg_dtype dtype, cg_bits *bits)
{
    const double im = scalar->held == 'c' ? scalar->im : 0;
    uint64_t low, high = 0;

    switch (dtype) {
    case CG_BOOL:
        low = as_double(scalar) != 0 || im != 0;
        break;
    case CG_FLOAT16:
        low = cg_f16_from_f64(as_double(scalar));
        break;
    case CG_BFLOAT16:
        low = as_bfloat(scalar);
        break;
    case CG_FLOAT32:
        low = cg_bits_of_f32(as_float(scalar));
        break;
    case CG_FLOAT64:
        low = cg_bits_of_f64(as_double(scalar));
        break;
    case CG_COMPLEX64:
        low = cg_bits_of_f32(as_float(scalar)) | (uint64_t)cg_bits_of_f32((float)im) << 32;
        break;
    case CG_COMPLEX128:
        low = cg_bits_of_f64(as_double(scalar));
        high = cg_bits_of_f64(im);
        break;
    default:
        if (scalar->type.weak && cg_is_integer(scalar->type.dtype) &&
            cg_scalar_outside(scalar, dtype))
            return fail_outside(scalar, dtype);
        low = as_integer(scalar, dtype) & UINT64_MAX >> (64 - 8 * cg_itemsize(dtype));
    }
    *bits = (cg_bits){{low, high}};
    return CG_OK;
}

cg_scalar
cg_scalar_unpack(cg_dtype dtype, const void *source)
{
    const char kind = cg_dtypes[dtype].kind;
    cg_scalar scalar = {.type = {dtype, false}, .held = kind == 'b' ? 'i' : kind};
    element value = {0};

    memcpy(&value, source, (size_t)cg_itemsize(dtype));
    switch (dtype) {
    case CG_BOOL:
        scalar.i = value.u64 != 0;
        break;
    case CG_INT8:
        scalar.i = value.i8;
        break;
    case CG_INT16:
        scalar.i = value.i16;
        break;
    case CG_INT32:
        scalar.i = value.i32;
        break;
    case CG_FLOAT16:
        scalar.re = cg_f32_from_f16(value.half);
        break;
    case CG_BFLOAT16:
        scalar.re = cg_f32_from_bf16(value.half);
        break;
    case CG_FLOAT32:
    case CG_COMPLEX64:
        scalar.re = value.f32[0];
        scalar.im = value.f32[1];
        break;
    case CG_FLOAT64:
    case CG_COMPLEX128:
        scalar.re = value.f64[0];
        scalar.im = value.f64[1];
        break;
    default:
        scalar.u = value.u64;
    }
    return scalar;
}
