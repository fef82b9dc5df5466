/* The parameters of the kernels that give each thread one small matrix. Host and device both read
 * this file. */
#ifndef CG_KERNELS_LINALG_SMALL_H
#define CG_KERNELS_LINALG_SMALL_H

/* A thread keeps its `held` matrix in registers, and goes through the `streamed` one a line at a
 * time. */
enum { CG_HELD, CG_STREAMED, CG_RESULT, CG_SMALL_STACKS };

typedef enum cg_small_routine {
    CG_SMALL_SOLVE,
    CG_SMALL_INV,
    CG_SMALL_CHOLESKY,
    CG_SMALL_CHOLESKY_UPPER,
    CG_SMALL_DET,
    CG_SMALL_SLOGDET,
    CG_SMALL_ROUTINES
} cg_small_routine;

typedef struct cg_small_stack {
    void *data;
    long long step, row, column; /* In elements: to the next matrix, row and column. */
} cg_small_stack;

typedef struct cg_small_plan {
    cg_small_stack stacks[CG_SMALL_STACKS];
    long long count;
    void *notes; /* For each matrix, slogdet's logarithm or else whether it failed. Or null. */
    int *failed; /* Memory of the host, which is set if any did. */
} cg_small_plan;

#endif
