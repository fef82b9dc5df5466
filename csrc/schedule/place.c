/* The fourth pass: gives each root a home, in the order of the program. A root joins the earliest
 * step that can take it and has something to share, or else opens a new one. */
#include "base/integers.h"
#include "schedule/draft.h"

enum {
    RECENT_STEPS = 12, /* How far back a root looks, */
    MOST_TRIES = 4,    /* and how many steps it tries. */
};

static bool place(cg_planner *p, int v, bool optional);

static void
commit(cg_planner *p, const cg_attempt *a)
{
    const cg_draft *draft = a->draft;
    cg_note *root = &p->notes[a->root];

    for (int i = a->old_instances; i < draft->instance_count; i++) {
        const cg_instance *instance = &draft->instances[i];

        if (instance->loaded || instance->vertex < 0)
            continue;
        cg_note *note = &p->notes[instance->vertex];
        note->computed_in = (int)cg_max(note->computed_in, draft->index);
    }
    root->home = draft->index;
    if (root->patch && p->notes[cg_base_of(&p->vertices[a->root])].home == draft->index)
        p->notes[cg_base_of(&p->vertices[a->root])].absorbed_by = a->root;
}

/* Whether it streams through memory at full speed, with registers to spare. */
static bool
is_light(const cg_draft *draft)
{
    if (draft->program.work > CG_LIGHT_WORK || draft->loads > CG_LIGHT_LOADS ||
        draft->range_count > 0)
        return false;
    return draft->reduced == 0 || draft->length == draft->space->size;
}

/* Small or light work saves a launch by joining anything. Other work joins only to save traffic. */
static bool
gains(const cg_planner *p, const cg_attempt *a, bool optional)
{
    const cg_vertex *vertex = &p->vertices[a->root];
    const double positions = (double)a->draft->space->size;

    if (positions * cg_itemsize(vertex->dtype) <= (double)p->terms.small_bytes)
        return true;
    if (optional && vertex->kind != CG_NODE_REDUCE && !p->notes[a->root].patch)
        return a->shared >= (double)vertex->bytes;
    /* Patches of one array have nothing to share but the sectors between their elements, and the
     * same goes for sums of its coordinates. */
    if (vertex->kind == CG_NODE_REDUCE && a->draft->leader != a->root &&
        vertex->edges[0].from == p->vertices[a->draft->leader].edges[0].from)
        return true;
    return 2 * a->shared >= positions || (!optional && is_light(a->draft)) ||
           (p->notes[a->root].patch && p->notes[cg_base_of(vertex)].home == a->draft->index);
}

static bool
join(cg_planner *p, int v, bool optional)
{
    const cg_note *note = &p->notes[v];
    int s = (int)cg_max(cg_max(note->floor, note->computed_in),
                        cg_max(p->first_open, p->draft_count - RECENT_STEPS));

    for (int tries = 0; s < p->draft_count && tries < MOST_TRIES; s++) {
        if (!cg_draft_may_take(p, p->drafts[s], v))
            continue;
        cg_draft trial = *p->drafts[s];
        const cg_attempt a = cg_draft_add(p, &trial, v);

        tries++;
        if (!a.refused && gains(p, &a, optional)) {
            commit(p, &a);
            *p->drafts[s] = trial;
            return true;
        }
    }
    return false;
}

/* Whether some step computes all of a check. */
static bool
is_checked(cg_planner *p, int v)
{
    cg_note *note = &p->notes[v];

    if (note->home != CG_NOBODY)
        note->checked_in = note->home;
    if (note->checked_in != CG_NEVER || note->computed_in == CG_NOBODY)
        return note->checked_in != CG_NEVER;

    cg_draft *draft = p->drafts[note->computed_in];
    for (int i = 0; i < draft->instance_count; i++) {
        const cg_instance *instance = &draft->instances[i];

        if (instance->vertex == v &&
            cg_access_covers(instance->box, instance->access, note->size)) {
            note->checked_in = draft->index;
            draft->fixed = true;
        }
    }
    return note->checked_in != CG_NEVER;
}

