/* Brackets quantiles: by selection, or from sorted rows if those are short or the levels many. */
#include <string.h>

#include "base/integers.h"
#include "exec/fuse.h"
#include "ops/inputs.h"
#include "ops/sort/order.h"
#include "ops/sort/order_job.h"

enum {
    MOST_SELECTED_LEVELS = 4 * CG_SELECT_LEVELS,
    /* Up to here, one block is done before the launches that several would need are queued. */
    LONGEST_UNSHARED_ROW = 1 << 16,
    SMALLEST_SHARE = 1 << 14,
    LARGEST_SHARE = 1 << 30,
    LARGEST_POOL = 1 << 13,
};

static const struct {
    const char *name;
    int method;
    double alpha, beta;
} methods[] = {
    {"linear", CG_QUANTILE_LINEAR, 0, 0},
    {"midpoint", CG_QUANTILE_MIDPOINT, 0, 0},
    {"lower", CG_QUANTILE_LOWER, 0, 0},
    {"higher", CG_QUANTILE_HIGHER, 0, 0},
    {"nearest", CG_QUANTILE_NEAREST, 0, 0},
    {"inverted_cdf", CG_QUANTILE_INVERTED, 0, 0},
    {"averaged_inverted_cdf", CG_QUANTILE_AVERAGED, 0, 0},
    {"closest_observation", CG_QUANTILE_CLOSEST, 0, 0},
    {"interpolated_inverted_cdf", CG_QUANTILE_PLOTTING, 0, 1},
    {"hazen", CG_QUANTILE_PLOTTING, 0.5, 0.5},
    {"weibull", CG_QUANTILE_PLOTTING, 0, 0},
    {"median_unbiased", CG_QUANTILE_PLOTTING, 1 / 3.0, 1 / 3.0},
    {"normal_unbiased", CG_QUANTILE_PLOTTING, 3 / 8.0, 3 / 8.0},
};

static cg_status
set_method(cg_quantile_plan *plan, const char *name)
{
    cg_text names = {0};

    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        if (strcmp(name, methods[i].name) == 0) {
            plan->method = methods[i].method;
            plan->alpha = methods[i].alpha;
            plan->beta = methods[i].beta;
            return CG_OK;
        }
    }
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        cg_text_printf(&names, "%s%s", i > 0 ? ", " : "", methods[i].name);
    const cg_status status =
        names.failed
            ? cg_fail_host_memory()
            : cg_fail(CG_ERR_VALUE, "'%s' is not a valid method. Use one of: %s", name, names.data);
    cg_text_free(&names);
    return status;
}

static cg_status
add_results(cg_order_job *job, cg_quantile_plan *plan, const cg_layout *data,
            const cg_array *levels, cg_array *results)
{
    int64_t shape[CG_MAX_DIMS];
    int ndim = levels ? levels->layout.ndim : 0;

    if (ndim + data->ndim - 1 > CG_MAX_DIMS)
        return cg_fail(CG_ERR_VALUE, "the quantiles would have %d dimensions, more than %d",
                       ndim + data->ndim - 1, CG_MAX_DIMS);
    for (int d = 0; d < ndim; d++)
        shape[d] = levels->layout.shape[d];
    for (int d = 0; d < data->ndim - 1; d++)
        shape[ndim++] = data->shape[d];
    CG_TRY(cg_job_output(job, job->dtype, ndim, shape, &results[0], (void *)&plan->low));
    if (plan->method >= CG_QUANTILE_LOWER)
        return CG_OK;
    CG_TRY(cg_job_output(job, job->dtype, ndim, shape, &results[1], (void *)&plan->high));
    return cg_job_output(job, CG_FLOAT64, ndim, shape, &results[2], (void *)&plan->fractions);
}

static cg_status
sort_and_pick(cg_order_job *job, cg_quantile_plan *plan, const cg_array *array)
{
    const cg_grid grid = {(uint32_t)cg_ceil_div(plan->rows * plan->level_count, CG_PICK_THREADS),
                          CG_PICK_THREADS};
    const cg_kernel *kernel;
    cg_array sorted;

    CG_TRY(CG_JOB_KERNEL(job, "pick", false, false, &kernel));
    CG_TRY(cg_sort(array, false, &sorted, NULL));
    const cg_status status = cg_job_input(job, &sorted, (void *)&plan->from);
    cg_storage_release(sorted.storage);
    CG_TRY(status);
    CG_TRY(cg_job_claim(job));
    return cg_kernel_launch(kernel, job->stream, grid, plan, sizeof *plan);
}

