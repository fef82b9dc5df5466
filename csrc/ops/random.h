/* Random draws, as deferred elementwise operations. Callers hold the GIL, which these may
 * release. */
#ifndef CG_OPS_RANDOM_H
#define CG_OPS_RANDOM_H

#include "ops/elementwise.h"

enum { CG_MOST_DRAW_PARAMETERS = CG_MAX_ARITY - 1, CG_POSITION_BITS = 62 };

/* Where the next draw starts. Each element takes one position, whatever its distribution. */
typedef struct cg_random_source {
    uint64_t key, position;
} cg_random_source;

typedef struct cg_sampler {
    const char *name;
    cg_op op;
    cg_dtype bits;  /* Of the random bits that `op` takes; CG_NO_DTYPE if it makes its own. */
    cg_dtype dtype; /* Of the result. */
    int count;
    cg_dtype parameters[CG_MOST_DRAW_PARAMETERS];
} cg_sampler;

/* NULL if there is none. */
const cg_sampler *cg_sampler_named(const char *name);

/* Moves on by `count`, which has at most CG_POSITION_BITS. The position carries into the key. */
void cg_random_skip(cg_random_source *source, uint64_t count);

/* A C-ordered array of draws. The parameters, which it borrows, broadcast to `shape`; their values
 * are not checked. The source moves on before the GIL is released. */
cg_status cg_draw(cg_random_source *source, const cg_sampler *sampler, const cg_operand *parameters,
                  int ndim, const int64_t *shape, cg_array *result);

enum { CG_PCG64_BYTES = 32 };
#define CG_PCG64_REACH (INT64_C(1) << 40) /* The positions that the table of jumps covers. */

/* NumPy's uniform floats from a cg_pcg (kernels/scalar/random/pcg64.cuh), in C order from the
 * position `first`. They are float32 if `narrow`, and positions then count half words. */
cg_status cg_pcg64_uniform(const char *generator, int64_t first, bool narrow, int ndim,
                           const int64_t *shape, cg_array *result);

#endif
