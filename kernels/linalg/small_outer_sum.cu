/* A product whose inner axis alone is long, as the sum of the outer products of the held columns,
 * of CG_M elements, and the streamed rows, of CG_K. The result has one matrix for each warp.
 * CG_ROUTINE is 1 if both are the same elements.
 *
 * The sums leave room for few warps, so barriers would leave the memory idle. Instead of using
 * tiles, each thread has its next lines brought into the cache. */
#include "kernels/linalg/small.cuh"

#define CG_SUMMAND CG_NUM
#define CG_PLUS ADD
#include "kernels/portable/warp_sum.cuh"

enum { CG_TURNS_AHEAD = 3, CG_SECTOR = 32 };

CG_FN void
cg_prefetch_line(cg_matrix line, int length)
{
    CG_EACH(i, length)
        if (i * sizeof(CG_STORED) % CG_SECTOR == 0 || line.column != 1)
            cg_prefetch(line.data + i * line.column);
}

CG_KERNEL(cg_small_outer_sum, cg_small_plan, CG_THREADS)
{
    const cg_i64 threads = (cg_i64)cg_blocks() * CG_THREADS;
    const cg_i64 own = (cg_i64)cg_block() * CG_THREADS + cg_thread();
    const cg_matrix result = {(CG_STORED *)p->stacks[CG_RESULT].data + own / CG_WARP * CG_M * CG_K,
                              CG_K, 1};
    CG_NUM sums[CG_M][CG_K];

    CG_EACH(i, CG_M)
        CG_EACH(k, CG_K)
            sums[i][k] = MAKE(0, 0);
    CG_NO_UNROLL
    for (cg_i64 line = own; line < p->count; line += threads) {
        const cg_i64 later = line + CG_TURNS_AHEAD * threads;
        const cg_matrix a = cg_matrix_at(p, CG_HELD, line);
        const cg_matrix b = CG_ROUTINE ? a : cg_matrix_at(p, CG_STREAMED, line);

        if (later < p->count) {
            cg_prefetch_line(cg_matrix_at(p, CG_HELD, later), CG_M);
            cg_prefetch_line(cg_matrix_at(p, CG_STREAMED, later), CG_ROUTINE ? 0 : CG_K);
        }
        CG_EACH(i, CG_M)
            CG_EACH(k, CG_K)
                sums[i][k] = ADD(sums[i][k], MUL(cg_get(a, 0, i), cg_get(b, 0, k)));
    }
    CG_EACH(i, CG_M)
        CG_EACH(k, CG_K) {
            const CG_NUM sum = cg_warp_sum(sums[i][k]);

            if (cg_thread() % CG_WARP == 0)
                cg_put(result, i, k, sum);
        }
}
