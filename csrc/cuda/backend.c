/* The device interface, on the driver. A device's `state` is its primary context. */
#include "cuda/cuda.h"

#include <stdio.h>

#include "cuda/binding.h"
#include "cuda/blas.h"
#include "cuda/compiler.h"
#include "cuda/dnn.h"
#include "cuda/driver.h"
#include "cuda/launch.h"
#include "cuda/numerics.h"

static CUdeviceptr
address_of(const void *memory)
{
    return (uintptr_t)memory;
}

/* Freeing reports nothing: it fails only after a fork, at exit, or once the context is lost. */
#define FREE_ON(device, call)                                \
    do {                                                     \
        CUcontext displaced_;                                \
        if (cg_driver_enter(device, &displaced_) == CG_OK) { \
            call;                                            \
            cg_driver_leave(displaced_, CG_OK);              \
        }                                                    \
    } while (0)

static cg_status
require(cg_device *device, cg_library library)
{
    static cg_status (*const loaders[])(void) = {
        [CG_LIBRARY_COMPILER] = cg_nvrtc_require,  [CG_LIBRARY_BLAS] = cg_cublas_require,
        [CG_LIBRARY_SOLVER] = cg_cusolver_require, [CG_LIBRARY_FFT] = cg_cufft_require,
        [CG_LIBRARY_DNN] = cg_cudnn_require,
    };

    (void)device;
    return loaders[library]();
}

static cg_status
allocate(size_t bytes, bool managed, void **memory)
{
    CUdeviceptr address;

    CG_TRY(managed ? CG_DRIVER(cuMemAllocManaged, &address, bytes, CU_MEM_ATTACH_GLOBAL)
                   : CG_DRIVER(cuMemAlloc, &address, bytes));
    *memory = (void *)(uintptr_t)address;
    return CG_OK;
}

static cg_status
device_alloc(cg_device *device, size_t bytes, void **memory)
{
    CG_RETURN_ON(device, allocate(bytes, false, memory));
}

static cg_status
managed_alloc(cg_device *device, size_t bytes, void **memory)
{
    CG_RETURN_ON(device, allocate(bytes, true, memory));
}

static void
device_free(cg_device *device, void *memory)
{
    /* cuMemFree usually waits too, but does not promise to. */
    FREE_ON(device, cg_driver.cuCtxSynchronize());
    FREE_ON(device, cg_driver.cuMemFree(address_of(memory)));
}

static cg_status
memory_info(cg_device *device, size_t *available, size_t *total)
{
    CG_RETURN_ON(device, CG_DRIVER(cuMemGetInfo, available, total));
}

static cg_status
finish(cg_device *device)
{
    CG_RETURN_ON(device, cg_driver_check(cg_driver.cuCtxSynchronize(), "cuCtxSynchronize"));
}

static cg_status
host_alloc(cg_device *device, size_t bytes, void **memory)
{
    const unsigned flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;

    CG_RETURN_ON(device, CG_DRIVER(cuMemHostAlloc, memory, bytes, flags));
}

static void
host_free(cg_device *device, void *memory)
{
    FREE_ON(device, cg_driver.cuMemFreeHost(memory));
}

static cg_status
copy(cg_device *device, void *stream, void *to, const void *from, size_t bytes)
{
    CG_RETURN_ON(device, CG_DRIVER(cuMemcpyAsync, address_of(to), address_of(from), bytes, stream));
}

static cg_status
zero(cg_device *device, void *stream, void *memory, size_t bytes)
{
    CG_RETURN_ON(device, CG_DRIVER(cuMemsetD8Async, address_of(memory), 0, bytes, stream));
}

static cg_status
answer(CUresult result, const char *name, bool *done)
{
    *done = result == CUDA_SUCCESS;
    return result == CUDA_ERROR_NOT_READY ? CG_OK : cg_driver_check(result, name);
}

static cg_status
stream_new(cg_device *device, bool non_blocking, int priority, void **stream)
{
    const unsigned flags = non_blocking ? CU_STREAM_NON_BLOCKING : 0;

    CG_RETURN_ON(device,
                 CG_DRIVER(cuStreamCreateWithPriority, (CUstream *)stream, flags, priority));
}

static void
stream_free(cg_device *device, void *stream)
{
    cg_bindings_forget(stream);
    FREE_ON(device, cg_driver.cuStreamDestroy(stream));
}

static cg_status
stream_done(cg_device *device, void *stream, bool *done)
{
    CG_RETURN_ON(device, answer(cg_driver.cuStreamQuery(stream), "cuStreamQuery", done));
}

static cg_status
stream_wait(cg_device *device, void *stream)
{
    CG_RETURN_ON(device, CG_DRIVER(cuStreamSynchronize, stream));
}

static cg_status
stream_follow(cg_device *device, void *stream, void *event)
{
    CG_RETURN_ON(device, CG_DRIVER(cuStreamWaitEvent, stream, event, 0));
}

static cg_status
event_new(cg_device *device, bool timing, void **event)
{
    const unsigned flags = timing ? 0 : CU_EVENT_DISABLE_TIMING;

    CG_RETURN_ON(device, CG_DRIVER(cuEventCreate, (CUevent *)event, flags));
}

