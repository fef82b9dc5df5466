/* The three ways in which an operation enters fusion. Callers hold the GIL, which these may
 * release, and keep the storages in `call` alive. */
#ifndef CG_FUSE_RECORD_H
#define CG_FUSE_RECORD_H

#include "expr/value.h"

/* Defers `call`. result->layout is set already: dense, with the call's dtype. */
cg_status cg_fuse_record(const cg_call *call, cg_array *result);

/* Reduces the one input of `call`, which is not empty, over the axes of `shape` that `axes` lists,
 * the kept ones first. The launch waits for the next operation, when it is known which values
 * were only temporaries, and whether the result goes straight to the host. */
cg_status cg_fuse_reduce(const cg_call *call, const cg_reduction *reduction, int ndim,
                         const int64_t *shape, const int *axes, cg_storage **result);

/* Writes the result of `call`, cast unsafely, to `to`: now, unless that is large and pending. Every
 * operand is read as it was before the write. On failure nothing is written. */
cg_status cg_fuse_write(const cg_call *call, const cg_array *to);

#endif
