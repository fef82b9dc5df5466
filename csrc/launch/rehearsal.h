/* Planning a fused launch without making it, for cg.explain(). Callers hold the GIL. */
#ifndef CG_LAUNCH_REHEARSAL_H
#define CG_LAUNCH_REHEARSAL_H

#include "jit/recipe.h"

typedef struct cg_rehearsal {
    cg_recipe recipe;
    cg_grid grid;
} cg_rehearsal;

/* While this is set, cg_launch_fused fills it in and returns CG_RETRY. It builds no kernel, and
 * reads only the address and size of the ports' buffers. Clear it before the GIL is released. */
extern cg_rehearsal *cg_rehearsing;

/* The least that the program's ports read and write: each element once, however often it is used.
 */
int64_t cg_program_bytes(const cg_program *program);

#endif
