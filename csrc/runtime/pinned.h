/* Pinned host memory for users' arrays, which copies reach with no staging. Callers hold the GIL.
 */
#ifndef CG_RUNTIME_PINNED_H
#define CG_RUNTIME_PINNED_H

#include "runtime/buffer.h"

typedef struct cg_pinned {
    char *data;
    size_t bytes;
    cg_device *device;
    cg_buffer *buffer; /* Tracks the copies that nobody waited for; NULL until there is one. */
    cg_list link;
} cg_pinned;

/* The caller owns *block. May run Python code, as cg_buffer_collect does. */
cg_status cg_pinned_new(cg_device *device, size_t bytes, cg_pinned **block);

/* The memory is used again only when the copies that cg_pinned_use noted are over. */
void cg_pinned_free(cg_pinned *block);

/* The live block of `device` that holds all these bytes, or NULL; borrowed. */
cg_pinned *cg_pinned_find(const cg_device *device, const void *data, size_t bytes);

/* Call before queueing a copy that may outlive the block. */
cg_status cg_pinned_use(cg_pinned *block, cg_stream *stream);

size_t cg_pinned_cached_blocks(void);

/* Gives the driver the blocks that are kept for reuse. */
void cg_pinned_free_cached(void);

#endif
