/* A draft: a step while roots are still being added to it. Its arrays only grow, so a copy of the
 * struct is enough to undo an attempt. */
#ifndef CG_SCHEDULE_DRAFT_H
#define CG_SCHEDULE_DRAFT_H

#include "schedule/planner.h"

enum { CG_INSTANCE_BUCKETS = 64 };

/* An instruction that gives a vertex's elements at `access`, wherever `box` holds. */
typedef struct cg_instance {
    int vertex, instruction;
    int next; /* In its bucket, plus one. */
    uint8_t dtype;
    bool loaded; /* From memory. Then its access counts bytes, and otherwise elements. */
    const cg_access *access;
    cg_box *box;
} cg_instance;

/* What an instruction takes over from its operands. */
typedef struct cg_trait {
    uint32_t varies; /* A bit for each axis. */
    uint8_t level;   /* The reductions that must end, one after another, before it. */
    bool stale;      /* It repeats, for the last time, work that another step has done. */
} cg_trait;

typedef struct cg_range {
    int axis;
    cg_interval holds;
} cg_range;

struct cg_draft {
    int index;
    cg_node_kind kind; /* CG_NODE_MAP, or the kind of the roots that decide its template. */
    const cg_space *space;
    cg_box *whole;
    cg_program program; /* A port's slot is the vertex that it reads or stores. */
    cg_trait *traits;
    int64_t *elements; /* That each port moves. */
    cg_range *ranges;
    cg_instance *instances;
    int *roots;
    int range_count, instance_count, root_count, scalar_count;
    int buckets[CG_INSTANCE_BUCKETS];
    int words, loads, stores, accumulator_bytes;
    int repeated_work; /* For computing its own roots at further places. */
    bool fixed; /* It has roots that were not added in the usual way, so its space is final. */

    /* If it reduces. */
    int leader;             /* The reduction whose order all of them follow. */
    const cg_access *order; /* The number of each position, counting the kept axes first. */
    uint32_t reduced;       /* A bit for each axis. */
    int64_t length;
    bool resident; /* It holds each row in registers, since results are read back along it. */

    int chained; /* Its chainable transforms, of which the first is its first root. */
};

/* One attempt to add a root. */
typedef struct cg_attempt {
    cg_planner *p;
    cg_draft *draft;
    int root;
    int blocker;   /* After a failure: a vertex that should get a home first, or CG_NOBODY. */
    bool hazard;   /* After a failure: a patch would write what other threads read. */
    bool refused;  /* It has failed, for whatever reason. */
    double shared; /* The bytes that it found in the draft already. */

    int old_instances, old_ports, depth, repeating;
    int largest, largest_span; /* The largest part that did fit. */
} cg_attempt;

/* emit.c. Each gives an instruction, or CG_NOBODY after a failure. */

/* The elements of a pending vertex at `access`, computed even if it has a home. */
int cg_emit_vertex(cg_attempt *a, int vertex, const cg_access *access, cg_box *box);

/* An operand of a vertex, whose own positions `access` visits. */
int cg_emit_operand(cg_attempt *a, int vertex, int edge, const cg_access *access, cg_box *box);

/* instructions.c */

int cg_refuse(cg_attempt *a, int blocker);
int cg_add_instruction(cg_attempt *a, cg_instruction instruction, uint32_t varies);
int cg_add_port(cg_attempt *a, cg_port port, const cg_access *access, cg_box *box);
int cg_add_reduction(cg_attempt *a, const cg_reduction *reduction, bool shares);

/* 0 after a failure too. */
int cg_guard_of(cg_attempt *a, cg_box *box);

/* A bit for each axis along which the box, or else the access, changes. */
uint32_t cg_bounded_axes(const cg_draft *draft, const cg_box *box);
uint32_t cg_moving_axes(const cg_box *box, const cg_access *access);

/* Whether so few threads are inside that the others should skip its work. */
bool cg_box_is_thin(const cg_draft *draft, const cg_box *box);

const cg_instance *cg_find_instance(cg_attempt *a, cg_instance wanted);
int cg_add_instance(cg_attempt *a, cg_instance instance);

/* The elements of a vertex that the draft computes, counting each time. */
int64_t cg_count_computed(cg_draft *draft, int vertex);

/* draft.c */

/* A draft with no roots, and the next index, in the space that suits `root`. */
cg_draft *cg_draft_for(cg_planner *p, int root);

/* Whether the sizes let `root` join. */
bool cg_draft_may_take(const cg_planner *p, const cg_draft *draft, int root);

/* Changes only `draft`, which is of no use after a failure, and perhaps makes side stores in
 * earlier drafts. */
cg_attempt cg_draft_add(cg_planner *p, cg_draft *draft, int root);

/* Makes the last step that computes a vertex its home too, if that computes all of it. */
bool cg_store_on_the_side(cg_planner *p, int vertex);

/* lower.c */

/* The draft's program without what nothing needs. Marks the vertices that it loads as stored, and
 * sets the step's program, reads and bytes. False if nothing is left. */
bool cg_lower(cg_planner *p, const cg_draft *draft, cg_bump *memory, cg_step *step);

/* Chooses the kernel and its parameters for a step that has been lowered. */
cg_status cg_prepare_step(cg_planner *p, const cg_draft *draft, cg_bump *memory, cg_step *step);

#endif
