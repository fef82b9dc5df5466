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

static inline cg_status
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
        const cg_node *node = window.values[i]->node;

        if (node == NULL)
            continue;
        for (const cg_arg *arg = node->args, *end = arg + node->count; arg < end; arg++)
            if (arg->value != NULL)
                CG_TRY(meet(arg->value));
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

static cg_status
meet_if_pending(cg_value *value)
{
    return value->node != NULL ? meet(value) : CG_OK;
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
        CG_TRY(meet_if_pending(request->values[i]));
    for (cg_list *link = stream->pending.next;
         request->everything && link != &stream->pending && tables.count < MOST_DEMANDED;
         link = link->next)
        CG_TRY(meet_if_pending(CG_LIST_ITEM(link, cg_value, link)));
    *demanded = tables.count;

    for (cg_list *link = stream->pending.prev; !on_demand && link != &stream->pending &&
                                               CG_LIST_ITEM(link, cg_value, link)->serial >= oldest;
         link = link->prev)
        CG_TRY(meet_if_pending(CG_LIST_ITEM(link, cg_value, link)));
    if (request->checks || !on_demand)
        CG_LIST_EACH(link, &stream->unchecked)
            CG_TRY(meet_if_pending(CG_LIST_ITEM(link, cg_value, check)));
    CG_TRY(meet_operands(0));
    return on_demand && !request->everything && !request->alone ? meet_siblings(stream) : CG_OK;
}

static int
compare_serials(const void *a, const void *b)
{
    return (*(cg_value *const *)a)->serial < (*(cg_value *const *)b)->serial ? -1 : 1;
}

/* Moves the pending values to `sorted`, by their serial numbers, and gives their count. Those lie
 * close together but for a few old ones, so most have a place of their own in a table. */
static int
sort_pending(cg_value **sorted)
{
    cg_value **const values = window.values;
    const int all = tables.count, span = 2 * all;
    int *const places = tables.equals;
    uint64_t newest = 0;
    int count = 0;

    for (int i = 0; i < all; i++) {
        values[i]->vertex = -1;
        if (values[i]->serial > newest && values[i]->node != NULL)
            newest = values[i]->serial;
    }
    memset(places, 0, (size_t)span * sizeof(int));
    for (int i = 0; i < all; i++) {
        if (values[i]->node == NULL)
            continue;
        if (newest - values[i]->serial < (uint64_t)span)
            places[newest - values[i]->serial] = i + 1;
        else
            sorted[count++] = values[i];
    }
    if (count > 1)
        qsort(sorted, (size_t)count, sizeof(cg_value *), compare_serials);
    for (int age = span - 1; age >= 0; age--)
        if (places[age] != 0)
            sorted[count++] = values[places[age] - 1];
    return count;
}

/* Puts the stored values first, in the order of their first readers, which is the same in every
 * turn of a loop. */
static void
arrange(void)
{
    cg_value **const pending = tables.spare;
    const int count = sort_pending(pending);
    int stored = 0;

    for (int i = 0; i < count && stored + count < tables.count; i++) {
        const cg_node *node = pending[i]->node;

        for (const cg_arg *arg = node->args, *end = arg + node->count; arg < end; arg++)
            if (arg->value != NULL && arg->value->node == NULL && arg->value->vertex < 0)
                window.values[arg->value->vertex = stored++] = arg->value;
    }
    memcpy(window.values + stored, pending, (size_t)count * sizeof(cg_value *));
    window.first = stored;
}

static uint64_t
hash_node(const cg_node *node)
{
    uint64_t hash = node->op;

    for (const cg_arg *arg = node->args, *end = arg + node->count; arg < end; arg++)
        hash = hash * 65599 + (arg->kind == CG_ARG_SCALAR
                                   ? arg->bits.words[0]
                                   : (uintptr_t)arg->value + ((uint64_t)arg->offset << 20));
    return cg_hash_word(hash >> 32, hash);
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
    vertex->misalignment = (uint8_t)((uintptr_t)buffer->data & 15);
    if (buffer->references > 1 || buffer->exposed || buffer->block == NULL)
        vertex->flags |= CG_IS_HELD;
}

/* Gives the end of its numbers. */
static int
describe_pending(const cg_value *value, cg_vertex *vertex, int numbers)
{
    const cg_node *node = value->node;
    const int count = node->count, words = cg_node_words(node);
    int *const reads = tables.equals;

    vertex->kind = (uint8_t)node->kind;
    vertex->dtype = (uint8_t)value->dtype;
    vertex->count = (uint8_t)count;
    vertex->ndim = (uint8_t)node->ndim;
    vertex->rank = (uint8_t)node->rank;
    vertex->op = (uint16_t)node->op;
    vertex->numbers = numbers;
    memcpy(window.graph.numbers + numbers, node->numbers, (size_t)words * sizeof(int64_t));
    for (int k = 0; k < count; k++) {
        const cg_arg *arg = &node->args[k];
        cg_edge edge = {.usage = arg->usage, .offset = arg->offset};

        if (arg->value != NULL) {
            reads[edge.from = arg->value->vertex]++;
        } else if (arg->kind == CG_ARG_SCALAR) {
            edge.from = window.scalar_count;
            memcpy(&window.scalars[edge.from], &arg->bits, sizeof arg->bits);
            window.scalar_count += 1 + (arg->dtype == CG_COMPLEX128);
        }
        vertex->edges[k] = edge;
    }
    if (value->exposed)
        vertex->misalignment = window.graph.vertices[cg_base_of(vertex)].misalignment;
    return numbers + words;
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

static uint32_t
flags_of(const cg_value *value, const cg_request *request)
{
    uint32_t flags = value->history | (value->name != NULL ? CG_IS_NAMED | CG_WAS_VARIABLE : 0) |
                     (value->was_variable ? CG_WAS_VARIABLE : 0) |
                     (value->exposed ? CG_IS_EXPOSED : 0);

    if (value->checker != NULL)
        flags |=
            CG_IS_CHECK | (value->checker == request->stream && request->checks ? CG_IS_DUE : 0);
    return flags;
}

static void
describe(const cg_request *request)
{
    cg_vertex *const vertices = window.graph.vertices;
    const int count = window.graph.count = tables.count, first = window.first;
    int *const reads = tables.equals, numbers = 0;

    window.scalar_count = 0;
    memset(vertices, 0, (size_t)count * sizeof *vertices);
    for (int v = 0; v < count; v++) {
        cg_value *value = window.values[v];

        /* Its readers in the graph bring this up to 0, unless something else holds it. */
        reads[v] = (value->name != NULL) + (value->checker != NULL) - (int)value->refs;
        value->vertex = v;
        vertices[v].bytes = value->bytes;
        vertices[v].flags = flags_of(value, request);
        value->history &= ~(uint32_t)CG_IS_DEMANDED;
        if (v < first)
            describe_stored(value, &vertices[v]);
        else
            numbers = describe_pending(value, &vertices[v], numbers);
    }
    window.graph.number_count = numbers;
    for (int v = 0; v < count; v++)
        if (reads[v] < 0)
            vertices[v].flags |= CG_IS_HELD;
    if (request->mapped != NULL && request->values[0]->node != NULL)
        vertices[request->values[0]->vertex].flags |= CG_IS_FETCHED;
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
