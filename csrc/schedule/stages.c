/* Joins the programs of a tiling's stages into one. Links become CG_DO_NEAR, and only the stores
 * that outlast the kernel keep their ports. */
#include <string.h>

#include "base/integers.h"
#include "schedule/tiling.h"

typedef struct joining {
    cg_planner *p;
    const cg_tiling *tiling;
    cg_bump *memory;
    cg_step *step;
    cg_range *ranges;
    int range_count, scalar_count;
    int starts[CG_MOST_STAGES]; /* The first instruction of each stage. */
} joining;

/* A bit for each range that bounds the box inside the torus, of the first 64. */
static uint64_t
ranges_of(joining *j, const cg_box *box)
{
    uint64_t bits = 0;

    for (int d = 0; d < box->ndim; d++) {
        const cg_interval holds = box->axes[d];
        int i = 0;

        if (holds.high - holds.low == j->tiling->stencil.shape[d])
            continue;
        while (i < j->range_count &&
               (j->ranges[i].axis != d || j->ranges[i].holds.low != holds.low ||
                j->ranges[i].holds.high != holds.high))
            i++;
        if (i == j->range_count)
            *CG_APPEND(j->p->bump, j->ranges, j->range_count) = (cg_range){d, holds};
        bits |= i < CG_MAX_RANGES ? (uint64_t)1 << i : 0;
    }
    return bits;
}

int
cg_count_ranges(const cg_planner *p, const cg_tiling *tiling)
{
    joining j = {.p = (cg_planner *)p, .tiling = tiling};

    for (const cg_stage *stage = tiling->stages; stage < tiling->stages + tiling->count; stage++)
        for (int g = 0; g < stage->program->guard_count; g++)
            ranges_of(&j, stage->boxes[g]);
    return j.range_count;
}

/* A stage may be smaller than the torus, so even its guard 0 may be a real one here. */
static uint8_t
guard_of(joining *j, const cg_stage *stage, int guard)
{
    cg_program *to = &j->step->program;
    const uint64_t ranges = ranges_of(j, stage->boxes[guard]);
    int g = 0;

    while (g < to->guard_count && to->guards[g] != ranges)
        g++;
    if (g == to->guard_count)
        *CG_APPEND(j->memory, to->guards, to->guard_count) = ranges;
    return (uint8_t)g;
}

static uint16_t
add_port(joining *j, int s, int index)
{
    const cg_stage *stage = &j->tiling->stages[s];
    cg_program *to = &j->step->program;
    cg_port port = stage->program->ports[index];

    port.instruction += j->starts[s];
    port.guard = guard_of(j, stage, port.guard);
    *CG_APPEND(j->memory, to->ports, to->port_count) = port;
    return (uint16_t)(to->port_count - 1);
}

static void
add_read(joining *j, int slot, int64_t bytes)
{
    cg_step *step = j->step;

    for (int i = 0; i < step->read_count; i++)
        if (step->reads[i] == slot)
            return;
    *CG_APPEND(j->memory, step->reads, step->read_count) = slot;
    step->bytes += cg_min(bytes, j->p->vertices[slot].bytes);
}

static cg_instruction
joined_load(joining *j, int s, cg_instruction load)
{
    const cg_stage *stage = &j->tiling->stages[s];
    const cg_port *port = &stage->program->ports[load.args[0]];
    const cg_link *link = cg_link_at(stage, load.args[0]);
    int shift[CG_STENCIL_DIMS] = {0};

    if (link == NULL) {
        int64_t bytes = cg_itemsize(port->dtype);

        /* The loads of a stencil together read all of their array. */
        for (int d = 0; d < stage->program->ndim; d++)
            bytes *= port->strides[d] != 0 ? stage->program->shape[d] : 1;
        if (port->kind == CG_PORT_LOAD)
            add_read(j, port->slot, bytes);
        load.guard = guard_of(j, stage, load.guard);
        load.args[0] = add_port(j, s, load.args[0]);
        return load;
    }
    for (int d = 0; d < stage->program->ndim; d++)
        shift[d] = (int)cg_shift_of(j->tiling, link, d);

    const int source = j->tiling->stages[link->stage].program->ports[link->store].instruction;
    return (cg_instruction){
        CG_DO_NEAR, load.dtype, port->rare ? guard_of(j, stage, load.guard) : 0,
        .args = {(uint16_t)(j->starts[link->stage] + source), cg_pack_shift(shift)}};
}

static void
add_stage(joining *j, int s)
{
    const cg_stage *stage = &j->tiling->stages[s];
    const cg_program *from = stage->program;
    cg_program *to = &j->step->program;

    j->starts[s] = to->instruction_count;
    for (int i = 0, scalars = 0; i < from->instruction_count; i++) {
        cg_instruction it = from->instructions[i];

        for (int k = 0; k < cg_operand_count(&it); k++)
            it.args[k] = (uint16_t)(it.args[k] + j->starts[s]);
        if (it.action == CG_DO_LOAD)
            it = joined_load(j, s, it);
        else if (it.guard != 0)
            it.guard = guard_of(j, stage, it.guard);
        if (it.action == CG_DO_SELECT)
            it.op = guard_of(j, stage, it.op);
        if (it.action == CG_DO_SCALAR)
            *CG_APPEND(j->memory, to->scalars, j->scalar_count) = from->scalars[scalars++];
        it.phase = (uint8_t)s;
        *CG_APPEND(j->memory, to->instructions, to->instruction_count) = it;
    }
    for (int i = 0; i < from->port_count; i++) {
        if (cg_port_stores(&from->ports[i]) && cg_outlasts(j->p, j->tiling, &from->ports[i])) {
            add_port(j, s, i);
            j->step->bytes +=
                cg_shape_size(from->ndim, from->shape) * cg_itemsize(from->ports[i].dtype);
        }
    }
    to->result = j->starts[s] + from->result;
    to->work += from->work;
}

void
cg_join_stages(cg_planner *p, const cg_tiling *tiling, cg_bump *memory, cg_step *step)
{
    joining j = {.p = p, .tiling = tiling, .memory = memory, .step = step};
    cg_program *to = &step->program;

    *step = (cg_step){.program.ndim = tiling->stencil.ndim, .repeats = tiling->repeats};
    memcpy(to->shape, tiling->stencil.shape, sizeof tiling->stencil.shape);
    *CG_APPEND(memory, to->guards, to->guard_count) = 0;
    for (int s = 0; s < tiling->count; s++)
        add_stage(&j, s);
    for (const cg_range *range = j.ranges; range < j.ranges + j.range_count; range++) {
        const cg_port port = {.kind = CG_PORT_RANGE,
                              .slot = CG_SLOT_NONE,
                              .offset = -range->holds.low,
                              .limit = range->holds.high - range->holds.low,
                              .strides = CG_NEW_ARRAY(memory, int64_t, to->ndim + 1)};

        port.strides[range->axis] = 1;
        *CG_APPEND(memory, to->ports, to->port_count) = port;
    }
}
