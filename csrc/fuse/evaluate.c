#include "fuse/evaluate.h"

#include <string.h>

#include "base/stats.h"
#include "fuse/cost.h"
#include "fuse/fuse.h"
#include "fuse/readers.h"
#include "launch/launch.h"
#include "runtime/headroom.h"
#include "runtime/trace.h"
#include "runtime/transfer.h"

static const char REDUCTION[] = "reduction";

static void
unwatch(cg_value *value)
{
    cg_stream *stream = value->checker;

    if (stream == NULL)
        return;
    value->checker = NULL;
    cg_list_remove(&value->check);
    cg_value_release(value);
    cg_stream_release(stream);
}

static bool
can_recycle(const cg_flattened *flat, int index, const cg_port *store, int64_t bytes)
{
    const cg_program *program = &flat->program;
    const cg_port *load = &program->ports[index];
    cg_value *value = flat->loaded[index];

    if (load->kind != CG_PORT_LOAD || !cg_value_is_orphan(value) || value->bytes != bytes ||
        load->buffer->exposed || load->buffer->references > 1 || load->offset != store->offset ||
        cg_itemsize(load->dtype) != cg_itemsize(store->dtype) ||
        memcmp(load->strides, store->strides, (size_t)program->ndim * sizeof(int64_t)) != 0)
        return false;
    for (int i = 0; i < program->port_count; i++)
        if (i != index && program->ports[i].buffer == load->buffer)
            return false;
    return cg_find_reader(value, flat->root, flat->stamp) == NULL;
}

/* Gives `store` a buffer, which the caller owns. */
static cg_status
provide(cg_flattened *flat, cg_port *store, int64_t bytes, cg_stream *stream)
{
    for (int i = 0; flat->recycles && bytes > cg_small_bytes && i < flat->program.port_count; i++) {
        if (can_recycle(flat, i, store, bytes)) {
            store->buffer = flat->program.ports[i].buffer;
            cg_buffer_retain(store->buffer);
            return CG_OK;
        }
    }
    return cg_buffer_new(stream, (size_t)bytes, &store->buffer);
}

cg_status
cg_flattened_allocate(cg_flattened *flat, cg_stream *stream)
{
    for (int i = 0; i < flat->visit_count; i++) {
        const cg_visit *visit = &flat->visits[i];

        if (visit->port < 0)
            continue;
        const cg_status status =
            provide(flat, &flat->program.ports[visit->port], visit->value->bytes, stream);
        if (status != CG_OK)
            return cg_flattened_finish(flat, stream, status);
    }
    return CG_OK;
}

cg_status
cg_flattened_finish(cg_flattened *flat, cg_stream *stream, cg_status status)
{
    /* Operands come first, so filling a value frees only values that have had their turn. After a
     * compile they may all be gone, and only the buffers are touched. */
    for (int i = 0; i < flat->visit_count; i++) {
        const cg_visit *visit = &flat->visits[i];
        cg_buffer *buffer = visit->port < 0 ? NULL : flat->program.ports[visit->port].buffer;

        if (status != CG_OK) {
            cg_buffer_release(buffer);
            continue;
        }
        if (buffer == NULL && visit->value->name != NULL && visit->value->skips < CG_MOST_OPS)
            visit->value->skips++;
        visit->value->outlived |= visit->outlives;
        if (visit->complete) {
            cg_lineage_computed(&visit->value->lineage, stream);
            unwatch(visit->value);
        }
    }
    for (int i = 0; status == CG_OK && i < flat->visit_count; i++)
        if (flat->visits[i].port >= 0)
            cg_value_fill(flat->visits[i].value, flat->program.ports[flat->visits[i].port].buffer);
    return status;
}

cg_port *
cg_store_densely(cg_program *program, cg_dtype dtype)
{
    cg_port *port = cg_program_store(program, dtype);
    int64_t stride = cg_itemsize(dtype);

    for (int d = program->ndim - 1; d >= 0; d--) {
        port->strides[d] = stride;
        stride *= program->shape[d];
    }
    return port;
}

