/* The frame around the code of an ElementwiseKernel. The includer defines CG_NDIM, CG_WIDE,
 * CG_ARGS, CG_BLOCK and CG_TURNS. A thread first fetches the inputs of all its turns, so that
 * their loads are in flight together, and then runs the code for each.
 *
 * Below, `k` is an argument's position, `dtype` its NumPy name, and `name` what the code calls it.
 */
#ifndef CG_TEMPLATES_MAP_USER_MAP_CUH
#define CG_TEMPLATES_MAP_USER_MAP_CUH

#include "kernels/portable/portable.cuh"
#include "kernels/scalar/common.cuh"

#include "kernels/scalar/convert_half.cuh"
#include "kernels/user/dialect.cuh"
#include "templates/plans.h"

typedef struct cg_user_plan {
    cg_i64 size;
    cg_divisor axes[CG_NDIM];
    struct {
        cg_i64 words[2]; /* An array's address and size, or a scalar's bits. */
        cg_i64 strides[CG_NDIM];
    } args[CG_ARGS];
} cg_user_plan;

#if CG_WIDE
typedef cg_i64 cg_index;
#else
typedef cg_i32 cg_index;
#endif
#include "templates/quotient.cuh"

CG_FN void
cg_user_locate(const cg_user_plan *plan, cg_index i, cg_index *position)
{
    CG_UNROLL
    for (int d = CG_NDIM - 1; d > 0; d--) {
        const cg_index outer = cg_quotient(i, &plan->axes[d]);

        position[d] = i - outer * (cg_index)plan->axes[d].length;
        i = outer;
    }
    position[0] = i;
}

CG_FN char *
cg_user_element(const cg_user_plan *plan, int k, const cg_index *position)
{
    cg_index offset = 0;

    CG_UNROLL
    for (int d = 0; d < CG_NDIM; d++)
        offset += position[d] * (cg_index)plan->args[k].strides[d];
    return (char *)plan->args[k].words[0] + offset;
}

/* How the code sees each dtype (cg_seen_), how it lies in memory, and the way between the two. */
#define CG_USER_DTYPE(dtype, seen, stored, widen, narrow) \
    typedef seen cg_seen_##dtype;                         \
    typedef stored cg_stored_##dtype;                     \
    CG_FN seen cg_load_##dtype(const void *at)            \
    {                                                     \
        return widen(*(const stored *)at);                \
    }                                                     \
    CG_FN void cg_store_##dtype(void *at, seen x)         \
    {                                                     \
        *(stored *)at = narrow(x);                        \
    }
#define CG_USER_PLAIN(dtype, type) CG_USER_DTYPE(dtype, type, type, , )

CG_USER_DTYPE(bool, bool, cg_b8, 0 !=, )
CG_USER_PLAIN(int8, cg_i8)
CG_USER_PLAIN(int16, cg_i16)
CG_USER_PLAIN(int32, cg_i32)
CG_USER_PLAIN(int64, cg_i64)
CG_USER_PLAIN(uint8, cg_u8)
CG_USER_PLAIN(uint16, cg_u16)
CG_USER_PLAIN(uint32, cg_u32)
CG_USER_PLAIN(uint64, cg_u64)
CG_USER_DTYPE(float16, cg_f32, cg_f16, cg_f32_from_f16, cg_f16_from_f32)
CG_USER_DTYPE(bfloat16, cg_f32, cg_bf16, cg_f32_from_bf16, cg_bf16_from_f32)
CG_USER_PLAIN(float32, cg_f32)
CG_USER_PLAIN(float64, cg_f64)
#ifdef CG_USER_COMPLEX
CG_USER_PLAIN(complex64, CG_USER_COMPLEX(float))
CG_USER_PLAIN(complex128, CG_USER_COMPLEX(double))
#endif

/* Opens the kernel's body, where the next three declare what lasts through all the turns. */
#define CG_USER_BEGIN                                                                  \
    const cg_user_plan *const cg_plan = p;                                             \
    const cg_i64 cg_size_of__ind = p->size;                                            \
    const cg_index cg_first = (cg_index)cg_block() * CG_BLOCK + (cg_index)cg_thread(); \
    const cg_index cg_pace = (cg_index)cg_blocks() * CG_BLOCK;                         \
    cg_index cg_at[CG_TURNS][CG_NDIM];                                                 \
    CG_UNROLL                                                                          \
    for (int cg_turn = 0; cg_turn < CG_TURNS; cg_turn++)                               \
        cg_user_locate(p, CG_USER_I, cg_at[cg_turn]);

#define CG_USER_SCALAR(k, dtype, name)                                       \
    cg_stored_##dtype cg_bits_##k;                                           \
    cg_copy_bytes(&cg_bits_##k, cg_plan->args[k].words, sizeof cg_bits_##k); \
    const cg_seen_##dtype name = cg_load_##dtype(&cg_bits_##k);

#define CG_USER_RAW(k, type, name)                        \
    type *const name = (type *)cg_plan->args[k].words[0]; \
    const cg_i64 cg_size_of_##name = cg_plan->args[k].words[1];

#define CG_USER_FETCH(k, dtype)            \
    cg_stored_##dtype cg_in_##k[CG_TURNS]; \
    CG_USER_EACH_TURN                      \
    cg_in_##k[cg_turn] = *(const cg_stored_##dtype *)cg_user_element(cg_plan, k, cg_at[cg_turn]);

#define CG_USER_I (cg_first + cg_turn * cg_pace)
#define CG_USER_EACH_TURN                                \
    CG_UNROLL                                            \
    for (int cg_turn = 0; cg_turn < CG_TURNS; cg_turn++) \
        if (CG_USER_I < (cg_index)cg_size_of__ind)

/* Within a turn. An output is loaded too, and the compiler drops that unless the code needs it. */
#define CG_USER_INPUT(k, dtype, name) \
    const cg_seen_##dtype name = cg_load_##dtype(&cg_in_##k[cg_turn]);
#define CG_USER_OUTPUT(k, dtype, name)                                    \
    char *const cg_out_##k = cg_user_element(cg_plan, k, cg_at[cg_turn]); \
    cg_seen_##dtype name = cg_load_##dtype(cg_out_##k);
#define CG_USER_STORE(k, dtype, name) cg_store_##dtype(cg_out_##k, name);

#endif
