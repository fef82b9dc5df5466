/* A loop makes the same elementwise calls in every turn. What follows from the dtypes, shapes and
 * strides of their operands is worked out once, and kept here. Callers hold the GIL, and nothing
 * here releases it. */
#ifndef CG_OPS_CALL_CACHE_H
#define CG_OPS_CALL_CACHE_H

#include "expr/value.h"
#include "ops/elementwise.h"

/* Gives the loop of a known call, good until the GIL is released, and sets result->layout; or gives
 * NULL. If nothing but recording was due, that is done too, and otherwise *result has no storage.
 */
const cg_loop *cg_repeat_call(cg_op op, const cg_operand *operands, cg_array *result);

/* Notes a call with the default options, whose `result` has just been recorded from every operand
 * that is an array. It may displace another. */
void cg_remember_call(cg_op op, const cg_operand *operands, const cg_loop *loop,
                      const cg_array *result);

#endif
