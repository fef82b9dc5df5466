#include "ops/nn/rnn.h"

#include "base/stats.h"
#include "exec/fuse.h"
#include "runtime/headroom.h"
#include "runtime/trace.h"

cg_status
cg_rnn_open(cg_rnn_network *n, const cg_rnn *rnn, const int32_t *lengths, cg_rnn_sizes *sizes)
{
    cg_stream *stream;

    if (n->device->backend->rnn == NULL)
        return cg_fail(CG_ERR_DEVICE, "cuDNN needs a GPU, but the weights are on %s",
                       n->device->label);
    CG_TRY(n->device->backend->require(n->device, CG_LIBRARY_DNN));
    CG_TRY(cg_stream_on(n->device, &stream));
    cg_make_headroom(n->device);
    return cg_blame_memory(n->device, n->device->backend->rnn->open(n->device, stream->handle, rnn,
                                                                    lengths, &n->plan, sizes));
}

cg_status
cg_rnn_run(cg_rnn_network *n, cg_stream *stream, const cg_array *const *arrays, int count)
{
    const bool backward = count == CG_RNN_ARRAYS;
    const int first_written = backward ? CG_RNN_RESERVE : CG_RNN_Y;
    cg_claim claims[CG_RNN_ARRAYS];
    void *data[CG_RNN_ARRAYS] = {0};
    int claimed = 0;

    for (int i = 0; i < count; i++)
        if (arrays[i] != NULL)
            claims[claimed++] =
                (cg_claim){.array = arrays[i], .writes = i >= first_written && i != CG_RNN_DY};
    CG_TRY(cg_fuse_claim(stream, claims, claimed));
    for (int i = 0, next = 0; i < count; i++)
        if (arrays[i] != NULL)
            data[i] = claims[next++].data;
    /* A first pass loads code, and the backward one cannot be repeated. */
    if (!n->has_run[backward])
        cg_make_headroom(n->device);
    cg_status status;
    CG_TRACE(status, CG_SPAN_LAUNCH, "recurrent", stream, 0,
             n->device->backend->rnn->run(n->plan, stream->handle, backward, data));
    cg_stats.launches += status == CG_OK;
    n->has_run[backward] = status == CG_OK;
    cg_fuse_unclaim(claims, claimed);
    return cg_blame_memory(n->device, status);
}
