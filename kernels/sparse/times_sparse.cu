/* Compressed rows a, times canonical compressed rows b, with no sort.
 *
 * A row of the product merges the rows of b that a row of a names. A thread takes one term, and
 * searches the others of those rows for its column. If it is the first with that column, it adds up
 * them all, and has also counted the terms with a lesser one: that is its place among its row's.
 * The plan is made in cgpuarray/scipy/sparse/_sparse_product.py. */
#include "kernels/sparse/number.cuh"
#include "kernels/sparse/search.cuh"

#define CG_BLOCK 256

typedef struct cg_params {
    const cg_index *owners; /* For each term, its entry of a. */
    const cg_index *rows;   /* For each entry of a, its row; */
    const cg_index *before; /* the terms of earlier entries, and last of all; */
    const cg_index *starts; /* and where the row of b that it names starts. */
    const cg_index *a_indptr, *b_indices;
    const cg_value *a_values;
    const cg_number *b_values;
    cg_index *indices;
    cg_number *sums;       /* Zeros. Places that no thread takes stay so. */
    cg_i64 terms, longest; /* Longer rows of a are passed over. */
} cg_params;

CG_KERNEL(cg_sparse_times_sparse, cg_params, CG_BLOCK)
{
    const cg_i64 term = (cg_i64)cg_block() * CG_BLOCK + cg_thread();

    if (term >= p->terms)
        return;

    const cg_index own = p->owners[term], row = p->rows[own];
    const cg_index first = p->a_indptr[row], end = p->a_indptr[row + 1];

    if (end - first > p->longest)
        return;

    const cg_index column = p->b_indices[p->starts[own] + ((cg_index)term - p->before[own])];
    cg_index place = p->before[first];
    cg_number sum = {{0}};

    for (cg_index entry = first; entry < end; entry++) {
        const cg_index start = p->starts[entry], length = p->before[entry + 1] - p->before[entry];
        const cg_index at = cg_search(p->b_indices, start, start + length, column);

        if (at >= 0 && entry < own)
            return;
        if (at >= 0)
            sum = cg_plus(sum, cg_times(p->a_values[entry], p->b_values[at]));
        place += (at < 0 ? ~at : at) - start;
    }
    p->indices[place] = column;
    p->sums[place] = sum;
}
