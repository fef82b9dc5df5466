/* Reductions. Callers hold the GIL, which these may release. */
#ifndef CG_OPS_REDUCE_H
#define CG_OPS_REDUCE_H

#include "expr/array.h"
#include "expr/reduction.h"

typedef struct cg_reduce_options {
    cg_reducer reducer;
    cg_op op;       /* For CG_REDUCE_FOLD: any operation of two operands. */
    uint32_t axes;  /* Bit d is set to reduce dimension d. */
    cg_dtype dtype; /* NumPy's `dtype=`, or CG_NO_DTYPE for its default. */
    bool keepdims;
    double ddof;
    bool skips_nan; /* For a mean, variance or standard deviation that is a real float. */
    bool in_turn;   /* See cg_reduction. */
    bool spaced;    /* Likewise. */
} cg_reduce_options;

/* Gives NumPy's dtype, layout and errors (an empty reduction with no identity; several axes for
 * an operation that is not reorderable). A pending operand is computed inside the kernel.
 * `out=`, `where=`, `initial=` and `mean=` are composed by the caller. */
cg_status cg_reduce(const cg_array *array, const cg_reduce_options *options, cg_array *result);

/* Sets the op, item and result with which options->op folds elements of `dtype`. */
cg_status cg_type_fold(cg_dtype dtype, const cg_reduce_options *options, cg_reduction *reduction);

/* As in NumPy, a result in a half dtype rounds each element to that first. If this changes them,
 * *rounded gets the deferred copy; otherwise its storage is NULL. */
cg_status cg_round_for_fold(const cg_array *array, const cg_reduction *reduction,
                            cg_array *rounded);

#endif
