/* The second pass: where to cut a long window. A cut goes where the fewest bytes cross it. In a
 * loop that is the same place in every turn, so the stretches between cuts are alike, and share
 * their kernels, with no search for the period. */
#include <math.h>

#include "base/hash.h"
#include "base/integers.h"
#include "launch/grouping.h"
#include "schedule/planner.h"

enum {
    VALUE_BYTES = 4096, /* What it costs for any value to cross, besides its size. */
    UPDATE_WORK = 8,
    REDUCTION_WORK = 20,
    LONGEST_STRETCH = 900, /* Nodes. */
};

/* Whether a kernel could hold its rows, and go on with what reads the results. */
static bool
is_read_back(const cg_planner *p, int v)
{
    const cg_vertex *vertex = &p->vertices[v];
    const cg_note *note = &p->notes[v];

    return vertex->kind == CG_NODE_REDUCE && !note->unrolled && note->reader_count > 0 &&
           note->size > 1 &&
           cg_row_fits(&cg_detail_at(p->graph, vertex)->reduction, note->size,
                       cg_positions_of(p, vertex) / note->size);
}

/* Whether it is a transform whose step could take what reads it. */
static bool
goes_on(const cg_planner *p, int v)
{
    return cg_starts_chain(p, v) && p->notes[v].reader_count > 0 &&
           p->vertices[p->notes[v].readers[0]].kind == CG_NODE_MAP;
}

/* How much longer the vertex makes its kernel. */
static int
weight_of(const cg_planner *p, int v)
{
    const cg_vertex *vertex = &p->vertices[v];
    const cg_note *note = &p->notes[v];

    if (vertex->kind == CG_NODE_MAP)
        return (int)cg_max(1, note->work);
    if (vertex->kind != CG_NODE_REDUCE)
        return UPDATE_WORK;
    return is_read_back(p, v) ? CG_ROW_REDUCTION_WORK : REDUCTION_WORK;
}

/* A stored value crosses a cut by being read on both sides. One that is read all along, as a loop's
 * constants are, crosses every cut alike, and would only blur the differences. */
static void
add_rereading(const cg_planner *p, int v, double *crossing)
{
    const int first = p->notes[v].readers[0], last = cg_last_reader(&p->notes[v]);
    int weight = 0;

    for (int u = first; u < last && weight <= CG_MOST_STRETCH_WORK / 4; u++)
        weight += weight_of(p, u);
    if (weight <= CG_MOST_STRETCH_WORK / 4) {
        crossing[first + 1] += (double)p->vertices[v].bytes / 2;
        crossing[last + 1] -= (double)p->vertices[v].bytes / 2;
    }
}

/* The bytes of the rows that a vertex has one number for. After a cut they are read again. */
static int64_t
count_row_bytes(const cg_planner *p, int v, const int64_t *known)
{
    const cg_vertex *vertex = &p->vertices[v];
    int64_t bytes = 0;

    if (is_read_back(p, v))
        return cg_positions_of(p, vertex) * cg_itemsize(vertex->edges[0].dtype);
    CG_EACH_OPERAND(u, vertex)
    if (vertex->kind == CG_NODE_MAP && p->notes[u].size == p->notes[v].size)
        bytes = cg_max(bytes, known[u]);
    return bytes;
}

/* A turn may have several places that are equally good. This favours the same one in every turn. */
static double
tie_breaker(const cg_vertex *next)
{
    uint64_t hash = 0;

    for (const cg_vertex *vertex = next - 2; vertex <= next; vertex++)
        hash = cg_hash_word(hash, (uint64_t)vertex->op << 8 | vertex->kind);
    return 1 + (double)(hash % 1024) / 32768;
}

/* The bytes that cross a cut before each vertex, and at the end. */
static double *
find_crossings(const cg_planner *p)
{
    const int count = p->graph->count;
    double *crossing = CG_NEW_ARRAY(p->bump, double, count + 2);
    int64_t *rows = CG_NEW_ARRAY(p->bump, int64_t, count);

    for (int v = 0; v < p->first; v++)
        if (!cg_is_small(p, v) && p->notes[v].reader_count > 1)
            add_rereading(p, v, crossing);
    for (int v = p->first; v < count; v++) {
        const cg_note *note = &p->notes[v];
        /* A small one that is older is a result, such as a turn's loss. Those pile up, and would
         * make the earliest cut look the best. */
        const bool awaits = p->terms.occasion == CG_ON_GROWTH && note->reader_count == 0 &&
                            (v >= p->end || !cg_is_small(p, v));
        const int last =
            p->vertices[v].flags & CG_IS_DEMANDED || awaits ? count : cg_last_reader(note);
        /* What has a home is stored anyway, unless its readers could have shared that home. */
        const int64_t bytes = p->vertices[v].bytes / (note->own && !goes_on(p, v) ? 4 : 1) +
                              VALUE_BYTES + (rows[v] = count_row_bytes(p, v, rows)) / 2;

        if (last > v && (note->depth > 0 || note->own)) {
            crossing[v + 1] += (double)bytes;
            crossing[last + 1] -= (double)bytes;
        }
    }
    for (int v = p->first; v < count; v++)
        crossing[v + 1] += crossing[v];
    for (int v = p->first + 2; v < count; v++)
        crossing[v] *= tie_breaker(&p->vertices[v]);
    return crossing;
}