cg_status
cg_launch_node(const cg_node *node, cg_stream *stream, cg_program *program, cg_buffer *out,
               void *mapped)
{
    if (!node->reduces)
        return cg_launch_map(stream, program);
    if (node->reduction.reducer == CG_REDUCE_SCAN)
        return cg_launch_scan(stream, program, &node->reduction, out, mapped);
    return cg_launch_reduce(stream, program, &node->reduction, out, mapped);
}

/* One try, which sets *blocker if it launched nothing for that reason. Kept out of line, so that
 * its large frame is gone when cg_evaluate recurses. */
static __attribute__((noinline)) cg_status
try_evaluate(cg_value *value, cg_stream *stream, cg_flatten_options options, void *mapped,
             cg_value **blocker)
{
    const cg_node *node = value->node;
    cg_flattened flat;
    cg_buffer *buffer;

    *blocker = cg_flatten(value, node->ndim, node->shape, options, &flat);
    if (*blocker != NULL)
        return CG_OK;
    flat.recycles = !node->reduces || node->reduction.reducer != CG_REDUCE_SCAN;
    if (node->reduces) {
        CG_TRY(cg_buffer_new(stream, (size_t)value->bytes, &buffer));
    } else {
        cg_port *store = cg_store_densely(&flat.program, value->dtype);

        CG_TRY(provide(&flat, store, value->bytes, stream));
        buffer = store->buffer;
        if (mapped != NULL)
            cg_store_densely(&flat.program, value->dtype)->offset = (int64_t)(intptr_t)mapped;
    }
    cg_status status = cg_flattened_allocate(&flat, stream);
    if (status == CG_OK)
        status = cg_flattened_finish(&flat, stream,
                                     cg_launch_node(node, stream, &flat.program, buffer, mapped));
    if (status == CG_OK)
        cg_value_fill(value, buffer);
    else
        cg_buffer_release(buffer);
    return status;
}

/* *mapped, if not NULL, gets a copy; it is set to NULL if another thread evaluates the value. */
static cg_status
evaluate(cg_value *value, cg_stream *stream, cg_flatten_options options, void **mapped,
         const char *why)
{
    cg_status status = CG_OK;
    bool launched = false;

    cg_value_retain(value);
    cg_stream_retain(stream);
    while (status == CG_OK && value->node != NULL) {
        cg_value *blocker;

        cg_trace_cause(why, value->origin, value->node->reduces ? value->bytes : 0);
        status = try_evaluate(value, stream, options, *mapped, &blocker);
        launched = status == CG_OK && blocker == NULL;
        if (blocker != NULL)
            status = cg_evaluate(blocker, stream,
                                 blocker->node->reduces ? REDUCTION : "not fused into its reader");
        if (status == CG_ERR_MEMORY && !options.frugal) {
            options.frugal = true;
            cg_recover_memory(stream->device);
            status = cg_fuse_reclaim();
        }
        if (status == CG_RETRY)
            status = CG_OK;
    }
    if (!launched)
        *mapped = NULL;
    cg_stream_release(stream);
    cg_value_release(value);
    return status;
}

cg_status
cg_evaluate(cg_value *value, cg_stream *stream, const char *why)
{
    void *mapped = NULL;

    return evaluate(value, value->stream ? value->stream : stream, (cg_flatten_options){0}, &mapped,
                    why);
}

cg_status
cg_fuse_evaluate(cg_storage *storage)
{
    return storage->value->node ? cg_evaluate(storage->value, NULL, "evaluated on request") : CG_OK;
}

cg_status
cg_watch(cg_value *value, cg_stream *stream)
{
    int count = 0;

    cg_stream_retain(stream);
    value->checker = stream;
    cg_list_append(&stream->unchecked, &cg_value_retain(value)->check);
    CG_LIST_EACH(link, &stream->unchecked)
        count++;
    return count > CG_MOST_UNCHECKED ? cg_fuse_check(stream) : CG_OK;
}

