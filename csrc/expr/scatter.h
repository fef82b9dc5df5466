/* What a scatter does with the (slot, item) pairs that its CG_OP_SCATTER gives. */
#ifndef CG_EXPR_SCATTER_H
#define CG_EXPR_SCATTER_H

#include "expr/op.h"
#include "templates/scatter/scatter_plan.h"

/* Compared as bytes, so it has no padding. */
typedef struct cg_scattering {
    /* CG_SCATTER_STORE or another, which must suit the dtype. The launch turns CG_SCATTER_ADD into
     * a tally where that pays. */
    int mode;
    cg_op op;         /* The update: op(element, item), or op(element). CG_OP_COPY assigns. */
    cg_dtype element; /* As `op` takes it. It gives the dtype of the CG_OP_SCATTER. */
    int ones;         /* Every item is 1. */

    /* Set when it is recorded. */
    cg_dtype result, target; /* The dtypes of the CG_OP_SCATTER, and of the elements in memory. */
    int64_t slots;
} cg_scattering;

#endif
