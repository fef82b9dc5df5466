/* Turns LAPACK's pivots, a sequence of swaps, into a permutation. Each thread follows one row
 * through all the swaps, so no pivot is ever used as an address. */
#include "kernels/portable/portable.cuh"

#define CG_THREADS 128

typedef struct cg_params {
    const cg_i32 *pivots; /* Counted from 0. */
    cg_i64 *rows;
    cg_i64 swaps, length; /* The pivots and the rows of each matrix. */
    cg_i64 sources;       /* Whether to give where each row came from, or else where it went. */
} cg_params;

CG_KERNEL(cg_pivots, cg_params, CG_THREADS)
{
    CG_SHARED cg_i32 staged[CG_THREADS];
    const cg_i64 blocks = (p->length + CG_THREADS - 1) / CG_THREADS, matrix = cg_block() / blocks;
    const cg_i64 own = cg_block() % blocks * CG_THREADS + cg_thread();
    const cg_i32 swaps = (cg_i32)p->swaps, step = p->sources ? -1 : 1;
    cg_i32 row = (cg_i32)own, k = p->sources ? swaps - 1 : 0;

    for (cg_i32 left = swaps; left > 0; left -= CG_THREADS) {
        const cg_i32 count = left < CG_THREADS ? left : CG_THREADS, turn = (cg_i32)cg_thread();

        cg_barrier();
        if (turn < count)
            staged[turn] = p->pivots[matrix * swaps + k + step * turn];
        cg_barrier();
        CG_UNROLL_BY(8)
        for (cg_i32 i = 0; i < count; i++, k += step)
            row = row == k ? staged[i] : row == staged[i] ? k : row;
    }
    if (own < p->length)
        p->rows[matrix * p->length + own] = row;
}
