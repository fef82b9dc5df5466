/* Memory for code that does not fuse: libraries, transfers, plain kernels and foreign code. */
#include "base/integers.h"
#include "fuse/call.h"
#include "fuse/evaluate.h"
#include "fuse/fuse.h"
#include "fuse/readers.h"
#include "runtime/headroom.h"
#include "runtime/trace.h"

cg_status
cg_fuse_allocate(cg_stream *stream, int64_t bytes, cg_storage **storage)
{
    cg_buffer *buffer;

    cg_buffer_collect();
    cg_status status = cg_buffer_new(stream, (size_t)bytes, &buffer);

    *storage = NULL;
    if (status == CG_ERR_MEMORY) {
        CG_TRY(cg_fuse_reclaim());
        cg_recover_memory(stream->device);
        status = cg_buffer_new(stream, (size_t)bytes, &buffer);
    }
    CG_TRY(status);
    status = cg_storage_wrap(buffer, storage);
    cg_buffer_release(buffer);
    return status;
}

static cg_value *
obstacle(const cg_claim *claim)
{
    cg_value *value = claim->array->storage->value;

    if (value->node != NULL)
        return value;
    return claim->writes ? cg_find_reader(value, NULL, 0) : NULL;
}

static const char *
reason(const cg_claim *claim, const cg_value *value)
{
    if (value != claim->array->storage->value)
        return "its input is overwritten";
    return claim->why != NULL ? claim->why : "read by a call that does not fuse";
}

static int64_t
claimed_bytes(const cg_claim *claims, int count)
{
    int64_t bytes = 0;

    for (int i = 0; i < count; i++) {
        const cg_array *array = claims[i].array;

        bytes += cg_min(cg_layout_size(&array->layout) * cg_itemsize(array->layout.dtype),
                        array->storage->bytes);
    }
    return bytes;
}

void
cg_lineage_claim(const cg_claim *claims, int count)
{
    for (int out = 0; out < count; out++) {
        cg_lineage *lineage = &claims[out].array->storage->value->lineage;

        if (!claims[out].writes)
            continue;
        lineage->facts = CG_NO_FACTS;
        for (int in = 0; in < count; in++)
            cg_lineage_inherit(lineage, &claims[in].array->storage->value->lineage);
    }
}

cg_status
cg_fuse_claim(cg_stream *stream, cg_claim *claims, int count)
{
    for (int i = 0; i < count; i++)
        if (claims[i].array->storage->device != stream->device)
            return cg_fail_devices(stream->device, claims[i].array->storage->device);
    CG_TRY(cg_fuse_begin(stream));

    /* Evaluating may let other threads run, so this ends with a pass that finds nothing to do. */
    for (bool ready = false; !ready;) {
        ready = true;
        for (int i = 0; i < count; i++) {
            for (cg_value *value; (value = obstacle(&claims[i])) != NULL; ready = false)
                CG_TRY(cg_evaluate(value, stream, reason(&claims[i], value)));
        }
    }
    for (int i = 0; i < count; i++)
        CG_TRY(cg_buffer_use(claims[i].array->storage->value->buffer, stream, claims[i].writes));
    for (int i = 0; i < count; i++) {
        cg_buffer *buffer = claims[i].array->storage->value->buffer;

        cg_buffer_retain(buffer);
        cg_fuse_writes += claims[i].writes;
        claims[i].buffer = buffer;
        claims[i].data = buffer->data ? buffer->data + claims[i].array->layout.offset : NULL;
    }
    cg_lineage_claim(claims, count);
    if (CG_TRACING)
        cg_trace_cause(NULL, 0, claimed_bytes(claims, count));
    return CG_OK;
}

void
cg_fuse_unclaim(cg_claim *claims, int count)
{
    for (int i = 0; i < count; i++)
        cg_buffer_release(claims[i].buffer);
}

cg_status
cg_fuse_expose(cg_stream *stream, const cg_array *array, cg_buffer **buffer)
{
    cg_claim claim = {.array = array, .writes = true, .why = "exported"};

    CG_TRY(cg_fuse_claim(stream, &claim, 1));
    claim.buffer->exposed = true;
    *buffer = claim.buffer;
    cg_fuse_unclaim(&claim, 1);
    return CG_OK;
}
