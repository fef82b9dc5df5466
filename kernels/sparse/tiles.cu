/* Cuts compressed rows into the tiles of kernels/sparse/times_vector.cu.
 *
 * Lay the starts of the rows and their entries along one path, so that row r starts at
 * indptr[r] + r. A tile is `length` steps of that path, and so as much work as any other, however
 * the rows are skewed (Merrill and Garland, 2016). But a row of up to `slack` entries stays whole,
 * in the tile where it starts. The plan is made in cgpuarray/scipy/sparse/_products.py. */
#include "kernels/portable/portable.cuh"

#define CG_BLOCK 128

typedef struct cg_params {
    const cg_index *indptr;
    cg_index *bounds; /* For each tile, and the end: the first row to start, and the first entry. */
    cg_i64 tiles, rows, length, slack;
} cg_params;

CG_KERNEL(cg_sparse_tiles, cg_params, CG_BLOCK)
{
    const cg_i64 tile = (cg_i64)cg_block() * CG_BLOCK + cg_thread(), step = tile * p->length;
    cg_i64 row = 0;

    if (tile > p->tiles)
        return;
    for (cg_i64 high = p->rows; row < high;) {
        const cg_i64 middle = (row + high) / 2;

        if (p->indptr[middle] + middle < step)
            row = middle + 1;
        else
            high = middle;
    }

    const cg_i64 start = p->indptr[row];
    const bool cuts = tile < p->tiles && row > 0 && start - p->indptr[row - 1] > p->slack;
    p->bounds[2 * tile] = (cg_index)row;
    p->bounds[2 * tile + 1] = (cg_index)(cuts ? step - row : start);
}