static bool
is_kept(cg_planner *p, int v)
{
    const uint32_t flags = p->vertices[v].flags;

    return flags & (CG_IS_NAMED | CG_IS_HELD | CG_IS_DEMANDED) ||
           (flags & CG_IS_CHECK && !is_checked(p, v));
}

/* The values that still need the base of a patch after it. */
typedef struct dependents {
    int patch;
    int *vertices, count;
    double bytes;
    int floor; /* The last step that reads the base so far. */
} dependents;

/* Gives whether `v` itself is one. */
static bool
find_dependents(cg_planner *p, int v, dependents *found)
{
    const cg_note *note = &p->notes[v];

    for (int i = 0; i < note->reader_count; i++)
        if (note->readers[i] > found->patch && p->notes[note->readers[i]].home == CG_NOBODY)
            return true;
    for (int i = 0; i < note->reader_count; i++) {
        const int r = note->readers[i];

        if (r == found->patch || p->notes[r].stamp == p->stamp)
            continue;
        p->notes[r].stamp = p->stamp;
        found->floor = (int)cg_max(found->floor, cg_max(p->notes[r].home, p->notes[r].computed_in));
        if (p->notes[r].home == CG_NOBODY && (is_kept(p, r) || find_dependents(p, r, found))) {
            *CG_APPEND(p->bump, found->vertices, found->count) = r;
            found->bytes += (double)p->vertices[r].bytes;
        }
    }
    return false;
}

/* A patch destroys its base, so what still needs that is computed first. If that is more than the
 * base itself, the patch works on a copy; or the update is not made a patch after all. */
static bool
prepare_patch(cg_planner *p, int v, bool optional)
{
    const int base = cg_base_of(&p->vertices[v]);
    const bool exposed = p->vertices[v].flags & CG_IS_EXPOSED;
    cg_note *note = &p->notes[v], *below = &p->notes[base];

    if (base >= p->first && p->vertices[base].kind != CG_NODE_BLANK && below->home == CG_NOBODY &&
        (optional || !place(p, base, false)))
        return false;
    for (;;) {
        dependents found = {.patch = v};

        p->stamp++;
        const bool needed = find_dependents(p, base, &found) || is_kept(p, base);
        const bool copies =
            !exposed && (note->copies || needed || found.bytes > (double)p->vertices[base].bytes);
        if (optional && (copies || found.count > 0))
            return false;
        if (copies && note->may_be_whole) {
            note->patch = false;
            note->family = v;
            return true;
        }
        if (copies || found.count == 0) {
            note->family = copies ? v : below->family;
            note->floor = (int)cg_max(cg_max(note->floor, copies ? 0 : found.floor),
                                      below->home + (copies || !below->patch));
            return true;
        }
        for (int i = 0; i < found.count; i++)
            place(p, found.vertices[i], false);
    }
}

/* Changes how a root is stored, after it failed even in a step of its own. */
static void
give_way(cg_planner *p, const cg_attempt *a)
{
    cg_note *note = &p->notes[a->root];

    if (note->peel != 0) {
        note->peel = 0;
    } else if (!note->patch && p->vertices[a->root].kind == CG_NODE_UPDATE) {
        note->patch = true;
        note->may_be_whole = false;
    } else if (a->hazard && note->may_be_whole) {
        note->patch = false;
        note->family = a->root;
    } else {
        /* An operand goes through a temporary. */
        CG_EACH_OPERAND(u, &p->vertices[a->root])
        if (u >= p->first && p->notes[u].home == CG_NOBODY && place(p, u, false))
            return;
        if (note->copies)
            longjmp(*p->bump->escape, CG_PLANNER_STUCK);
        note->copies = true;
    }
}

/* The links of long chains that some step computes, and that `v` reads without a home between. */
static int
count_shared_links(cg_planner *p, int v)
{
    cg_note *note = &p->notes[v];
    int count = 0;

    if (note->stamp == p->stamp || note->depth <= CG_FEW_NODES || note->own ||
        note->home != CG_NOBODY)
        return 0;
    note->stamp = p->stamp;
    if (note->computed_in != CG_NOBODY)
        return 1;
    CG_EACH_OPERAND(u, &p->vertices[v])
    count += count_shared_links(p, u);
    return count;
}

