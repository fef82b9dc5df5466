/* Searches sorted compressed rows for each (row, column).
 * The plan is made in cgpuarray/scipy/sparse/_pattern.py. */
#include "kernels/portable/portable.cuh"

#include "kernels/sparse/search.cuh"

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

    const cg_index *ends = p->indptr + p->rows[own];
    p->places[own] = cg_search(p->indices, ends[0], ends[1], p->columns[own]);
}
