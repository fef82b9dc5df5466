/* What the planner's passes share. They run in the order in which they are declared here. */
#ifndef CG_SCHEDULE_PLANNER_H
#define CG_SCHEDULE_PLANNER_H

#include <limits.h>

#include "schedule/access.h"
#include "schedule/cost.h"
#include "schedule/plan.h"

enum { CG_NOBODY = -1, CG_NEVER = INT_MAX };

/* What a pass gives the bump's `escape`. */
enum {
    CG_PLANNER_STUCK = 2, /* A statement fits no kernel, even by itself. */
    CG_PLANNER_WAITS,     /* It has set the plan's `opaques`. */
};

/* What is known of one vertex. Its *home* is the step that can store it, and it is then a *root* of
 * that step. A vertex with no home is computed wherever it is read. */
typedef struct cg_note {
    /* survey.c */
    int *readers; /* In rising order. */
    int reader_count;
    int64_t size;
    int work;
    int depth;             /* The longest chain of large values with no home that ends in it. */
    const cg_space *space; /* Its natural shape; a patch's is that of the whole array. */
    double repeats;        /* How often an element is read, at different places. */
    int64_t source_bytes;  /* The most that it reads of one value in memory. */
    int64_t orphan_bytes;  /* The largest stored and nameless value that it keeps alive. */
    bool expansion;        /* It is far larger than what it is computed from. */
    bool own;              /* It must have a home, if it is needed at all. */
    bool costly;           /* Not even its home may compute it at a second place. */
    bool unrolled;         /* A short reduction, which each reader's thread spells out. */
    bool patch;            /* An update or a scatter that writes only its region, in place. */
    bool may_be_whole;     /* An update that could also be stored by writing all of the array. */
    bool classed;          /* An update that `patch` has been decided for. */
    uint32_t peel;         /* The short axes of `space` that its home takes in one thread. */

    /* roots.c */
    uint64_t orphans; /* A bit for each that it keeps alive. The 65th shares that of the first. */
    bool required;    /* It must be stored. */
    bool optional;    /* It should be, if a step can take it along. */
    bool welcome;     /* It should be, if a step computes it anyway. */
    bool needed;      /* A required vertex, or a check that is due, depends on it. */
    bool hoped;       /* An optional one does. */
    bool due;

    /* place.c */
    int home, floor;   /* The second is the earliest step that could be its home. */
    int computed_in;   /* The last step that computes any of it. */
    int checked_in;    /* The first that computes all of a check. */
    int family;        /* The vertex whose buffer it means to share: a patch's first base. */
    bool copies;       /* A patch that cannot share it. */
    int absorbed_by;   /* The next patch, if that has the same home. */
    signed char worth; /* Whether it is worth storing for a second reader; 0 until asked. */

    /* finish.c */
    bool stored;
    bool reachable; /* Something that outlasts the plan needs it. */
    bool taken;     /* An output has its buffer. */
    int done;       /* The step after which nothing needs its operands for its sake. */

    int last_use; /* The step after which nothing needs its elements. */

    unsigned stamp;
} cg_note;

typedef struct cg_draft cg_draft;

typedef struct cg_planner {
    cg_plan *plan;
    const cg_graph *graph;
    const cg_vertex *vertices;
    cg_terms terms;
    cg_bump *bump; /* For all that does not outlast the planning. */
    cg_note *notes;
    unsigned stamp;
    int first, end; /* The pending vertices that this plan may compute. */
    int *cuts, cut_count;
    cg_draft **drafts;
    int draft_count, first_open;
} cg_planner;

/* What it takes to compute one element of a vertex from those that are in memory. */
typedef struct cg_cone {
    double work;
    int nodes; /* It stops counting soon after CG_UNROLLED_NODES. */
    int64_t input_bytes;
    bool unrolls;
} cg_cone;

cg_cone cg_cone_of(cg_planner *p, int vertex);

/* Finds the readers of each vertex, and the vertices that need a home. */
void cg_survey(cg_planner *p);

/* Divides the window into stretches, and sets `end`. */
void cg_choose_cuts(cg_planner *p);

/* Decides which vertices are to be stored. */
void cg_choose_roots(cg_planner *p);

/* Gives those a home. */
void cg_place_roots(cg_planner *p);

/* Finds what is stored where, and turns the drafts into the steps of `plan`. */
cg_status cg_finish_plan(cg_planner *p, cg_plan *plan);

static inline int
cg_last_reader(const cg_note *note)
{
    return note->reader_count > 0 ? note->readers[note->reader_count - 1] : CG_NOBODY;
}

static inline bool
cg_is_small(const cg_planner *p, int vertex)
{
    return p->vertices[vertex].bytes <= p->terms.small_bytes;
}

/* The elements of a vertex that are read by other than the updates that pass them on. */
double cg_read_by_formulas(const cg_planner *p, int v);

/* For the survey, whose window has so many `updates`. */
void cg_class_update(cg_planner *p, int v, int updates);

/* Tests make nearly every array large, and then want the rules met whatever they gain. */
static inline bool
cg_is_eager(const cg_planner *p)
{
    return p->terms.small_bytes < 1 << 10;
}

/* The positions at which its operands are read. */
static inline int64_t
cg_positions_of(const cg_planner *p, const cg_vertex *vertex)
{
    return cg_shape_size(vertex->ndim, cg_shape_at(p->graph, vertex));
}

/* Whether it is stored already, or will be. */
static inline bool
cg_is_in_memory(const cg_planner *p, int v)
{
    return v < p->first || p->notes[v].own || p->notes[v].home != CG_NOBODY;
}

static inline bool
cg_is_thin_update(const cg_planner *p, int v)
{
    return p->vertices[v].kind == CG_NODE_UPDATE &&
           2 * cg_positions_of(p, &p->vertices[v]) < p->notes[v].size;
}

static inline bool
cg_updates_a_box(const cg_planner *p, int v)
{
    const cg_vertex *vertex = &p->vertices[v];

    return cg_detail_at(p->graph, vertex)->update.is_box && !(vertex->flags & CG_IS_EXPOSED);
}

/* A transform whose step may go on with its results, and with another along the same lines. */
static inline bool
cg_starts_chain(const cg_planner *p, int v)
{
    return p->vertices[v].kind == CG_NODE_SCAN &&
           cg_is_chainable(&cg_detail_at(p->graph, &p->vertices[v])->reduction);
}

/* Any other scan is stored by its template. */
static inline bool
cg_stores_itself(const cg_planner *p, int v)
{
    return p->vertices[v].kind == CG_NODE_SCAN && !cg_starts_chain(p, v);
}

/* A transform between real numbers and half of their spectrum. */
static inline bool
cg_is_resizing_scan(const cg_planner *p, int v)
{
    return p->vertices[v].kind == CG_NODE_SCAN &&
           cg_positions_of(p, &p->vertices[v]) != p->notes[v].size;
}

/* Runs its body with `operand` set to each vertex that `vertex` reads. */
#define CG_EACH_OPERAND(operand, vertex)                           \
    for (int edge_ = 0, operand; edge_ < (vertex)->count; edge_++) \
        if (cg_edge_has_vertex(&(vertex)->edges[edge_]) &&         \
            ((operand) = (vertex)->edges[edge_].from, true))

#endif
