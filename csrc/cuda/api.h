/* The parts of NVIDIA's interfaces that we use, so that building needs no CUDA headers.
 * tests/runtime/test_cuda_prototypes.py expands these tables against the real ones. */
#ifndef CG_CUDA_API_H
#define CG_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

/* Columns: name, the struct that it points to. */
#define CG_CUDA_HANDLES(X)         \
    X(CUcontext, CUctx_st)         \
    X(CUstream, CUstream_st)       \
    X(CUevent, CUevent_st)         \
    X(CUmodule, CUmod_st)          \
    X(CUfunction, CUfunc_st)       \
    X(CUgraph, CUgraph_st)         \
    X(CUgraphNode, CUgraphNode_st) \
    X(CUgraphExec, CUgraphExec_st) \
    X(nvrtcProgram, _nvrtcProgram) \
    X(cublasHandle_t, cublasContext)

/* Columns: name, an integer type that is passed in the same way. */
#define CG_CUDA_INTEGERS(X)                \
    X(CUresult, int)                       \
    X(CUdevice, int)                       \
    X(CUfunction_attribute, int)           \
    X(CUpointer_attribute, int)            \
    X(CUdevice_attribute, int)             \
    X(CUdriverProcAddressQueryResult, int) \
    X(CUdeviceptr, unsigned long long)     \
    X(cuuint64_t, uint64_t)                \
    X(nvrtcResult, int)                    \
    X(cublasStatus_t, int)                 \
    X(cublasOperation_t, int)              \
    X(cublasMath_t, int)                   \
    X(cublasComputeType_t, int)            \
    X(cublasGemmAlgo_t, int)               \
    X(cudaDataType, int)

#define CG_CUDA_CONSTANTS(X)                                    \
    X(CUDA_SUCCESS, 0)                                          \
    X(CUDA_ERROR_INVALID_VALUE, 1)                              \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                              \
    X(CUDA_ERROR_NOT_INITIALIZED, 3)                            \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                              \
    X(CUDA_ERROR_NO_DEVICE, 100)                                \
    X(CUDA_ERROR_NOT_FOUND, 500)                                \
    X(CUDA_ERROR_NOT_READY, 600)                                \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)             \
    X(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36)                \
    X(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37)          \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)         \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)         \
    X(CU_GET_PROC_ADDRESS_LEGACY_STREAM, 1)                     \
    X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6) \
    X(CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, 1)                 \
    X(CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 1)                \
    X(CU_MEM_ATTACH_GLOBAL, 1)                                  \
    X(CU_MEMHOSTALLOC_PORTABLE, 1)                              \
    X(CU_MEMHOSTALLOC_DEVICEMAP, 2)                             \
    X(CU_STREAM_NON_BLOCKING, 1)                                \
    X(CU_EVENT_DISABLE_TIMING, 2)                               \
    X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                      \
    X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                   \
    X(NVRTC_SUCCESS, 0)                                         \
    X(CUBLAS_STATUS_SUCCESS, 0)                                 \
    X(CUBLAS_STATUS_ALLOC_FAILED, 3)                            \
    X(CUBLAS_OP_N, 0)                                           \
    X(CUBLAS_OP_T, 1)                                           \
    X(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, 16)     \
    X(CUBLAS_COMPUTE_32F, 68)                                   \
    X(CUBLAS_COMPUTE_64F, 70)                                   \
    X(CUBLAS_GEMM_DEFAULT, -1)                                  \
    X(CUDA_R_32F, 0)                                            \
    X(CUDA_R_64F, 1)                                            \
    X(CUDA_R_16F, 2)                                            \
    X(CUDA_C_32F, 4)                                            \
    X(CUDA_C_64F, 5)                                            \
    X(CUDA_R_16BF, 14)

/* Columns: a struct that is declared below, and its size. */
#define CG_CUDA_STRUCTS(X)               \
    X(CUlaunchAttribute_st, 72)          \
    X(CUlaunchConfig_st, 56)             \
    X(CUDA_KERNEL_NODE_PARAMS_v2_st, 72) \
    X(CUgraphEdgeData_st, 8)

/* Columns of the function tables: result, name, parameters. */

/* Exported by these names from the driver. */
#define CG_DRIVER_ENTRIES(X)                                                 \
    X(CUresult, cuDriverGetVersion, int *)                                   \
    X(CUresult, cuGetProcAddress_v2, const char *, void **, int, cuuint64_t, \
      CUdriverProcAddressQueryResult *)

