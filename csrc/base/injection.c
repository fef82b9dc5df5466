#include "base/injection.h"

#include <errno.h>

#include "base/conv.h"
#include "base/rnn.h"
#include "base/slabs.h"

cg_holdings cg_held;

static cg_device *watched;
static const cg_backend *real;

static struct {
    _Atomic cg_failure kind;
    atomic_llong passes, struck;
    bool lasting;
} armed = {.kind = CG_FAILURE_COUNT};

void
cg_injection_arm(cg_failure kind, int64_t passes, bool lasting)
{
    armed.passes = passes;
    armed.struck = 0;
    armed.lasting = lasting;
    armed.kind = kind;
}

int64_t
cg_injection_disarm(void)
{
    armed.kind = CG_FAILURE_COUNT;
    return armed.struck;
}

bool
cg_injection_strikes(cg_failure kind)
{
    if (armed.kind != kind)
        return false;
    const int64_t passes = armed.passes--;
    const bool strikes = passes == 0 || (passes < 0 && armed.lasting);
    armed.struck += strikes;
    return strikes;
}

/* The C heap. */

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t bytes);
char *__real_strdup(const char *text);
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);
void __real_free(void *block);

static bool
heap_refuses(void)
{
    if (!cg_injection_strikes(CG_FAILURE_HEAP))
        return false;
    errno = ENOMEM;
    return true;
}

static void *
counted(void *block)
{
    cg_held.heap += block != NULL;
    return block;
}

#define FROM_HEAP(call) (watched == NULL ? (call) : heap_refuses() ? NULL : counted(call))

void *
__wrap_malloc(size_t bytes)
{
    return FROM_HEAP(__real_malloc(bytes));
}

void *
__wrap_calloc(size_t count, size_t size)
{
    return FROM_HEAP(__real_calloc(count, size));
}

char *
__wrap_strdup(const char *text)
{
    return FROM_HEAP(__real_strdup(text));
}

void *
__wrap_realloc(void *block, size_t bytes)
{
    if (block == NULL)
        return __wrap_malloc(bytes);
    return heap_refuses() ? NULL : __real_realloc(block, bytes);
}

int
__wrap_posix_memalign(void **block, size_t alignment, size_t bytes)
{
    const int error = heap_refuses() ? ENOMEM : __real_posix_memalign(block, alignment, bytes);

    cg_held.heap += watched != NULL && error == 0;
    return error;
}

void
__wrap_free(void *block)
{
    if (watched != NULL && block != NULL)
        cg_held.heap--;
    __real_free(block);
}

/* The device. */

static cg_status
fail(cg_failure kind)
{
    const bool of_memory = kind == CG_FAILURE_MEMORY || kind == CG_FAILURE_PINNED;

    return cg_fail(of_memory ? CG_ERR_MEMORY : CG_ERR_DEVICE, "an injected failure");
}

