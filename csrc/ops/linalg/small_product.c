/* Multiplies small matrices, or the lines of a thin one, one to a thread. */
#include "array/view.h"
#include "base/integers.h"
#include "exec/fuse.h"
#include "ops/inputs.h"
#include "ops/linalg/small_job.h"
#include "ops/reduce.h"

enum { A, B, C };

enum {
    LONGEST_LINE = 16,
    SUMMING_BLOCKS = 3, /* As many as the registers of a processor hold. */
};

/* Which axis of a product is spread over the threads. */
typedef enum spread { NONE, STACK, ROWS, COLUMNS, INNER } spread;

static bool
fits(int64_t rows, int64_t columns, cg_dtype dtype)
{
    return rows <= LONGEST_LINE && columns <= LONGEST_LINE && rows * columns <= CG_SMALL_ELEMENTS &&
           rows * columns * cg_itemsize(dtype) <= CG_SMALL_BYTES;
}

static spread
spread_of(const cg_array *arrays)
{
    const cg_layout *out = &arrays[C].layout;
    const int depth = out->ndim - 2;
    const int64_t m = out->shape[depth], n = out->shape[depth + 1];
    const int64_t k = arrays[B].layout.shape[depth];

    if (!cg_is_inexact(out->dtype) || cg_is_half(out->dtype))
        return NONE;
    if (cg_shape_size(depth, arrays[B].layout.shape) == 1 && fits(k, n, out->dtype))
        return ROWS;
    if (cg_shape_size(depth, out->shape) > 1)
        return fits(m, k, out->dtype) && fits(k, n, out->dtype) && fits(m, n, out->dtype) ? STACK
                                                                                          : NONE;
    return fits(m, k, out->dtype) ? COLUMNS : fits(m, n, out->dtype) ? INNER : NONE;
}

bool
cg_is_small_product(const cg_array *arrays)
{
    return spread_of(arrays) != NONE;
}

static const cg_array *
transposed(const cg_array *array, cg_array *view)
{
    cg_borrow(view, array);
    cg_view_swap(&view->layout, view->layout.ndim - 2, view->layout.ndim - 1);
    return view;
}

/* Every row of `many` times the one matrix. */
static cg_status
take_rows(cg_small_job *work, const cg_array *many, const cg_array *one)
{
    const int64_t *shape = one->layout.shape + one->layout.ndim - 2;
    cg_array matrix;

    work->is.m = 1;
    work->is.n = (int)shape[0];
    work->is.k = (int)shape[1];
    work->count = cg_layout_size(&many->layout) / shape[0];
    cg_borrow(&matrix, one);
    cg_view_reshape(&matrix.layout, 2, shape, false);
    CG_TRY(cg_small_take(work, CG_HELD, &matrix, &(cg_layout){.ndim = 3, .shape = {work->count}},
                         work->is.n, work->is.k));
    return cg_small_take(work, CG_STREAMED, many, &many->layout, 1, work->is.n);
}

static bool
are_same(const cg_array *a, const cg_array *b)
{
    return a->storage == b->storage && a->layout.offset == b->layout.offset &&
           cg_layout_has_shape(&a->layout, b->layout.ndim, b->layout.shape) &&
           cg_layout_steps_alike(&a->layout, &b->layout);
}

static cg_status
sum_outer_products(cg_small_job *work, cg_array *arrays)
{
    const cg_layout *out = &arrays[C].layout;
    const cg_reduce_options over_warps = {.op = CG_OP_ADD, .axes = 1, .dtype = out->dtype};
    cg_small_variant *is = &work->is;
    cg_array a, partial, sums;

    is->id = CG_SMALL_OUTER_SUM;
    is->threads = CG_SMALL_MOST_THREADS;
    is->m = (int)out->shape[out->ndim - 2];
    is->k = (int)out->shape[out->ndim - 1];
    work->count = arrays[B].layout.shape[out->ndim - 2];
    work->blocks = cg_min(cg_ceil_div(work->count, (int64_t)4 * CG_SMALL_MOST_THREADS),
                          (int64_t)SUMMING_BLOCKS * arrays[A].storage->device->processors);
    CG_TRY(cg_check_visits(work->count));
    CG_TRY(cg_small_take(work, CG_HELD, transposed(&arrays[A], &a), out, 1, is->m));
    CG_TRY(cg_small_take(work, CG_STREAMED, &arrays[B], out, 1, is->k));
    is->routine = are_same(&work->arrays[CG_HELD], &work->arrays[CG_STREAMED]);
    CG_TRY(cg_layout_dense(
        &partial.layout, out->dtype, 3,
        (int64_t[]){work->blocks * (CG_SMALL_MOST_THREADS / CG_SMALL_WARP), is->m, is->k}, NULL));
    CG_TRY(cg_small_give(work, CG_RESULT, &partial, is->m, is->k));

    cg_status status = cg_small_run(work, NULL);
    if (status == CG_OK && (status = cg_reduce(&partial, &over_warps, &sums)) == CG_OK)
        arrays[C].storage = sums.storage;
    cg_storage_release(partial.storage);
    return status;
}

static cg_status
multiply(cg_small_job *work, cg_array *arrays)
{
    const cg_layout *out = &arrays[C].layout;
    const spread over = spread_of(arrays);
    cg_small_variant *is = &work->is;
    cg_array a, b;

    if (over == INNER)
        return sum_outer_products(work, arrays);
    if (over == ROWS) {
        CG_TRY(take_rows(work, &arrays[A], &arrays[B]));
    } else if (over == COLUMNS) {
        CG_TRY(take_rows(work, transposed(&arrays[B], &b), transposed(&arrays[A], &a)));
    } else {
        is->m = (int)out->shape[out->ndim - 2];
        is->n = (int)arrays[B].layout.shape[out->ndim - 2];
        is->k = (int)out->shape[out->ndim - 1];
        work->count = cg_shape_size(out->ndim - 2, out->shape);
        CG_TRY(cg_small_take(work, CG_HELD, &arrays[B], out, is->n, is->k));
        CG_TRY(cg_small_take(work, CG_STREAMED, &arrays[A], out, is->m, is->n));
    }
    CG_TRY(cg_small_give(work, CG_RESULT, &arrays[C], is->m, is->k));
    if (over == COLUMNS) {
        int64_t *strides = work->arrays[CG_RESULT].layout.strides;

        strides[0] = cg_itemsize(out->dtype);
        strides[2] = work->count * strides[0];
    }
    return cg_small_run(work, NULL);
}

cg_status
cg_small_product(cg_array *arrays)
{
    const cg_dtype dtype = arrays[C].layout.dtype;
    cg_small_job work;

    cg_small_begin(&work, (cg_small_variant){CG_SMALL_PRODUCT, .stored = dtype, .working = dtype},
                   0);
    return cg_small_end(&work, multiply(&work, arrays));
}
