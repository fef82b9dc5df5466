/* What cuda/api.h is for the driver, for cuSOLVER, cuFFT and cuBLAS's factorizations and solves. */
#ifndef CG_CUDA_NUMERICS_API_H
#define CG_CUDA_NUMERICS_API_H

#include "cuda/api.h"

#define CG_NUMERICS_HANDLES(X)               \
    X(cusolverDnHandle_t, cusolverDnContext) \
    X(cusolverDnParams_t, cusolverDnParams)  \
    X(syevjInfo_t, syevjInfo)                \
    X(gesvdjInfo_t, gesvdjInfo)

#define CG_NUMERICS_INTEGERS(X) \
    X(cublasFillMode_t, int)    \
    X(cublasSideMode_t, int)    \
    X(cublasDiagType_t, int)    \
    X(cusolverStatus_t, int)    \
    X(cusolverEigMode_t, int)   \
    X(cufftResult, int)         \
    X(cufftHandle, int)

#define CG_NUMERICS_CONSTANTS(X)       \
    X(CUBLAS_FILL_MODE_LOWER, 0)       \
    X(CUBLAS_FILL_MODE_UPPER, 1)       \
    X(CUBLAS_SIDE_LEFT, 0)             \
    X(CUBLAS_SIDE_RIGHT, 1)            \
    X(CUBLAS_DIAG_NON_UNIT, 0)         \
    X(CUBLAS_DIAG_UNIT, 1)             \
    X(CUSOLVER_STATUS_SUCCESS, 0)      \
    X(CUSOLVER_STATUS_ALLOC_FAILED, 2) \
    X(CUSOLVER_EIG_MODE_NOVECTOR, 0)   \
    X(CUSOLVER_EIG_MODE_VECTOR, 1)     \
    X(CUFFT_SUCCESS, 0)                \
    X(CUFFT_ALLOC_FAILED, 2)           \
    X(CUFFT_FORWARD, -1)               \
    X(CUFFT_INVERSE, 1)

/* Expands `rows` for each type. Its columns: LAPACK's letter, the type, that of the real part, and
 * the words for a symmetric and for an orthogonal matrix. */
/* clang-format off */
#define CG_FOR_EACH_TYPE(rows, X)            \
    rows(X, S, float, float, sy, or)         \
    rows(X, D, double, double, sy, or)       \
    rows(X, C, struct float2, float, he, un) \
    rows(X, Z, struct double2, double, he, un)
/* clang-format on */

#define CG_BATCHED_ROWS(X, L, T, R, sy, ortho)                                                     \
    X(cublasStatus_t, cublas##L##getrfBatched, cublasHandle_t, int, T *const *, int, int *, int *, \
      int)                                                                                         \
    X(cublasStatus_t, cublas##L##getrsBatched, cublasHandle_t, cublasOperation_t, int, int,        \
      const T *const *, int, const int *, T *const *, int, int *, int)                             \
    X(cublasStatus_t, cublas##L##trsv_v2_64, cublasHandle_t, cublasFillMode_t, cublasOperation_t,  \
      cublasDiagType_t, int64_t, const T *, int64_t, T *, int64_t)                                 \
    X(cublasStatus_t, cublas##L##trsm_v2_64, cublasHandle_t, cublasSideMode_t, cublasFillMode_t,   \
      cublasOperation_t, cublasDiagType_t, int64_t, int64_t, const T *, const T *, int64_t, T *,   \
      int64_t)                                                                                     \
    X(cublasStatus_t, cublas##L##trsmBatched, cublasHandle_t, cublasSideMode_t, cublasFillMode_t,  \
      cublasOperation_t, cublasDiagType_t, int, int, const T *, const T *const *, int, T *const *, \
      int, int)                                                                                    \
    X(cublasStatus_t, cublas##L##geqrfBatched, cublasHandle_t, int, int, T *const *, int,          \
      T *const *, int *, int)

#define CG_BATCHED_FUNCTIONS(X) CG_FOR_EACH_TYPE(CG_BATCHED_ROWS, X)

