/* Elementwise operations and assignment, with NumPy's typing, broadcasting and overlap rules.
 * Callers hold the GIL, which these may release, and have checked that a destination is
 * writeable. Operands are borrowed. */
#ifndef CG_OPS_ELEMENTWISE_H
#define CG_OPS_ELEMENTWISE_H

#include "expr/array.h"
#include "expr/op.h"

typedef struct cg_operand {
    const cg_array *array; /* NULL for a scalar. */
    cg_scalar scalar;
} cg_operand;

typedef struct cg_ufunc_options {
    cg_dtype dtype; /* Or CG_NO_DTYPE. */
    cg_casting casting;
    cg_order order;
    const cg_array *where; /* Of bools, or NULL. With no `out`, other elements are zero. */
} cg_ufunc_options;

#define CG_UFUNC_DEFAULTS ((cg_ufunc_options){CG_NO_DTYPE, CG_CAST_SAME_KIND, CG_ORDER_K, NULL})

/* result = op(operands), deferred. `options` may be NULL. */
cg_status cg_apply(cg_op op, const cg_operand *operands, const cg_ufunc_options *options,
                   cg_array *result);

/* op(operands, out=out). */
cg_status cg_apply_into(cg_op op, const cg_operand *operands, const cg_ufunc_options *options,
                        const cg_array *out);

/* to[...] = from, with unsafe casting; leading dimensions of length 1 in `from` are dropped.
 * `where` holds bools, or is NULL. Assigning a view to itself does nothing. */
cg_status cg_assign(const cg_array *to, const cg_operand *from, const cg_array *where);

/* A deferred copy of `from`, broadcast and cast (unsafely) to the dense `layout`. It serves
 * astype, copy, full, and the snapshot that an all-integer index gives. */
cg_status cg_copy(const cg_operand *from, const cg_layout *layout, cg_array *result);

#endif
