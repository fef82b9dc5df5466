/* The third pass: which values to store. What is demanded, or read after the cut, is certain. For a
 * value that only has a name, nobody knows whether it will be read again: it may be the state of a
 * loop, or a local that the next turn drops. The rules for those are here, and nowhere else. */
#include "base/integers.h"
#include "schedule/planner.h"

static bool
has(const cg_planner *p, int v, uint32_t flags)
{
    return (p->vertices[v].flags & flags) != 0;
}

static bool
keeps_name(const cg_planner *p, int v)
{
    return has(p, v, CG_IS_NAMED) && !has(p, v, CG_IS_FLEETING);
}

static int64_t
count_orphan_bytes(const cg_planner *p)
{
    int64_t bytes = 0;

    for (int v = 0; v < p->first; v++)
        bytes += p->notes[v].orphan_bytes;
    return bytes;
}

/* The bytes of the orphans that share each bit of cg_note.orphans. */
typedef struct estates {
    int64_t bytes[64];
} estates;

static void
find_estates(cg_planner *p, estates *left)
{
    for (int v = 0, count = 0; v < p->first; v++) {
        if (p->notes[v].orphan_bytes > 0) {
            p->notes[v].orphans = UINT64_C(1) << count % 64;
            left->bytes[count++ % 64] += p->notes[v].orphan_bytes;
        }
    }
    for (int v = p->first; v < p->graph->count; v++)
        CG_EACH_OPERAND(u, &p->vertices[v])
    p->notes[v].orphans |= p->notes[u].orphans;
}

/* A loop's new state replaces its old, which is then an orphan: stored, and nameless. So the newest
 * named values that keep an orphan alive, as many as it could hold, are taken for its *heirs*. Each
 * takes the orphan that was first read latest, since older values are least likely to reach that.
 */
static bool
claim_inheritance(const cg_planner *p, int v, estates *left)
{
    const int64_t bytes = p->vertices[v].bytes;

    if (!keeps_name(p, v) || p->notes[v].orphan_bytes < bytes)
        return false;
    for (int i = 63; i >= 0; i--) {
        if (p->notes[v].orphans >> i & 1 && left->bytes[i] >= bytes) {
            /* A sum of the heir must not leave it a few bytes short. */
            left->bytes[i] -= bytes > p->notes[v].orphan_bytes / 64 ? bytes : 0;
            return true;
        }
    }
    return false;
}

static bool
hoards(const cg_planner *p, int v)
{
    const int64_t kept = p->notes[v].orphan_bytes;

    return kept > p->terms.small_bytes && kept / CG_HOARDING > p->vertices[v].bytes;
}

/* Whether it is all of a stored value, as that lies. Its readers read that in its place. */
static bool
is_stored_already(const cg_planner *p, int v)
{
    const cg_vertex *vertex = &p->vertices[v];
    const cg_edge *edge = &vertex->edges[0];

    return vertex->kind == CG_NODE_MAP && vertex->op == CG_OP_COPY && edge->kind == CG_ARG_VALUE &&
           edge->from < p->first && edge->linear && edge->dtype == vertex->dtype &&
           p->vertices[edge->from].bytes == vertex->bytes;
}

/* Whether it costs no more to compute again than to load, and keeps next to nothing alive. */
static bool
is_trivial(cg_planner *p, int v)
{
    if (!p->notes[v].own && is_stored_already(p, v))
        return true;
    if (p->notes[v].own || p->notes[v].orphan_bytes > p->vertices[v].bytes / 8 ||
        p->notes[v].depth > 2)
        return false;

    const cg_cone cone = cg_cone_of(p, v);
    return cone.work <= 2 * CG_LOAD_WORK && cone.input_bytes <= p->vertices[v].bytes;
}

/* Whether computing it again would cost so many times as much as storing it. */
static bool
is_dear(cg_planner *p, int v, int times)
{
    const cg_cone cone = cg_cone_of(p, v);
    const double again = cone.work * (double)p->notes[v].size / CG_WORK_PER_BYTE;

    return again + (double)cone.input_bytes > times * (double)p->vertices[v].bytes;
}

