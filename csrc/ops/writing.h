/* The way into fusion for every write, which keeps the target's lineage (expr/lineage.h). Callers
 * hold the GIL, which these may release.
 *
 * If the target is `guarded`, and what is written may have a fault, the write gets a *guard*: an
 * operand that reads the flags of those checks, and turns the write into one that changes nothing.
 * Any other target is spoiled by the fault. */
#ifndef CG_OPS_WRITING_H
#define CG_OPS_WRITING_H

#include "expr/scatter.h"
#include "expr/value.h"

/* As cg_fuse_write. */
cg_status cg_write(const cg_call *call, const cg_array *to);

/* As cg_fuse_scatter. */
cg_status cg_write_scattered(const cg_call *call, const cg_layout *space, const cg_scattering *how,
                             const cg_array *target);

/* Whether the array reaches every byte of its storage. */
bool cg_array_is_whole(const cg_array *array);

#endif
