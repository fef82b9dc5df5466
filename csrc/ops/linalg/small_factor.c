/* Factors small matrices, one to a thread. */
#include <string.h>

#include "array/view.h"
#include "exec/fuse.h"
#include "ops/inputs.h"
#include "ops/linalg/small_job.h"

/* Views a matrix as the stack of its columns. */
static void
split_into_columns(cg_layout *layout)
{
    cg_view_swap(layout, 0, 1);
    cg_view_insert(layout, 2);
}

static cg_status
factor(cg_small_job *work, const cg_array *a, const cg_array *b, cg_array *parts, bool *failed)
{
    cg_small_variant *is = &work->is;
    const int depth = a->layout.ndim - 2;
    const bool determinant = is->routine >= CG_SMALL_DET;
    const bool upper = is->routine == CG_SMALL_CHOLESKY_UPPER;
    const int64_t columns = b != NULL ? b->layout.shape[b->layout.ndim - 1] : is->n;
    const bool wide = columns > CG_SMALL_ROWS; /* Each column then gets a thread. */
    const cg_layout *like = &a->layout;
    int64_t shape[CG_MAX_DIMS];
    cg_array split;

    is->routine -= upper;
    is->m = determinant ? 1 : is->n;
    is->k = determinant || wide ? 1 : (int)columns;
    if (wide) {
        cg_borrow(&split, b);
        split_into_columns(&split.layout);
        b = &split;
        like = &split.layout;
        work->count = columns;
    }
    CG_TRY(cg_small_take(work, CG_HELD, a, like, is->n, is->n));
    if (b != NULL)
        CG_TRY(cg_small_take(work, CG_STREAMED, b, like, is->m, is->k));

    memcpy(shape, a->layout.shape, (size_t)(depth + 1) * sizeof *shape);
    shape[depth + 1] = columns;
    CG_TRY(cg_layout_dense(&parts[0].layout, is->stored, depth + 2 * !determinant, shape, NULL));
    CG_TRY(cg_small_give(work, CG_RESULT, &parts[0], is->m, is->k));
    if (wide) {
        cg_borrow(&work->arrays[CG_RESULT], &parts[0]);
        split_into_columns(&work->arrays[CG_RESULT].layout);
    }
    if (upper) {
        cg_view_swap(&work->arrays[CG_HELD].layout, 1, 2);
        cg_view_swap(&work->arrays[CG_RESULT].layout, 1, 2);
    }
    if (determinant ? is->routine == CG_SMALL_SLOGDET : depth > 0) {
        const cg_dtype dtype = determinant ? cg_real_dtype(is->stored) : CG_BOOL;

        CG_TRY(cg_layout_dense(&parts[1].layout, dtype, depth, shape, NULL));
        CG_TRY(cg_small_give(work, CG_SMALL_NOTES, &parts[1], 1, 1));
    }
    return cg_small_run(work, determinant ? NULL : failed);
}

static bool
is_factorable(const cg_layout *a, const cg_array *b, const cg_small_options *options)
{
    const int64_t n = a->ndim >= 2 && cg_layout_size(a) > 0 ? a->shape[a->ndim - 1] : 0;
    const cg_dtype dtype = options->dtype;

    if (n < 1 || n > CG_SMALL_ROWS || a->shape[a->ndim - 2] != n || !cg_is_inexact(dtype) ||
        cg_is_half(dtype) || (b != NULL) != (options->routine == CG_SMALL_SOLVE) ||
        (options->working != dtype && options->working != cg_promote(dtype, CG_FLOAT64)))
        return false;
    if (b == NULL)
        return true;

    const int64_t *end = b->layout.shape + b->layout.ndim;
    return b->layout.ndim >= 2 && b->layout.ndim <= a->ndim && end[-2] == n && end[-1] > 0 &&
           (end[-1] <= CG_SMALL_ROWS || a->ndim == 2);
}

cg_status
cg_factor_small(const cg_array *a, const cg_array *b, const cg_small_options *options,
                cg_array *parts, bool *failed)
{
    const int depth = a->layout.ndim - 2;
    cg_small_job work;

    parts[0].storage = parts[1].storage = NULL;
    *failed = false;
    if (!is_factorable(&a->layout, b, options))
        return cg_fail(CG_ERR_VALUE, "these operands do not suit the kernel for small matrices");
    if (b != NULL && b->storage->device != a->storage->device)
        return cg_fail_devices(a->storage->device, b->storage->device);
    cg_small_begin(&work,
                   (cg_small_variant){CG_SMALL_FACTOR, options->routine, options->dtype,
                                      options->working, .n = (int)a->layout.shape[depth]},
                   cg_shape_size(depth, a->layout.shape));

    const cg_status status = cg_small_end(&work, factor(&work, a, b, parts, failed));
    cg_drop_on_failure(status, &parts[0]);
    return cg_drop_on_failure(status, &parts[1]);
}
