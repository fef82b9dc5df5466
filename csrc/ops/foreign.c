#include "ops/foreign.h"

#include "cuda/foreign.h"
#include "exec/fuse.h"
#include "expr/value.h"
#include "ops/verdicts.h"

/* Kernels judge alignment by an array's offset, so a buffer starts where one of the pool's could.
 * The bytes that this takes in lie in the same page, and no layout reaches them. */
enum { BUFFER_ALIGNMENT = 256 };

/* Fills in a checked `layout`, and gives the range of memory that it lies in. */
static cg_status
measure(const cg_foreign *foreign, cg_layout *layout, char **start, size_t *bytes)
{
    const cg_layout *given = &foreign->layout;
    const __int128 first = (uintptr_t)foreign->data;
    __int128 low = first, high = first + cg_itemsize(given->dtype);

    *start = NULL;
    *bytes = 0;
    CG_TRY(cg_layout_dense(layout, given->dtype, given->ndim, given->shape, NULL));
    if (cg_layout_size(layout) == 0)
        return CG_OK;
    for (int d = 0; d < given->ndim; d++) {
        if (given->shape[d] > 1)
            layout->strides[d] = given->strides[d];
        *(layout->strides[d] < 0 ? &low : &high) +=
            (__int128)layout->strides[d] * (given->shape[d] - 1);
    }
    if (low < BUFFER_ALIGNMENT || high > INT64_MAX)
        return cg_fail(CG_ERR_VALUE,
                       "an array of shape %s with strides %s cannot lie at the address 0x%llx",
                       cg_shape_text(given->ndim, given->shape).text,
                       cg_shape_text(given->ndim, layout->strides).text, (unsigned long long)first);
    /* A kernel that touched a bad address would end every library's use of the GPU. */
    if (!foreign->device->is_host) {
        int ordinal;

        CG_TRY(cg_cuda_locate((void *)(uintptr_t)low, &ordinal));
        CG_TRY(cg_cuda_locate((void *)(uintptr_t)(high - 1), &ordinal));
    }
    low -= low % BUFFER_ALIGNMENT;
    layout->offset = (int64_t)(first - low);
    *start = (char *)(uintptr_t)low;
    *bytes = (size_t)(high - low);
    return CG_OK;
}

cg_status
cg_foreign_import(const cg_foreign *foreign, cg_array *result)
{
    cg_stream *stream;
    cg_buffer *buffer;
    char *start;
    size_t bytes;

    result->storage = NULL;
    CG_TRY(measure(foreign, &result->layout, &start, &bytes));
    CG_TRY(cg_stream_on(foreign->device, &stream));
    if (foreign->follows)
        CG_TRY(cg_handle_follow(foreign->device, stream->handle, foreign->stream));
    CG_TRY(cg_buffer_wrap(stream, start, bytes, foreign->deleter, foreign->owner, &buffer));
    buffer->read_only = foreign->read_only;

    const cg_status status = cg_storage_wrap(buffer, &result->storage);
    if (status != CG_OK)
        buffer->deleter = NULL;
    cg_buffer_release(buffer);
    return status;
}

cg_status
cg_foreign_export(const cg_array *array, char **data, cg_stream **stream)
{
    cg_buffer *buffer;

    *data = NULL;
    CG_TRY(cg_stream_on(array->storage->device, stream));
    if (cg_layout_size(&array->layout) == 0)
        return CG_OK;
    CG_TRY(cg_evaluate_and_vouch(array->storage));
    CG_TRY(cg_fuse_expose(*stream, array, &buffer));
    cg_buffer_lend(buffer, *stream);
    *data = buffer->data + array->layout.offset;
    return CG_OK;
}

bool
cg_foreign_is_read_only(const cg_storage *storage)
{
    return storage->value->buffer != NULL && storage->value->buffer->read_only;
}
