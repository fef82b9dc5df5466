/* The first pass: who reads each vertex, and which vertices are better stored than computed by
 * their readers. It goes forward, so that a vertex's cost counts only as far as the homes below. */
#include <string.h>

#include "base/integers.h"
#include "launch/grouping.h"
#include "schedule/planner.h"

enum { MOST_PATTERNS = 32, MOST_PARTS = 4 };

static void
list_readers(cg_planner *p)
{
    const int count = p->graph->count;
    int *room = cg_bump_take(p->bump, (size_t)count * CG_MAX_ARITY * sizeof(int));

    for (int v = p->first; v < count; v++)
        CG_EACH_OPERAND(u, &p->vertices[v])
    p->notes[u].reader_count++;
    for (int v = 0; v < count; v++) {
        p->notes[v].readers = room;
        room += p->notes[v].reader_count;
        p->notes[v].reader_count = 0;
    }
    for (int v = p->first; v < count; v++)
        CG_EACH_OPERAND(u, &p->vertices[v])
    if (cg_last_reader(&p->notes[u]) != v)
        p->notes[u].readers[p->notes[u].reader_count++] = v;
}

/* The elements of its operand that an edge reads, not counting repeats by broadcasting. */
static int64_t
count_distinct(const cg_planner *p, const cg_vertex *vertex, int edge)
{
    const int64_t *dims = cg_dims_at(p->graph, vertex);
    const int64_t *strides = cg_strides_at(p->graph, vertex, edge);
    const int64_t all =
        p->vertices[vertex->edges[edge].from].bytes / cg_itemsize(vertex->edges[edge].dtype);
    int64_t count = 1;

    if (vertex->edges[edge].kind == CG_ARG_SOURCE)
        return all;
    if (vertex->kind == CG_NODE_UPDATE && edge == CG_OLD)
        return cg_max(0, all - cg_positions_of(p, vertex));
    for (int d = 0; d < vertex->rank; d++)
        count *= strides[d] != 0 ? dims[d] : 1;
    return count;
}

/* Whether an edge reads each element of its operand at that element's own place. */
static bool
is_aligned(const cg_planner *p, const cg_vertex *vertex, int edge)
{
    const cg_edge *e = &vertex->edges[edge];
    const int64_t itemsize = cg_itemsize(e->dtype), positions = cg_positions_of(p, vertex);

    if (vertex->kind == CG_NODE_UPDATE && edge == CG_OLD)
        return true;
    if (e->kind != CG_ARG_VALUE || e->offset != 0 ||
        positions * itemsize != p->vertices[e->from].bytes)
        return false;
    if (vertex->kind == CG_NODE_REDUCE)
        return count_distinct(p, vertex, edge) == positions;
    return vertex->rank == 0 ||
           (e->linear && cg_strides_at(p->graph, vertex, edge)[vertex->rank - 1] == itemsize);
}

static const cg_space *
or_else(const cg_space *space, const cg_space *fallback)
{
    return space != NULL ? space : fallback;
}

static bool
tangles(cg_planner *p, const cg_vertex *update, const cg_space *space)
{
    const cg_access *dense = cg_access_embed(p->bump, space, 1, &space->size, &(int64_t){1});
    cg_box *inner;
    cg_access *place;

    return cg_access_meet(p->bump, p->graph, update, cg_box_of(p->bump, space), dense, &inner,
                          &place) == CG_TANGLED;
}

/* Adds the axes of an update's region. */
static const cg_space *
split_for_region(cg_planner *p, const cg_vertex *update, const cg_space *space)
{
    const int64_t leading = cg_detail_at(p->graph, update)->update.leading;

    for (int d = 0; d < update->rank; d++) {
        const int64_t stride = cg_strides_at(p->graph, update, CG_OLD)[d];

        space = or_else(cg_space_split(p->bump, space, stride / cg_itemsize(update->dtype)), space);
    }
    if (leading == 0 || space->size % leading != 0)
        return space;

    /* A run that is no whole number of rows belongs to a flat view, and rows would tangle it. */
    const cg_space *rows = or_else(cg_space_split(p->bump, space, space->size / leading), space);
    return rows == space || tangles(p, update, rows) ? space : rows;
}

