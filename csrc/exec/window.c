#include "exec/window.h"

#include <stdlib.h>

#include "base/hash.h"
#include "exec/fuse.h"
#include "launch/launch.h"

enum {
    FIRST_ROOM = 64,
    KEPT_ROOM = 1 << 14,  /* Tables that a huge window made larger are given back. */
    MOST_DEMANDED = 4096, /* At once, when everything is. */
    /* How far the search for values that could share a pass goes. */
    MOST_SIBLINGS = 256,
    READERS_EACH = 32,
    READERS_OF_A_BASE = 1024, /* Any that is missed makes a write copy its array. */
    WORDS_EACH = 32,          /* Of numbers, for a vertex of usual rank. */
};

static cg_window window;

static struct {
    int room, number_room;
    int count; /* In window.values, in the order in which they were met. */
    uint64_t stamp;
    void *block;      /* Holds every table but the numbers. */
    cg_value **spare; /* For sorting. */
    int *equals;      /* A hash table of vertices, plus one. */
} tables;

static void *
carve(char **next, size_t bytes)
{
    *next += bytes;
    return *next - bytes;
}

/* Keeps the values met so far. */
static cg_status
resize(int room)
{
    const size_t slots = (size_t)room + CG_FIXED_SLOTS, each = (size_t)room;
    const size_t scalar_bytes = each * 2 * CG_MAX_ARITY * sizeof(uint64_t);
    char *next = malloc(each * (2 * sizeof(cg_value *) + sizeof(cg_vertex) + 2 * sizeof(int)) +
                        slots * (sizeof(cg_buffer *) + sizeof(uint64_t)) + scalar_bytes);

    if (next == NULL)
        return cg_fail_host_memory();
    if (tables.count > 0)
        memcpy(next, window.values, (size_t)tables.count * sizeof(cg_value *));
    free(tables.block);
    tables.block = next;
    tables.room = room;
    window.values = carve(&next, each * sizeof(cg_value *));
    tables.spare = carve(&next, each * sizeof(cg_value *));
    window.graph.vertices = carve(&next, each * sizeof(cg_vertex));
    window.scalars = carve(&next, scalar_bytes);
    window.buffers = (cg_buffer **)carve(&next, slots * sizeof(cg_buffer *)) + CG_FIXED_SLOTS;
    window.addresses = (uint64_t *)carve(&next, slots * sizeof(uint64_t)) + CG_FIXED_SLOTS;
    tables.equals = carve(&next, 2 * each * sizeof(int));
    return CG_OK;
}

void
cg_window_forget(void)
{
    free(tables.block);
    free(window.graph.numbers);
    tables.block = window.graph.numbers = NULL;
    tables.room = tables.number_room = tables.count = 0;
}

static cg_status
meet(cg_value *value)
{
    if (value->seen == tables.stamp)
        return CG_OK;
    if (tables.count == tables.room)
        CG_TRY(resize(tables.room > 0 ? 2 * tables.room : FIRST_ROOM));
    value->seen = tables.stamp;
    window.values[tables.count++] = value;
    return CG_OK;
}

/* Adds all that the values from `from` on depend on. */
static cg_status
meet_operands(int from)
{
    for (int i = from; i < tables.count; i++) {
        const cg_node *node = cg_open_node(window.values[i]);

        for (int k = 0; node != NULL && k < node->count; k++)
            if (node->args[k].value != NULL)
                CG_TRY(meet(node->args[k].value));
    }
    return CG_OK;
}

static bool
is_being_changed(const cg_value *value)
{
    const cg_arg *last = CG_LIST_ITEM(value->readers.prev, cg_arg, link);

    return !cg_list_empty(&value->readers) && (last->reader->node->kind == CG_NODE_UPDATE ||
                                               last->reader->node->kind == CG_NODE_SCATTER);
}

/* Whether it will be stored or gone, once the queued plans have run. */
static bool
is_spoken_for(const cg_value *value, const cg_stream *stream)
{
    return value->is_promised || (stream->plans_ahead > 0 && value->name == NULL &&
                                  value->serial < stream->backlog.oldest);
}

static cg_status
meet_unless_promised(cg_value *value)
{
    return cg_open_node(value) != NULL ? meet(value) : CG_OK;
}

