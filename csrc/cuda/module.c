#include "cuda/module.h"

#include "cuda/driver.h"

cg_status
cg_cuda_module_load(cg_device *device, const void *image, void **module)
{
    CG_RETURN_ON(device, CG_DRIVER(cuModuleLoadData, (CUmodule *)module, image));
}

static cg_status
check_found(CUresult result, const char *kind, const char *name)
{
    if (result == CUDA_ERROR_NOT_FOUND)
        return cg_fail(CG_ERR_VALUE, "the module has no %s named '%s'", kind, name);
    return cg_driver_check(result, "looking up a name in a module");
}

cg_status
cg_cuda_module_function(cg_device *device, void *module, const char *name, void **function)
{
    CG_RETURN_ON(device,
                 check_found(cg_driver.cuModuleGetFunction((CUfunction *)function, module, name),
                             "kernel", name));
}

static cg_status
find_global(CUmodule module, const char *name, void **address, size_t *bytes)
{
    CUdeviceptr found;

    CG_TRY(check_found(cg_driver.cuModuleGetGlobal(&found, bytes, module, name), "variable", name));
    *address = (void *)(uintptr_t)found;
    return CG_OK;
}

cg_status
cg_cuda_module_global(cg_device *device, void *module, const char *name, void **address,
                      size_t *bytes)
{
    CG_RETURN_ON(device, find_global(module, name, address, bytes));
}

static cg_status
measure_parameter(CUfunction function, size_t index, size_t *bytes)
{
    size_t offset;
    const CUresult result = cg_driver.cuFuncGetParamInfo(function, index, &offset, bytes);

    if (result != CUDA_ERROR_INVALID_VALUE)
        return cg_driver_check(result, "cuFuncGetParamInfo");
    *bytes = 0;
    return CG_OK;
}

cg_status
cg_cuda_parameter_bytes(cg_device *device, void *function, size_t index, size_t *bytes)
{
    if (cg_driver.cuFuncGetParamInfo == NULL)
        return cg_fail(CG_ERR_UNSUPPORTED,
                       "checking the arguments of a compiled binary needs driver 550 or later; "
                       "load its source or its PTX instead");
    CG_RETURN_ON(device, measure_parameter(function, index, bytes));
}

cg_status
cg_cuda_function_attribute(cg_device *device, void *function, int attribute, bool set, int *value)
{
    CG_RETURN_ON(device, set ? CG_DRIVER(cuFuncSetAttribute, function, attribute, *value)
                             : CG_DRIVER(cuFuncGetAttribute, value, attribute, function));
}

static cg_status
launch(CUstream stream, CUfunction function, const cg_cuda_shape *shape, void **arguments)
{
    const unsigned *grid = shape->grid, *block = shape->block;

    if (shape->cooperative)
        return CG_DRIVER(cuLaunchCooperativeKernel, function, grid[0], grid[1], grid[2], block[0],
                         block[1], block[2], shape->shared_bytes, stream, arguments);
    return CG_DRIVER(cuLaunchKernel, function, grid[0], grid[1], grid[2], block[0], block[1],
                     block[2], shape->shared_bytes, stream, arguments, NULL);
}

cg_status
cg_cuda_launch(cg_device *device, void *stream, void *function, const cg_cuda_shape *shape,
               void **arguments)
{
    CG_RETURN_ON(device, launch(stream, function, shape, arguments));
}