/* The axes that the vertex itself has, and those that its aligned operands need besides. */
static const cg_space *
find_space(cg_planner *p, int v)
{
    const cg_vertex *vertex = &p->vertices[v];
    const int64_t *shape = cg_shape_at(p->graph, vertex), size = p->notes[v].size;
    const cg_detail *detail = cg_detail_at(p->graph, vertex);

    if (vertex->kind == CG_NODE_REDUCE)
        return cg_space_new(p->bump, detail->reduction.kept, shape);
    if (cg_is_resizing_scan(p, v))
        return cg_space_new(p->bump, 1, &size);
    if (vertex->kind != CG_NODE_UPDATE && vertex->kind != CG_NODE_SCATTER) {
        const cg_space *space = cg_space_new(p->bump, vertex->ndim, shape);

        for (int k = 0; k < vertex->count; k++)
            if (is_aligned(p, vertex, k) && p->notes[vertex->edges[k].from].size == size)
                space = or_else(
                    cg_space_refine(p->bump, space, p->notes[vertex->edges[k].from].space), space);
        return space;
    }

    const cg_note *base = &p->notes[cg_base_of(vertex)];
    const cg_space *flat = cg_space_new(p->bump, size > 1, &size);
    const cg_space *space = base->size == size ? base->space : flat;
    if (vertex->kind == CG_NODE_SCATTER || !detail->update.is_box)
        return space;

    /* The base's axes may be too fine, as they are for an interior after writes with steps. */
    const cg_space *inherited = split_for_region(p, vertex, space);
    return space->ndim > 1 && tangles(p, vertex, inherited) ? split_for_region(p, vertex, flat)
                                                            : inherited;
}

static int
work_of(const cg_vertex *vertex)
{
    cg_loop loop = {.out = vertex->dtype};

    if (vertex->kind != CG_NODE_MAP || vertex->op == CG_OP_GATHER)
        return 2;
    for (int k = 0; k < vertex->count; k++)
        loop.in[k] = vertex->edges[k].as;
    return vertex->op == CG_OP_COPY ? 0 : cg_op_work(vertex->op, &loop);
}

/* `copies` of the vertex are written out, and each is computed for `share` of the elements. */
static void
add_to_cone(cg_planner *p, int v, int copies, double share, cg_cone *cone)
{
    const cg_vertex *vertex = &p->vertices[v];
    const double each = (double)cg_positions_of(p, vertex) / (double)p->notes[v].size;

    if (vertex->kind == CG_NODE_REDUCE) {
        copies *= (int)(each < CG_UNROLLED_NODES ? each : CG_UNROLLED_NODES);
        share *= each;
        cone->unrolls = true;
    }
    cone->nodes += copies;
    cone->work += share * p->notes[v].work;
    for (int k = 0; k < vertex->count && cone->nodes <= CG_UNROLLED_NODES; k++) {
        if (!cg_edge_has_vertex(&vertex->edges[k]))
            continue;
        const int u = vertex->edges[k].from;
        const bool seen = p->notes[u].stamp == p->stamp;
        const double part = vertex->kind == CG_NODE_UPDATE && k == CG_NEW ? share * each : share;

        p->notes[u].stamp = p->stamp;
        if (cg_is_in_memory(p, u)) {
            cone->work += seen && is_aligned(p, vertex, k) ? 0 : part * CG_LOAD_WORK;
            cone->input_bytes +=
                seen ? 0
                     : cg_min(p->vertices[u].bytes,
                              cg_positions_of(p, vertex) * cg_itemsize(vertex->edges[k].dtype));
        } else if (!seen) {
            const double repeats = p->notes[u].repeats > 1 ? p->notes[u].repeats : 1;

            add_to_cone(p, u, copies * (int)repeats, part * repeats, cone);
        }
    }
}

cg_cone
cg_cone_of(cg_planner *p, int vertex)
{
    cg_cone cone = {0};

    p->stamp++;
    add_to_cone(p, vertex, 1, 1, &cone);
    return cone;
}

