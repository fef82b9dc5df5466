/* From a draft to the program of a step: drops what is dead, and numbers the rest anew. */
#include <string.h>

#include "array/space.h"
#include "base/integers.h"
#include "schedule/draft.h"

typedef struct lowering {
    cg_planner *p;
    const cg_draft *draft;
    const cg_program *from;
    /* For each of the draft's: first whether it is live, and then its new number. */
    int *instructions, *ports, *guards, *reductions;
    int axes[CG_MAX_DIMS];
} lowering;

/* The vertex whose buffer a store goes to. */
static int
final_slot(const cg_planner *p, int slot)
{
    while (slot >= 0 && p->notes[slot].absorbed_by != CG_NOBODY)
        slot = p->notes[slot].absorbed_by;
    return slot;
}

static bool
is_overwritten(const lowering *l, int index)
{
    const cg_port *port = &l->from->ports[index];

    if (port->slot < 0 || l->p->notes[port->slot].absorbed_by == CG_NOBODY)
        return false;
    for (int i = index + 1; i < l->from->port_count; i++) {
        const cg_port *later = &l->from->ports[i];

        if (later->kind == port->kind && later->offset == port->offset &&
            cg_itemsize(later->dtype) == cg_itemsize(port->dtype) &&
            final_slot(l->p, later->slot) == final_slot(l->p, port->slot) &&
            memcmp(later->strides, port->strides, (size_t)l->from->ndim * sizeof(int64_t)) == 0)
            return true;
    }
    return false;
}

/* Marks what the kernel exists for, and gives whether there is any. */
static bool
mark_purposes(lowering *l)
{
    const cg_program *from = l->from;
    bool any = cg_stores_itself(l->p, l->draft->roots[0]) || l->draft->kind == CG_NODE_SCATTER;

    l->instructions[from->result] = any;
    for (int i = 0; i < from->port_count; i++) {
        const cg_port *port = &from->ports[i];
        const int slot = final_slot(l->p, port->slot);

        if (cg_port_stores(port) && (slot < 0 || l->p->notes[slot].stored) && !is_overwritten(l, i))
            l->ports[i] = l->instructions[port->instruction] = any = true;
    }
    for (int i = 0; i < l->draft->instance_count; i++) {
        const cg_instance *instance = &l->draft->instances[i];

        if (instance->vertex >= 0 && l->p->notes[instance->vertex].checked_in == l->draft->index)
            l->instructions[instance->instruction] = any = true;
    }
    return any;
}

static void
mark_operands(lowering *l)
{
    const cg_program *from = l->from;
    uint64_t ranges = 0;

    for (int i = from->instruction_count - 1; i >= 0; i--) {
        const cg_instruction *instruction = &from->instructions[i];

        /* The template and the axes follow from its reductions, so those stay. */
        l->instructions[i] |= instruction->action == CG_DO_REDUCE;
        if (!l->instructions[i])
            continue;
        for (int k = 0; k < cg_operand_count(instruction); k++)
            l->instructions[instruction->args[k]] = true;
        l->guards[instruction->guard] = true;
        if (instruction->action == CG_DO_SELECT)
            l->guards[instruction->op] = true;
        else if (instruction->action >= CG_DO_REDUCE)
            l->reductions[instruction->op] = true;
        else if (instruction->action == CG_DO_LOAD || instruction->action == CG_DO_GATHER)
            l->ports[instruction->args[instruction->action == CG_DO_GATHER]] = true;
    }
    l->guards[0] = true;
    for (int i = 0; i < from->port_count; i++)
        l->guards[from->ports[i].guard] |= l->ports[i];
    for (int g = 0; g < from->guard_count; g++)
        ranges |= l->guards[g] ? from->guards[g] : 0;
    for (int i = 0, range = 0; i < from->port_count; i++)
        if (from->ports[i].kind == CG_PORT_RANGE)
            l->ports[i] = (int)(ranges >> range++ & 1);
}

