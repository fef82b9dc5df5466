/* Copies, casts and assignment. */
#include "exec/record.h"
#include "expr/known.h"
#include "ops/inputs.h"
#include "ops/linalg/gemm.h"
#include "ops/writing.h"

static cg_status
copy_input(cg_input *input, const cg_operand *from, cg_dtype as, const cg_layout *to)
{
    cg_array trimmed;
    int extra = 0;

    if (from->array == NULL)
        return cg_input_scalar(input, &from->scalar, as);

    const cg_layout *layout = &from->array->layout;
    while (layout->ndim - extra > to->ndim && layout->shape[extra] == 1)
        extra++;
    if (extra > 0) {
        cg_borrow(&trimmed, from->array);
        trimmed.layout.ndim -= extra;
        for (int d = 0; d < trimmed.layout.ndim; d++) {
            trimmed.layout.shape[d] = layout->shape[d + extra];
            trimmed.layout.strides[d] = layout->strides[d + extra];
        }
    }
    if (cg_input_array(input, extra > 0 ? &trimmed : from->array, as, to->ndim, to->shape))
        return CG_OK;
    return cg_fail(CG_ERR_VALUE, "could not broadcast input array from shape %s into shape %s",
                   cg_shape_text(layout->ndim, layout->shape).text,
                   cg_shape_text(to->ndim, to->shape).text);
}

static bool
reads_itself(const cg_input *input, const cg_array *to)
{
    if (input->kind != CG_ARG_VALUE || input->storage != to->storage ||
        input->dtype != to->layout.dtype || input->offset != to->layout.offset)
        return false;
    for (int d = 0; d < to->layout.ndim; d++)
        if (to->layout.shape[d] != 1 && input->strides[d] != to->layout.strides[d])
            return false;
    return true;
}

cg_status
cg_assign(const cg_array *to, const cg_operand *from, const cg_array *where)
{
    const cg_layout *layout = &to->layout;
    cg_call call;
    cg_input *source = &call.inputs[where != NULL];

    if (where == NULL && from->array != NULL) {
        bool done;

        CG_TRY(cg_gemm_into(to, from->array, &done));
        if (done)
            return CG_OK;
    }
    cg_call_init(&call, where ? CG_OP_WHERE : CG_OP_COPY, where ? 3 : 1, layout->dtype);
    CG_TRY(copy_input(source, from, layout->dtype, layout));
    if (where != NULL) {
        if (!cg_input_array(&call.inputs[0], where, CG_BOOL, layout->ndim, layout->shape))
            return cg_fail(CG_ERR_VALUE,
                           "could not broadcast where mask from shape %s into shape %s",
                           cg_shape_text(where->layout.ndim, where->layout.shape).text,
                           cg_shape_text(layout->ndim, layout->shape).text);
        cg_input_array(&call.inputs[2], to, layout->dtype, layout->ndim, layout->shape);
    }
    return reads_itself(source, to) ? CG_OK : cg_write(&call, to);
}

cg_status
cg_copy(const cg_operand *from, const cg_layout *layout, cg_array *result)
{
    cg_call call;

    cg_call_init(&call, CG_OP_COPY, 1, layout->dtype);
    const cg_status status = copy_input(&call.inputs[0], from, layout->dtype, layout);
    result->storage = NULL;
    CG_TRY(status);
    /* As a scalar, an element that the host knows is no part of a plan's key, and needs no load. */
    cg_input *input = &call.inputs[0];
    if (layout->ndim == 0 && input->kind == CG_ARG_VALUE &&
        cg_element_is_known(input->storage->value, input->offset, input->dtype, &input->bits)) {
        input->kind = CG_ARG_SCALAR;
        call.device = input->storage->device;
    }
    cg_layout_copy(&result->layout, layout);
    return cg_fuse_record(&call, result);
}

cg_status
cg_cast(const cg_array *array, cg_dtype dtype, cg_order order, cg_array *result)
{
    cg_layout layout;

    result->storage = NULL;
    CG_TRY(cg_layout_like(&layout, &array->layout, dtype, order));
    return cg_copy(&(cg_operand){.array = array}, &layout, result);
}

cg_status
cg_fill(cg_device *device, const cg_scalar *scalar, cg_array *result)
{
    cg_call call;

    result->storage = NULL;
    cg_call_init(&call, CG_OP_COPY, 1, result->layout.dtype);
    call.device = device;
    CG_TRY(cg_input_scalar(&call.inputs[0], scalar, call.dtype));
    return cg_fuse_record(&call, result);
}
