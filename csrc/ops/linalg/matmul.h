/* Matrix products. Callers hold the GIL, which this may release. */
#ifndef CG_OPS_LINALG_MATMUL_H
#define CG_OPS_LINALG_MATMUL_H

#include "expr/array.h"

/* np.matmul, for every dtype: vectors, stacks and their broadcasting, and NumPy's errors. The
 * operands are cast unsafely to `dtype`, or promoted if that is CG_NO_DTYPE. */
cg_status cg_matmul(const cg_array *a, const cg_array *b, cg_dtype dtype, cg_array *result);

#endif
