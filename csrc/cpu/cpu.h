/* The `cpu` device: the same kernels, compiled by the host's C compiler. */
#ifndef CG_CPU_CPU_H
#define CG_CPU_CPU_H

#include "base/device.h"

/* Fills in `device`, all but its `runtime`. Needs no compiler yet. */
cg_status cg_cpu_open(cg_device *device);

/* Adds the path of the C compiler that kernels would be built with. The error says how to get
 * one. */
cg_status cg_cpu_compiler(cg_text *path);

#endif
