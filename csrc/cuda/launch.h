/* The entries of cg_backend that launch our own kernels, alone or as a graph. */
#ifndef CG_CUDA_LAUNCH_H
#define CG_CUDA_LAUNCH_H

#include "base/device.h"

cg_status cg_cuda_launch_own(cg_device *device, void *stream, void *function, cg_grid grid,
                             const void *params, size_t bytes);

extern const cg_chains cg_cuda_chains;

#endif
