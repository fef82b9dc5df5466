/* Adds a root to a draft: fits the root's shape to the draft's space, and stores its elements. */
#include "schedule/draft.h"

#include "array/space.h"
#include "base/integers.h"
#include "launch/grouping.h"

/* The axes along which a root is computed, in memory order. */
typedef struct walk {
    const cg_space *space;
    int ndim;
    int64_t shape[CG_MAX_DIMS], strides[CG_MAX_DIMS];
} walk;

static bool
reduces(const cg_planner *p, int v)
{
    return p->vertices[v].kind == CG_NODE_REDUCE && !p->notes[v].unrolled;
}

static const cg_reduction *
reduction_of(const cg_planner *p, int v)
{
    return &cg_detail_at(p->graph, &p->vertices[v])->reduction;
}

/* Whether a root is computed at other positions than those of its elements. */
static bool
has_own_shape(const cg_planner *p, int v)
{
    return reduces(p, v) || p->notes[v].patch || cg_is_resizing_scan(p, v);
}

/* The positions at which a root is computed. */
static int64_t
count_of(const cg_planner *p, int v)
{
    return has_own_shape(p, v) ? cg_positions_of(p, &p->vertices[v]) : p->notes[v].size;
}

/* Leaves out the axes in `peel`. */
static void
walk_of(cg_planner *p, int v, uint32_t peel, walk *w)
{
    const cg_vertex *vertex = &p->vertices[v];
    const bool own_shape = has_own_shape(p, v);
    const int ndim = own_shape ? vertex->ndim : p->notes[v].space->ndim;
    const int64_t *shape = own_shape ? cg_shape_at(p->graph, vertex) : p->notes[v].space->shape;
    int64_t strides[CG_MAX_DIMS];
    int axes[CG_MAX_DIMS];

    for (int d = ndim - 1; d >= 0; d--) {
        strides[d] = d == ndim - 1 ? 1 : strides[d + 1] * shape[d + 1];
        axes[d] = d;
    }
    if (reduces(p, v))
        cg_sort_axes(ndim, cg_strides_at(p->graph, vertex, 0), axes);
    w->ndim = 0;
    for (int i = 0; i < ndim; i++) {
        w->shape[w->ndim] = shape[axes[i]];
        w->strides[w->ndim] = strides[axes[i]];
        w->ndim += !(peel >> axes[i] & 1);
    }
    w->space = cg_space_new(p->bump, w->ndim, w->shape);
    CG_EACH_OPERAND(u, vertex)
    {
        const cg_space *finer = own_shape && p->notes[u].size == w->space->size
                                    ? cg_space_refine(p->bump, w->space, p->notes[u].space)
                                    : NULL;

        w->space = finer != NULL ? finer : w->space;
    }
}

static void
clear(cg_planner *p, cg_draft *draft, int index, const cg_space *space)
{
    *draft = (cg_draft){.index = index, .kind = CG_NODE_MAP, .space = space};
    draft->whole = cg_box_of(p->bump, space);
    draft->whole->guard = 0;
    draft->program.ndim = space->ndim;
    *CG_APPEND(p->bump, draft->program.guards, draft->program.guard_count) = 0;
}

cg_draft *
cg_draft_for(cg_planner *p, int root)
{
    cg_draft *draft = cg_bump_take(p->bump, sizeof *draft);
    walk w;

    walk_of(p, root, p->notes[root].peel, &w);
    clear(p, draft, p->draft_count, w.space);
    return draft;
}

