/* From source to a loaded kernel, through the caches in memory and on disk.
 * Callers hold the GIL. Kernels live until the process ends, except those of batches.
 *
 * A kernel that is in neither cache may be only *on order*. It can be launched all the same, and is
 * compiled when the launch queue is flushed: see runtime/queue.h. A source that could be refused
 * must not be ordered, since its error would come late. */
#ifndef CG_JIT_KERNEL_H
#define CG_JIT_KERNEL_H

#include <stdatomic.h>

#include "runtime/stream.h"

typedef struct cg_kernel cg_kernel;

/* Looks in memory for the kernel with this key, which is any bytes that decide its source.
 * NULL on a miss. */
const cg_kernel *cg_kernel_find(const cg_device *device, const void *key, size_t key_bytes);

/* Loads the kernel `entry` from the disk cache, or compiles it, and files it under `key`.
 * `source` may include the files under kernels/ and templates/ by their paths from the project's
 * root. Releases the GIL, after it has copied all that it needs from its arguments. */
cg_status cg_kernel_build(cg_device *device, const void *key, size_t key_bytes, const char *source,
                          const char *entry, const cg_kernel **kernel);

/* Kernels that are loaded side by side, or else ordered. Start from {.device = device}, and free it
 * in any case. */
typedef struct cg_batch {
    cg_device *device;
    int count;
    atomic_int next;
    struct cg_batch_job *jobs;
} cg_batch;

/* Copies its arguments, which are those of cg_kernel_build. `weight` is a guess at the number of
 * its instructions. Keeps the GIL. */
cg_status cg_batch_add(cg_batch *batch, const void *key, size_t key_bytes, const char *source,
                       const char *entry, int weight);
cg_status cg_batch_build(cg_batch *batch);
void cg_batch_free(cg_batch *batch);

/* A program can ask batches for ever more kernels. When it has too many, all of those are unloaded,
 * and the ones still in use come back from the disk. Tests lower the limit. */
extern int64_t cg_most_batched_kernels;
bool cg_kernels_are_too_many(void);
void cg_kernels_unload(void);

/* The kernel in `file` (as "kernels/movement/join.cu"), after the lines in `defines`. It may
 * release the GIL, so call it before cg_fuse_claim, and with no plan that could go stale. */
cg_status cg_kernel_from_file(cg_device *device, const char *file, const char *entry,
                              const char *defines, bool may_order, const cg_kernel **kernel);

/* Tests advance this, after which each kernel misses in memory once more. From then on even
 * those on the disk are ordered, so that a warm cache tests the launch queue too. */
extern uint64_t cg_kernel_era;

/* How often the program has waited for kernels to be built. */
extern uint64_t cg_kernel_rounds;

/* By all kernels so far: a rough measure of the work that devices were given. */
extern uint64_t cg_blocks_launched;

/* The device's handle, once the launch queue is idle; or NULL if its order has failed. */
void *cg_kernel_function(const cg_kernel *kernel);

/* Queues the kernel and counts the launch. Keeps the GIL. */
cg_status cg_kernel_launch(const cg_kernel *kernel, cg_stream *stream, cg_grid grid,
                           const void *params, size_t bytes);

#endif