/* Whether a named value looks like a result, and not like a step on the way to one. */
static bool
looks_final(const cg_planner *p, int v, bool heir)
{
    return heir || cg_is_small(p, v) || p->notes[v].own || p->notes[v].reader_count == 0;
}

static bool
comes_of(cg_planner *p, int v, int source)
{
    p->notes[source].stamp = ++p->stamp;
    for (int later = p->first; later <= v; later++)
        CG_EACH_OPERAND(u, &p->vertices[later])
    if (p->notes[u].stamp == p->stamp)
        p->notes[later].stamp = p->stamp;
    return p->notes[v].stamp == p->stamp;
}

/* A test for convergence compares the new state with the old, which still has its name then. */
static bool
is_compared_with_its_source(cg_planner *p, int v)
{
    for (int i = 0; i < p->notes[v].reader_count; i++) {
        const cg_vertex *reader = &p->vertices[p->notes[v].readers[i]];

        if (reader->kind != CG_NODE_MAP ||
            (reader->op != CG_OP_SUBTRACT && reader->op != CG_OP_EQUAL &&
             reader->op != CG_OP_NOT_EQUAL))
            continue;
        CG_EACH_OPERAND(u, reader)
        if (u < p->first && p->vertices[u].bytes == p->vertices[v].bytes && comes_of(p, v, u))
            return true;
    }
    return false;
}

static bool
has_reader_left_pending(const cg_planner *p, int v)
{
    for (int i = 0; i < p->notes[v].reader_count; i++)
        if (!p->notes[p->notes[v].readers[i]].needed)
            return true;
    return has(p, v, CG_IS_HELD);
}

static bool
is_needed_from(const cg_planner *p, int v, int cut)
{
    for (int i = p->notes[v].reader_count - 1; i >= 0 && p->notes[v].readers[i] >= cut; i--)
        if (p->notes[p->notes[v].readers[i]].needed)
            return true;
    return false;
}

/* A value is *behind* if it depends on one that an earlier plan passed over, and that this plan
 * need not store either. Left alone, its formula would grow with each turn of a loop. One that was
 * computed on the way and keeps no memory alive does not count: emit.c stops its growth. */
static void
find_behind(cg_planner *p, bool *behind)
{
    for (int v = p->graph->count - 1; v >= p->first; v--) {
        p->notes[v].needed |= has(p, v, CG_IS_DEMANDED);
        CG_EACH_OPERAND(u, &p->vertices[v])
        p->notes[u].needed |= p->notes[v].needed;
    }
    for (int v = p->first; v < p->graph->count; v++) {
        behind[v] = has(p, v, CG_WAS_PASSED) && p->notes[v].depth > 0 &&
                    (!has(p, v, CG_WAS_COMPUTED) || p->notes[v].orphan_bytes > 0);
        CG_EACH_OPERAND(u, &p->vertices[v])
        behind[v] |= behind[u] && !p->notes[u].expansion;
        behind[v] &= !(p->notes[v].needed && p->notes[v].own);
    }
}

static void
decide_on_demand(cg_planner *p, int v, bool heir, bool behind)
{
    cg_note *note = &p->notes[v];
    const bool named = keeps_name(p, v);

    if (note->expansion || p->terms.frugal) {
        note->required = named && hoards(p, v);
        note->welcome = named && note->needed && !p->terms.frugal &&
                        p->vertices[v].bytes <= CG_KEPT_EXPANSION * p->terms.small_bytes &&
                        is_dear(p, v, 3);
    } else if (note->needed) {
        /* State that was rebound before the read has no name, and is known by its readers. */
        note->required = heir || (has(p, v, CG_WAS_PASSED) && note->orphan_bytes > 0 && !named &&
                                  has_reader_left_pending(p, v));
        note->welcome = named && (cg_is_small(p, v) || has(p, v, CG_IS_EXPECTED) ||
                                  is_dear(p, v, 5) || is_compared_with_its_source(p, v));
    } else if (named) {
        /* One that was itself passed over adds nothing to a chain, and may never be read. */
        const bool grows = note->own && !has(p, v, CG_WAS_PASSED);

        note->required =
            hoards(p, v) || (behind && (heir || grows || cg_is_small(p, v)) && !is_trivial(p, v));
        note->optional = looks_final(p, v, heir) && !is_trivial(p, v);
    }
}

