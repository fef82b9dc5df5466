#include "cuda/dnn.h"

#include "cuda/binding.h"

cg_cudnn_table cg_cudnn;

cg_status
cg_cudnn_require(void)
{
    static const char *const symbols[] = {CG_DNN_FUNCTIONS(CG_AS_SYMBOL) NULL};
    static bool ready;

    if (!ready)
        CG_TRY(cg_library_open("cudnn", symbols, &cg_cudnn));
    ready = true;
    return CG_OK;
}

cg_status
cg_cudnn_check(cudnnStatus_t result, const char *name)
{
    /* Statuses come in thousands, one for each kind. */
    const cudnnStatus_t kind = result / 1000 * 1000;
    cg_status status = CG_ERR_DEVICE;
    char detail[512] = "";

    if (result == CUDNN_STATUS_SUCCESS)
        return CG_OK;
    if (result == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED ||
        result == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED)
        status = CG_ERR_MEMORY;
    else if (kind == CUDNN_STATUS_BAD_PARAM || kind == CUDNN_STATUS_NOT_SUPPORTED)
        status = CG_ERR_UNSUPPORTED;
    cg_cudnn.cudnnGetLastErrorString(detail, sizeof detail);
    return cg_fail(status, "%s failed with %s. %s", name, cg_cudnn.cudnnGetErrorString(result),
                   detail);
}

static cg_status
create(void **handle)
{
    return CG_CUDNN(cudnnCreate, (cudnnHandle_t *)handle);
}

static cg_status
bind(void *handle, void *stream)
{
    return CG_CUDNN(cudnnSetStream, handle, stream);
}

cg_status
cg_cudnn_handle(const cg_device *device, void *stream, cudnnHandle_t *handle)
{
    static const cg_binder binder = {create, bind};
    cg_binding *binding;

    CG_TRY(cg_binding_for(&binder, device, stream, &binding));
    *handle = binding->handle;
    return CG_OK;
}

cudnnDataType_t
cg_cudnn_type(cg_gemm_type type)
{
    return type == CG_GEMM_F16    ? CUDNN_DATA_HALF
           : type == CG_GEMM_BF16 ? CUDNN_DATA_BFLOAT16
           : type == CG_GEMM_F32  ? CUDNN_DATA_FLOAT
                                  : CUDNN_DATA_DOUBLE;
}
