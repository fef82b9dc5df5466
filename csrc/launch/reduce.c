/* Plans reductions. For floats, everything that decides the order of operations (the template,
 * the lanes, the shape of a block and the splits) follows from the cg_reduction, the two counts
 * and the device alone. */
#include <string.h>

#include "base/integers.h"
#include "launch/fused.h"
#include "launch/launch.h"

enum {
    SHORT_ROW_BYTES = 32, /* One sector: a thread takes such a row alone. */
    LEAST_GROUPS = 4,     /* Of lanes, for one thread of a team. */
    MOST_COLUMN_LANES = 8,
    MOST_SPLITS = 4096,
    MOST_ACC_BYTES = 32,
};

/* What suits the device. */
typedef struct occupancy {
    int64_t threads; /* Enough to fill it. */
    int64_t least;   /* Turns of its loop that are worth a thread. */
    int64_t most;    /* Turns for one thread, for accuracy, and on the host for the cache. */
} occupancy;

typedef struct division {
    int shift, threads;
    int64_t tiles, splits;
    int64_t hop; /* Items that a block takes in one turn. */
} division;

static occupancy
occupancy_of(const cg_device *device)
{
    if (device->is_host)
        return (occupancy){(int64_t)device->processors * CG_THREADS, 32, 128};
    return (occupancy){(int64_t)device->processors * 1024, 8, 256};
}

static int64_t
count_splits(const division *d, const occupancy *device, int64_t length)
{
    const int64_t turns = cg_ceil_div(length, d->hop);
    const int64_t to_fill = device->threads / (d->tiles * d->threads);

    if (d->tiles > CG_STREAM_TICKETS)
        return 1;
    return cg_clamp(cg_max(cg_min(to_fill, turns / device->least), turns / device->most), 1,
                    MOST_SPLITS);
}

static division
divide_rows(const occupancy *device, int64_t results, int64_t length, int lanes, bool on_host)
{
    const int64_t groups = cg_ceil_div(length, lanes);
    const int most = (int)cg_min(cg_ceil_log2(CG_THREADS), cg_ceil_log2(groups));
    division d = {.shift =
                      cg_ceil_log2(cg_ceil_div(groups, on_host ? device->most : device->least))};

    if (!on_host) {
        /* A team reads whole sectors, unless its threads would then do little but start and end. */
        d.shift = (int)cg_max(d.shift, cg_min(2, cg_ceil_log2(cg_ceil_div(groups, LEAST_GROUPS))));
        while (results << d.shift < device->threads && d.shift < most)
            d.shift++;
    }
    d.shift = (int)cg_min(d.shift, most);
    d.threads = 1 << cg_clamp(d.shift + cg_ceil_log2(results), 5, cg_ceil_log2(CG_THREADS));
    d.tiles = cg_ceil_div(results, d.threads >> d.shift);
    d.hop = (int64_t)lanes << d.shift;
    d.splits = 1 << d.shift == CG_THREADS ? count_splits(&d, device, length) : 1;
    return d;
}

/* With `alone`, one thread takes all the items of a result, in order. */
static division
divide_columns(const occupancy *device, int64_t results, int64_t length, int64_t run, int lanes,
               bool alone)
{
    const int64_t groups = cg_ceil_div(results, lanes);
    const int all = cg_ceil_log2(CG_THREADS), needed = (int)cg_min(all, cg_ceil_log2(groups));
    int wide = alone ? needed : (int)cg_min(all, cg_ceil_log2(cg_ceil_div(run, lanes)));

    /* Wide enough that each thread has items to take, and then narrow enough to fill the device,
     * while rows of a block stay long enough for the memory. */
    while (wide < needed && device->least << (all - wide) > length)
        wide++;
    while (!alone && wide > (groups >= 1024 ? 5 : 3) &&
           cg_ceil_div(groups, 1 << wide) * CG_THREADS < device->threads &&
           2 * device->least << (all - wide) <= length)
        wide--;

    const int high = alone ? 0 : (int)cg_min(all - wide, cg_ceil_log2(length));
    division d = {.shift = (int)cg_max(wide, 5 - high), .hop = 1 << high};
    d.threads = 1 << (d.shift + high);
    d.tiles = cg_ceil_div(groups, 1 << d.shift);
    d.splits = alone ? 1 : count_splits(&d, device, length);
    return d;
}

static int
choose_chunks(const cg_program *program, const cg_traffic *traffic, int lanes)
{
    const int work = lanes * program->work, loads = (int)cg_max(1, traffic->loads) * lanes;

    if (work <= 64 && loads <= 8)
        return 4;
    return work <= 256 && loads <= 16 ? 2 : 1;
}

