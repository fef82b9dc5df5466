/* The commonest large call: all its arrays are on the device, and the package has no rule for the
 * function but to call ours. A program that waits for results pays for each microsecond here. */
#include "python/runner/placed.h"

enum { MOST_ARGUMENTS = 8 };

static PyObject *twins; /* NumPy's or SciPy's function -> (ours, what brings several results) */

/* A dtype of the other byte order is not. */
static bool
is_simple(PyObject *object)
{
    if (PyUnicode_CheckExact(object))
        return PyUnicode_GET_LENGTH(object) > 0 && PyUnicode_READ_CHAR(object, 0) != '>';
    if (PyArray_DescrCheck(object))
        return PyDataType_ISNOTSWAPPED((PyArray_Descr *)object);
    for (Py_ssize_t i = 0; PyTuple_CheckExact(object) && i < PyTuple_GET_SIZE(object); i++)
        if (!PyLong_CheckExact(PyTuple_GET_ITEM(object, i)))
            return false;
    return PyLong_CheckExact(object) || PyFloat_Check(object) || PyBool_Check(object) ||
           object == Py_None || PyTuple_CheckExact(object) || PyType_Check(object);
}

/* Borrows the device arrays into `given`. False if the package must look at the call. */
static bool
unwrap(PyObject *const *args, Py_ssize_t count, PyObject **given)
{
    bool is_large = false;

    for (Py_ssize_t i = 0; i < count; i++) {
        const bool is_placed = cg_py_is_placed(args[i]);

        if (is_placed ? ((cg_placed *)args[i])->root->mirror != NULL : !is_simple(args[i]))
            return false;
        given[i] = is_placed ? ((cg_placed *)args[i])->device : args[i];
        if (is_placed && cg_layout_size(cg_py_layout(given[i])) >= cg_py_runner.large) {
            ((cg_placed *)args[i])->root->small_uses = 0;
            is_large = true;
        }
    }
    return is_large;
}

static bool
keeps_dimensions(PyObject *const *values, PyObject *kwnames)
{
    for (Py_ssize_t i = 0; kwnames != NULL && i < PyTuple_GET_SIZE(kwnames); i++)
        if (values[i] == Py_True &&
            PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(kwnames, i), "keepdims") == 0)
            return true;
    return false;
}

/* Steals `result`, which may be an argument or a view of one. */
static PyObject *
wrap(PyObject *result, PyObject *bring, PyObject *const *args, Py_ssize_t count, bool keeps)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        if (cg_py_vouch(args[i]) < 0) { /* It may have been written to. */
            Py_DECREF(result);
            return NULL;
        }
    }
    if (!cg_py_is_array(result)) {
        PyObject *known = PyList_New(0);

        for (Py_ssize_t i = 0; known != NULL && i < count; i++)
            if (cg_py_is_placed(args[i]) && PyList_Append(known, args[i]) < 0)
                Py_CLEAR(known);
        Py_SETREF(result,
                  known ? PyObject_CallFunction(bring, "NOO", known, Py_False, result) : NULL);
        return result;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        if (cg_py_is_placed(args[i]) && ((cg_placed *)args[i])->device == result) {
            Py_DECREF(result);
            return Py_NewRef(args[i]);
        }
    }
    for (Py_ssize_t i = 0; i < count; i++)
        if (cg_py_is_placed(args[i]) && cg_py_is_view_of(result, args[i]))
            return cg_py_place(result, args[i]);
    cg_py_dismiss_temporaries(args, count);
    return keeps ? cg_py_keep(result) : cg_py_bring(result);
}

PyObject *
cg_py_call_twin(PyObject *function, PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames)
{
    const Py_ssize_t count = nargs + (kwnames ? PyTuple_GET_SIZE(kwnames) : 0);
    PyObject *row = PyDict_GetItem(twins, function), *given[MOST_ARGUMENTS], *result = NULL;

    if (row == NULL || count > MOST_ARGUMENTS || !cg_py_may_place())
        return NULL;
    cg_py_lock_placement();
    if (unwrap(args, count, given) &&
        (result = PyObject_Vectorcall(PyTuple_GET_ITEM(row, 0), given, nargs, kwnames)) != NULL)
        result = wrap(result, PyTuple_GET_ITEM(row, 1), args, count,
                      keeps_dimensions(args + nargs, kwnames));
    cg_py_unlock_placement();
    if (result == NULL && PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear();
    return result;
}

static PyObject *
add_twin(PyObject *module CG_PY_UNUSED, PyObject *args)
{
    PyObject *function, *twin, *bring, *row;

    if (!PyArg_ParseTuple(args, "OOO", &function, &twin, &bring) ||
        (row = PyTuple_Pack(2, twin, bring)) == NULL)
        return NULL;

    PyObject *kept = PyDict_SetDefault(twins, function, row);
    Py_DECREF(row);
    return kept ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef functions[] = {
    {"_add_twin", add_twin, METH_VARARGS, "Send a function's plain calls straight to ours."},
    {0},
};

int
cg_py_init_twins(PyObject *module)
{
    return (twins = PyDict_New()) ? PyModule_AddFunctions(module, functions) : -1;
}
