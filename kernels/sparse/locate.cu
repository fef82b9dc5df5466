/* For each (row, column), the first entry of that row, among sorted compressed rows, whose column
 * is no less. Its complement is given unless the column is the very one.
 * The plan is made in cgpuarray/scipy/sparse/_pattern.py. */
#include "kernels/portable/portable.cuh"

#define CG_BLOCK 256

typedef struct cg_params {
    const cg_index *indptr, *indices, *rows, *columns;
    cg_index *places;
    cg_i64 count;
} cg_params;

CG_KERNEL(cg_sparse_locate, cg_params, CG_BLOCK)
{
    const cg_i64 own = (cg_i64)cg_block() * CG_BLOCK + cg_thread();

    if (own >= p->count)
        return;

    const cg_index row = p->rows[own], column = p->columns[own];
    cg_index low = p->indptr[row], high = p->indptr[row + 1];
    bool found = false;

    while (low < high) {
        const cg_index middle = low + (high - low) / 2, there = p->indices[middle];

        found |= there == column;
        if (there < column)
            low = middle + 1;
        else
            high = middle;
    }
    p->places[own] = found ? low : ~low;
}
