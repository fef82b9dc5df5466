/* The NumPy arrays that receive downloads. */
#ifndef CG_PYTHON_RUNTIME_MEMORY_H
#define CG_PYTHON_RUNTIME_MEMORY_H

#include "python/module.h"

#include "array/layout.h"
#include "base/device.h"

/* An ordinary, uninitialized array with a dense layout. A large one reuses the pages of an earlier
 * one if it can, since touching fresh pages takes longer than the download. */
PyArrayObject *cg_py_host_array(const cg_layout *layout);

/* The same in pinned memory. */
PyArrayObject *cg_py_pinned_array(cg_device *device, const cg_layout *layout);

#endif
