/* The ways in which an operation joins the window. Callers hold the GIL, which these may release,
 * and keep the storages in `call` alive. With fusion off, or if foreign code can see the memory, an
 * operation is launched at once. */
#ifndef CG_EXEC_RECORD_H
#define CG_EXEC_RECORD_H

#include "expr/value.h"

/* result->layout is set already: dense, with the call's dtype. */
cg_status cg_fuse_record(const cg_call *call, cg_array *result);

/* The same from a pattern, as the result's storage. Keeps the GIL, and so gives NULL wherever more
 * than recording is due: then the caller takes the way above. */
cg_storage *cg_fuse_repeat(const cg_pattern *pattern, const cg_given *givens);

/* Reduces or scans the one input of `call`, which is not empty, over the axes of `shape` that
 * `axes` lists, the kept ones first. */
cg_status cg_fuse_reduce(const cg_call *call, const cg_reduction *reduction, int ndim,
                         const int64_t *shape, const int *axes, cg_storage **result);

/* An array that the caller goes on to fill by writes, all of it. result->layout is set already. */
cg_status cg_fuse_blank(cg_device *device, cg_array *result);

/* A value that `fill` computes from two operands when it is needed. result->layout is set already.
 * Keeps the GIL. */
cg_status cg_fuse_opaque(cg_node_kind kind, const cg_detail *detail,
                         const cg_array *const *operands, cg_filler *fill, cg_array *result);

/* If `picked` is elementwise work on selections by `mask`, gives the same work on all the elements,
 * in the mask's order; and otherwise NULL. Keeps the GIL. */
cg_status cg_fuse_lift(const cg_storage *picked, const cg_array *mask, cg_storage **full);

/* Writes the result of `call`, cast unsafely, to `to`. Every operand is read as it was before the
 * write. On failure nothing is written. */
cg_status cg_fuse_write(const cg_call *call, const cg_array *to);

/* The same for a CG_OP_SCATTER at every position of the shape of `space`, in C order. `target` is
 * one dense and aligned dimension. The call's own operands do not lie in the target's memory,
 * though they may be pending values that read it. */
cg_status cg_fuse_scatter(const cg_call *call, const cg_layout *space, const cg_scattering *how,
                          const cg_array *target);

#endif
