#include "schedule/plan.h"

#include <stdlib.h>

#include "schedule/planner.h"

static cg_status
run_passes(const cg_graph *graph, cg_bump *scratch, cg_plan *plan)
{
    cg_planner p = {.plan = plan,
                    .graph = graph,
                    .vertices = graph->vertices,
                    .terms = graph->terms,
                    .bump = scratch,
                    .notes = CG_NEW_ARRAY(scratch, cg_note, graph->count)};

    while (p.first < graph->count && graph->vertices[p.first].kind == CG_NODE_STORED)
        p.first++;
    cg_survey(&p);
    cg_choose_cuts(&p);
    if (p.end == p.first)
        return CG_OK;
    cg_choose_roots(&p);
    cg_place_roots(&p);
    return cg_finish_plan(&p, plan);
}

/* Out of line, so that no variable that the passes change lies in the frame of the jump. */
static __attribute__((noinline)) cg_status
run_or_escape(const cg_graph *graph, cg_bump *scratch, cg_plan *plan)
{
    jmp_buf escape;
    cg_status status;

    scratch->escape = plan->memory.escape = &escape;
    switch (setjmp(escape)) {
    case 0:
        status = run_passes(graph, scratch, plan);
        break;
    case CG_PLANNER_WAITS:
        status = CG_OK;
        break;
    case CG_PLANNER_STUCK:
        status = cg_fail(CG_ERR_UNSUPPORTED, "an operation does not fit in one kernel");
        break;
    default:
        status = cg_fail_host_memory();
    }
    scratch->escape = plan->memory.escape = NULL;
    return status;
}

cg_status
cg_plan_make(const cg_graph *graph, cg_plan **plan)
{
    cg_bump scratch = {0};

    *plan = calloc(1, sizeof **plan);
    if (*plan == NULL)
        return cg_fail_host_memory();

    const cg_status status = run_or_escape(graph, &scratch, *plan);
    cg_bump_free(&scratch);
    if (status != CG_OK) {
        cg_plan_free(*plan);
        *plan = NULL;
    }
    return status;
}

void
cg_plan_free(cg_plan *plan)
{
    if (plan != NULL)
        cg_bump_free(&plan->memory);
    free(plan);
}
