/* What every file of the module shares. Include this first: Python.h must precede other headers.
 *
 * Throughout csrc/python/, a function that returns a pointer gives a new reference, or NULL with an
 * exception set; one that returns an int gives -1 with an exception set; arguments are borrowed.
 * Exceptions to this are stated. */
#ifndef CG_PYTHON_MODULE_H
#define CG_PYTHON_MODULE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#ifndef NPY_TARGET_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#endif
#ifndef NPY_NO_DEPRECATED_API
#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#endif
#define PY_ARRAY_UNIQUE_SYMBOL cg_numpy_api
#ifndef CG_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "base/status.h"

/* The files that add to the module, in the order in which they do. To add one, list it here and
 * define `int cg_py_init_NAME(PyObject *module)`. */
/* clang-format off */
#define CG_PY_PARTS(X) \
    X(hooks) X(services) X(sites) X(args) X(dtype) X(ndarray) X(traps) X(scalar) X(attributes) \
    X(advanced) X(reshape) X(cast) X(asarray) X(host) X(host_copies) X(device) X(stream) \
    X(current) X(event) X(faults) X(memory) X(transfer) X(placement) X(create) X(resize) \
    X(random) X(ufunc) X(dispatch) X(override) X(callers) X(buffer) X(user) X(placed) X(uploads) \
    X(placed_keys) X(results) X(watch) X(twins) X(compiled) X(placed_slots) X(routers) \
    X(redirect) X(reduce) X(scan) X(tally) X(launch) X(neighbours) X(conv) X(rnn) X(functions) \
    X(order) X(exchange) X(dlpack) X(raw_arguments) X(raw_kernel) X(user_map) X(numerics) \
    X(trace) X(forecast) X(injection) X(runtime)
/* clang-format on */

#define CG_PY_AS_INIT(name) int cg_py_init_##name(PyObject *module);
CG_PY_PARTS(CG_PY_AS_INIT)

/* The parameters of a function that cg_py_parse serves, and the rows of a PyMethodDef table. */
#define CG_PY_UNUSED __attribute__((unused))
#define CG_PY_PARAMETERS \
    PyObject *self CG_PY_UNUSED, PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames
#define CG_PY_FAST(name, function, doc)                                                 \
    {                                                                                   \
        name, (PyCFunction)(void (*)(void))function, METH_FASTCALL | METH_KEYWORDS, doc \
    }

/* Attach a static table, which ends with a zeroed row, to a mutable type. */
int cg_py_add_methods(PyTypeObject *type, PyMethodDef *methods);
int cg_py_add_properties(PyTypeObject *type, PyGetSetDef *properties);

/* Issues a warning at the user's line, however deep in this package or NumPy the call is. */
int cg_py_warn(PyObject *category, const char *message);

/* `module.name`, importing the module if need be. */
PyObject *cg_py_import(const char *module, const char *name);

/* Sets the exception for a failed status, and returns NULL. */
PyObject *cg_py_raise(cg_status status);

/* 0 for CG_OK; otherwise raises, and gives -1. */
static inline int
cg_py_check(cg_status status)
{
    if (status == CG_OK)
        return 0;
    cg_py_raise(status);
    return -1;
}

/* None for CG_OK; otherwise raises. */
static inline PyObject *
cg_py_none(cg_status status)
{
    return status == CG_OK ? Py_NewRef(Py_None) : cg_py_raise(status);
}

#endif
