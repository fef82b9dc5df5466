#include "exec/memo.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/stats.h"

enum { BUCKETS = 1 << 14, MOST_BYTES = 64 << 20 };

static cg_memo *buckets[BUCKETS];
static cg_list by_age = {&by_age, &by_age};
static size_t count, bytes;

static size_t
vertex_bytes(const cg_graph *graph)
{
    return (size_t)graph->count * sizeof(cg_vertex);
}

static size_t
number_bytes(const cg_graph *graph)
{
    return (size_t)graph->number_count * sizeof(int64_t);
}

static bool
are_equal(const cg_graph *a, const cg_graph *b)
{
    return a->count == b->count && a->number_count == b->number_count &&
           memcmp(&a->terms, &b->terms, sizeof a->terms) == 0 &&
           memcmp(a->vertices, b->vertices, vertex_bytes(a)) == 0 &&
           memcmp(a->numbers, b->numbers, number_bytes(a)) == 0;
}

/* Of what usually differs. Strides seldom do alone, and are most of a graph's bytes. */
static uint64_t
hash_of(const cg_graph *graph)
{
    uint64_t hash = 0;

    for (const cg_vertex *v = graph->vertices; v < graph->vertices + graph->count; v++)
        hash = hash * 33 + (uint64_t)v->bytes * 31 + (uint64_t)v->edges[0].offset * 1021 +
               (uint64_t)v->edges[1].offset * 65521 +
               ((uint64_t)(v->op + v->flags * 256 + (unsigned)v->edges[0].from * 4093) << 32);
    return cg_hash_word(hash >> 32, hash);
}

static void
forget_oldest(void)
{
    cg_memo *memo = CG_LIST_ITEM(by_age.next, cg_memo, link);
    cg_memo **place = &buckets[memo->hash % BUCKETS];

    while (*place != memo)
        place = &(*place)->next;
    *place = memo->next;
    cg_list_remove(&memo->link);
    count--;
    bytes -= memo->bytes;
    cg_replays_free(memo->replays);
    cg_plan_free(memo->plan);
    free(memo);
}

void
cg_memos_forget(void)
{
    while (count > 0)
        forget_oldest();
}

static cg_status
remember(const cg_graph *graph, uint64_t hash, cg_memo **remembered)
{
    cg_plan *plan;

    CG_TRY(cg_plan_make(graph, &plan));
    cg_stats.plans++;

    const size_t kernel_bytes = (size_t)plan->step_count * sizeof(cg_kernel *);
    const size_t size = sizeof(cg_memo) + vertex_bytes(graph) + number_bytes(graph) + kernel_bytes;
    cg_memo *memo = malloc(size);
    if (memo == NULL) {
        cg_plan_free(plan);
        return cg_fail_host_memory();
    }
    *memo =
        (cg_memo){.plan = plan, .hash = hash, .bytes = size + plan->memory.bytes, .key = *graph};
    memo->key.vertices = memcpy(memo + 1, graph->vertices, vertex_bytes(graph));
    memo->key.numbers =
        memcpy(memo->key.vertices + graph->count, graph->numbers, number_bytes(graph));
    memo->kernels = (const cg_kernel **)(memo->key.numbers + graph->number_count);
    while (count > 1 && bytes + memo->bytes > MOST_BYTES)
        forget_oldest();
    memo->next = buckets[hash % BUCKETS];
    buckets[hash % BUCKETS] = memo;
    cg_list_append(&by_age, &memo->link);
    count++;
    bytes += memo->bytes;
    *remembered = memo;
    return CG_OK;
}

cg_status
cg_memo_for(const cg_graph *graph, cg_memo **found)
{
    const uint64_t hash = hash_of(graph);
    cg_memo *memo = buckets[hash % BUCKETS];

    while (memo != NULL && (memo->hash != hash || !are_equal(&memo->key, graph)))
        memo = memo->next;
    if (memo == NULL)
        return remember(graph, hash, found);
    cg_list_remove(&memo->link);
    cg_list_append(&by_age, &memo->link);
    *found = memo;
    return CG_OK;
}