static cg_status
select_ranks(cg_order_job *job, cg_quantile_plan *plan, const cg_array *array)
{
    const int64_t searches = plan->rows * cg_ceil_div(plan->level_count, CG_SELECT_LEVELS);
    const int64_t filling = cg_max(2 * (int64_t)job->stream->device->processors / searches, 1);
    const int64_t parts = plan->length > LONGEST_UNSHARED_ROW ? filling : 1;
    const int64_t kept = searches * (int64_t)sizeof(cg_selection);
    const int item = cg_itemsize(job->dtype);
    const cg_kernel *kernel;

    plan->share = cg_ceil_div(plan->length, parts * SMALLEST_SHARE) * SMALLEST_SHARE;
    plan->share = cg_min(plan->share, LARGEST_SHARE);
    plan->parts = (unsigned)cg_ceil_div(plan->length, plan->share);
    plan->room = (unsigned)cg_min(plan->length / 4, LARGEST_POOL);

    CG_TRY(CG_JOB_KERNEL(job, "select", false, true, &kernel));
    CG_TRY(cg_job_input(job, array, (void *)&plan->from));
    CG_TRY(cg_job_scratch(job, searches * plan->room * item, (void *)&plan->pools));
    if (plan->parts > 1)
        CG_TRY(cg_job_scratch(job, kept, (void *)&plan->selections));
    CG_TRY(cg_job_claim(job));

    const cg_grid grid = {(uint32_t)(searches * plan->parts), CG_SELECT_THREADS};
    const unsigned launches = plan->parts > 1 ? (unsigned)item : 1;
    if (plan->parts > 1)
        CG_TRY(cg_job_zero(job, plan->selections, kept));
    for (; plan->round < launches; plan->round++)
        CG_TRY(cg_kernel_launch(kernel, job->stream, grid, plan, sizeof *plan));
    return CG_OK;
}

static cg_status
bracket(cg_order_job *job, const cg_array *array, const cg_quantile_request *request,
        cg_array *results)
{
    const cg_layout *layout = &array->layout;
    cg_quantile_plan plan = {
        .order = cg_key_order_of(job->dtype, false),
        .level = request->level,
        .rows = cg_shape_size(layout->ndim - 1, layout->shape),
        .length = layout->shape[layout->ndim - 1],
        .level_count = request->levels ? cg_layout_size(&request->levels->layout) : 1,
        .is_single = request->is_single,
        .skips_nans = request->skips_nans,
    };

    CG_TRY(set_method(&plan, request->method));
    CG_TRY(add_results(job, &plan, layout, request->levels, results));
    if (plan.rows == 0 || plan.level_count == 0)
        return CG_OK;
    if (request->levels != NULL)
        CG_TRY(cg_job_input(job, request->levels, (void *)&plan.levels));
    if (plan.length <= CG_MERGE_TILE || plan.level_count > MOST_SELECTED_LEVELS)
        return sort_and_pick(job, &plan, array);
    return select_ranks(job, &plan, array);
}

cg_status
cg_bracket_quantiles(const cg_array *array, const cg_quantile_request *request, cg_array results[3])
{
    const cg_layout *layout = &array->layout;
    cg_array *each[] = {&results[0], &results[1], &results[2]};
    cg_order_job job;
    cg_array copy;

    copy.storage = results[0].storage = results[1].storage = results[2].storage = NULL;
    if (cg_is_complex(layout->dtype) ||
        (request->levels != NULL && request->levels->layout.dtype != CG_FLOAT64))
        return cg_fail(CG_ERR_TYPE, "quantiles need real values and float64 levels");
    if (layout->ndim == 0 || layout->shape[layout->ndim - 1] == 0)
        return cg_fail(CG_ERR_INDEX, "cannot take a quantile of no values: the rows have shape %s",
                       cg_shape_text(layout->ndim, layout->shape).text);
    /* Like any reduction, it leaves a cheap operand pending. The kernels read a passing copy. */
    if (cg_fuse_is_cheap(array->storage)) {
        CG_TRY(cg_cast(array, layout->dtype, CG_ORDER_C, &copy));
        array = &copy;
    }

    cg_status status = cg_job_open(&job, array);
    if (status == CG_OK)
        status = cg_job_close(&job, bracket(&job, array, request, results), each, 3);
    cg_storage_release(copy.storage);
    return status;
}
