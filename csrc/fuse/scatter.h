/* How a scatter enters fusion, under the rules of fuse/record.h. */
#ifndef CG_FUSE_SCATTER_H
#define CG_FUSE_SCATTER_H

#include "expr/scatter.h"
#include "expr/value.h"

/* Launches `call`, a CG_OP_SCATTER at every position of the shape of `space`, in C order. `target`
 * is one dense and aligned dimension. The call's own operands do not lie in the target's memory,
 * though they may be pending values that read it. On failure nothing is written. */
cg_status cg_fuse_scatter(const cg_call *call, const cg_layout *space, const cg_scattering *how,
                          const cg_array *target);

#endif
