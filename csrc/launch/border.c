/* Plans the copy of what a swapped write leaves unchanged. */
#include "base/integers.h"
#include "jit/kernel.h"
#include "launch/launch.h"

/* Adds the gaps of `length` bytes that start at `start`, one between each two turns of loop
 * `depth - 1` of the region, or a single one if `depth` is 0. */
static void
add_band(cg_border_plan *plan, int index, const cg_nest *region, int depth, int64_t start,
         int64_t length)
{
    cg_border_band *band = &plan->bands[index];
    int64_t count = length / plan->unit;

    *band = (cg_border_band){.start = start / plan->unit, .length = count, .depth = depth};
    for (int d = 0; d < depth; d++) {
        band->shape[d] = region->shape[d] - (d == depth - 1);
        count *= band->shape[d];
    }
    band->end = plan->count += count;
}

static cg_status
find_kernel(cg_device *device, const cg_kernel **kernel)
{
    return cg_kernel_from_file(device, "kernels/movement/border.cu", "cg_border", "", kernel);
}

cg_status
cg_prepare_border(cg_device *device)
{
    const cg_kernel *kernel;

    return find_kernel(device, &kernel);
}

cg_status
cg_launch_border(cg_stream *stream, cg_buffer *to, cg_buffer *from, const cg_nest *region)
{
    const int64_t bytes = (int64_t)from->bytes;
    int64_t low_bits = 16 | bytes | region->start | region->run | (int64_t)(intptr_t)from->data;
    const cg_kernel *kernel;

    for (int d = 0; d < region->depth; d++)
        low_bits |= region->strides[d];

    cg_border_plan plan = {.to = to->data, .from = from->data, .unit = low_bits & -low_bits};
    int64_t reach = region->run;
    for (int d = region->depth - 1; d >= 0; d--) {
        plan.strides[d] = region->strides[d] / plan.unit;
        add_band(&plan, region->depth - 1 - d, region, d + 1, region->start + reach,
                 region->strides[d] - reach);
        reach += region->strides[d] * (region->shape[d] - 1);
    }
    add_band(&plan, region->depth, region, 0, 0, region->start);
    add_band(&plan, region->depth + 1, region, 0, region->start + reach,
             bytes - region->start - reach);

    CG_TRY(find_kernel(stream->device, &kernel));
    CG_TRY(cg_buffer_use(from, stream, false));
    CG_TRY(cg_buffer_use(to, stream, true));
    const cg_grid grid = {(uint32_t)cg_ceil_div(plan.count, CG_BORDER_THREADS), CG_BORDER_THREADS};
    return cg_kernel_launch(kernel, stream, grid, &plan, sizeof plan);
}
