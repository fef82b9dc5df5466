/* Writes the instructions that compute a vertex inside a draft. It goes down from the root, carries
 * the positions along as an access and a box, and stops at what is in memory. */
#include <string.h>

#include "base/integers.h"
#include "launch/grouping.h"
#include "schedule/draft.h"

enum {
    DEEPEST = 300,      /* It bounds the stack. */
    INDEX_VERTEX = -1,  /* Stands for a vertex in the instances of CG_ARG_INDEX. */
    SCALAR_VERTEX = -2, /* Less its place, for those of a scalar. */
};

static int read_vertex(cg_attempt *a, int v, cg_dtype dtype, cg_access *access, cg_box *box);

/* Arithmetic is harmless anywhere, and needs a guard only to save time. */
static uint8_t
guard_if_thin(cg_attempt *a, cg_box *box)
{
    return (uint8_t)(cg_box_is_thin(a->draft, box) ? cg_guard_of(a, box) : 0);
}

static int
unary(cg_attempt *a, cg_action action, cg_dtype dtype, int op, int operand, cg_box *box)
{
    return cg_add_instruction(a,
                              (cg_instruction){(uint8_t)action,
                                               (uint8_t)dtype,
                                               guard_if_thin(a, box),
                                               0,
                                               (uint16_t)op,
                                               {(uint16_t)operand}},
                              0);
}

static int
binary(cg_attempt *a, cg_action action, cg_dtype dtype, int op, const int *args, cg_box *box)
{
    return cg_add_instruction(
        a,
        (cg_instruction){(uint8_t)action,
                         (uint8_t)dtype,
                         guard_if_thin(a, box),
                         0,
                         (uint16_t)op,
                         {(uint16_t)args[0], (uint16_t)args[1], (uint16_t)args[2]}},
        0);
}

static int
emit_scalar(cg_attempt *a, const cg_edge *edge)
{
    cg_draft *draft = a->draft;
    cg_instance instance = {
        .vertex = SCALAR_VERTEX - edge->from, .dtype = edge->dtype, .box = draft->whole};
    const cg_instance *found = cg_find_instance(a, instance);

    if (found != NULL)
        return found->instruction;
    instance.instruction = unary(a, CG_DO_SCALAR, edge->dtype, 0, 0, draft->whole);
    *CG_APPEND(a->p->bump, draft->program.scalars, draft->scalar_count) = edge->from;
    return cg_add_instance(a, instance);
}

/* Whether the draft had a load that streams through the same array, perhaps at another shift. */
static bool
is_in_cache(const cg_attempt *a, int v, const cg_access *access)
{
    const cg_program *program = &a->draft->program;

    for (const cg_port *port = program->ports; port < program->ports + a->old_ports; port++)
        if (port->slot == v && port->kind == CG_PORT_LOAD && !port->rare &&
            16 * cg_magnitude(port->offset - access->offset) < a->p->vertices[v].bytes &&
            memcmp(port->strides, access->strides, (size_t)program->ndim * sizeof(int64_t)) == 0)
            return true;
    return false;
}

static int
emit_load(cg_attempt *a, int v, cg_dtype dtype, const cg_access *access, cg_box *box)
{
    cg_instance instance = {
        .vertex = v, .dtype = (uint8_t)dtype, .loaded = true, .access = access, .box = box};
    const cg_instance *found = cg_find_instance(a, instance);

    if (found != NULL)
        return found->instruction;

    const bool counts = v == INDEX_VERTEX;
    const uint8_t guard = counts ? guard_if_thin(a, box) : (uint8_t)cg_guard_of(a, box);
    const cg_port port = {.kind = counts ? CG_PORT_INDEX : CG_PORT_LOAD,
                          .dtype = dtype,
                          .instruction = a->draft->program.instruction_count,
                          .slot = counts ? CG_SLOT_NONE : v};
    if (!counts && is_in_cache(a, v, access))
        a->shared += (double)cg_access_distinct(box, access) * cg_itemsize(dtype) / 2;

    const uint16_t number = (uint16_t)cg_add_port(a, port, access, box);
    instance.instruction =
        cg_add_instruction(a, (cg_instruction){CG_DO_LOAD, (uint8_t)dtype, guard, .args = {number}},
                           cg_moving_axes(box, access));
    return cg_add_instance(a, instance);
}

