/* The last pass: which homes really store, when each buffer is free, and which outputs take one
 * over. It counts the readers that a vertex has, whether or not a kernel loads it for them, because
 * that is how long its value keeps the buffer. So after any step, what is pending can still be
 * computed. */
#include <string.h>

#include "base/integers.h"
#include "schedule/tiling.h"

static bool
is_held(const cg_planner *p, int v)
{
    const uint32_t flags = p->vertices[v].flags;

    return flags & (CG_IS_NAMED | CG_IS_HELD | CG_IS_DEMANDED) ||
           (flags & CG_IS_CHECK && p->notes[v].checked_in == CG_NEVER);
}

static void
mark_stored(cg_planner *p)
{
    for (int v = p->graph->count - 1; v >= p->first; v--) {
        const cg_vertex *vertex = &p->vertices[v];
        cg_note *note = &p->notes[v];

        note->reachable |= is_held(p, v);
        if (note->home == CG_NOBODY) {
            CG_EACH_OPERAND(u, vertex)
            p->notes[u].reachable |= note->reachable;
            continue;
        }
        note->stored |= note->required || note->reachable || note->patch || cg_stores_itself(p, v);
        note->stored &= note->absorbed_by == CG_NOBODY;
        if (note->patch)
            p->notes[cg_base_of(vertex)].stored |= p->notes[cg_base_of(vertex)].home != CG_NOBODY;
    }
}

static void
find_lifetimes(cg_planner *p)
{
    for (int v = p->graph->count - 1; v >= 0; v--) {
        cg_note *note = &p->notes[v];

        note->last_use = is_held(p, v) ? CG_NEVER : CG_NOBODY;
        for (int i = 0; i < note->reader_count; i++)
            note->last_use = (int)cg_max(note->last_use, p->notes[note->readers[i]].done);
        note->done = (int)cg_max(note->home, note->computed_in);
        if (!note->stored)
            note->done = (int)cg_max(note->done, note->last_use);
    }
}

static cg_output
output_of_patch(cg_planner *p, int v)
{
    int first = v, base = cg_base_of(&p->vertices[v]);

    while (p->notes[base].absorbed_by == first)
        base = cg_base_of(&p->vertices[first = base]);
    if (base >= p->first && p->notes[base].home == CG_NOBODY)
        return (cg_output){v, CG_SLOT_NONE, false};

    const bool copies =
        !(p->vertices[v].flags & CG_IS_EXPOSED) &&
        (p->notes[first].family == first || p->notes[base].last_use > p->notes[v].home);
    p->notes[base].taken |= !copies;
    return (cg_output){v, base, copies};
}

/* Whether each thread reads `from` only where it goes on to store `v`. */
static bool
reads_in_step(const cg_draft *draft, const cg_program *program, int from, int v)
{
    for (int i = 0; i < program->port_count; i++) {
        const cg_port *load = &program->ports[i];
        bool matched = load->slot != from;

        for (int k = 0; k < program->port_count && !matched && load->kind == CG_PORT_LOAD; k++) {
            const cg_port *store = &program->ports[k];

            matched =
                store->slot == v && store->offset == load->offset && store->guard == 0 &&
                cg_itemsize(store->dtype) == cg_itemsize(load->dtype) &&
                !(store->kind == CG_PORT_RESULT_STORE && draft->resident) &&
                memcmp(store->strides, load->strides, (size_t)program->ndim * sizeof(int64_t)) == 0;
        }
        if (!matched)
            return false;
    }
    return true;
}

/* An output takes over the buffer of an input that its step is the last to read. */
static cg_output
output_of_whole(cg_planner *p, const cg_draft *draft, const cg_step *step, int v)
{
    for (int i = 0; i < step->read_count && draft->kind != CG_NODE_SCAN; i++) {
        const int from = step->reads[i];

        if (p->vertices[from].bytes == p->vertices[v].bytes && !p->notes[from].taken &&
            p->notes[from].last_use == draft->index &&
            reads_in_step(draft, &step->program, from, v)) {
            p->notes[from].taken = true;
            return (cg_output){v, from, false};
        }
    }
    return (cg_output){v, CG_SLOT_NONE, false};
}

