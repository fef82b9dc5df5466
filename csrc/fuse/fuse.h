/* What the rooms above need from fusion: to get values evaluated, and to reach their memory.
 * Callers hold the GIL. Any of these may release it. */
#ifndef CG_FUSE_FUSE_H
#define CG_FUSE_FUSE_H

#include "expr/array.h"

/* Whether this thread defers elementwise operations. CGPUARRAY_FUSION=0 makes it start false. */
bool cg_fusion_enabled(void);
void cg_fusion_enable(bool enabled);

/* Launches what the storage still needs, and does not wait. */
cg_status cg_fuse_evaluate(cg_storage *storage);

/* Launches all that was recorded on `stream` and is still referenced, and does not wait. */
cg_status cg_fuse_flush(cg_stream *stream);

/* Flushes and waits for every stream. */
cg_status cg_fuse_synchronize(void);

/* A request for the memory of an array, by a library call or a kernel that does not fuse. */
typedef struct cg_claim {
    const cg_array *array;
    bool writes;
    cg_buffer *buffer; /* Set by cg_fuse_claim. */
    char *data;        /* Likewise: the address of the element whose indices are all zero. */
} cg_claim;

/* Evaluates the arrays, and the pending readers of those to be written, and orders `stream` after
 * other streams' work on them. Queue the work before the GIL is next released, so get kernels and
 * libraries ready first. On success, follow with cg_fuse_unclaim. */
cg_status cg_fuse_claim(cg_stream *stream, cg_claim *claims, int count);
void cg_fuse_unclaim(cg_claim *claims, int count);

/* Hands the array's memory to foreign code, for good: the storage keeps this buffer, and
 * operations that read it run at once. *buffer is borrowed from the storage. */
cg_status cg_fuse_expose(cg_stream *stream, const cg_array *array, cg_buffer **buffer);

#endif
