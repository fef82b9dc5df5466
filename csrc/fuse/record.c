#include "fuse/record.h"

#include <stdlib.h>
#include <string.h>

#include "array/space.h"
#include "base/hooks.h"
#include "fuse/call.h"
#include "fuse/cost.h"
#include "fuse/evaluate.h"
#include "fuse/fuse.h"
#include "runtime/trace.h"

static _Thread_local enum { UNSET, ON, OFF } fusion;

bool
cg_fusion_enabled(void)
{
    if (fusion == UNSET) {
        const char *setting = getenv("CGPUARRAY_FUSION");

        fusion = setting != NULL && strcmp(setting, "0") == 0 ? OFF : ON;
    }
    return fusion == ON;
}

void
cg_fusion_enable(bool enabled)
{
    fusion = enabled ? ON : OFF;
}

static const cg_storage *
storage_of(const cg_input *input)
{
    return input->kind == CG_ARG_VALUE || input->kind == CG_ARG_SOURCE ? input->storage : NULL;
}

cg_status
cg_call_begin(const cg_call *call, const cg_storage *to, cg_stream **stream)
{
    cg_device *device = to ? to->device : NULL;

    for (int k = 0; k < call->count; k++) {
        const cg_storage *storage = storage_of(&call->inputs[k]);

        if (storage != NULL && device != NULL && storage->device != device)
            return cg_fail_devices(device, storage->device);
        if (storage != NULL)
            device = storage->device;
    }
    if (device == NULL)
        device = call->device;
    CG_TRY(device ? cg_stream_on(device, stream) : cg_stream_current(stream));
    return cg_fuse_begin(*stream);
}

cg_status
cg_fail_devices(const cg_device *a, const cg_device *b)
{
    return cg_fail(CG_ERR_VALUE,
                   "operands are on different devices, %s and %s; move one with to_device",
                   a->label, b->label);
}

cg_status
cg_check_visits(int64_t count)
{
    if (count <= INT64_C(1) << 48)
        return CG_OK;
    return cg_fail(CG_ERR_VALUE, "%lld elements are too many for one operation", (long long)count);
}

int
cg_long_axes(const cg_layout *layout, int *axes)
{
    int count = 0;

    cg_sort_axes(layout->ndim, layout->strides, axes);
    for (int i = 0; i < layout->ndim; i++)
        if (layout->shape[axes[i]] != 1)
            axes[count++] = axes[i];
    return count;
}

static int
count_ops(cg_value *value, uint64_t stamp)
{
    int ops = 1;

    if (value == NULL || value->node == NULL || value->seen == stamp)
        return 0;
    value->seen = stamp;
    for (int k = 0; k < value->node->count; k++)
        ops += count_ops(value->node->args[k].value, stamp);
    return ops;
}

int
cg_count_ops(cg_value *value)
{
    return count_ops(value, cg_stamp());
}

static cg_value *
longest_operand(const cg_value *value)
{
    cg_value *longest = NULL;

    for (int k = 0; k < value->node->count; k++) {
        cg_value *operand = value->node->args[k].value;

        if (operand != NULL && (longest == NULL || operand->ops > longest->ops))
            longest = operand;
    }
    return longest;
}

/* Where to cut a long expression: at its end, or before a broadcast that is not far from it. */
static cg_value *
choose_cut(const cg_value *value)
{
    cg_value *cut = longest_operand(value);

    for (cg_value *below = cut; below != NULL && below->ops >= CG_MOST_OPS / 4;
         below = longest_operand(below))
        if (below->size < cut->size && cut->bytes > cg_small_bytes)
            cut = below;
    return cut;
}

/* `ops` counts a shared operand once for each path to it, so it is checked before it is acted on.
 */
static cg_status
bound(cg_value *value, cg_stream *stream)
{
    while (value->ops > CG_MOST_OPS && (value->ops = cg_count_ops(value)) > CG_MOST_OPS)
        CG_TRY(cg_evaluate(choose_cut(value), stream, "the expression grew too long"));
    return CG_OK;
}

static bool
reads_exposed_memory(const cg_node *node)
{
    for (int k = 0; k < node->count; k++) {
        const cg_value *operand = node->args[k].value;

        if (operand != NULL && operand->buffer != NULL && operand->buffer->exposed)
            return true;
    }
    return false;
}

/* Gives a new value a storage, and evaluates what cannot wait. Steals `value`. */
static cg_status
name(cg_value *value, cg_stream *stream, cg_storage **result)
{
    const bool urgent = !cg_fusion_enabled() || reads_exposed_memory(value->node);

    if (CG_TRACING)
        value->origin = cg_hooks.site();
    CG_TRY(cg_storage_new(value, stream, result));
    cg_status status =
        urgent ? cg_evaluate(value, stream,
                             cg_fusion_enabled() ? "reads shared memory" : "fusion is off")
               : bound(value, stream);
    if (status == CG_OK && value->lineage.check != NULL)
        status = cg_watch(value, stream);
    if (status != CG_OK) {
        cg_storage_release(*result);
        *result = NULL;
    }
    return status;
}

cg_status
cg_fuse_record(const cg_call *call, cg_array *result)
{
    int axes[CG_MAX_DIMS];
    cg_stream *stream;
    cg_value *value;

    result->storage = NULL;
    CG_TRY(cg_call_begin(call, NULL, &stream));
    if (cg_layout_size(&result->layout) == 0)
        return cg_fuse_allocate(stream, 0, &result->storage);
    const int ndim = cg_long_axes(&result->layout, axes);
    CG_TRY(cg_value_record(call, NULL, ndim, result->layout.shape, axes, stream->device, &value));
    return name(value, stream, &result->storage);
}

cg_status
cg_fuse_reduce(const cg_call *call, const cg_reduction *reduction, int ndim, const int64_t *shape,
               const int *axes, cg_storage **result)
{
    cg_stream *stream;
    cg_value *value;

    *result = NULL;
    int64_t count = 1;
    for (int d = 0; d < ndim; d++)
        count *= shape[axes[d]];
    CG_TRY(cg_check_visits(count));
    CG_TRY(cg_call_begin(call, NULL, &stream));
    CG_TRY(cg_value_record(call, reduction, ndim, shape, axes, stream->device, &value));
    return name(value, stream, result);
}
