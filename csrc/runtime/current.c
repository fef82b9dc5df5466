/* Which stream each thread is using. runtime/stream.h declares these. */
#include <stdlib.h>

#include "runtime/state.h"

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

void
cg_streams_unpark(void)
{
    while (callback_depth == 0 && parked != NULL) {
        parked_stream *entry = parked;

        parked = entry->next;
        leave(entry->stream);
        free(entry);
    }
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
    cg_streams_unpark();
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
