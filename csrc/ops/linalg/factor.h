/* Factorizations of stacks of matrices. Callers hold the GIL, which this may release. */
#ifndef CG_OPS_LINALG_FACTOR_H
#define CG_OPS_LINALG_FACTOR_H

#include "expr/array.h"

/* The parts of a cg_factoring; see base/numerics.h. */
enum { CG_PART_A, CG_PART_B, CG_PART_V, CG_PART_VALUES, CG_PART_INFO, CG_PART_COUNT };

typedef struct cg_factor_options {
    cg_routine routine;
    cg_dtype dtype; /* float32, float64, complex64 or complex128. */
    bool together;
    bool vectors;  /* For qr, whether Q is wanted. */
    bool complete; /* Whether Q or U is square. */
    int triangle;  /* The flags of cg_triangle. */
} cg_factor_options;

extern const char *const cg_routine_names[CG_ROUTINE_COUNT];
extern const cg_dtype cg_element_dtypes[CG_ELEMENT_I64 + 1];

/* Runs a routine on a copy of `a`, which is not empty, and for a system on a copy of `b`, broadcast
 * to the stack of `a`. Fills in CG_PART_COUNT `parts`, each with the axes of that stack and then
 * its own. One that the routine does not have gets no storage. */
cg_status cg_factor(const cg_array *a, const cg_array *b, const cg_factor_options *options,
                    cg_array *parts);

#endif