static bool
is_in_memory(const cg_attempt *a, int v)
{
    const int home = a->p->notes[v].home;

    return v < a->p->first || (home != CG_NOBODY && home < a->draft->index);
}

int
cg_emit_operand(cg_attempt *a, int vertex, int k, const cg_access *access, cg_box *box)
{
    const cg_vertex *reader = &a->p->vertices[vertex];
    const cg_edge *edge = &reader->edges[k];
    int result;

    if (edge->kind == CG_ARG_SCALAR) {
        result = emit_scalar(a, edge);
    } else {
        cg_access *below = cg_access_descend(a->p->bump, a->p->graph, reader, k, box, access);

        if (below == NULL)
            return cg_refuse(a, vertex);
        result = edge->kind == CG_ARG_INDEX ? emit_load(a, INDEX_VERTEX, edge->dtype, below, box)
                                            : read_vertex(a, edge->from, edge->dtype, below, box);
    }
    if (result == CG_NOBODY || edge->as == edge->dtype)
        return result;
    return unary(a, CG_DO_CAST, edge->as, 0, result, box);
}

static int
emit_gather(cg_attempt *a, int v, const cg_access *access, cg_box *box)
{
    const cg_edge *source = &a->p->vertices[v].edges[1];

    if (!is_in_memory(a, source->from))
        return cg_refuse(a, source->from);

    const int offsets = cg_emit_operand(a, v, 0, access, box);
    cg_access *start = cg_access_new(a->p->bump, box->ndim, source->offset);
    for (int d = 0; d < box->ndim; d++)
        start->strides[d] = 0;
    const uint8_t guard = (uint8_t)cg_guard_of(a, box);
    const cg_port port = {.kind = CG_PORT_SOURCE,
                          .dtype = source->dtype,
                          .instruction = a->draft->program.instruction_count,
                          .slot = source->from};
    const int number = cg_add_port(a, port, start, box);
    return cg_add_instruction(a,
                              (cg_instruction){CG_DO_GATHER,
                                               source->dtype,
                                               guard,
                                               0,
                                               CG_OP_GATHER,
                                               {(uint16_t)offsets, (uint16_t)number}},
                              0);
}

static int
emit_map(cg_attempt *a, int v, const cg_access *access, cg_box *box)
{
    const cg_vertex *vertex = &a->p->vertices[v];
    cg_instruction call = {CG_DO_CALL, vertex->dtype, .op = vertex->op};

    if (vertex->op == CG_OP_GATHER)
        return emit_gather(a, v, access, box);
    for (int k = 0; k < vertex->count; k++) {
        const int operand = cg_emit_operand(a, v, k, access, box);

        if (operand == CG_NOBODY || vertex->op == CG_OP_COPY)
            return operand;
        call.args[k] = (uint16_t)operand;
    }
    call.guard = cg_op_can_fault(vertex->op) ? (uint8_t)cg_guard_of(a, box) : guard_if_thin(a, box);
    return cg_add_instruction(a, call, 0);
}

static cg_access *
scaled(cg_attempt *a, const cg_access *access, int64_t factor, int64_t offset)
{
    const int ndim = a->draft->space->ndim;
    cg_access *result = cg_access_new(a->p->bump, ndim, access->offset * factor + offset);

    for (int d = 0; d < ndim; d++)
        result->strides[d] = access->strides[d] * factor;
    return result;
}

static int
emit_old(cg_attempt *a, int v, const cg_access *access, cg_box *box)
{
    const cg_vertex *vertex = &a->p->vertices[v];

    return read_vertex(a, cg_base_of(vertex), vertex->dtype,
                       scaled(a, access, cg_itemsize(vertex->dtype), 0), box);
}

static bool
is_fat(const cg_attempt *a, const cg_box *box)
{
    return box != a->draft->whole && 2 * box->size >= a->draft->space->size;
}

