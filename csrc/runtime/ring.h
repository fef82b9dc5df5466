/* A stream's ring of pinned memory, through which small uploads go without waiting for it. */
#ifndef CG_RUNTIME_RING_H
#define CG_RUNTIME_RING_H

#include "runtime/stream.h"

enum { CG_RING_MOST_BYTES = 256 << 10 };

/* Queues a copy of at most CG_RING_MOST_BYTES. Called with the GIL, on a pinned stream. It waits,
 * as cg_wait does, only when the device is a whole ring behind. */
cg_status cg_ring_upload(cg_stream *stream, void *to, const void *host, size_t bytes);

/* For an idle stream. */
void cg_ring_free(cg_stream *stream);

#endif
