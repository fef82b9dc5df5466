/* Device memory, and the ordering of the streams that use it.
 * Callers hold the GIL. Nothing here releases it or runs Python code, unless it says so. */
#ifndef CG_RUNTIME_BUFFER_H
#define CG_RUNTIME_BUFFER_H

#include "runtime/stream.h"

typedef struct cg_buffer {
    char *data; /* From the pool: aligned to 256 bytes, and NULL only if `bytes` is 0. */
    size_t bytes;
    cg_device *device;
    bool exposed; /* Foreign code can read and write it behind our back. */
} cg_buffer;

/* Takes memory from the pool, for first use on `stream`. The caller owns *buffer. The
 * CG_ERR_MEMORY message names the bytes asked for and in use. */
cg_status cg_buffer_new(cg_stream *stream, size_t bytes, cg_buffer **buffer);

void cg_buffer_retain(cg_buffer *buffer);

/* Accepts NULL. Work that is already queued on the buffer still finishes safely. */
void cg_buffer_release(cg_buffer *buffer);

/* Call before queueing work on `stream` that reads or writes `buffer`: makes the stream wait for
 * conflicting work on other streams. A comparison, when only one stream has used it. */
cg_status cg_buffer_use(cg_buffer *buffer, cg_stream *stream, bool writes);

#endif
