/* The elements of a filter. The host defines cg_index, a signed type that holds every position, and
 * three suffixes such as u8: CG_IN and CG_OUT for memory, and CG_WORK for what is computed. */
#include "kernels/portable/portable.cuh"

#include "kernels/portable/lanes.cuh"
#include "kernels/portable/multiply_add.cuh"
#include "kernels/scalar/common.cuh"
#include "kernels/scalar/convert_integer.cuh"

typedef CG_PASTE(cg_, CG_IN) cg_in;
typedef CG_PASTE(cg_, CG_OUT) cg_out;
typedef CG_PASTE(cg_, CG_WORK) cg_work;

#define CG_BOOL_b8 1
#define CG_FLOAT_f32 1
#define CG_FLOAT_f64 1
#define CG_IS_BOOL(suffix) CG_PASTE(CG_BOOL_, suffix)
#define CG_IS_FLOAT(suffix) CG_PASTE(CG_FLOAT_, suffix)

CG_FN cg_work
cg_widen(cg_in x)
{
#if CG_IS_BOOL(CG_IN)
    return x != 0;
#else
    return (cg_work)x;
#endif
}

/* As `astype` does, but a bool goes through a byte, as in SciPy. */
CG_FN cg_out
cg_narrow(cg_work x)
{
#if CG_IS_BOOL(CG_OUT) && CG_IS_FLOAT(CG_WORK)
    return (cg_u8)cg_i32_from_f64(x) != 0;
#elif CG_IS_BOOL(CG_OUT)
    return x != 0;
#elif CG_IS_FLOAT(CG_WORK) && !CG_IS_FLOAT(CG_OUT)
    if (sizeof(cg_out) < 4 || (sizeof(cg_out) == 4 && (cg_out)-1 < 1))
        return (cg_out)cg_i32_from_f64(x);
    return (cg_out)-1 < 1 ? (cg_out)cg_i64_from_f64(x) : (cg_out)cg_u64_from_f64(x);
#else
    return (cg_out)x;
#endif
}

/* These two pass over a NaN. */
CG_FN cg_work
cg_least(cg_work a, cg_work b)
{
#if CG_IS_FLOAT(CG_WORK)
    return sizeof a == 4 ? CG_BUILTIN(fminf)(a, b) : (cg_work)CG_BUILTIN(fmin)(a, b);
#else
    return a < b ? a : b;
#endif
}

CG_FN cg_work
cg_greatest(cg_work a, cg_work b)
{
#if CG_IS_FLOAT(CG_WORK)
    return sizeof a == 4 ? CG_BUILTIN(fmaxf)(a, b) : (cg_work)CG_BUILTIN(fmax)(a, b);
#else
    return a < b ? b : a;
#endif
}

/* A parameter that the host packed as a cg_work. */
CG_FN cg_work
cg_unpack(cg_u64 word)
{
    const union {
        cg_u64 word;
        cg_work value;
    } both = {word};

    return both.value;
}
