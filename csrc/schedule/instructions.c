/* Appends to the program of a draft, within the limits of a kernel. */
#include <string.h>

#include "base/integers.h"
#include "schedule/draft.h"

int
cg_refuse(cg_attempt *a, int blocker)
{
    if (!a->refused)
        a->blocker = blocker;
    a->refused = true;
    return CG_NOBODY;
}

/* When room runs out, the largest part that did fit gets a step of its own. */
static int
overflow(cg_attempt *a)
{
    return cg_refuse(a, a->largest);
}

static bool
take_words(cg_attempt *a, int words)
{
    a->draft->words += words;
    return a->draft->words + 3 * (a->draft->space->ndim + 1) < CG_PARAM_WORDS - CG_PLAN_WORDS;
}

int
cg_add_instruction(cg_attempt *a, cg_instruction instruction, uint32_t varies)
{
    cg_draft *draft = a->draft;
    cg_program *program = &draft->program;
    cg_trait trait = {.varies = varies};
    int count = program->instruction_count;

    if (a->refused || count == CG_MAX_INSTRUCTIONS ||
        (instruction.action == CG_DO_SCALAR &&
         !take_words(a, 1 + (instruction.dtype == CG_COMPLEX128))))
        return overflow(a);
    for (int k = 0; k < cg_operand_count(&instruction); k++) {
        const cg_trait *operand = &draft->traits[instruction.args[k]];

        /* A transform's results take the place of its items. */
        if (draft->chained > 0 && operand->level > 0 && trait.level > 0 &&
            operand->level != trait.level)
            return cg_refuse(a, CG_NOBODY);
        trait.varies |= operand->varies;
        trait.level = (uint8_t)cg_max(trait.level, operand->level);
        trait.stale |= operand->stale;
    }
    for (uint64_t bits = program->guards[instruction.guard]; bits != 0; bits &= bits - 1)
        trait.varies |= 1u << draft->ranges[__builtin_ctzll(bits)].axis;
    if (instruction.action == CG_DO_REDUCE)
        trait = (cg_trait){trait.varies & ~draft->reduced, trait.level + 1, false};
    *CG_APPEND(a->p->bump, draft->traits, count) = trait;
    *CG_APPEND(a->p->bump, program->instructions, program->instruction_count) = instruction;
    return count - 1;
}

/* The parameters for its strides, which ports that move alike share. */
static int
count_stride_words(const cg_program *program, const cg_port *port)
{
    const int64_t unit = port->kind >= CG_PORT_INDEX ? 1 : cg_itemsize(port->dtype);
    int words = 0;

    for (int d = 0; d < program->ndim; d++)
        words += port->strides[d] != 0 && port->strides[d] != unit;
    for (int i = program->port_count - 1; words > 0 && i >= 0; i--)
        if (program->ports[i].kind < CG_PORT_INDEX && port->kind < CG_PORT_INDEX &&
            cg_itemsize(program->ports[i].dtype) == unit &&
            memcmp(program->ports[i].strides, port->strides,
                   (size_t)program->ndim * sizeof(int64_t)) == 0)
            return 0;
    return words;
}

int
cg_add_port(cg_attempt *a, cg_port port, const cg_access *access, cg_box *box)
{
    cg_draft *draft = a->draft;
    cg_program *program = &draft->program;

    port.offset = access->offset;
    port.strides = (int64_t *)access->strides;
    port.rare = cg_box_is_thin(draft, box);
    if (port.kind < CG_PORT_INDEX && port.kind != CG_PORT_SOURCE)
        port.guard = cg_guard_of(a, box);

    int count = program->port_count;
    if (a->refused || count == CG_MAX_PORTS ||
        !take_words(a, 1 + (port.kind == CG_PORT_RANGE) + count_stride_words(program, &port)))
        return overflow(a);
    draft->loads += cg_port_reads(&port) && !port.rare;
    draft->stores += cg_port_stores(&port);
    *CG_APPEND(a->p->bump, draft->elements, count) =
        port.kind == CG_PORT_SOURCE ? box->size : cg_access_distinct(box, access);
    *CG_APPEND(a->p->bump, program->ports, program->port_count) = port;
    return count - 1;
}

int
cg_add_reduction(cg_attempt *a, const cg_reduction *reduction, bool shares)
{
    cg_program *program = &a->draft->program;

    for (int r = 0; shares && r < program->reduction_count; r++)
        /* NOLINTNEXTLINE(bugprone-*): unequal bytes cost only a second accumulator. */
        if (memcmp(program->reductions[r], reduction, sizeof *reduction) == 0)
            return r;
    if (program->reduction_count == CG_MAX_REDUCTIONS || !take_words(a, 4))
        return overflow(a);
    *CG_APPEND(a->p->bump, program->reductions, program->reduction_count) = reduction;
    return program->reduction_count - 1;
}

