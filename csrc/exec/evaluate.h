/* Evaluation, as the other files of this room see it. Callers hold the GIL, which these may
 * release.
 */
#ifndef CG_EXEC_EVALUATE_H
#define CG_EXEC_EVALUATE_H

#include "exec/window.h"

/* The opaque value that this thread is filling, or NULL. Then no work starts by itself, as it might
 * want that very value. */
extern _Thread_local const cg_value *cg_filling;

/* Makes the values stored. The caller need not own them, but must not use them afterwards if it
 * does not. `why` is static text, for a profile to show. */
cg_status cg_evaluate_all(cg_value *const *values, int count, cg_stream *stream, const char *why);

/* The same for one, on its own stream if it has one. */
static inline cg_status
cg_evaluate(cg_value *value, cg_stream *stream, const char *why)
{
    return cg_evaluate_all(&value, 1, value->stream != NULL ? value->stream : stream, why);
}

/* Called as an operation starts: launches work if the window is long, or keeps much memory alive.
 */
cg_status cg_fuse_begin(cg_stream *stream);

/* A pending value that needs the elements of `value`, and that something other than an expression
 * holds; or NULL. Borrowed. Keeps the GIL. */
cg_value *cg_find_reader(cg_value *value);

#endif
