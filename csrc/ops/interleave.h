/* Joins a few columns side by side as an expression, which fuses both ways. Callers hold the GIL.
 */
#ifndef CG_OPS_INTERLEAVE_H
#define CG_OPS_INTERLEAVE_H

#include "expr/array.h"

/* Whether each array is one column of `joined`, along an axis that is its fastest. Writing such
 * columns one by one would pass over all of the result for each. */
bool cg_can_interleave(const cg_array *const *arrays, int64_t count, int axis,
                       const cg_layout *joined);

/* Defers the join, for arrays that cg_can_interleave accepts. */
cg_status cg_interleave(const cg_array *const *arrays, int count, int axis, const cg_layout *joined,
                        cg_array *result);

#endif
