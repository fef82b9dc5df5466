/* The driver's functions, and the rules for calling them. Private to csrc/cuda/. */
#ifndef CG_CUDA_DRIVER_H
#define CG_CUDA_DRIVER_H

#include "base/device.h"
#include "cuda/library.h"

typedef struct cg_driver_table {
    CG_DRIVER_FUNCTIONS(CG_AS_POINTER)
    CG_DRIVER_LATER_FUNCTIONS(CG_AS_POINTER)
} cg_driver_table;

/* Filled once cg_cuda_count has succeeded. */
extern cg_driver_table cg_driver;

/* The failure for `result`, which the function `name` returned. Any thread. */
cg_status cg_driver_fail(CUresult result, const char *name);

static inline cg_status
cg_driver_check(CUresult result, const char *name)
{
    return result == CUDA_SUCCESS ? CG_OK : cg_driver_fail(result, name);
}

/* Calls a driver function and gives a cg_status. */
#define CG_DRIVER(name, ...) cg_driver_check(cg_driver.name(__VA_ARGS__), #name)

/* Stands for the lack of a context, where one was displaced. */
#define CG_NO_CONTEXT ((CUcontext)UINTPTR_MAX)

/* Makes the device's context current. Other libraries change it between our calls, and read their
 * own current device from it, so one that was displaced is put back by cg_driver_leave, which
 * returns `status`. Any thread. */
cg_status cg_driver_enter(const cg_device *device, CUcontext *displaced);

static inline cg_status
cg_driver_leave(CUcontext displaced, cg_status status)
{
    if (displaced != NULL)
        cg_driver.cuCtxSetCurrent(displaced == CG_NO_CONTEXT ? NULL : displaced);
    return status;
}

/* Evaluates `call`, a cg_status, in the device's context, and returns from the calling function. */
#define CG_RETURN_ON(device, call)                    \
    do {                                              \
        CUcontext displaced_;                         \
        CG_TRY(cg_driver_enter(device, &displaced_)); \
        return cg_driver_leave(displaced_, call);     \
    } while (0)

#endif
