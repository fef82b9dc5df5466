/* Writes calls to the scalar functions in kernels/scalar/, and the includes that they need. */
#ifndef CG_JIT_SCALAR_H
#define CG_JIT_SCALAR_H

#include "base/text.h"
#include "expr/op.h"

/* What the calls written so far need. Start from {0}. */
typedef struct cg_scalar_needs {
    uint64_t parts[CG_DTYPE_COUNT];
} cg_scalar_needs;

/* Adds the expression op(args), where the arguments are names of variables with the loop's
 * dtypes. */
void cg_scalar_call(cg_text *text, cg_scalar_needs *needs, cg_op op, const cg_loop *loop,
                    const char *const *args);

/* The same for a random operation that gives `dtype`. Only those that take a position use `near`;
 * kernels/scalar/random/bits.cuh says what it is. */
void cg_scalar_draw(cg_text *text, cg_scalar_needs *needs, cg_op op, cg_dtype dtype,
                    const char *const *args, const char *near);

/* Adds the expression that converts the variable `arg`, as astype does. */
void cg_scalar_cast(cg_text *text, cg_scalar_needs *needs, cg_dtype from, cg_dtype to,
                    const char *arg);

/* Adds the lines that define CG_SCALED(name): that function of kernels/scalar/scaled.cuh. */
void cg_scalar_scaled(cg_text *text, cg_scalar_needs *needs, cg_dtype dtype);

/* Adds the lines that define all that those expressions use. They follow
 * kernels/portable/portable.cuh. */
void cg_scalar_prelude(cg_text *text, const cg_scalar_needs *needs);

#endif
