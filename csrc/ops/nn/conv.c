#include "ops/nn/conv.h"

#include "base/stats.h"
#include "exec/fuse.h"
#include "ops/workspace.h"
#include "runtime/headroom.h"
#include "runtime/trace.h"

cg_status
cg_conv_require(cg_device *device)
{
    if (device->backend->conv == NULL)
        return cg_fail(CG_ERR_DEVICE, "cuDNN needs a GPU, but the arrays are on %s", device->label);
    return device->backend->require(device, CG_LIBRARY_DNN);
}

cg_status
cg_conv_open(cg_conv_problem *p, const cg_conv *conv)
{
    cg_stream *stream;

    p->written = (int)conv->written;
    CG_TRY(cg_conv_require(p->device));
    CG_TRY(cg_stream_on(p->device, &stream));
    /* An engine that cannot load its code is passed over with no error. */
    cg_make_headroom(p->device);
    return cg_blame_memory(p->device, p->device->backend->conv->open(p->device, stream->handle,
                                                                     conv, &p->engines, &p->count));
}

static cg_status
queue(const cg_conv_problem *p, cg_stream *stream, int index, void *const *data)
{
    cg_status status;

    CG_TRACE(status, CG_SPAN_LAUNCH, "convolution", stream, 0,
             p->device->backend->conv->run(p->engines, stream->handle, index, data));
    return status;
}

cg_status
cg_conv_run(const cg_conv_problem *p, cg_stream *stream, int index, size_t workspace,
            const cg_array *arrays)
{
    cg_claim claims[CG_CONV_TENSORS];
    void *data[CG_CONV_TENSORS + 1];
    cg_workspace scratch = cg_workspace_open(stream);

    for (int t = 0; t < CG_CONV_TENSORS; t++)
        claims[t] = (cg_claim){.array = &arrays[t], .writes = t == p->written};
    CG_TRY(cg_fuse_claim(stream, claims, CG_CONV_TENSORS));
    for (int t = 0; t < CG_CONV_TENSORS; t++)
        data[t] = claims[t].data;
    cg_status status = cg_workspace_allocate(&scratch.allocator, workspace, &data[CG_CONV_TENSORS]);
    if (status == CG_OK)
        CG_WITH_HEADROOM(status, p->device, queue(p, stream, index, data));
    cg_stats.launches += status == CG_OK;
    cg_workspace_release(&scratch);
    cg_fuse_unclaim(claims, CG_CONV_TENSORS);
    return status;
}