/* Asked of cuGetProcAddress_v2, as they were in CUDA 12.0. */
#define CG_DRIVER_FUNCTIONS(X)                                                                    \
    X(CUresult, cuInit, unsigned)                                                                 \
    X(CUresult, cuGetErrorName, CUresult, const char **)                                          \
    X(CUresult, cuGetErrorString, CUresult, const char **)                                        \
    X(CUresult, cuDeviceGetCount, int *)                                                          \
    X(CUresult, cuDeviceGet, CUdevice *, int)                                                     \
    X(CUresult, cuDeviceGetName, char *, int, CUdevice)                                           \
    X(CUresult, cuDeviceGetAttribute, int *, CUdevice_attribute, CUdevice)                        \
    X(CUresult, cuDeviceTotalMem, size_t *, CUdevice)                                             \
    X(CUresult, cuDevicePrimaryCtxRetain, CUcontext *, CUdevice)                                  \
    X(CUresult, cuCtxGetCurrent, CUcontext *)                                                     \
    X(CUresult, cuCtxSetCurrent, CUcontext)                                                       \
    X(CUresult, cuCtxSynchronize, void)                                                           \
    X(CUresult, cuMemAlloc, CUdeviceptr *, size_t)                                                \
    X(CUresult, cuMemAllocManaged, CUdeviceptr *, size_t, unsigned)                               \
    X(CUresult, cuMemFree, CUdeviceptr)                                                           \
    X(CUresult, cuMemGetInfo, size_t *, size_t *)                                                 \
    X(CUresult, cuMemHostAlloc, void **, size_t, unsigned)                                        \
    X(CUresult, cuMemFreeHost, void *)                                                            \
    X(CUresult, cuMemcpyAsync, CUdeviceptr, CUdeviceptr, size_t, CUstream)                        \
    X(CUresult, cuMemsetD8Async, CUdeviceptr, unsigned char, size_t, CUstream)                    \
    X(CUresult, cuStreamCreateWithPriority, CUstream *, unsigned, int)                            \
    X(CUresult, cuStreamDestroy, CUstream)                                                        \
    X(CUresult, cuStreamQuery, CUstream)                                                          \
    X(CUresult, cuStreamSynchronize, CUstream)                                                    \
    X(CUresult, cuStreamWaitEvent, CUstream, CUevent, unsigned)                                   \
    X(CUresult, cuEventCreate, CUevent *, unsigned)                                               \
    X(CUresult, cuEventDestroy, CUevent)                                                          \
    X(CUresult, cuEventRecord, CUevent, CUstream)                                                 \
    X(CUresult, cuEventQuery, CUevent)                                                            \
    X(CUresult, cuEventSynchronize, CUevent)                                                      \
    X(CUresult, cuEventElapsedTime, float *, CUevent, CUevent)                                    \
    X(CUresult, cuModuleLoadData, CUmodule *, const void *)                                       \
    X(CUresult, cuModuleUnload, CUmodule)                                                         \
    X(CUresult, cuModuleGetFunction, CUfunction *, CUmodule, const char *)                        \
    X(CUresult, cuModuleGetGlobal, CUdeviceptr *, size_t *, CUmodule, const char *)               \
    X(CUresult, cuFuncGetAttribute, int *, CUfunction_attribute, CUfunction)                      \
    X(CUresult, cuFuncSetAttribute, CUfunction, CUfunction_attribute, int)                        \
    X(CUresult, cuPointerGetAttributes, unsigned, CUpointer_attribute *, void **, CUdeviceptr)    \
    X(CUresult, cuGraphCreate, CUgraph *, unsigned)                                               \
    X(CUresult, cuGraphDestroy, CUgraph)                                                          \
    X(CUresult, cuGraphAddKernelNode, CUgraphNode *, CUgraph, const CUgraphNode *, size_t,        \
      const struct CUDA_KERNEL_NODE_PARAMS_v2_st *)                                               \
    X(CUresult, cuGraphInstantiateWithFlags, CUgraphExec *, CUgraph, unsigned long long)          \
    X(CUresult, cuGraphExecKernelNodeSetParams, CUgraphExec, CUgraphNode,                         \
      const struct CUDA_KERNEL_NODE_PARAMS_v2_st *)                                               \
    X(CUresult, cuGraphLaunch, CUgraphExec, CUstream)                                             \
    X(CUresult, cuGraphExecDestroy, CUgraphExec)                                                  \
    X(CUresult, cuLaunchKernelEx, const struct CUlaunchConfig_st *, CUfunction, void **, void **) \
    X(CUresult, cuLaunchCooperativeKernel, CUfunction, unsigned, unsigned, unsigned, unsigned,    \
      unsigned, unsigned, unsigned, CUstream, void **)                                            \
    X(CUresult, cuLaunchKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned,     \
      unsigned, unsigned, CUstream, void **, void **)

