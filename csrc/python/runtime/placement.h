/* The `device=` and `like=` of functions that make arrays. */
#ifndef CG_PYTHON_RUNTIME_PLACEMENT_H
#define CG_PYTHON_RUNTIME_PLACEMENT_H

#include "python/module.h"

#include "runtime/device.h"

/* The device that the two keywords ask for, either of which may be NULL or None. If both are,
 * *device is NULL. */
int cg_py_parse_placement(PyObject *named, PyObject *like, cg_device **device);

typedef PyObject *cg_py_maker(PyObject *const *arguments);

/* make(arguments), with the array that it gives on `device`. NULL leaves the choice to `make`. */
PyObject *cg_py_make_on(cg_device *device, cg_py_maker *make, PyObject *const *arguments);

#endif