#define CG_SOLVER_ROWS(X, L, T, R, sy, ortho)                                                     \
    X(cusolverStatus_t, cusolverDn##L##potrfBatched, cusolverDnHandle_t, cublasFillMode_t, int,   \
      T **, int, int *, int)                                                                      \
    X(cusolverStatus_t, cusolverDn##L##ortho##gqr_bufferSize, cusolverDnHandle_t, int, int, int,  \
      const T *, int, const T *, int *)                                                           \
    X(cusolverStatus_t, cusolverDn##L##ortho##gqr, cusolverDnHandle_t, int, int, int, T *, int,   \
      const T *, T *, int, int *)                                                                 \
    X(cusolverStatus_t, cusolverDn##L##sy##evjBatched_bufferSize, cusolverDnHandle_t,             \
      cusolverEigMode_t, cublasFillMode_t, int, const T *, int, const R *, int *, syevjInfo_t,    \
      int)                                                                                        \
    X(cusolverStatus_t, cusolverDn##L##sy##evjBatched, cusolverDnHandle_t, cusolverEigMode_t,     \
      cublasFillMode_t, int, T *, int, R *, T *, int, int *, syevjInfo_t, int)                    \
    X(cusolverStatus_t, cusolverDn##L##gesvdj_bufferSize, cusolverDnHandle_t, cusolverEigMode_t,  \
      int, int, int, const T *, int, const R *, const T *, int, const T *, int, int *,            \
      gesvdjInfo_t)                                                                               \
    X(cusolverStatus_t, cusolverDn##L##gesvdj, cusolverDnHandle_t, cusolverEigMode_t, int, int,   \
      int, T *, int, R *, T *, int, T *, int, T *, int, int *, gesvdjInfo_t)                      \
    X(cusolverStatus_t, cusolverDn##L##gesvdjBatched_bufferSize, cusolverDnHandle_t,              \
      cusolverEigMode_t, int, int, const T *, int, const R *, const T *, int, const T *, int,     \
      int *, gesvdjInfo_t, int)                                                                   \
    X(cusolverStatus_t, cusolverDn##L##gesvdjBatched, cusolverDnHandle_t, cusolverEigMode_t, int, \
      int, T *, int, R *, T *, int, T *, int, T *, int, int *, gesvdjInfo_t, int)

/* Runs of parameters that the generic routines share. */
#define CG_SOLVER_HEAD cusolverDnHandle_t, cusolverDnParams_t
#define CG_SOLVER_READS cudaDataType, const void *
#define CG_SOLVER_WRITES cudaDataType, void *
#define CG_SOLVER_SIZES cudaDataType, size_t *, size_t *
#define CG_SOLVER_WORK cudaDataType, void *, size_t, void *, size_t, int *

#define CG_SOLVER_FUNCTIONS(X)                                                                  \
    CG_FOR_EACH_TYPE(CG_SOLVER_ROWS, X)                                                         \
    X(cusolverStatus_t, cusolverDnCreate, cusolverDnHandle_t *)                                 \
    X(cusolverStatus_t, cusolverDnSetStream, cusolverDnHandle_t, CUstream)                      \
    X(cusolverStatus_t, cusolverDnCreateParams, cusolverDnParams_t *)                           \
    X(cusolverStatus_t, cusolverDnDestroyParams, cusolverDnParams_t)                            \
    X(cusolverStatus_t, cusolverDnCreateSyevjInfo, syevjInfo_t *)                               \
    X(cusolverStatus_t, cusolverDnDestroySyevjInfo, syevjInfo_t)                                \
    X(cusolverStatus_t, cusolverDnCreateGesvdjInfo, gesvdjInfo_t *)                             \
    X(cusolverStatus_t, cusolverDnDestroyGesvdjInfo, gesvdjInfo_t)                              \
    X(cusolverStatus_t, cusolverDnXgetrf_bufferSize, CG_SOLVER_HEAD, int64_t, int64_t,          \
      CG_SOLVER_READS, int64_t, CG_SOLVER_SIZES)                                                \
    X(cusolverStatus_t, cusolverDnXgetrf, CG_SOLVER_HEAD, int64_t, int64_t, CG_SOLVER_WRITES,   \
      int64_t, int64_t *, CG_SOLVER_WORK)                                                       \
    X(cusolverStatus_t, cusolverDnXgetrs, CG_SOLVER_HEAD, cublasOperation_t, int64_t, int64_t,  \
      CG_SOLVER_READS, int64_t, const int64_t *, CG_SOLVER_WRITES, int64_t, int *)              \
    X(cusolverStatus_t, cusolverDnXpotrf_bufferSize, CG_SOLVER_HEAD, cublasFillMode_t, int64_t, \
      CG_SOLVER_READS, int64_t, CG_SOLVER_SIZES)                                                \
    X(cusolverStatus_t, cusolverDnXpotrf, CG_SOLVER_HEAD, cublasFillMode_t, int64_t,            \
      CG_SOLVER_WRITES, int64_t, CG_SOLVER_WORK)                                                \
    X(cusolverStatus_t, cusolverDnXgeqrf_bufferSize, CG_SOLVER_HEAD, int64_t, int64_t,          \
      CG_SOLVER_READS, int64_t, CG_SOLVER_READS, CG_SOLVER_SIZES)                               \
    X(cusolverStatus_t, cusolverDnXgeqrf, CG_SOLVER_HEAD, int64_t, int64_t, CG_SOLVER_WRITES,   \
      int64_t, CG_SOLVER_WRITES, CG_SOLVER_WORK)                                                \
    X(cusolverStatus_t, cusolverDnXsyevd_bufferSize, CG_SOLVER_HEAD, cusolverEigMode_t,         \
      cublasFillMode_t, int64_t, CG_SOLVER_READS, int64_t, CG_SOLVER_READS, CG_SOLVER_SIZES)    \
    X(cusolverStatus_t, cusolverDnXsyevd, CG_SOLVER_HEAD, cusolverEigMode_t, cublasFillMode_t,  \
      int64_t, CG_SOLVER_WRITES, int64_t, CG_SOLVER_WRITES, CG_SOLVER_WORK)                     \
    X(cusolverStatus_t, cusolverDnXgesvd_bufferSize, CG_SOLVER_HEAD, signed char, signed char,  \
      int64_t, int64_t, CG_SOLVER_READS, int64_t, CG_SOLVER_READS, CG_SOLVER_READS, int64_t,    \
      CG_SOLVER_READS, int64_t, CG_SOLVER_SIZES)                                                \
    X(cusolverStatus_t, cusolverDnXgesvd, CG_SOLVER_HEAD, signed char, signed char, int64_t,    \
      int64_t, CG_SOLVER_WRITES, int64_t, CG_SOLVER_WRITES, CG_SOLVER_WRITES, int64_t,          \
      CG_SOLVER_WRITES, int64_t, CG_SOLVER_WORK)                                                \
    X(cusolverStatus_t, cusolverDnXgesvdp_bufferSize, CG_SOLVER_HEAD, cusolverEigMode_t, int,   \
      int64_t, int64_t, CG_SOLVER_READS, int64_t, CG_SOLVER_READS, CG_SOLVER_READS, int64_t,    \
      CG_SOLVER_READS, int64_t, CG_SOLVER_SIZES)                                                \
    X(cusolverStatus_t, cusolverDnXgesvdp, CG_SOLVER_HEAD, cusolverEigMode_t, int, int64_t,     \
      int64_t, CG_SOLVER_WRITES, int64_t, CG_SOLVER_WRITES, CG_SOLVER_WRITES, int64_t,          \
      CG_SOLVER_WRITES, int64_t, CG_SOLVER_WORK, double *)