/* Adds what depends on the values so far: it may share their passes, or be in a write's way. */
static cg_status
meet_siblings(const cg_stream *stream)
{
    const int needed = tables.count;

    /* Such a value must be filled first, and then the window is gathered again. */
    for (int i = 0; i < needed; i++)
        if (window.values[i]->node != NULL && cg_is_opaque(window.values[i]->node->kind))
            return CG_OK;
    for (int i = 0; i < tables.count; i++) {
        cg_value *value = window.values[i];
        const bool changes = i < needed && is_being_changed(value);
        int left = changes ? READERS_OF_A_BASE : READERS_EACH;

        for (cg_list *link = value->readers.prev; link != &value->readers && left-- > 0;
             link = link->prev) {
            cg_value *reader = CG_LIST_ITEM(link, cg_arg, link)->reader;

            if ((changes || tables.count < needed + MOST_SIBLINGS) && !reader->exposed &&
                !is_spoken_for(reader, stream) &&
                (reader->stream == NULL || reader->stream == stream))
                CG_TRY(meet(reader));
        }
    }
    return meet_operands(needed);
}

/* Leaves the demanded values first, and gives their number. */
static cg_status
meet_request(const cg_request *request, int *demanded)
{
    cg_stream *stream = request->stream;
    const bool on_demand = request->occasion == CG_ON_DEMAND;
    const uint64_t oldest = request->occasion == CG_ON_GROWTH ? stream->backlog.oldest : 0;

    for (int i = 0; i < request->count; i++)
        CG_TRY(meet_unless_promised(request->values[i]));
    for (cg_list *link = stream->pending.next;
         request->everything && link != &stream->pending && tables.count < MOST_DEMANDED;
         link = link->next)
        CG_TRY(meet_unless_promised(CG_LIST_ITEM(link, cg_value, link)));
    *demanded = tables.count;

    for (cg_list *link = stream->pending.prev; !on_demand && link != &stream->pending &&
                                               CG_LIST_ITEM(link, cg_value, link)->serial >= oldest;
         link = link->prev)
        CG_TRY(meet_unless_promised(CG_LIST_ITEM(link, cg_value, link)));
    if (request->checks || !on_demand)
        CG_LIST_EACH(link, &stream->unchecked)
            if (!CG_LIST_ITEM(link, cg_value, check)->check_is_promised)
                CG_TRY(meet_unless_promised(CG_LIST_ITEM(link, cg_value, check)));
    CG_TRY(meet_operands(0));
    return on_demand && !request->everything && !request->alone ? meet_siblings(stream) : CG_OK;
}

/* By their serial numbers, a byte at a time. Most windows span few of those. */
static void
sort_values(cg_value **values, cg_value **spare, int count)
{
    uint64_t least = UINT64_MAX, most = 0;

    if (count <= 16) {
        for (int i = 1; i < count; i++) {
            cg_value *value = values[i];
            int place = i;

            for (; place > 0 && values[place - 1]->serial > value->serial; place--)
                values[place] = values[place - 1];
            values[place] = value;
        }
        return;
    }
    for (int i = 0; i < count; i++) {
        least = values[i]->serial < least ? values[i]->serial : least;
        most = values[i]->serial > most ? values[i]->serial : most;
    }
    for (int shift = 0; shift < 64 && (most - least) >> shift != 0; shift += 8) {
        int starts[257] = {0};

        for (int i = 0; i < count; i++)
            starts[((values[i]->serial - least) >> shift & 255) + 1]++;
        for (int digit = 0; digit < 256; digit++)
            starts[digit + 1] += starts[digit];
        for (int i = 0; i < count; i++)
            spare[starts[(values[i]->serial - least) >> shift & 255]++] = values[i];
        memcpy(values, spare, (size_t)count * sizeof(cg_value *));
    }
}

/* Puts the stored values first, in the order of their first readers, which is the same in every
 * turn of a loop. */
