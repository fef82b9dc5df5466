#include "cuda/blas.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "cuda/driver.h"

static struct {
    CG_CUBLAS_FUNCTIONS(CG_AS_POINTER)
} cublas;

/* cuBLAS repeats its results bit for bit only if concurrent streams do not share a handle. The GIL
 * keeps threads from using one at the same time. Handles are slow to make, so they are kept. */
typedef struct binding {
    const cg_device *device;
    void *_Atomic stream; /* Or `unbound`. */
    cublasHandle_t handle;
    struct binding *next;
} binding;

static binding *_Atomic bindings;
static char unbound[1];

/* As complex numbers, of which a real product reads the first half. */
static const float single_one[2] __attribute__((aligned(8))) = {1, 0};
static const double double_one[2] __attribute__((aligned(16))) = {1, 0};
static const double any_zero[2] __attribute__((aligned(16))) = {0, 0};

static const struct {
    cudaDataType data;
    cublasComputeType_t compute;
    const void *one;
} types[] = {
    [CG_GEMM_F16] = {CUDA_R_16F, CUBLAS_COMPUTE_32F, single_one},
    [CG_GEMM_BF16] = {CUDA_R_16BF, CUBLAS_COMPUTE_32F, single_one},
    [CG_GEMM_F32] = {CUDA_R_32F, CUBLAS_COMPUTE_32F, single_one},
    [CG_GEMM_F64] = {CUDA_R_64F, CUBLAS_COMPUTE_64F, double_one},
    [CG_GEMM_C64] = {CUDA_C_32F, CUBLAS_COMPUTE_32F, single_one},
    [CG_GEMM_C128] = {CUDA_C_64F, CUBLAS_COMPUTE_64F, double_one},
};

static cg_status
check(cublasStatus_t result, const char *name)
{
    if (result == CUBLAS_STATUS_SUCCESS)
        return CG_OK;
    return cg_fail(result == CUBLAS_STATUS_ALLOC_FAILED ? CG_ERR_MEMORY : CG_ERR_DEVICE,
                   "%s failed: %s", name, cublas.cublasGetStatusString(result));
}

#define CUBLAS(name, ...) check(cublas.name(__VA_ARGS__), #name)

cg_status
cg_cublas_require(void)
{
    static const char *const symbols[] = {CG_CUBLAS_FUNCTIONS(CG_AS_SYMBOL) NULL};
    static bool ready;

    if (!ready)
        CG_TRY(cg_library_open("cublas", symbols, &cublas));
    ready = true;
    return CG_OK;
}

static binding *
find_binding(const cg_device *device, const void *stream)
{
    binding *found = bindings;

    while (found != NULL && (found->device != device || found->stream != stream))
        found = found->next;
    return found;
}

static cg_status
add_unbound(const cg_device *device)
{
    binding *fresh = malloc(sizeof *fresh);

    if (fresh == NULL)
        return cg_fail_host_memory();
    *fresh = (binding){.device = device, .stream = unbound, .next = bindings};
    const cg_status status = CUBLAS(cublasCreate_v2, &fresh->handle);
    if (status == CG_OK)
        bindings = fresh;
    else
        free(fresh);
    return status;
}

static cg_status
handle_for(const cg_device *device, void *stream, cublasHandle_t *handle)
{
    binding *found = find_binding(device, stream);

    if (found == NULL) {
        if (find_binding(device, unbound) == NULL)
            CG_TRY(add_unbound(device));
        found = find_binding(device, unbound);
        /* Otherwise partial sums of halves may be rounded to the output's type. */
        CG_TRY(CUBLAS(cublasSetMathMode, found->handle,
                      CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
        CG_TRY(CUBLAS(cublasSetStream_v2, found->handle, stream));
        found->stream = stream;
    }
    *handle = found->handle;
    return CG_OK;
}

void
cg_cublas_forget(void *stream)
{
    for (binding *each = bindings; each != NULL; each = each->next) {
        if (each->stream == stream)
            each->stream = unbound;
    }
}

static cublasOperation_t
operation(const cg_gemm_matrix *matrix)
{
    return matrix->transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/* cuBLAS is column-major, so it is asked for the transposed product, b' a'. */
static cg_status
multiply(const cg_device *device, void *stream, const cg_gemm *gemm)
{
    const cg_gemm_matrix *a = &gemm->a, *b = &gemm->b, *c = &gemm->c;
    const cudaDataType type = types[gemm->type].data;
    const cublasComputeType_t compute = types[gemm->type].compute;
    const void *one = types[gemm->type].one;
    cublasHandle_t handle;

    CG_TRY(handle_for(device, stream, &handle));
    if (gemm->batch == 1)
        return CUBLAS(cublasGemmEx_64, handle, operation(b), operation(a), gemm->n, gemm->m,
                      gemm->k, one, b->data, type, b->leading, a->data, type, a->leading, any_zero,
                      c->data, type, c->leading, compute, CUBLAS_GEMM_DEFAULT);
    return CUBLAS(cublasGemmStridedBatchedEx_64, handle, operation(b), operation(a), gemm->n,
                  gemm->m, gemm->k, one, b->data, type, b->leading, b->batch_stride, a->data, type,
                  a->leading, a->batch_stride, any_zero, c->data, type, c->leading, c->batch_stride,
                  gemm->batch, compute, CUBLAS_GEMM_DEFAULT);
}

cg_status
cg_cublas_gemm(cg_device *device, void *stream, const cg_gemm *gemm)
{
    CG_RETURN_ON(device, multiply(device, stream, gemm));
}
