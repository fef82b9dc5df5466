/* The products of the streamed matrices, CG_M by CG_N, and the held ones, CG_N by CG_K. */
#include "kernels/linalg/small.cuh"

CG_FN void
cg_multiply(cg_matrix a, cg_matrix b, cg_matrix result)
{
    CG_NUM held[CG_N][CG_K];

    CG_EACH(j, CG_N)
        CG_EACH(k, CG_K)
            held[j][k] = cg_get(b, j, k);
    CG_NO_UNROLL
    for (int i = 0; i < CG_M; i++) {
        CG_NUM row[CG_N];

        CG_EACH(j, CG_N)
            row[j] = cg_get(a, i, j);
        CG_EACH(k, CG_K) {
            CG_NUM sum = MAKE(0, 0);

            CG_EACH(j, CG_N)
                sum = ADD(sum, MUL(row[j], held[j][k]));
            cg_put(result, i, k, sum);
        }
    }
}

CG_KERNEL(cg_small_product, cg_small_plan, CG_THREADS)
{
    enum {
        PITCH = CG_PITCH(CG_IS_TILED(CG_HELD) * CG_N * CG_K, CG_M * CG_K),
        A_PITCH = CG_PITCH(CG_M * CG_N, 0)
    };
    CG_TILE(tile, CG_IS_TILED(CG_HELD) || CG_IS_TILED(CG_RESULT), PITCH);
    CG_TILE(a_tile, CG_IS_TILED(CG_STREAMED), A_PITCH);
    const cg_batch batch = cg_own_batch(p);

    cg_fill_tile(p, CG_HELD, batch, tile, PITCH, CG_N * CG_K);
    cg_fill_tile(p, CG_STREAMED, batch, a_tile, A_PITCH, CG_M * CG_N);
    if (CG_TILED)
        cg_barrier();
    if (batch.own < batch.count)
        cg_multiply(cg_own_matrix(p, CG_STREAMED, batch, a_tile, A_PITCH),
                    cg_own_matrix(p, CG_HELD, batch, tile, PITCH),
                    cg_own_matrix(p, CG_RESULT, batch, tile, PITCH));
    cg_store_tile(p, batch, tile, PITCH, CG_M * CG_K);
}
