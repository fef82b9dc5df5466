/* A transfer is cut into pieces, each of which crosses the bus through one slot, and those into
 * tasks, each one memcpy. Only the calling thread talks to the driver, where threads would queue
 * for a lock. It opens a piece when its slot is ready for the host's side of the copy, and retires
 * it when all its tasks are over. Helpers just take tasks from the pieces that are open. */
#include "runtime/staging.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/hooks.h"
#include "base/integers.h"
#include "runtime/state.h"
#include "runtime/thread_pool.h"
#include "runtime/wait.h"

enum {
    SLOTS = 16,
    SLOT_BYTES = 2 << 20,
    LEAST_PIECE_BYTES = 256 << 10,
    LEAST_TASK_BYTES = 32 << 10,
    LEAST_LANE_BYTES = 64 << 10,
    PIECES_WANTED = 8,
    TASKS_WANTED = 512,
    /* The caller leaves longer tasks to its helpers if it has enough, to keep the bus busy. */
    SHORT_TASK_BYTES = 256 << 10,
    ENOUGH_HELPERS = 3,
    STALL_NS = 1000 * 1000, /* A slot that takes longer is behind a kernel, so the helpers rest. */
    MOST_STAGINGS = 4,      /* Unless more threads than this are copying at once. */
    CACHE_LINE = 64,
};

typedef struct slot {
    char *memory;
    void *event;
    bool busy; /* A copy may be using the memory until the event passes. */
} slot;

/* Serves one transfer at a time. */
typedef struct cg_staging {
    slot slots[SLOTS];
    int latest;   /* The slot of the latest copy. */
    void *stream; /* And its stream. */
    struct cg_staging *next;
} cg_staging;

typedef struct transfer {
    cg_device *device;
    void *stream;
    cg_staging *staging;
    bool uploads;
    char *host, *memory;
    int64_t bytes, piece_bytes, task_bytes, pieces;
    int first_slot;

    /* The calling thread's own. The counts are of pieces. */
    _Alignas(CACHE_LINE) int64_t fetched, opened, retired;
    cg_status status;

    _Alignas(CACHE_LINE) _Atomic int64_t open_bytes, claimed_bytes;
    atomic_int helpers;
    atomic_bool dismissed;
    _Alignas(CACHE_LINE) _Atomic int64_t copied_bytes[SLOTS];
} transfer;

static int
slot_number(const transfer *job, int64_t piece)
{
    return (int)((job->first_slot + piece) % SLOTS);
}

static slot *
slot_of(const transfer *job, int64_t piece)
{
    return &job->staging->slots[slot_number(job, piece)];
}

static int64_t
size_of(const transfer *job, int64_t piece)
{
    return cg_min(job->piece_bytes, job->bytes - piece * job->piece_bytes);
}

/* A failure is noted in the job, and counts as busy. */
static bool
is_idle(transfer *job, slot *slot)
{
    bool done = false;

    if (slot->busy && job->status == CG_OK) {
        job->status = job->device->backend->event_done(job->device, slot->event, &done);
        slot->busy = !done;
    }
    return !slot->busy;
}

/* Call once a copy through the slot is queued. With no event, only a wait makes it safe to reuse.
 */
static cg_status
mark_busy(const transfer *job, slot *slot)
{
    cg_device *device = job->device;
    const cg_status status = device->backend->event_record(device, slot->event, job->stream);

    slot->busy = status == CG_OK;
    if (!slot->busy)
        device->backend->stream_wait(device, job->stream);
    return status;
}

static cg_status
queue_piece(const transfer *job, int64_t piece)
{
    cg_device *device = job->device;
    slot *slot = slot_of(job, piece);
    char *memory = job->memory + piece * job->piece_bytes;

    CG_TRY(device->backend->copy(device, job->stream, job->uploads ? memory : slot->memory,
                                 job->uploads ? slot->memory : memory,
                                 (size_t)size_of(job, piece)));
    job->staging->latest = slot_number(job, piece);
    job->staging->stream = job->stream;
    return mark_busy(job, slot);
}

/* The bus is half as fast on lines that a core's own cache holds, so they are pushed out to the
 * shared one. Processors without this instruction take it for a no-op. */
