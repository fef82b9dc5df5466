/* Records the operations that check elements on the device. Callers hold the GIL, which these may
 * release. All that they make is deferred.
 *
 * Elements that are sound by construction, or that an equal check has seen, get no new check. */
#ifndef CG_OPS_CHECKING_H
#define CG_OPS_CHECKING_H

#include "expr/fault.h"
#include "expr/value.h"

/* Whether the indices are known to lie within `bounds`, a word of kernels/errors/index_check.h. */
bool cg_indices_are_sound(const cg_array *indices, int64_t bounds);

/* The indices as places of int32 or int64 from the start of the axis, in C order. A bad one gives
 * 0. */
cg_status cg_check_indices(const cg_array *indices, int64_t bounds, cg_dtype dtype,
                           cg_array *places);

/* `x` under CG_RULE_EXPONENT or CG_RULE_LEVEL. *checked may be `x` itself, with a new reference. */
cg_status cg_check_domain(const cg_array *x, cg_rule_kind kind, cg_array *checked);

/* `x` under CG_RULE_EXPONENT, but for the first elements along `axis`, which are a fold's bases. */
cg_status cg_check_folded_exponents(const cg_array *x, int axis, cg_array *checked);

/* A copy of `x` that has a fault if any of the `complaints`, which broadcast to it, is not 0. */
cg_status cg_check_complaints(const cg_array *x, const cg_array *complaints, const cg_rule *rule,
                              cg_array *checked);

/* Whether `op` in `dtype` needs its second operand checked by CG_RULE_EXPONENT. */
static inline bool
cg_takes_exponent(cg_op op, cg_dtype dtype)
{
    return op == CG_OP_POWER && cg_dtypes[dtype].kind == 'i';
}

#endif
