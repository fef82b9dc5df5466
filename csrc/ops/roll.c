#include "ops/rearrange.h"

#include "base/integers.h"
#include "fuse/record.h"
#include "launch/launch.h"
#include "ops/inputs.h"

/* Records `call` with the memory order of `like`. */
static cg_status
record_like(const cg_call *call, const cg_layout *like, cg_array *result)
{
    result->storage = NULL;
    CG_TRY(cg_layout_like(&result->layout, like, call->dtype, CG_ORDER_K));
    return cg_fuse_record(call, result);
}

/* Adds to the byte offsets in *offsets the move by `shift` places along `axis`. Before the first
 * axis it has no storage, and the offsets are each element's own. */
static cg_status
shift_offsets(const cg_array *source, cg_dtype dtype, int axis, int64_t shift, cg_array *offsets)
{
    const cg_layout *layout = &source->layout;
    const int64_t stride = layout->strides[axis];
    const cg_scalar limit = cg_scalar_int(shift), back = cg_scalar_int(-shift * stride),
                    around = cg_scalar_int((layout->shape[axis] - shift) * stride);
    cg_array wraps, move = {0}, before;
    cg_call call;

    cg_borrow(&before, offsets);
    offsets->storage = NULL;
    cg_call_init(&call, CG_OP_LESS, 2, CG_BOOL);
    call.device = source->storage->device;
    cg_input_index(&call.inputs[0], dtype, layout->ndim, 0);
    call.inputs[0].strides[axis] = 1;
    cg_input_scalar(&call.inputs[1], &limit, dtype);
    cg_status status = record_like(&call, layout, &wraps);

    if (status == CG_OK) {
        cg_call_init(&call, CG_OP_WHERE, 3, dtype);
        cg_input_array(&call.inputs[0], &wraps, CG_BOOL, layout->ndim, layout->shape);
        cg_input_scalar(&call.inputs[1], &around, dtype);
        cg_input_scalar(&call.inputs[2], &back, dtype);
        status = record_like(&call, layout, &move);
    }
    if (status == CG_OK) {
        cg_call_init(&call, CG_OP_ADD, 2, dtype);
        cg_input_array(&call.inputs[0], &move, dtype, layout->ndim, layout->shape);
        if (before.storage != NULL) {
            cg_input_array(&call.inputs[1], &before, dtype, layout->ndim, layout->shape);
        } else {
            cg_input_index(&call.inputs[1], dtype, layout->ndim, 0);
            cg_broadcast_strides(layout, layout->ndim, layout->shape, call.inputs[1].strides);
        }
        status = record_like(&call, layout, offsets);
    }
    cg_storage_release(wraps.storage);
    cg_storage_release(move.storage);
    cg_storage_release(before.storage);
    return status;
}

static cg_status
roll_aligned(const cg_array *source, const int64_t *shifts, cg_array *result)
{
    const cg_layout *layout = &source->layout;
    const bool wide = cg_max(source->storage->bytes, cg_layout_size(layout)) >= cg_wide_threshold;
    const cg_dtype dtype = wide ? CG_INT64 : CG_INT32;
    cg_array offsets = {0};
    cg_call call;

    for (int d = 0; cg_layout_size(layout) > 0 && d < layout->ndim; d++) {
        const int64_t rest = shifts[d] % layout->shape[d];

        if (rest != 0)
            CG_TRY(shift_offsets(source, dtype, d, rest < 0 ? rest + layout->shape[d] : rest,
                                 &offsets));
    }
    if (offsets.storage == NULL)
        return cg_cast(source, layout->dtype, CG_ORDER_K, result);

    cg_call_init(&call, CG_OP_GATHER, 2, layout->dtype);
    cg_input_array(&call.inputs[0], &offsets, dtype, layout->ndim, layout->shape);
    cg_input_array(&call.inputs[1], source, layout->dtype, layout->ndim, layout->shape);
    call.inputs[1].kind = CG_ARG_SOURCE;
    const cg_status status = record_like(&call, layout, result);
    cg_storage_release(offsets.storage);
    return status;
}

cg_status
cg_roll(const cg_array *array, const int64_t *shifts, cg_array *result)
{
    cg_array source;

    result->storage = NULL;
    cg_borrow(&source, array);
    if (cg_layout_is_aligned(&source.layout))
        return roll_aligned(&source, shifts, result);
    CG_TRY(cg_cast(array, array->layout.dtype, CG_ORDER_K, &source));
    const cg_status status = roll_aligned(&source, shifts, result);
    cg_storage_release(source.storage);
    return status;
}
