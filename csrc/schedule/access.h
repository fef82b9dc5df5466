/* Geometry: how a kernel's positions map to the elements of a value, and how that map passes down
 * through a node to its operands. This is what lets a view of a pending value be computed from the
 * leaves, and an update be read through. What these functions give lies in `bump`. */
#ifndef CG_SCHEDULE_ACCESS_H
#define CG_SCHEDULE_ACCESS_H

#include "base/bump.h"
#include "schedule/graph.h"

/* A shape in memory order, with no axis of length 1. */
typedef struct cg_space {
    int ndim;
    int64_t size;
    int64_t shape[];
} cg_space;

/* offset + strides . position, over a space that the caller knows. */
typedef struct cg_access {
    int64_t offset;
    int64_t strides[];
} cg_access;

typedef struct cg_interval {
    int64_t low, high; /* The second is past the end. */
} cg_interval;

/* A part of a space. An access that comes with one is meaningful only inside it. */
typedef struct cg_box {
    int ndim;
    int guard; /* Its number in the kernel, or -1 until it needs one. */
    int64_t size;
    cg_interval axes[];
} cg_box;

const cg_space *cg_space_new(cg_bump *bump, int ndim, const int64_t *shape);

/* The same elements, with an axis that has the stride `stride`. NULL if there can be none. */
const cg_space *cg_space_split(cg_bump *bump, const cg_space *space, int64_t stride);

/* `space` itself, or split so that it has the axes of `other` too. NULL if they do not nest. */
const cg_space *cg_space_refine(cg_bump *bump, const cg_space *space, const cg_space *other);

cg_box *cg_box_of(cg_bump *bump, const cg_space *space);
bool cg_box_contains(const cg_box *outer, const cg_box *inner);

/* The rest of `outer`, or NULL if that is no box. */
cg_box *cg_box_without(cg_bump *bump, const cg_box *outer, const cg_box *inner);

/* Its strides are not set. */
cg_access *cg_access_new(cg_bump *bump, int ndim, int64_t offset);

/* A walk of `ndim` axes, as an access over a space of as many elements. NULL if an axis of the
 * space spans two that the walk does not merge. */
cg_access *cg_access_embed(cg_bump *bump, const cg_space *space, int ndim, const int64_t *shape,
                           const int64_t *strides);

bool cg_accesses_agree(const cg_box *box, const cg_access *a, const cg_access *b);

/* The number of elements that it visits, if it repeats only by broadcasting. */
int64_t cg_access_distinct(const cg_box *box, const cg_access *access);

/* Whether it visits every one of `size` elements, and repeats only by broadcasting. */
bool cg_access_covers(const cg_box *box, const cg_access *access, int64_t size);

/* Where an operand is read, in bytes, when the positions of `vertex` are visited by `access`. NULL
 * if that is no strided walk, as when a reshape merges axes that the operand does not. */
cg_access *cg_access_descend(cg_bump *bump, const cg_graph *graph, const cg_vertex *vertex,
                             int edge, const cg_box *box, const cg_access *access);

/* The largest box in `whole` at which `access` stays inside `array` axis by axis. Values that are
 * wanted in slightly different boxes are computed once, in this one. */
cg_box *cg_box_widen(cg_bump *bump, const cg_box *whole, cg_box *box, const cg_access *access,
                     const cg_space *array);

typedef enum cg_meeting {
    CG_MISSES,
    CG_INSIDE,
    CG_STRADDLES,
    CG_TANGLED, /* The positions that lie inside are no box. */
} cg_meeting;

/* How `access`, in elements of an update, meets its region. If it does, *inner is where, and *place
 * the position in the region. */
cg_meeting cg_access_meet(cg_bump *bump, const cg_graph *graph, const cg_vertex *update,
                          cg_box *box, const cg_access *access, cg_box **inner, cg_access **place);

#endif
