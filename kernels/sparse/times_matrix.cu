/* Compressed rows times a dense matrix in C order. A thread makes CG_LANES neighbouring results.
 * The plan is made in cgpuarray/scipy/sparse/_products.py, which first cuts up any long rows. */
#include "kernels/sparse/number.cuh"

#define CG_BLOCK 256

CG_VECTOR(cg_numbers, cg_number, CG_LANES)

typedef struct cg_params {
    const cg_index *indptr, *indices;
    const cg_value *values;
    const cg_numbers *x;
    cg_numbers *out;
    cg_i64 rows, width; /* The width counts cg_numbers. */
} cg_params;

CG_KERNEL(cg_sparse_times_matrix, cg_params, CG_BLOCK)
{
    const cg_i64 own = (cg_i64)cg_block() * CG_BLOCK + cg_thread(), row = own / p->width;

    if (row >= p->rows)
        return;

    const cg_numbers *x = p->x + (own - row * p->width);
    const cg_index end = p->indptr[row + 1];
    cg_numbers sums = {{{{0}}}};

    CG_UNROLL_BY(4)
    for (cg_index entry = p->indptr[row]; entry < end; entry++) {
        const cg_numbers factors = x[p->indices[entry] * p->width];
        const cg_value value = p->values[entry];

        CG_EACH(k, CG_LANES)
            sums.lane[k] = cg_plus(sums.lane[k], cg_times(value, factors.lane[k]));
    }
    p->out[own] = sums;
}
