/* Sorts rows, on chip if they are short and by radix otherwise. */
#include "base/integers.h"
#include "expr/facts.h"
#include "launch/launch.h"
#include "ops/sort/order.h"
#include "ops/sort/order_job.h"

enum {
    /* A narrow word of a pass's progress holds a count of 30 bits, padding included. */
    LONGEST_NARROW_ROW = 1 << 29,
    HISTOGRAM_GRAIN = 4096,
    LARGEST_HISTOGRAM_SHARE = 1 << 30,
};

typedef struct sorting {
    const cg_array *array;
    cg_array *values, *indices;
    cg_key_order order;
    int64_t rows, length;
} sorting;

static cg_status
add_result(cg_order_job *job, const sorting *s, cg_dtype dtype, cg_array *result, void *address)
{
    const cg_layout *layout = &s->array->layout;

    return cg_job_output(job, dtype, layout->ndim, layout->shape, result, address);
}

static cg_status
sort_on_chip(cg_order_job *job, const sorting *s)
{
    cg_merge_plan plan = {.order = s->order, .rows = s->rows, .length = (unsigned)s->length};
    const cg_kernel *kernel;

    if (s->values != NULL)
        CG_TRY(add_result(job, s, job->dtype, s->values, (void *)&plan.values));
    if (s->indices != NULL)
        CG_TRY(add_result(job, s, CG_INT64, s->indices, (void *)&plan.indices));
    if (s->rows == 0)
        return CG_OK;
    CG_TRY(CG_JOB_KERNEL(job, "merge", false, false, &kernel));
    CG_TRY(cg_job_input(job, s->array, (void *)&plan.from));
    CG_TRY(cg_job_claim(job));

    plan.row_threads = (unsigned)cg_ceil_div(s->length, CG_MERGE_ITEMS);
    plan.block_rows = (unsigned)cg_min(s->rows, CG_MERGE_THREADS / plan.row_threads);
    const cg_grid grid = {(uint32_t)cg_ceil_div(s->rows, plan.block_rows),
                          (plan.row_threads * plan.block_rows + 31) / 32 * 32};
    return cg_kernel_launch(kernel, job->stream, grid, &plan, sizeof plan);
}

static cg_status
sort_by_radix(cg_order_job *job, const sorting *s)
{
    const bool indexed = s->indices != NULL;
    const bool wide = s->length >= cg_min(cg_wide_threshold, LONGEST_NARROW_ROW);
    const int64_t passes = cg_itemsize(job->dtype), word = wide ? 8 : 4, size = s->rows * s->length;
    const int64_t tile = CG_DIGITS * CG_ONESWEEP_ITEMS(passes + indexed * word);
    const int64_t tiles = cg_ceil_div(s->length, tile);
    const int64_t histogram_bytes = s->rows * passes * CG_DIGITS * word;
    const int64_t progress_bytes = s->rows * tiles * CG_DIGITS * word;
    const int64_t state_bytes = 256, cleared = state_bytes + histogram_bytes + progress_bytes;
    const int64_t parts = cg_ceil_div(8 * (int64_t)job->stream->device->processors, s->rows);
    const int64_t grains = cg_ceil_div(s->length, parts * HISTOGRAM_GRAIN);
    cg_radix_plan plan = {.order = s->order,
                          .length = s->length,
                          .share = cg_min(grains * HISTOGRAM_GRAIN, LARGEST_HISTOGRAM_SHARE),
                          .tiles = (unsigned)tiles,
                          .wants_values = s->values != NULL};
    const cg_kernel *histogram, *onesweep;

    CG_TRY(CG_JOB_KERNEL(job, "histogram", false, wide, &histogram));
    CG_TRY(CG_JOB_KERNEL(job, "onesweep", indexed, wide, &onesweep));
    CG_TRY(cg_job_input(job, s->array, (void *)&plan.from));
    if (s->values != NULL || passes > 1)
        CG_TRY(add_result(job, s, job->dtype, s->values, (void *)&plan.values));
    if (indexed)
        CG_TRY(add_result(job, s, CG_INT64, s->indices, (void *)&plan.indices));
    if (passes > 1)
        CG_TRY(cg_job_scratch(job, size * passes, (void *)&plan.spare_values));
    if (passes > 1 && indexed)
        CG_TRY(cg_job_scratch(job, size * word, (void *)&plan.spare_indices));
    CG_TRY(cg_job_scratch(job, cleared, (void *)&plan.state));
    CG_TRY(cg_job_claim(job));

    plan.histogram = (char *)plan.state + state_bytes;
    plan.progress = (char *)plan.histogram + histogram_bytes;
    plan.parts = (unsigned)cg_ceil_div(s->length, plan.share);
    CG_TRY(cg_job_zero(job, plan.state, cleared));
    cg_grid grid = {(uint32_t)(s->rows * plan.parts), CG_DIGITS};
    CG_TRY(cg_kernel_launch(histogram, job->stream, grid, &plan, sizeof plan));
    grid.blocks = (uint32_t)(s->rows * tiles);
    for (; plan.pass < passes; plan.pass++)
        CG_TRY(cg_kernel_launch(onesweep, job->stream, grid, &plan, sizeof plan));
    return CG_OK;
}

cg_status
cg_sort(const cg_array *array, bool descending, cg_array *values, cg_array *indices)
{
    const cg_layout *layout = &array->layout;
    cg_array *results[] = {values, indices};
    cg_order_job job;

    for (int i = 0; i < 2; i++)
        if (results[i] != NULL)
            results[i]->storage = NULL;
    if (layout->ndim == 0 || cg_is_complex(layout->dtype))
        return cg_fail(CG_ERR_TYPE, "cannot sort the rows of %s with shape %s",
                       cg_dtypes[layout->dtype].name,
                       cg_shape_text(layout->ndim, layout->shape).text);

    const int64_t length = layout->shape[layout->ndim - 1];
    const sorting s = {array,
                       values,
                       indices,
                       cg_key_order_of(layout->dtype, descending),
                       cg_layout_size(layout) / cg_max(length, 1),
                       length};
    CG_TRY(cg_job_open(&job, array));
    const bool on_chip = length <= CG_MERGE_TILE || s.rows == 0;
    CG_TRY(
        cg_job_close(&job, on_chip ? sort_on_chip(&job, &s) : sort_by_radix(&job, &s), results, 2));
    if (values != NULL)
        cg_array_note_subset(values, array);
    if (indices != NULL && s.rows == 1)
        cg_array_note_positions(indices, cg_max(length - 1, 0));
    else if (indices != NULL)
        cg_array_note_range(indices, 0, cg_max(length - 1, 0));
    return CG_OK;
}
