#include "ops/interleave.h"

#include "fuse/record.h"
#include "ops/inputs.h"

enum { MOST_COLUMNS = 6 }; /* Each element computes them all, and keeps one. */

bool
cg_can_interleave(const cg_array *const *arrays, int64_t count, int axis, const cg_layout *joined)
{
    if (count < 2 || count > MOST_COLUMNS || cg_layout_size(joined) <= count ||
        joined->strides[axis] != cg_itemsize(joined->dtype))
        return false;
    for (int i = 0; i < count; i++)
        if (arrays[i]->layout.shape[axis] != 1)
            return false;
    return true;
}

/* `column` at `place` along the axis, and `others` at every other. */
static cg_status
choose(const cg_array *column, int place, const cg_array *others, int axis, cg_array *result)
{
    const cg_layout *joined = &result->layout;
    const cg_scalar number = cg_scalar_int(place);
    cg_array here;
    cg_call call;

    result->storage = NULL;
    CG_TRY(cg_layout_like(&here.layout, joined, CG_BOOL, CG_ORDER_K));
    cg_call_init(&call, CG_OP_EQUAL, 2, CG_BOOL);
    call.device = column->storage->device;
    cg_input_index(&call.inputs[0], CG_INT32, joined->ndim, 0);
    call.inputs[0].strides[axis] = 1;
    CG_TRY(cg_input_scalar(&call.inputs[1], &number, CG_INT32));
    CG_TRY(cg_fuse_record(&call, &here));

    cg_call_init(&call, CG_OP_WHERE, 3, joined->dtype);
    cg_input_array(&call.inputs[0], &here, CG_BOOL, joined->ndim, joined->shape);
    cg_input_array(&call.inputs[1], column, joined->dtype, joined->ndim, joined->shape);
    cg_input_array(&call.inputs[2], others, joined->dtype, joined->ndim, joined->shape);
    const cg_status status = cg_fuse_record(&call, result);
    cg_storage_release(here.storage);
    return status;
}

cg_status
cg_interleave(const cg_array *const *arrays, int count, int axis, const cg_layout *joined,
              cg_array *result)
{
    cg_layout_copy(&result->layout, joined);
    CG_TRY(choose(arrays[1], 1, arrays[0], axis, result));
    for (int place = 2; place < count; place++) {
        cg_array others;

        cg_borrow(&others, result);
        const cg_status status = choose(arrays[place], place, &others, axis, result);
        cg_storage_release(others.storage);
        CG_TRY(status);
    }
    return CG_OK;
}