static void
demote(const char *memory, int64_t bytes)
{
#ifdef __x86_64__
    /* CLDEMOTE, in bytes for the sake of older assemblers. */
    for (int64_t offset = 0; offset < bytes; offset += CACHE_LINE)
        __asm__ volatile(".byte 0x0f, 0x1c, 0x07" : : "D"(memory + offset) : "memory");
#else
    (void)memory, (void)bytes;
#endif
}

/* Does one task, if one is open. Any thread. */
static bool
do_task(transfer *job)
{
    int64_t start = job->claimed_bytes;

    do {
        if (start >= job->open_bytes)
            return false;
    } while (!atomic_compare_exchange_weak(&job->claimed_bytes, &start, start + job->task_bytes));

    const int64_t piece = start / job->piece_bytes;
    const int64_t bytes = cg_min(job->task_bytes, job->bytes - start);
    char *pinned = slot_of(job, piece)->memory + start % job->piece_bytes;
    char *host = job->host + start;
    memcpy(job->uploads ? pinned : host, job->uploads ? host : pinned, (size_t)bytes);
    /* A long download evicts its slots by itself before it comes back to them. */
    if (job->uploads || job->piece_bytes < SLOT_BYTES)
        demote(pinned, bytes);
    job->copied_bytes[slot_number(job, piece)] += bytes;
    return true;
}

/* These three take one piece a step further if they can, and say whether they did. */

static bool
open_piece(transfer *job)
{
    const int64_t end = job->uploads ? cg_min(job->pieces, job->retired + SLOTS) : job->fetched;

    if (job->opened == end || !is_idle(job, slot_of(job, job->opened)))
        return false;
    job->copied_bytes[slot_number(job, job->opened)] = 0;
    job->open_bytes += size_of(job, job->opened++);
    return true;
}

static bool
retire_piece(transfer *job)
{
    if (job->retired == job->opened ||
        job->copied_bytes[slot_number(job, job->retired)] < size_of(job, job->retired))
        return false;
    if (job->uploads && job->status == CG_OK)
        job->status = queue_piece(job, job->retired);
    job->retired++;
    return true;
}

static bool
fetch_piece(transfer *job)
{
    if (job->uploads || job->fetched == cg_min(job->pieces, job->retired + SLOTS) ||
        !is_idle(job, slot_of(job, job->fetched)) || job->status != CG_OK)
        return false;
    job->status = queue_piece(job, job->fetched++);
    return true;
}

/* Returns when the job is over, has failed or has stalled, or it is time to look for signals. */
static void
conduct(transfer *job)
{
    const int64_t start = cg_now();
    const int64_t last = cg_waits_seem_long ? job->retired + 1 : job->pieces;
    int64_t progress = start;

    for (unsigned turns = 0; job->retired < last && job->status == CG_OK;) {
        bool moved = retire_piece(job);
        moved |= fetch_piece(job);
        moved |= open_piece(job);
        if (!moved && (job->task_bytes <= SHORT_TASK_BYTES || job->helpers < ENOUGH_HELPERS))
            moved = do_task(job);

        const int64_t now = cg_now();
        if (moved || job->retired < job->opened)
            progress = now;
        if (now - progress > STALL_NS || now - start > CG_SIGNAL_INTERVAL_NS)
            break;
        if (!moved)
            cg_thread_pool_idle(&turns);
    }
    job->dismissed = true;
}

static void
work(void *argument, int lane)
{
    transfer *job = argument;

    if (lane == 0) {
        conduct(job);
        return;
    }
    job->helpers++;
    for (unsigned turns = 0; !job->dismissed && job->claimed_bytes < job->bytes;) {
        if (!do_task(job))
            cg_thread_pool_idle(&turns);
    }
    job->helpers--;
}

static cg_status
equip_slot(cg_device *device, slot *slot)
{
    void *memory;

    if (slot->event == NULL)
        CG_TRY(device->backend->event_new(device, false, &slot->event));
    if (slot->memory == NULL) {
        CG_TRY(device->backend->host_alloc(device, SLOT_BYTES, &memory));
        slot->memory = memory;
    }
    return CG_OK;
}

/* The least power of two, from `least` to a whole slot, that makes at most `count` parts. */
static int64_t
part_bytes(int64_t bytes, int count, int64_t least)
{
    while (least < SLOT_BYTES && least * count < bytes)
        least *= 2;
    return least;
}