static cg_status
pack_items(const cg_reduction *reduction, bool in_order, cg_reduce_plan *plan)
{
    const cg_scalar divisor = cg_scalar_float(reduction->divisor);
    cg_bits bits = {{0}};

    if (!in_order && (reduction->reducer == CG_REDUCE_FOLD || reduction->reducer == CG_REDUCE_MEAN))
        bits = cg_op_neutral(reduction->op, reduction->item);
    memcpy(plan->neutral, &bits, sizeof bits);
    CG_TRY(cg_scalar_pack(&divisor, reduction->item, &bits));
    memcpy(plan->divisor, &bits, sizeof bits);
    return CG_OK;
}

cg_status
cg_launch_reduce(cg_stream *stream, cg_program *program, const cg_reduction *reduction,
                 cg_buffer *out, void *mapped)
{
    const int kept = reduction->kept;
    const int64_t results = cg_shape_size(kept, program->shape);
    const int64_t length = cg_shape_size(program->ndim - kept, program->shape + kept);
    const bool in_order = reduction->reducer == CG_REDUCE_FOLD &&
                          !(cg_ops[reduction->op].flags & CG_OP_IS_REORDERABLE);
    const bool alone = in_order || (results > 1 && reduction->run == 1 &&
                                    length * reduction->itemsize <= SHORT_ROW_BYTES);
    const bool columns = alone || reduction->run > 1;
    cg_variant variant = {
        .template = columns ? CG_TEMPLATE_REDUCE_COLUMNS : CG_TEMPLATE_REDUCE_ROWS,
        .reduces = true,
        .reducer = (uint8_t)reduction->reducer,
        .op = (uint16_t)reduction->op,
        .item = (uint8_t)reduction->item,
        .result = (uint8_t)reduction->result,
        .in_order = in_order,
        .skips_nan = reduction->skips_nan,
    };

    cg_settle_axes(program, kept, columns, &variant);
    const cg_traffic traffic = cg_traffic_of(program, &variant);
    const bool exact = !cg_is_inexact(reduction->item) && traffic.loads > 0;
    int lanes = (int)cg_min(exact ? cg_choose_lanes(program, &traffic) : 16 / reduction->itemsize,
                            (exact ? 64 : 32) / cg_max(4, cg_itemsize(reduction->item)));
    /* Each lane is merged by itself, and one beyond the last result repeats the first's loads. */
    while (columns && (lanes > MOST_COLUMN_LANES || (lanes > 2 && lanes >= 2 * results)))
        lanes /= 2;
    variant.lanes = (uint8_t)lanes;
    variant.chunks = (uint8_t)choose_chunks(program, &traffic, lanes);
    variant.vectors = lanes > 1 && !(columns && traffic.scattered);
    variant.wide = cg_is_wide(program);

    const occupancy device = occupancy_of(stream->device);
    const division d = columns
                           ? divide_columns(&device, results, length, reduction->run, lanes, alone)
                           : divide_rows(&device, results, length, lanes, stream->device->is_host);
    cg_reduce_plan plan = {
        .results = results,
        .length = length,
        .shift = d.shift,
        .tiles = cg_divisor_of(d.tiles, variant.wide),
        .span = cg_ceil_div(cg_ceil_div(length, d.splits), d.hop) * d.hop,
        .out = out->data,
        .mapped = mapped,
        .tickets = stream->tickets,
    };
    plan.splits = cg_ceil_div(length, plan.span);
    if (d.tiles * plan.splits > INT32_MAX)
        return cg_fail(CG_ERR_VALUE, "%lld results are too many for one reduction", plan.results);
    CG_TRY(pack_items(reduction, in_order, &plan));
    CG_TRY(cg_buffer_use(out, stream, true));

    cg_buffer *partials = NULL;
    if (plan.splits > 1) {
        CG_TRY(cg_buffer_new(stream, (size_t)(plan.splits * results * MOST_ACC_BYTES), &partials));
        plan.partials = partials->data;
    }
    const cg_grid grid = {(uint32_t)(d.tiles * plan.splits), (uint32_t)d.threads};
    cg_status status = partials ? cg_buffer_use(partials, stream, true) : CG_OK;
    if (status == CG_OK)
        status = cg_launch_fused(stream, program, &variant, grid, &plan, sizeof plan);
    cg_buffer_release(partials);
    return status;
}
