/* The planner: a pure function from a window to the kernels that compute it. It touches no device,
 * keeps the GIL, and looks at nothing but its graph. README.md in this folder tells how it works.
 */
#ifndef CG_SCHEDULE_PLAN_H
#define CG_SCHEDULE_PLAN_H

#include "base/bump.h"
#include "launch/launch.h"
#include "schedule/graph.h"

/* Memory that a step fills. */
typedef struct cg_output {
    int vertex;
    int from;    /* The vertex whose buffer it takes over or copies, or CG_SLOT_NONE. */
    bool copies; /* The step writes only a part, and `from` is still needed. */
} cg_output;

/* One kernel. */
typedef struct cg_step {
    cg_launch launch;
    cg_program program; /* For cg.explain. */
    int read_count, output_count, check_count;
    int *reads;         /* The vertices whose memory it reads. */
    cg_output *outputs; /* In rising order of vertex. */
    int *checks;        /* The checks that it completes. */
    int root;           /* The vertex to name in a profile. */
    int64_t bytes;      /* The least that it reads and writes. */
    bool repeats;       /* It does several turns of a loop, which will likely go on. */
    bool idle;          /* It only copies a buffer that it takes over, so nothing is launched. */
} cg_step;

/* A vertex that stays pending, and the flags that it has earned. */
typedef struct cg_leftover {
    int vertex;
    uint32_t flags;
} cg_leftover;

typedef struct cg_plan {
    cg_bump memory; /* Holds all that it points to. */
    int step_count, leftover_count;
    cg_step *steps;
    cg_leftover *leftovers;
    int cut; /* CG_ON_GROWTH: the first vertex that was left to the next window, or 0. */
    int *opaques, opaque_count; /* To be filled, in this order, before anything can be planned. */
    bool fetches;               /* It fills CG_SLOT_MAPPED. */
} cg_plan;

/* The caller owns *plan. */
cg_status cg_plan_make(const cg_graph *graph, cg_plan **plan);

/* Accepts NULL. */
void cg_plan_free(cg_plan *plan);

#endif
