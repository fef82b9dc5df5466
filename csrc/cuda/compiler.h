/* NVRTC. Private to csrc/cuda/; the entries are those of cg_backend. */
#ifndef CG_CUDA_COMPILER_H
#define CG_CUDA_COMPILER_H

#include "base/device.h"

cg_status cg_nvrtc_require(void);
void cg_nvrtc_identity(cg_device *device, cg_text *text);
cg_status cg_nvrtc_compile(cg_device *device, const char *source, cg_text *image);

#endif
