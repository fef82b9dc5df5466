/* The policy of time tiling: how many stages a kernel gets, and the shape of its tiles. More stages
 * save more traffic, but widen the halo, whose cells are computed by several blocks. */
#include "schedule/tiling.h"

#include <math.h>
#include <string.h>

#include "base/integers.h"
#include "templates/plans.h"

enum {
    MOST_SHARED_BYTES = 48 << 10,
    MOST_HELD_BYTES = 256, /* In a thread's registers. */
    MOST_UNROLLED = 3000,  /* Instructions, for all of a thread's cells. */
    LEAST_TRAFFIC = 20,    /* Of a step, in multiples of cg_terms.small_bytes. */
    SLOWNESS_AT_THE_SEAM = 4,
    TILED_WORK_PER_BYTE = 9,
    ADDRESS_WORK = 20, /* The most that a step spends on positions, which a tile's cells do not. */
};

/* What the stages take, for one cell. */
typedef struct demand {
    int shared_bytes, held_bytes; /* At the stage that has most. */
    int instructions;             /* Outside thin boxes. */
    double work;
    double bytes; /* Of memory. */
    int farthest; /* The longest shift. */
} demand;

static bool
is_shifted(const cg_tiling *tiling, const cg_link *link)
{
    for (int d = 0; d < tiling->stencil.ndim; d++)
        if (cg_shift_of(tiling, link, d) != 0)
            return true;
    return false;
}

/* Whether a stage from `first` to before `end` reads a store; with `shifted`, at another cell. */
static bool
is_read(const cg_tiling *tiling, int source, int store, int first, int end, bool shifted)
{
    for (const cg_stage *stage = tiling->stages + first; stage < tiling->stages + end; stage++)
        for (const cg_link *link = stage->links; link < stage->links + stage->link_count; link++)
            if (link->stage == source && link->store == store &&
                (!shifted || is_shifted(tiling, link)))
                return true;
    return false;
}

static bool
is_thin(const cg_stage *stage, int guard)
{
    for (int d = 0; d < stage->program->ndim; d++)
        if (4 * (stage->boxes[guard]->axes[d].high - stage->boxes[guard]->axes[d].low) <=
            stage->program->shape[d])
            return true;
    return false;
}

/* Arithmetic and the traffic of shared memory and the cache go on side by side. */
static void
add_stage_demand(const cg_tiling *tiling, int s, demand *need)
{
    const cg_stage *stage = &tiling->stages[s];
    int shared = 0, held = 0;
    double arithmetic = 0, traffic = 0;

    for (int source = 0; source <= s; source++) {
        const cg_program *program = tiling->stages[source].program;

        for (int i = 0; i < program->port_count; i++) {
            const int bytes =
                cg_port_stores(&program->ports[i]) ? cg_itemsize(program->ports[i].dtype) : 0;

            if (bytes > 0 && is_read(tiling, source, i, s, s + 1, true))
                shared += bytes;
            if (bytes > 0 &&
                (source == s || is_read(tiling, source, i, s + 1, tiling->count, false)))
                held += (int)cg_max(4, bytes);
        }
    }
    for (int i = 0; i < stage->program->instruction_count; i++) {
        const cg_instruction *it = &stage->program->instructions[i];
        const cg_link *link = it->action == CG_DO_LOAD ? cg_link_at(stage, it->args[0]) : NULL;
        cg_loop loop = {.out = it->dtype};

        if (it->action == CG_DO_SCALAR || is_thin(stage, it->guard))
            continue;
        for (int k = 0; k < cg_operand_count(it); k++)
            loop.in[k] = stage->program->instructions[it->args[k]].dtype;
        need->instructions++;
        arithmetic += it->action == CG_DO_CALL ? cg_op_work(it->op, &loop) : 1;
        if (it->action == CG_DO_LOAD)
            traffic += cg_itemsize(it->dtype) * (link == NULL ? 1 : is_shifted(tiling, link) * 0.6);
    }
    for (int i = 0; i < stage->link_count; i++)
        for (int d = 0; d < tiling->stencil.ndim; d++)
            need->farthest = (int)cg_min(
                CG_THREADS,
                cg_max(need->farthest, cg_magnitude(cg_shift_of(tiling, &stage->links[i], d))));
    need->shared_bytes = (int)cg_max(need->shared_bytes, shared);
    need->held_bytes = (int)cg_max(need->held_bytes, held + 8);
    need->work += fmax(arithmetic, traffic + shared);
}

