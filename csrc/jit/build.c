/* Gets the kernels that are not in memory: loads them from the disk, and orders or compiles the
 * rest, side by side. jit/kernel.h declares the batches. */
#include "jit/build.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hooks.h"
#include "base/integers.h"
#include "base/stats.h"
#include "jit/disk.h"
#include "jit/sources.h"
#include "runtime/headroom.h"
#include "runtime/queue.h"
#include "runtime/thread_pool.h"
#include "runtime/trace.h"

enum {
    MOST_ORDERED = 2 * CG_THREAD_POOL_MOST, /* They compile in a moment, so Ctrl-C is answered. */
    /* NVRTC parses one source at a time, for 10 ms or more, and takes them in order of arrival. So
     * the heaviest job comes first, and each of the first few has this lead over the rest. */
    LEAD_NS = 1000 * 1000,
    LEADERS = 2,
};

static cg_list ordered = {&ordered, &ordered};

uint64_t cg_kernel_rounds;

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
static cg_status
dump(cg_device *device, const cg_text *source, const char *entry)
{
    const char *directory = getenv("CGPUARRAY_DUMP_DIR");
    char path[PATH_MAX];
    cg_digest name;

    if (directory == NULL || !cg_directory_make(directory))
        return CG_OK;
    CG_TRY(name_image(device, source, &name));
    if (cg_path_printf(path, "%s/%s-%.16s.cu", directory, entry, name.hex))
        cg_file_write(path, source->data, source->length);
    return CG_OK;
}

/* One kernel of a batch. */
typedef struct cg_batch_job {
    cg_kernel *kernel; /* Owned, with its entry, until it is filed. */
    const cg_kernel *filed;
    cg_text source, message;
    cg_status status;
    bool loads, compiles; /* What it may do. */
    bool missed;          /* The disk cache. */
    int64_t nanoseconds;
} job;

/* Runs without the GIL. */
static cg_status
load_or_compile(job *it, int place)
{
    cg_kernel *kernel = it->kernel;
    cg_device *device = kernel->device;
    cg_text image = {0};
    cg_status status = CG_OK;
    cg_digest name;

    CG_TRY(name_image(device, &it->source, &name));
    it->missed = !cg_disk_read(&name, &image) ||
                 (it->loads && device->backend->load(device, it->source.data, &image, kernel->entry,
                                                     &kernel->module, &kernel->function) != CG_OK);
    if (it->missed)
        kernel->function = NULL;
    if (it->missed && it->compiles) {
        cg_text_free(&image);
        if (place > 0 && place < cg_thread_pool_size())
            nanosleep(&(struct timespec){.tv_nsec = (long)cg_min(place, LEADERS) * LEAD_NS}, NULL);
        status = device->backend->compile(device, it->source.data, &image);
        if (status == CG_OK && image.failed)
            status = cg_fail_host_memory();
        if (status == CG_OK)
            status = device->backend->load(device, it->source.data, &image, kernel->entry,
                                           &kernel->module, &kernel->function);
        if (status == CG_OK)
            cg_disk_write(&name, &image);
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

        it->status = load_or_compile(it, i);
        it->nanoseconds = cg_now() - start + 1;
        if (it->status != CG_OK)
            cg_text_printf(&it->message, "%s", cg_message());
    }
}

/* Adds a job with no source yet. `model` lacks its key, and its entry is borrowed. */
static cg_status
add_job(cg_batch *batch, const cg_kernel *model, const void *key)
{
    job *jobs = realloc(batch->jobs, (size_t)(batch->count + 1) * sizeof *jobs);

    if (jobs == NULL)
        return cg_fail_host_memory();
    batch->jobs = jobs;

    cg_kernel *kernel = malloc(sizeof *kernel + model->key_bytes);
    if (kernel == NULL)
        return cg_fail_host_memory();
    jobs[batch->count++] = (job){.kernel = kernel, .loads = true, .compiles = true};
    *kernel = (cg_kernel){.device = batch->device,
                          .entry = strdup(model->entry),
                          .batched = model->batched,
                          .from_file = model->from_file,
                          .weight = model->weight,
                          .key_bytes = model->key_bytes};
    cg_list_init(&kernel->order);
    memcpy(kernel->key, key, model->key_bytes);
    return kernel->entry != NULL ? CG_OK : cg_fail_host_memory();
}

static cg_status
add_source(cg_batch *batch, const cg_kernel *model, const void *key, const char *source)
{
    CG_TRY(add_job(batch, model, key));
    return cg_source_expand(source, &batch->jobs[batch->count - 1].source);
}

cg_status
cg_batch_add(cg_batch *batch, const void *key, size_t key_bytes, const char *source,
             const char *entry, int weight)
{
    const cg_kernel model = {
        .entry = (char *)entry, .batched = true, .weight = weight, .key_bytes = key_bytes};

    return add_source(batch, &model, key, source);
}

static cg_builder build_ordered;

static cg_status
file_kernel(job *it)
{
    cg_kernel *fresh = it->kernel;

    if (it->status != CG_OK)
        return it->message.failed ? cg_fail_host_memory()
                                  : cg_fail(it->status, "%s", it->message.data);

    /* It may be on order, or another thread may have built it meanwhile. */
    const bool is_loaded = fresh->function != NULL;
    cg_kernel *filed;
    CG_TRY(cg_kernel_file(fresh, &filed));
    if (filed == fresh) {
        it->kernel = NULL;
    } else if (filed->function == NULL) {
        filed->module = fresh->module;
        filed->function = fresh->function;
        fresh->function = NULL;
    }
    if (is_loaded) {
        cg_list_remove(&filed->order);
        cg_text_free(&filed->source);
    } else if (cg_list_empty(&filed->order)) {
        cg_text_free(&filed->source);
        filed->source = it->source;
        it->source = (cg_text){0};
        cg_list_append(&ordered, &filed->order);
        cg_queue_await(filed->device, build_ordered);
    }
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
            cg_span_open(it->missed ? CG_SPAN_COMPILE : CG_SPAN_LOAD, it->kernel->entry, NULL, 0);

        if (span != NULL)
            span->start -= (int64_t)(passed * (double)it->nanoseconds / total);
        cg_span_close(span, it->status);
    }
}

