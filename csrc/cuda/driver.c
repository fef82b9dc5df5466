#include "cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "cuda/cuda.h"

/* Later versions give some of these functions other parameters under the same names. */
enum { API_VERSION = 12000, LATER_API_VERSION = 12050 };

cg_driver_table cg_driver;

static struct {
    CG_DRIVER_ENTRIES(CG_AS_POINTER)
} entries;

static int gpu_count; /* 0 until the driver has started. */
static bool forked;

static cg_status
fail_for_fork(void)
{
    return cg_fail(CG_ERR_DEVICE,
                   "the GPU cannot be used in a process forked after CUDA had started; use the "
                   "'spawn' start method, as in multiprocessing.get_context('spawn')");
}

static cg_status
fail_for_no_driver(const char *reason)
{
    return cg_fail(CG_ERR_DEVICE,
                   "no NVIDIA driver was found (%s); to use a GPU, install driver 525 or later",
                   reason);
}

cg_status
cg_driver_fail(CUresult result, const char *name)
{
    const char *code = NULL, *meaning = NULL;

    cg_driver.cuGetErrorName(result, &code);
    cg_driver.cuGetErrorString(result, &meaning);
    return cg_fail(result == CUDA_ERROR_OUT_OF_MEMORY ? CG_ERR_MEMORY : CG_ERR_DEVICE,
                   "%s failed with %s (%d): %s", name, code != NULL ? code : "an unknown error",
                   result, meaning != NULL ? meaning : "the driver gives no reason");
}

cg_status
cg_cuda_driver_version(int *version)
{
    static const char *const symbols[] = {CG_DRIVER_ENTRIES(CG_AS_SYMBOL) NULL};

    if (entries.cuDriverGetVersion == NULL) {
        void *handle = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
        if (handle == NULL)
            return fail_for_no_driver(dlerror());
        /* An old driver has only the first of them, which is enough to say how old it is. */
        cg_library_bind(handle, symbols, &entries);
    }
    if (entries.cuDriverGetVersion == NULL || entries.cuDriverGetVersion(version) != CUDA_SUCCESS)
        return fail_for_no_driver("libcuda.so.1 is only a stub");
    return CG_OK;
}

static cg_status
bind_functions(void)
{
    static const char *const symbols[] = {CG_DRIVER_FUNCTIONS(CG_AS_SYMBOL) NULL};
    int version = 0;

    CG_TRY(cg_cuda_driver_version(&version));
    if (version < API_VERSION || entries.cuGetProcAddress_v2 == NULL)
        return cg_fail(CG_ERR_DEVICE,
                       "the NVIDIA driver supports only CUDA %d.%d and 12.0 is needed; install "
                       "driver 525 or later",
                       version / 1000, version % 1000 / 10);
    for (size_t i = 0; symbols[i] != NULL; i++) {
        void *address = NULL;
        entries.cuGetProcAddress_v2(symbols[i], &address, API_VERSION,
                                    CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL);
        if (address == NULL)
            return cg_fail(CG_ERR_DEVICE, "the NVIDIA driver lacks %s; reinstall the driver",
                           symbols[i]);
        memcpy((char *)&cg_driver + i * sizeof address, &address, sizeof address);
    }
#define AS_BINDING(result, name, ...)                                                      \
    entries.cuGetProcAddress_v2(#name, (void **)&cg_driver.name,                           \
                                version < LATER_API_VERSION ? version : LATER_API_VERSION, \
                                CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL);
    CG_DRIVER_LATER_FUNCTIONS(AS_BINDING)
    return CG_OK;
}

static void
note_fork(void)
{
    forked = true;
}

static cg_status
start(void)
{
    int count = 0;

    CG_TRY(bind_functions());
    const CUresult result = cg_driver.cuInit(0);
    if (result == CUDA_ERROR_STUB_LIBRARY)
        return fail_for_no_driver("libcuda.so.1 is only a stub");
    /* This is the driver's answer when another library had started it before a fork. */
    if (result == CUDA_ERROR_NOT_INITIALIZED) {
        note_fork();
        return fail_for_fork();
    }
    if (result == CUDA_SUCCESS)
        CG_TRY(CG_DRIVER(cuDeviceGetCount, &count));
    else if (result != CUDA_ERROR_NO_DEVICE)
        return cg_fail(cg_driver_fail(result, "cuInit"), "%s; check the driver with `nvidia-smi`",
                       cg_message());
    if (count == 0)
        return cg_fail(CG_ERR_DEVICE, "the NVIDIA driver sees no GPU; check `nvidia-smi` and "
                                      "CUDA_VISIBLE_DEVICES");
    pthread_atfork(NULL, NULL, note_fork);
    gpu_count = count;
    return CG_OK;
}

cg_status
cg_cuda_count(int *count)
{
    if (forked)
        return fail_for_fork();
    if (gpu_count == 0)
        CG_TRY(start());
    *count = gpu_count;
    return CG_OK;
}

bool
cg_cuda_lost_by_fork(void)
{
    return forked;
}

cg_status
cg_driver_enter(const cg_device *device, CUcontext *displaced)
{
    CUcontext current;

    *displaced = NULL;
    if (forked)
        return fail_for_fork();
    CG_TRY(CG_DRIVER(cuCtxGetCurrent, &current));
    if (current == device->state)
        return CG_OK;
    /* To CUDA's runtime, a thread with no context is on GPU 0, so that one may stay current. */
    *displaced = current == NULL && device->ordinal != 0 ? CG_NO_CONTEXT : current;
    return CG_DRIVER(cuCtxSetCurrent, device->state);
}
