/* The steps that recording and writing share. */
#ifndef CG_FUSE_CALL_H
#define CG_FUSE_CALL_H

#include "expr/value.h"

/* Counts the writes to arrays, by which a write that released the GIL learns of other threads'. */
extern uint64_t cg_fuse_writes;

/* Finds this thread's stream on the device of the call's operands and of `to`, which may be NULL,
 * and begins an operation there. *stream is borrowed. May release the GIL. */
cg_status cg_call_begin(const cg_call *call, const cg_storage *to, cg_stream **stream);

/* The pending nodes that a value needs, each counted once. */
int cg_count_ops(cg_value *value);

/* Lists the layout's axes that are longer than 1 from the slowest, and returns their number. */
int cg_long_axes(const cg_layout *layout, int *axes);

#endif
