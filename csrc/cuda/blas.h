/* cuBLAS. Private to csrc/cuda/; the entries are those of cg_backend. */
#ifndef CG_CUDA_BLAS_H
#define CG_CUDA_BLAS_H

#include "base/device.h"
#include "cuda/api.h"

cg_status cg_cublas_require(void);
cg_status cg_cublas_gemm(cg_device *device, void *stream, const cg_gemm *gemm);

/* The stream's handle, for as long as the GIL is held. Needs the device's context. */
cg_status cg_cublas_handle(const cg_device *device, void *stream, cublasHandle_t *handle);

/* The status for what the function `name` returned. */
cg_status cg_cublas_check(cublasStatus_t result, const char *name);

#endif
