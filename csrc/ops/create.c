#include "ops/create.h"

#include "exec/fuse.h"
#include "exec/record.h"
#include "ops/inputs.h"

cg_status
cg_empty(cg_device *device, const cg_layout *layout, cg_array *result)
{
    cg_stream *stream;

    result->storage = NULL;
    cg_layout_copy(&result->layout, layout);
    const int64_t bytes = cg_layout_size(layout) * cg_itemsize(layout->dtype);
    CG_TRY(device ? cg_stream_on(device, &stream) : cg_stream_current(&stream));
    CG_TRY(cg_fuse_allocate(stream, bytes, &result->storage));
    for (int d = 0; d < layout->ndim; d++)
        if (layout->shape[d] > 1 && layout->strides[d] * layout->shape[d] == bytes)
            result->storage->leading = layout->shape[d];
    return CG_OK;
}

cg_status
cg_iota(int64_t count, cg_array *result)
{
    cg_call call;

    result->storage = NULL;
    CG_TRY(cg_layout_dense(&result->layout, CG_INT64, 1, &count, NULL));
    cg_call_init(&call, CG_OP_COPY, 1, CG_INT64);
    cg_input_index(&call.inputs[0], CG_INT64, 1, 0);
    call.inputs[0].strides[0] = 1;
    return cg_fuse_record(&call, result);
}