/* The axes of the root that leave as many positions as the draft has, or 0. */
static uint32_t
peel_for(const cg_planner *p, const cg_draft *draft, int v)
{
    const cg_space *space = p->notes[v].space;
    const int64_t copies = space->size / draft->space->size;
    int64_t own = 1;

    if (reduces(p, v) || p->notes[v].patch || copies < 2 || copies > CG_SHORT_AXIS ||
        space->size % draft->space->size != 0)
        return 0;
    for (int d = 0; d < space->ndim; d++)
        own *= p->notes[v].peel >> d & 1 ? space->shape[d] : 1;
    if (own > 1)
        return own == copies ? p->notes[v].peel : 0;
    for (int d = space->ndim - 1; d >= 0 && draft->kind == CG_NODE_MAP; d--)
        if (space->shape[d] == copies && (d < space->ndim - 1 || copies <= CG_SHORT_ROW))
            /* NOLINTNEXTLINE(clang-analyzer-*): a space has at most 32 axes. */
            return draft->space->size >= CG_SHORT_AXIS ? 1u << d : 0;
    return 0;
}

static bool
is_for_each_result(const cg_planner *p, const cg_draft *draft, int v)
{
    return draft->reduced != 0 && !reduces(p, v) && p->notes[v].peel == 0 &&
           count_of(p, v) == draft->space->size / draft->length;
}

static bool
stands_alone(cg_node_kind kind)
{
    return kind == CG_NODE_SCAN || kind == CG_NODE_SCATTER || cg_is_opaque(kind);
}

static bool
chain_may_take(const cg_planner *p, const cg_draft *draft, int v)
{
    if (p->notes[v].size != draft->space->size || has_own_shape(p, v) || p->notes[v].peel != 0)
        return false;
    if (!cg_starts_chain(p, v))
        return !stands_alone(p->vertices[v].kind);

    const cg_reduction *first = reduction_of(p, draft->roots[0]), *next = reduction_of(p, v);
    return draft->chained < CG_MOST_CHAINED && next->length == first->length &&
           next->run == first->run && next->item == first->item && next->route == first->route &&
           (cg_is_power_of_two(next->length) || next->reducer != first->reducer);
}

bool
cg_draft_may_take(const cg_planner *p, const cg_draft *draft, int root)
{
    if (draft->chained > 0)
        return chain_may_take(p, draft, root);
    if (stands_alone(draft->kind) || stands_alone(p->vertices[root].kind))
        return false;
    return (count_of(p, root) == draft->space->size && p->notes[root].peel == 0) ||
           is_for_each_result(p, draft, root) || peel_for(p, draft, root) != 0;
}

static cg_access *
in_bytes(cg_attempt *a, int v, const cg_access *access)
{
    const int ndim = a->draft->space->ndim, itemsize = cg_itemsize(a->p->vertices[v].dtype);
    cg_access *bytes = cg_access_new(a->p->bump, ndim, access->offset * itemsize);

    for (int d = 0; d < ndim; d++)
        bytes->strides[d] = access->strides[d] * itemsize;
    return bytes;
}

static void
add_store(cg_attempt *a, cg_port_kind kind, int v, int instruction, const cg_access *bytes,
          cg_box *box)
{
    cg_port port = {
        .kind = kind, .dtype = a->p->vertices[v].dtype, .instruction = instruction, .slot = v};

    if (a->refused)
        return;
    cg_add_port(a, port, bytes, box);
    port.slot = CG_SLOT_MAPPED;
    if (a->p->vertices[v].flags & CG_IS_FETCHED && !a->p->notes[v].patch)
        cg_add_port(a, port, bytes, box);
    a->draft->resident |=
        kind == CG_PORT_STORE && a->draft->traits[instruction].level > 0 && a->draft->chained == 0;
}