static void
arrange(void)
{
    cg_value **pending = tables.spare;
    int count = 0;

    for (int i = 0; i < tables.count; i++) {
        window.values[i]->vertex = -1;
        if (cg_open_node(window.values[i]) != NULL)
            pending[count++] = window.values[i];
    }
    sort_values(pending, window.values, count);
    window.first = 0;
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < pending[i]->node->count; k++) {
            cg_value *operand = pending[i]->node->args[k].value;

            if (operand != NULL && cg_open_node(operand) == NULL && operand->vertex < 0)
                window.values[operand->vertex = window.first++] = operand;
        }
    }
    memcpy(window.values + window.first, pending, (size_t)count * sizeof(cg_value *));
}

static uint64_t
hash_node(const cg_node *node)
{
    uint64_t hash = node->op;

    for (int k = 0; k < node->count; k++) {
        const cg_arg *arg = &node->args[k];

        hash = cg_hash_word(hash, arg->kind == CG_ARG_SCALAR
                                      ? arg->bits.words[0]
                                      : (uintptr_t)arg->value + ((uint64_t)arg->offset << 20));
    }
    return hash;
}

static bool
are_equal(const cg_value *first, const cg_value *second)
{
    const cg_node *a = first->node, *b = second->node;

    if (a->op != b->op || a->kind != b->kind || a->count != b->count || a->ndim != b->ndim ||
        a->rank != b->rank || first->dtype != second->dtype)
        return false;
    for (int k = 0; k < a->count; k++) {
        const cg_arg *x = &a->args[k], *y = &b->args[k];

        if (x->kind != y->kind || x->value != y->value || x->offset != y->offset ||
            x->dtype != y->dtype || x->as != y->as ||
            (x->kind == CG_ARG_SCALAR && memcmp(&x->bits, &y->bits, sizeof x->bits) != 0))
            return false;
    }
    return memcmp(a->numbers, b->numbers, (size_t)cg_node_words(a) * sizeof(int64_t)) == 0;
}

/* Copies are left alone: they cost nothing, and a write may need its own. */
static bool
is_mergeable(const cg_value *value)
{
    const cg_node *node = value->node;

    return node->kind == CG_NODE_REDUCE || node->kind == CG_NODE_SCAN ||
           (node->kind == CG_NODE_MAP && node->op != CG_OP_COPY);
}

/* Equal values share the computing. A twin that has a name stays, as a copy. */
static void
merge_equals(void)
{
    int size = 4, kept = window.first;

    while (size < tables.count - window.first)
        size *= 2;
    size *= 2;
    memset(tables.equals, 0, (size_t)size * sizeof(int));
    for (int i = window.first; i < tables.count; i++) {
        cg_value *value = window.values[i];

        if (is_mergeable(value)) {
            int slot = (int)(hash_node(value->node) & (uint64_t)(size - 1));

            while (tables.equals[slot] != 0 &&
                   !are_equal(window.values[tables.equals[slot] - 1], value))
                slot = (slot + 1) & (size - 1);
            if (tables.equals[slot] == 0) {
                tables.equals[slot] = kept + 1;
            } else if (value->checker == NULL) {
                cg_value_merge(window.values[tables.equals[slot] - 1], cg_value_retain(value));
                const bool dies = value->refs == 1;
                cg_value_release(value);
                if (dies)
                    continue;
            }
        }
        window.values[kept++] = value;
    }
    tables.count = kept;
}

static void
describe_stored(const cg_value *value, cg_vertex *vertex)
{
    const cg_buffer *buffer = value->buffer;

    vertex->dtype = CG_UINT8;
    vertex->flags &= CG_IS_NAMED;
    if (value->is_promised)
        return;
    vertex->misalignment = (uint8_t)((uintptr_t)buffer->data & 15);
    if (buffer->references > 1 || buffer->exposed || buffer->block == NULL)
        vertex->flags |= CG_IS_HELD;
}

