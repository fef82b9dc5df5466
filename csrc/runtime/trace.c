#include "runtime/trace.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/hooks.h"
#include "runtime/wait.h"

/* After this many spans, the events of launches that are over go back to the driver. */
enum { SPANS_BETWEEN_COLLECTIONS = 256 };

/* Ties the clock of a device to the host's. */
typedef struct anchor {
    struct anchor *next;
    cg_event event;
    int64_t time;
} anchor;

typedef struct trace_log {
    cg_span *first, *last;
    cg_span *untimed; /* No span before this one still has events. */
    anchor *anchors;
    int64_t count;
    bool incomplete;
} trace_log;

bool cg_tracing;
cg_cause cg_next_cause;

static trace_log current;
static uint64_t log_number;

/* Unlike cg_event_record this needs no cg_stream, which may be gone when a span ends. */
static bool
mark(cg_event *event, cg_device *device, void *queue)
{
    if (device->backend->event_new(device, true, &event->handle) != CG_OK)
        return false;
    event->timing = true;
    event->device = device;
    return device->backend->event_record(device, event->handle, queue) == CG_OK;
}

static const anchor *
find_anchor(const trace_log *log, const cg_device *device)
{
    const anchor *each = log->anchors;

    while (each != NULL && each->event.device != device)
        each = each->next;
    return each;
}

/* The device is idle at its first launch in a log, so the event happens at once. */
static bool
drop_anchor(cg_device *device, void *queue)
{
    anchor *fresh = calloc(1, sizeof *fresh);

    if (fresh == NULL)
        return false;
    fresh->next = current.anchors;
    current.anchors = fresh;
    const bool marked = mark(&fresh->event, device, queue);
    fresh->time = cg_now();
    return marked;
}

/* For a launch that is over. */
static cg_status
read_times(const trace_log *log, cg_span *span)
{
    const anchor *base = find_anchor(log, span->device);
    cg_device *device = span->device;
    double since, length;

    CG_TRY(device->backend->event_elapsed(device, base->event.handle, span->before.handle, &since));
    CG_TRY(
        device->backend->event_elapsed(device, span->before.handle, span->after.handle, &length));
    span->device_start = base->time + (int64_t)(since * 1e6);
    span->device_end = span->device_start + (int64_t)(length * 1e6);
    cg_event_clear(&span->before);
    cg_event_clear(&span->after);
    return CG_OK;
}

/* What fails here is tried again, and reported, when the log is closed. */
static void
collect_finished(void)
{
    for (; current.untimed != current.last; current.untimed = current.untimed->next) {
        cg_span *span = current.untimed;
        bool done;

        if (span->after.device != NULL && (cg_event_done(&span->after, &done) != CG_OK || !done ||
                                           read_times(&current, span) != CG_OK))
            return;
    }
}

cg_span *
cg_span_open(cg_span_kind kind, const char *name, const cg_stream *stream, int64_t bytes)
{
    const size_t name_bytes = strlen(name) + 1;
    cg_span *span = calloc(1, sizeof *span + name_bytes);
    const cg_cause cause = cg_next_cause;

    cg_next_cause = (cg_cause){0};
    if (span == NULL) {
        current.incomplete = true;
        return NULL;
    }
    memcpy(span->name, name, name_bytes);
    span->kind = kind;
    span->cause = kind == CG_SPAN_LAUNCH    ? cause
                  : kind == CG_SPAN_COMPILE ? (cg_cause){.origin = cause.origin}
                                            : (cg_cause){.bytes = bytes};
    span->site = cg_hooks.site();
    span->log = log_number;
    span->thread = (unsigned long)pthread_self();
    if (stream != NULL) {
        span->device = stream->device;
        span->queue = stream->handle;
    }
    span->start = cg_now();
    if (kind != CG_SPAN_LAUNCH ||
        ((find_anchor(&current, span->device) || drop_anchor(span->device, span->queue)) &&
         mark(&span->before, span->device, span->queue)))
        return span;
    current.incomplete = true;
    cg_spans_free(span);
    return NULL;
}

cg_status
cg_span_close(cg_span *span, cg_status status)
{
    if (span == NULL)
        return status;
    bool keep = status == CG_OK && cg_tracing && span->log == log_number;
    if (keep && span->kind == CG_SPAN_LAUNCH && !mark(&span->after, span->device, span->queue)) {
        current.incomplete = true;
        keep = false;
    }
    if (!keep) {
        cg_spans_free(span);
        return status;
    }
    span->end = cg_now();
    if (current.last == NULL)
        current.first = current.untimed = span;
    else
        current.last->next = span;
    current.last = span;
    if (++current.count % SPANS_BETWEEN_COLLECTIONS == 0)
        collect_finished();
    return status;
}

cg_status
cg_trace_start(void)
{
    if (cg_tracing)
        return cg_fail(CG_ERR_DEVICE, "a profile is running already, and profiles do not nest");
    cg_next_cause = (cg_cause){0};
    cg_tracing = true;
    log_number++;
    return CG_OK;
}

cg_status
cg_trace_stop(cg_span **spans)
{
    trace_log log = current;
    cg_status status = CG_OK;

    current = (trace_log){0};
    cg_tracing = false;
    *spans = log.first;
    for (cg_span *span = log.untimed; span != NULL && status == CG_OK; span = span->next)
        if (span->after.device != NULL && (status = cg_event_wait(&span->after)) == CG_OK)
            status = read_times(&log, span);
    for (anchor *next; log.anchors != NULL; log.anchors = next) {
        next = log.anchors->next;
        cg_event_clear(&log.anchors->event);
        free(log.anchors);
    }
    if (status == CG_OK && log.incomplete)
        return cg_fail(CG_ERR_MEMORY, "the profile ran out of memory or events; profile less work");
    return status;
}

void
cg_spans_free(cg_span *spans)
{
    for (cg_span *next; spans != NULL; spans = next) {
        next = spans->next;
        cg_event_clear(&spans->before);
        cg_event_clear(&spans->after);
        free(spans);
    }
}
