/* A stream's resources and references, and the order between streams. */
#include "runtime/stream.h"

#include <stdlib.h>

#include "runtime/queue.h"
#include "runtime/ring.h"
#include "runtime/state.h"

enum { TICKET_BYTES = CG_STREAM_TICKETS * sizeof(uint32_t) };

bool cg_streams_ordered = true;

static cg_list streams = {&streams, &streams};

cg_stream *
cg_stream_null(cg_device *device)
{
    return device->runtime->null_stream;
}

/* For a destroyed stream that nobody has pinned. */
static void
free_resources(cg_stream *stream)
{
    cg_device *device = stream->device;

    /* These fail only when the device is lost, and then nothing is running. A lender may have freed
     * its handle already, so that is not touched. */
    if (stream->borrowed)
        device->backend->finish(device);
    else
        device->backend->stream_wait(device, stream->handle);
    stream->settled = UINT64_MAX;
    cg_arena_close(stream);
    cg_ring_free(stream);
    if (stream->tickets != NULL)
        device->backend->free(device, stream->tickets);
    stream->tickets = NULL;
    if (!stream->borrowed)
        device->backend->stream_free(device, stream->handle);
}

void
cg_stream_close(cg_stream *stream)
{
    if (stream->destroyed)
        return;
    stream->destroyed = true;
    if (stream->pins == 0)
        free_resources(stream);
}

static cg_status
equip(cg_stream *stream)
{
    cg_device *device = stream->device;
    void *memory;

    CG_TRY(cg_arena_open(stream));
    CG_TRY(device->backend->alloc(device, TICKET_BYTES, &memory));
    stream->tickets = memory;
    return device->backend->zero(device, stream->handle, memory, TICKET_BYTES);
}

cg_status
cg_stream_borrow(cg_device *device, void *handle, cg_stream **out)
{
    cg_stream *stream = malloc(sizeof *stream);

    *out = NULL;
    if (stream == NULL)
        return cg_fail_host_memory();
    *stream = (cg_stream){.device = device, .handle = handle, .references = 1, .borrowed = true};
    cg_list_init(&stream->pending);
    cg_list_init(&stream->unchecked);
    cg_list_append(&streams, &stream->link);

    const cg_status status = equip(stream);
    if (status == CG_OK)
        *out = stream;
    else
        cg_stream_release(stream);
    return status;
}

void
cg_stream_free(cg_stream *stream)
{
    cg_stream_close(stream);
    cg_list_remove(&stream->link);
    free(stream);
}

void
cg_stream_pin(cg_stream *stream)
{
    cg_stream_retain(stream);
    stream->pins++;
}

void
cg_stream_unpin(cg_stream *stream)
{
    if (--stream->pins == 0 && stream->destroyed && stream->settled != UINT64_MAX)
        free_resources(stream);
    cg_stream_release(stream);
}

cg_stream *
cg_stream_next(const cg_stream *previous)
{
    const cg_list *after = previous != NULL ? &previous->link : &streams;

    for (cg_list *link = after->next; link != &streams; link = link->next) {
        cg_stream *stream = CG_LIST_ITEM(link, cg_stream, link);
        if (!stream->destroyed)
            return stream;
    }
    return NULL;
}

cg_status
cg_stream_done(cg_stream *stream, bool *done)
{
    CG_TRY(cg_stream_check(stream));
    if (stream == cg_stream_null(stream->device))
        CG_TRY(cg_queue_flush_with_gil(stream->device));
    return stream->device->backend->stream_done(stream->device, stream->handle, done);
}

cg_status
cg_handle_follow(cg_device *device, void *handle, void *leader)
{
    void **event = &device->runtime->order_event;

    if (device->is_host || handle == leader || !cg_streams_ordered)
        return CG_OK;
    if (*event == NULL)
        CG_TRY(device->backend->event_new(device, false, event));
    CG_TRY(device->backend->event_record(device, *event, leader));
    return device->backend->stream_follow(device, handle, *event);
}

cg_status
cg_stream_follow(cg_stream *stream, cg_stream *leader)
{
    CG_TRY(cg_stream_check(stream));
    if (leader->settled == UINT64_MAX)
        return CG_OK;
    CG_TRY(cg_queue_flush_with_gil(stream->device));
    /* An event on the null stream would needlessly order all blocking streams with each other. */
    if ((leader->handle == NULL && stream->blocking) ||
        (stream->handle == NULL && leader->blocking))
        return CG_OK;
    return cg_handle_follow(stream->device, stream->handle, leader->handle);
}
