/* How a kernel's positions map to the elements of a value, and how that map passes down through a
 * node to its operands. This is what lets a view of a pending value be computed from the leaves. */
#ifndef CG_FUSE_ACCESS_H
#define CG_FUSE_ACCESS_H

#include "expr/value.h"

/* offset + strides . position, over a shape that the caller knows. */
typedef struct cg_access {
    int64_t offset;
    int64_t strides[CG_MAX_DIMS];
} cg_access;

/* Where `arg` of `node` is read, in bytes, when the node's elements are visited by `access`. False
 * if that is no strided walk, as when a reshape merges axes that the operand does not. */
bool cg_access_descend(int ndim, const int64_t *shape, const cg_access *access, const cg_node *node,
                       const cg_arg *arg, cg_access *below);

/* The number of positions, not counting repeats by broadcasting. */
int64_t cg_access_distinct(int ndim, const int64_t *shape, const int64_t *strides);

/* Whether it visits every one of `size` elements, and repeats only by broadcasting. */
bool cg_access_covers(int ndim, const int64_t *shape, const cg_access *access, int64_t size);

#endif