static void
describe_pending(const cg_value *value, cg_vertex *vertex)
{
    const cg_node *node = value->node;
    cg_graph *graph = &window.graph;

    vertex->kind = (uint8_t)node->kind;
    vertex->dtype = (uint8_t)value->dtype;
    vertex->count = (uint8_t)node->count;
    vertex->ndim = (uint8_t)node->ndim;
    vertex->rank = (uint8_t)node->rank;
    vertex->op = (uint16_t)node->op;
    vertex->numbers = graph->number_count;
    for (int i = 0, words = cg_node_words(node); i < words; i++)
        graph->numbers[graph->number_count++] = node->numbers[i];
    for (int k = 0; k < node->count; k++) {
        const cg_arg *arg = &node->args[k];
        cg_edge *edge = &vertex->edges[k];

        *edge = (cg_edge){0,           (uint8_t)arg->kind, (uint8_t)arg->dtype, (uint8_t)arg->as,
                          arg->linear, arg->offset};
        if (arg->value != NULL) {
            edge->from = arg->value->vertex;
            tables.equals[edge->from]++;
        } else if (arg->kind == CG_ARG_SCALAR) {
            edge->from = window.scalar_count;
            for (int word = 0; word <= (arg->dtype == CG_COMPLEX128); word++)
                window.scalars[window.scalar_count++] = arg->bits.words[word];
        }
    }
    if (value->exposed)
        vertex->misalignment =
            graph->vertices[vertex->edges[node->kind == CG_NODE_SCATTER ? CG_TARGET : CG_OLD].from]
                .misalignment;
}

static cg_status
make_room_for_numbers(void)
{
    int words = 0;

    /* A node that becomes a copy has three. */
    for (int i = 0; i < tables.count; i++)
        words += window.values[i]->node != NULL ? cg_node_words(window.values[i]->node) + 3 : 0;
    if (words <= tables.number_room && window.graph.numbers != NULL)
        return CG_OK;
    free(window.graph.numbers);
    tables.number_room = 2 * words + FIRST_ROOM * WORDS_EACH;
    window.graph.numbers = malloc((size_t)tables.number_room * sizeof(int64_t));
    return window.graph.numbers != NULL ? CG_OK : cg_fail_host_memory();
}

static void
describe(const cg_request *request)
{
    cg_graph *graph = &window.graph;
    int *reads = tables.equals;

    graph->count = tables.count;
    graph->number_count = window.scalar_count = 0;
    for (int v = 0; v < graph->count; v++) {
        cg_value *value = window.values[v];
        cg_vertex *vertex = &graph->vertices[v];

        value->vertex = v;
        reads[v] = 0;
        *vertex = (cg_vertex){.bytes = value->bytes, .flags = value->history};
        value->history &= ~(uint32_t)CG_IS_DEMANDED;
        const bool is_check = value->checker != NULL && !value->check_is_promised;
        vertex->flags |=
            (value->name != NULL ? CG_IS_NAMED | CG_WAS_VARIABLE : 0) |
            (value->was_variable ? CG_WAS_VARIABLE : 0) | (is_check ? CG_IS_CHECK : 0) |
            (is_check && value->checker == request->stream && request->checks ? CG_IS_DUE : 0) |
            (value->exposed ? CG_IS_EXPOSED : 0);
        if (v < window.first)
            describe_stored(value, vertex);
        else
            describe_pending(value, vertex);
    }
    for (int v = 0; v < graph->count; v++) {
        const cg_value *value = window.values[v];

        if (value->refs > reads[v] + (value->name != NULL) + (value->checker != NULL) +
                              value->is_promised + value->check_is_promised)
            graph->vertices[v].flags |= CG_IS_HELD;
    }
    if (request->mapped != NULL && cg_open_node(request->values[0]) != NULL)
        graph->vertices[request->values[0]->vertex].flags |= CG_IS_FETCHED;
}

cg_status
cg_window_gather(const cg_request *request, cg_window **gathered)
{
    const cg_stream *stream = request->stream;
    int demanded;

    *gathered = NULL;
    if (tables.room > KEPT_ROOM)
        cg_window_forget();
    tables.count = 0;
    tables.stamp = cg_stamp();
    CG_TRY(meet_request(request, &demanded));
    if (tables.count == 0)
        return CG_OK;
    CG_TRY(make_room_for_numbers());
    for (int i = 0; i < demanded; i++)
        window.values[i]->history |= CG_IS_DEMANDED;
    arrange();
    if (tables.count - window.first > 1)
        merge_equals();
    describe(request);
    window.graph.terms = (cg_terms){.device = stream->device,
                                    .small_bytes = cg_small_bytes,
                                    .wide_threshold = cg_wide_threshold,
                                    .occasion = (uint8_t)request->occasion,
                                    .frugal = request->frugal,
                                    .continues = stream->backlog.continues};
    *gathered = &window;
    return CG_OK;
}
