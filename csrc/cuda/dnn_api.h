/* The parts of cuDNN 9's interface that we use. See cuda/api.h. */
#ifndef CG_CUDA_DNN_API_H
#define CG_CUDA_DNN_API_H

#include "cuda/api.h"

#define CG_DNN_HANDLES(X)                           \
    X(cudnnHandle_t, cudnnContext)                  \
    X(cudnnTensorDescriptor_t, cudnnTensorStruct)   \
    X(cudnnDropoutDescriptor_t, cudnnDropoutStruct) \
    X(cudnnRNNDescriptor_t, cudnnRNNStruct)         \
    X(cudnnRNNDataDescriptor_t, cudnnRNNDataStruct)

#define CG_DNN_INTEGERS(X)               \
    X(cudnnStatus_t, int)                \
    X(cudnnDataType_t, int)              \
    X(cudnnConvolutionMode_t, int)       \
    X(cudnnBackendAttributeName_t, int)  \
    X(cudnnBackendAttributeType_t, int)  \
    X(cudnnBackendDescriptorType_t, int) \
    X(cudnnBackendHeurMode_t, int)       \
    X(cudnnBackendNumericalNote_t, int)  \
    X(cudnnMathType_t, int)              \
    X(cudnnForwardMode_t, int)           \
    X(cudnnWgradMode_t, int)             \
    X(cudnnDirectionMode_t, int)         \
    X(cudnnRNNAlgo_t, int)               \
    X(cudnnRNNMode_t, int)               \
    X(cudnnRNNBiasMode_t, int)           \
    X(cudnnRNNInputMode_t, int)          \
    X(cudnnRNNDataLayout_t, int)

