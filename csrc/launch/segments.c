/* Plans ufunc.reduceat, from the average length of a segment. */
#include "base/integers.h"
#include "launch/fused.h"
#include "launch/launch.h"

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

cg_status
cg_launch_segments(cg_stream *stream, cg_program *program, const cg_reduction *fold,
                   const cg_segments *segments)
{
    cg_variant variant = cg_variant_of_scan(fold);
    const int64_t items =
        segments->joins ? segments->pieces : fold->length / segments->count / segments->pieces;
    const bool alone = variant.in_order || (fold->run >= LEAST_RUN && !segments->joins);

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
    return cg_launch_fused(stream, program, &variant, (cg_grid){(uint32_t)blocks, CG_THREADS},
                           &plan, sizeof plan);
}
