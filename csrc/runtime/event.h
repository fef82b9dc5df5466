/* Events: marks in a stream that the host and other streams can wait for. Callers hold the GIL. */
#ifndef CG_RUNTIME_EVENT_H
#define CG_RUNTIME_EVENT_H

#include "runtime/stream.h"

/* Start from `{.timing = ...}`. The first record binds it to a device; until then it is done. */
typedef struct cg_event {
    bool timing;
    cg_device *device;
    void *handle;
} cg_event;

cg_status cg_event_record(cg_event *event, cg_stream *stream);
cg_status cg_event_done(const cg_event *event, bool *done);

/* Waits without the GIL, answering Ctrl-C. */
cg_status cg_event_wait(const cg_event *event);

/* Makes later work on `stream` wait for the event. */
cg_status cg_event_precede(const cg_event *event, cg_stream *stream);

/* Waits for both events, as cg_event_wait does. */
cg_status cg_event_elapsed(const cg_event *start, const cg_event *end, double *milliseconds);

/* Frees the handle, and leaves the event as new. */
void cg_event_clear(cg_event *event);

#endif
