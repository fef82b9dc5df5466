/* Arguments that have a say in a call, as NumPy's protocols give it to them. The rules are in
 * cgpuarray/_interop/overrides.py; this only keeps ordinary arguments from paying for them. */
#ifndef CG_PYTHON_OVERRIDE_H
#define CG_PYTHON_OVERRIDE_H

#include "python/array/ndarray.h"

/* The slow half of cg_py_has_say. */
bool cg_py_type_has_say(PyObject *object);

/* Whether converting `object` to a plain array could lose something that NumPy would keep: it is of
 * a subclass of either array, or of a type with NumPy's protocols. Never fails. */
static inline bool
cg_py_has_say(PyObject *object)
{
    return !cg_py_is_plain_array(object) && !PyFloat_CheckExact(object) &&
           !PyLong_CheckExact(object) && cg_py_type_has_say(object);
}

/* The same of any of `count` objects, or of a member of a tuple among them, such as `out=`. */
bool cg_py_any_has_say(PyObject *const *objects, Py_ssize_t count);

/* Hands a whole call of `ufunc.method` to the package. */
PyObject *cg_py_ask_operands(PyObject *ufunc, const char *method, PyObject *const *args,
                             Py_ssize_t nargs, PyObject *kwnames);

/* A method that calls `ordinary` if `test` gives 1 for its instance, and `otherwise` for 0. */
PyObject *cg_py_dispatch_method(PyObject *ordinary, PyObject *otherwise, int (*test)(PyObject *));

#endif
