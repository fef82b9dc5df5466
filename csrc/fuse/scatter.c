#include "fuse/scatter.h"

#include "fuse/call.h"
#include "fuse/evaluate.h"
#include "fuse/fuse.h"
#include "fuse/readers.h"
#include "launch/scatter.h"
#include "runtime/headroom.h"
#include "runtime/trace.h"

/* Launches the scatter, or else sets *first to a value that must be evaluated before it. Nobody
 * knows which slots it writes, so that is every reader of the target. */
static __attribute__((noinline)) cg_status
try_scatter(cg_stream *stream, cg_value *root, const cg_scattering *how, const cg_array *target,
            cg_value **first)
{
    cg_value *written = target->storage->value;
    cg_flattened flat;

    *first = written->node != NULL ? written : cg_find_reader(written, root, 0);
    if (*first == NULL)
        *first = cg_flatten(root, root->node->ndim, root->node->shape,
                            (cg_flatten_options){.loads_only = true}, &flat);
    if (*first != NULL)
        return CG_OK;
    return cg_flattened_finish(
        &flat, stream,
        cg_launch_scatter(stream, &flat.program, how, written->buffer, &target->layout));
}

cg_status
cg_fuse_scatter(const cg_call *call, const cg_layout *space, const cg_scattering *how,
                const cg_array *target)
{
    int axes[CG_MAX_DIMS], ndim = 0;
    cg_stream *stream;
    cg_status status;
    bool reclaimed = false;

    CG_TRY(cg_check_visits(cg_layout_size(space)));
    CG_TRY(cg_call_begin(call, target->storage, &stream));
    if (cg_layout_size(space) == 0 || target->layout.shape[0] == 0)
        return CG_OK;
    for (int d = 0; d < space->ndim; d++)
        if (space->shape[d] != 1)
            axes[ndim++] = d;
    /* Other threads take no care of this root, so each try has a new one. */
    do {
        cg_value *root, *first;

        CG_TRY(cg_value_record(call, NULL, ndim, space->shape, axes, stream->device, &root));
        cg_trace_cause("assignment", 0, 0);
        status = try_scatter(stream, root, how, target, &first);
        if (first != NULL &&
            (status = cg_evaluate(first, stream, "ahead of an assignment")) == CG_OK)
            status = CG_RETRY;
        cg_value_release(root);
        if (status == CG_ERR_MEMORY && !reclaimed) {
            reclaimed = true;
            cg_recover_memory(stream->device);
            if ((status = cg_fuse_reclaim()) == CG_OK)
                status = CG_RETRY;
        }
    } while (status == CG_RETRY);
    cg_fuse_writes++;
    return status;
}