/* `wanted` says that something after the cut will read it. */
static void
decide_on_growth(cg_planner *p, int v, bool heir, bool *wanted)
{
    cg_note *note = &p->notes[v];

    if (v < p->end && !note->expansion)
        note->required = (wanted[v] || has(p, v, CG_IS_HELD) ||
                          (has(p, v, CG_IS_NAMED) && looks_final(p, v, heir))) &&
                         !is_trivial(p, v);
    if (!note->required && (wanted[v] || v >= p->end))
        CG_EACH_OPERAND(u, &p->vertices[v])
    wanted[u] = true;
}

static bool
is_hoarding(const cg_planner *p)
{
    int64_t excess = count_orphan_bytes(p);

    for (int v = p->first; v < p->end && excess > 0; v++)
        if (has(p, v, CG_IS_NAMED))
            excess -= CG_HOARDING * cg_min(p->vertices[v].bytes, p->notes[v].orphan_bytes);
    return excess > 0;
}

static bool
is_stored_anyway(const cg_planner *p, int v)
{
    return v < p->first || p->notes[v].own || p->notes[v].required;
}

/* Thin updates are folded if together they cover much of an array. A cut leaves only a few of them
 * between two states that are both stored, and those are better patched in. */
static void
patch_short_streak(cg_planner *p, int last)
{
    int64_t covered = 0;
    int base = last;

    do {
        if (p->vertices[base].kind != CG_NODE_UPDATE || p->notes[base].patch ||
            p->notes[base].costly)
            return;
        covered += cg_positions_of(p, &p->vertices[base]);
        base = cg_base_of(&p->vertices[base]);
    } while (!is_stored_anyway(p, base));
    if (3 * covered > p->notes[last].size || has(p, base, CG_IS_NAMED) || cg_is_small(p, last))
        return;
    for (int v = last; v != base; v = cg_base_of(&p->vertices[v])) {
        p->notes[v].patch = p->notes[v].own = true;
        p->notes[v].peel = 0;
    }
}

void
cg_choose_roots(cg_planner *p)
{
    const int count = p->graph->count;
    const bool frees = p->terms.occasion == CG_ON_MEMORY && (p->terms.frugal || is_hoarding(p));
    bool *marks = CG_NEW_ARRAY(p->bump, bool, count); /* `behind`, or `wanted`. */
    estates left = {{0}};
    int next_cut = p->cut_count;

    find_estates(p, &left);
    if (p->terms.occasion == CG_ON_DEMAND)
        find_behind(p, marks);
    for (int v = count - 1; v >= p->first; v--) {
        cg_note *note = &p->notes[v];
        const bool heir = claim_inheritance(p, v, &left);

        if (has(p, v, CG_IS_DEMANDED))
            note->required = true;
        else if (p->terms.occasion == CG_ON_DEMAND)
            decide_on_demand(p, v, heir, marks[v]);
        else if (p->terms.occasion == CG_ON_GROWTH)
            decide_on_growth(p, v, heir, marks);
        else if (frees && has(p, v, CG_IS_NAMED) && note->orphan_bytes > 0)
            note->required = heir || hoards(p, v) ||
                             (!p->terms.frugal && !note->expansion && looks_final(p, v, heir));

        note->due = has(p, v, CG_IS_DUE) ||
                    (has(p, v, CG_IS_CHECK) && v < p->end &&
                     (p->terms.occasion == CG_ON_GROWTH || (frees && note->orphan_bytes > 0)));
        note->needed |= note->required || note->due;
        note->optional |= note->hoped && note->own;
        while (next_cut > 0 && p->cuts[next_cut - 1] > v)
            next_cut--;
        if (note->needed && next_cut < p->cut_count && is_needed_from(p, v, p->cuts[next_cut]))
            note->own |= !note->expansion && !is_trivial(p, v);
        CG_EACH_OPERAND(u, &p->vertices[v])
        {
            p->notes[u].needed |= note->needed;
            p->notes[u].hoped |= note->optional || note->hoped;
        }
    }
    for (int v = p->first; v < p->end; v++)
        if (p->notes[v].needed && is_stored_anyway(p, v))
            patch_short_streak(p, v);
}
