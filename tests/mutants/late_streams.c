/* Makes the cpu device's streams as late as a GPU's may be: work is queued, and runs only when the
 * host waits for it, or for work that follows it. For one thread. It is added to copies of the
 * source, never to the product. */
#include <stdlib.h>
#include <string.h>

#include "base/device.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* More queries than this, with nothing queued between them, are a wait. */
enum { PATIENCE = 50 };

/* A moment in a stream: when `count` of its jobs are over. */
typedef struct mark {
    struct queue *queue;
    int64_t count;
} mark;

typedef struct job {
    struct job *next;
    enum { LAUNCH, COPY, ZERO, FOLLOW } kind;
    void *to; /* Or the function of a launch. */
    const void *from;
    size_t bytes;
    cg_grid grid;
    mark leader;
    char params[];
} job;

typedef struct queue {
    struct queue *next;
    job *first, *last;
    int64_t queued, done;
    bool blocking;
} queue;

static cg_backend prompt;
static queue null_queue; /* The head of the list of all. */
static int queries;

static void *
zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes);

    if (memory == NULL)
        abort();
    return memory;
}

static queue *
queue_of(void *stream)
{
    return stream != NULL ? stream : &null_queue;
}

static mark
end_of(queue *q)
{
    return (mark){q, q->queued};
}

static job *
append(queue *q, job fields, size_t param_bytes)
{
    job *fresh = zeroed(sizeof *fresh + param_bytes);

    *fresh = fields;
    *(q->first != NULL ? &q->last->next : &q->first) = fresh;
    q->last = fresh;
    q->queued++;
    queries = 0;
    return fresh;
}

/* The queue, once it follows those that CUDA orders it with: the null one and the blocking ones. */
static queue *
ordered(void *stream)
{
    queue *q = queue_of(stream);

    for (queue *other = &null_queue; other != NULL; other = other->next)
        if (other->first != NULL &&
            (q == &null_queue ? other->blocking : q->blocking && other == &null_queue))
            append(q, (job){.kind = FOLLOW, .leader = end_of(other)}, 0);
    return q;
}

static cg_status
reach(cg_device *device, mark goal)
{
    for (queue *q = goal.queue; q != NULL && q->done < goal.count; q->done++) {
        job *next = q->first;

        if (next->kind == LAUNCH)
            CG_TRY(prompt.launch(device, NULL, next->to, next->grid, next->params, next->bytes));
        else if (next->kind == COPY)
            CG_TRY(prompt.copy(device, NULL, next->to, next->from, next->bytes));
        else if (next->kind == ZERO)
            CG_TRY(prompt.zero(device, NULL, next->to, next->bytes));
        else
            CG_TRY(reach(device, next->leader));
        q->first = next->next;
        free(next);
    }
    return CG_OK;
}

static cg_status
ask(cg_device *device, mark goal, bool *done)
{
    if (++queries > PATIENCE)
        CG_TRY(reach(device, goal));
    *done = goal.queue == NULL || goal.queue->done >= goal.count;
    return CG_OK;
}

static cg_status
finish(cg_device *device)
{
    for (queue *q = &null_queue; q != NULL; q = q->next)
        CG_TRY(reach(device, end_of(q)));
    return CG_OK;
}

static void
release(cg_device *device, void *memory)
{
    finish(device);
    prompt.free(device, memory);
}

static void
release_host(cg_device *device, void *memory)
{
    finish(device);
    prompt.host_free(device, memory);
}

static cg_status
copy(cg_device *device, void *stream, void *to, const void *from, size_t bytes)
{
    append(ordered(stream), (job){.kind = COPY, .to = to, .from = from, .bytes = bytes}, 0);
    return CG_OK;
}

static cg_status
zero(cg_device *device, void *stream, void *memory, size_t bytes)
{
    append(ordered(stream), (job){.kind = ZERO, .to = memory, .bytes = bytes}, 0);
    return CG_OK;
}

static cg_status
launch(cg_device *device, void *stream, void *function, cg_grid grid, const void *params,
       size_t bytes)
{
    const job fields = {.kind = LAUNCH, .to = function, .bytes = bytes, .grid = grid};

    memcpy(append(ordered(stream), fields, bytes)->params, params, bytes);
    return CG_OK;
}

/* A chain remembers nothing here, so each of its kernels is queued as it is now. */
static cg_status
launch_chain(cg_device *device, void *stream, void *chain, const cg_kernel_call *calls, int count)
{
    for (int i = 0; i < count; i++)
        launch(device, stream, calls[i].function, calls[i].grid, calls[i].params, calls[i].bytes);
    return CG_OK;
}

static void
unload(cg_device *device, void *module)
{
    finish(device);
    prompt.unload(device, module);
}

static cg_status
stream_new(cg_device *device, bool non_blocking, int priority, void **stream)
{
    queue *q = *stream = zeroed(sizeof *q);

    *q = (queue){.next = null_queue.next, .blocking = !non_blocking};
    null_queue.next = q;
    return CG_OK;
}

/* The queue stays, since marks may still name it. */
static void
stream_free(cg_device *device, void *stream)
{
}

static cg_status
stream_done(cg_device *device, void *stream, bool *done)
{
    return ask(device, end_of(queue_of(stream)), done);
}

static cg_status
stream_wait(cg_device *device, void *stream)
{
    return reach(device, end_of(queue_of(stream)));
}

static cg_status
stream_follow(cg_device *device, void *stream, void *event)
{
    append(ordered(stream), (job){.kind = FOLLOW, .leader = *(mark *)event}, 0);
    return CG_OK;
}

static cg_status
event_new(cg_device *device, bool timing, void **event)
{
    *event = zeroed(sizeof(mark));
    return CG_OK;
}

static cg_status
event_record(cg_device *device, void *event, void *stream)
{
    *(mark *)event = end_of(ordered(stream));
    return CG_OK;
}

static cg_status
event_done(cg_device *device, void *event, bool *done)
{
    return ask(device, *(mark *)event, done);
}

static cg_status
event_wait(cg_device *device, void *event)
{
    return reach(device, *(mark *)event);
}

/* Calls to the host's libraries are not queued. */
#define AFTER_THE_STREAM(name, type)                                         \
    static cg_status name(cg_device *device, void *stream, const type *call) \
    {                                                                        \
        CG_TRY(reach(device, end_of(ordered(stream))));                      \
        return prompt.name(device, stream, call);                            \
    }

AFTER_THE_STREAM(gemm, cg_gemm)
AFTER_THE_STREAM(factor, cg_factoring)
AFTER_THE_STREAM(fft, cg_fft)

const cg_backend *
cg_wrap_backend(const cg_backend *backend)
{
    static cg_backend late;
    static cg_chains chains;

    late = prompt = *backend;
    chains = *backend->chains;
    chains.launch = launch_chain;
    late.chains = &chains;
    late.unload = unload;
    late.finish = finish;
    late.free = release;
    late.host_free = release_host;
    late.copy = copy;
    late.zero = zero;
    late.launch = launch;
    late.stream_new = stream_new;
    late.stream_free = stream_free;
    late.stream_done = stream_done;
    late.stream_wait = stream_wait;
    late.stream_follow = stream_follow;
    late.event_new = event_new;
    late.event_record = event_record;
    late.event_done = event_done;
    late.event_wait = event_wait;
    late.gemm = gemm;
    late.factor = factor;
    late.fft = fft;
    return &late;
}
