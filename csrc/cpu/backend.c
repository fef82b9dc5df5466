/* The device interface on the host. Work is over when its call returns, so streams and events
 * have nothing to order. */
#include "cpu/cpu.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hooks.h"
#include "base/integers.h"
#include "cpu/compiler.h"
#include "cpu/kernel.h"
#include "cpu/runner.h"

/* Most entries need few of the parameters that the interface gives them. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { ALIGNMENT = 256, HUGE_PAGE = 2 << 20, MAX_PARAMS_BYTES = 4096 };

/* Copies the rest of the line that starts with `label` in one of /proc's tables. */
static bool
read_system_field(const char *path, const char *label, char *value, size_t size)
{
    cg_text table = {0};
    const char *line = NULL;

    if (cg_file_read(path, &table) && table.data != NULL)
        line = strstr(table.data, label);
    if (line != NULL) {
        line += strlen(label);
        line += strspn(line, " \t:");
        snprintf(value, size, "%.*s", (int)strcspn(line, "\n"), line);
    }
    const bool found = line != NULL;
    cg_text_free(&table);
    return found;
}

static cg_status
require(cg_device *device, cg_library library)
{
    return library == CG_LIBRARY_COMPILER ? cg_cpu_find_compiler() : CG_OK;
}

static cg_status
allocate(cg_device *device, size_t bytes, void **memory)
{
    const bool huge = bytes >= (size_t)2 * HUGE_PAGE;

    /* Linux may promise more than it has, and then kill the process that touches it. */
    if (bytes > device->total_bytes ||
        posix_memalign(memory, huge ? HUGE_PAGE : ALIGNMENT, bytes > 0 ? bytes : 1) != 0) {
        *memory = NULL;
        return cg_fail(CG_ERR_MEMORY, "cannot allocate %zu bytes on a host that has %zu", bytes,
                       device->total_bytes);
    }
    if (huge)
        madvise(*memory, bytes, MADV_HUGEPAGE);
    return CG_OK;
}

static void
release(cg_device *device, void *memory)
{
    free(memory);
}