static cg_status
plan(transfer *job)
{
    cg_staging *staging = job->staging;

    job->piece_bytes = part_bytes(job->bytes, PIECES_WANTED, LEAST_PIECE_BYTES);
    job->task_bytes = part_bytes(job->bytes, TASKS_WANTED, LEAST_TASK_BYTES);
    job->pieces = (job->bytes + job->piece_bytes - 1) / job->piece_bytes;
    /* The first slots are the likeliest to be in the processor's cache. */
    job->first_slot = is_idle(job, &staging->slots[0]) ? 0 : staging->latest + 1;
    for (int64_t piece = 0; piece < cg_min(job->pieces, SLOTS); piece++)
        CG_TRY(equip_slot(job->device, slot_of(job, piece)));
    return job->status;
}

static cg_status
run(transfer *job)
{
    const int lanes = (int)cg_clamp(job->bytes / LEAST_LANE_BYTES, 1, cg_thread_pool_size());

    for (;;) {
        void *token = cg_hooks.release_gil();
        job->dismissed = false;
        cg_thread_pool_run(work, job, lanes);
        cg_hooks.acquire_gil(token);
        if (job->status != CG_OK || job->retired == job->pieces)
            return job->status;
        CG_TRY(cg_hooks.check_signals());
        if (job->retired == job->opened && slot_of(job, job->opened)->busy)
            CG_TRY(cg_wait(job->device, job->device->backend->event_done,
                           slot_of(job, job->opened)->event));
    }
}

/* One piece is too little to share, or to release the GIL for. */
static cg_status
download_whole(transfer *job, cg_stream *stream)
{
    cg_device *device = job->device;
    slot *slot = slot_of(job, 0);

    if (slot->busy)
        CG_TRY(device->backend->stream_follow(device, job->stream, slot->event));
    CG_TRY(
        device->backend->copy(device, job->stream, slot->memory, job->memory, (size_t)job->bytes));
    const cg_status status = cg_stream_wait(stream);
    if (status != CG_OK) {
        mark_busy(job, slot);
        return status;
    }
    slot->busy = false;
    /* NOLINTNEXTLINE(clang-analyzer-*): `plan` gave the slot its memory. */
    memcpy(job->host, slot->memory, (size_t)job->bytes);
    return CG_OK;
}

/* Slots that are queued behind another stream's kernels would hold this stream up too. */
static cg_status
take_staging(transfer *job)
{
    cg_staging **at = &job->device->runtime->stagings;

    for (int count = 1; *at != NULL; at = &(*at)->next, count++) {
        if ((*at)->stream == job->stream || is_idle(job, &(*at)->slots[(*at)->latest]) ||
            (count >= MOST_STAGINGS && (*at)->next == NULL)) {
            job->staging = *at;
            *at = job->staging->next;
            return CG_OK;
        }
    }
    job->staging = calloc(1, sizeof *job->staging);
    return job->staging != NULL ? CG_OK : cg_fail_host_memory();
}

static cg_status
stage(cg_stream *stream, bool uploads, const void *host, const void *memory, size_t bytes)
{
    cg_device_runtime *runtime = stream->device->runtime;
    transfer job = {.device = stream->device,
                    .stream = stream->handle,
                    .uploads = uploads,
                    .host = (char *)host,
                    .memory = (char *)memory,
                    .bytes = (int64_t)bytes};

    CG_TRY(take_staging(&job));
    cg_status status = plan(&job);
    if (status == CG_OK)
        status = uploads || job.pieces > 1 ? run(&job) : download_whole(&job, stream);
    job.staging->next = runtime->stagings;
    runtime->stagings = job.staging;
    return status;
}

cg_status
cg_staged_upload(cg_stream *stream, void *to, const void *host, size_t bytes)
{
    return stage(stream, true, host, to, bytes);
}

cg_status
cg_staged_download(cg_stream *stream, void *host, const void *from, size_t bytes)
{
    /* Ctrl-C during a long kernel must come before any of `host` is overwritten. */
    if (bytes > LEAST_PIECE_BYTES)
        CG_TRY(cg_stream_wait(stream));
    return stage(stream, false, host, from, bytes);
}
