/* Moves each chosen element to its rank. CG_MOVED is a type of the elements' size; with
 * CG_POSITIONS, an element is its own position. */
#include "kernels/movement/compact.h"
#include "kernels/portable/atomic.cuh"

CG_KERNEL(cg_compact_move, cg_compact_plan, CG_COMPACT_THREADS)
{
    const cg_u32 bit = 1u << cg_thread() % CG_WARP;
    const cg_i64 warp = (cg_i64)cg_block() * (CG_COMPACT_THREADS / CG_WARP) + cg_thread() / CG_WARP;
    const cg_i64 first = warp * (CG_COMPACT_DEPTH * CG_WARP) + cg_thread() % CG_WARP;
    CG_MOVED *to = (CG_MOVED *)p->to + p->starts[(cg_u64)first / CG_COMPACT_TILE];
    cg_mask_word words[CG_COMPACT_DEPTH];
    CG_MOVED items[CG_COMPACT_DEPTH];

    CG_UNROLL
    for (int i = 0; i < CG_COMPACT_DEPTH; i++)
        words[i] = p->words[warp * CG_COMPACT_DEPTH + i];
    CG_UNROLL
    for (int i = 0; i < CG_COMPACT_DEPTH; i++) {
#if CG_POSITIONS
        items[i] = first + i * CG_WARP;
#else
        if (words[i].bits & bit)
            items[i] = *(const CG_MOVED *)(p->from + (first + i * CG_WARP) * p->stride);
#endif
    }
    CG_UNROLL
    for (int i = 0; i < CG_COMPACT_DEPTH; i++)
        if (words[i].bits & bit)
            to[words[i].rank + (cg_u32)cg_popcount_u32(words[i].bits & (bit - 1))] = items[i];
}
