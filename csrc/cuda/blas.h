/* cuBLAS. Private to csrc/cuda/; the entries are those of cg_backend. */
#ifndef CG_CUDA_BLAS_H
#define CG_CUDA_BLAS_H

#include "base/device.h"

cg_status cg_cublas_require(void);
cg_status cg_cublas_gemm(cg_device *device, void *stream, const cg_gemm *gemm);

/* Lets another stream have the handle of one that is idle and about to be freed. Any thread. */
void cg_cublas_forget(void *stream);

#endif