#define CG_DNN_CONSTANTS(X)                                               \
    X(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, 100)                              \
    X(CUDNN_ATTR_CONVOLUTION_CONV_MODE, 101)                              \
    X(CUDNN_ATTR_CONVOLUTION_DILATIONS, 102)                              \
    X(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 103)                         \
    X(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, 104)                          \
    X(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 105)                           \
    X(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, 106)                           \
    X(CUDNN_ATTR_ENGINECFG_ENGINE, 300)                                   \
    X(CUDNN_ATTR_ENGINEHEUR_MODE, 200)                                    \
    X(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, 201)                         \
    X(CUDNN_ATTR_ENGINEHEUR_RESULTS, 202)                                 \
    X(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, 1303)                             \
    X(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, 401)                       \
    X(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, 400)                              \
    X(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, 402)                      \
    X(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, 800)                              \
    X(CUDNN_ATTR_OPERATIONGRAPH_OPS, 801)                                 \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA, 706)               \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA, 707)                \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC, 708)           \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, 710)                  \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, 711)                  \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W, 709)                   \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, 712)             \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA, 713)              \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC, 714)         \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW, 715)                \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY, 717)                \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, 716)                 \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, 700)                \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, 701)                 \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, 702)            \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, 703)                    \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, 704)                    \
    X(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, 705)                    \
    X(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, 900)                              \
    X(CUDNN_ATTR_TENSOR_DATA_TYPE, 901)                                   \
    X(CUDNN_ATTR_TENSOR_DIMENSIONS, 902)                                  \
    X(CUDNN_ATTR_TENSOR_STRIDES, 903)                                     \
    X(CUDNN_ATTR_TENSOR_UNIQUE_ID, 906)                                   \
    X(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, 1001)                        \
    X(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, 1000)                           \
    X(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, 1003)                            \
    X(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR, 1)                            \
    X(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, 3)                              \
    X(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, 4)                             \
    X(CUDNN_BACKEND_ENGINE_DESCRIPTOR, 2)                                 \
    X(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, 5)                         \
    X(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR, 15)                        \
    X(CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR, 12)   \
    X(CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR, 11) \
    X(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, 10)         \
    X(CUDNN_BACKEND_TENSOR_DESCRIPTOR, 17)                                \
    X(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, 16)                          \
    X(CUDNN_BIDIRECTIONAL, 1)                                             \
    X(CUDNN_CROSS_CORRELATION, 1)                                         \
    X(CUDNN_DATA_BFLOAT16, 9)                                             \
    X(CUDNN_DATA_DOUBLE, 1)                                               \
    X(CUDNN_DATA_FLOAT, 0)                                                \
    X(CUDNN_DATA_HALF, 2)                                                 \
    X(CUDNN_DEFAULT_MATH, 0)                                              \
    X(CUDNN_FMA_MATH, 3)                                                  \
    X(CUDNN_FWD_MODE_INFERENCE, 0)                                        \
    X(CUDNN_FWD_MODE_TRAINING, 1)                                         \
    X(CUDNN_GRU, 3)                                                       \
    X(CUDNN_HEUR_MODE_A, 3)                                               \
    X(CUDNN_HEUR_MODE_FALLBACK, 2)                                        \
    X(CUDNN_LINEAR_INPUT, 0)                                              \
    X(CUDNN_LSTM, 2)                                                      \
    X(CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS, 1)                        \
    X(CUDNN_NUMERICAL_NOTE_FFT, 3)                                        \
    X(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC, 4)                           \
    X(CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION, 2)                \
    X(CUDNN_NUMERICAL_NOTE_TENSOR_CORE, 0)                                \
    X(CUDNN_NUMERICAL_NOTE_TYPE_COUNT, 10)                                \
    X(CUDNN_NUMERICAL_NOTE_WINOGRAD, 5)                                   \
    X(CUDNN_RNN_ALGO_PERSIST_DYNAMIC, 2)                                  \
    X(CUDNN_RNN_ALGO_PERSIST_STATIC, 1)                                   \
    X(CUDNN_RNN_ALGO_PERSIST_STATIC_SMALL_H, 3)                           \
    X(CUDNN_RNN_ALGO_STANDARD, 0)                                         \
    X(CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, 1)                          \
    X(CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED, 0)                        \
    X(CUDNN_RNN_DOUBLE_BIAS, 2)                                           \
    X(CUDNN_RNN_NO_BIAS, 0)                                               \
    X(CUDNN_RNN_PADDED_IO_ENABLED, 1)                                     \
    X(CUDNN_RNN_RELU, 0)                                                  \
    X(CUDNN_RNN_TANH, 1)                                                  \
    X(CUDNN_SKIP_INPUT, 1)                                                \
    X(CUDNN_STATUS_BAD_PARAM, 2000)                                       \
    X(CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED, 4004)         \
    X(CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED, 4003)           \
    X(CUDNN_STATUS_NOT_SUPPORTED, 3000)                                   \
    X(CUDNN_STATUS_SUCCESS, 0)                                            \
    X(CUDNN_TENSOR_OP_MATH, 1)                                            \
    X(CUDNN_TYPE_BACKEND_DESCRIPTOR, 15)                                  \
    X(CUDNN_TYPE_CONVOLUTION_MODE, 7)                                     \
    X(CUDNN_TYPE_DATA_TYPE, 1)                                            \
    X(CUDNN_TYPE_DOUBLE, 5)                                               \
    X(CUDNN_TYPE_FLOAT, 4)                                                \
    X(CUDNN_TYPE_HANDLE, 0)                                               \
    X(CUDNN_TYPE_HEUR_MODE, 8)                                            \
    X(CUDNN_TYPE_INT64, 3)                                                \
    X(CUDNN_TYPE_NUMERICAL_NOTE, 11)                                      \
    X(CUDNN_TYPE_VOID_PTR, 6)                                             \
    X(CUDNN_UNIDIRECTIONAL, 0)                                            \
    X(CUDNN_WGRAD_MODE_ADD, 0)