static void
list_outputs(cg_planner *p, const cg_draft *draft, cg_bump *memory, cg_step *step)
{
    step->outputs = CG_NEW_ARRAY(memory, cg_output, draft->root_count);
    step->root = draft->roots[draft->root_count - 1];
    for (int i = 0; i < draft->root_count; i++) {
        const int v = draft->roots[i];
        int place = step->output_count;

        if (!p->notes[v].stored)
            continue;
        for (; place > 0 && step->outputs[place - 1].vertex > v; place--)
            step->outputs[place] = step->outputs[place - 1];
        step->outputs[place] = p->notes[v].patch ? output_of_patch(p, v) : (cg_output){v, 0, false};
        step->root = step->outputs[step->output_count++].vertex;
    }
    for (int i = step->output_count - 1; i >= 0; i--)
        if (!p->notes[step->outputs[i].vertex].patch)
            step->outputs[i] = output_of_whole(p, draft, step, step->outputs[i].vertex);
    step->idle = draft->kind == CG_NODE_MAP && step->program.instruction_count == 1 &&
                 step->program.port_count == 2 && step->read_count == 1 &&
                 step->outputs[0].from == step->reads[0] && !p->notes[step->root].patch &&
                 p->vertices[step->root].dtype != CG_BOOL;
}

/* Other blocks read a tile's inputs as their halo, so its outputs take over no buffer. */
static cg_status
finish_tiling(cg_planner *p, const cg_tiling *tiling, cg_bump *memory, cg_step *step)
{
    const int first = tiling->stages[0].index, last = tiling->stages[tiling->count - 1].index;
    cg_step joined;

    cg_join_stages(p, tiling, memory, &joined);
    for (int v = p->first; v < p->end; v++) {
        cg_note *note = &p->notes[v];

        if (note->home < first || note->home > last)
            continue;
        note->stored &= note->last_use > last;
        joined.root = v;
        if (note->stored)
            *CG_APPEND(memory, joined.outputs, joined.output_count) =
                (cg_output){v, CG_SLOT_NONE, false};
    }
    *step = joined;
    step->launch = (cg_launch){.memory = memory, .device = p->terms.device};
    return cg_prepare_stencil(&step->launch, &joined.program, &tiling->stencil);
}

static void
list_leftovers(cg_planner *p, cg_plan *plan)
{
    for (int v = p->first; v < p->end; v++) {
        const cg_note *note = &p->notes[v];
        const uint32_t flags = (p->terms.occasion == CG_ON_DEMAND ? CG_WAS_PASSED : 0) |
                               (note->computed_in != CG_NOBODY ? CG_WAS_COMPUTED : 0);

        if (note->reachable && !note->stored && flags & ~p->vertices[v].flags)
            *CG_APPEND(&plan->memory, plan->leftovers, plan->leftover_count) =
                (cg_leftover){v, flags};
        if (note->stored && !note->patch && !cg_stores_itself(p, v))
            plan->fetches |= (p->vertices[v].flags & CG_IS_FETCHED) != 0;
    }
}

cg_status
cg_finish_plan(cg_planner *p, cg_plan *plan)
{
    cg_step *steps = CG_NEW_ARRAY(&plan->memory, cg_step, p->draft_count);
    bool *live = CG_NEW_ARRAY(p->bump, bool, p->draft_count);
    int *drafts = CG_NEW_ARRAY(p->bump, int, p->draft_count), count = 0;
    cg_tiling tiling;

    mark_stored(p);
    for (int s = p->draft_count - 1; s >= 0; s--)
        live[s] = cg_lower(p, p->drafts[s], &plan->memory, &steps[s]);
    find_lifetimes(p);
    for (int v = p->first; v < p->end; v++) {
        if (p->notes[v].checked_in != CG_NEVER) {
            cg_step *step = &steps[p->notes[v].checked_in];

            *CG_APPEND(&plan->memory, step->checks, step->check_count) = v;
        }
    }
    for (int s = 0; s < p->draft_count; s++) {
        steps[count] = steps[s];
        drafts[count] = s;
        count += live[s];
    }
    plan->steps = steps;
    for (int s = 0; s < count; s += (int)cg_max(1, tiling.count)) {
        cg_step *step = &steps[plan->step_count++];

        if (cg_choose_tiling(p, steps + s, drafts + s, count - s, &tiling)) {
            CG_TRY(finish_tiling(p, &tiling, &plan->memory, step));
            continue;
        }
        *step = steps[s];
        list_outputs(p, p->drafts[drafts[s]], &plan->memory, step);
        CG_TRY(cg_prepare_step(p, p->drafts[drafts[s]], &plan->memory, step));
    }
    list_leftovers(p, plan);
    plan->cut = p->end > p->first ? p->end : 0;
    return CG_OK;
}
