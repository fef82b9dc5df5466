#include "exec/window.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/integers.h"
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
    int count;              /* In window.values, in the order in which they were met. */
    int pending, words;     /* How many of those are pending, and the numbers of their nodes. */
    uint64_t stamp, newest; /* The second is their greatest serial number. */
    void *block;            /* Holds every table but the numbers. */
    cg_value **sorted;
    int *equals;      /* A hash table of vertices, plus one. */
    uint32_t *hashes; /* Of each vertex in that. */
    int *reads;       /* Of each vertex: how many of its references are accounted for. */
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
    char *next = malloc(each * (2 * sizeof(cg_value *) + sizeof(cg_vertex) + 4 * sizeof(int)) +
                        slots * (sizeof(cg_buffer *) + sizeof(uint64_t)) + scalar_bytes);

    if (next == NULL)
        return cg_fail_host_memory();
    if (tables.count > 0)
        memcpy(next, window.values, (size_t)tables.count * sizeof(cg_value *));
    free(tables.block);
    tables.block = next;
    tables.room = room;
    window.values = carve(&next, each * sizeof(cg_value *));
    tables.sorted = carve(&next, each * sizeof(cg_value *));
    window.graph.vertices = carve(&next, each * sizeof(cg_vertex));
    window.scalars = carve(&next, scalar_bytes);
    window.buffers = (cg_buffer **)carve(&next, slots * sizeof(cg_buffer *)) + CG_FIXED_SLOTS;
    window.addresses = (uint64_t *)carve(&next, slots * sizeof(uint64_t)) + CG_FIXED_SLOTS;
    tables.equals = carve(&next, 2 * each * sizeof(int));
    tables.hashes = carve(&next, each * sizeof(uint32_t));
    tables.reads = carve(&next, each * sizeof(int));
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
    value->vertex = -1;
    window.values[tables.count++] = value;
    return CG_OK;
}