/* `access` gives the root's own positions. */
static void
add_elements(cg_attempt *a, cg_port_kind kind, const cg_access *access)
{
    cg_planner *p = a->p;
    cg_draft *draft = a->draft;
    const int v = a->root;
    const cg_access *to = p->notes[v].patch ? cg_access_descend(p->bump, p->graph, &p->vertices[v],
                                                                CG_OLD, draft->whole, access)
                                            : in_bytes(a, v, access);

    if (to == NULL) {
        cg_refuse(a, CG_NOBODY);
        return;
    }
    draft->program.result = p->notes[v].patch ? cg_emit_operand(a, v, CG_NEW, access, draft->whole)
                                              : cg_emit_vertex(a, v, access, draft->whole);
    add_store(a, kind, v, draft->program.result, to, draft->whole);
    if (draft->chained > 0 && !a->refused && draft->traits[draft->program.result].level == 0)
        cg_refuse(a, CG_NOBODY);
    if (kind == CG_PORT_RESULT_STORE && !a->refused) {
        const cg_trait *trait = &draft->traits[draft->program.result];

        /* Threads that finish a result are few, so they take only what needs it. */
        if (trait->level == 0 || trait->varies & draft->reduced)
            cg_refuse(a, CG_NOBODY);
        a->shared += (double)draft->space->size * cg_itemsize(p->vertices[v].dtype) + 1;
    }
}

/* Adds the root once for each index of the axes in `peel`. */
static void
add_peeled(cg_attempt *a, uint32_t peel, const cg_access *first)
{
    const cg_space *space = a->p->notes[a->root].space;
    const size_t bytes = sizeof *first + (size_t)a->draft->space->ndim * sizeof(int64_t);
    const int64_t copies = peel != 0 ? space->size / a->draft->space->size : 1;

    for (int64_t copy = 0; copy < copies && !a->refused; copy++) {
        cg_access *access = cg_bump_copy(a->p->bump, first, bytes);
        int64_t rest = copy, stride = 1;

        for (int d = space->ndim - 1; d >= 0; stride *= space->shape[d--]) {
            access->offset += peel >> d & 1 ? rest % space->shape[d] * stride : 0;
            rest /= peel >> d & 1 ? space->shape[d] : 1;
        }
        add_elements(a, CG_PORT_STORE, access);
    }
}

/* The result that each position belongs to. */
static cg_access *
result_access(cg_attempt *a, const cg_access *order)
{
    const cg_draft *draft = a->draft;
    cg_access *access = cg_access_new(a->p->bump, draft->space->ndim, 0);

    for (int d = 0; d < draft->space->ndim; d++)
        access->strides[d] = order->strides[d] / draft->length;
    return access;
}

/* Siblings reduce the same axes in the same order, and group their items alike, unless the grouping
 * cannot change the result. */
static bool
agree_on_order(cg_attempt *a, const cg_access *order, uint32_t reduced)
{
    const cg_draft *draft = a->draft;
    const cg_reduction *ours = reduction_of(a->p, a->root);
    const cg_reduction *theirs = reduction_of(a->p, draft->leader);
    const int64_t results = draft->space->size / draft->length;
    const cg_device *device = a->p->terms.device;

    if (reduced != draft->reduced)
        return false;
    for (int d = 0; d < draft->space->ndim; d++)
        if (reduced >> d & 1 && order->strides[d] != draft->order->strides[d])
            return false;

    const cg_grouping first = cg_grouping_of(device, theirs, results, draft->length, 0);
    const cg_grouping second = cg_grouping_of(device, ours, results, draft->length, 0);
    if (first.in_order != second.in_order)
        return false;
    return !cg_order_matters(ours) || !cg_order_matters(theirs) ||
           cg_groupings_agree(&first, &second);
}

/* A fold down the slowest axis joins a draft that reduces rows: each team takes its rows in turn,
 * and keeps the fold in its registers. So `A.T @ f(A @ v)` reads A once. */