/* May widen *box. */
static int
emit_update(cg_attempt *a, int v, const cg_access *access, cg_box **box)
{
    cg_planner *p = a->p;
    const cg_vertex *vertex = &p->vertices[v];
    const int base = cg_base_of(vertex);
    cg_box *inner, *wide_inner;
    cg_access *place, *wide_place;

    const cg_meeting meeting =
        cg_access_meet(p->bump, p->graph, vertex, *box, access, &inner, &place);
    if (meeting == CG_TANGLED)
        return cg_refuse(a, v);
    if (meeting != CG_STRADDLES)
        return meeting == CG_MISSES ? emit_old(a, v, access, *box)
                                    : cg_emit_operand(a, v, CG_NEW, place, inner);
    if (is_fat(a, *box)) {
        cg_box *wide = cg_box_widen(p->bump, a->draft->whole, *box, access, p->notes[v].space);

        if (wide != *box && cg_access_meet(p->bump, p->graph, vertex, wide, access, &wide_inner,
                                           &wide_place) == CG_STRADDLES) {
            *box = wide;
            inner = wide_inner;
            place = wide_place;
        }
    }
    if (p->vertices[base].kind == CG_NODE_BLANK)
        return cg_emit_operand(a, v, CG_NEW, place, inner);

    /* The old value goes first, and everywhere if the new one may be made from it. */
    cg_box *rest = p->notes[base].reader_count == 1 ? cg_box_without(p->bump, *box, inner) : NULL;
    const int old = emit_old(a, v, access, rest != NULL ? rest : *box);
    const int fresh = old != CG_NOBODY ? cg_emit_operand(a, v, CG_NEW, place, inner) : old;
    const cg_instruction select = {CG_DO_SELECT,
                                   vertex->dtype,
                                   guard_if_thin(a, *box),
                                   0,
                                   (uint16_t)cg_guard_of(a, inner),
                                   {(uint16_t)fresh, (uint16_t)old}};
    return cg_add_instruction(a, select, cg_bounded_axes(a->draft, inner));
}

/* One thread does what a team would, in the same order. Accumulators that took nothing are left
 * out, as merging one changes nothing. */
static int
emit_unrolled(cg_attempt *a, int v, const cg_access *access, cg_box *box)
{
    const cg_vertex *vertex = &a->p->vertices[v];
    const cg_reduction *reduction = &cg_detail_at(a->p->graph, vertex)->reduction;
    const int64_t results = a->p->notes[v].size;
    const int length = (int)(cg_positions_of(a->p, vertex) / results);
    const cg_grouping grouping = cg_grouping_of(a->p->terms.device, reduction, results, length, 0);
    const int lanes = grouping.columns ? 1 : grouping.lanes, hop = grouping.team * lanes;
    const int r = cg_add_reduction(a, reduction, true), used = (int)cg_min(hop, length);
    const cg_dtype item = reduction->item;
    int accs[CG_SHORT_AXIS] = {0};

    for (int i = 0; i < length && !a->refused; i++) {
        const int taken = cg_emit_operand(a, v, 0, scaled(a, access, length, i), box);
        const int acc = i < hop ? unary(a, CG_DO_START, item, r, 0, box) : accs[i % hop];

        accs[i % hop] =
            binary(a, CG_DO_ADD, item, r, (int[]){acc, taken, i | (i / hop + 1) << 8}, box);
    }
    for (int i = 0; i < used; i++)
        if (i % lanes != 0)
            accs[i - i % lanes] =
                binary(a, CG_DO_MERGE, item, r, (int[]){accs[i - i % lanes], accs[i], 0}, box);
    for (int by = hop / 2; by >= lanes; by /= 2)
        for (int i = 0; i < by && i + by < used; i += lanes)
            accs[i] = binary(a, CG_DO_MERGE, item, r, (int[]){accs[i], accs[i + by], 0}, box);
    return unary(a, CG_DO_FINISH, vertex->dtype, r, accs[0], box);
}

