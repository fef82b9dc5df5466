/* Distances between the rows of two dense float64 matrices, tiled as a matrix product is, so that
 * each coordinate that is loaded serves 64 pairs. The plan is made in
 * cgpuarray/scipy/spatial/_pairs.py, which defines CG_ORDER: 1, 2, or 0 for the maximum. */
#include "kernels/portable/portable.cuh"

#include "kernels/portable/lanes.cuh"
#include "kernels/scalar/common.cuh"

#define CG_SIDE 16  /* A block's threads are a square of this side. */
#define CG_OWNED 4  /* A thread has this many rows of each matrix. */
#define CG_DEPTH 16 /* Coordinates in a tile. */
#define CG_TILE (CG_SIDE * CG_OWNED)

typedef struct cg_params {
    const cg_f64 *a, *b;
    cg_f64 *out;
    cg_i64 m, n, depth;
    cg_i64 condensed; /* Whether `out` holds only the pairs above the diagonal. */
    cg_i64 root;      /* Whether to store square roots. */
} cg_params;

/* As in SciPy, a NaN is lost in the maximum. */
CG_FN cg_f64
cg_gather_gap(cg_f64 total, cg_f64 gap)
{
#if CG_ORDER == 2
    return total + gap * gap;
#elif CG_ORDER == 1
    return total + CG_BUILTIN(fabs)(gap);
#else
    return CG_BUILTIN(fabs)(gap) > total ? CG_BUILTIN(fabs)(gap) : total;
#endif
}

CG_KERNEL(cg_pairwise, cg_params, CG_SIDE *CG_SIDE)
{
    CG_SHARED cg_f64 a[CG_DEPTH][CG_TILE + 1], b[CG_DEPTH][CG_TILE + 1];
    const cg_i64 across = (p->n + CG_TILE - 1) / CG_TILE;
    const cg_i64 top = cg_block() / across * CG_TILE, left = cg_block() % across * CG_TILE;
    const int x = (int)(cg_thread() % CG_SIDE), y = (int)(cg_thread() / CG_SIDE);
    cg_f64 totals[CG_OWNED][CG_OWNED] = {{0}};

    if (p->condensed && left < top)
        return;
    for (cg_i64 first = 0; first < p->depth; first += CG_DEPTH) {
        const cg_i64 k = first + x;
        const int count = p->depth - first < CG_DEPTH ? (int)(p->depth - first) : CG_DEPTH;

        cg_barrier();
        CG_EACH(i, CG_OWNED) {
            const int row = y + CG_SIDE * i;

            a[x][row] = x < count && top + row < p->m ? p->a[(top + row) * p->depth + k] : 0;
            b[x][row] = x < count && left + row < p->n ? p->b[(left + row) * p->depth + k] : 0;
        }
        cg_barrier();
        CG_UNROLL_BY(4)
        for (int d = 0; d < count; d++)
            CG_EACH(i, CG_OWNED)
                CG_EACH(j, CG_OWNED)
                    totals[i][j] =
                        cg_gather_gap(totals[i][j], a[d][y + CG_SIDE * i] - b[d][x + CG_SIDE * j]);
    }
    CG_EACH(i, CG_OWNED) {
        const cg_i64 row = top + y + CG_SIDE * i;
        const cg_i64 start = row * p->n - (p->condensed ? (row + 1) * (row + 2) / 2 : 0);

        CG_EACH(j, CG_OWNED) {
            const cg_i64 column = left + x + CG_SIDE * j;

            if (row < p->m && column < p->n && (column > row || !p->condensed))
                p->out[start + column] = p->root ? CG_BUILTIN(sqrt)(totals[i][j]) : totals[i][j];
        }
    }
}
