/* A product whose inner axis alone is long, as the sum of the outer products of the held columns,
 * of CG_M elements, and the streamed rows, of CG_K. The result has one matrix for each warp. */
#include "kernels/linalg/small.cuh"

/* For the first thread of the warp. */
CG_FN CG_NUM
cg_warp_sum(CG_NUM x)
{
    CG_EACH(step, 5) {
        union {
            CG_NUM number;
            cg_u32 words[sizeof(CG_NUM) / 4];
        } other = {x};

        CG_EACH(word, (int)sizeof(CG_NUM) / 4)
            other.words[word] = cg_shuffle_down(other.words[word], 1 << step);
        x = ADD(x, other.number);
    }
    return x;
}

CG_KERNEL(cg_small_outer_sum, cg_small_plan, CG_THREADS)
{
    enum { A_PITCH = CG_PITCH(CG_M, 0), B_PITCH = CG_PITCH(CG_K, 0) };
    CG_TILE(a_tile, CG_IS_TILED(CG_HELD), A_PITCH);
    CG_TILE(b_tile, CG_IS_TILED(CG_STREAMED), B_PITCH);
    const cg_i64 warp = ((cg_i64)cg_block() * CG_THREADS + cg_thread()) / CG_WARP;
    const cg_matrix result = {(CG_STORED *)p->stacks[CG_RESULT].data + warp * CG_M * CG_K, CG_K, 1};
    CG_NUM sums[CG_M][CG_K];

    CG_EACH(i, CG_M)
        CG_EACH(k, CG_K)
            sums[i][k] = MAKE(0, 0);
    for (cg_i64 part = cg_block(); part * CG_THREADS < p->count; part += cg_blocks()) {
        const cg_batch batch = cg_batch_at(p, part * CG_THREADS);
        const cg_matrix a = cg_own_matrix(p, CG_HELD, batch, a_tile, A_PITCH);
        const cg_matrix b = cg_own_matrix(p, CG_STREAMED, batch, b_tile, B_PITCH);

        cg_fill_tile(p, CG_HELD, batch, a_tile, A_PITCH, CG_M);
        cg_fill_tile(p, CG_STREAMED, batch, b_tile, B_PITCH, CG_K);
        cg_barrier();
        if (batch.own < batch.count)
            CG_EACH(i, CG_M)
                CG_EACH(k, CG_K)
                    sums[i][k] = ADD(sums[i][k], MUL(cg_get(a, 0, i), cg_get(b, 0, k)));
        cg_barrier();
    }
    CG_EACH(i, CG_M)
        CG_EACH(k, CG_K) {
            const CG_NUM sum = cg_warp_sum(sums[i][k]);

            if (cg_thread() % CG_WARP == 0)
                cg_put(result, i, k, sum);
        }
}