int
cg_emit_vertex(cg_attempt *a, int v, const cg_access *access, cg_box *box)
{
    const cg_vertex *vertex = &a->p->vertices[v];
    const cg_note *note = &a->p->notes[v];
    cg_draft *draft = a->draft;
    cg_instance instance = {.vertex = v, .dtype = vertex->dtype, .access = access, .box = box};
    const cg_instance *found = cg_find_instance(a, instance);
    const int start = draft->program.instruction_count;

    if (found != NULL)
        return found->instruction;
    if (a->depth == DEEPEST)
        return cg_refuse(a, v);
    a->depth++;
    if (vertex->kind == CG_NODE_UPDATE) {
        instance.instruction = emit_update(a, v, access, &instance.box);
    } else if (vertex->kind == CG_NODE_BLANK) {
        instance.instruction = unary(a, CG_DO_ZERO, vertex->dtype, 0, 0, draft->whole);
    } else {
        if (is_fat(a, box))
            instance.box = cg_box_widen(a->p->bump, draft->whole, box, access, note->space);
        instance.instruction = vertex->kind == CG_NODE_MAP
                                   ? emit_map(a, v, access, instance.box)
                                   : emit_unrolled(a, v, access, instance.box);
    }
    a->depth--;

    const int span = draft->program.instruction_count - start;
    if (a->refused && a->blocker == CG_NOBODY && note->home == CG_NOBODY)
        a->blocker = v;
    if (note->home == CG_NOBODY && v != a->root && span > a->largest_span && !note->expansion) {
        a->largest = v;
        a->largest_span = span;
    }
    draft->program.work += note->work;
    if (a->repeating > 0 && !cg_box_is_thin(draft, box))
        draft->repeated_work += note->work + CG_LOAD_WORK;
    return cg_add_instance(a, instance);
}

/* For a vertex that a second step wants. */
static bool
is_worth_storing(const cg_attempt *a, int v)
{
    cg_planner *p = a->p;
    cg_note *note = &p->notes[v];

    if (note->worth == 0) {
        const cg_cone cone = cg_cone_of(p, v);
        /* A chain of transforms has no arithmetic to spare. */
        const bool busy = a->draft->chained > 0 || cg_starts_chain(p, a->root);
        const bool slow =
            cone.work > (busy ? 1 : 2) * CG_WORK_PER_BYTE * cg_itemsize(p->vertices[v].dtype);
        /* A store and a load cost two arrays. The bound lies clear of that, or a border would tip a
         * formula one way and its operands the other, and those would all be stored. */
        const bool wide = 10 * cone.input_bytes >= 24 * p->vertices[v].bytes;
        const bool worth = note->expansion     ? slow && (busy || cone.input_bytes > 0)
                           : cg_is_small(p, v) ? cone.work > CG_LOAD_WORK && note->depth > 0
                                               : slow || cone.nodes > 2 * CG_FEW_NODES || wide;

        note->worth = worth && !p->terms.frugal ? 1 : -1;
    }
    return note->worth > 0;
}

/* Whether the draft would compute a long formula for the same elements a second time. The survey
 * misses that where it is the readers of a vertex that are read at shifts. */
static bool
is_repeated_too_much(cg_attempt *a, int v, const cg_access *access, const cg_box *box)
{
    const cg_note *note = &a->p->notes[v];
    const int64_t fresh = cg_access_distinct(box, access);

    if (2 * fresh < note->size || note->expansion || note->depth == 0 || a->repeating > 0)
        return false;

    const double repeats = (double)(cg_count_computed(a->draft, v) + fresh) / (double)note->size;
    return repeats >= 1.5 && (repeats - 1) * cg_cone_of(a->p, v).work > 1.5 * CG_REPEATED_WORK;
}

/* A vertex with no home, which the draft does not have yet. If another step computed it too, it may
 * be better stored; and a formula that would grow with each turn of a loop must be. */
