/* What a reduction computes, and the facts from which its order of operations is planned. */
#ifndef CG_EXPR_REDUCTION_H
#define CG_EXPR_REDUCTION_H

#include "expr/op.h"
#include "templates/plans.h"

typedef enum cg_reducer {
    CG_REDUCE_FOLD, /* ufunc.reduce */
    CG_REDUCE_MEAN,
    CG_REDUCE_VAR,
    CG_REDUCE_STD,
    CG_REDUCE_ARGMIN, /* Over several axes, these two count in C order. */
    CG_REDUCE_ARGMAX,
    CG_REDUCE_SCAN, /* ufunc.accumulate: it keeps every dimension. */
    /* Transforms along one axis, which are scheduled as scans are. `divisor` multiplies them. */
    CG_REDUCE_FOURIER,
    CG_REDUCE_INVERSE_FOURIER,
} cg_reducer;

/* Compared as bytes, so it has no padding. Start from {0}. */
typedef struct cg_reduction {
    cg_reducer reducer;
    cg_op op;        /* What combines two items, or compares them for argmin and argmax. */
    cg_dtype item;   /* The dtype in which elements are combined. */
    cg_dtype result; /* The dtype that is stored. */
    double divisor;  /* For a mean, a variance or a standard deviation. */
    int skips_nan;   /* For those three, of real floats. Then `divisor` is the ddof. */
    int in_turn;     /* A fold that takes its items one by one, though its operation need not. */

    /* From the operand's declared layout. What happens to be fused into the kernel must not
     * change the order in which floats are added, so the plan looks at nothing else. */
    int kept;     /* The first `kept` dimensions stay, and the rest are reduced. */
    int itemsize; /* Of the operand's own dtype. */
    int64_t run;  /* How many results have operands side by side; 1 if a reduced axis is fastest. */
    int64_t length; /* For a scan: the items of each line, which are `run` results apart. */
    int64_t folds;  /* See cg_fourier_plan. */
    int route;      /* For a transform: a cg_fourier_route. */
    int spaced; /* Its items are one coordinate of some points, so a thread takes one at a time. */
} cg_reduction;

/* The items that a scan gives for each line. */
static inline int64_t
cg_scanned_length(const cg_reduction *scan)
{
    return scan->route == CG_FOURIER_FROM_REAL ? scan->length / 2 + 1
           : scan->route == CG_FOURIER_TO_REAL ? 2 * (scan->length - 1)
                                               : scan->length;
}

/* Whether it is a transform that leaves each result in the thread that had the item of that place.
 * Its kernel can go on computing with them. */
static inline bool
cg_is_chainable(const cg_reduction *scan)
{
    return scan->route == CG_FOURIER_ROWS || scan->route == CG_FOURIER_COLUMNS;
}

static inline bool
cg_is_in_order(const cg_reduction *reduction)
{
    return (reduction->reducer == CG_REDUCE_FOLD || reduction->reducer == CG_REDUCE_SCAN) &&
           (reduction->in_turn || !(cg_ops[reduction->op].flags & CG_OP_IS_REORDERABLE));
}

#endif
