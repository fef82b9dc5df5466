/* The log behind cg.profile(), of all threads. Callers hold the GIL. Nothing here runs Python code
 * or, cg_trace_stop aside, releases the GIL, so it is safe between planning and launching. */
#ifndef CG_RUNTIME_TRACE_H
#define CG_RUNTIME_TRACE_H

#include "runtime/event.h"

typedef enum cg_span_kind {
    CG_SPAN_LAUNCH,
    CG_SPAN_COMPILE,
    CG_SPAN_LOAD, /* Of a kernel from the disk cache. */
    CG_SPAN_UPLOAD,
    CG_SPAN_DOWNLOAD,
    CG_SPAN_WAIT,
} cg_span_kind;

/* What fusion knows of the launch that comes next. */
typedef struct cg_cause {
    const char *why; /* Static text, or NULL. */
    int origin;      /* The site that recorded the value, or 0. See cg_hooks.site. */
    int64_t bytes;   /* The least that it reads and writes. */
} cg_cause;

typedef struct cg_span {
    struct cg_span *next;
    cg_span_kind kind;
    cg_cause cause;
    int site;
    uint64_t log; /* The number of the log that was open when it began. */
    unsigned long thread;
    cg_device *device;                /* NULL if it has no stream. */
    void *queue;                      /* The stream's handle. */
    int64_t start, end;               /* On the host, by cg_now. */
    int64_t device_start, device_end; /* Of a launch, on the same clock. */
    cg_event before, after;
    char name[];
} cg_span;

extern bool cg_tracing;
extern cg_cause cg_next_cause; /* The next span takes it, and clears it. */

#define CG_TRACING __builtin_expect(cg_tracing, 0)

/* Only while cg_tracing. NULL if memory is short, which cg_trace_stop reports. `stream` may be NULL
 * except for a launch. `bytes` counts for transfers. */
cg_span *cg_span_open(cg_span_kind kind, const char *name, const cg_stream *stream, int64_t bytes);

/* Logs the span if `status` is CG_OK, or else frees it. Accepts NULL, and returns `status`. */
cg_status cg_span_close(cg_span *span, cg_status status);

/* Sets `status` to the result of `call`, and logs that as a span. */
#define CG_TRACE(status, kind, name, stream, bytes, call)             \
    do {                                                              \
        if (CG_TRACING) {                                             \
            cg_span *span_ = cg_span_open(kind, name, stream, bytes); \
            (status) = cg_span_close(span_, call);                    \
        } else {                                                      \
            (status) = (call);                                        \
        }                                                             \
    } while (0)

static inline void
cg_trace_cause(const char *why, int origin, int64_t bytes)
{
    if (CG_TRACING)
        cg_next_cause = (cg_cause){why, origin, bytes};
}

/* Fails if a log is open already. */
cg_status cg_trace_start(void);

/* Closes the log, and waits for its launches. The caller owns the list, even on failure. */
cg_status cg_trace_stop(cg_span **spans);
void cg_spans_free(cg_span *spans);

#endif