#define UNLESS(kind, call) \
    (cg_injection_strikes(CG_FAILURE_##kind) ? fail(CG_FAILURE_##kind) : (call))

static cg_status
taken(atomic_llong *count, cg_status status)
{
    *count += status == CG_OK;
    return status;
}

static cg_status
device_alloc(cg_device *device, size_t bytes, void **memory)
{
    return taken(&cg_held.memory, UNLESS(MEMORY, real->alloc(device, bytes, memory)));
}

static void
device_free(cg_device *device, void *memory)
{
    cg_held.memory--;
    real->free(device, memory);
}

static cg_status
host_alloc(cg_device *device, size_t bytes, void **memory)
{
    return taken(&cg_held.pinned, UNLESS(PINNED, real->host_alloc(device, bytes, memory)));
}

static void
host_free(cg_device *device, void *memory)
{
    cg_held.pinned--;
    real->host_free(device, memory);
}

static cg_status
copy(cg_device *device, void *stream, void *to, const void *from, size_t bytes)
{
    return UNLESS(COPY, real->copy(device, stream, to, from, bytes));
}

static cg_status
zero(cg_device *device, void *stream, void *memory, size_t bytes)
{
    return UNLESS(COPY, real->zero(device, stream, memory, bytes));
}

static cg_status
stream_new(cg_device *device, bool non_blocking, int priority, void **stream)
{
    return taken(&cg_held.streams,
                 UNLESS(ORDER, real->stream_new(device, non_blocking, priority, stream)));
}

static void
stream_free(cg_device *device, void *stream)
{
    cg_held.streams--;
    real->stream_free(device, stream);
}

static cg_status
stream_follow(cg_device *device, void *stream, void *event)
{
    return UNLESS(ORDER, real->stream_follow(device, stream, event));
}

static cg_status
event_new(cg_device *device, bool timing, void **event)
{
    return taken(&cg_held.events, UNLESS(ORDER, real->event_new(device, timing, event)));
}

static void
event_free(cg_device *device, void *event)
{
    cg_held.events--;
    real->event_free(device, event);
}

static cg_status
event_record(cg_device *device, void *event, void *stream)
{
    return UNLESS(ORDER, real->event_record(device, event, stream));
}

static cg_status
compile(cg_device *device, const char *source, cg_text *image)
{
    return UNLESS(COMPILE, real->compile(device, source, image));
}

static cg_status
load(cg_device *device, const char *source, const cg_text *image, const char *entry, void **module,
     void **function)
{
    return UNLESS(COMPILE, real->load(device, source, image, entry, module, function));
}

static cg_status
launch(cg_device *device, void *stream, void *function, cg_grid grid, const void *params,
       size_t bytes)
{
    return UNLESS(LAUNCH, real->launch(device, stream, function, grid, params, bytes));
}

static cg_status
multiply(cg_device *device, void *stream, const cg_gemm *gemm)
{
    return UNLESS(LIBRARY, real->gemm(device, stream, gemm));
}

static cg_status
factor(cg_device *device, void *stream, const cg_factoring *job)
{
    return UNLESS(LIBRARY, real->factor(device, stream, job));
}

static cg_status
transform(cg_device *device, void *stream, const cg_fft *fft)
{
    return UNLESS(LIBRARY, real->fft(device, stream, fft));
}

static cg_status
convolve(cg_conv_engines *engines, void *stream, int index, void *const *data)
{
    return UNLESS(LIBRARY, real->conv->run(engines, stream, index, data));
}

static cg_status
recur(cg_rnn_plan *plan, void *stream, bool backward, void *const *data)
{
    return UNLESS(LIBRARY, real->rnn->run(plan, stream, backward, data));
}

static cg_status
launch_chain(cg_device *device, void *stream, void *chain, const cg_kernel_call *calls, int count)
{
    return UNLESS(LAUNCH, real->chains->launch(device, stream, chain, calls, count));
}

static const cg_backend *
failing_backend(void)
{
    static cg_chains chains;
    static cg_backend backend;
    static cg_conv_library conv;
    static cg_rnn_library rnn;

    backend = *real;
    backend.alloc = device_alloc;
    backend.free = device_free;
    backend.host_alloc = host_alloc;
    backend.host_free = host_free;
    backend.copy = copy;
    backend.zero = zero;
    backend.stream_new = stream_new;
    backend.stream_free = stream_free;
    backend.stream_follow = stream_follow;
    backend.event_new = event_new;
    backend.event_free = event_free;
    backend.event_record = event_record;
    backend.compile = compile;
    backend.load = load;
    backend.launch = launch;
    chains = (cg_chains){real->chains->make, launch_chain, real->chains->free};
    backend.chains = &chains;
    backend.gemm = multiply;
    backend.factor = factor;
    backend.fft = transform;
    if (real->conv != NULL) {
        conv = *real->conv;
        conv.run = convolve;
        backend.conv = &conv;
    }
    if (real->rnn != NULL) {
        rnn = *real->rnn;
        rnn.run = recur;
        backend.rnn = &rnn;
    }
    return &backend;
}

cg_status
cg_injection_watch(cg_device *device)
{
    if (watched == NULL) {
        real = device->backend;
        device->backend = failing_backend();
        watched = device;
        cg_slabs_are_disabled = true;
    }
    return watched == device ? CG_OK
                             : cg_fail(CG_ERR_VALUE, "%s is watched already", watched->label);
}
