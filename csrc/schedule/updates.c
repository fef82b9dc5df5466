/* A part of the first pass: whether each update is read through, or is a patch. */
#include "schedule/planner.h"

/* The thin update that comes right after `v`, if nothing reads most of `v` between them. */
static int
next_in_streak(const cg_planner *p, int v)
{
    const int next = cg_last_reader(&p->notes[v]);

    if (next == CG_NOBODY || !cg_is_thin_update(p, next) || cg_base_of(&p->vertices[next]) != v ||
        !cg_updates_a_box(p, next) || p->vertices[next].dtype != p->vertices[v].dtype)
        return CG_NOBODY;
    return 2 * cg_read_by_formulas(p, v) < (double)p->notes[v].size ? next : CG_NOBODY;
}

/* The short axes of which several updates of a streak each write one index. */
static uint32_t
find_pinned_axes(cg_planner *p, int first, int last)
{
    const cg_space *space = p->notes[last].space;
    const cg_access *dense = cg_access_embed(p->bump, space, 1, &space->size, &(int64_t){1});
    cg_box *whole = cg_box_of(p->bump, space), *inner;
    uint32_t once = 0, twice = 0, peel = 0;
    int64_t copies = 1;
    cg_access *place;

    for (int v = last; v >= first; v = cg_base_of(&p->vertices[v])) {
        if (cg_access_meet(p->bump, p->graph, &p->vertices[v], whole, dense, &inner, &place) !=
            CG_STRADDLES)
            return 0;
        for (int d = 0; d < space->ndim; d++) {
            const uint32_t pinned = (uint32_t)(inner->axes[d].high - inner->axes[d].low == 1) << d;

            twice |= once & pinned;
            once |= pinned;
        }
    }
    for (int d = space->ndim - 1; d >= 0; d--) {
        /* NOLINTNEXTLINE(clang-analyzer-*): a space has at most 32 axes. */
        if (twice >> d & 1 && copies * space->shape[d] <= CG_SHORT_AXIS) {
            copies *= space->shape[d];
            peel |= 1u << d;
        }
    }
    return space->size / copies >= CG_SHORT_AXIS ? peel : 0;
}

/* The updates that are read through below `v`, and `v` itself if it is one. */
static int
count_folded(const cg_planner *p, int v)
{
    int count = 0;

    for (; !cg_is_in_memory(p, v) && p->vertices[v].kind == CG_NODE_UPDATE; count++)
        v = cg_base_of(&p->vertices[v]);
    return count;
}

/* Thin updates in a row are folded into one pass over the array if that pass is due anyway, or if
 * together they cover most of it. Otherwise each must cost only its own size, and is a patch. */
static void
class_streak(cg_planner *p, int first)
{
    const int base = cg_base_of(&p->vertices[first]);
    int count = 0, last = first;
    double covered = 0;

    for (int v = first; v != CG_NOBODY; v = next_in_streak(p, v), count++) {
        covered += (double)cg_positions_of(p, &p->vertices[v]);
        last = v;
    }

    const bool most = 2 * covered >= (double)p->notes[first].size;
    const bool due = cg_is_in_memory(p, base) ? p->vertices[base].flags & CG_IS_NAMED
                                              : p->vertices[base].dtype == p->vertices[first].dtype;
    if (most && count <= CG_PEELED_UPDATES)
        p->notes[last].peel = find_pinned_axes(p, first, last);

    const bool folds = !p->terms.cautious && !(p->terms.frugal && !due) &&
                       (p->notes[last].peel != 0 ||
                        ((due || most) && count_folded(p, base) + count <= CG_FOLDED_UPDATES));
    for (int v = last; v >= first; v = cg_base_of(&p->vertices[v])) {
        p->notes[v].classed = true;
        p->notes[v].patch = !folds;
        p->notes[v].may_be_whole = folds;
    }
}

/* Whether `v` is a piece of a large join of joins that nothing here reads, as a padded array is.
 * Stored by one kernel, each element would be tested against every side and corner. */
static bool
is_in_lone_nested_join(const cg_planner *p, int v)
{
    bool is_nested = false;

    if (p->vertices[v].bytes < CG_WORTH_STARTING * p->terms.small_bytes)
        return false;
    for (int next; (next = cg_last_reader(&p->notes[v])) != CG_NOBODY; v = next)
        if (p->notes[v].reader_count > 1 || p->vertices[next].kind != CG_NODE_UPDATE ||
            cg_base_of(&p->vertices[next]) != v)
            return false;
    for (; p->vertices[v].kind == CG_NODE_UPDATE; v = cg_base_of(&p->vertices[v])) {
        const cg_edge *piece = &p->vertices[v].edges[CG_NEW];

        is_nested |= !cg_is_thin_update(p, v) && cg_edge_has_vertex(piece) &&
                     !cg_is_in_memory(p, piece->from) &&
                     p->vertices[piece->from].kind == CG_NODE_UPDATE;
    }
    return is_nested && p->vertices[v].kind == CG_NODE_BLANK;
}

/* A fat update is read through, so that it fuses with others. Alone, or with narrow elements, it is
 * faster as a patch, which tests no positions. */
void
cg_class_update(cg_planner *p, int v, int updates)
{
    const cg_vertex *vertex = &p->vertices[v];
    const int base = cg_base_of(vertex);
    cg_note *note = &p->notes[v];

    if (!cg_updates_a_box(p, v) || is_in_lone_nested_join(p, v)) {
        note->patch = true;
    } else if (cg_is_thin_update(p, v)) {
        class_streak(p, v);
    } else {
        note->may_be_whole = true;
        note->patch = (cg_is_in_memory(p, base) || p->vertices[base].kind == CG_NODE_BLANK) &&
                      (p->terms.frugal || (note->reader_count == 0 &&
                                           (updates == 1 || cg_itemsize(vertex->dtype) < 4)));
        p->notes[base].own |= count_folded(p, base) >= CG_FOLDED_UPDATES;
    }
}
