/* cuDNN's functions and handles. Private to csrc/cuda/. */
#ifndef CG_CUDA_DNN_H
#define CG_CUDA_DNN_H

#include "base/conv.h"
#include "base/rnn.h"
#include "cuda/dnn_api.h"
#include "cuda/library.h"

typedef struct cg_cudnn_table {
    CG_DNN_FUNCTIONS(CG_AS_POINTER)
} cg_cudnn_table;

/* Filled once cg_cudnn_require has succeeded. */
extern cg_cudnn_table cg_cudnn;
cg_status cg_cudnn_require(void);

/* CG_ERR_UNSUPPORTED where cuDNN refuses what it was given. */
cg_status cg_cudnn_check(cudnnStatus_t result, const char *name);
#define CG_CUDNN(name, ...) cg_cudnn_check(cg_cudnn.name(__VA_ARGS__), #name)

/* The handle for `stream`; borrowed. Needs the GIL and the device's context. */
cg_status cg_cudnn_handle(const cg_device *device, void *stream, cudnnHandle_t *handle);

cudnnDataType_t cg_cudnn_type(cg_gemm_type type);

extern const cg_conv_library cg_cudnn_conv;
extern const cg_rnn_library cg_cudnn_rnn;

#endif
