#include "cuda/foreign.h"

#include "cuda/cuda.h"
#include "cuda/driver.h"

cg_status
cg_cuda_locate(const void *address, int *ordinal)
{
    CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                       CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned kind = 0;
    void *answers[] = {&kind, ordinal};
    int count;

    CG_TRY(cg_cuda_count(&count));
    /* The plural form needs no context, and gives a kind of 0 for an address it does not know. */
    CG_TRY(CG_DRIVER(cuPointerGetAttributes, 2, questions, answers, (uintptr_t)address));
    if (kind == 0 || *ordinal < 0 || *ordinal >= count)
        return cg_fail(CG_ERR_VALUE, "the address %p is not in memory that a GPU can reach",
                       address);
    return CG_OK;
}

static cg_status
follow_all(CUcontext context, CUstream stream)
{
    CUevent event;
    bool followed = false;

    if (cg_driver.cuCtxRecordEvent != NULL &&
        cg_driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS) {
        followed = cg_driver.cuCtxRecordEvent(context, event) == CUDA_SUCCESS &&
                   cg_driver.cuStreamWaitEvent(stream, event, 0) == CUDA_SUCCESS;
        cg_driver.cuEventDestroy(event);
    }
    return followed ? CG_OK : cg_driver_check(cg_driver.cuCtxSynchronize(), "cuCtxSynchronize");
}

cg_status
cg_cuda_follow_all(cg_device *device, void *stream)
{
    CG_RETURN_ON(device, follow_all(device->state, stream));
}