static int
range_of(cg_attempt *a, int axis, cg_interval holds)
{
    cg_draft *draft = a->draft;

    for (int i = 0; i < draft->range_count; i++)
        if (draft->ranges[i].axis == axis && draft->ranges[i].holds.low == holds.low &&
            draft->ranges[i].holds.high == holds.high)
            return i;
    if (draft->range_count == CG_MAX_RANGES)
        return overflow(a);

    cg_access *coordinate = cg_access_new(a->p->bump, draft->space->ndim, -holds.low);
    for (int d = 0; d < draft->space->ndim; d++)
        coordinate->strides[d] = d == axis;
    const cg_port port = {
        .kind = CG_PORT_RANGE, .slot = CG_SLOT_NONE, .limit = holds.high - holds.low};
    if (cg_add_port(a, port, coordinate, draft->whole) == CG_NOBODY)
        return CG_NOBODY;
    *CG_APPEND(a->p->bump, draft->ranges, draft->range_count) = (cg_range){axis, holds};
    return draft->range_count - 1;
}

uint32_t
cg_bounded_axes(const cg_draft *draft, const cg_box *box)
{
    uint32_t axes = 0;

    for (int d = 0; d < box->ndim; d++)
        axes |= (uint32_t)(box->axes[d].high - box->axes[d].low < draft->space->shape[d]) << d;
    return axes;
}

uint32_t
cg_moving_axes(const cg_box *box, const cg_access *access)
{
    uint32_t axes = 0;

    for (int d = 0; d < box->ndim; d++)
        axes |= (uint32_t)(access->strides[d] != 0) << d;
    return axes;
}

int
cg_guard_of(cg_attempt *a, cg_box *box)
{
    cg_program *program = &a->draft->program;
    uint64_t ranges = 0;

    if (box->guard >= 0)
        return box->guard;
    for (uint32_t axes = cg_bounded_axes(a->draft, box); axes != 0; axes &= axes - 1) {
        const int range = range_of(a, __builtin_ctz(axes), box->axes[__builtin_ctz(axes)]);

        if (range == CG_NOBODY)
            return 0;
        ranges |= (uint64_t)1 << range;
    }

    int guard = 0;
    while (guard < program->guard_count && program->guards[guard] != ranges)
        guard++;
    if (guard == CG_MAX_GUARDS)
        return overflow(a), 0;
    if (guard == program->guard_count)
        *CG_APPEND(a->p->bump, program->guards, program->guard_count) = ranges;
    return box->guard = guard;
}

bool
cg_box_is_thin(const cg_draft *draft, const cg_box *box)
{
    for (int d = 0; box != draft->whole && d < box->ndim; d++) {
        const int64_t extent = box->axes[d].high - box->axes[d].low;

        if (extent == 1 || 4 * extent <= draft->space->shape[d])
            return true;
    }
    return false;
}

static int *
bucket_of(cg_draft *draft, int vertex)
{
    return &draft->buckets[(unsigned)vertex % CG_INSTANCE_BUCKETS];
}

const cg_instance *
cg_find_instance(cg_attempt *a, cg_instance wanted)
{
    const cg_draft *draft = a->draft;

    for (int i = *bucket_of(a->draft, wanted.vertex) - 1; i >= 0;
         i = draft->instances[i].next - 1) {
        const cg_instance *found = &draft->instances[i];

        if (found->vertex != wanted.vertex || found->dtype != wanted.dtype ||
            found->loaded != wanted.loaded || !cg_box_contains(found->box, wanted.box) ||
            (wanted.access != NULL && !cg_accesses_agree(wanted.box, found->access, wanted.access)))
            continue;
        if (i < a->old_instances && found->vertex >= 0)
            a->shared +=
                (double)cg_access_distinct(wanted.box, wanted.access) * cg_itemsize(found->dtype);
        return found;
    }
    return NULL;
}

int64_t
cg_count_computed(cg_draft *draft, int vertex)
{
    int64_t count = 0;

    for (int i = *bucket_of(draft, vertex) - 1; i >= 0; i = draft->instances[i].next - 1)
        if (draft->instances[i].vertex == vertex && !draft->instances[i].loaded)
            count += cg_access_distinct(draft->instances[i].box, draft->instances[i].access);
    return count;
}

int
cg_add_instance(cg_attempt *a, cg_instance instance)
{
    cg_draft *draft = a->draft;

    if (a->refused)
        return CG_NOBODY;
    instance.next = *bucket_of(draft, instance.vertex);
    *CG_APPEND(a->p->bump, draft->instances, draft->instance_count) = instance;
    *bucket_of(draft, instance.vertex) = draft->instance_count;
    return instance.instruction;
}
