/* One launch of a kernel for small matrices: what small_factor.c and small_product.c share. */
#ifndef CG_OPS_LINALG_SMALL_JOB_H
#define CG_OPS_LINALG_SMALL_JOB_H

#include "ops/linalg/small.h"

enum { CG_SMALL_WARP = 32, CG_SMALL_MOST_THREADS = 128, CG_SMALL_NOTES = CG_SMALL_STACKS };
enum { CG_SMALL_FACTOR, CG_SMALL_PRODUCT, CG_SMALL_OUTER_SUM };

/* All that a kernel is compiled for. */
typedef struct cg_small_variant {
    int id, routine, stored, working, m, n, k, tiled, threads;
} cg_small_variant;

typedef struct cg_small_job {
    cg_small_variant is;
    /* The stacks, each with three axes, and then the notes. The job owns those that are read. */
    cg_array arrays[CG_SMALL_STACKS + 1];
    int64_t count, blocks;
} cg_small_job;

/* Not an initializer, which would clear all the layouts. */
void cg_small_begin(cg_small_job *work, cg_small_variant is, int64_t count);

/* Releases what the job owns, and gives `status`. */
cg_status cg_small_end(cg_small_job *work, cg_status status);

/* Makes `given`, broadcast to the stack of `like`, into one axis of matrices of so many rows and
 * columns. That takes a copy only if no view will do. */
cg_status cg_small_take(cg_small_job *work, int which, const cg_array *given, const cg_layout *like,
                        int rows, int columns);

/* Allocates an array whose layout is set, and lets the job see it as a stack. */
cg_status cg_small_give(cg_small_job *work, int which, cg_array *result, int rows, int columns);

/* With `failed`, waits to learn whether a matrix did. */
cg_status cg_small_run(cg_small_job *work, bool *failed);

#endif
