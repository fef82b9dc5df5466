#include "ops/host.h"

#include "fuse/fuse.h"
#include "ops/create.h"
#include "ops/inputs.h"
#include "runtime/transfer.h"

static size_t
bytes_of(const cg_layout *layout)
{
    return (size_t)(cg_layout_size(layout) * cg_itemsize(layout->dtype));
}

cg_status
cg_from_host(const cg_layout *layout, const void *host, cg_array *result)
{
    cg_claim claim = {.array = result, .writes = true};
    cg_stream *stream;

    CG_TRY(cg_empty(NULL, layout, result));
    if (bytes_of(&result->layout) == 0)
        return CG_OK;
    cg_status status = cg_stream_on(result->storage->device, &stream);
    if (status == CG_OK)
        status = cg_fuse_claim(stream, &claim, 1);
    if (status == CG_OK) {
        status = cg_upload(stream, claim.buffer, 0, host, bytes_of(&result->layout));
        cg_fuse_unclaim(&claim, 1);
    }
    if (status != CG_OK) {
        cg_storage_release(result->storage);
        result->storage = NULL;
    }
    return status;
}

static cg_status
download(const cg_array *array, void *host)
{
    const size_t bytes = bytes_of(&array->layout);
    const int64_t offset = array->layout.offset;
    cg_claim claim = {.array = array};
    cg_stream *stream;
    bool fetched;

    CG_TRY(cg_fuse_fetch(array->storage, offset, bytes, host, &fetched));
    if (fetched)
        return CG_OK;
    CG_TRY(cg_stream_on(array->storage->device, &stream));
    CG_TRY(cg_fuse_claim(stream, &claim, 1));
    cg_status status = cg_fuse_check(stream);
    if (status == CG_OK)
        status = cg_download(stream, host, claim.buffer, (size_t)offset, bytes);
    cg_fuse_unclaim(&claim, 1);
    return status;
}

cg_status
cg_to_host(const cg_array *array, const cg_layout *layout, void *host)
{
    bool alike = true;
    cg_array packed;

    if (bytes_of(layout) == 0)
        return CG_OK;
    for (int d = 0; d < layout->ndim; d++)
        alike &= layout->shape[d] == 1 || layout->strides[d] == array->layout.strides[d];
    if (alike)
        return download(array, host);

    CG_TRY(cg_copy(&(cg_operand){.array = array}, layout, &packed));
    const cg_status status = download(&packed, host);
    cg_storage_release(packed.storage);
    return status;
}
