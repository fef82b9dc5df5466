/* Atomic updates and bit counts, beyond the cg_atomic_add_u32 of kernels/portable/portable.cuh.
 *
 *   cg_atomic_add_u64, _f32, _f64(at, x)         return the old value
 *   cg_atomic_max_u32, _u64(at, x)               raise *at to x
 *   cg_atomic_or_u64(at, x)                      returns the old value
 *   cg_atomic_cas_u32, _u64(at, expected, x)     store x if *at is `expected`; return the old value
 *   cg_post_u64(at, x), cg_peek_u64(at)          store or load a word that another block waits on
 *   cg_pause()                                   belongs in the loop that waits
 *   cg_popcount_u32, _u64(x)                     bits that are set, as int
 *   cg_clz_u32, _u64(x)                          leading zeros, as int; the width for 0
 *
 * On a GPU, cg_atomic_add_f32 flushes subnormals in global memory to zero. */
#ifndef CG_KERNELS_PORTABLE_ATOMIC_CUH
#define CG_KERNELS_PORTABLE_ATOMIC_CUH

#include "kernels/portable/portable.cuh"

#ifdef __CUDACC__

#define cg_atomic_add_u64(at, x) atomicAdd((cg_u64 *)(at), (cg_u64)(x))
#define cg_atomic_add_f32(at, x) atomicAdd((cg_f32 *)(at), (cg_f32)(x))
#define cg_atomic_add_f64(at, x) atomicAdd((cg_f64 *)(at), (cg_f64)(x))
#define cg_atomic_max_u32(at, x) atomicMax((cg_u32 *)(at), (cg_u32)(x))
#define cg_atomic_max_u64(at, x) atomicMax((cg_u64 *)(at), (cg_u64)(x))
#define cg_atomic_or_u64(at, x) atomicOr((cg_u64 *)(at), (cg_u64)(x))
#define cg_atomic_cas_u32(at, expected, x) \
    atomicCAS((cg_u32 *)(at), (cg_u32)(expected), (cg_u32)(x))
#define cg_atomic_cas_u64(at, expected, x) \
    atomicCAS((cg_u64 *)(at), (cg_u64)(expected), (cg_u64)(x))
#define cg_post_u64(at, x) (*(volatile cg_u64 *)(at) = (x))
#define cg_peek_u64(at) (*(const volatile cg_u64 *)(at))
#if __CUDA_ARCH__ >= 700
#define cg_pause() __nanosleep(100)
#else
#define cg_pause() __threadfence_block()
#endif
#define cg_popcount_u32(x) __popc(x)
#define cg_popcount_u64(x) __popcll(x)
#define cg_clz_u32(x) __clz((int)(x))
#define cg_clz_u64(x) __clzll((cg_i64)(x))

#else

#define cg_atomic_add_u64(at, x) __atomic_fetch_add((cg_u64 *)(at), (cg_u64)(x), __ATOMIC_SEQ_CST)
#define cg_atomic_or_u64(at, x) __atomic_fetch_or((cg_u64 *)(at), (cg_u64)(x), __ATOMIC_SEQ_CST)
#define cg_atomic_cas_u32(at, expected, x) \
    __sync_val_compare_and_swap((cg_u32 *)(at), (cg_u32)(expected), (cg_u32)(x))
#define cg_atomic_cas_u64(at, expected, x) \
    __sync_val_compare_and_swap((cg_u64 *)(at), (cg_u64)(expected), (cg_u64)(x))
#define cg_post_u64(at, x) __atomic_store_n((cg_u64 *)(at), (cg_u64)(x), __ATOMIC_RELAXED)
#define cg_peek_u64(at) __atomic_load_n((const cg_u64 *)(at), __ATOMIC_RELAXED)
int sched_yield(void);
#define cg_pause() sched_yield()
#define cg_popcount_u32(x) __builtin_popcount(x)
#define cg_popcount_u64(x) __builtin_popcountll(x)

#define CG_DEFINE_FLOAT_ADD(name, type)                                                            \
    CG_FN type name(type *at, type x)                                                              \
    {                                                                                              \
        type old, sum;                                                                             \
        __atomic_load(at, &old, __ATOMIC_RELAXED);                                                 \
        do                                                                                         \
            sum = old + x;                                                                         \
        while (!__atomic_compare_exchange(at, &old, &sum, 1, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)); \
        return old;                                                                                \
    }
CG_DEFINE_FLOAT_ADD(cg_atomic_add_f32, cg_f32)
CG_DEFINE_FLOAT_ADD(cg_atomic_add_f64, cg_f64)

#define CG_DEFINE_MAX(bits)                                  \
    CG_FN void cg_atomic_max_u##bits(void *at, cg_u##bits x) \
    {                                                        \
        for (cg_u##bits old = 0; old < x;)                   \
            old = cg_atomic_cas_u##bits(at, old, x);         \
    }
CG_DEFINE_MAX(32)
CG_DEFINE_MAX(64)

CG_FN int
cg_clz_u32(cg_u32 x)
{
    return x ? __builtin_clz(x) : 32;
}

CG_FN int
cg_clz_u64(cg_u64 x)
{
    return x ? __builtin_clzll(x) : 64;
}

#endif
#endif