static void
event_free(cg_device *device, void *event)
{
    FREE_ON(device, cg_driver.cuEventDestroy(event));
}

static cg_status
event_record(cg_device *device, void *event, void *stream)
{
    CG_RETURN_ON(device, CG_DRIVER(cuEventRecord, event, stream));
}

static cg_status
event_done(cg_device *device, void *event, bool *done)
{
    CG_RETURN_ON(device, answer(cg_driver.cuEventQuery(event), "cuEventQuery", done));
}

static cg_status
event_wait(cg_device *device, void *event)
{
    CG_RETURN_ON(device, CG_DRIVER(cuEventSynchronize, event));
}

static cg_status
measure(void *start, void *end, double *milliseconds)
{
    float elapsed;

    CG_TRY(CG_DRIVER(cuEventElapsedTime, &elapsed, start, end));
    *milliseconds = elapsed;
    return CG_OK;
}

static cg_status
event_elapsed(cg_device *device, void *start, void *end, double *milliseconds)
{
    CG_RETURN_ON(device, measure(start, end, milliseconds));
}

static cg_status
load_function(const cg_text *image, const char *entry, void **module, void **function)
{
    CG_TRY(CG_DRIVER(cuModuleLoadData, (CUmodule *)module, image->data));
    const cg_status status = CG_DRIVER(cuModuleGetFunction, (CUfunction *)function, *module, entry);
    if (status != CG_OK)
        cg_driver.cuModuleUnload(*module);
    return status;
}

static cg_status
load(cg_device *device, const char *source, const cg_text *image, const char *entry, void **module,
     void **function)
{
    (void)source;
    CG_RETURN_ON(device, load_function(image, entry, module, function));
}

static void
unload(cg_device *device, void *module)
{
    FREE_ON(device, cg_driver.cuCtxSynchronize());
    FREE_ON(device, cg_driver.cuModuleUnload(module));
}

static const cg_backend backend = {
    .require = require,
    .alloc = device_alloc,
    .alloc_managed = managed_alloc,
    .free = device_free,
    .memory_info = memory_info,
    .finish = finish,
    .host_alloc = host_alloc,
    .host_free = host_free,
    .copy = copy,
    .zero = zero,
    .stream_new = stream_new,
    .stream_free = stream_free,
    .stream_done = stream_done,
    .stream_wait = stream_wait,
    .stream_follow = stream_follow,
    .event_new = event_new,
    .event_free = event_free,
    .event_record = event_record,
    .event_done = event_done,
    .event_wait = event_wait,
    .event_elapsed = event_elapsed,
    .identity = cg_nvrtc_identity,
    .compile = cg_nvrtc_compile,
    .load = load,
    .unload = unload,
    .launch = cg_cuda_launch_own,
    .chains = &cg_cuda_chains,
    .gemm = cg_cublas_gemm,
    .factor = cg_cusolver_factor,
    .fft = cg_cufft_transform,
    .conv = &cg_cudnn_conv,
    .rnn = &cg_cudnn_rnn,
};

cg_status
cg_cuda_describe(int ordinal, cg_device *device)
{
    int count, major, minor;
    CUdevice gpu;

    CG_TRY(cg_cuda_count(&count));
    if (ordinal < 0 || ordinal >= count)
        return cg_fail(CG_ERR_VALUE, "there is no device cuda:%d; the last GPU is cuda:%d", ordinal,
                       count - 1);
    *device = (cg_device){.backend = &backend, .ordinal = ordinal};
    snprintf(device->label, sizeof device->label, "cuda:%d", ordinal);
    CG_TRY(CG_DRIVER(cuDeviceGet, &gpu, ordinal));
    CG_TRY(CG_DRIVER(cuDeviceGetName, device->name, sizeof device->name, gpu));
    CG_TRY(CG_DRIVER(cuDeviceTotalMem, &device->total_bytes, gpu));
    CG_TRY(
        CG_DRIVER(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu));
    CG_TRY(
        CG_DRIVER(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu));
    CG_TRY(CG_DRIVER(cuDeviceGetAttribute, &device->processors,
                     CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu));
    /* Memory moves data on both edges of its clock. A card that does not tell is usable still. */
    int kilohertz, bits;
    if (CG_DRIVER(cuDeviceGetAttribute, &kilohertz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, gpu) ==
            CG_OK &&
        CG_DRIVER(cuDeviceGetAttribute, &bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, gpu) ==
            CG_OK)
        device->bandwidth = 2e3 * kilohertz * bits / 8;
    device->capability = 10 * major + minor;
    return CG_OK;
}

cg_status
cg_cuda_open(int ordinal, cg_device *device)
{
    CUdevice gpu;
    CUcontext context;

    CG_TRY(cg_cuda_describe(ordinal, device));
    CG_TRY(CG_DRIVER(cuDeviceGet, &gpu, ordinal));
    CG_TRY(CG_DRIVER(cuDevicePrimaryCtxRetain, &context, gpu));
    device->state = context;
    return CG_OK;
}
