#include "python/number.h"

int
cg_py_integer_scalar(PyObject *object, cg_scalar *scalar)
{
    int overflow;

    *scalar = cg_scalar_int(PyLong_AsLongLongAndOverflow(object, &overflow));
    if (overflow == 0)
        return 1;
    scalar->held = 'u';
    scalar->u = PyLong_AsUnsignedLongLong(object);
    if (!PyErr_Occurred())
        return 1;
    PyErr_Clear();
    scalar->held = 'f';
    scalar->re = PyLong_AsDouble(object);
    return PyErr_Occurred() ? -1 : 1;
}

int
cg_py_python_scalar(PyObject *object, cg_scalar *scalar)
{
    if (cg_py_common_scalar(object, scalar))
        return 1;
    if (PyLong_CheckExact(object))
        return cg_py_integer_scalar(object, scalar);
    if (PyBool_Check(object))
        *scalar = (cg_scalar){.type = {CG_BOOL, false}, .held = 'i', .i = object == Py_True};
    else if (PyComplex_CheckExact(object))
        *scalar = (cg_scalar){.type = {CG_COMPLEX128, true},
                              .held = 'c',
                              .re = PyComplex_RealAsDouble(object),
                              .im = PyComplex_ImagAsDouble(object)};
    else
        return 0;
    return 1;
}

PyObject *
cg_py_scalar_object(const cg_scalar *scalar)
{
    switch (scalar->held) {
    case 'i':
        return scalar->type.dtype == CG_BOOL ? PyBool_FromLong(scalar->i != 0)
                                             : PyLong_FromLongLong(scalar->i);
    case 'u':
        return PyLong_FromUnsignedLongLong(scalar->u);
    case 'f':
        return PyFloat_FromDouble(scalar->re);
    default:
        return PyComplex_FromDoubles(scalar->re, scalar->im);
    }
}
