/* New arrays, on this thread's device. Callers hold the GIL, which these may release. */
#ifndef CG_OPS_CREATE_H
#define CG_OPS_CREATE_H

#include "expr/array.h"

/* Allocates now. `layout` is dense. A NULL `device` is this thread's. */
cg_status cg_empty(cg_device *device, const cg_layout *layout, cg_array *result);

/* The int64 numbers 0 to count - 1, deferred. */
cg_status cg_iota(int64_t count, cg_array *result);

#endif
