/* The host's kernels. Most run for less time than they take to compile, so each is first built
 * quickly. One that has run for long is built again, optimized, and computes the same bits. */
#ifndef CG_CPU_KERNEL_H
#define CG_CPU_KERNEL_H

#include "base/device.h"

/* The entries of cg_backend with these names. */
cg_status cg_cpu_compile(cg_device *device, const char *source, cg_text *image);
cg_status cg_cpu_load(cg_device *device, const char *source, const cg_text *image,
                      const char *entry, void **module, void **function);
void cg_cpu_unload(cg_device *device, void *module);

/* Runs every block, on at most `cores` threads. Any thread. */
cg_status cg_cpu_run(void *function, cg_grid grid, const void *params, int cores);

#endif
