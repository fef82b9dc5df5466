#include "jit/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/hooks.h"
#include "base/stats.h"
#include "jit/disk.h"
#include "jit/sources.h"
#include "runtime/headroom.h"
#include "runtime/trace.h"

enum { FIRST_BUCKETS = 256, SHORT_KEY_BYTES = 1024 };

struct cg_kernel {
    cg_kernel *next; /* In its bucket. */
    cg_device *device;
    void *function;
    char *entry;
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

uint64_t cg_blocks_launched, cg_kernel_era;

static inline uint64_t
mix(uint64_t hash, const char *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof word);
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

/* Four chains of multiplications run side by side. */
static uint64_t
hash_key(const char *key, size_t bytes)
{
    uint64_t chains[4] = {bytes, 1, 2, 3}, hash = 0;
    char tail[sizeof chains] = {0};

    for (; bytes >= sizeof chains; key += sizeof chains, bytes -= sizeof chains) {
        chains[0] = mix(chains[0], key);
        chains[1] = mix(chains[1], key + 8);
        chains[2] = mix(chains[2], key + 16);
        chains[3] = mix(chains[3], key + 24);
    }
    memcpy(tail, key, bytes);
    for (size_t i = 0; i < 4; i++) {
        chains[i] = mix(chains[i], tail + 8 * i);
        hash = mix(hash, (const char *)&chains[i]);
    }
    return hash;
}

static cg_kernel *
find(const table *kernels, const cg_device *device, const void *key, size_t key_bytes)
{
    if (kernels->count == 0)
        return NULL;

    const uint64_t hash = hash_key(key, key_bytes);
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

/* Runs without the GIL. */
static cg_status
load_or_compile(cg_kernel *kernel, const cg_text *source, const char *entry, const cg_digest *name,
                bool *compiled)
{
    cg_device *device = kernel->device;
    cg_text image = {0};
    cg_status status = CG_OK;

    if (!cg_disk_read(name, &image) ||
        device->backend->load(device, &image, entry, &kernel->function) != CG_OK) {
        cg_text_free(&image);
        *compiled = true;
        status = device->backend->compile(device, source->data, &image);
        if (status == CG_OK && image.failed)
            status = cg_fail_host_memory();
        if (status == CG_OK)
            status = device->backend->load(device, &image, entry, &kernel->function);
        if (status == CG_OK)
            cg_disk_write(name, &image);
    }
    cg_text_free(&image);
    return status;
}

/* Sets kernel->function. Releases the GIL. */
static cg_status
obtain_function(cg_kernel *kernel, const cg_text *source, const char *entry)
{
    cg_device *device = kernel->device;
    cg_digest name;
    bool compiled = false;

    CG_TRY(device->backend->require(device, CG_LIBRARY_COMPILER));
    CG_TRY(name_image(device, source, &name));
    /* Both read the environment, which Python changes under the GIL. */
    dump(source, entry, &name);
    CG_TRY(cg_cache_open());
    cg_make_headroom(device);

    cg_span *span = cg_tracing ? cg_span_open(CG_SPAN_COMPILE, entry, NULL, 0) : NULL;
    void *token = cg_hooks.release_gil();
    const cg_status status = load_or_compile(kernel, source, entry, &name, &compiled);
    cg_hooks.acquire_gil(token);
    cg_stats.compiles += compiled;
    if (span != NULL && !compiled)
        span->kind = CG_SPAN_LOAD;
    return cg_span_close(span, status);
}

static cg_status
build(table *kernels, cg_device *device, const void *key, size_t key_bytes, const char *source,
      const char *entry, const cg_kernel **kernel)
{
    cg_kernel *fresh = malloc(sizeof *fresh + key_bytes);
    char *own_entry = strdup(entry);
    cg_text expanded = {0};
    cg_status status;

    *kernel = NULL;
    if (fresh == NULL || own_entry == NULL) {
        status = cg_fail_host_memory();
        goto done;
    }
    *fresh =
        (cg_kernel){.device = device, .hash = hash_key(key, key_bytes), .key_bytes = key_bytes};
    memcpy(fresh->key, key, key_bytes);
    status = cg_source_expand(source, &expanded);
    if (status == CG_OK)
        status = obtain_function(fresh, &expanded, own_entry);
    if (status == CG_OK)
        status = make_room(kernels);
    if (status != CG_OK)
        goto done;

    /* Another thread may have built the same kernel meanwhile. */
    cg_kernel *filed = find(kernels, device, fresh->key, key_bytes);
    if (filed == NULL) {
        link_kernel(kernels, fresh);
        fresh->entry = own_entry;
        own_entry = NULL;
        filed = fresh;
        fresh = NULL;
    }
    filed->era = cg_kernel_era;
    *kernel = filed;

done:
    cg_text_free(&expanded);
    free(own_entry);
    free(fresh);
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
