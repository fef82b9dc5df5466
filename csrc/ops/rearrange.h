/* Copies that move elements about. Callers hold the GIL, which these may release. */
#ifndef CG_OPS_REARRANGE_H
#define CG_OPS_REARRANGE_H

#include "expr/array.h"

/* np.roll, deferred, along one axis, by a shift of any sign and size. */
cg_status cg_roll(const cg_array *array, int axis, int64_t shift, cg_array *result);

/* np.concatenate of one array or more along `axis`, which is in range for the first, cast
 * unsafely to `dtype`. Checks that the shapes agree. */
cg_status cg_concatenate(const cg_array *const *arrays, int64_t count, int axis, cg_dtype dtype,
                         cg_array *result);

#endif
