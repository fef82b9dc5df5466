/* Between Python's numbers and the core's scalars. */
#ifndef CG_PYTHON_NUMBER_H
#define CG_PYTHON_NUMBER_H

#include "python/module.h"

#include "array/scalar.h"

/* 1, filling in *scalar, for exactly a bool, int, float or complex; 0 for anything else. */
int cg_py_python_scalar(PyObject *object, cg_scalar *scalar);

/* The same for an object that is known to be an int. */
int cg_py_integer_scalar(PyObject *object, cg_scalar *scalar);

/* As a Python bool, int, float or complex. */
PyObject *cg_py_scalar_object(const cg_scalar *scalar);

#endif
