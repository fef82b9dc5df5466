/* The handles of NVIDIA's libraries. Private to csrc/cuda/.
 *
 * A library repeats its results bit for bit only if concurrent streams do not share a handle.
 * Handles are slow to make, so they are kept, and pass from a freed stream to the next. */
#ifndef CG_CUDA_BINDING_H
#define CG_CUDA_BINDING_H

#include "base/device.h"

/* How one library makes a handle, and points it at a stream. */
typedef struct cg_binder {
    cg_status (*create)(void **handle);
    cg_status (*bind)(void *handle, void *stream);
} cg_binder;

typedef struct cg_binding {
    void *handle;
    bool busy; /* Set by a caller that releases the GIL while it uses the handle. */

    const cg_binder *binder;
    const cg_device *device;
    void *_Atomic stream;
    struct cg_binding *next;
} cg_binding;

/* A handle for `stream` that is not busy; borrowed. Needs the GIL and the device's context. */
cg_status cg_binding_for(const cg_binder *binder, const cg_device *device, void *stream,
                         cg_binding **binding);

/* Lets other streams have the handles of one that is idle and about to be freed. Any thread. */
void cg_bindings_forget(void *stream);

#endif