/* A long stretch takes long to compile, and one with several reductions may not fit a kernel at
 * all. So it must be better by this factor. */
static double
handicap(int weight, int reductions, int enough)
{
    return reductions > 1 && weight > CG_JOINED_REDUCTION_WORK ? 4 : weight > 2 * enough ? 1.3 : 1;
}

/* The end of the stretch that begins at `start`: at most `limit`, or else CG_NOBODY. */
static int
next_cut(const cg_planner *p, const double *crossing, int start, int limit, int enough)
{
    int best = CG_NOBODY, weight = 0, reductions = 0;

    for (int cut = start + 1; cut <= limit; cut++) {
        weight += weight_of(p, cut - 1);
        reductions += p->vertices[cut - 1].kind == CG_NODE_REDUCE && p->notes[cut - 1].own;
        if (cut == p->graph->count && 2 * weight <= 3 * enough)
            return cut;
        if (weight >= enough &&
            (best == CG_NOBODY ||
             crossing[cut] * handicap(weight, reductions, enough) < crossing[best]))
            best = cut;
        if (best != CG_NOBODY && (weight > CG_MOST_STRETCH_WORK || cut - start >= LONGEST_STRETCH))
            break;
    }
    return best;
}

/* The least time that the device needs for the vertices before `end`. */
static double
estimate(const cg_planner *p, const double *crossing, int end)
{
    double bytes = 0;

    for (int i = 0; i < p->cut_count; i++)
        bytes += CG_LAUNCH_COST * (double)p->terms.small_bytes + 2 * crossing[p->cuts[i]];
    for (int v = p->first; v < end; v++) {
        const cg_vertex *vertex = &p->vertices[v];
        const double positions = (double)cg_positions_of(p, vertex);
        const double written = p->notes[v].patch ? positions : (double)p->notes[v].size;

        bytes += positions * p->notes[v].work / CG_WORK_PER_BYTE;
        if (p->notes[v].own)
            bytes += CG_LAUNCH_COST * (double)p->terms.small_bytes +
                     (vertex->kind == CG_NODE_REDUCE ? positions : 2 * written) *
                         cg_itemsize(vertex->dtype);
    }
    return bytes;
}

/* A window that can still grow ends only at a place as good as any that it has. */
static void
drop_poor_cuts(cg_planner *p, const double *crossing)
{
    double least = crossing[p->end];

    for (int v = p->first + (p->end - p->first) / 4; v < p->end; v++)
        least = fmin(least, crossing[v + 1]);
    while (p->cut_count > 0 && crossing[p->cuts[p->cut_count - 1]] > 1.1 * least)
        p->cut_count--;
}

void
cg_choose_cuts(cg_planner *p)
{
    const int count = p->graph->count, nodes = count - p->first;
    const bool grows = p->terms.occasion == CG_ON_GROWTH;
    const int enough = grows || p->terms.continues ? CG_LOOP_STRETCH_WORK : CG_STRETCH_WORK;

    /* A growing window keeps its newest quarter, which shows what becomes of the rest. */
    p->end = grows ? count - nodes / 4 : count;

    const double *crossing = find_crossings(p);
    for (int start = p->first, cut; start < p->end; start = cut) {
        cut = next_cut(p, crossing, start, count, enough);
        if (cut > p->end && (p->cut_count > 0 || nodes < CG_LONGEST_WINDOW))
            cut = next_cut(p, crossing, start, p->end, enough);
        if (cut == CG_NOBODY)
            break;
        *CG_APPEND(p->bump, p->cuts, p->cut_count) = cut;
    }
    if (!grows)
        return;
    if (nodes < CG_LONGEST_WINDOW / 2)
        drop_poor_cuts(p, crossing);
    p->end = p->cut_count > 0 ? p->cuts[p->cut_count - 1] : p->first;
    const double time = estimate(p, crossing, p->end);
    if (nodes < CG_LONGEST_WINDOW &&
        (time < CG_WORTH_STARTING * (double)p->terms.small_bytes || time < 4 * crossing[p->end]))
        p->end = p->first;
}