/* Added by CUDA 12.5, and NULL with a driver that lacks them. The last has this form from 12.3. */
#define CG_DRIVER_LATER_FUNCTIONS(X)                                                       \
    X(CUresult, cuFuncGetParamInfo, CUfunction, size_t, size_t *, size_t *)                \
    X(CUresult, cuCtxRecordEvent, CUcontext, CUevent)                                      \
    X(CUresult, cuGraphAddDependencies, CUgraph, const CUgraphNode *, const CUgraphNode *, \
      const struct CUgraphEdgeData_st *, size_t)

#define CG_NVRTC_FUNCTIONS(X)                                                           \
    X(const char *, nvrtcGetErrorString, nvrtcResult)                                   \
    X(nvrtcResult, nvrtcVersion, int *, int *)                                          \
    X(nvrtcResult, nvrtcGetNumSupportedArchs, int *)                                    \
    X(nvrtcResult, nvrtcGetSupportedArchs, int *)                                       \
    X(nvrtcResult, nvrtcCreateProgram, nvrtcProgram *, const char *, const char *, int, \
      const char *const *, const char *const *)                                         \
    X(nvrtcResult, nvrtcDestroyProgram, nvrtcProgram *)                                 \
    X(nvrtcResult, nvrtcCompileProgram, nvrtcProgram, int, const char *const *)         \
    X(nvrtcResult, nvrtcGetProgramLogSize, nvrtcProgram, size_t *)                      \
    X(nvrtcResult, nvrtcGetProgramLog, nvrtcProgram, char *)                            \
    X(nvrtcResult, nvrtcAddNameExpression, nvrtcProgram, const char *)                  \
    X(nvrtcResult, nvrtcGetLoweredName, nvrtcProgram, const char *, const char **)      \
    X(nvrtcResult, nvrtcGetPTXSize, nvrtcProgram, size_t *)                             \
    X(nvrtcResult, nvrtcGetPTX, nvrtcProgram, char *)                                   \
    X(nvrtcResult, nvrtcGetCUBINSize, nvrtcProgram, size_t *)                           \
    X(nvrtcResult, nvrtcGetCUBIN, nvrtcProgram, char *)

#define CG_CUBLAS_FUNCTIONS(X)                                                                    \
    X(const char *, cublasGetStatusString, cublasStatus_t)                                        \
    X(cublasStatus_t, cublasCreate_v2, cublasHandle_t *)                                          \
    X(cublasStatus_t, cublasSetStream_v2, cublasHandle_t, CUstream)                               \
    X(cublasStatus_t, cublasSetMathMode, cublasHandle_t, cublasMath_t)                            \
    X(cublasStatus_t, cublasGemmEx_64, cublasHandle_t, cublasOperation_t, cublasOperation_t,      \
      int64_t, int64_t, int64_t, const void *, const void *, cudaDataType, int64_t, const void *, \
      cudaDataType, int64_t, const void *, void *, cudaDataType, int64_t, cublasComputeType_t,    \
      cublasGemmAlgo_t)                                                                           \
    X(cublasStatus_t, cublasGemmStridedBatchedEx_64, cublasHandle_t, cublasOperation_t,           \
      cublasOperation_t, int64_t, int64_t, int64_t, const void *, const void *, cudaDataType,     \
      int64_t, long long, const void *, cudaDataType, int64_t, long long, const void *, void *,   \
      cudaDataType, int64_t, long long, int64_t, cublasComputeType_t, cublasGemmAlgo_t)

#ifndef CG_CUDA_TABLES_ONLY
#define CG_AS_HANDLE(name, tag) typedef struct tag *name;
#define CG_AS_INTEGER(name, type) typedef type name;
#define CG_AS_CONSTANT(name, value) name = value,
CG_CUDA_HANDLES(CG_AS_HANDLE)
CG_CUDA_INTEGERS(CG_AS_INTEGER)
enum { CG_CUDA_CONSTANTS(CG_AS_CONSTANT) };

struct CUlaunchAttribute_st {
    int id;
    uint64_t value[8];
};

struct CUlaunchConfig_st {
    unsigned grid[3], block[3], shared_bytes;
    CUstream stream;
    struct CUlaunchAttribute_st *attributes;
    unsigned attribute_count;
};

struct CUDA_KERNEL_NODE_PARAMS_v2_st {
    CUfunction function;
    unsigned grid[3], block[3], shared_bytes;
    void **params, **extra;
    void *kernel;
    CUcontext context;
};

struct CUgraphEdgeData_st {
    unsigned char from_port, to_port, type, reserved[5];
};

#define CG_AS_SIZE(tag, bytes) _Static_assert(sizeof(struct tag) == (bytes), #tag " differs");
CG_CUDA_STRUCTS(CG_AS_SIZE)
#endif

#endif
