#include "ops/linalg/small.h"

#include <stdio.h>
#include <string.h>

#include "array/view.h"
#include "base/integers.h"
#include "exec/fuse.h"
#include "ops/create.h"
#include "ops/inputs.h"
#include "ops/plain.h"
#include "ops/reduce.h"
#include "ops/verdicts.h"
#include "runtime/mapped_slot.h"

enum { A, B, C };

enum {
    WARP = 32,
    MOST_THREADS = 128,
    MOST_SHARED = 48 << 10,
    GOOD_SHARED = 24 << 10, /* With many blocks on a processor, some load while others compute. */
    LONGEST_LINE = 16,
    SUMMING_BLOCKS = 3, /* As many as the registers of a processor hold. */
    KEPT_DEFINES = 8,
    NOTES = CG_SMALL_STACKS,
};

typedef enum kernel_id { FACTOR, PRODUCT, OUTER_SUM } kernel_id;

/* All that a kernel is compiled for. */
typedef struct variant {
    int id, routine, stored, working, m, n, k, tiled, threads;
} variant;

typedef struct job {
    variant is;
    /* The stacks, each with three axes, and then the notes. The job owns those that are read. */
    cg_array arrays[CG_SMALL_STACKS + 1];
    int64_t count, blocks;
} job;

/* Not an initializer, which would clear all the layouts. */
static void
begin(job *work, variant is, int64_t count)
{
    work->is = is;
    work->count = count;
    for (int k = 0; k <= NOTES; k++)
        work->arrays[k].storage = NULL;
}

static cg_status
end(job *work, cg_status status)
{
    cg_storage_release(work->arrays[CG_HELD].storage);
    cg_storage_release(work->arrays[CG_STREAMED].storage);
    return status;
}

/* Makes `given`, broadcast to the stack of `like`, into one axis of matrices of so many rows and
 * columns. That takes a copy only if no view will do. */
static cg_status
take(job *work, int which, const cg_array *given, const cg_layout *like, int rows, int columns)
{
    const int64_t flat[] = {work->count, rows, columns};
    const cg_dtype dtype = work->is.stored;
    cg_array *stack = &work->arrays[which];
    cg_layout *layout = &stack->layout, dense;
    int64_t shape[CG_MAX_DIMS];

    memcpy(shape, like->shape, (size_t)like->ndim * sizeof *shape);
    for (int d = 1; d <= 2; d++)
        shape[like->ndim - d] = given->layout.shape[given->layout.ndim - d];
    cg_layout_copy(layout, &given->layout);
    CG_TRY(cg_view_broadcast(layout, like->ndim, shape));
    if (layout->dtype == dtype && cg_layout_is_aligned(layout) &&
        cg_array_alignment(given) >= cg_itemsize(dtype) &&
        cg_view_reshape(layout, 3, flat, false)) {
        stack->storage = given->storage;
        cg_storage_retain(stack->storage);
        return CG_OK;
    }
    CG_TRY(cg_layout_dense(&dense, dtype, like->ndim, shape, NULL));
    CG_TRY(cg_copy(&(cg_operand){.array = given}, &dense, stack));
    cg_view_reshape(layout, 3, flat, false);
    return CG_OK;
}

/* Allocates an array whose layout is set, and lets the job see it as a stack. */
static cg_status
give(job *work, int which, cg_array *result, int rows, int columns)
{
    CG_TRY(cg_empty(work->arrays[CG_HELD].storage->device, &result->layout, result));
    cg_borrow(&work->arrays[which], result);
    cg_view_reshape(&work->arrays[which].layout, 3,
                    (int64_t[]){cg_layout_size(&result->layout) / rows / columns, rows, columns},
                    false);
    return CG_OK;
}

/* The elements of each matrix if the stack gains by a tile, or else 0. */
static int
tiled_size(const cg_array *stack)
{
    const cg_layout *layout = &stack->layout;

    if (stack->storage == NULL || layout->shape[0] == 1)
        return 0;

    const int size = (int)(layout->shape[1] * layout->shape[2]);
    const bool adjacent = layout->strides[0] == (int64_t)size * cg_itemsize(layout->dtype);
    return size > 1 && adjacent && cg_layout_is_dense(layout) ? size : 0;
}

/* Also sets the grid. The held matrices and the results share a tile. */
static void
choose_tiles(job *work)
{
    variant *is = &work->is;
    const int item = cg_itemsize(is->stored);
    const int held = tiled_size(&work->arrays[CG_HELD]);
    const int result = tiled_size(&work->arrays[CG_RESULT]);
    const int largest = (int)cg_max(is->id == FACTOR ? is->n * is->n : held, is->m * is->k);
    const int first = held + result > 0 ? (largest | 1) * item : 0;
    int second = tiled_size(&work->arrays[CG_STREAMED]);

    second = second > 0 && (first + (second | 1) * item) * WARP <= MOST_SHARED ? second | 1 : 0;
    is->tiled = (held > 0) << CG_HELD | (second > 0) << CG_STREAMED | (result > 0) << CG_RESULT;
    is->threads = MOST_THREADS;
    while (is->threads > WARP && (first + second * item) * is->threads > GOOD_SHARED)
        is->threads /= 2;
    work->blocks = cg_ceil_div(work->count, is->threads);
}