/* These came with CUDA 12.6.2. */
#define CG_LATE_SOLVER_FUNCTIONS(X)                                                            \
    X(cusolverStatus_t, cusolverDnXsyevBatched_bufferSize, CG_SOLVER_HEAD, cusolverEigMode_t,  \
      cublasFillMode_t, int64_t, CG_SOLVER_READS, int64_t, CG_SOLVER_READS, CG_SOLVER_SIZES,   \
      int64_t)                                                                                 \
    X(cusolverStatus_t, cusolverDnXsyevBatched, CG_SOLVER_HEAD, cusolverEigMode_t,             \
      cublasFillMode_t, int64_t, CG_SOLVER_WRITES, int64_t, CG_SOLVER_WRITES, CG_SOLVER_WORK,  \
      int64_t)                                                                                 \
    X(cusolverStatus_t, cusolverDnXgeev_bufferSize, CG_SOLVER_HEAD, cusolverEigMode_t,         \
      cusolverEigMode_t, int64_t, CG_SOLVER_READS, int64_t, CG_SOLVER_READS, CG_SOLVER_READS,  \
      int64_t, CG_SOLVER_READS, int64_t, CG_SOLVER_SIZES)                                      \
    X(cusolverStatus_t, cusolverDnXgeev, CG_SOLVER_HEAD, cusolverEigMode_t, cusolverEigMode_t, \
      int64_t, CG_SOLVER_WRITES, int64_t, CG_SOLVER_WRITES, CG_SOLVER_WRITES, int64_t,         \
      CG_SOLVER_WRITES, int64_t, CG_SOLVER_WORK)

#define CG_CUFFT_FUNCTIONS(X)                                                                  \
    X(cufftResult, cufftCreate, cufftHandle *)                                                 \
    X(cufftResult, cufftDestroy, cufftHandle)                                                  \
    X(cufftResult, cufftSetAutoAllocation, cufftHandle, int)                                   \
    X(cufftResult, cufftXtMakePlanMany, cufftHandle, int, long long *, long long *, long long, \
      long long, cudaDataType, long long *, long long, long long, cudaDataType, long long,     \
      size_t *, cudaDataType)                                                                  \
    X(cufftResult, cufftSetStream, cufftHandle, CUstream)                                      \
    X(cufftResult, cufftSetWorkArea, cufftHandle, void *)                                      \
    X(cufftResult, cufftXtExec, cufftHandle, void *, void *, int)

#ifndef CG_CUDA_TABLES_ONLY
struct float2;
struct double2;
CG_NUMERICS_HANDLES(CG_AS_HANDLE)
CG_NUMERICS_INTEGERS(CG_AS_INTEGER)
enum { CG_NUMERICS_CONSTANTS(CG_AS_CONSTANT) };
#endif

#endif
