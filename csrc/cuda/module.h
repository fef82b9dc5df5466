/* Users' own CUDA code: compiling it, loading it and launching it. Callers hold the GIL. Modules
 * and their functions are the driver's handles, and stay loaded until the process ends. */
#ifndef CG_CUDA_MODULE_H
#define CG_CUDA_MODULE_H

#include "base/device.h"

typedef struct cg_cuda_unit {
    const char *source;
    int capability; /* To compile for, or 0 if the options name a target. */
    int option_count, name_count;
    const char *const *options;
    const char *const *names; /* C++ expressions that name kernels. */
} cg_cuda_unit;

/* Start from {0}. The caller frees each text, even after a failure. */
typedef struct cg_cuda_build {
    cg_text cubin, ptx, log;
    cg_text symbols; /* A line for each of the unit's names. */
    bool refused;    /* The source or the options are at fault, and the log says how. */
} cg_cuda_build;

/* Needs NVRTC but no GPU. Releases the GIL. */
cg_status cg_cuda_compile_unit(const cg_cuda_unit *unit, cg_cuda_build *build);

/* `image` is a cubin, a fatbin, or PTX that ends with a NUL. */
cg_status cg_cuda_module_load(cg_device *device, const void *image, void **module);

/* For both, a name that the module lacks is CG_ERR_VALUE. */
cg_status cg_cuda_module_function(cg_device *device, void *module, const char *name,
                                  void **function);
cg_status cg_cuda_module_global(cg_device *device, void *module, const char *name, void **address,
                                size_t *bytes);

/* The size of a parameter: 0 past the last. Drivers before 12.4 give CG_ERR_UNSUPPORTED. */
cg_status cg_cuda_parameter_bytes(cg_device *device, void *function, size_t index, size_t *bytes);

/* Reads a CUfunction_attribute into *value, or with `set`, writes it. */
cg_status cg_cuda_function_attribute(cg_device *device, void *function, int attribute, bool set,
                                     int *value);

typedef struct cg_cuda_shape {
    unsigned grid[3], block[3], shared_bytes;
    bool cooperative;
} cg_cuda_shape;

/* `arguments` points at the value of each parameter. */
cg_status cg_cuda_launch(cg_device *device, void *stream, void *function,
                         const cg_cuda_shape *shape, void **arguments);

#endif
