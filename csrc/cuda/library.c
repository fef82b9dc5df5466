#include "cuda/library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/hooks.h"

const char *
cg_library_bind(void *handle, const char *const *symbols, void *functions)
{
    for (size_t i = 0; symbols[i] != NULL; i++) {
        void *address = dlsym(handle, symbols[i]);
        if (address == NULL)
            return symbols[i];
        memcpy((char *)functions + i * sizeof address, &address, sizeof address);
    }
    return NULL;
}

cg_status
cg_library_open(const char *name, const char *const *symbols, void *functions)
{
    void *handle;

    CG_TRY(cg_hooks.open_library(name, &handle));
    const char *missing = cg_library_bind(handle, symbols, functions);
    if (missing != NULL)
        return cg_fail(CG_ERR_DEVICE,
                       "NVIDIA's %s library lacks %s; install the one from CUDA 12 or later "
                       "(`python -m cgpuarray doctor` shows which file is in use)",
                       name, missing);
    return CG_OK;
}