/* How the readers of a vertex use it, in elements. */
typedef struct usage {
    double aligned, elsewhere;
    double by_formulas; /* Of those, what is not merely passed on by an update. */
    double broadcast;   /* Visits beyond the first to each element. */
    bool plain_reader;  /* One that does not broadcast. */
    bool gathered;
} usage;

static bool
same_walk(const cg_graph *graph, const cg_vertex *a, int i, const cg_vertex *b, int k)
{
    const size_t bytes = a->rank * sizeof(int64_t);

    return a->edges[i].offset == b->edges[k].offset && a->rank == b->rank &&
           memcmp(cg_dims_at(graph, a), cg_dims_at(graph, b), bytes) == 0 &&
           memcmp(cg_strides_at(graph, a, i), cg_strides_at(graph, b, k), bytes) == 0;
}

/* Whether `v` is only ever read one of `parts` at a time, by sums that will share a thread. */
static bool
is_taken_apart(const cg_planner *p, int v, int64_t parts, int depth)
{
    const cg_note *note = &p->notes[v];

    for (int i = 0; i < note->reader_count; i++) {
        const int r = note->readers[i];
        const int64_t positions = cg_positions_of(p, &p->vertices[r]);

        if (p->vertices[r].kind == CG_NODE_REDUCE
                ? positions * parts != note->size
                : p->vertices[r].kind != CG_NODE_MAP || positions != note->size || depth == 0 ||
                      !is_taken_apart(p, r, parts, depth - 1))
            return false;
    }
    return note->reader_count > 0 && note->reader_count <= parts;
}

static usage
find_usage(const cg_planner *p, int v)
{
    struct {
        const cg_vertex *reader;
        int edge;
    } walks[MOST_PATTERNS];
    usage use = {0};
    int count = 0;

    for (int i = 0; i < p->notes[v].reader_count; i++) {
        const cg_vertex *reader = &p->vertices[p->notes[v].readers[i]];

        for (int k = 0; k < reader->count; k++) {
            if (!cg_edge_has_vertex(&reader->edges[k]) || reader->edges[k].from != v)
                continue;
            const bool passes = reader->kind == CG_NODE_UPDATE && k == CG_OLD;
            const double distinct = (double)count_distinct(p, reader, k);
            const int64_t visits = cg_positions_of(p, reader) / cg_max(1, (int64_t)distinct);
            const bool shared = visits > 1 && visits <= MOST_PARTS && reader->kind == CG_NODE_MAP &&
                                is_taken_apart(p, p->notes[v].readers[i], visits, MOST_PARTS);
            const double extra =
                passes || shared ? 0 : (double)cg_positions_of(p, reader) - distinct;
            int known = 0;

            use.gathered |= reader->edges[k].kind == CG_ARG_SOURCE;
            use.by_formulas += passes ? 0 : distinct;
            use.broadcast += extra > 0 ? extra : 0;
            use.plain_reader |= extra <= 0;
            if (is_aligned(p, reader, k)) {
                use.aligned = distinct > use.aligned ? distinct : use.aligned;
                continue;
            }
            while (known < count &&
                   !same_walk(p->graph, reader, k, walks[known].reader, walks[known].edge))
                known++;
            use.elsewhere += known == count ? distinct : 0;
            if (known == count && count < MOST_PATTERNS) {
                walks[count].reader = reader;
                walks[count++].edge = k;
            }
        }
    }
    /* An edge that is repeated into a margin adds little. */
    use.broadcast *= 4 * use.broadcast >= (double)p->notes[v].size;
    return use;
}

double
cg_read_by_formulas(const cg_planner *p, int v)
{
    return find_usage(p, v).by_formulas;
}

