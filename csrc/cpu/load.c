#include "cpu/compiler.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "cpu/scratch.h"

/* Lazy binding would run the dynamic linker on a fiber's small stack. */
enum { OPEN_FLAGS = RTLD_NOW | RTLD_LOCAL };

/* Needs no disk, and works where temporary files may not be executed. NULL on failure. */
static void *
open_from_memory(const cg_text *image)
{
    static atomic_uint serial;
    char detour[2 * 32 + 1] = "", path[PATH_MAX];
    void *library = NULL;

    /* Given a path that it has seen, dlopen returns the old library, and the numbers of
     * descriptors repeat. So each path spells a serial number in steps that lead nowhere. */
    char *end = detour;
    for (unsigned bits = ++serial; bits != 0; bits >>= 1)
        end = stpcpy(end, bits & 1 ? "./" : "//");

    const int descriptor = memfd_create("cgpuarray-kernel", MFD_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    /* Not /proc/self, where a debugger would open a descriptor of its own. */
    char self[32] = "";
    if (readlink("/proc/self", self, sizeof self - 1) > 0 &&
        cg_descriptor_write(descriptor, image->data, image->length) &&
        cg_path_printf(path, "/proc/%s/%sfd/%d", self, detour, descriptor))
        library = dlopen(path, OPEN_FLAGS);
    close(descriptor);
    return library;
}

static cg_status
open_from_file(const cg_text *image, void **library)
{
    cg_scratch scratch;
    cg_status status = CG_OK;

    CG_TRY(cg_scratch_make(&scratch));
    if (!cg_file_write(scratch.library, image->data, image->length))
        status = cg_fail(CG_ERR_DEVICE, "cannot write %s: %s", scratch.library, strerror(errno));
    else if ((*library = dlopen(scratch.library, OPEN_FLAGS)) == NULL)
        status = cg_fail(CG_ERR_DEVICE, "cannot load a kernel: %s", dlerror());
    cg_scratch_remove(&scratch);
    return status;
}

cg_status
cg_cpu_load_library(const cg_text *library, const char *name, void **module, void **function)
{
    void *opened = open_from_memory(library);

    if (opened == NULL)
        CG_TRY(open_from_file(library, &opened));
    if ((*function = dlsym(opened, name)) == NULL) {
        dlclose(opened);
        return cg_fail(CG_ERR_DEVICE, "the compiled source has no kernel named %s", name);
    }
    *module = opened;
    return CG_OK;
}
