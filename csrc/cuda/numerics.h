/* cuSOLVER and cuFFT. Private to csrc/cuda/; the entries are those of cg_backend. */
#ifndef CG_CUDA_NUMERICS_H
#define CG_CUDA_NUMERICS_H

#include "base/device.h"

cg_status cg_cusolver_require(void);
cg_status cg_cusolver_factor(cg_device *device, void *stream, const cg_factoring *job);

cg_status cg_cufft_require(void);
cg_status cg_cufft_transform(cg_device *device, void *stream, const cg_fft *fft);

#endif
