/* Small matrices, one to a thread of our own kernels. Callers hold the GIL, which these may
 * release. */
#ifndef CG_OPS_LINALG_SMALL_H
#define CG_OPS_LINALG_SMALL_H

#include "expr/array.h"
#include "kernels/linalg/small.h"

/* What a thread's registers can hold. */
enum { CG_SMALL_ROWS = 8, CG_SMALL_ELEMENTS = 64, CG_SMALL_BYTES = 512 };

typedef struct cg_small_options {
    cg_small_routine routine;
    cg_dtype dtype, working; /* Of the results, and of the arithmetic. */
} cg_small_options;

/* Runs a routine on square matrices of 1 to CG_SMALL_ROWS rows. Only a system has `b`, which
 * broadcasts to the stack of `a`, and has no more columns than that unless there is no stack.
 *
 * parts[0] is the result. parts[1] is the logarithm of slogdet, or for a stack which of its
 * matrices failed, or has no storage. A routine that can fail waits, to set *failed. */
cg_status cg_factor_small(const cg_array *a, const cg_array *b, const cg_small_options *options,
                          cg_array *parts, bool *failed);

/* `arrays` are the operands and the result of a product, as for cg_gemm_product. This says, from
 * their shapes and the result's dtype alone, whether cg_small_product takes them. */
bool cg_is_small_product(const cg_array *arrays);
cg_status cg_small_product(cg_array *arrays);

#endif
