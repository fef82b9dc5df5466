/* Writes that are recorded instead of launched. Callers hold the GIL. */
#ifndef CG_FUSE_DEFER_H
#define CG_FUSE_DEFER_H

#include "expr/value.h"

/* Gives a pending storage a new expression: its old one, with `call` written over `region`. That
 * has the axes of the call that `axes` lists, and holds no byte twice. Never releases the GIL.
 * If false, nothing has changed, and *first is NULL or a value that is in the way until it has been
 * evaluated. */
bool cg_defer_write(const cg_call *call, const int *axes, cg_storage *storage,
                    const cg_layout *region, cg_stream *stream, cg_value **first);

#endif
