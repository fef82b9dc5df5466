/* Diagonals times a dense matrix in C order, which may have one column. Element (i, j) of the
 * sparse one is values[d][j], where j - i is offsets[d]. With CG_TURNED, its transpose is taken.
 * The plan is made in cgpuarray/scipy/sparse/_products.py. */
#include "kernels/sparse/number.cuh"

#define CG_BLOCK 256

typedef struct cg_params {
    const cg_i64 *offsets;
    const cg_value *values;
    const cg_number *x;
    cg_number *out;
    cg_i64 rows, columns, width, diagonals, pitch;
} cg_params;

CG_KERNEL(cg_diagonals_times, cg_params, CG_BLOCK)
{
    const cg_i64 own = (cg_i64)cg_block() * CG_BLOCK + cg_thread();
    const cg_i64 row = p->width == 1 ? own : own / p->width;
    const cg_number *x = p->x + (own - row * p->width);
    cg_number sum = {{0}};

    if (row >= p->rows)
        return;
    /* Loads are from a column that exists, so that they need no branch and can overlap. */
    CG_UNROLL_BY(4)
    for (int d = 0; d < (int)p->diagonals; d++) {
        const cg_u64 offset = (cg_u64)p->offsets[d];
        const cg_u64 column = CG_TURNED ? (cg_u64)row - offset : (cg_u64)row + offset;
        const cg_u64 j = CG_TURNED ? (cg_u64)row : column;
        const bool inside = column < (cg_u64)p->columns && j < (cg_u64)p->pitch;
        const cg_value value = p->values[d * p->pitch + (inside ? j : 0)];
        const cg_number term = cg_times(value, x[inside ? column * p->width : 0]);

        if (inside)
            sum = cg_plus(sum, term);
    }
    p->out[own] = sum;
}
