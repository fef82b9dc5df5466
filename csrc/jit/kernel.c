#include "jit/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/hooks.h"
#include "base/integers.h"
#include "base/stats.h"
#include "jit/disk.h"
#include "jit/sources.h"
#include "runtime/headroom.h"
#include "runtime/thread_pool.h"
#include "runtime/trace.h"

enum { FIRST_BUCKETS = 256, SHORT_KEY_BYTES = 1024 };

struct cg_kernel {
    cg_kernel *next; /* In its bucket. */
    cg_device *device;
    void *module, *function;
    char *entry;
    bool batched;
    uint64_t hash, era;
    size_t key_bytes;
    char key[];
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

static cg_status
name_image(cg_device *device, const cg_text *source, cg_digest *name)
{
    cg_text all = {0};

    device->backend->identity(device, &all);
    cg_text_append(&all, "", 1);
    cg_text_append(&all, source->data, source->length);
    const bool failed = all.failed;
    if (!failed)
        *name = cg_digest_of(all.data, all.length);
    cg_text_free(&all);
    return failed ? cg_fail_host_memory() : CG_OK;
}

/* Saves the source for tests and debugging, if CGPUARRAY_DUMP_DIR asks for it. */
static void
dump(const cg_text *source, const char *entry, const cg_digest *name)
{
    const char *directory = getenv("CGPUARRAY_DUMP_DIR");
    char path[PATH_MAX];

    if (directory != NULL && cg_directory_make(directory) &&
        cg_path_printf(path, "%s/%s-%.16s.cu", directory, entry, name->hex))
        cg_file_write(path, source->data, source->length);
}

/* One kernel of a batch. */
typedef struct cg_batch_job {
    cg_kernel *kernel; /* Owned, with its entry, until it is filed. */
    const cg_kernel *filed;
    cg_text source, message;
    cg_digest name;
    cg_status status;
    bool compiled;
    int64_t nanoseconds;
} job;

/* Runs without the GIL. */
static cg_status
load_or_compile(job *it)
{
    cg_kernel *kernel = it->kernel;
    cg_device *device = kernel->device;
    cg_text image = {0};
    cg_status status = CG_OK;

    if (!cg_disk_read(&it->name, &image) ||
        device->backend->load(device, &image, kernel->entry, &kernel->module, &kernel->function) !=
            CG_OK) {
        cg_text_free(&image);
        it->compiled = true;
        status = device->backend->compile(device, it->source.data, &image);
        if (status == CG_OK && image.failed)
            status = cg_fail_host_memory();
        if (status == CG_OK)
            status = device->backend->load(device, &image, kernel->entry, &kernel->module,
                                           &kernel->function);
        if (status == CG_OK)
            cg_disk_write(&it->name, &image);
    }
    cg_text_free(&image);
    return status;
}

static void
work_through(void *supply, int lane)
{
    cg_batch *batch = supply;

    (void)lane;
    for (int i; (i = batch->next++) < batch->count;) {
        job *it = &batch->jobs[i];
        const int64_t start = cg_now();

        it->status = load_or_compile(it);
        it->nanoseconds = cg_now() - start + 1;
        if (it->status != CG_OK)
            cg_text_printf(&it->message, "%s", cg_message());
    }
}

cg_status
cg_batch_add(cg_batch *batch, const void *key, size_t key_bytes, const char *source,
             const char *entry)
{
    job *jobs = realloc(batch->jobs, (size_t)(batch->count + 1) * sizeof *jobs);

    if (jobs == NULL)
        return cg_fail_host_memory();
    batch->jobs = jobs;

    job *it = &jobs[batch->count];
    *it = (job){.kernel = malloc(sizeof(cg_kernel) + key_bytes)};
    if (it->kernel == NULL)
        return cg_fail_host_memory();
    batch->count++;
    *it->kernel = (cg_kernel){.device = batch->device,
                              .entry = strdup(entry),
                              .hash = cg_hash_bytes(0, key, key_bytes),
                              .key_bytes = key_bytes};
    memcpy(it->kernel->key, key, key_bytes);
    return it->kernel->entry != NULL ? cg_source_expand(source, &it->source)
                                     : cg_fail_host_memory();
}

static cg_status
file_kernel(table *kernels, job *it)
{
    cg_kernel *fresh = it->kernel;

    if (it->status != CG_OK)
        return it->message.failed ? cg_fail_host_memory()
                                  : cg_fail(it->status, "%s", it->message.data);
    CG_TRY(make_room(kernels));

    /* Another thread may have built the same kernel meanwhile. */
    cg_kernel *filed = find(kernels, fresh->device, fresh->key, fresh->key_bytes);
    if (filed == NULL) {
        link_kernel(kernels, filed = fresh);
        it->kernel = NULL;
        batched_count += filed->batched;
    }
    filed->era = cg_kernel_era;
    it->filed = filed;
    return CG_OK;
}

/* Each gets a share of the time that has passed, so that a profile's times add up. */
static void
log_jobs(const cg_batch *batch, int64_t start)
{
    const double passed = (double)(cg_now() - start);
    double total = 0;

    for (int i = 0; i < batch->count; i++)
        total += (double)batch->jobs[i].nanoseconds;
    for (int i = 0; i < batch->count; i++) {
        const job *it = &batch->jobs[i];
        cg_span *span =
            cg_span_open(it->compiled ? CG_SPAN_COMPILE : CG_SPAN_LOAD, it->kernel->entry, NULL, 0);

        if (span != NULL)
            span->start -= (int64_t)(passed * (double)it->nanoseconds / total);
        cg_span_close(span, it->status);
    }
}

static cg_status
build_batch(table *kernels, cg_batch *batch)
{
    cg_device *device = batch->device;
    cg_status status = CG_OK;

    CG_TRY(device->backend->require(device, CG_LIBRARY_COMPILER));
    for (int i = 0; i < batch->count; i++) {
        job *it = &batch->jobs[i];

        CG_TRY(name_image(device, &it->source, &it->name));
        /* This and the cache read the environment, which Python changes under the GIL. */
        dump(&it->source, it->kernel->entry, &it->name);
    }
    CG_TRY(cg_cache_open());
    cg_make_headroom(device);

    const bool traced = cg_tracing;
    const int64_t start = cg_now();
    void *token = cg_hooks.release_gil();
    cg_thread_pool_run(work_through, batch, (int)cg_min(batch->count, cg_thread_pool_size()));
    cg_hooks.acquire_gil(token);
    if (traced && cg_tracing)
        log_jobs(batch, start);
    for (int i = batch->count - 1; i >= 0; i--) {
        const cg_status filed = file_kernel(kernels, &batch->jobs[i]);

        cg_stats.compiles += batch->jobs[i].compiled;
        status = filed != CG_OK ? filed : status;
    }
    return status;
}

cg_status
cg_batch_build(cg_batch *batch)
{
    for (int i = 0; i < batch->count; i++)
        batch->jobs[i].kernel->batched = true;
    return build_batch(&by_key, batch);
}

/* A profile keeps the kernels' names. */
bool
cg_kernels_are_too_many(void)
{
    return batched_count > cg_most_batched_kernels && !cg_tracing;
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
            kernel->device->backend->unload(kernel->device, kernel->module);
            free(kernel->entry);
            free(kernel);
        }
    }
    batched_count = 0;
}

