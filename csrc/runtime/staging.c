#include "runtime/staging.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hooks.h"
#include "base/integers.h"
#include "runtime/crew.h"
#include "runtime/state.h"
#include "runtime/wait.h"

enum {
    SLOT_BYTES = 2 << 20,
    LEAST_CHUNK_BYTES = 256 << 10,
    CHUNKS_PER_LANE = 2,
};

typedef struct slot {
    void *memory, *event;
    bool busy; /* A copy may be using the memory until the event passes. */
} slot;

/* Serves one transfer at a time. */
typedef struct cg_staging {
    slot slots[CG_CREW_MOST][2];
    struct cg_staging *next;
} cg_staging;

typedef struct transfer {
    cg_device *device;
    void *stream;
    cg_staging *staging;
    char *to;
    const char *from;
    int64_t bytes, chunk_bytes;
    int64_t deadline; /* Lanes claim nothing after it, so that the caller can look for signals. */
    _Atomic int64_t claimed;
    _Atomic cg_status status;
    char message[512]; /* Of the first failure, which may be on a helper. */
} transfer;

typedef struct chunk {
    int64_t offset, bytes;
} chunk;

static cg_status
take_staging(cg_device *device, cg_staging **staging)
{
    *staging = device->runtime->stagings;
    if (*staging != NULL)
        device->runtime->stagings = (*staging)->next;
    else
        *staging = calloc(1, sizeof **staging);
    return *staging != NULL ? CG_OK : cg_fail_host_memory();
}

static void
return_staging(cg_device *device, cg_staging *staging)
{
    staging->next = device->runtime->stagings;
    device->runtime->stagings = staging;
}

static cg_status
equip_slot(cg_device *device, slot *slot)
{
    if (slot->event == NULL)
        CG_TRY(device->backend->event_new(device, false, &slot->event));
    if (slot->memory == NULL)
        CG_TRY(device->backend->host_alloc(device, SLOT_BYTES, &slot->memory));
    return CG_OK;
}

/* A chunk of no bytes says that the lane should stop. */
static chunk
claim(transfer *job)
{
    if (job->status != CG_OK || cg_now() >= job->deadline)
        return (chunk){0};
    const int64_t offset = atomic_fetch_add(&job->claimed, job->chunk_bytes);
    return (chunk){offset, cg_clamp(job->bytes - offset, 0, job->chunk_bytes)};
}

static cg_status
queue_copy(const transfer *job, slot *slot, void *to, const void *from, int64_t bytes)
{
    cg_device *device = job->device;

    CG_TRY(device->backend->copy(device, job->stream, to, from, (size_t)bytes));
    slot->busy = true;
    return device->backend->event_record(device, slot->event, job->stream);
}

static cg_status
upload_chunks(transfer *job, slot *pair)
{
    cg_device *device = job->device;

    for (int turn = 0; job->claimed < job->bytes; turn ^= 1) {
        slot *slot = &pair[turn];
        bool ready = true;
        if (slot->busy)
            CG_TRY(cg_poll(device, device->backend->event_done, slot->event, job->deadline, false,
                           &ready));
        const chunk next = ready ? claim(job) : (chunk){0};
        if (next.bytes == 0)
            break;
        memcpy(slot->memory, job->from + next.offset, (size_t)next.bytes);
        CG_TRY(queue_copy(job, slot, job->to + next.offset, slot->memory, next.bytes));
    }
    return CG_OK;
}

static cg_status
fetch(const transfer *job, slot *slot, chunk part)
{
    if (part.bytes == 0)
        return CG_OK;
    if (slot->busy)
        CG_TRY(job->device->backend->stream_follow(job->device, job->stream, slot->event));
    return queue_copy(job, slot, slot->memory, job->from + part.offset, part.bytes);
}

static void
deliver(const transfer *job, slot *slot, chunk part)
{
    slot->busy = false;
    memcpy(job->to + part.offset, slot->memory, (size_t)part.bytes);
}

static cg_status
download_chunks(transfer *job, slot *pair)
{
    chunk arriving = claim(job);

    CG_TRY(fetch(job, &pair[0], arriving));
    for (int turn = 0; arriving.bytes > 0; turn ^= 1) {
        const chunk next = claim(job);
        CG_TRY(fetch(job, &pair[turn ^ 1], next));
        CG_TRY(job->device->backend->event_wait(job->device, pair[turn].event));
        deliver(job, &pair[turn], arriving);
        arriving = next;
    }
    return CG_OK;
}

static void
note_outcome(transfer *job, cg_status status)
{
    cg_status none = CG_OK;

    if (status != CG_OK && atomic_compare_exchange_strong(&job->status, &none, status))
        snprintf(job->message, sizeof job->message, "%s", cg_message());
}

static void
upload_lane(void *job, int lane)
{
    note_outcome(job, upload_chunks(job, ((transfer *)job)->staging->slots[lane]));
}

static void
download_lane(void *job, int lane)
{
    note_outcome(job, download_chunks(job, ((transfer *)job)->staging->slots[lane]));
}

static cg_status
run_lanes(transfer *job, void (*lane)(void *, int))
{
    const int lanes =
        (int)cg_clamp(job->bytes / (CHUNKS_PER_LANE * LEAST_CHUNK_BYTES), 1, cg_crew_size());
    const int64_t share = job->bytes / (CHUNKS_PER_LANE * lanes);

    job->chunk_bytes = cg_clamp(share - share % LEAST_CHUNK_BYTES, LEAST_CHUNK_BYTES, SLOT_BYTES);
    for (int i = 0; i < 2 * lanes; i++)
        CG_TRY(equip_slot(job->device, &job->staging->slots[i / 2][i % 2]));
    for (;;) {
        void *token = cg_hooks.release_gil();
        job->deadline = cg_now() + CG_SIGNAL_INTERVAL_NS;
        cg_crew_run(lane, job, lanes);
        cg_hooks.acquire_gil(token);
        if (job->status != CG_OK)
            return cg_fail(job->status, "%s", job->message);
        if (job->claimed >= job->bytes)
            return CG_OK;
        CG_TRY(cg_hooks.check_signals());
    }
}

static cg_status
upload(transfer *job, cg_stream *stream)
{
    (void)stream;
    return run_lanes(job, upload_lane);
}

static cg_status
download(transfer *job, cg_stream *stream)
{
    if (job->bytes > LEAST_CHUNK_BYTES) {
        /* The lanes' own waits cannot be interrupted, so they must not be for kernels. */
        CG_TRY(cg_stream_wait(stream));
        return run_lanes(job, download_lane);
    }
    slot *slot = &job->staging->slots[0][0];
    const chunk whole = {0, job->bytes};
    CG_TRY(equip_slot(job->device, slot));
    CG_TRY(fetch(job, slot, whole));
    CG_TRY(cg_stream_wait(stream));
    deliver(job, slot, whole);
    return CG_OK;
}

static cg_status
stage(cg_status (*move)(transfer *, cg_stream *), cg_stream *stream, void *to, const void *from,
      size_t bytes)
{
    transfer job = {.device = stream->device,
                    .stream = stream->handle,
                    .to = to,
                    .from = from,
                    .bytes = (int64_t)bytes};

    CG_TRY(take_staging(job.device, &job.staging));
    const cg_status status = move(&job, stream);
    return_staging(job.device, job.staging);
    return status;
}

cg_status
cg_staged_upload(cg_stream *stream, void *to, const void *host, size_t bytes)
{
    return stage(upload, stream, to, host, bytes);
}

cg_status
cg_staged_download(cg_stream *stream, void *host, const void *from, size_t bytes)
{
    return stage(download, stream, host, from, bytes);
}
