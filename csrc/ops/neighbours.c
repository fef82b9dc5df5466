#include "ops/neighbours.h"

#include <stdlib.h>

#include "exec/record.h"
#include "launch/launch.h"
#include "ops/inputs.h"

/* Byte offsets that several neighbours share. A move is how far a shift along one axis leads from
 * each element. A sum adds a move to the sum `before`, or else to each element's own offset. */
typedef struct offsets {
    bool is_sum;
    int axis;
    int64_t shift;
    const struct offsets *before;
    cg_array array;
} offsets;

typedef struct recorder {
    const cg_array *source;
    const cg_extension *extensions;
    cg_dtype dtype; /* Of offsets. */
    int count;
    offsets *made;
} recorder;

static cg_status
record(const recorder *r, cg_call *call, cg_array *result)
{
    const cg_layout *like = &r->source->layout;

    result->storage = NULL;
    call->device = r->source->storage->device;
    CG_TRY(cg_layout_dense(&result->layout, call->dtype, like->ndim, like->shape, NULL));
    return cg_fuse_record(call, result);
}

static void
input_array(cg_input *input, const cg_array *array)
{
    cg_input_array(input, array, array->layout.dtype, array->layout.ndim, array->layout.shape);
}

static void
input_number(const recorder *r, cg_input *input, int64_t number)
{
    const cg_scalar scalar = cg_scalar_int(number);

    cg_input_scalar(input, &scalar, r->dtype);
}

static cg_status
record_wrapping_move(const recorder *r, int axis, int64_t shift, cg_array *move)
{
    const cg_layout *layout = &r->source->layout;
    const int64_t length = layout->shape[axis], stride = layout->strides[axis];
    const int64_t forward = shift < 0 ? shift + length : shift;
    cg_array stays;
    cg_call call;

    cg_call_init(&call, CG_OP_LESS, 2, CG_BOOL);
    cg_input_index(&call.inputs[0], r->dtype, layout->ndim, 0);
    call.inputs[0].strides[axis] = 1;
    input_number(r, &call.inputs[1], length - forward);
    CG_TRY(record(r, &call, &stays));
    cg_call_init(&call, CG_OP_WHERE, 3, r->dtype);
    input_array(&call.inputs[0], &stays);
    input_number(r, &call.inputs[1], forward * stride);
    input_number(r, &call.inputs[2], (forward - length) * stride);
    const cg_status status = record(r, &call, move);
    cg_drop(&stays);
    return status;
}

/* Of the plain move and the one that the extension gives, the right one leads further inside. */
static cg_status
record_move(const recorder *r, int axis, int64_t shift, cg_array *move)
{
    const cg_extension *extension = &r->extensions[axis];
    const cg_layout *layout = &r->source->layout;
    const int64_t stride = layout->strides[axis];
    const int64_t start = shift < 0 ? extension->below : extension->above;
    cg_call call;

    if (extension->slope > 0)
        return record_wrapping_move(r, axis, shift, move);
    cg_call_init(&call, shift < 0 ? CG_OP_MAXIMUM : CG_OP_MINIMUM, 2, r->dtype);
    cg_input_index(&call.inputs[0], r->dtype, layout->ndim,
                   (start + extension->slope * shift) * stride);
    call.inputs[0].strides[axis] = (extension->slope - 1) * stride;
    input_number(r, &call.inputs[1], shift * stride);
    return record(r, &call, move);
}

/* Finds these offsets, or makes room for them, with no storage yet. */
static offsets *
find(recorder *r, bool is_sum, int axis, int64_t shift, const offsets *before)
{
    offsets *entry = r->made;

    for (; entry < r->made + r->count; entry++)
        if (entry->is_sum == is_sum && entry->axis == axis && entry->shift == shift &&
            entry->before == before)
            return entry;
    r->count++;
    entry->is_sum = is_sum;
    entry->axis = axis;
    entry->shift = shift;
    entry->before = before;
    entry->array.storage = NULL;
    return entry;
}

static cg_status
record_sum(recorder *r, offsets *sum)
{
    const cg_layout *layout = &r->source->layout;
    offsets *move = find(r, false, sum->axis, sum->shift, NULL);
    cg_call call;

    if (move->array.storage == NULL)
        CG_TRY(record_move(r, sum->axis, sum->shift, &move->array));
    cg_call_init(&call, CG_OP_ADD, 2, r->dtype);
    input_array(&call.inputs[0], &move->array);
    if (sum->before != NULL) {
        input_array(&call.inputs[1], &sum->before->array);
    } else {
        cg_input_index(&call.inputs[1], r->dtype, layout->ndim, 0);
        cg_broadcast_strides(layout, layout->ndim, layout->shape, call.inputs[1].strides);
    }
    return record(r, &call, &sum->array);
}

static cg_status
record_neighbour(recorder *r, const int64_t *shifts, cg_array *result)
{
    offsets *sum = NULL;
    cg_call call;

    for (int d = 0; d < r->source->layout.ndim; d++) {
        if (shifts[d] == 0)
            continue;
        sum = find(r, true, d, shifts[d], sum);
        if (sum->array.storage == NULL)
            CG_TRY(record_sum(r, sum));
    }
    if (sum == NULL)
        return cg_fail(CG_ERR_VALUE, "an element is not its own neighbour");
    cg_call_init(&call, CG_OP_GATHER, 2, r->source->layout.dtype);
    input_array(&call.inputs[0], &sum->array);
    input_array(&call.inputs[1], r->source);
    call.inputs[1].kind = CG_ARG_SOURCE;
    return record(r, &call, result);
}

cg_status
cg_neighbours(const cg_array *array, const cg_extension *extensions, int count,
              const int64_t *shifts, cg_array *results)
{
    const int ndim = array->layout.ndim;
    /* A reflected move spans the array twice. */
    const bool wide = array->storage->bytes >= cg_wide_threshold / 2;
    recorder r = {array, extensions, wide ? CG_INT64 : CG_INT32, 0,
                  malloc(sizeof(offsets) * (size_t)(2 * count * ndim + 1))};
    cg_status status = r.made ? CG_OK : cg_fail_host_memory();
    int done = 0;

    while (status == CG_OK && done < count) {
        status = record_neighbour(&r, shifts + (int64_t)done * ndim, &results[done]);
        done += status == CG_OK;
    }
    while (status != CG_OK && done > 0)
        cg_drop(&results[--done]);
    while (r.count > 0)
        cg_drop(&r.made[--r.count].array);
    free(r.made);
    return status;
}
