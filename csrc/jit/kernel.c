#include "jit/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/stats.h"
#include "jit/build.h"
#include "runtime/queue.h"
#include "runtime/trace.h"

enum {
    FIRST_BUCKETS = 256,
    SHORT_KEY_BYTES = 1024,
    MOST_PARAM_BYTES = 4096,
    WEIGHT_OF_A_FILE = 300,
};

typedef struct table {
    cg_kernel **buckets;
    size_t bucket_count, count; /* The first is a power of two, or 0. */
} table;

/* Two tables, because a caller's key may be any bytes, even those of a file's key. */
static table by_key, by_file;

static int64_t batched_count;

uint64_t cg_blocks_launched, cg_kernel_era;
int64_t cg_most_batched_kernels = 4096;

static cg_kernel *
find(const table *kernels, const cg_device *device, const void *key, size_t key_bytes)
{
    if (kernels->count == 0)
        return NULL;

    const uint64_t hash = cg_hash_bytes(0, key, key_bytes);
    cg_kernel *kernel = kernels->buckets[hash & (kernels->bucket_count - 1)];
    while (kernel != NULL &&
           (kernel->hash != hash || kernel->device != device || kernel->key_bytes != key_bytes ||
            memcmp(kernel->key, key, key_bytes) != 0))
        kernel = kernel->next;
    return kernel;
}

static const cg_kernel *
unless_forgotten(const cg_kernel *kernel)
{
    return kernel != NULL && kernel->era == cg_kernel_era ? kernel : NULL;
}

static void
link_kernel(table *kernels, cg_kernel *kernel)
{
    cg_kernel **bucket = &kernels->buckets[kernel->hash & (kernels->bucket_count - 1)];

    kernel->next = *bucket;
    *bucket = kernel;
    kernels->count++;
}

static cg_status
make_room(table *kernels)
{
    if (2 * kernels->count < kernels->bucket_count)
        return CG_OK;

    const size_t bucket_count = kernels->count == 0 ? FIRST_BUCKETS : 2 * kernels->bucket_count;
    table larger = {calloc(bucket_count, sizeof(cg_kernel *)), bucket_count, 0};
    if (larger.buckets == NULL)
        return cg_fail_host_memory();
    for (size_t i = 0; i < kernels->bucket_count; i++)
        for (cg_kernel *kernel = kernels->buckets[i], *next; kernel != NULL; kernel = next) {
            next = kernel->next;
            link_kernel(&larger, kernel);
        }
    free(kernels->buckets);
    *kernels = larger;
    return CG_OK;
}

cg_status
cg_kernel_file(cg_kernel *fresh, cg_kernel **filed)
{
    table *kernels = fresh->from_file ? &by_file : &by_key;

    CG_TRY(make_room(kernels));
    if ((*filed = find(kernels, fresh->device, fresh->key, fresh->key_bytes)) == NULL) {
        fresh->hash = cg_hash_bytes(0, fresh->key, fresh->key_bytes);
        link_kernel(kernels, *filed = fresh);
        batched_count += fresh->batched;
    }
    (*filed)->era = cg_kernel_era;
    return CG_OK;
}

/* A profile keeps the kernels' names, and a launch queue the kernels. */
bool
cg_kernels_are_too_many(void)
{
    return batched_count > cg_most_batched_kernels && !cg_tracing && cg_busy_queues == 0;
}

void
cg_kernels_unload(void)
{
    for (size_t i = 0; i < by_key.bucket_count; i++) {
        for (cg_kernel **place = &by_key.buckets[i], *kernel; (kernel = *place) != NULL;) {
            if (!kernel->batched) {
                place = &kernel->next;
                continue;
            }
            *place = kernel->next;
            by_key.count--;
            if (kernel->function != NULL)
                kernel->device->backend->unload(kernel->device, kernel->module);
            cg_text_free(&kernel->source);
            free(kernel->entry);
            free(kernel);
        }
    }
    batched_count = 0;
}

const cg_kernel *
cg_kernel_find(const cg_device *device, const void *key, size_t key_bytes)
{
    return unless_forgotten(find(&by_key, device, key, key_bytes));
}

cg_status
cg_kernel_build(cg_device *device, const void *key, size_t key_bytes, const char *source,
                const char *entry, const cg_kernel **kernel)
{
    const cg_kernel model = {.entry = (char *)entry, .key_bytes = key_bytes};

    return cg_build_one(device, &model, key, source, false, kernel);
}

cg_status
cg_kernel_from_file(cg_device *device, const char *file, const char *entry, const char *defines,
                    bool may_order, const cg_kernel **kernel)
{
    const size_t key_bytes = strlen(file) + 1 + strlen(entry) + 1 + strlen(defines) + 1;
    char short_key[SHORT_KEY_BYTES];
    char *key = key_bytes <= sizeof short_key ? short_key : malloc(key_bytes);
    cg_status status = CG_OK;

    *kernel = NULL;
    if (key == NULL)
        return cg_fail_host_memory();
    stpcpy(stpcpy(stpcpy(key, file) + 1, entry) + 1, defines);
    *kernel = unless_forgotten(find(&by_file, device, key, key_bytes));
    if (*kernel == NULL) {
        const cg_kernel model = {.entry = (char *)entry,
                                 .from_file = true,
                                 .weight = WEIGHT_OF_A_FILE,
                                 .key_bytes = key_bytes};
        cg_text source = {0};

        cg_text_printf(&source, "%s\n#include \"%s\"\n", defines, file);
        status = source.failed ? cg_fail_host_memory()
                               : cg_build_one(device, &model, key, source.data, may_order, kernel);
        cg_text_free(&source);
    }
    if (key != short_key)
        free(key);
    return status;
}

void *
cg_kernel_function(const cg_kernel *kernel)
{
    return kernel->function;
}

typedef struct launch {
    const cg_kernel *kernel;
    cg_grid grid;
    size_t bytes;
    char params[MOST_PARAM_BYTES];
} launch;

static cg_status
launch_queued(cg_stream *stream, const void *args)
{
    const launch *it = args;

    if (it->kernel->source.data != NULL)
        CG_TRY(cg_build_again(it->kernel));
    return stream->device->backend->launch(stream->device, stream->handle, it->kernel->function,
                                           it->grid, it->params, it->bytes);
}

static cg_status
launch_or_queue(const cg_kernel *kernel, cg_stream *stream, cg_grid grid, const void *params,
                size_t bytes)
{
    cg_device *device = kernel->device;

    if (!cg_queue_is_busy(device) && kernel->source.data == NULL)
        return device->backend->launch(device, stream->handle, kernel->function, grid, params,
                                       bytes);

    launch it = {.kernel = kernel, .grid = grid, .bytes = bytes};
    memcpy(it.params, params, bytes);
    return cg_queue_work(stream, launch_queued, &it, offsetof(launch, params) + bytes);
}

cg_status
cg_kernel_launch(const cg_kernel *kernel, cg_stream *stream, cg_grid grid, const void *params,
                 size_t bytes)
{
    cg_status status;

    CG_TRACE(status, CG_SPAN_LAUNCH, kernel->entry, stream, 0,
             launch_or_queue(kernel, stream, grid, params, bytes));
    CG_TRY(status);
    cg_blocks_launched += grid.blocks;
    cg_stats.launches++;
    return CG_OK;
}
