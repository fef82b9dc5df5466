/* Prepares scatters. */
#include "base/integers.h"
#include "launch/fused.h"

enum {
    LANES = 4,
    MOST_COPIES_SHIFT = 5,    /* A copy of each bin for every thread of a warp. */
    BLOCKS_PER_PROCESSOR = 4, /* So few that they all have room at once, with their registers. */
    ITEMS_PER_BIN = 4,        /* With fewer in a block, bins of its own cost more than they save. */
    MOST_CHUNKED_WORK = 64,
};

/* Gives blocks bins of their own, and returns how many blocks there may be; or 0 if that does not
 * pay. */
static int64_t
privatise(const cg_device *device, const cg_scattering *how, cg_variant *variant,
          cg_scatter_plan *plan)
{
    const bool counts = how->ones && cg_is_integer(variant->own.result) &&
                        cg_itemsize(variant->own.result) == sizeof(int64_t);
    const int64_t bytes = plan->slots * (counts ? 4 : cg_itemsize(variant->own.result));

    if (bytes > CG_BIN_BYTES || plan->count < ITEMS_PER_BIN * plan->slots)
        return 0;
    while (plan->shift < MOST_COPIES_SHIFT && bytes << (plan->shift + 1) <= CG_BIN_BYTES)
        plan->shift++;
    variant->own.reducer = counts ? CG_SCATTER_COUNT : CG_SCATTER_TALLY;

    const int64_t wave = (int64_t)device->processors * (device->is_host ? 1 : BLOCKS_PER_PROCESSOR);
    /* Counts in a block have 32 bits. */
    return cg_max(cg_min(wave, plan->count / (ITEMS_PER_BIN * plan->slots)),
                  cg_ceil_div(plan->count, INT32_MAX));
}

cg_status
cg_prepare_scatter(cg_launch *launch, cg_program *program, const cg_scattering *how, int target,
                   int64_t offset)
{
    cg_variant variant = {
        .template = CG_TEMPLATE_SCATTER,
        .lanes = LANES,
        .chunks = 1,
        .own = {.reducer = (uint8_t)how->mode,
                .item = (uint8_t)how->element,
                .result = (uint8_t)how->target,
                .op = (uint16_t)how->op},
    };
    cg_scatter_plan plan = {cg_shape_size(program->ndim, program->shape), (char *)(intptr_t)offset,
                            how->slots, 0, 0};
    const int64_t tallies =
        how->mode == CG_SCATTER_ADD ? privatise(launch->device, how, &variant, &plan) : 0;

    cg_settle_axes(program, 0, false, &variant);
    variant.wide = cg_is_wide(program);
    cg_point_at(launch, offsetof(cg_scatter_plan, target), target);
    if (how->mode == CG_SCATTER_LAST) {
        const int64_t threads = cg_min(CG_LAST_THREADS, cg_ceil_div(plan.count, 32) * 32);

        variant.lanes = 1;
        plan.entries = 2 << cg_ceil_log2(plan.count);
        return cg_pack(launch, program, &variant, (cg_grid){1, (uint32_t)threads}, &plan,
                       sizeof plan);
    }
    /* Only a tally is bound by its loads. Elsewhere neighbouring threads take neighbouring
     * positions, so that they write a row together. */
    if (tallies > 0) {
        const cg_traffic traffic = cg_traffic_of(program, &variant);

        variant.lanes = (uint8_t)cg_choose_lanes(program, &traffic);
        variant.vectors = variant.lanes > 1;
        if (program->work <= MOST_CHUNKED_WORK && variant.lanes <= LANES)
            variant.chunks = variant.lanes * traffic.load_bytes <= 16 ? 4 : 2;
    }

    const int each = how->mode == CG_SCATTER_RUNS ? 1 : variant.lanes * variant.chunks;
    int64_t blocks = cg_ceil_div(plan.count, (int64_t)CG_THREADS * each);
    if (tallies > 0)
        blocks = cg_min(blocks, tallies);
    if (blocks > INT32_MAX)
        return cg_fail(CG_ERR_VALUE, "%lld indices are too many for one operation", plan.count);
    return cg_pack(launch, program, &variant, (cg_grid){(uint32_t)blocks, CG_THREADS}, &plan,
                   sizeof plan);
}
