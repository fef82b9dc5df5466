#include "cpu/kernel.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/integers.h"
#include "cpu/compiler.h"
#include "cpu/workers.h"

enum {
    PATIENCE_MILLISECONDS = 200, /* About what it takes to optimize a kernel. */
    /* A long launch runs in slices, between which its kernel can be replaced. */
    MOST_SLICES = 16,
    LEAST_BLOCKS = 256, /* Of a slice, for each core. */
};

typedef struct kernel {
    cg_cpu_entry *_Atomic entry;
    _Atomic int64_t patience; /* Nanoseconds that the quick build may still run. */
    _Atomic bool is_final;
    void *quick, *optimized; /* Their libraries. */
    const char *source;
    char name[]; /* The source follows it. */
} kernel;

cg_status
cg_cpu_compile(cg_device *device, const char *source, cg_text *image)
{
    (void)device;
    return cg_cpu_build(source, false, image);
}

static int64_t
first_patience(void)
{
    const char *given = getenv("CGPUARRAY_CPU_OPTIMIZE_MS");
    const int64_t milliseconds =
        given != NULL && *given != '\0' ? strtoll(given, NULL, 10) : PATIENCE_MILLISECONDS;

    return cg_clamp(milliseconds, 0, INT32_MAX) * 1000 * 1000;
}

cg_status
cg_cpu_load(cg_device *device, const char *source, const cg_text *image, const char *entry,
            void **module, void **function)
{
    kernel *it = calloc(1, sizeof *it + strlen(entry) + 1 + strlen(source) + 1);
    void *found;

    (void)device;
    if (it == NULL)
        return cg_fail_host_memory();

    const cg_status status = cg_cpu_load_library(image, entry, &it->quick, &found);
    if (status != CG_OK) {
        free(it);
        return status;
    }
    it->source = memcpy(stpcpy(it->name, entry) + 1, source, strlen(source) + 1);
    it->entry = (cg_cpu_entry *)found;
    it->patience = first_patience();
    *module = *function = it;
    return CG_OK;
}

void
cg_cpu_unload(cg_device *device, void *module)
{
    kernel *it = module;

    (void)device;
    dlclose(it->quick);
    if (it->optimized != NULL)
        dlclose(it->optimized);
    free(it);
}

/* If this fails, the quick build goes on serving. */
static void
optimize(kernel *it)
{
    cg_text library = {0};
    void *found;

    if (cg_cpu_build(it->source, true, &library) == CG_OK && !library.failed &&
        cg_cpu_load_library(&library, it->name, &it->optimized, &found) == CG_OK)
        it->entry = (cg_cpu_entry *)found;
    cg_text_free(&library);
}

cg_status
cg_cpu_run(void *function, cg_grid grid, const void *params, int cores)
{
    kernel *it = function;
    const int64_t slice = cg_max((int64_t)LEAST_BLOCKS * cores, grid.blocks / MOST_SLICES);

    for (int64_t first = 0, end; first < grid.blocks; first = end) {
        if (it->patience <= 0 && !atomic_exchange(&it->is_final, true))
            optimize(it);

        const cg_cpu_launch launch = {it->entry, params, grid};
        const int64_t start = cg_now();
        end = it->is_final || first + 2 * slice > grid.blocks ? grid.blocks : first + slice;
        CG_TRY(cg_workers_run(&launch, first, end, cores));
        it->patience -= cg_now() - start;
    }
    return CG_OK;
}
