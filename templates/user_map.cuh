/* The frame around the code of an ElementwiseKernel. The includer defines CG_NDIM, CG_WIDE,
 * CG_ARGS, CG_THREADS and CG_TURNS. A thread first fetches the inputs of all its turns, so that
 * their loads are in flight together, and then runs the code for each.
 *
 * Below, `k` is an argument's position, `dtype` its NumPy name, and `name` what the code calls it.
 */
#ifndef CG_TEMPLATES_USER_MAP_CUH
#define CG_TEMPLATES_USER_MAP_CUH

#include "kernels/portable.cuh"
#include "kernels/scalar/common.cuh"

#include "kernels/scalar/convert_half.cuh"
#include "kernels/user_dialect.cuh"

typedef struct cg_user_plan {
    cg_i64 size, shape[CG_NDIM];
    struct {
        cg_i64 words[2]; /* An array's address and size, or a scalar's bits. */
        cg_i64 strides[CG_NDIM];
    } args[CG_ARGS];
} cg_user_plan;

#if CG_WIDE
typedef cg_u64 cg_user_index;
#else
typedef cg_u32 cg_user_index;
#endif

CG_FN char *
cg_user_element(const cg_user_plan *plan, int k, cg_i64 i)
{
    char *at = (char *)plan->args[k].words[0];

    CG_UNROLL
    for (int d = CG_NDIM - 1; d > 0; d--) {
        at += (cg_i64)((cg_user_index)i % (cg_user_index)plan->shape[d]) * plan->args[k].strides[d];
        i = (cg_i64)((cg_user_index)i / (cg_user_index)plan->shape[d]);
    }
    return at + i * plan->args[k].strides[0];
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

/* Opens the kernel's body, where the next four declare what lasts through all the turns. */
#define CG_USER_BEGIN                                                      \
    const cg_user_plan *const cg_plan = p;                                 \
    const cg_i64 cg_size = p->size;                                        \
    const cg_i64 cg_first = (cg_i64)cg_block() * CG_THREADS + cg_thread(); \
    const cg_i64 cg_pace = (cg_i64)cg_blocks() * CG_THREADS;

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
    cg_in_##k[cg_turn] = *(const cg_stored_##dtype *)cg_user_element(cg_plan, k, CG_USER_I);

#define CG_USER_I (cg_first + cg_turn * cg_pace)
#define CG_USER_EACH_TURN                                \
    CG_UNROLL                                            \
    for (int cg_turn = 0; cg_turn < CG_TURNS; cg_turn++) \
        if (CG_USER_I < cg_size)

/* Within a turn. An output is loaded too, and the compiler drops that unless the code needs it. */
#define CG_USER_INPUT(k, dtype, name) \
    const cg_seen_##dtype name = cg_load_##dtype(&cg_in_##k[cg_turn]);
#define CG_USER_OUTPUT(k, dtype, name)                               \
    char *const cg_out_##k = cg_user_element(cg_plan, k, CG_USER_I); \
    cg_seen_##dtype name = cg_load_##dtype(cg_out_##k);
#define CG_USER_STORE(k, dtype, name) cg_store_##dtype(cg_out_##k, name);

#endif