static double
count_memory_bytes(cg_planner *p, const cg_tiling *tiling, double cells)
{
    double bytes = 0;

    p->stamp++;
    for (const cg_stage *stage = tiling->stages; stage < tiling->stages + tiling->count; stage++) {
        for (int i = 0; i < stage->program->port_count; i++) {
            const cg_port *port = &stage->program->ports[i];

            if (cg_port_stores(port))
                bytes += cg_outlasts(p, tiling, port) * cg_itemsize(port->dtype);
            if (port->kind != CG_PORT_LOAD || port->rare || cg_link_at(stage, i) != NULL ||
                p->notes[port->slot].stamp == p->stamp)
                continue;
            p->notes[port->slot].stamp = p->stamp;
            bytes += fmin((double)p->vertices[port->slot].bytes / cells, cg_itemsize(port->dtype));
        }
    }
    return bytes;
}

/* The stages' own limits leave room for a guard of each one's shape. */
static bool
fits_a_kernel(const cg_planner *p, const cg_tiling *tiling)
{
    int instructions = 0, ports = 0, guards = 0, reductions = 0, words = CG_PLAN_WORDS + 16;

    for (const cg_stage *stage = tiling->stages; stage < tiling->stages + tiling->count; stage++) {
        instructions += stage->program->instruction_count;
        ports += stage->program->port_count + CG_STENCIL_DIMS;
        guards += stage->program->guard_count;
        reductions += stage->program->reduction_count;
        words += p->drafts[stage->index]->words - stage->link_count + 2 * CG_STENCIL_DIMS;
    }
    return instructions <= CG_MAX_INSTRUCTIONS / 2 && ports <= CG_MAX_PORTS &&
           guards <= CG_MAX_GUARDS && reductions == 0 && words <= CG_PARAM_WORDS &&
           cg_count_ranges(p, tiling) <= CG_MAX_RANGES;
}

/* The cells that are computed for each that is kept, or 0 if the halo leaves none. Tiles at the
 * seam of the torus count several times. */
static double
overhead_of(const cg_stencil *stencil)
{
    double computed = 1, inner = 1;

    for (int d = 0; d < stencil->ndim; d++) {
        const int64_t stride = cg_stencil_stride(stencil, d);
        const double tiles = (double)cg_ceil_div(stencil->shape[d], cg_max(1, stride));

        if (stride <= 0)
            return 0;
        computed *= tiles * CG_TILE_EXTENT(stencil->ndim, stencil->width, stencil->lanes, d) /
                    (double)stencil->shape[d];
        inner *= 1 - 1 / tiles;
    }
    return computed * (inner + (1 - inner) * SLOWNESS_AT_THE_SEAM);
}

/* Gives the stencil its best tile, and the overhead of that, or 0 if none will do. */
static double
choose_tile(cg_stencil *stencil, const demand *need)
{
    static const int lanes[] = {8, 6, 4};
    cg_stencil trial = *stencil;
    double least = 0;

    for (size_t i = 0; i < sizeof lanes / sizeof *lanes && least == 0; i++) {
        const int cells = CG_THREADS * (trial.lanes = lanes[i]);

        if (need->held_bytes * trial.lanes > MOST_HELD_BYTES ||
            need->instructions * trial.lanes > MOST_UNROLLED)
            continue;
        for (trial.width = trial.ndim == 3 ? 16 : 32; trial.width <= 128; trial.width *= 2) {
            const int margin = need->farthest * (trial.ndim == 1   ? 1
                                                 : trial.ndim == 2 ? trial.width + 1
                                                                   : CG_THREADS + trial.width + 1);
            const double overhead = overhead_of(&trial);

            if (need->shared_bytes * (cells + 2 * margin) + 32 <= MOST_SHARED_BYTES &&
                overhead > 0 && (least == 0 || overhead < least)) {
                least = overhead;
                *stencil = trial;
            }
        }
    }
    return least;
}

