/* The kernels under kernels/, which do not fuse. Callers hold the GIL. */
#ifndef CG_OPS_PLAIN_H
#define CG_OPS_PLAIN_H

#include "jit/kernel.h"

/* As cg_kernel_from_file, for a kernel that is sure to compile, and so may be ordered. */
static inline cg_status
cg_plain_kernel(cg_device *device, const char *file, const char *entry, const char *defines,
                const cg_kernel **kernel)
{
    return cg_kernel_from_file(device, file, entry, defines, true, kernel);
}

#endif
