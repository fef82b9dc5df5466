/* Substitution with canonical compressed rows, for each column of a dense matrix in C order.
 *
 * A thread finds one unknown, and waits for each that it needs. Blocks take their rows by ticket,
 * so they only ever wait for blocks that have started. Entries across the diagonal are passed over.
 * The plan is made in cgpuarray/scipy/sparse/linalg/_direct.py. */
#include "kernels/portable/atomic.cuh"
#include "kernels/sparse/number.cuh"

#define CG_BLOCK 128

typedef struct cg_params {
    const cg_index *indptr, *indices;
    const cg_value *values; /* Each divided by its row's diagonal, and negated. */
    cg_number *x;           /* At first the right sides, divided likewise. */
    cg_u32 *ready;          /* Zeros: a flag for each unknown, and then the next ticket. */
    cg_i64 rows, width, lower;
} cg_params;

CG_KERNEL(cg_sparse_substitute, cg_params, CG_BLOCK)
{
    CG_SHARED cg_u32 ticket;
    volatile cg_u32 *ready = p->ready;
    const cg_i64 count = p->rows * p->width;

    if (cg_thread() == 0)
        ticket = cg_atomic_add_u32(p->ready + count, 1);
    cg_barrier();

    const cg_i64 turn = (cg_i64)ticket * CG_BLOCK + cg_thread();
    if (turn >= count)
        return;

    const cg_i64 own = p->lower ? turn : count - 1 - turn;
    const cg_i64 row = own / p->width, side = own - row * p->width;
    const cg_index step = p->lower ? 1 : -1;
    cg_index entry = p->lower ? p->indptr[row] : p->indptr[row + 1] - 1;
    cg_index left = p->indptr[row + 1] - p->indptr[row];
    cg_number sum = p->x[own];

    /* One loop both waits and publishes, since a lane may be waiting for another of its warp. */
    for (bool done = false; !done;) {
        const cg_i64 column = left > 0 ? p->indices[entry] : row;

        if ((row - column) * step <= 0) {
            p->x[own] = sum;
            cg_fence();
            ready[own] = done = true;
        } else if (ready[column * p->width + side]) {
            cg_fence();
            sum =
                cg_plus(sum, cg_times(p->values[entry], cg_peek(p->x + column * p->width + side)));
            entry += step;
            left--;
        }
#ifndef __CUDACC__
        else
            cg_pause();
#endif
    }
}