static int
emit_homeless(cg_attempt *a, int v, cg_access *access, cg_box *box)
{
    cg_planner *p = a->p;
    const cg_note *note = &p->notes[v];
    const uint32_t flags = p->vertices[v].flags;
    const bool here = note->computed_in == a->draft->index;
    const bool again = note->computed_in != CG_NOBODY ? !here : (flags & CG_WAS_COMPUTED) != 0;
    const bool lives_on = cg_last_reader(note) > a->root || flags & (CG_IS_NAMED | CG_IS_HELD);

    if (note->own || is_repeated_too_much(a, v, access, box))
        return cg_refuse(a, v);
    if (again && is_worth_storing(a, v)) {
        if (note->computed_in > a->draft->index)
            return cg_refuse(a, CG_NOBODY);
        if (cg_store_on_the_side(p, v))
            return emit_load(a, v, p->vertices[v].dtype,
                             scaled(a, access, cg_itemsize(p->vertices[v].dtype), 0), box);
        if (lives_on && 4 * cg_access_distinct(box, access) >= note->size &&
            (!cg_is_small(p, v) || cg_cone_of(p, v).nodes > 2))
            return cg_refuse(a, v);
    }

    const int start = a->draft->program.instruction_count;
    const int result = cg_emit_vertex(a, v, access, box);
    if (result < start || note->expansion || note->depth == 0)
        return result;
    /* What was computed before has not grown since. Storing it gains nothing if this step computes
     * each element in its own place, from no more bytes than it would load. */
    if (lives_on && a->draft->traits[result].stale &&
        (!again || access->offset != 0 || box != a->draft->whole ||
         cg_cone_of(p, v).input_bytes > p->vertices[v].bytes))
        return cg_refuse(a, v);
    a->draft->traits[result].stale |= again && !lives_on;
    return result;
}

/* A root of this very draft, at positions that it was not added with. */
static int
emit_again(cg_attempt *a, int v, const cg_access *access, cg_box *box)
{
    const cg_note *note = &a->p->notes[v];

    /* It is stored anyway, so this saves only a launch and one read. */
    const int most = cg_is_small(a->p, v) ? CG_REPEATED_WORK : CG_REPEATED_WORK / 4;

    if (note->costly || a->draft->repeated_work > most)
        return cg_refuse(a, CG_NOBODY);
    a->repeating += !note->patch;
    const int result = cg_emit_vertex(a, v, access, box);
    a->repeating -= !note->patch;
    return a->draft->repeated_work > most ? cg_refuse(a, CG_NOBODY) : result;
}

/* Turns bytes into elements, unless some fall between two. */
static bool
count_elements(cg_access *access, int ndim, int itemsize)
{
    const int shift = __builtin_ctz((unsigned)itemsize);
    int64_t bits = access->offset;

    access->offset >>= shift;
    for (int d = 0; d < ndim; d++) {
        bits |= access->strides[d];
        access->strides[d] >>= shift;
    }
    return (bits & (itemsize - 1)) == 0;
}

/* `access` counts bytes, and is overwritten. */
static int
read_vertex(cg_attempt *a, int v, cg_dtype dtype, cg_access *access, cg_box *box)
{
    const cg_vertex *vertex = &a->p->vertices[v];
    const int home = a->p->notes[v].home;

    if (is_in_memory(a, v))
        return emit_load(a, v, dtype, access, box);
    if (home > a->draft->index)
        return cg_refuse(a, CG_NOBODY);
    if (dtype != vertex->dtype && dtype == cg_real_dtype(vertex->dtype)) {
        const int64_t part = access->offset & cg_itemsize(dtype);

        access->offset -= part;
        const int number = read_vertex(a, v, vertex->dtype, access, box);
        return unary(a, CG_DO_CALL, dtype, part ? CG_OP_IMAG : CG_OP_REAL, number, box);
    }
    if (dtype != vertex->dtype && !cg_is_inexact(dtype) && !cg_is_inexact(vertex->dtype) &&
        cg_itemsize(dtype) == cg_itemsize(vertex->dtype))
        return unary(a, CG_DO_CAST, dtype, 0, read_vertex(a, v, vertex->dtype, access, box), box);
    if (dtype != vertex->dtype || !count_elements(access, box->ndim, cg_itemsize(dtype)))
        return cg_refuse(a, v);

    const cg_instance *found = cg_find_instance(
        a, (cg_instance){.vertex = v, .dtype = (uint8_t)dtype, .access = access, .box = box});
    if (found != NULL)
        return found->instruction;
    return home == CG_NOBODY ? emit_homeless(a, v, access, box) : emit_again(a, v, access, box);
}