/* Printing these costs a fifth of a call, so the latest few are kept. */
static const char *
defines_of(const variant *is)
{
    static struct {
        variant is;
        char text[320];
    } kept[KEPT_DEFINES];
    static int latest;

    for (int i = 0; i < KEPT_DEFINES; i++)
        if (memcmp(&kept[i].is, is, sizeof *is) == 0)
            return kept[i].text;
    latest = (latest + 1) % KEPT_DEFINES;
    kept[latest].is = *is;
    snprintf(kept[latest].text, sizeof kept[latest].text,
             "#define CG_ROUTINE %d\n#define CG_STORED cg_%s\n#define CG_STORED_REAL cg_%s\n"
             "#define CG_NUM_SUFFIX %s\n#define CG_NUM_KIND '%c'\n#define CG_NUM_BITS %d\n"
             "#define CG_M %d\n#define CG_N %d\n#define CG_K %d\n"
             "#define CG_TILED %d\n#define CG_THREADS %d\n",
             is->routine, cg_dtypes[is->stored].suffix, cg_dtypes[cg_real_dtype(is->stored)].suffix,
             cg_dtypes[is->working].suffix, cg_dtypes[is->working].kind,
             8 * cg_itemsize(cg_real_dtype(is->working)), is->m, is->n, is->k, is->tiled,
             is->threads);
    return kept[latest].text;
}

static cg_status
find_kernel(cg_device *device, const variant *is, const cg_kernel **kernel)
{
    static const char *const names[][2] = {
        [FACTOR] = {"kernels/linalg/small_factor.cu", "cg_small_factor"},
        [PRODUCT] = {"kernels/linalg/small_product.cu", "cg_small_product"},
        [OUTER_SUM] = {"kernels/linalg/small_outer_sum.cu", "cg_small_outer_sum"},
    };

    return cg_plain_kernel(device, names[is->id][0], names[is->id][1], defines_of(is), kernel);
}

/* Waits if it is given memory for the kernel's word of a failure. */
static cg_status
launch(job *work, cg_stream *stream, int *failed)
{
    const int item = cg_itemsize(work->is.stored);
    cg_small_plan plan = {.count = work->count, .failed = failed};
    cg_claim claims[CG_SMALL_STACKS + 1];
    const cg_kernel *kernel;
    int claimed = 0;

    if (work->is.id != OUTER_SUM)
        choose_tiles(work);
    if (work->blocks > INT32_MAX)
        return cg_fail(CG_ERR_VALUE, "%lld matrices are too many", (long long)work->count);
    CG_TRY(find_kernel(stream->device, &work->is, &kernel));
    for (int k = 0; k <= NOTES; k++)
        if (work->arrays[k].storage != NULL)
            claims[claimed++] = (cg_claim){.array = &work->arrays[k], .writes = k >= CG_RESULT};
    CG_TRY(cg_fuse_claim_to_queue(stream, claims, claimed));
    for (int i = 0; i < claimed; i++) {
        const int64_t *strides = claims[i].array->layout.strides;

        if (claims[i].array == &work->arrays[NOTES])
            plan.notes = claims[i].data;
        else
            plan.stacks[claims[i].array - work->arrays] = (cg_small_stack){
                claims[i].data, strides[0] / item, strides[1] / item, strides[2] / item};
    }

    const cg_grid grid = {(uint32_t)work->blocks, (uint32_t)work->is.threads};
    cg_status status = cg_kernel_launch(kernel, stream, grid, &plan, sizeof plan);
    if (status == CG_OK && failed != NULL && (status = cg_fuse_check(stream)) == CG_OK &&
        (status = cg_buffer_flush(work->arrays[CG_RESULT].storage->value->buffer)) == CG_OK)
        status = cg_stream_wait(stream);
    cg_fuse_unclaim(claims, claimed);
    return status;
}

/* With `failed`, waits to learn whether a matrix did. */
static cg_status
run(job *work, bool *failed)
{
    cg_device *device = work->arrays[CG_HELD].storage->device;
    cg_stream *stream;
    void *mapped;

    CG_TRY(cg_stream_on(device, &stream));
    if (failed == NULL)
        return launch(work, stream, NULL);
    CG_TRY(cg_mapped_slot_take(device, &mapped));
    cg_stream_retain(stream);
    *(int *)mapped = 0;

    const cg_status status = launch(work, stream, mapped);
    *failed = status == CG_OK && *(const int *)mapped != 0;
    cg_mapped_slot_return(device, mapped, status != CG_OK);
    cg_stream_release(stream);
    CG_TRY(status);
    return cg_vouch(work->arrays[CG_RESULT].storage); /* Bad data must not pass as singular. */
}

/* Views a matrix as the stack of its columns. */
static void
split_into_columns(cg_layout *layout)
{
    cg_view_swap(layout, 0, 1);
    cg_view_insert(layout, 2);
}

