/* A running sum across a block of CG_SUM_THREADS threads, which the includer defines. */
#ifndef CG_KERNELS_PORTABLE_BLOCK_SUM_CUH
#define CG_KERNELS_PORTABLE_BLOCK_SUM_CUH

#include "kernels/portable/portable.cuh"

/* The sum over the threads before this one, and in *all over the block. Every thread calls it,
 * and a barrier must come between two calls. */
CG_FN cg_u32
cg_sum_before(cg_u32 own, cg_u32 *all)
{
    CG_SHARED cg_u32 warps[CG_SUM_THREADS / CG_WARP];
    const cg_u32 lane = cg_thread() % CG_WARP, warp = cg_thread() / CG_WARP;
    cg_u32 sum = own;

    CG_UNROLL
    for (cg_u32 by = 1; by < CG_WARP; by *= 2) {
        const cg_u32 other = cg_shuffle_up(sum, by);

        sum += lane >= by ? other : 0;
    }
    if (lane == CG_WARP - 1)
        warps[warp] = sum;
    cg_barrier();
    *all = 0;
    CG_UNROLL
    for (cg_u32 other = 0; other < CG_SUM_THREADS / CG_WARP; other++) {
        sum += other < warp ? warps[other] : 0;
        *all += warps[other];
    }
    return sum - own;
}

#endif