static void
add_running_fold(cg_attempt *a, const cg_access *order, uint32_t reduced)
{
    cg_draft *draft = a->draft;
    const int v = a->root, axis = __builtin_ctz(reduced);
    const int64_t turns = draft->space->shape[axis];
    cg_box *last = cg_box_of(a->p->bump, draft->space);
    cg_access *result = cg_access_new(a->p->bump, draft->space->ndim, 0);

    if (reduced != 1u << axis || reduced & draft->reduced ||
        draft->order->strides[axis] * turns != draft->space->size) {
        cg_refuse(a, CG_NOBODY);
        return;
    }
    for (int d = 0; d < draft->space->ndim; d++)
        result->strides[d] = order->strides[d] / turns;
    last->axes[axis].low = turns - 1;
    last->size /= turns;

    const int item = cg_emit_operand(a, v, 0, order, draft->whole);
    const cg_instruction run = {CG_DO_RUN,
                                a->p->vertices[v].dtype,
                                0,
                                0,
                                (uint16_t)cg_add_reduction(a, reduction_of(a->p, v), false),
                                {(uint16_t)item}};
    add_store(a, CG_PORT_STORE, v, cg_add_instruction(a, run, ~0u), in_bytes(a, v, result), last);
    draft->resident = true;
}

static void
add_reduction(cg_attempt *a, const cg_access *order)
{
    cg_planner *p = a->p;
    cg_draft *draft = a->draft;
    const int v = a->root;
    const int64_t length = draft->space->size / p->notes[v].size;
    uint32_t reduced = 0;
    bool fits = true;

    for (int d = 0; d < draft->space->ndim; d++) {
        reduced |= (uint32_t)(order->strides[d] < length) << d;
        fits &= order->strides[d] >= length || order->strides[d] * draft->space->shape[d] <= length;
    }
    if (fits && draft->reduced != 0 && reduction_of(p, v)->in_turn &&
        !reduction_of(p, draft->leader)->in_turn) {
        add_running_fold(a, order, reduced);
        return;
    }
    if (!fits || (draft->reduced != 0 && !agree_on_order(a, order, reduced))) {
        cg_refuse(a, CG_NOBODY);
        return;
    }
    if (draft->reduced == 0 ||
        (cg_order_matters(reduction_of(p, v)) && !cg_order_matters(reduction_of(p, draft->leader))))
        draft->leader = v;
    if (draft->reduced == 0)
        draft->order = order;
    draft->kind = CG_NODE_REDUCE;
    draft->reduced = reduced;
    draft->length = length;
    draft->accumulator_bytes += cg_accumulator_bytes(reduction_of(p, v));

    const int item = cg_emit_operand(a, v, 0, order, draft->whole);
    const int number = cg_add_reduction(a, reduction_of(p, v), false);
    cg_instance instance = {.vertex = v,
                            .dtype = p->vertices[v].dtype,
                            .access = result_access(a, order),
                            .box = draft->whole};
    instance.instruction = cg_add_instruction(
        a, (cg_instruction){CG_DO_REDUCE, instance.dtype, 0, 0, (uint16_t)number, {(uint16_t)item}},
        cg_moving_axes(draft->whole, instance.access));
    if (cg_add_instance(a, instance) == CG_NOBODY)
        return;
    draft->program.result = instance.instruction;
    draft->resident |= draft->traits[item].level > 0;
    add_store(a, CG_PORT_RESULT_STORE, v, instance.instruction, in_bytes(a, v, instance.access),
              draft->whole);
}

/* Its items must come of the results of the transform before it, if there is one. */
static void
add_to_chain(cg_attempt *a, const cg_access *access)
{
    cg_draft *draft = a->draft;
    const int v = a->root, item = cg_emit_operand(a, v, 0, access, draft->whole);
    cg_instance instance = {
        .vertex = v, .dtype = a->p->vertices[v].dtype, .access = access, .box = draft->whole};

    if (a->refused || draft->traits[item].level != draft->chained) {
        cg_refuse(a, CG_NOBODY);
        return;
    }
    draft->kind = CG_NODE_SCAN;
    draft->chained++;

    const uint16_t number = (uint16_t)cg_add_reduction(a, reduction_of(a->p, v), false);
    draft->program.result = instance.instruction = cg_add_instruction(
        a, (cg_instruction){CG_DO_REDUCE, instance.dtype, 0, 0, number, {(uint16_t)item}}, ~0u);
    add_store(a, CG_PORT_STORE, v, cg_add_instance(a, instance), in_bytes(a, v, access),
              draft->whole);
}

