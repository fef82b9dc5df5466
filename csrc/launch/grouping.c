#include "launch/grouping.h"

#include "base/integers.h"
#include "runtime/stream.h"
#include "templates/plans.h"

enum {
    SHORT_ROW_BYTES = 32, /* One sector: a thread takes such a row alone. */
    LEAST_GROUPS = 4,     /* Of lanes, for one thread of a team. */
    MOST_COLUMN_LANES = 8,
    MOST_SPLITS = 4096,
    RESIDENT_TURNS = 8, /* Groups of lanes that a thread can hold, */
    EASY_TURNS = 5,     /* and hold with registers to spare. */
    /* With all of a multiprocessor's registers it holds more, if rows are enough to keep each busy.
     */
    MOST_TURNS = CG_HOST_TURNS,
    MANY_ROWS = 1024,
};

/* What suits the device. */
typedef struct occupancy {
    int64_t threads; /* Enough to fill it. */
    int64_t least;   /* Turns of its loop that are worth a thread, */
    int64_t fewest;  /* and that are worth one while the device is nearly idle. */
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
        return (occupancy){(int64_t)device->processors * CG_THREADS, 32, 32, 128};
    return (occupancy){(int64_t)device->processors * 1024, 8, 2, 256};
}

/* `team` threads share a result. Where few blocks would work, each waits for its turns one after
 * another, so they are split further: as far as the team merges the splits in one turn. */
static int64_t
count_splits(const division *d, const occupancy *device, int64_t length, int64_t team)
{
    const int64_t turns = cg_ceil_div(length, d->hop);
    const int64_t to_fill = device->threads / (d->tiles * d->threads);
    int64_t splits = cg_max(cg_min(to_fill, turns / device->least), turns / device->most);

    if (d->tiles > CG_STREAM_TICKETS)
        return 1;
    if (turns > device->least)
        splits = cg_max(splits, cg_min(cg_min(turns / device->fewest, team), to_fill / 4));
    return cg_clamp(splits, 1, MOST_SPLITS);
}

static bool
is_resident(int64_t results, int64_t length, int lanes)
{
    return length <=
           (int64_t)CG_THREADS * lanes * (results < MANY_ROWS ? RESIDENT_TURNS : MOST_TURNS);
}

static division
divide_rows(const occupancy *device, int64_t results, int64_t length, int lanes, bool on_host)
{
    const int64_t groups = cg_ceil_div(length, lanes);
    const int most = (int)cg_min(cg_ceil_log2(CG_THREADS), cg_ceil_log2(groups));
    const bool fits = is_resident(results, length, lanes);
    const int64_t turns = on_host ? (fits ? CG_HOST_TURNS : device->most)
                          : fits  ? EASY_TURNS
                                  : device->least;
    division d = {.shift = cg_ceil_log2(cg_ceil_div(groups, turns))};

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
    d.splits =
        1 << d.shift == CG_THREADS && !fits ? count_splits(&d, device, length, CG_THREADS) : 1;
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
    d.splits = alone ? 1 : count_splits(&d, device, length, d.hop);
    return d;
}

/* Whether one thread takes all the items of a result, in order. */
static bool
is_alone(const cg_reduction *reduction, int64_t results, int64_t length)
{
    return cg_is_in_order(reduction) ||
           (results > 1 && reduction->run == 1 && length * reduction->itemsize <= SHORT_ROW_BYTES);
}

static int
usual_lanes(const cg_reduction *reduction)
{
    if (reduction->spaced && reduction->run == 1)
        return 1;
    return (int)cg_min(16 / reduction->itemsize, 32 / cg_max(4, cg_itemsize(reduction->item)));
}

cg_grouping
cg_grouping_of(const cg_device *device, const cg_reduction *reduction, int64_t results,
               int64_t length, int lanes)
{
    const bool alone = is_alone(reduction, results, length);
    const occupancy wanted = occupancy_of(device);
    cg_grouping grouping = {.columns = alone || reduction->run > 1,
                            .in_order = cg_is_in_order(reduction),
                            .lanes = lanes > 0 ? lanes : usual_lanes(reduction)};

    /* Each lane is merged by itself, and one beyond the last result repeats the first's loads. */
    while (grouping.columns && (grouping.lanes > MOST_COLUMN_LANES ||
                                (grouping.lanes > 2 && grouping.lanes >= 2 * results)))
        grouping.lanes /= 2;

    const division d =
        grouping.columns
            ? divide_columns(&wanted, results, length, reduction->run, grouping.lanes, alone)
            : divide_rows(&wanted, results, length, grouping.lanes, device->is_host);
    grouping.shift = d.shift;
    grouping.threads = d.threads;
    grouping.tiles = d.tiles;
    grouping.team = grouping.columns ? d.threads >> d.shift : 1 << d.shift;
    grouping.span = cg_ceil_div(cg_ceil_div(length, d.splits), d.hop) * d.hop;
    grouping.splits = cg_ceil_div(length, grouping.span);
    return grouping;
}

bool
cg_groupings_agree(const cg_grouping *a, const cg_grouping *b)
{
    return a->columns == b->columns && a->team == b->team && a->span == b->span &&
           (a->columns || a->lanes == b->lanes);
}

bool
cg_order_matters(const cg_reduction *reduction)
{
    return cg_is_inexact(reduction->item) && reduction->reducer != CG_REDUCE_ARGMIN &&
           reduction->reducer != CG_REDUCE_ARGMAX;
}

bool
cg_row_fits(const cg_reduction *reduction, int64_t results, int64_t length)
{
    return reduction->run == 1 && !is_alone(reduction, results, length) &&
           is_resident(results, length, usual_lanes(reduction));
}

int64_t
cg_row_items(const cg_reduction *reduction, int64_t length)
{
    return cg_min(length,
                  cg_max((int64_t)EASY_TURNS * usual_lanes(reduction), length / CG_THREADS));
}

int64_t
cg_rows_in_a_wave(const cg_device *device, cg_dtype dtype, int64_t results, int64_t length)
{
    const cg_reduction sum = {
        .op = CG_OP_ADD, .item = dtype, .itemsize = cg_itemsize(dtype), .run = 1};
    const cg_grouping grouping = cg_grouping_of(device, &sum, results, length, 0);
    const int blocks =
        CG_RESIDENT_BLOCKS(cg_ceil_div(length, (int64_t)grouping.team * grouping.lanes), true);

    return device->is_host ? 1 : (int64_t)device->processors * blocks * CG_THREADS / grouping.team;
}

int
cg_accumulator_bytes(const cg_reduction *reduction)
{
    const int item = (int)cg_max(4, cg_itemsize(reduction->item));

    if (reduction->reducer == CG_REDUCE_VAR || reduction->reducer == CG_REDUCE_STD)
        return 4 * item;
    return reduction->skips_nan || reduction->op != CG_OP_ADD ? 2 * item : item;
}
