/* The elementwise operations. Each is one row of op_table.h. */
#ifndef CG_EXPR_OP_H
#define CG_EXPR_OP_H

#include "array/scalar.h"
#include "expr/op_table.h"

enum { CG_MAX_ARITY = 3 };

/* CG_OP_ADD and so on: NumPy's name for the ufunc, in capitals. Those that are not ufuncs:
 * CG_OP_COPY(x), CG_OP_WHERE(condition, x, y), CG_OP_CLIP(x, low, high), CG_OP_REAL(x),
 * CG_OP_IMAG(x), CG_OP_PLACE(index, bounds, ticket), CG_OP_CHECK(x, complaint, ticket), and two
 * that have no scalar function: CG_OP_GATHER(offset, source) and CG_OP_SCATTER(slot, item), which
 * is only ever a kernel's root.
 */
#define CG_AS_OP(id, ...) CG_OP_##id,
typedef enum cg_op { CG_OPS(CG_AS_OP) CG_OP_COUNT } cg_op;

enum {
    CG_OP_IS_UFUNC = 1,       /* Appears under `name` in the main namespace. */
    CG_OP_IS_SPECIAL = 2,     /* Appears under `name` in cg.special. */
    CG_OP_IS_REORDERABLE = 4, /* A reduction may combine elements in any order. */
    CG_OP_IS_COMPARISON = 8,
};

typedef struct cg_op_info {
    const char *name;
    int arity;
    unsigned flags;
    const char *summary; /* One sentence, for the docstring. */
} cg_op_info;

extern const cg_op_info cg_ops[CG_OP_COUNT];

/* These have no loops: ops/random.c gives their dtypes, and the result's names the function. */
static inline bool
cg_op_is_random(cg_op op)
{
    return op >= CG_OP_RANDOM_BITS && op <= CG_OP_RANDOM_ZIPF;
}

/* Whether folding by `op` carries an exponent apart, so that no grouping leaves the range. */
static inline bool
cg_op_folds_scaled(cg_op op, cg_dtype dtype)
{
    return op == CG_OP_MULTIPLY && cg_is_inexact(dtype);
}

/* A ufunc with two results (divmod, frexp, modf, sici) is two operations on the same operands. */
typedef struct cg_op_pair {
    const char *name;
    bool special;
    cg_op results[2];
    const char *summary;
} cg_op_pair;

enum { CG_OP_PAIR_COUNT = 4 };
extern const cg_op_pair cg_op_pairs[CG_OP_PAIR_COUNT];

/* The dtypes that an operation's scalar function takes and returns. */
typedef struct cg_loop {
    cg_dtype in[CG_MAX_ARITY];
    cg_dtype out;
} cg_loop;

/* Chooses the loop as NumPy 2 does. `wanted` is the ufunc's `dtype=`, or CG_NO_DTYPE.
 * CG_ERR_TYPE if there is none, or if `casting` forbids converting an operand to it. */
cg_status cg_op_resolve(cg_op op, const cg_typing *operands, cg_dtype wanted, cg_casting casting,
                        cg_loop *loop);

/* Lists the loops, for ufunc.types. False once `index` is past the last. */
bool cg_op_loop(cg_op op, int index, cg_loop *loop);

/* The cost for each element: 1, or about 20 for division and transcendentals; more for 64 bits
 * and complex numbers. */
int cg_op_work(cg_op op, const cg_loop *loop);

/* Whether it reports faults. Its last operand is then a ticket (kernels/errors/fault.h). */
static inline bool
cg_op_can_fault(cg_op op)
{
    return op == CG_OP_PLACE || op == CG_OP_CHECK;
}

/* ufunc.identity. False if it is None. */
bool cg_op_identity(cg_op op, cg_scalar *identity);

/* For a reorderable operation, the element of `dtype` that a reduction starts from: the identity,
 * or else a value that loses to every other (the lowest for maximum, NaN for fmax). */
cg_bits cg_op_neutral(cg_op op, cg_dtype dtype);

#endif
