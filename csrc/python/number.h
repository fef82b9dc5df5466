/* Between Python's numbers and the core's scalars. */
#ifndef CG_PYTHON_NUMBER_H
#define CG_PYTHON_NUMBER_H

#include "python/module.h"

#include "array/scalar.h"

/* Reads exactly an int of one digit, as lengths and indices mostly are. */
static inline bool
cg_py_small_int(PyObject *object, int64_t *number)
{
    const PyLongObject *integer = (PyLongObject *)object;

#if PY_VERSION_HEX >= 0x030C0000
    if (!PyLong_CheckExact(object) || !PyUnstable_Long_IsCompact(integer))
        return false;
    *number = PyUnstable_Long_CompactValue(integer);
#else
    if (!PyLong_CheckExact(object) || (size_t)(Py_SIZE(object) + 1) > 2)
        return false;
    *number = Py_SIZE(object) * (int64_t)integer->ob_digit[0];
#endif
    return true;
}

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
