/* The device interface: one table of functions, filled by csrc/cuda/ and by csrc/cpu/.
 *
 * Unless an entry says otherwise it is called with the GIL, and neither releases it nor runs
 * Python code. Entries marked "any thread" may also be called without it. Streams and events are
 * the device's own handles; a NULL stream is its default stream. */
#ifndef CG_BASE_DEVICE_H
#define CG_BASE_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/numerics.h"
#include "base/status.h"
#include "base/text.h"

typedef struct cg_device cg_device;

typedef struct cg_grid {
    uint32_t blocks;  /* 1 to 2^31 - 1. Grids and blocks have one dimension. */
    uint32_t threads; /* A multiple of 32, up to 1024. */
} cg_grid;

typedef struct cg_kernel_call {
    void *function;
    cg_grid grid;
    void *params;
    size_t bytes;
    bool changed; /* Since its chain last saw it. */
} cg_kernel_call;

/* A chain is a row of kernels that are queued by one call: on a GPU, a CUDA graph. It keeps its own
 * copy of their parameters. */
typedef struct cg_chains {
    cg_status (*make)(cg_device *device, const cg_kernel_call *calls, int count, void **chain);
    /* Takes the parameters that have changed. On failure it has queued nothing. */
    cg_status (*launch)(cg_device *device, void *stream, void *chain, const cg_kernel_call *calls,
                        int count);
    void (*free)(cg_device *device, void *chain);
} cg_chains;

typedef enum cg_gemm_type {
    CG_GEMM_F16, /* Both halves accumulate in float32 and round once. */
    CG_GEMM_BF16,
    CG_GEMM_F32,
    CG_GEMM_F64,
    CG_GEMM_C64,
    CG_GEMM_C128,
} cg_gemm_type;

/* A stack of row-major matrices; `transposed` says that each is stored column-major instead.
 * Distances are in elements. */
typedef struct cg_gemm_matrix {
    void *data;
    int64_t leading, batch_stride;
    bool transposed;
} cg_gemm_matrix;

/* c[i] (m by n, never transposed) = a[i] (m by k) @ b[i] (k by n). No size is zero. */
typedef struct cg_gemm {
    cg_gemm_type type;
    int64_t m, n, k, batch;
    cg_gemm_matrix a, b, c;
} cg_gemm;

typedef enum cg_library {
    CG_LIBRARY_COMPILER,
    CG_LIBRARY_BLAS,
    CG_LIBRARY_SOLVER,
    CG_LIBRARY_FFT,
    CG_LIBRARY_DNN,
} cg_library;

typedef struct cg_backend {
    /* Makes a library ready for the entries that need it; cheap once it is. The first call may
     * run Python code and release the GIL. */
    cg_status (*require)(cg_device *device, cg_library library);

    /* Device memory, aligned to 256 bytes. A refusal is CG_ERR_MEMORY. Freeing waits for work
     * that may still use the memory. */
    cg_status (*alloc)(cg_device *device, size_t bytes, void **memory);
    /* The same, paged between the host and the device. NULL where they share their memory. */
    cg_status (*alloc_managed)(cg_device *device, size_t bytes, void **memory);
    void (*free)(cg_device *device, void *memory);
    cg_status (*memory_info)(cg_device *device, size_t *available, size_t *total);

    /* Blocks the host until every stream is idle, other libraries' too. Any thread. */
    cg_status (*finish)(cg_device *device);

    /* Pinned host memory, which kernels reach at the same address. Any thread. */
    cg_status (*host_alloc)(cg_device *device, size_t bytes, void **memory);
    void (*host_free)(cg_device *device, void *memory);

    /* Queued on `stream`. Either side of a copy may be on the host. Any thread. */
    cg_status (*copy)(cg_device *device, void *stream, void *to, const void *from, size_t bytes);
    cg_status (*zero)(cg_device *device, void *stream, void *memory, size_t bytes);

    /* Any thread. */
    cg_status (*stream_new)(cg_device *device, bool non_blocking, int priority, void **stream);
    void (*stream_free)(cg_device *device, void *stream);
    cg_status (*stream_done)(cg_device *device, void *stream, bool *done);
    cg_status (*stream_wait)(cg_device *device, void *stream); /* Blocks the host. */
    cg_status (*stream_follow)(cg_device *device, void *stream, void *event);

    /* Any thread. */
    cg_status (*event_new)(cg_device *device, bool timing, void **event);
    void (*event_free)(cg_device *device, void *event);
    cg_status (*event_record)(cg_device *device, void *event, void *stream);
    cg_status (*event_done)(cg_device *device, void *event, bool *done);
    cg_status (*event_wait)(cg_device *device, void *event); /* Blocks the host. */
    cg_status (*event_elapsed)(cg_device *device, void *start, void *end, double *milliseconds);

    /* These three need CG_LIBRARY_COMPILER. Any thread.
     * `identity` adds all that decides the image besides the source: compiler, options, target.
     * `compile` turns a source that includes nothing into an image that can be kept on disk.
     * `load` gives a function, which lasts until its module is unloaded. It gets the source too,
     * so that a device can compile it again, better. */
    void (*identity)(cg_device *device, cg_text *text);
    cg_status (*compile)(cg_device *device, const char *source, cg_text *image);
    cg_status (*load)(cg_device *device, const char *source, const cg_text *image,
                      const char *entry, void **module, void **function);
    /* Waits for the work that may still use it. */
    void (*unload)(cg_device *device, void *module);

    /* Queues a kernel, whose only parameter is the struct at `params` (at most 4096 bytes). */
    cg_status (*launch)(cg_device *device, void *stream, void *function, cg_grid grid,
                        const void *params, size_t bytes);
    const cg_chains *chains;

    /* Needs CG_LIBRARY_BLAS. On the host it runs Python code. Elsewhere a batch of 0 only makes the
     * library ready for this stream. */
    cg_status (*gemm)(cg_device *device, void *stream, const cg_gemm *gemm);

    /* Needs CG_LIBRARY_SOLVER. May run Python code, and release the GIL before it queues work. */
    cg_status (*factor)(cg_device *device, void *stream, const cg_factoring *job);

    /* Needs CG_LIBRARY_FFT. On the host it runs Python code. Elsewhere a NULL `out` only makes the
     * plan, and asks for its workspace. */
    cg_status (*fft)(cg_device *device, void *stream, const cg_fft *fft);

    /* See base/conv.h. NULL if the device has no such library. */
    const struct cg_conv_library *conv;
    const struct cg_rnn_library *rnn; /* Likewise: see base/rnn.h. */
} cg_backend;

/* Opened once, and never closed. */
struct cg_device {
    const cg_backend *backend;
    bool is_host;   /* Its memory is the host's, and its work is over when a call returns. */
    int ordinal;    /* Among the devices of its backend. */
    char label[16]; /* "cpu" or "cuda:0" */
    char name[128];
    int capability; /* 90 for sm_90; 0 on the host. */
    int processors; /* Multiprocessors, or cores. */
    size_t total_bytes;
    double bandwidth; /* The rated peak of its memory, in bytes a second; 0 if unknown. */
    void *state;      /* The backend's own. */
    struct cg_device_runtime *runtime; /* Belongs to csrc/runtime/. */
};

#endif