void
cg_batch_free(cg_batch *batch)
{
    for (int i = 0; i < batch->count; i++) {
        job *it = &batch->jobs[i];

        if (it->kernel != NULL)
            free(it->kernel->entry);
        free(it->kernel);
        cg_text_free(&it->source);
        cg_text_free(&it->message);
    }
    free(batch->jobs);
}

static cg_status
build(table *kernels, cg_device *device, const void *key, size_t key_bytes, const char *source,
      const char *entry, const cg_kernel **kernel)
{
    cg_batch batch = {.device = device};
    cg_status status = cg_batch_add(&batch, key, key_bytes, source, entry);

    if (status == CG_OK)
        status = build_batch(kernels, &batch);
    *kernel = status == CG_OK ? batch.jobs[0].filed : NULL;
    cg_batch_free(&batch);
    return status;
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
    return build(&by_key, device, key, key_bytes, source, entry, kernel);
}

cg_status
cg_kernel_from_file(cg_device *device, const char *file, const char *entry, const char *defines,
                    const cg_kernel **kernel)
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
        cg_text source = {0};
        cg_text_printf(&source, "%s\n#include \"%s\"\n", defines, file);
        status = source.failed
                     ? cg_fail_host_memory()
                     : build(&by_file, device, key, key_bytes, source.data, entry, kernel);
        cg_text_free(&source);
        if (status == CG_OK)
            status = CG_RETRY;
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

cg_status
cg_kernel_launch(const cg_kernel *kernel, cg_stream *stream, cg_grid grid, const void *params,
                 size_t bytes)
{
    cg_device *device = kernel->device;
    cg_status status;

    CG_TRACE(
        status, CG_SPAN_LAUNCH, kernel->entry, stream, 0,
        device->backend->launch(device, stream->handle, kernel->function, grid, params, bytes));
    CG_TRY(status);
    cg_blocks_launched += grid.blocks;
    cg_stats.launches++;
    return CG_OK;
}