/* Their templates store by themselves. */
static void
add_scan_or_scatter(cg_attempt *a, const cg_access *access)
{
    const cg_vertex *vertex = &a->p->vertices[a->root];
    cg_draft *draft = a->draft;

    draft->kind = vertex->kind;
    draft->program.result = cg_emit_operand(a, a->root, 0, access, draft->whole);
    if (vertex->kind == CG_NODE_SCAN || a->refused)
        return;

    const cg_instruction send = {CG_DO_CALL,
                                 (uint8_t)cg_detail_at(a->p->graph, vertex)->scattering.result,
                                 0,
                                 0,
                                 CG_OP_SCATTER,
                                 {(uint16_t)draft->program.result,
                                  (uint16_t)cg_emit_operand(a, a->root, 1, access, draft->whole)}};
    draft->program.result = cg_add_instruction(a, send, 0);
}

static int
family_of(const cg_attempt *a, const cg_port *port)
{
    return port->slot >= 0 ? a->p->notes[port->slot].family : CG_NOBODY;
}

/* Whether a thread might write what another reads or writes, in a buffer that is being patched. */
static bool
collide(const cg_attempt *a, const cg_port *store, const cg_port *other, bool fresh)
{
    const cg_draft *draft = a->draft;

    if (family_of(a, other) != family_of(a, store))
        return false;
    /* All the threads of a row may read what only one of them writes. */
    if (other->kind == CG_PORT_SOURCE || (store->kind == CG_PORT_RESULT_STORE && draft->resident))
        return true;
    if (!fresh)
        return false;
    /* A region that is no box may even visit an element twice. */
    if (!cg_detail_at(a->p->graph, &a->p->vertices[store->slot])->update.is_box ||
        (cg_port_stores(other) && other->kind != store->kind))
        return true;
    return cg_walks_cross(draft->space->ndim, draft->space->shape,
                          (cg_walk){store->offset, cg_itemsize(store->dtype), store->strides},
                          (cg_walk){other->offset, cg_itemsize(other->dtype), other->strides});
}

/* Ports before `first_new` have been compared with each other. */
static bool
has_hazard(const cg_attempt *a, int first_new)
{
    const cg_program *program = &a->draft->program;

    for (int i = 0; i < program->port_count; i++) {
        const cg_port *port = &program->ports[i];

        if (a->draft->kind == CG_NODE_SCATTER && family_of(a, port) == a->p->notes[a->root].family)
            return true;
        if (!cg_port_stores(port) || port->slot < 0 || !a->p->notes[port->slot].patch)
            continue;
        for (int k = i >= first_new || a->draft->resident ? 0 : first_new; k < program->port_count;
             k++)
            if (k != i && collide(a, port, &program->ports[k], i >= first_new || k >= first_new))
                return true;
    }
    return false;
}

static bool
is_too_large(const cg_planner *p, const cg_draft *draft)
{
    const int work = draft->program.work;

    if (draft->loads > CG_JOINED_LOADS || draft->stores > CG_JOINED_STORES || work > CG_JOINED_WORK)
        return true;
    if (draft->reduced == 0)
        return draft->chained > 0 && work > CG_JOINED_CHAIN_WORK;

    const cg_reduction *leader = reduction_of(p, draft->leader);
    const int64_t results = draft->space->size / draft->length;
    if (draft->resident)
        return !cg_row_fits(leader, results, draft->length) ||
               work * cg_row_items(leader, draft->length) > CG_JOINED_ROW_WORK;
    return work > CG_JOINED_REDUCTION_WORK ||
           draft->accumulator_bytes > CG_JOINED_ACCUMULATOR_BYTES;
}