/* Turns marks into numbers, or CG_NOBODY, and gives how many are live. */
static int
renumber(int *marks, int count)
{
    int live = 0;

    for (int i = 0; i < count; i++)
        marks[i] = marks[i] ? live++ : CG_NOBODY;
    return live;
}

static void
copy_instructions(const lowering *l, cg_program *to)
{
    const cg_draft *draft = l->draft;

    for (int i = 0, scalars = 0, kept = 0; i < l->from->instruction_count; i++) {
        cg_instruction instruction = l->from->instructions[i];

        scalars += instruction.action == CG_DO_SCALAR;
        if (l->instructions[i] == CG_NOBODY)
            continue;
        for (int k = 0; k < cg_operand_count(&instruction); k++)
            instruction.args[k] = (uint16_t)l->instructions[instruction.args[k]];
        instruction.guard = (uint8_t)l->guards[instruction.guard];
        instruction.phase = (uint8_t)(2 * draft->traits[i].level +
                                      ((draft->traits[i].varies & draft->reduced) != 0));
        if (instruction.action == CG_DO_SCALAR)
            to->scalars[kept++] = l->from->scalars[scalars - 1];
        else if (instruction.action == CG_DO_SELECT)
            instruction.op = (uint16_t)l->guards[instruction.op];
        else if (instruction.action >= CG_DO_REDUCE)
            instruction.op = (uint16_t)l->reductions[instruction.op];
        else if (instruction.action == CG_DO_LOAD)
            instruction.args[0] = (uint16_t)l->ports[instruction.args[0]];
        else if (instruction.action == CG_DO_GATHER)
            instruction.args[1] = (uint16_t)l->ports[instruction.args[1]];
        to->instructions[l->instructions[i]] = instruction;
    }
}

static void
copy_ports(const lowering *l, cg_bump *memory, cg_program *to)
{
    const cg_program *from = l->from;

    for (int i = 0, range = 0, kept = 0; i < from->port_count; i++) {
        cg_port port = from->ports[i];

        range += port.kind == CG_PORT_RANGE;
        if (l->ports[i] == CG_NOBODY)
            continue;
        if (port.kind == CG_PORT_RANGE) {
            for (int g = 0; g < from->guard_count; g++)
                if (l->guards[g] != CG_NOBODY)
                    to->guards[l->guards[g]] |= (from->guards[g] >> (range - 1) & 1) << kept;
            kept++;
        } else {
            port.instruction = l->instructions[port.instruction];
        }
        port.guard = l->guards[port.guard];
        port.slot = final_slot(l->p, port.slot);
        port.misalignment = port.slot >= 0 ? l->p->vertices[port.slot].misalignment : 0;
        port.strides = CG_NEW_ARRAY(memory, int64_t, from->ndim + 1);
        for (int d = 0; d < from->ndim; d++)
            port.strides[d] = from->ports[i].strides[l->axes[d]];
        to->ports[l->ports[i]] = port;
        if (cg_port_stores(&port) && l->instructions[from->result] == CG_NOBODY)
            to->result = port.instruction;
    }
}

/* The ports of a stencil overlap, and together read no more than their buffer. */
static void
count_traffic(const lowering *l, cg_bump *memory, cg_step *step)
{
    int64_t *left = CG_NEW_ARRAY(l->p->bump, int64_t, l->from->port_count);

    step->reads = CG_NEW_ARRAY(memory, int, step->program.port_count);
    for (int i = 0; i < l->from->port_count; i++) {
        const cg_port *port = &l->from->ports[i];
        const int64_t bytes = l->draft->elements[i] * cg_itemsize(port->dtype);
        int k = 0;

        if (l->ports[i] == CG_NOBODY || port->slot < 0)
            continue;
        if (cg_port_stores(port)) {
            step->bytes += bytes;
            continue;
        }
        while (k < step->read_count && step->reads[k] != port->slot)
            k++;
        if (k == step->read_count) {
            step->reads[step->read_count++] = port->slot;
            left[k] = l->p->vertices[port->slot].bytes;
            l->p->notes[port->slot].stored = true;
        }
        step->bytes += cg_min(bytes, left[k]);
        left[k] -= cg_min(bytes, left[k]);
    }
}

