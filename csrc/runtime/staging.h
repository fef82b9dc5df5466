/* Copies between pageable memory and a GPU, by way of pinned slots. One core cannot copy as fast
 * as the bus, nor fault in a fresh destination, so several threads share that work.
 * Callers hold the GIL and have pinned the stream. These release the GIL, and answer Ctrl-C. */
#ifndef CG_RUNTIME_STAGING_H
#define CG_RUNTIME_STAGING_H

#include "runtime/stream.h"

/* Returns when `host` has been read, which may be before the data has landed. */
cg_status cg_staged_upload(cg_stream *stream, void *to, const void *host, size_t bytes);

/* Returns when `host` is filled. */
cg_status cg_staged_download(cg_stream *stream, void *host, const void *from, size_t bytes);

#endif
