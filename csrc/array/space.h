/* The geometry of strided access: its order, its reach, and whether two accesses can meet. */
#ifndef CG_ARRAY_SPACE_H
#define CG_ARRAY_SPACE_H

#include "array/layout.h"

/* Lists the dimensions from the longest stride to the shortest; ties keep their order. */
void cg_sort_axes(int ndim, const int64_t *strides, int *axes);

/* Merges neighbouring dimensions that all `count` lists of strides cross as one, in place, and
 * returns how many are left. */
int cg_collapse(int ndim, int64_t *shape, int64_t *const *strides, int count);

/* A set of bytes as runs of equal length inside nested loops, in rising order of address. */
typedef struct cg_nest {
    int64_t start, run;
    int depth; /* 0 for a single run. */
    int64_t shape[CG_MAX_DIMS], strides[CG_MAX_DIMS];
} cg_nest;

/* Describes the bytes of a layout that is not empty. False if its dimensions interleave, as they
 * do whenever it visits a byte twice. */
bool cg_nest_of(const cg_layout *layout, cg_nest *nest);

/* Items of `itemsize` bytes, the first at `start`, over a shape that the caller knows. */
typedef struct cg_walk {
    int64_t start;
    int itemsize;
    const int64_t *strides;
} cg_walk;

/* Whether one walk may touch a byte that the other touches at a different position in `shape`.
 * It may say so wrongly, but not for separate ranges, equal walks, or separate columns. */
bool cg_walks_cross(int ndim, const int64_t *shape, cg_walk a, cg_walk b);

#endif
