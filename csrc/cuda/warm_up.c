/* The driver takes a tenth of a second or more to make a context, on one core. That hides the
 * loading of NVRTC, and the page faults of its first compile. */
#include "cuda/cuda.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/hooks.h"
#include "cuda/compiler.h"
#include "cuda/driver.h"

enum { PAGE_BYTES = 4096, COMPILER_HEAP_BYTES = 24 << 20 };

typedef struct opening {
    int ordinal;
    atomic_bool is_over;
} opening;

/* The context is never released, so cg_cuda_open finds it made; or it meets the same failure. */
static void *
make_context(void *job)
{
    opening *it = job;
    CUcontext context;
    CUdevice gpu;

    if (cg_driver.cuDeviceGet(&gpu, it->ordinal) == CUDA_SUCCESS)
        cg_driver.cuDevicePrimaryCtxRetain(&context, gpu);
    it->is_over = true;
    return NULL;
}

/* A compile would spend a fifteenth of its time on faults for memory that glibc takes from the
 * system and gives back. Once it has freed a mapped block, it keeps one of that size in its heap.
 */
static void
grow_heap(void)
{
    for (int turn = 0; turn < 2; turn++) {
        volatile char *block = malloc(COMPILER_HEAP_BYTES);

        for (int at = 0; block != NULL && at < (turn ? COMPILER_HEAP_BYTES : 1); at += PAGE_BYTES)
            block[at] = 0;
        free((char *)block);
    }
}

cg_status
cg_cuda_warm_up(int ordinal)
{
    opening job = {.ordinal = ordinal};
    cg_text image = {0};
    cg_device device;
    pthread_t thread;

    if (cg_cuda_describe(ordinal, &device) != CG_OK ||
        pthread_create(&thread, NULL, make_context, &job) != 0)
        return CG_OK;

    const cg_status status = cg_nvrtc_require();
    if (status == CG_OK && !job.is_over)
        grow_heap();
    if (status == CG_OK && !job.is_over)
        cg_nvrtc_compile(&device, "__global__ void nothing() {}", &image);
    cg_text_free(&image);
    pthread_join(thread, NULL);
    /* A program that launches no kernel needs no NVRTC, and any other hears of its lack later. */
    return status != CG_ERR_RAISED || cg_hooks.dismiss_error() ? CG_OK : status;
}