/* The share of the stages' time alone that they take together, or INFINITY. */
static double
weigh(cg_planner *p, cg_tiling *tiling, bool exact)
{
    cg_stencil *stencil = &tiling->stencil;
    const double cells = (double)cg_shape_size(stencil->ndim, stencil->shape);
    demand need = {0};
    double alone = 0;

    for (int s = 0; s < tiling->count; s++) {
        const double before = need.work;

        add_stage_demand(tiling, s, &need);

        const double work = need.work - before;
        alone += fmax((double)tiling->stages[s].bytes / cells,
                      (work + fmin(work / 2, ADDRESS_WORK)) / TILED_WORK_PER_BYTE);
    }
    if (need.farthest > CG_FARTHEST_SHIFT || !fits_a_kernel(p, tiling))
        return INFINITY;
    for (int d = 0; d < stencil->ndim; d++)
        for (int side = 0; side < 2; side++)
            stencil->halo[d][side] = cg_halo_of(tiling, d, side, exact);

    const double overhead = choose_tile(stencil, &need);
    const double compute = need.work * overhead / TILED_WORK_PER_BYTE;
    const double memory = count_memory_bytes(p, tiling, cells) * fmin(1.5, (3 + overhead) / 4);
    return overhead > 0 ? (fmax(compute, memory) + fmin(compute, memory) / 2) / alone : INFINITY;
}

static bool
are_alike(const cg_program *a, const cg_program *b)
{
    return a->instruction_count == b->instruction_count && a->port_count == b->port_count &&
           memcmp(a->instructions, b->instructions,
                  (size_t)a->instruction_count * sizeof(cg_instruction)) == 0;
}

/* The period with which the steps repeat from the first on, and through how many; or 0. */
static int
find_period(const cg_step *steps, int count, int *length)
{
    for (int period = 1; 2 * period <= cg_min(count, CG_MOST_STAGES); period++) {
        for (*length = period; *length < cg_min(count, CG_MOST_STAGES); ++*length)
            if (!are_alike(&steps[*length].program, &steps[*length - period].program))
                break;
        if (*length >= 2 * period)
            return period;
    }
    return 0;
}

/* So that a loop needs few kernels, a tiling takes whole turns, or else ends where a loop begins.
 * Gives the number of steps that it may take, in multiples of *period. */
static int
find_extent(const cg_step *steps, int count, int *period)
{
    int length = 1, run;

    if ((*period = find_period(steps, count, &run)) > 0)
        return run;
    while (length < cg_min(count, CG_MOST_STAGES) &&
           find_period(steps + length, count - length, &run) == 0)
        length++;
    return length;
}

bool
cg_choose_tiling(cg_planner *p, const cg_step *steps, const int *drafts, int count,
                 cg_tiling *tiling)
{
    const bool eager = cg_is_eager(p);
    double best = eager ? INFINITY : CG_TILED_SHARE / 100.0;
    cg_tiling trial = {0};
    int period;

    tiling->count = 0;
    if (count < 2 || p->terms.frugal || p->terms.cautious ||
        steps[0].bytes < LEAST_TRAFFIC * p->terms.small_bytes)
        return false;
    count = (int)cg_min(find_extent(steps, count, &period), eager ? 4 : CG_MOST_STAGES);
    trial.repeats = period > 0;
    for (int s = 0; s < count && cg_add_stage(p, &trial, p->drafts[drafts[s]], &steps[s]); s++) {
        if (s == 0 || (trial.repeats ? (s + 1) % period != 0 : trial.stages[s].link_count == 0))
            continue;

        /* A longer kernel takes longer to compile, so it must be clearly better. */
        const double share = weigh(p, &trial, false);
        if (share < (eager ? INFINITY : 0.96 * best)) {
            best = share;
            *tiling = trial;
        }
    }
    if (tiling->count > 0 && !(weigh(p, tiling, true) < (eager ? INFINITY : 1)))
        tiling->count = 0;
    return tiling->count > 0;
}
