/* The copies that NumPy gets in place of views: see cgpuarray/_base/host_copies.py. */
#ifndef CG_PYTHON_ARRAY_HOST_COPIES_H
#define CG_PYTHON_ARRAY_HOST_COPIES_H

#include "python/array/convert.h"

/* Borrows `host`, a new copy of `array` that owns its memory. Gives a new reference. */
PyObject *cg_py_stand_in(PyArrayObject *host, PyObject *array);

#endif
