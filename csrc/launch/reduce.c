/* Prepares reductions, in the grouping that launch/grouping.h gives them. */
#include "base/integers.h"
#include "launch/fused.h"
#include "launch/grouping.h"

enum {
    LARGE_GRID = 4,    /* Blocks for each multiprocessor. */
    FEW_THREADS = 512, /* For each multiprocessor. */
    COMMON_LENGTH = 7, /* Of an expression that a program may well reduce at many sizes. */
};

static int
choose_chunks(const cg_program *program, const cg_traffic *traffic, int lanes)
{
    const int work = lanes * program->work, loads = (int)cg_max(1, traffic->loads) * lanes;

    if (work <= 64 && loads <= 8)
        return 4;
    return work <= 256 && loads <= 16 ? 2 : 1;
}

/* Loads that serve only the results, or whole rows, are no part of the traffic of the items. */
static void
mark_rare_loads(cg_program *program, bool resident)
{
    bool per_item[CG_MAX_INSTRUCTIONS] = {0};

    for (int i = 0; i < program->port_count; i++)
        per_item[program->ports[i].instruction] |= program->ports[i].kind == CG_PORT_STORE;
    for (int i = program->instruction_count - 1; i >= 0; i--) {
        const cg_instruction *instruction = &program->instructions[i];

        per_item[i] = instruction->phase % 2 == 1 || (per_item[i] && !resident);
        for (int k = 0; k < cg_operand_count(instruction); k++)
            per_item[instruction->args[k]] |= per_item[i] || instruction->action == CG_DO_REDUCE;
    }
    for (int i = 0; i < program->port_count; i++)
        if (cg_port_reads(&program->ports[i]))
            program->ports[i].rare |= !per_item[program->ports[i].instruction];
}

static int
count_actions(const cg_program *program, cg_action action)
{
    int count = 0;

    for (int i = 0; i < program->instruction_count; i++)
        count += program->instructions[i].action == action;
    return count;
}

cg_status
cg_prepare_reduce(cg_launch *launch, cg_program *program, const cg_reduction *leader, int kept,
                  bool resident)
{
    const int64_t results = cg_shape_size(kept, program->shape);
    const int64_t length = cg_shape_size(program->ndim - kept, program->shape + kept);
    cg_grouping grouping = cg_grouping_of(launch->device, leader, results, length, 0);
    cg_variant variant = {.template = resident           ? CG_TEMPLATE_REDUCE_RESIDENT
                                      : grouping.columns ? CG_TEMPLATE_REDUCE_COLUMNS
                                                         : CG_TEMPLATE_REDUCE_ROWS,
                          .own.in_order = grouping.in_order};

    mark_rare_loads(program, resident);
    cg_settle_axes(program, kept, grouping.columns, &variant);
    const cg_traffic traffic = cg_traffic_of(program, &variant);
    if (!cg_is_inexact(leader->item) && traffic.loads > 0 && !resident)
        grouping = cg_grouping_of(launch->device, leader, results, length,
                                  (int)cg_min(cg_choose_lanes(program, &traffic),
                                              64 / cg_max(4, cg_itemsize(leader->item))));
    variant.lanes = (uint8_t)grouping.lanes;
    variant.chunks =
        (uint8_t)(resident ? cg_ceil_div(length, (int64_t)grouping.team * grouping.lanes)
                           : choose_chunks(program, &traffic, grouping.lanes));
    /* Where each thread has one group to take, further chunks would only be code to compile. A
     * whole array's reduction keeps one kernel for every size. */
    if (!resident && results > 1 &&
        grouping.span <= (int64_t)grouping.team * (grouping.columns ? 1 : grouping.lanes))
        variant.chunks = 1;
    /* The host loops where a GPU unrolls, so there one kernel serves every length. */
    if (resident && launch->device->is_host)
        variant.chunks = CG_HOST_TURNS;
    /* A team of known size has constant offsets, which is worth a kernel if the work is large. */
    else if (resident && grouping.tiles >= LARGE_GRID * launch->device->processors)
        variant.own.op = (uint16_t)grouping.team;
    /* A lone lane counts as a vector, since that path has no branch between its loads. */
    variant.vectors = grouping.columns ? grouping.lanes > 1 && !traffic.scattered
                                       : grouping.lanes > 1 || !resident;
    /* The path for single elements is a fifth of the time to compile. It stays in the kernels that
     * are likely to meet other sizes, and in those that fill the device: without it they take
     * other numbers of registers, and some then run in uneven waves. */
    variant.only_vectors = variant.vectors && !resident && variant.ndim > 1 &&
                           program->instruction_count > COMMON_LENGTH &&
                           grouping.tiles * grouping.splits * grouping.threads <=
                               (int64_t)launch->device->processors * FEW_THREADS &&
                           (grouping.columns ? results : length) % grouping.lanes == 0;
    variant.wide = cg_is_wide(program);

    cg_reduce_plan plan = {
        .results = results,
        .length = length,
        .shift = grouping.shift,
        .tiles = cg_divisor_of(grouping.tiles, variant.wide),
        .splits = grouping.splits,
        .span = grouping.span,
    };
    if (grouping.tiles * plan.splits > INT32_MAX)
        return cg_fail(CG_ERR_VALUE, "%lld results are too many for one reduction", plan.results);
    if (count_actions(program, CG_DO_RUN) > 0) {
        variant.own.in_order = true;
        plan.splits = program->shape[0];
        plan.results /= plan.splits;
        grouping.tiles = cg_ceil_div(plan.results, grouping.threads / grouping.team);
    } else if (plan.splits > 1) {
        launch->scratch_bytes = plan.splits * results * count_actions(program, CG_DO_REDUCE) *
                                CG_MOST_ACCUMULATOR_BYTES;
        cg_point_at(launch, offsetof(cg_reduce_plan, partials), CG_SLOT_SCRATCH);
        cg_point_at(launch, offsetof(cg_reduce_plan, tickets), CG_SLOT_TICKETS);
    }
    const cg_grid grid = {(uint32_t)(grouping.tiles * grouping.splits), (uint32_t)grouping.threads};
    return cg_pack(launch, program, &variant, grid, &plan, sizeof plan);
}
