/* Devices, streams, and which of them each thread is using. Callers hold the GIL. */
#ifndef CG_RUNTIME_STREAM_H
#define CG_RUNTIME_STREAM_H

#include "base/device.h"
#include "base/list.h"
#include "runtime/device.h"

enum { CG_STREAM_TICKETS = 4096 };

/* How far the statements that a stream has recorded are from being launched. Zero at first. */
typedef struct cg_backlog {
    int since_plan,
        since_look;  /* Nodes recorded since a plan, and since the window was measured. */
    int doublings;   /* Of the count at which it is next worth a look. */
    bool continues;  /* The last plan cut the window. */
    uint64_t oldest; /* The serial number of the first value after that cut. */
} cg_backlog;

typedef struct cg_stream {
    cg_device *device;
    void *handle;
    cg_list pending;    /* Values recorded here and not yet evaluated. Kept by csrc/expr/. */
    cg_list unchecked;  /* Values whose evaluation could raise. Kept by csrc/exec/. */
    cg_backlog backlog; /* Likewise. */
    /* CG_STREAM_TICKETS counters on the device, by which the blocks of a kernel learn which of
     * them finished last. They are zero between kernels. */
    uint32_t *tickets;

    int holders; /* How many Python objects stand for it. Kept by csrc/python/. */

    /* The rest belongs to csrc/runtime/. */
    cg_list link;
    int64_t references;
    int threads; /* How many have it as their current stream. */
    int pins;    /* How many calls are using `handle` without the GIL. */
    int exports; /* How many exported buffers have given `handle` to another library. */
    bool borrowed, destroyed;
    bool blocking; /* The driver itself orders it with the null stream. */
    /* Each wait begins a new epoch. Work queued in an epoch before `settled` is over. */
    uint64_t epoch, settled;
    struct cg_arena *arena;
    struct cg_ring *ring;
} cg_stream;

/* Tests clear this to take out every wait between streams, and so to prove that they need them. */
extern bool cg_streams_ordered;

/* This thread's stream on this thread's device; borrowed. The first call in a process chooses
 * the device by CGPUARRAY_DEVICE, and may run Python code. */
cg_status cg_stream_current(cg_stream **stream);

/* This thread's stream on `device`; borrowed, and set even if a fork has lost the device, which is
 * the one failure. Never releases the GIL. */
cg_status cg_stream_on(cg_device *device, cg_stream **stream);

/* Makes `stream` this thread's on its device, and holds a reference meanwhile. A thread goes back
 * to the null stream before it ends. */
cg_status cg_stream_use(cg_stream *stream);

/* The same for one call, with a stream that is not destroyed. The previous one, which is returned,
 * still counts as current, and is then handed to cg_stream_resume. */
cg_stream *cg_stream_divert(cg_stream *stream);
void cg_stream_resume(cg_stream *previous);

/* Brackets Python code that runs in the middle of an operation: a signal handler, a deleter, a
 * hook. The operation has borrowed this thread's streams, so if that code leaves one, it goes on
 * counting as current until the operation is over. */
typedef struct cg_callback_scope {
    cg_stream *streams[CG_MAX_DEVICES];
} cg_callback_scope;

void cg_callback_begin(cg_callback_scope *callback);
void cg_callback_end(const cg_callback_scope *callback);

/* The default stream of `device`; borrowed. */
cg_stream *cg_stream_null(cg_device *device);

/* The caller owns *stream. A borrowed handle must outlive the stream, and is never freed here. */
cg_status cg_stream_new(cg_device *device, bool non_blocking, int priority, cg_stream **stream);
cg_status cg_stream_borrow(cg_device *device, void *handle, cg_stream **stream);

/* Waits, and frees the handle and the cached memory; the caller's reference remains. Does nothing
 * twice, or to a null stream. Refuses a stream that is current in any thread. CG_RETRY if it has
 * deferred work, which the caller must launch first. */
cg_status cg_stream_destroy(cg_stream *stream);

/* That refusal alone. */
cg_status cg_stream_check_unused(const cg_stream *stream);

/* For a stream that has lost its last holder: destroys it now if it is borrowed or idle, and
 * otherwise leaves that to cg_streams_collect. Keeps the GIL. */
void cg_stream_abandon(cg_stream *stream);

/* Destroys the abandoned streams that are idle, or with `wait` all of them. Keeps the GIL. */
void cg_streams_collect(bool wait);

/* CG_ERR_VALUE if the stream was destroyed. */
static inline cg_status
cg_stream_check(const cg_stream *stream)
{
    return stream->destroyed ? cg_fail(CG_ERR_VALUE, "this stream was destroyed") : CG_OK;
}

/* Buffers hold references too. Dropping the last one destroys the stream, keeping the GIL. */
static inline void
cg_stream_retain(cg_stream *stream)
{
    stream->references++;
}

void cg_stream_free(cg_stream *stream);

static inline void
cg_stream_release(cg_stream *stream)
{
    if (stream != NULL && --stream->references <= 0)
        cg_stream_free(stream);
}

/* The live stream after `previous` (NULL for the first) on any device, or NULL; borrowed. */
cg_stream *cg_stream_next(const cg_stream *previous);

/* Waits for the work that is queued, without the GIL and answering Ctrl-C. */
cg_status cg_stream_wait(cg_stream *stream);

/* Whether all that is queued is over. */
cg_status cg_stream_done(cg_stream *stream, bool *done);

/* Makes later work on `stream` wait for what `leader`, on the same device, has queued so far. */
cg_status cg_stream_follow(cg_stream *stream, cg_stream *leader);

/* The same between two of the device's own handles, such as another library's. */
cg_status cg_handle_follow(cg_device *device, void *handle, void *leader);

/* Between these two, `handle` stays valid even if another thread destroys the stream. */
void cg_stream_pin(cg_stream *stream);
void cg_stream_unpin(cg_stream *stream);

#endif
