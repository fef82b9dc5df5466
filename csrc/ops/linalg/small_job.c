#include "ops/linalg/small_job.h"

#include <stdio.h>
#include <string.h>

#include "array/view.h"
#include "base/integers.h"
#include "exec/fuse.h"
#include "ops/create.h"
#include "ops/inputs.h"
#include "ops/plain.h"
#include "ops/verdicts.h"
#include "runtime/mapped_slot.h"

enum {
    MOST_SHARED = 48 << 10,
    GOOD_SHARED = 24 << 10, /* With many blocks on a processor, some load while others compute. */
    KEPT_DEFINES = 8,
};

void
cg_small_begin(cg_small_job *work, cg_small_variant is, int64_t count)
{
    work->is = is;
    work->count = count;
    for (int k = 0; k <= CG_SMALL_NOTES; k++)
        work->arrays[k].storage = NULL;
}

cg_status
cg_small_end(cg_small_job *work, cg_status status)
{
    cg_storage_release(work->arrays[CG_HELD].storage);
    cg_storage_release(work->arrays[CG_STREAMED].storage);
    return status;
}

cg_status
cg_small_take(cg_small_job *work, int which, const cg_array *given, const cg_layout *like, int rows,
              int columns)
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

cg_status
cg_small_give(cg_small_job *work, int which, cg_array *result, int rows, int columns)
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
choose_tiles(cg_small_job *work)
{
    cg_small_variant *is = &work->is;
    const int item = cg_itemsize(is->stored);
    const int held = tiled_size(&work->arrays[CG_HELD]);
    const int result = tiled_size(&work->arrays[CG_RESULT]);
    const int largest =
        (int)cg_max(is->id == CG_SMALL_FACTOR ? is->n * is->n : held, is->m * is->k);
    const int first = held + result > 0 ? (largest | 1) * item : 0;
    int second = tiled_size(&work->arrays[CG_STREAMED]);

    second =
        second > 0 && (first + (second | 1) * item) * CG_SMALL_WARP <= MOST_SHARED ? second | 1 : 0;
    is->tiled = (held > 0) << CG_HELD | (second > 0) << CG_STREAMED | (result > 0) << CG_RESULT;
    is->threads = CG_SMALL_MOST_THREADS;
    while (is->threads > CG_SMALL_WARP && (first + second * item) * is->threads > GOOD_SHARED)
        is->threads /= 2;
    work->blocks = cg_ceil_div(work->count, is->threads);
}

/* Printing these costs a fifth of a call, so the latest few are kept. */
static const char *
defines_of(const cg_small_variant *is)
{
    static struct {
        cg_small_variant is;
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
find_kernel(cg_device *device, const cg_small_variant *is, const cg_kernel **kernel)
{
    static const char *const names[][2] = {
        [CG_SMALL_FACTOR] = {"kernels/linalg/small_factor.cu", "cg_small_factor"},
        [CG_SMALL_PRODUCT] = {"kernels/linalg/small_product.cu", "cg_small_product"},
        [CG_SMALL_OUTER_SUM] = {"kernels/linalg/small_outer_sum.cu", "cg_small_outer_sum"},
    };

    return cg_plain_kernel(device, names[is->id][0], names[is->id][1], defines_of(is), kernel);
}

/* Waits if it is given memory for the kernel's word of a failure. */
static cg_status
launch(cg_small_job *work, cg_stream *stream, int *failed)
{
    const int item = cg_itemsize(work->is.stored);
    cg_small_plan plan = {.count = work->count, .failed = failed};
    cg_claim claims[CG_SMALL_STACKS + 1];
    const cg_kernel *kernel;
    int claimed = 0;

    if (work->is.id != CG_SMALL_OUTER_SUM)
        choose_tiles(work);
    if (work->blocks > INT32_MAX)
        return cg_fail(CG_ERR_VALUE, "%lld matrices are too many", (long long)work->count);
    CG_TRY(find_kernel(stream->device, &work->is, &kernel));
    for (int k = 0; k <= CG_SMALL_NOTES; k++)
        if (work->arrays[k].storage != NULL)
            claims[claimed++] = (cg_claim){.array = &work->arrays[k], .writes = k >= CG_RESULT};
    CG_TRY(cg_fuse_claim_to_queue(stream, claims, claimed));
    for (int i = 0; i < claimed; i++) {
        const int64_t *strides = claims[i].array->layout.strides;

        if (claims[i].array == &work->arrays[CG_SMALL_NOTES])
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

cg_status
cg_small_run(cg_small_job *work, bool *failed)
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
