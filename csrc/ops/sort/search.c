/* Searches sorted vectors. */
#include "base/integers.h"
#include "expr/facts.h"
#include "ops/sort/order.h"
#include "ops/sort/order_job.h"

static cg_status
search(cg_order_job *job, const cg_array *sorted, const cg_array *wanted, bool right,
       cg_array *places)
{
    const cg_layout *layout = &wanted->layout;
    cg_search_plan plan = {.order = cg_key_order_of(job->dtype, false),
                           .length = sorted->layout.shape[0],
                           .count = cg_layout_size(layout),
                           .right = right};
    const cg_kernel *kernel;

    CG_TRY(cg_job_output(job, CG_INT64, layout->ndim, layout->shape, places, (void *)&plan.places));
    if (plan.count == 0)
        return CG_OK;
    CG_TRY(CG_JOB_KERNEL(job, "search", false, false, &kernel));
    CG_TRY(cg_job_input(job, sorted, (void *)&plan.sorted));
    CG_TRY(cg_job_input(job, wanted, (void *)&plan.wanted));
    CG_TRY(cg_job_claim(job));

    const int64_t blocks = cg_ceil_div(plan.count, (int64_t)CG_SEARCH_THREADS * CG_SEARCH_ITEMS);
    const cg_grid grid = {(uint32_t)blocks, CG_SEARCH_THREADS};
    return cg_kernel_launch(kernel, job->stream, grid, &plan, sizeof plan);
}

cg_status
cg_search(const cg_array *sorted, const cg_array *wanted, bool right, cg_array *places)
{
    cg_order_job job;

    places->storage = NULL;
    if (sorted->layout.ndim != 1)
        return cg_fail(CG_ERR_VALUE, "the array to search must have one dimension, not shape %s",
                       cg_shape_text(sorted->layout.ndim, sorted->layout.shape).text);
    if (sorted->layout.dtype != wanted->layout.dtype)
        return cg_fail(CG_ERR_TYPE, "cannot search %s for %s", cg_dtypes[sorted->layout.dtype].name,
                       cg_dtypes[wanted->layout.dtype].name);
    CG_TRY(cg_job_open(&job, sorted));
    CG_TRY(cg_job_close(&job, search(&job, sorted, wanted, right, places), &places, 1));
    cg_array_note_range(places, 0, sorted->layout.shape[0]);
    return CG_OK;
}