/* Whether its readers would repeat too much of its work. */
static bool
is_costly(cg_planner *p, int v, const usage *use)
{
    const double repeats = p->notes[v].repeats;

    if (repeats < 1.5 && use->broadcast == 0)
        return false;

    const cg_cone cone = cg_cone_of(p, v);
    /* A stencil of a stencil has too many loads, and time tiling does better. */
    const int most = repeats > 3.1 && !cg_is_small(p, v) ? CG_REPEATED_WORK / 4 : CG_REPEATED_WORK;
    if ((repeats - 1) * cone.work > most || repeats * cone.nodes > CG_REPEATED_NODES)
        return true;
    if (use->broadcast == 0 || cone.input_bytes == 0)
        return use->broadcast * cone.work / CG_WORK_PER_BYTE >
               2 * (CG_LAUNCH_COST * (double)p->terms.small_bytes + (double)p->vertices[v].bytes);
    /* What is broadcast and also lives on is the state of a loop, whose formula would grow. */
    return cone.unrolls || cone.nodes > CG_FEW_NODES || (use->plain_reader && cone.nodes > 1) ||
           use->broadcast * (cone.work - CG_LOAD_WORK) / CG_WORK_PER_BYTE >
               2 * (CG_LAUNCH_COST * (double)p->terms.small_bytes + (double)p->vertices[v].bytes);
}

/* Whether its formula reads a view whose elements overlap, as sliding windows do. */
static bool
reads_windows(const cg_planner *p, int v, int depth)
{
    const cg_vertex *vertex = &p->vertices[v];

    for (int k = 0; k < vertex->count; k++) {
        const int u = vertex->edges[k].from;

        if (vertex->edges[k].kind != CG_ARG_VALUE)
            continue;
        if (count_distinct(p, vertex, k) * cg_itemsize(vertex->edges[k].dtype) >
                2 * p->vertices[u].bytes ||
            (depth > 0 && !cg_is_in_memory(p, u) && p->vertices[u].kind == CG_NODE_MAP &&
             reads_windows(p, u, depth - 1)))
            return true;
    }
    return false;
}

/* A lone short reduction has a kernel that serves every length. Unrolling it compiles the length
 * in, which pays where its readers can then join it, for large stacks of tiny products, and for
 * sliding windows, whose neighbouring results load neighbouring elements. */
static bool
should_unroll(cg_planner *p, int v)
{
    const cg_vertex *vertex = &p->vertices[v];
    const cg_reduction *reduction = &cg_detail_at(p->graph, vertex)->reduction;
    const int64_t results = p->notes[v].size, length = cg_positions_of(p, vertex) / results;

    if (length == 1)
        return true;
    /* Multiplying by a complex 1 is not quite nothing, and unrolling would leave that out. */
    if ((reduction->op == CG_OP_MULTIPLY && cg_is_complex(reduction->item)) || reduction->in_turn)
        return false;
    const bool stacked = length <= 4 && reduction->kept > 1 && !cg_is_small(p, v);
    const bool slides = length <= CG_SHORT_AXIS && !cg_is_small(p, v) && reads_windows(p, v, 3);
    if ((p->notes[v].reader_count == 0 && !stacked && !slides) ||
        results < (length <= 4 ? 32 : 1024) ||
        length > (reduction->run > 1 || slides ? CG_SHORT_AXIS : CG_SHORT_ROW))
        return false;
    return cg_grouping_of(p->terms.device, reduction, results, length, 0).splits == 1 &&
           cg_cone_of(p, v).nodes <= CG_UNROLLED_NODES;
}

static void
trace_sources(cg_planner *p, int v)
{
    const cg_vertex *vertex = &p->vertices[v];
    cg_note *note = &p->notes[v];

    CG_EACH_OPERAND(u, vertex)
    note->depth =
        (int)cg_max(note->depth, p->notes[u].own || cg_is_small(p, u) ? 1 : p->notes[u].depth + 1);
    for (int k = 0; k < vertex->count; k++) {
        if (!cg_edge_has_vertex(&vertex->edges[k]))
            continue;
        const int u = vertex->edges[k].from;
        /* A long chain has many narrow sources, as a counter has the masks of all its turns. */
        const int widening =
            note->depth > CG_FEW_NODES
                ? (int)cg_max(1, cg_itemsize(vertex->dtype) / cg_itemsize(vertex->edges[k].dtype))
                : 1;
        const int64_t read =
            vertex->kind == CG_NODE_UPDATE && k == CG_OLD
                ? vertex->bytes
                : count_distinct(p, vertex, k) * cg_itemsize(vertex->edges[k].dtype);

        note->source_bytes =
            cg_max(note->source_bytes, widening * cg_min(read, p->notes[u].source_bytes));
        note->orphan_bytes = cg_max(note->orphan_bytes, p->notes[u].orphan_bytes);
    }
    note->expansion = !cg_is_small(p, v) && vertex->bytes / CG_EXPANSION > note->source_bytes &&
                      note->depth <= CG_EXPANSION_DEPTH;
}