/* In the space that the draft has. */
static cg_attempt
add(cg_planner *p, cg_draft *draft, int root)
{
    cg_attempt a = {.p = p,
                    .draft = draft,
                    .root = root,
                    .blocker = CG_NOBODY,
                    .old_instances = draft->instance_count,
                    .old_ports = draft->program.port_count,
                    .largest = CG_NOBODY};
    const uint32_t peel = peel_for(p, draft, root);
    const cg_access *access = NULL;
    walk w;

    if (!is_for_each_result(p, draft, root)) {
        walk_of(p, root, peel, &w);
        if (w.space->size == draft->space->size)
            access = cg_access_embed(p->bump, draft->space, w.ndim, w.shape, w.strides);
    }
    if (is_for_each_result(p, draft, root))
        add_elements(&a, CG_PORT_RESULT_STORE, result_access(&a, draft->order));
    else if (access == NULL)
        cg_refuse(&a, CG_NOBODY);
    else if (reduces(p, root))
        add_reduction(&a, access);
    else if (cg_starts_chain(p, root))
        add_to_chain(&a, access);
    else if (stands_alone(p->vertices[root].kind))
        add_scan_or_scatter(&a, access);
    else
        add_peeled(&a, peel, access);

    a.hazard = !a.refused && has_hazard(&a, a.old_ports);
    if (a.hazard || (!a.refused && draft->root_count > 0 && is_too_large(p, draft)))
        cg_refuse(&a, CG_NOBODY);
    /* Peeling is for roots that ask for it, or that read back what was found for all the copies. */
    if (peel != 0 && p->notes[root].peel == 0 && a.shared == 0)
        cg_refuse(&a, CG_NOBODY);
    *CG_APPEND(p->bump, draft->roots, draft->root_count) = root;
    return a;
}

cg_attempt
cg_draft_add(cg_planner *p, cg_draft *draft, int root)
{
    const cg_draft before = *draft;
    const cg_space *finer = NULL;
    walk w;

    if (draft->root_count > 0 && !draft->fixed && !is_for_each_result(p, draft, root)) {
        walk_of(p, root, peel_for(p, draft, root), &w);
        finer = cg_space_refine(p->bump, draft->space, w.space);
    }
    if (finer != NULL && finer != draft->space) {
        clear(p, draft, before.index, finer);
        for (int i = 0; i < before.root_count; i++) {
            if (add(p, draft, before.roots[i]).refused) {
                *draft = before;
                break;
            }
        }
    }

    cg_attempt a = add(p, draft, root);
    a.old_instances = draft->space == before.space ? a.old_instances : 0;
    return a;
}

bool
cg_store_on_the_side(cg_planner *p, int v)
{
    cg_note *note = &p->notes[v];

    if (note->computed_in == CG_NOBODY)
        return false;

    cg_draft *draft = p->drafts[note->computed_in], before = *draft;
    if (stands_alone(draft->kind) && draft->chained == 0)
        return false;

    cg_attempt a = {.p = p, .draft = draft, .root = v, .largest = CG_NOBODY};
    for (int i = draft->instance_count - 1; i >= 0; i--) {
        const cg_instance *instance = &draft->instances[i];

        if (instance->vertex != v || !cg_access_covers(instance->box, instance->access, note->size))
            continue;
        const bool once = instance->box->size == note->size;
        if (!once && (instance->box != draft->whole || draft->reduced == 0 ||
                      note->size != draft->space->size / draft->length ||
                      (draft->traits[instance->instruction].varies |
                       cg_moving_axes(instance->box, instance->access)) &
                          draft->reduced))
            continue;

        const int guard = instance->box->guard;
        add_store(&a, once ? CG_PORT_STORE : CG_PORT_RESULT_STORE, v, instance->instruction,
                  in_bytes(&a, v, instance->access), instance->box);
        if (a.refused || draft->resident != before.resident) {
            instance->box->guard = guard;
            *draft = before;
            return false;
        }
        *CG_APPEND(p->bump, draft->roots, draft->root_count) = v;
        draft->fixed = true;
        note->home = draft->index;
        return true;
    }
    return false;
}