static int
heaviest_first(const void *left, const void *right)
{
    return ((const job *)right)->kernel->weight - ((const job *)left)->kernel->weight;
}

static cg_status
run_jobs(cg_batch *batch, bool keeps_gil)
{
    cg_status status = CG_OK;

    qsort(batch->jobs, (size_t)batch->count, sizeof(job), heaviest_first);

    const bool traced = cg_tracing;
    const int64_t start = cg_now();
    void *token = keeps_gil ? NULL : cg_hooks.release_gil();
    cg_thread_pool_run(work_through, batch, (int)cg_min(batch->count, cg_thread_pool_size()));
    if (!keeps_gil)
        cg_hooks.acquire_gil(token);
    if (traced && cg_tracing)
        log_jobs(batch, start);
    cg_kernel_rounds += batch->jobs[0].compiles;
    for (int i = batch->count - 1; i >= 0; i--) {
        const cg_status filed = file_kernel(&batch->jobs[i]);

        status = filed != CG_OK ? filed : status;
    }
    return status;
}

static int
count_ordered(const cg_device *device)
{
    int count = 0;

    CG_LIST_EACH(link, &ordered)
        count += CG_LIST_ITEM(link, cg_kernel, order)->device == device;
    return count;
}

static cg_status
add_kernel(cg_batch *batch, const cg_kernel *kernel)
{
    CG_TRY(add_job(batch, kernel, kernel->key));

    cg_text *source = &batch->jobs[batch->count - 1].source;
    cg_text_append(source, kernel->source.data, kernel->source.length);
    return source->failed ? cg_fail_host_memory() : CG_OK;
}

/* They stay on order until they are filed, so another thread that needs them builds them too. After
 * a failure, each that is left is built by its launch. */
static bool
build_ordered(cg_device *device, bool keeps_gil)
{
    cg_batch batch = {.device = device};
    cg_status status = CG_OK;

    CG_LIST_EACH(link, &ordered) {
        const cg_kernel *kernel = CG_LIST_ITEM(link, cg_kernel, order);

        if (kernel->device == device && status == CG_OK)
            status = add_kernel(&batch, kernel);
    }
    if (status == CG_OK && batch.count > 0)
        status = run_jobs(&batch, keeps_gil);
    cg_batch_free(&batch);
    for (cg_list *link = ordered.next, *next; status != CG_OK && link != &ordered; link = next) {
        next = link->next;
        if (CG_LIST_ITEM(link, cg_kernel, order)->device == device)
            cg_list_remove(link);
    }
    return count_ordered(device) > 0;
}

cg_status
cg_build_again(const cg_kernel *kernel)
{
    cg_batch batch = {.device = kernel->device};
    cg_status status = add_kernel(&batch, kernel);

    if (status == CG_OK)
        status = run_jobs(&batch, true);
    cg_batch_free(&batch);
    return status;
}

/* With `may_order`, those that are not on the disk are left for the launch queue to ask for. */
static cg_status
build_batch(cg_batch *batch, bool may_order)
{
    cg_device *device = batch->device;

    if (batch->count == 0)
        return CG_OK;
    CG_TRY(device->backend->require(device, CG_LIBRARY_COMPILER));
    CG_TRY(cg_cache_open());

    cg_stream *stream;
    CG_TRY(cg_stream_on(device, &stream));
    const bool is_short = cg_has_less_than(device, CG_HEADROOM);
    const bool compiles = !may_order || is_short || !cg_queue_takes(stream);
    if (is_short)
        cg_make_headroom(device);
    for (job *it = batch->jobs; it < batch->jobs + batch->count; it++) {
        it->compiles = compiles;
        it->loads = compiles || cg_kernel_era == 0;
        /* This and the cache read the environment, which Python changes under the GIL. */
        CG_TRY(dump(device, &it->source, it->kernel->entry));
    }

    const cg_status status = run_jobs(batch, false);
    for (int i = 0; i < batch->count; i++)
        cg_stats.compiles += batch->jobs[i].missed;
    CG_TRY(status);
    return count_ordered(device) >= MOST_ORDERED ? cg_queue_flush(device) : CG_OK;
}

cg_status
cg_batch_build(cg_batch *batch)
{
    return build_batch(batch, true);
}

void
cg_batch_free(cg_batch *batch)
{
    for (int i = 0; i < batch->count; i++) {
        job *it = &batch->jobs[i];

        /* A GPU keeps a second copy, since unloading would wait for all its work. */
        if (it->kernel != NULL && it->kernel->function != NULL && batch->device->is_host)
            batch->device->backend->unload(batch->device, it->kernel->module);
        if (it->kernel != NULL)
            free(it->kernel->entry);
        free(it->kernel);
        cg_text_free(&it->source);
        cg_text_free(&it->message);
    }
    free(batch->jobs);
}

cg_status
cg_build_one(cg_device *device, const cg_kernel *model, const void *key, const char *source,
             bool may_order, const cg_kernel **kernel)
{
    cg_batch batch = {.device = device};
    cg_status status = add_source(&batch, model, key, source);

    if (status == CG_OK)
        status = build_batch(&batch, may_order);
    *kernel = status == CG_OK ? batch.jobs[0].filed : NULL;
    cg_batch_free(&batch);
    return status;
}