/* The value that makes up most of a joined or padded array, or CG_NOBODY. */
static int
core_of(const cg_planner *p, int v)
{
    int core = CG_NOBODY;

    for (; p->vertices[v].kind == CG_NODE_UPDATE; v = cg_base_of(&p->vertices[v]))
        if (!cg_is_thin_update(p, v) && p->vertices[v].edges[CG_NEW].kind == CG_ARG_VALUE)
            core = p->vertices[v].edges[CG_NEW].from;
    if (p->vertices[v].kind != CG_NODE_BLANK || core == CG_NOBODY)
        return CG_NOBODY;
    return p->vertices[core].kind == CG_NODE_UPDATE && !p->notes[core].own ? core_of(p, core)
                                                                           : core;
}

/* A padded array may be costly only for the sake of its core, which is then the one to store. That
 * has the shape of the arrays around it, so it can share their steps, and they may read it too. */
static bool
stays_costly(cg_planner *p, int v, const usage *use)
{
    const int core = core_of(p, v);

    if (core == CG_NOBODY || cg_is_in_memory(p, core))
        return true;
    p->notes[core].own = true;
    p->notes[core].own = p->notes[core].costly = !is_costly(p, v, use);
    return !p->notes[core].own;
}

static void
mark(cg_planner *p, int v, int updates)
{
    const cg_vertex *vertex = &p->vertices[v];
    const usage use = find_usage(p, v);
    cg_note *note = &p->notes[v];

    note->repeats = (use.aligned + use.elsewhere) / (double)note->size;
    note->unrolled = vertex->kind == CG_NODE_REDUCE && should_unroll(p, v);
    if (vertex->kind == CG_NODE_UPDATE && !note->classed)
        cg_class_update(p, v, updates);
    note->patch |= vertex->kind == CG_NODE_SCATTER;
    if (note->patch && p->vertices[cg_base_of(vertex)].kind != CG_NODE_BLANK)
        p->notes[cg_base_of(vertex)].own = true;
    trace_sources(p, v);

    note->costly =
        use.gathered || vertex->kind == CG_NODE_SCAN || vertex->kind == CG_NODE_SCATTER ||
        cg_is_opaque(vertex->kind) || (vertex->kind == CG_NODE_REDUCE && !note->unrolled) ||
        (note->patch ? !cg_updates_a_box(p, v) : is_costly(p, v, &use) && stays_costly(p, v, &use));
    note->own = note->costly || note->patch || note->peel != 0 ||
                (p->terms.cautious && vertex->flags & CG_WAS_VARIABLE && !note->expansion &&
                 note->depth > 0);
    if (note->own) {
        note->source_bytes = vertex->bytes;
        note->expansion = false;
    }
}

void
cg_survey(cg_planner *p)
{
    int updates = 0;

    list_readers(p);
    for (int v = 0; v < p->graph->count; v++) {
        const cg_vertex *vertex = &p->vertices[v];
        cg_note *note = &p->notes[v];

        note->size = vertex->bytes / cg_itemsize(vertex->dtype);
        note->home = note->computed_in = note->absorbed_by = CG_NOBODY;
        note->checked_in = CG_NEVER;
        note->family = v;
        if (v < p->first) {
            note->space = cg_space_new(p->bump, note->size > 1, &note->size);
            note->source_bytes = vertex->bytes;
            note->orphan_bytes = vertex->flags & CG_IS_NAMED ? 0 : vertex->bytes;
        } else {
            note->space = find_space(p, v);
            note->work = work_of(vertex);
            updates += vertex->kind == CG_NODE_UPDATE;
        }
    }
    for (int v = p->first; v < p->graph->count; v++)
        mark(p, v, updates);
}
