#include "runtime/stream.h"

#include <stdlib.h>

#include "runtime/ring.h"
#include "runtime/state.h"
#include "runtime/trace.h"
#include "runtime/transfer.h"
#include "runtime/wait.h"

enum { TICKET_BYTES = CG_STREAM_TICKETS * sizeof(uint32_t) };

bool cg_streams_ordered = true;

static cg_list streams = {&streams, &streams};
static _Thread_local cg_stream *current[CG_MAX_DEVICES]; /* NULL for the null stream. */

/* A stream that this thread left during a callback. */
typedef struct parked_stream {
    cg_stream *stream; /* Owned, and counted in its `threads`. */
    struct parked_stream *next;
} parked_stream;

static _Thread_local parked_stream *parked;
static _Thread_local int callback_depth;

static void
leave(cg_stream *stream)
{
    stream->threads--;
    cg_stream_release(stream);
}

void
cg_callback_begin(cg_callback_scope *callback)
{
    callback_depth++;
    for (int i = 0; i < CG_MAX_DEVICES; i++) {
        if ((callback->streams[i] = current[i]) != NULL) {
            cg_stream_retain(current[i]);
            current[i]->threads++;
        }
    }
}

void
cg_callback_end(const cg_callback_scope *callback)
{
    for (int i = 0; i < CG_MAX_DEVICES; i++) {
        cg_stream *stream = callback->streams[i];
        parked_stream *entry;

        if (stream == NULL)
            continue;
        if (stream == current[i]) {
            leave(stream);
        } else if ((entry = malloc(sizeof *entry)) != NULL) { /* Or else it stays open for good. */
            *entry = (parked_stream){stream, parked};
            parked = entry;
        }
    }
    callback_depth--;
}

/* For what the program itself calls: outside a callback, no operation is then under way. */
static void
unpark(void)
{
    while (callback_depth == 0 && parked != NULL) {
        parked_stream *entry = parked;

        parked = entry->next;
        leave(entry->stream);
        free(entry);
    }
}

cg_stream *
cg_stream_null(cg_device *device)
{
    return device->runtime->null_stream;
}

cg_status
cg_stream_on(cg_device *device, cg_stream **stream)
{
    cg_stream *chosen = current[device->runtime->index];

    *stream = chosen != NULL ? chosen : cg_stream_null(device);
    return cg_device_check(device);
}

cg_status
cg_stream_current(cg_stream **stream)
{
    cg_device *device;

    CG_TRY(cg_device_current(&device));
    return cg_stream_on(device, stream);
}

cg_status
cg_stream_check(const cg_stream *stream)
{
    return stream->destroyed ? cg_fail(CG_ERR_VALUE, "this stream was destroyed") : CG_OK;
}

cg_status
cg_stream_use(cg_stream *stream)
{
    cg_stream **slot = &current[stream->device->runtime->index];
    cg_stream *previous = *slot;

    CG_TRY(cg_stream_check(stream));
    cg_stream_retain(stream);
    stream->threads++;
    *slot = stream;
    if (previous != NULL)
        leave(previous);
    unpark();
    return CG_OK;
}

cg_stream *
cg_stream_divert(cg_stream *stream)
{
    cg_stream *previous;

    cg_stream_on(stream->device, &previous);
    cg_stream_retain(previous);
    previous->threads++;
    cg_stream_use(stream);
    return previous;
}

void
cg_stream_resume(cg_stream *previous)
{
    cg_stream_use(previous);
    leave(previous);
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

static void
close_stream(cg_stream *stream)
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

cg_status
cg_stream_new(cg_device *device, bool non_blocking, int priority, cg_stream **stream)
{
    void *handle;

    *stream = NULL;
    cg_streams_collect(false);
    CG_TRY(device->backend->stream_new(device, non_blocking, priority, &handle));
    const cg_status status = cg_stream_borrow(device, handle, stream);
    if (status != CG_OK) {
        device->backend->stream_free(device, handle);
        return status;
    }
    (*stream)->borrowed = false;
    (*stream)->blocking = !non_blocking;
    return CG_OK;
}

cg_status
cg_stream_check_unused(const cg_stream *stream)
{
    unpark();
    if (stream->threads == 0)
        return CG_OK;
    return cg_fail(CG_ERR_DEVICE, "a stream cannot be destroyed while it is current in a thread");
}

static bool
has_deferred_work(const cg_stream *stream)
{
    return !cg_list_empty(&stream->pending) || !cg_list_empty(&stream->unchecked);
}

cg_status
cg_stream_destroy(cg_stream *stream)
{
    if (stream->destroyed || stream == cg_stream_null(stream->device))
        return CG_OK;
    CG_TRY(cg_stream_check_unused(stream));
    CG_TRY(cg_stream_wait(stream));
    CG_TRY(cg_stream_check_unused(stream)); /* Other threads ran during the wait. */
    if (has_deferred_work(stream))
        return CG_RETRY;
    close_stream(stream);
    return CG_OK;
}

static void
close_if_abandoned(cg_stream *stream, bool wait)
{
    bool done = wait;

    if (stream->holders > 0 || stream->threads > 0 || has_deferred_work(stream) ||
        stream == cg_stream_null(stream->device))
        return;
    /* Another library may still wait on the handle. A borrowed one is its lender's to keep. */
    if (stream->exports > 0 && !stream->borrowed)
        return;
    if (done || (cg_stream_done(stream, &done) == CG_OK && done))
        close_stream(stream);
}

void
cg_stream_abandon(cg_stream *stream)
{
    close_if_abandoned(stream, stream->borrowed);
}

void
cg_streams_collect(bool wait)
{
    unpark();
    for (cg_stream *each = cg_stream_next(NULL); each != NULL; each = cg_stream_next(each))
        close_if_abandoned(each, wait);
}

void
cg_stream_retain(cg_stream *stream)
{
    stream->references++;
}

void
cg_stream_release(cg_stream *stream)
{
    if (stream == NULL || --stream->references > 0)
        return;
    close_stream(stream);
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

static cg_status
settle(cg_stream *stream)
{
    cg_device *device = stream->device;

    CG_TRY(cg_device_check(device));
    if ((device->is_host && !cg_host_is_staged) || stream->settled == UINT64_MAX)
        return CG_OK;

    const uint64_t epoch = ++stream->epoch;
    cg_stream_pin(stream);
    cg_status status = cg_wait(device, device->backend->stream_done, stream->handle);
    if (status == CG_OK && stream->settled < epoch)
        stream->settled = epoch;
    cg_stream_unpin(stream);
    return status;
}

cg_status
cg_stream_wait(cg_stream *stream)
{
    cg_status status;

    CG_TRACE(status, CG_SPAN_WAIT, "wait", stream, 0, settle(stream));
    CG_TRY(status);
    cg_buffer_collect();
    return CG_OK;
}

cg_status
cg_stream_done(cg_stream *stream, bool *done)
{
    CG_TRY(cg_stream_check(stream));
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
    /* An event on the null stream would needlessly order all blocking streams with each other. */
    if ((leader->handle == NULL && stream->blocking) ||
        (stream->handle == NULL && leader->blocking))
        return CG_OK;
    return cg_handle_follow(stream->device, stream->handle, leader->handle);
}
