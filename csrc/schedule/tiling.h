/* Time tiling: consecutive steps that read each other's results at small shifts become the *stages*
 * of one kernel. A block takes a tile with a halo through all of them, so that what lies between
 * them never reaches memory. The grid is taken for a torus, on which a `roll` and the cells that
 * copy the opposite edge are small shifts like any other. */
#ifndef CG_SCHEDULE_TILING_H
#define CG_SCHEDULE_TILING_H

#include "schedule/draft.h"

enum { CG_MOST_STAGES = 12 };

/* A load of what an earlier stage stores. */
typedef struct cg_link {
    int port;
    int stage, store; /* Where it comes from. */
    int64_t shift[CG_STENCIL_DIMS];
} cg_link;

/* A step that has been lowered, and not yet prepared. */
typedef struct cg_stage {
    const cg_program *program;
    int index;      /* Of its draft. */
    int64_t bytes;  /* That it moves by itself. */
    cg_box **boxes; /* Of its guards. */
    cg_link *links;
    int link_count;
} cg_stage;

typedef struct cg_tiling {
    int count;
    bool repeats; /* Its stages are whole turns of a loop. */
    cg_stage stages[CG_MOST_STAGES];
    cg_stencil stencil;
} cg_tiling;

/* links.c */

/* Adds a step as the next stage, unless it cannot be one. */
bool cg_add_stage(cg_planner *p, cg_tiling *tiling, const cg_draft *draft, const cg_step *step);

/* A link's shift, the short way round the torus. */
int64_t cg_shift_of(const cg_tiling *tiling, const cg_link *link, int axis);

/* How far the results of a tile depend on cells before it, or with a `side` of 1, after it. Without
 * `exact`, thin boxes are left out. */
int cg_halo_of(const cg_tiling *tiling, int axis, int side, bool exact);

/* Whether a store is still needed after the last stage. */
static inline bool
cg_outlasts(const cg_planner *p, const cg_tiling *tiling, const cg_port *port)
{
    return p->notes[port->slot].last_use > tiling->stages[tiling->count - 1].index;
}

static inline const cg_link *
cg_link_at(const cg_stage *stage, int port)
{
    for (int i = 0; i < stage->link_count; i++)
        if (stage->links[i].port == port)
            return &stage->links[i];
    return NULL;
}

/* tiling.c */

/* Chooses how many of the `count` steps, from the first on, share a kernel. If that is more than
 * one, sets *tiling and gives true. `drafts` has the index of each step's draft. */
bool cg_choose_tiling(cg_planner *p, const cg_step *steps, const int *drafts, int count,
                      cg_tiling *tiling);

/* stages.c */

/* How many ranges the guards of all the stages need. */
int cg_count_ranges(const cg_planner *p, const cg_tiling *tiling);

/* Sets the program, reads and bytes of the step that does all the stages. */
void cg_join_stages(cg_planner *p, const cg_tiling *tiling, cg_bump *memory, cg_step *step);

#endif
