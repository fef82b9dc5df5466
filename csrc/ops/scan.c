#include "ops/scan.h"

#include "exec/record.h"
#include "ops/checking.h"
#include "ops/inputs.h"
#include "ops/reduce.h"

cg_status
cg_scan(const cg_array *array, cg_op op, int axis, cg_dtype dtype, cg_array *result)
{
    const cg_layout *layout = &array->layout;
    const int64_t *strides = layout->strides;
    cg_reduction scan = {.reducer = CG_REDUCE_SCAN, .length = layout->shape[axis]};
    int order[CG_MAX_DIMS], axes[CG_MAX_DIMS];

    result->storage = NULL;
    CG_TRY(cg_type_fold(layout->dtype, &(cg_reduce_options){.op = op, .dtype = dtype}, &scan));
    if (scan.length == 1 || cg_layout_size(layout) == 0)
        return cg_cast(array, scan.result, CG_ORDER_K, result);

    cg_order_axes(layout->ndim, layout->shape, &strides, 1, order);
    CG_TRY(cg_layout_dense(&result->layout, scan.result, layout->ndim, layout->shape, order));
    scan.itemsize = cg_itemsize(layout->dtype);
    scan.run = result->layout.strides[axis] / cg_itemsize(scan.result);
    for (int i = 0; i < layout->ndim; i++)
        if (layout->shape[order[i]] != 1)
            axes[scan.kept++] = order[i];

    cg_array rounded;
    CG_TRY(cg_takes_exponent(op, scan.item) ? cg_check_folded_exponents(array, axis, &rounded)
                                            : cg_round_for_fold(array, &scan, &rounded));

    cg_call call;
    cg_call_init(&call, CG_OP_COPY, 1, scan.result);
    cg_input_array(&call.inputs[0], rounded.storage ? &rounded : array, scan.item, layout->ndim,
                   layout->shape);
    const cg_status status =
        cg_fuse_reduce(&call, &scan, scan.kept, layout->shape, axes, &result->storage);
    cg_storage_release(rounded.storage);
    return status;
}
