/* Between Python's numbers and the core's scalars. */
#ifndef CG_PYTHON_NUMBER_H
#define CG_PYTHON_NUMBER_H

#include "python/module.h"

#include "array/scalar.h"

/* Fills in *scalar for exactly a float, or an int that an int64 holds. Never raises. */
static inline bool
cg_py_common_scalar(PyObject *object, cg_scalar *scalar)
{
    int overflow = 0;

    /* Member by member, since copying a struct that was just written stalls the processor. */
    scalar->type.weak = true;
    if (PyFloat_CheckExact(object)) {
        scalar->type.dtype = CG_FLOAT64;
        scalar->held = 'f';
        scalar->re = PyFloat_AS_DOUBLE(object);
    } else if (PyLong_CheckExact(object)) {
        scalar->type.dtype = CG_INT64;
        scalar->held = 'i';
        scalar->i = PyLong_AsLongLongAndOverflow(object, &overflow);
    } else {
        return false;
    }
    return overflow == 0;
}

/* 1, filling in *scalar, for exactly a bool, int, float or complex; 0 for anything else. */
int cg_py_python_scalar(PyObject *object, cg_scalar *scalar);

/* The same for an object that is known to be an int. */
int cg_py_integer_scalar(PyObject *object, cg_scalar *scalar);

/* As a Python bool, int, float or complex. */
PyObject *cg_py_scalar_object(const cg_scalar *scalar);

#endif
