/* Matrix products by the device's library. Callers hold the GIL, which these may release. */
#ifndef CG_OPS_LINALG_GEMM_H
#define CG_OPS_LINALG_GEMM_H

#include "expr/array.h"

/* Whether the library can read the last two axes as they lie. */
bool cg_gemm_takes(const cg_layout *layout);

/* arrays[2] = arrays[0] @ arrays[1], all with the same stack axes. The result has only its layout
 * yet, and the caller releases all three. A product of two matrices stays pending until the next
 * operation begins, in case that is an assignment. */
cg_status cg_gemm_product(cg_array *arrays);

/* If `from` is such a product, and the library can write it to `to`, does that and sets *done. */
cg_status cg_gemm_into(const cg_array *to, const cg_array *from, bool *done);

#endif