static cg_status
factor(job *work, const cg_array *a, const cg_array *b, cg_array *parts, bool *failed)
{
    variant *is = &work->is;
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
    CG_TRY(take(work, CG_HELD, a, like, is->n, is->n));
    if (b != NULL)
        CG_TRY(take(work, CG_STREAMED, b, like, is->m, is->k));

    memcpy(shape, a->layout.shape, (size_t)(depth + 1) * sizeof *shape);
    shape[depth + 1] = columns;
    CG_TRY(cg_layout_dense(&parts[0].layout, is->stored, depth + 2 * !determinant, shape, NULL));
    CG_TRY(give(work, CG_RESULT, &parts[0], is->m, is->k));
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
        CG_TRY(give(work, NOTES, &parts[1], 1, 1));
    }
    return run(work, determinant ? NULL : failed);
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
    job work;

    parts[0].storage = parts[1].storage = NULL;
    *failed = false;
    if (!is_factorable(&a->layout, b, options))
        return cg_fail(CG_ERR_VALUE, "these operands do not suit the kernel for small matrices");
    if (b != NULL && b->storage->device != a->storage->device)
        return cg_fail_devices(a->storage->device, b->storage->device);
    begin(&work,
          (variant){FACTOR, options->routine, options->dtype, options->working,
                    .n = (int)a->layout.shape[depth]},
          cg_shape_size(depth, a->layout.shape));

    const cg_status status = end(&work, factor(&work, a, b, parts, failed));
    cg_drop_on_failure(status, &parts[0]);
    return cg_drop_on_failure(status, &parts[1]);
}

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
take_rows(job *work, const cg_array *many, const cg_array *one)
{
    const int64_t *shape = one->layout.shape + one->layout.ndim - 2;
    cg_array matrix;

    work->is.m = 1;
    work->is.n = (int)shape[0];
    work->is.k = (int)shape[1];
    work->count = cg_layout_size(&many->layout) / shape[0];
    cg_borrow(&matrix, one);
    cg_view_reshape(&matrix.layout, 2, shape, false);
    CG_TRY(take(work, CG_HELD, &matrix, &(cg_layout){.ndim = 3, .shape = {work->count}}, work->is.n,
                work->is.k));
    return take(work, CG_STREAMED, many, &many->layout, 1, work->is.n);
}

static bool
are_same(const cg_array *a, const cg_array *b)
{
    return a->storage == b->storage && a->layout.offset == b->layout.offset &&
           cg_layout_has_shape(&a->layout, b->layout.ndim, b->layout.shape) &&
           cg_layout_steps_alike(&a->layout, &b->layout);
}

static cg_status
sum_outer_products(job *work, cg_array *arrays)
{
    const cg_layout *out = &arrays[C].layout;
    const cg_reduce_options over_warps = {.op = CG_OP_ADD, .axes = 1, .dtype = out->dtype};
    variant *is = &work->is;
    cg_array a, partial, sums;

    is->id = OUTER_SUM;
    is->threads = MOST_THREADS;
    is->m = (int)out->shape[out->ndim - 2];
    is->k = (int)out->shape[out->ndim - 1];
    work->count = arrays[B].layout.shape[out->ndim - 2];
    work->blocks = cg_min(cg_ceil_div(work->count, (int64_t)4 * MOST_THREADS),
                          (int64_t)SUMMING_BLOCKS * arrays[A].storage->device->processors);
    CG_TRY(cg_check_visits(work->count));
    CG_TRY(take(work, CG_HELD, transposed(&arrays[A], &a), out, 1, is->m));
    CG_TRY(take(work, CG_STREAMED, &arrays[B], out, 1, is->k));
    is->routine = are_same(&work->arrays[CG_HELD], &work->arrays[CG_STREAMED]);
    CG_TRY(cg_layout_dense(&partial.layout, out->dtype, 3,
                           (int64_t[]){work->blocks * (MOST_THREADS / WARP), is->m, is->k}, NULL));
    CG_TRY(give(work, CG_RESULT, &partial, is->m, is->k));

    cg_status status = run(work, NULL);
    if (status == CG_OK && (status = cg_reduce(&partial, &over_warps, &sums)) == CG_OK)
        arrays[C].storage = sums.storage;
    cg_storage_release(partial.storage);
    return status;
}

static cg_status
multiply(job *work, cg_array *arrays)
{
    const cg_layout *out = &arrays[C].layout;
    const spread over = spread_of(arrays);
    variant *is = &work->is;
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
        CG_TRY(take(work, CG_HELD, &arrays[B], out, is->n, is->k));
        CG_TRY(take(work, CG_STREAMED, &arrays[A], out, is->m, is->n));
    }
    CG_TRY(give(work, CG_RESULT, &arrays[C], is->m, is->k));
    if (over == COLUMNS) {
        int64_t *strides = work->arrays[CG_RESULT].layout.strides;

        strides[0] = cg_itemsize(out->dtype);
        strides[2] = work->count * strides[0];
    }
    return run(work, NULL);
}

cg_status
cg_small_product(cg_array *arrays)
{
    const cg_dtype dtype = arrays[C].layout.dtype;
    job work;

    begin(&work, (variant){PRODUCT, .stored = dtype, .working = dtype}, 0);
    return end(&work, multiply(&work, arrays));
}
