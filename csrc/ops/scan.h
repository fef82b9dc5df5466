/* Running folds. Callers hold the GIL, which these may release. */
#ifndef CG_OPS_SCAN_H
#define CG_OPS_SCAN_H

#include "expr/array.h"
#include "expr/op.h"

/* ufunc.accumulate along the non-negative `axis`, with NumPy's dtype and layout. `dtype` is its
 * `dtype=`, or CG_NO_DTYPE. A pending operand is computed inside the kernel. */
cg_status cg_scan(const cg_array *array, cg_op op, int axis, cg_dtype dtype, cg_array *result);

#endif
