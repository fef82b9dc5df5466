/* Builds kernels as shared objects with the host's C compiler, and loads them. */
#ifndef CG_CPU_COMPILER_H
#define CG_CPU_COMPILER_H

#include "base/device.h"

/* Finds the compiler, if that is still to do. Needs the GIL. */
cg_status cg_cpu_find_compiler(void);

/* The entry of cg_backend with this name. */
void cg_cpu_identity(cg_device *device, cg_text *text);

/* Gives the bytes of a shared object. Any thread. */
cg_status cg_cpu_build(const char *source, bool optimized, cg_text *library);

/* Loads those bytes, and finds the function `name` in them. The caller passes `module` to dlclose.
 * Any thread. */
cg_status cg_cpu_load_library(const cg_text *library, const char *name, void **module,
                              void **function);

#endif
