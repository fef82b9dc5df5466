/* Devices, streams, and which of them each thread is using. Callers hold the GIL. */
#ifndef CG_RUNTIME_STREAM_H
#define CG_RUNTIME_STREAM_H

#include "base/device.h"
#include "base/list.h"
#include "kernels/fault.h"

enum { CG_STREAM_TICKETS = 4096 };

typedef struct cg_stream {
    cg_device *device;
    void *handle;
    cg_list pending;   /* Values recorded here and not yet evaluated. Kept by csrc/expr/. */
    cg_list unchecked; /* Values whose evaluation could raise. Kept by csrc/fuse/. */
    cg_fault *fault;   /* Mapped host memory in which kernels report bad data. */
    /* CG_STREAM_TICKETS counters on the device, by which the blocks of a kernel learn which of
     * them finished last. They are zero between kernels. */
    uint32_t *tickets;
} cg_stream;

/* This thread's stream on this thread's device; borrowed. The first call in a process chooses
 * the device by CGPUARRAY_DEVICE, and may run Python code. */
cg_status cg_stream_current(cg_stream **stream);

/* This thread's stream on `device`; borrowed. Never releases the GIL. */
cg_status cg_stream_on(cg_device *device, cg_stream **stream);

void cg_stream_retain(cg_stream *stream);
void cg_stream_release(cg_stream *stream);

/* The live stream after `previous` (NULL for the first) on any device, or NULL; borrowed. */
cg_stream *cg_stream_next(const cg_stream *previous);

/* Waits for the work that is queued, without the GIL and answering Ctrl-C. Then raises the fault
 * that a kernel reported, if one did. */
cg_status cg_stream_wait(cg_stream *stream);

#endif