cg_status
cg_fuse_check(cg_stream *stream)
{
    while (!cg_list_empty(&stream->unchecked)) {
        cg_value *value = cg_value_retain(CG_LIST_ITEM(stream->unchecked.prev, cg_value, check));
        const cg_status status = cg_evaluate(value, stream, "checked for errors");

        /* One that nothing else holds is dropped even on failure, or it would fail every wait. */
        if (status == CG_OK || value->refs == 2)
            unwatch(value);
        cg_value_release(value);
        CG_TRY(status);
    }
    return CG_OK;
}

cg_status
cg_fuse_flush(cg_stream *stream)
{
    /* Newest first: its kernel stores the older values that it computes on the way. */
    while (!cg_list_empty(&stream->pending)) {
        void *mapped = NULL;

        CG_TRY(evaluate(CG_LIST_ITEM(stream->pending.prev, cg_value, link), stream,
                        (cg_flatten_options){.eager = true}, &mapped, "synchronized"));
    }
    return cg_fuse_check(stream);
}

static cg_status
each_stream(cg_status (*action)(cg_stream *))
{
    cg_status status = CG_OK;
    cg_stream *stream = cg_stream_next(NULL);

    if (stream != NULL)
        cg_stream_retain(stream);
    while (stream != NULL) {
        cg_stream *done = stream;

        status = action(done);
        stream = status == CG_OK ? cg_stream_next(done) : NULL;
        if (stream != NULL)
            cg_stream_retain(stream);
        cg_stream_release(done);
    }
    return status;
}

cg_status
cg_fuse_flush_all(void)
{
    return each_stream(cg_fuse_flush);
}

cg_status
cg_fuse_synchronize(void)
{
    CG_TRY(cg_fuse_flush_all());
    return each_stream(cg_stream_wait);
}

cg_status
cg_fuse_begin(cg_stream *stream)
{
    if (!cg_list_empty(&stream->pending)) {
        cg_value *last = CG_LIST_ITEM(stream->pending.prev, cg_value, link);
        const cg_status status = last->node->reduces ? cg_evaluate(last, stream, REDUCTION) : CG_OK;

        /* A lack of memory is for whoever needs that result to hear of. */
        if (status != CG_OK && status != CG_ERR_MEMORY)
            return status;
    }
    return cg_new_orphan_bytes > CG_ORPHAN_BYTES ? cg_fuse_reclaim() : CG_OK;
}

cg_status
cg_fuse_fetch(cg_storage *storage, int64_t offset, size_t bytes, void *host, bool *fetched)
{
    cg_value *value = storage->value;
    void *taken;

    *fetched = false;
    if (value->node == NULL || value->bytes > CG_MAPPED_SLOT_BYTES || value->device->is_host)
        return CG_OK;
    CG_TRY(cg_mapped_slot_take(value->device, &taken));

    cg_stream *stream = value->stream;
    void *mapped = taken;
    cg_stream_retain(stream);
    cg_status status = evaluate(value, stream, (cg_flatten_options){0}, &mapped, CG_FOR_THE_HOST);
    if (status == CG_OK && mapped != NULL)
        status = cg_fuse_check(stream);
    if (status == CG_OK && mapped != NULL)
        status = cg_stream_wait(stream);
    *fetched = status == CG_OK && mapped != NULL;
    if (*fetched) {
        if (CG_TRACING)
            cg_span_close(cg_span_open(CG_SPAN_DOWNLOAD, "download", stream, (int64_t)bytes),
                          CG_OK);
        memcpy(host, (char *)mapped + offset, bytes);
        cg_stats.bytes_downloaded += (int64_t)bytes;
    }
    cg_mapped_slot_return(stream->device, taken, status != CG_OK && mapped != NULL);
    cg_stream_release(stream);
    return status;
}