/* Adds all that the values from `from` on depend on. */
static cg_status
meet_operands(int from)
{
    for (int i = from; i < tables.count; i++) {
        const cg_value *value = window.values[i];
        const cg_node *node = value->node;

        if (node == NULL)
            continue;
        tables.pending++;
        tables.words += cg_node_words(node);
        tables.newest = value->serial > tables.newest ? value->serial : tables.newest;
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

/* Lists the pending values in `sorted`, by their serial numbers. Those lie close together but for a
 * few old ones, so most have a place of their own in a table. */
static void
sort_pending(cg_value **sorted)
{
    cg_value **const values = window.values;
    const int all = tables.count, span = 2 * all;
    const uint64_t newest = tables.newest;
    int *const places = tables.equals, count = 0, oldest = -1;

    memset(places, 0, (size_t)span * sizeof(int));
    for (int i = 0; i < all; i++) {
        const uint64_t age = newest - values[i]->serial;

        if (values[i]->node == NULL)
            continue;
        if (age < (uint64_t)span) {
            places[age] = i + 1;
            oldest = (int)cg_max(oldest, (int)age);
        } else {
            sorted[count++] = values[i];
        }
    }
    if (count > 1)
        qsort(sorted, (size_t)count, sizeof(cg_value *), compare_serials);
    for (int age = oldest; age >= 0; age--)
        if (places[age] != 0)
            sorted[count++] = values[places[age] - 1];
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

/* An earlier vertex with the same elements as `v`, or NULL. Then `v` is noted for later ones. */
static inline cg_value *
find_equal(int v, uint32_t hash, int bits)
{
    int slot = (int)(hash >> (32 - bits));

    for (int other; (other = tables.equals[slot] - 1) >= 0; slot = (slot + 1) & ((1 << bits) - 1))
        if (tables.hashes[other] == hash && are_equal(window.values[other], window.values[v]))
            return window.values[other];
    tables.equals[slot] = v + 1;
    tables.hashes[v] = hash;
    return NULL;
}

/* Equal values share the computing. Gives whether the twin stays, as a copy: it may have a name. */
static bool
merge(cg_value *value, cg_value *twin)
{
    cg_value_merge(value, cg_value_retain(twin));

    const bool stays = twin->refs > 1;
    cg_value_release(twin);
    return stays;
}

static inline uint32_t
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
describe_stored(cg_value *value, int v)
{
    const cg_buffer *buffer = value->buffer;
    const bool held = buffer->references > 1 || buffer->exposed || buffer->block == NULL;

    window.values[value->vertex = v] = value;
    window.graph.vertices[v] =
        (cg_vertex){.dtype = CG_UINT8,
                    .misalignment = (uint8_t)((uintptr_t)buffer->data & 15),
                    .flags = (value->name != NULL ? CG_IS_NAMED : 0) | (held ? CG_IS_HELD : 0),
                    .bytes = value->bytes};
    tables.reads[v] = (value->name != NULL) + (value->checker != NULL);
    value->history &= ~(uint32_t)CG_IS_DEMANDED;
}

/* How much of each table is filled. */
typedef struct cursor {
    int stored, pending, numbers, scalars;
} cursor;

/* The stored values get their places as their first readers come, in an order that is the same in
 * every turn of a loop. Gives a hash of the operation and its operands. */
static inline uint32_t
describe_operands(const cg_node *node, cg_vertex *vertex, cursor *at)
{
    uint64_t hash = node->op;

    memset(vertex->edges, 0, sizeof vertex->edges);
    for (int k = 0, count = node->count; k < count; k++) {
        const cg_arg *arg = &node->args[k];
        cg_value *operand = arg->value;
        uint64_t word = (uint64_t)arg->offset;
        int from = 0;

        if (operand != NULL) {
            if (operand->vertex < 0)
                describe_stored(operand, at->stored++);
            from = operand->vertex;
            word = (word << 16) + (uint64_t)from;
            tables.reads[from]++;
        } else if (arg->kind == CG_ARG_SCALAR) {
            from = at->scalars;
            word = arg->bits.words[0];
            memcpy(&window.scalars[from], &arg->bits, sizeof arg->bits);
            at->scalars += 1 + (arg->dtype == CG_COMPLEX128);
        }
        vertex->edges[k] = (cg_edge){.from = from, .usage = arg->usage, .offset = arg->offset};
        hash = hash * 65599 + word;
    }
    return (uint32_t)(cg_hash_word(hash >> 32, hash) >> 32);
}

static inline void
describe_pending(cg_value *value, const cg_request *request, cursor *at)
{
    const cg_node *node = value->node;
    const int words = cg_node_words(node), v = value->vertex = at->pending++;
    cg_vertex *vertex = &window.graph.vertices[v];

    vertex->kind = (uint8_t)node->kind;
    vertex->dtype = (uint8_t)value->dtype;
    vertex->count = (uint8_t)node->count;
    vertex->ndim = (uint8_t)node->ndim;
    vertex->rank = (uint8_t)node->rank;
    vertex->misalignment =
        value->exposed ? window.graph.vertices[cg_base_of(vertex)].misalignment : 0;
    vertex->op = (uint16_t)node->op;
    vertex->flags = flags_of(value, request);
    vertex->numbers = at->numbers;
    vertex->bytes = value->bytes;
    value->history &= ~(uint32_t)CG_IS_DEMANDED;
    tables.reads[v] = (value->name != NULL) + (value->checker != NULL);
    memcpy(window.graph.numbers + at->numbers, node->numbers, (size_t)words * sizeof(int64_t));
    at->numbers += words;
}

static cg_status
make_room_for_numbers(void)
{
    /* A node that becomes a copy has three. */
    const int words = tables.words + 3 * tables.pending;

    if (words <= tables.number_room && window.graph.numbers != NULL)
        return CG_OK;
    free(window.graph.numbers);
    tables.number_room = 2 * words + FIRST_ROOM * WORDS_EACH;
    window.graph.numbers = malloc((size_t)tables.number_room * sizeof(int64_t));
    return window.graph.numbers != NULL ? CG_OK : cg_fail_host_memory();
}

/* Writes the graph, with the stored values first, and merges equal values on the way. */
static void
describe(const cg_request *request)
{
    cg_vertex *const vertices = window.graph.vertices;
    const int pending = tables.pending;
    cursor at = {.pending = window.first = tables.count - pending};
    int bits = 1;

    sort_pending(tables.sorted);
    while (1 << bits < 2 * pending)
        bits++;
    memset(tables.equals, 0, sizeof(int) << bits);
    for (int i = 0; i < pending;) {
        cg_value *value = window.values[at.pending] = tables.sorted[i];
        const int scalars = at.scalars;
        const uint32_t hash = describe_operands(value->node, &vertices[at.pending], &at);
        cg_value *equal = is_mergeable(value) ? find_equal(at.pending, hash, bits) : NULL;

        if (equal == NULL || value->checker != NULL) {
            describe_pending(value, request, &at);
            i++;
            continue;
        }
        at.scalars = scalars;
        for (int k = 0; k < value->node->count; k++)
            if (value->node->args[k].value != NULL)
                tables.reads[vertices[at.pending].edges[k].from]--;
        i += !merge(equal, value);
    }
    window.graph.count = tables.count = at.pending;
    window.graph.number_count = at.numbers;
    window.scalar_count = at.scalars;
    for (int v = 0; v < at.pending; v++)
        if (tables.reads[v] < window.values[v]->refs)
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
    tables.count = tables.pending = tables.words = 0;
    tables.newest = 0;
    tables.stamp = cg_stamp();
    CG_TRY(meet_request(request, &demanded));
    if (tables.count == 0)
        return CG_OK;
    CG_TRY(make_room_for_numbers());
    for (int i = 0; i < demanded; i++)
        window.values[i]->history |= CG_IS_DEMANDED;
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
