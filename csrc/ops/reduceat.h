/* Folds of segments. Callers hold the GIL, which this may release. */
#ifndef CG_OPS_REDUCEAT_H
#define CG_OPS_REDUCEAT_H

#include "expr/array.h"
#include "expr/op.h"

/* ufunc.reduceat along the non-negative `axis`; the result is in C order. `dtype` is its `dtype=`,
 * or CG_NO_DTYPE. `starts` is an aligned, contiguous vector of int64, and one that is out of bounds
 * gives a segment of nothing, so the caller checks them. */
cg_status cg_reduceat(const cg_array *array, cg_op op, int axis, cg_dtype dtype,
                      const cg_array *starts, cg_array *result);

#endif