static cg_status
memory_info(cg_device *device, size_t *available, size_t *total)
{
    char kibibytes[32];

    *total = device->total_bytes;
    if (read_system_field("/proc/meminfo", "MemAvailable", kibibytes, sizeof kibibytes))
        *available = strtoull(kibibytes, NULL, 10) * 1024;
    else
        *available = (size_t)sysconf(_SC_AVPHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return CG_OK;
}

static cg_status
finish(cg_device *device)
{
    return CG_OK;
}

static cg_status
copy(cg_device *device, void *stream, void *to, const void *from, size_t bytes)
{
    if (bytes > 0)
        memmove(to, from, bytes);
    return CG_OK;
}

static cg_status
zero(cg_device *device, void *stream, void *memory, size_t bytes)
{
    if (bytes > 0)
        memset(memory, 0, bytes);
    return CG_OK;
}

/* A stream is only an address of its own; an event is the time at which it was recorded. */
static cg_status
handle_new(void **handle)
{
    *handle = calloc(1, sizeof(int64_t));
    return *handle == NULL ? cg_fail_host_memory() : CG_OK;
}

static cg_status
handle_done(cg_device *device, void *handle, bool *done)
{
    *done = true;
    return CG_OK;
}

static cg_status
handle_wait(cg_device *device, void *handle)
{
    return CG_OK;
}

static cg_status
stream_new(cg_device *device, bool non_blocking, int priority, void **stream)
{
    return handle_new(stream);
}

static cg_status
stream_follow(cg_device *device, void *stream, void *event)
{
    return CG_OK;
}

static cg_status
event_new(cg_device *device, bool timing, void **event)
{
    return handle_new(event);
}

static cg_status
event_record(cg_device *device, void *event, void *stream)
{
    *(int64_t *)event = cg_now();
    return CG_OK;
}

static cg_status
event_elapsed(cg_device *device, void *start, void *end, double *milliseconds)
{
    const int64_t from = *(int64_t *)start, to = *(int64_t *)end;

    if (from == 0 || to == 0)
        return cg_fail(CG_ERR_DEVICE, "both events must be recorded before they are timed");
    *milliseconds = (double)(to - from) / 1e6;
    return CG_OK;
}

static cg_status
launch(cg_device *device, void *stream, void *function, cg_grid grid, const void *params,
       size_t bytes)
{
    /* As on a GPU, the kernel reads a copy, so the caller's need not be aligned. */
    _Alignas(64) char aligned[MAX_PARAMS_BYTES];

    /* What a GPU would refuse must fail here too, where most tests run. */
    if (grid.blocks == 0 || grid.blocks > INT32_MAX || grid.threads == 0 ||
        grid.threads > CG_CPU_MAX_THREADS || grid.threads % CG_CPU_WARP != 0 ||
        bytes > sizeof aligned)
        return cg_fail(CG_ERR_DEVICE,
                       "cannot launch %u blocks of %u threads with %zu bytes of parameters",
                       grid.blocks, grid.threads, bytes);
    memcpy(aligned, params, bytes);
    return cg_cpu_run(function, grid, aligned, device->processors);
}

/* It keeps the parameters as a GPU's graph does, so that tests without one see a missed patch. */
static cg_status
make_chain(cg_device *device, const cg_kernel_call *calls, int count, void **chain)
{
    size_t bytes = 1;

    for (int i = 0; i < count; i++)
        bytes += calls[i].bytes;
    if ((*chain = malloc(bytes)) == NULL)
        return cg_fail_host_memory();
    for (char *params = *chain; count-- > 0; params += calls++->bytes)
        memcpy(params, calls->params, calls->bytes);
    return CG_OK;
}

static cg_status
launch_chain(cg_device *device, void *stream, void *chain, const cg_kernel_call *calls, int count)
{
    for (char *params = chain; count-- > 0; params += calls++->bytes) {
        if (calls->changed)
            memcpy(params, calls->params, calls->bytes);
        CG_TRY(launch(device, stream, calls->function, calls->grid, params, calls->bytes));
    }
    return CG_OK;
}

static cg_status
multiply(cg_device *device, void *stream, const cg_gemm *gemm)
{
    return cg_hooks.host_gemm(gemm);
}

static cg_status
factor(cg_device *device, void *stream, const cg_factoring *job)
{
    return cg_hooks.host_factor(job);
}

static cg_status
transform(cg_device *device, void *stream, const cg_fft *fft)
{
    return cg_hooks.host_fft(fft);
}

static const cg_backend backend = {
    .require = require,
    .alloc = allocate,
    .free = release,
    .memory_info = memory_info,
    .finish = finish,
    .host_alloc = allocate,
    .host_free = release,
    .copy = copy,
    .zero = zero,
    .stream_new = stream_new,
    .stream_free = release,
    .stream_done = handle_done,
    .stream_wait = handle_wait,
    .stream_follow = stream_follow,
    .event_new = event_new,
    .event_free = release,
    .event_record = event_record,
    .event_done = handle_done,
    .event_wait = handle_wait,
    .event_elapsed = event_elapsed,
    .identity = cg_cpu_identity,
    .compile = cg_cpu_compile,
    .load = cg_cpu_load,
    .unload = cg_cpu_unload,
    .launch = launch,
    .chains = &(const cg_chains){make_chain, launch_chain, release},
    .gemm = multiply,
    .factor = factor,
    .fft = transform,
};

static int
usable_cores(void)
{
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return (int)cg_max(1, sysconf(_SC_NPROCESSORS_ONLN));
}

cg_status
cg_cpu_open(cg_device *device)
{
    *device = (cg_device){
        .backend = &backend,
        .is_host = true,
        .label = "cpu",
        .name = "host processor",
        .processors = usable_cores(),
        .total_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE),
        .runtime = device->runtime,
    };
    read_system_field("/proc/cpuinfo", "model name", device->name, sizeof device->name);
    return CG_OK;
}
