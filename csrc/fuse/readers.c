#include "fuse/readers.h"

#include <stdlib.h>

#include "fuse/cost.h"
#include "fuse/evaluate.h"
#include "fuse/fuse.h"

/* Whether something other than an expression holds it: a name, a check that is still due, or an
 * operation that another thread has under way. */
static bool
is_held(const cg_value *value)
{
    return value->name != NULL || value->checker != NULL || cg_list_empty(&value->readers);
}

static cg_value *
climb(cg_value *value, const cg_value *root, uint64_t kept, uint64_t stamp)
{
    for (cg_list *link = value->readers.prev; link != &value->readers; link = link->prev) {
        cg_value *reader = CG_LIST_ITEM(link, cg_arg, link)->reader;

        if (reader == root || reader->climbed == stamp || (kept != 0 && reader->kept == kept))
            continue;
        /* Another thread's scatter has no value to compute, and will read its operands anew. */
        if (reader->node->op == CG_OP_SCATTER)
            continue;
        reader->climbed = stamp;
        cg_value *found = is_held(reader) ? reader : climb(reader, root, kept, stamp);
        if (found != NULL)
            return found;
    }
    return NULL;
}

cg_value *
cg_find_reader(cg_value *value, const cg_value *root, uint64_t kept)
{
    return cg_list_empty(&value->readers) ? NULL : climb(value, root, kept, cg_stamp());
}

static int64_t
orphan_bytes_under(cg_value *value, uint64_t stamp)
{
    int64_t bytes = 0;

    if (value == NULL || value->seen == stamp)
        return 0;
    value->seen = stamp;
    if (value->node == NULL)
        return cg_value_is_orphan(value) ? value->bytes : 0;
    for (int k = 0; k < value->node->count; k++)
        bytes += orphan_bytes_under(value->node->args[k].value, stamp);
    return bytes;
}

typedef struct value_list {
    cg_value **items; /* Owned. */
    size_t count, capacity;
} value_list;

/* If the list cannot grow, the value is left as it is, which is safe. */
static void
remember(value_list *list, cg_value *value)
{
    if (list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 16;
        cg_value **items = realloc(list->items, capacity * sizeof(cg_value *));

        if (items == NULL)
            return;
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = cg_value_retain(value);
}

static bool
hoards(cg_value *value)
{
    return orphan_bytes_under(value, cg_stamp()) / CG_ORPHANS_PER_BYTE > value->bytes;
}

static void
find_hoarders(cg_value *value, uint64_t stamp, value_list *hoarders)
{
    CG_LIST_EACH(link, &value->readers) {
        cg_value *reader = CG_LIST_ITEM(link, cg_arg, link)->reader;

        if (reader->climbed == stamp)
            continue;
        reader->climbed = stamp;
        if ((reader->name != NULL || reader->checker != NULL) && hoards(reader))
            remember(hoarders, reader);
        else
            find_hoarders(reader, stamp, hoarders);
    }
}

cg_status
cg_fuse_reclaim(void)
{
    const uint64_t stamp = cg_stamp();
    value_list hoarders = {0};
    cg_status status = CG_OK;

    while (!cg_list_empty(&cg_new_orphans)) {
        cg_value *orphan = CG_LIST_ITEM(cg_new_orphans.next, cg_value, link);

        cg_orphan_forget(orphan);
        find_hoarders(orphan, stamp, &hoarders);
    }
    for (size_t i = 0; i < hoarders.count; i++) {
        cg_value *value = hoarders.items[i];
        cg_stream *stream = value->stream ? value->stream : value->checker;

        if (status == CG_OK && stream != NULL && hoards(value))
            status = cg_evaluate(value, stream, "to free its inputs");
        if (status == CG_ERR_MEMORY)
            status = CG_OK;
        cg_value_release(value);
    }
    free(hoarders.items);
    return status;
}
