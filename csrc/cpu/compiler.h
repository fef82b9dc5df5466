/* Builds kernels as shared objects with the host's C compiler, and loads them. */
#ifndef CG_CPU_COMPILER_H
#define CG_CPU_COMPILER_H

#include "base/device.h"

/* Finds the compiler, if that is still to do. Needs the GIL. */
cg_status cg_cpu_find_compiler(void);

/* The entries of cg_backend with these names. */
void cg_cpu_identity(cg_device *device, cg_text *text);
cg_status cg_cpu_compile(cg_device *device, const char *source, cg_text *image);
cg_status cg_cpu_load(cg_device *device, const cg_text *image, const char *entry, void **module,
                      void **function);
void cg_cpu_unload(cg_device *device, void *module);

#endif
