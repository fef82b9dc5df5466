/* Selections: the elements that integer arrays, mixed with slices, pick out of an array.
 * Callers hold the GIL, which these may release. All that they make is deferred. */
#ifndef CG_OPS_INDEXING_SELECTION_H
#define CG_OPS_INDEXING_SELECTION_H

#include "expr/array.h"
#include "kernels/errors/index_check.h"

/* An array of integers, and the axis that it indexes. */
typedef struct cg_axis_index {
    cg_array array; /* A local view. */
    int64_t length, stride;
    int axis;    /* For errors. */
    bool inside; /* Every index is known to lie from 0 to length - 1. */
} cg_axis_index;

typedef struct cg_selection {
    cg_indexer indexer;
    cg_array rest; /* A local view: the axes that no array indexes, where every index is 0. */
    int place;     /* How many of those come before the indices' own axes in the result. */
    int ndim;      /* The shape to which the indices broadcast. */
    int64_t shape[CG_MAX_DIMS];
    bool unique; /* No element is picked twice. */
    int count;
    cg_axis_index indices[CG_MAX_DIMS];
} cg_selection;

/* Whether kernels can reach its elements by computed offsets. A selection's array must be so. */
bool cg_is_addressable(const cg_array *array);

/* The word that checks `index`; `flags` are CG_CHECK_FORWARD and CG_CHECK_OF_VALUE. */
int64_t cg_check_word(cg_indexer indexer, const cg_axis_index *index, int flags);

/* The indices as int32 or int64, where each is checked and a negative one counts from the end. */
cg_status cg_checked_places(cg_indexer indexer, const cg_axis_index *index, int flags,
                            cg_dtype dtype, cg_array *places);

/* The dense layout of the selected elements. */
cg_status cg_selection_layout(const cg_selection *selection, cg_layout *layout);

/* A local view of them, if each index is known to go in equal steps along one axis, as `[2, 1, 0]`
 * and `arange(n) + 1` do. That fuses as a slice does, where a gather needs its source stored. */
bool cg_selection_as_view(const cg_selection *selection, cg_array *view);

/* A copy of the selected elements. */
cg_status cg_gather(const cg_selection *selection, cg_array *result);

/* Prepares a scatter. *target is a local view of one dimension that spans all that could be
 * selected, and *slots gives the place there of each selected element. With `last_only`, it is
 * negative where a later index picks the same element. */
cg_status cg_selection_slots(const cg_selection *selection, bool last_only, cg_array *target,
                             cg_array *slots);

/* Whether `last_only` would take a table out of all proportion to the number of indices. */
bool cg_selection_is_sparse(const cg_selection *selection);

#endif
