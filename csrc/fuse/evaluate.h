/* Evaluation, as the other files of this room see it. Callers hold the GIL. */
#ifndef CG_FUSE_EVALUATE_H
#define CG_FUSE_EVALUATE_H

#include "fuse/flatten.h"

/* Makes `value` stored, on its own stream if it has one and else on `stream`. May release the GIL.
 * The caller need not own `value`, but must not use it afterwards if it does not. `why` is static
 * text, for a profile to show. */
cg_status cg_evaluate(cg_value *value, cg_stream *stream, const char *why);

/* Adds a port that stores the program's result densely. The caller gives it a buffer. */
cg_port *cg_store_densely(cg_program *program, cg_dtype dtype);

/* Launches the program that `node` was flattened to. `out` and `mapped` are a reduction's. */
cg_status cg_launch_node(const cg_node *node, cg_stream *stream, cg_program *program,
                         cg_buffer *out, void *mapped);

/* Allocates the buffers of the values that `flat` stores; on failure, none. */
cg_status cg_flattened_allocate(cg_flattened *flat, cg_stream *stream);

/* After a launch that returned `status`, which is passed on: marks those values stored, or frees
 * their buffers. */
cg_status cg_flattened_finish(cg_flattened *flat, cg_stream *stream, cg_status status);

/* Called as an operation starts. Launches the reduction that was recorded last, and frees memory
 * that only expressions hold. May release the GIL. */
cg_status cg_fuse_begin(cg_stream *stream);

/* Keeps a value that may fault until a kernel has computed all of it. May release the GIL. */
cg_status cg_watch(cg_value *value, cg_stream *stream);

#endif