bool
cg_lower(cg_planner *p, const cg_draft *draft, cg_bump *memory, cg_step *step)
{
    const cg_program *from = &draft->program;
    cg_program *to = &step->program;
    lowering l = {p,
                  draft,
                  from,
                  CG_NEW_ARRAY(p->bump, int, from->instruction_count),
                  CG_NEW_ARRAY(p->bump, int, from->port_count),
                  CG_NEW_ARRAY(p->bump, int, from->guard_count),
                  CG_NEW_ARRAY(p->bump, int, from->reduction_count),
                  {0}};

    if (!mark_purposes(&l))
        return false;
    mark_operands(&l);
    *to = (cg_program){
        .ndim = from->ndim,
        .instruction_count = renumber(l.instructions, from->instruction_count),
        .port_count = renumber(l.ports, from->port_count),
        .guard_count = renumber(l.guards, from->guard_count),
        .reduction_count = renumber(l.reductions, from->reduction_count),
        .result = (int)cg_max(0, l.instructions[from->result]),
        .work = from->work,
    };
    to->instructions = CG_NEW_ARRAY(memory, cg_instruction, to->instruction_count);
    to->ports = CG_NEW_ARRAY(memory, cg_port, to->port_count);
    to->guards = CG_NEW_ARRAY(memory, uint64_t, to->guard_count);
    to->reductions = CG_NEW_ARRAY(memory, const cg_reduction *, to->reduction_count);
    to->scalars = CG_NEW_ARRAY(memory, int, draft->scalar_count);
    for (int r = 0; r < from->reduction_count; r++)
        if (l.reductions[r] != CG_NOBODY)
            to->reductions[l.reductions[r]] =
                cg_bump_copy(memory, from->reductions[r], sizeof(cg_reduction));

    for (int d = 0; d < from->ndim; d++)
        l.axes[d] = d;
    if (draft->reduced != 0)
        cg_sort_axes(from->ndim, draft->order->strides, l.axes);
    for (int d = 0; d < from->ndim; d++)
        to->shape[d] = draft->space->shape[l.axes[d]];
    copy_instructions(&l, to);
    copy_ports(&l, memory, to);
    count_traffic(&l, memory, step);
    return true;
}

cg_status
cg_prepare_step(cg_planner *p, const cg_draft *draft, cg_bump *memory, cg_step *step)
{
    const int root = draft->kind == CG_NODE_REDUCE ? draft->leader : draft->roots[0];
    const cg_vertex *vertex = &p->vertices[root];
    const cg_detail *detail = cg_detail_at(p->graph, vertex);
    cg_program program = step->program;
    cg_launch *launch = &step->launch;

    *launch = (cg_launch){.memory = memory, .device = p->terms.device};
    if (draft->kind == CG_NODE_MAP) {
        const bool for_gpu = !p->terms.device->is_host || cg_is_eager(p);

        return cg_prepare_map(launch, &program, for_gpu,
                              for_gpu && 2 * draft->space->size >= p->terms.small_bytes);
    }
    if (draft->kind == CG_NODE_SCATTER)
        return cg_prepare_scatter(launch, &program, &detail->scattering, root,
                                  vertex->edges[CG_TARGET].offset);
    if (draft->kind == CG_NODE_SCAN) {
        step->bytes += draft->chained == 0 ? vertex->bytes : 0;
        return cg_prepare_scan(launch, &program, &detail->reduction, root);
    }
    return cg_prepare_reduce(launch, &program, &detail->reduction,
                             program.ndim - __builtin_popcount(draft->reduced), draft->resident);
}
