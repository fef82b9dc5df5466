/* Workspace from the pool for a library call. Callers hold the GIL. */
#ifndef CG_OPS_WORKSPACE_H
#define CG_OPS_WORKSPACE_H

#include "runtime/buffer.h"

typedef struct cg_workspace {
    cg_allocator allocator;
    cg_stream *stream;
    cg_buffer *buffer;
} cg_workspace;

static inline cg_status
cg_workspace_allocate(cg_allocator *allocator, size_t bytes, void **memory)
{
    cg_workspace *workspace = (cg_workspace *)allocator;

    if (cg_buffer_new(workspace->stream, bytes, &workspace->buffer) != CG_OK) {
        cg_buffer_defragment(workspace->stream->device);
        CG_TRY(cg_buffer_new(workspace->stream, bytes, &workspace->buffer));
    }
    *memory = workspace->buffer->data;
    return cg_buffer_use(workspace->buffer, workspace->stream, true);
}

static inline cg_workspace
cg_workspace_open(cg_stream *stream)
{
    return (cg_workspace){{cg_workspace_allocate}, stream, NULL};
}

/* Call once the work is queued. The workspace may then be used again. */
static inline void
cg_workspace_release(cg_workspace *workspace)
{
    cg_buffer_release(workspace->buffer);
    workspace->buffer = NULL;
}

#endif