/* A root that needs a new step may follow a chain that an earlier step computes, as a running
 * maximum follows the prices of a path. Each link would be stored for it, so that step takes the
 * follower. */
static void
hand_over(cg_planner *p, int v, int level)
{
    CG_EACH_OPERAND(u, &p->vertices[v])
    {
        p->stamp++;
        if (count_shared_links(p, u) > CG_FEW_NODES / 2 && !p->notes[u].expansion &&
            !place(p, u, true) && level < MOST_TRIES)
            hand_over(p, u, level + 1);
    }
}

/* A root was too long for one kernel, so a part of it got a home. The other long chains that pass
 * that point end there too, if they can: a later step would load all that they share with it. */
static void
cut_beside(cg_planner *p, int part)
{
    for (int v = p->first; v < part; v++) {
        const cg_note *note = &p->notes[v];

        if (note->needed && !note->own && !note->expansion && note->depth > CG_FEW_NODES &&
            cg_last_reader(note) > part)
            place(p, v, true);
    }
}

/* Asks for all that are needed, or else the window would be planned once for each. */
static _Noreturn void
wait_for_opaques(cg_planner *p, int wanted)
{
    cg_plan *plan = p->plan;

    for (int v = p->first; v < p->graph->count; v++)
        if (v == wanted || (cg_is_opaque(p->vertices[v].kind) && p->notes[v].needed && v < p->end))
            *CG_APPEND(&plan->memory, plan->opaques, plan->opaque_count) = v;
    longjmp(*p->bump->escape, CG_PLANNER_WAITS);
}

static bool
place(cg_planner *p, int v, bool optional)
{
    cg_note *note = &p->notes[v];

    if (cg_is_opaque(p->vertices[v].kind) && !optional)
        wait_for_opaques(p, v);
    while (note->home == CG_NOBODY) {
        if (note->patch && !prepare_patch(p, v, optional))
            return false;
        if (!p->terms.frugal && !p->terms.cautious && join(p, v, optional))
            return true;
        if (optional)
            return false;

        if (!p->terms.frugal && !p->terms.cautious)
            hand_over(p, v, 0);

        cg_draft *draft = cg_draft_for(p, v);
        const cg_attempt a = cg_draft_add(p, draft, v);
        if (!a.refused) {
            commit(p, &a);
            *CG_APPEND(p->bump, p->drafts, p->draft_count) = draft;
        } else if (a.blocker != CG_NOBODY && a.blocker != v) {
            place(p, a.blocker, false);
            if (a.blocker == a.largest)
                cut_beside(p, a.blocker);
        } else {
            give_way(p, &a);
        }
    }
    return true;
}

void
cg_place_roots(cg_planner *p)
{
    for (int v = p->first, cut = 0; v < p->end; v++) {
        cg_note *note = &p->notes[v];

        if (cut < p->cut_count && p->cuts[cut] == v) {
            p->first_open = p->draft_count;
            cut++;
        }
        CG_EACH_OPERAND(u, &p->vertices[v])
        note->floor = (int)cg_max(note->floor, cg_max(p->notes[u].home, p->notes[u].floor));
        if (note->required || (note->needed && note->own))
            place(p, v, false);
    }
    /* The last ones first, since their steps may compute earlier ones too. */
    for (int v = p->end - 1; v >= p->first; v--)
        if (p->notes[v].due && !is_checked(p, v))
            place(p, v, false);
    for (int v = p->first; v < p->end; v++)
        if (p->notes[v].optional && p->notes[v].home == CG_NOBODY)
            place(p, v, true);
    for (int v = p->first; v < p->end; v++) {
        if (p->notes[v].welcome && p->notes[v].home == CG_NOBODY)
            cg_store_on_the_side(p, v);
        if (p->vertices[v].flags & CG_IS_CHECK)
            is_checked(p, v);
    }
}
