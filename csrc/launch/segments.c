/* Plans ufunc.reduceat, from the average length of a segment. */
#include "base/integers.h"
#include "launch/fused.h"

enum {
    LEAST_RUN = 8, /* Columns, for threads that take one each to share sectors. */
    TURNS = 8,     /* Items for each thread of a team. */
    LEAST_PIECE_TURNS = 32,
};

int64_t
cg_count_pieces(const cg_device *device, const cg_reduction *fold, int64_t results,
                int64_t segments)
{
    const int64_t team = fold->run >= LEAST_RUN ? 1 : CG_THREADS;
    const int64_t wanted = (int64_t)device->processors * 4096 / team / results;

    /* The totals of pieces are stored as items, whose range a product might leave. */
    if (!(cg_ops[fold->op].flags & CG_OP_IS_REORDERABLE) ||
        cg_op_folds_scaled(fold->op, fold->item))
        return 1;
    return cg_max(1, cg_min(wanted, fold->length / segments / (team * LEAST_PIECE_TURNS)));
}

static cg_status
prepare_segments(cg_launch *launch, cg_program *program, const cg_reduction *fold,
                 const cg_segments *segments)
{
    cg_variant variant = {.own = cg_reducer_recipe_of(fold)};
    const int64_t items =
        segments->joins ? segments->pieces : fold->length / segments->count / segments->pieces;
    const bool alone = variant.own.in_order || (fold->run >= LEAST_RUN && !segments->joins);

    cg_settle_axes(program, 0, false, &variant);
    variant.template = CG_TEMPLATE_FOLD_SEGMENTS;
    variant.wide = cg_is_wide(program) || segments->results >= cg_wide_threshold ||
                   fold->length >= cg_wide_threshold;
    variant.lanes = 1;
    variant.chunks = 4;

    const cg_segments_plan plan = {
        .results = segments->results,
        .length = fold->length,
        .columns = cg_divisor_of(fold->run, variant.wide),
        .pieces = cg_divisor_of(segments->pieces, variant.wide),
        .segments = cg_divisor_of(segments->count, variant.wide),
        .shift = alone ? 0 : cg_min(cg_ceil_log2(items / TURNS), CG_THREADS_SHIFT),
        .shares = !alone,
        .joins = segments->joins,
        .starts = (const long long *)segments->starts,
        .out = segments->out,
    };
    const int64_t blocks = cg_ceil_div(plan.results, CG_THREADS >> plan.shift);
    if (blocks > INT32_MAX)
        return cg_fail(CG_ERR_VALUE, "%lld results are too many for one reduceat", plan.results);
    return cg_pack(launch, program, &variant, (cg_grid){(uint32_t)blocks, CG_THREADS}, &plan,
                   sizeof plan);
}

static __attribute__((noinline)) cg_status
prepare_or_escape(cg_launch *launch, cg_program *program, const cg_reduction *fold,
                  const cg_segments *segments)
{
    jmp_buf escape;

    launch->memory->escape = &escape;
    if (setjmp(escape) != 0) {
        launch->memory->escape = NULL;
        return cg_fail_host_memory();
    }

    const cg_status status = prepare_segments(launch, program, fold, segments);
    launch->memory->escape = NULL;
    return status;
}

cg_status
cg_launch_segments(cg_stream *stream, const cg_layout *layout, const char *data,
                   const cg_reduction *fold, const cg_segments *segments)
{
    int64_t strides[CG_MAX_DIMS + 1];
    cg_port port = {CG_PORT_LOAD, layout->dtype, .slot = CG_SLOT_NONE,
                    .offset = (int64_t)(intptr_t)data, .strides = strides};
    cg_instruction read[] = {{CG_DO_LOAD, .dtype = (uint8_t)layout->dtype},
                             {CG_DO_CAST, .dtype = (uint8_t)fold->item}};
    cg_program program = {.instruction_count = 2,
                          .port_count = 1,
                          .guard_count = 1,
                          .result = 1,
                          .instructions = read,
                          .ports = &port,
                          .guards = &(uint64_t){0}};
    cg_bump memory = {0};
    cg_launch launch = {.memory = &memory, .device = stream->device};
    const cg_kernel *kernel;

    for (int d = 0; d < layout->ndim; d++) {
        program.shape[program.ndim] = layout->shape[d];
        strides[program.ndim] = layout->strides[d];
        program.ndim += layout->shape[d] != 1;
    }

    cg_status status = prepare_or_escape(&launch, &program, fold, segments);
    if (status == CG_OK && (kernel = cg_recipe_find(stream->device, launch.recipe)) != NULL)
        status = cg_kernel_launch(kernel, stream, launch.grid, launch.words,
                                  (size_t)launch.word_count * sizeof(uint64_t));
    else if (status == CG_OK &&
             (status = cg_recipes_build(stream->device, &launch.recipe, 1)) == CG_OK)
        status = CG_RETRY;
    cg_bump_free(&memory);
    return status;
}