#define CG_DNN_FUNCTIONS(X)                                                                      \
    X(const char *, cudnnGetErrorString, cudnnStatus_t)                                          \
    X(void, cudnnGetLastErrorString, char *, size_t)                                             \
    X(cudnnStatus_t, cudnnCreate, cudnnHandle_t *)                                               \
    X(cudnnStatus_t, cudnnSetStream, cudnnHandle_t, CUstream)                                    \
    X(cudnnStatus_t, cudnnBackendCreateDescriptor, cudnnBackendDescriptorType_t, void **)        \
    X(cudnnStatus_t, cudnnBackendDestroyDescriptor, void *)                                      \
    X(cudnnStatus_t, cudnnBackendFinalize, void *)                                               \
    X(cudnnStatus_t, cudnnBackendSetAttribute, void *, cudnnBackendAttributeName_t,              \
      cudnnBackendAttributeType_t, int64_t, const void *)                                        \
    X(cudnnStatus_t, cudnnBackendGetAttribute, void *, cudnnBackendAttributeName_t,              \
      cudnnBackendAttributeType_t, int64_t, int64_t *, void *)                                   \
    X(cudnnStatus_t, cudnnBackendExecute, cudnnHandle_t, void *, void *)                         \
    X(cudnnStatus_t, cudnnCreateTensorDescriptor, cudnnTensorDescriptor_t *)                     \
    X(cudnnStatus_t, cudnnDestroyTensorDescriptor, cudnnTensorDescriptor_t)                      \
    X(cudnnStatus_t, cudnnCreateDropoutDescriptor, cudnnDropoutDescriptor_t *)                   \
    X(cudnnStatus_t, cudnnDestroyDropoutDescriptor, cudnnDropoutDescriptor_t)                    \
    X(cudnnStatus_t, cudnnCreateRNNDescriptor, cudnnRNNDescriptor_t *)                           \
    X(cudnnStatus_t, cudnnDestroyRNNDescriptor, cudnnRNNDescriptor_t)                            \
    X(cudnnStatus_t, cudnnCreateRNNDataDescriptor, cudnnRNNDataDescriptor_t *)                   \
    X(cudnnStatus_t, cudnnDestroyRNNDataDescriptor, cudnnRNNDataDescriptor_t)                    \
    X(cudnnStatus_t, cudnnSetTensorNdDescriptor, cudnnTensorDescriptor_t, cudnnDataType_t, int,  \
      const int *, const int *)                                                                  \
    X(cudnnStatus_t, cudnnSetDropoutDescriptor, cudnnDropoutDescriptor_t, cudnnHandle_t, float,  \
      void *, size_t, unsigned long long)                                                        \
    X(cudnnStatus_t, cudnnSetRNNDescriptor_v8, cudnnRNNDescriptor_t, cudnnRNNAlgo_t,             \
      cudnnRNNMode_t, cudnnRNNBiasMode_t, cudnnDirectionMode_t, cudnnRNNInputMode_t,             \
      cudnnDataType_t, cudnnDataType_t, cudnnMathType_t, int32_t, int32_t, int32_t, int32_t,     \
      cudnnDropoutDescriptor_t, uint32_t)                                                        \
    X(cudnnStatus_t, cudnnSetRNNDataDescriptor, cudnnRNNDataDescriptor_t, cudnnDataType_t,       \
      cudnnRNNDataLayout_t, int, int, int, const int *, void *)                                  \
    X(cudnnStatus_t, cudnnBuildRNNDynamic, cudnnHandle_t, cudnnRNNDescriptor_t, int)             \
    X(cudnnStatus_t, cudnnGetRNNWeightSpaceSize, cudnnHandle_t, cudnnRNNDescriptor_t, size_t *)  \
    X(cudnnStatus_t, cudnnGetRNNTempSpaceSizes, cudnnHandle_t, cudnnRNNDescriptor_t,             \
      cudnnForwardMode_t, cudnnRNNDataDescriptor_t, size_t *, size_t *)                          \
    X(cudnnStatus_t, cudnnGetRNNWeightParams, cudnnHandle_t, cudnnRNNDescriptor_t, int32_t,      \
      size_t, const void *, int32_t, cudnnTensorDescriptor_t, void **, cudnnTensorDescriptor_t,  \
      void **)                                                                                   \
    X(cudnnStatus_t, cudnnRNNForward, cudnnHandle_t, cudnnRNNDescriptor_t, cudnnForwardMode_t,   \
      const int32_t *, cudnnRNNDataDescriptor_t, const void *, cudnnRNNDataDescriptor_t, void *, \
      cudnnTensorDescriptor_t, const void *, void *, cudnnTensorDescriptor_t, const void *,      \
      void *, size_t, const void *, size_t, void *, size_t, void *)                              \
    X(cudnnStatus_t, cudnnRNNBackwardData_v8, cudnnHandle_t, cudnnRNNDescriptor_t,               \
      const int32_t *, cudnnRNNDataDescriptor_t, const void *, const void *,                     \
      cudnnRNNDataDescriptor_t, void *, cudnnTensorDescriptor_t, const void *, const void *,     \
      void *, cudnnTensorDescriptor_t, const void *, const void *, void *, size_t, const void *, \
      size_t, void *, size_t, void *)                                                            \
    X(cudnnStatus_t, cudnnRNNBackwardWeights_v8, cudnnHandle_t, cudnnRNNDescriptor_t,            \
      cudnnWgradMode_t, const int32_t *, cudnnRNNDataDescriptor_t, const void *,                 \
      cudnnTensorDescriptor_t, const void *, cudnnRNNDataDescriptor_t, const void *, size_t,     \
      void *, size_t, void *, size_t, void *)

#ifndef CG_CUDA_TABLES_ONLY
CG_DNN_HANDLES(CG_AS_HANDLE)
CG_DNN_INTEGERS(CG_AS_INTEGER)
enum { CG_DNN_CONSTANTS(CG_AS_CONSTANT) };
#endif

#endif
