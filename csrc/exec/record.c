#include "exec/record.h"

#include <stdlib.h>
#include <string.h>

#include "array/space.h"
#include "base/hooks.h"
#include "exec/call.h"
#include "exec/evaluate.h"
#include "exec/fuse.h"
#include "exec/run.h"
#include "runtime/trace.h"

enum { LEAST_EXPANSION = 8, EXPANSION_NODES = 150 };
enum { LARGE_EXPANSION = 128 }; /* In multiples of cg_small_bytes. */

static _Thread_local enum { UNSET, ON, OFF } fusion;

static __attribute__((noinline)) bool
read_setting(void)
{
    const char *setting = getenv("CGPUARRAY_FUSION");

    cg_fusion_enable(setting == NULL || strcmp(setting, "0") != 0);
    return fusion == ON;
}

bool
cg_fusion_enabled(void)
{
    return fusion == ON || (fusion == UNSET && read_setting());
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
    return cg_work_is_due(*stream) ? cg_fuse_begin(*stream) : CG_OK;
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

const char *
cg_call_urgency(const cg_call *call)
{
    if (!cg_fusion_enabled())
        return "fusion is off";
    for (int k = 0; k < call->count; k++) {
        const cg_storage *storage = storage_of(&call->inputs[k]);

        if (storage != NULL && cg_value_is_exposed(storage->value))
            return "reads shared memory";
    }
    return NULL;
}

/* A large value with far smaller operands, such as a table of all pairs, is much work for the
 * device and leaves little to store at a cut. So looks at the window should come sooner.
 */
static void
count_expansion(const cg_call *call, const cg_value *value, cg_backlog *backlog)
{
    int64_t bytes = 0;

    for (int k = 0; k < call->count; k++)
        bytes += storage_of(&call->inputs[k]) ? storage_of(&call->inputs[k])->bytes : 0;
    if (bytes > 0 && value->bytes / LEAST_EXPANSION > bytes)
        backlog->since_plan += EXPANSION_NODES;
}

cg_status
cg_call_record(const cg_call *call, const cg_form *form, cg_stream *stream, cg_value **value)
{
    CG_TRY(cg_value_record(call, form, stream->device, value));
    if ((*value)->bytes >= LARGE_EXPANSION * cg_small_bytes)
        count_expansion(call, *value, &stream->backlog);
    stream->backlog.since_plan++;
    stream->backlog.since_look++;
    if (CG_TRACING)
        (*value)->origin = cg_hooks.site();
    return CG_OK;
}

/* Gives the new value a storage. Evaluates it, if there is an urgency. */
static cg_status
record_named(const cg_call *call, const cg_form *form, cg_stream *stream, const char *urgency,
             cg_storage **result)
{
    cg_value *value;

    CG_TRY(cg_call_record(call, form, stream, &value));
    CG_TRY(cg_storage_new(value, stream, result));
    if (value->lineage.check != NULL)
        cg_watch(value, stream);

    const cg_status status = urgency != NULL ? cg_evaluate(value, stream, urgency) : CG_OK;
    if (status != CG_OK) {
        cg_unwatch(value);
        cg_storage_release(*result);
        *result = NULL;
    }
    return status;
}

static cg_status
record_dense(const cg_call *call, cg_node_kind kind, cg_array *result)
{
    int axes[CG_MAX_DIMS];
    cg_stream *stream;

    result->storage = NULL;
    CG_TRY(cg_call_begin(call, NULL, &stream));
    if (cg_layout_size(&result->layout) == 0)
        return cg_fuse_allocate(stream, 0, &result->storage);

    const cg_form form = {
        kind, cg_long_axes(&result->layout, axes), result->layout.shape, axes, NULL, NULL};
    return record_named(call, &form, stream, kind == CG_NODE_MAP ? cg_call_urgency(call) : NULL,
                        &result->storage);
}

cg_status
cg_fuse_record(const cg_call *call, cg_array *result)
{
    return record_dense(call, CG_NODE_MAP, result);
}

cg_storage *
cg_fuse_repeat(const cg_pattern *pattern, const cg_given *givens)
{
    cg_device *device = NULL;
    cg_stream *stream;

    for (const cg_given *it = givens; it < givens + pattern->count; it++) {
        if (it->storage == NULL)
            continue;
        if ((device != NULL && it->storage->device != device) ||
            cg_value_is_exposed(it->storage->value))
            return NULL;
        device = it->storage->device;
    }
    if (device == NULL || CG_TRACING || pattern->bytes >= LARGE_EXPANSION * cg_small_bytes ||
        !cg_fusion_enabled() || cg_stream_on(device, &stream) != CG_OK || cg_work_is_due(stream))
        return NULL;
    stream->backlog.since_plan++;
    stream->backlog.since_look++;
    return cg_storage_from_pattern(pattern, givens, stream);
}

cg_status
cg_fuse_blank(cg_device *device, cg_array *result)
{
    cg_call call;

    call.op = CG_OP_COPY;
    call.dtype = result->layout.dtype;
    call.check = NULL;
    call.device = device;
    call.count = 0;
    return record_dense(&call, CG_NODE_BLANK, result);
}

cg_status
cg_fuse_opaque(cg_node_kind kind, const cg_detail *detail, const cg_array *const *operands,
               cg_filler *fill, cg_array *result)
{
    int axes[CG_MAX_DIMS];
    const cg_form form = {
        kind, cg_long_axes(&result->layout, axes), result->layout.shape, axes, detail, fill};
    cg_stream *stream;
    cg_call call;

    call.op = CG_OP_COPY;
    call.dtype = result->layout.dtype;
    call.check = NULL;
    call.count = 2;
    for (int k = 0; k < 2; k++) {
        call.inputs[k].kind = CG_ARG_SOURCE;
        call.inputs[k].dtype = call.inputs[k].as = operands[k]->layout.dtype;
        call.inputs[k].storage = operands[k]->storage;
        call.inputs[k].offset = operands[k]->layout.offset;
    }
    result->storage = NULL;
    CG_TRY(cg_stream_on(operands[0]->storage->device, &stream));
    return record_named(&call, &form, stream, NULL, &result->storage);
}

cg_status
cg_fuse_reduce(const cg_call *call, const cg_reduction *reduction, int ndim, const int64_t *shape,
               const int *axes, cg_storage **result)
{
    const cg_detail detail = {.reduction = *reduction};
    const cg_form form = {reduction->reducer >= CG_REDUCE_SCAN ? CG_NODE_SCAN : CG_NODE_REDUCE,
                          ndim,
                          shape,
                          axes,
                          &detail,
                          NULL};
    cg_stream *stream;
    int64_t count = 1;

    *result = NULL;
    for (int d = 0; d < ndim; d++)
        count *= shape[axes[d]];
    CG_TRY(cg_check_visits(count));
    CG_TRY(cg_call_begin(call, NULL, &stream));
    return record_named(call, &form, stream, cg_call_urgency(call), result);
}
