/* The words of kernels/portable/portable.cuh, for the host's C compiler. */
#ifndef CG_KERNELS_PORTABLE_CPU_CUH
#define CG_KERNELS_PORTABLE_CPU_CUH

#include "kernels/portable/cpu_block.h"

#define bool _Bool
#define true 1
#define false 0

/* Device code counts on inlining and unrolling to keep its arrays in registers. That is slow to
 * compile, so only kernels that have run for long get it (csrc/cpu/kernel.h). */
#ifdef CG_OPTIMIZED
#define CG_FN static inline __attribute__((always_inline, unused))
#define CG_UNROLL _Pragma("GCC unroll 16")
#else
#define CG_FN static inline __attribute__((unused))
#define CG_UNROLL
#endif
#define CG_COLD_FN static __attribute__((noinline, unused))
#define CG_NO_UNROLL
#define CG_UNROLL_BY(count)

/* A host thread runs one block at a time. The storage must stay in the default, dynamic model:
 * static thread storage would run out after a few kernels. */
#define CG_SHARED static __thread

static __thread struct {
    cg_cpu_block *block;
    cg_u32 thread, threads, index, blocks;
} cg_here;

#define CG_KERNEL(name, type, most)                      \
    CG_FN void cg_kernel_body(const type *__restrict p); \
    void name(const void *params, cg_cpu_block *block)   \
    {                                                    \
        cg_here.block = block;                           \
        cg_here.threads = block->threads;                \
        cg_here.index = block->index;                    \
        cg_here.blocks = block->blocks;                  \
        while (block->next < block->limit) {             \
            cg_here.thread = block->next++;              \
            cg_kernel_body((const type *)params);        \
        }                                                \
    }                                                    \
    CG_FN void cg_kernel_body(const type *__restrict p)

#define cg_thread() ((cg_u32)cg_here.thread)
#define cg_threads() ((cg_u32)cg_here.threads)
#define cg_block() ((cg_u32)cg_here.index)
#define cg_blocks() ((cg_u32)cg_here.blocks)

CG_FN void
cg_barrier(void)
{
    const cg_u32 thread = cg_here.thread;
    cg_here.block->barrier(cg_here.block, thread);
    cg_here.thread = thread;
}

CG_FN const cg_u32 *
cg_exchange(cg_u32 word)
{
    const cg_u32 thread = cg_here.thread;
    const cg_u32 *words = cg_here.block->exchange(cg_here.block, thread, word);
    cg_here.thread = thread;
    return words;
}

CG_FN cg_u32
cg_shuffle(cg_u32 word, cg_u32 lane)
{
    return cg_exchange(word)[lane % CG_WARP];
}

/* As on a GPU, a lane whose source is outside the warp keeps its own word. */
CG_FN cg_u32
cg_shuffle_down(cg_u32 word, cg_u32 by)
{
    const cg_u32 lane = cg_thread() % CG_WARP;
    return cg_shuffle(word, lane + by < CG_WARP ? lane + by : lane);
}

CG_FN cg_u32
cg_shuffle_up(cg_u32 word, cg_u32 by)
{
    const cg_u32 lane = cg_thread() % CG_WARP;
    return cg_shuffle(word, lane >= by ? lane - by : lane);
}

CG_FN cg_u32
cg_ballot(_Bool flag)
{
    const cg_u32 *flags = cg_exchange(flag);
    cg_u32 bits = 0;
    for (int lane = 0; lane < CG_WARP; lane++)
        bits |= flags[lane] << lane;
    return bits;
}

#define cg_warp_barrier() ((void)cg_exchange(0))
#define cg_prefetch(at) ((void)(at))
#define cg_forget(number) ((void)(number))
#define cg_fence() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define cg_atomic_add_u32(at, x) __atomic_fetch_add((cg_u32 *)(at), (cg_u32)(x), __ATOMIC_SEQ_CST)
#define cg_mulhi_u32(a, b) ((cg_u32)((cg_u64)(cg_u32)(a) * (cg_u32)(b) >> 32))
#define cg_mulhi_u64(a, b) ((cg_u64)((unsigned __int128)(cg_u64)(a) * (cg_u64)(b) >> 64))
#define cg_copy_bytes(to, from, bytes) __builtin_memcpy(to, from, bytes)

#endif
