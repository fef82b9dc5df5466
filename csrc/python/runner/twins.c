/* The commonest large call: its placed arrays are on the device, and the package has no rule for
 * the function but to call ours. A program that waits for results pays for each microsecond here.
 */
#include "python/runner/placed.h"

enum { MOST_ARGUMENTS = 8, MOST_PLACED = 16 };

static PyObject *twins; /* NumPy's or SciPy's function -> (ours, what brings several results) */

/* A dtype of the other byte order is not. */
static bool
is_simple(PyObject *object)
{
    if (PyUnicode_CheckExact(object))
        return PyUnicode_GET_LENGTH(object) > 0 && PyUnicode_READ_CHAR(object, 0) != '>';
    if (PyArray_DescrCheck(object))
        return PyDataType_ISNOTSWAPPED((PyArray_Descr *)object);
    return cg_py_is_number(object) || object == Py_None || object == Py_Ellipsis ||
           PySlice_Check(object) || PyType_Check(object);
}

/* The placed arrays of a call, which its arguments or `snapshots` keep alive. */
typedef struct operands {
    PyObject *placed[MOST_PLACED];
    Py_ssize_t count;
    PyObject *snapshots[MOST_ARGUMENTS]; /* Of its lists, as tuples. Owned. */
    int snapshot_count;
    bool has_large, has_promise;
} operands;

/* What the twin gets for `object`, borrowed, or NULL if the package must look at it. */
static PyObject *
unwrap_item(PyObject *object, operands *found)
{
    cg_placed *placed = (cg_placed *)object;

    if (!cg_py_is_placed(object))
        return is_simple(object) || cg_py_is_host_numbers(object) ? object : NULL;
    if (placed->root->mirror != NULL || found->count == MOST_PLACED)
        return NULL;
    if (cg_layout_size(cg_py_layout(placed->device)) >= cg_py_runner.large) {
        placed->root->small_uses = 0;
        found->has_large = true;
    }
    found->has_promise |= placed->root->promise != NULL;
    found->placed[found->count++] = object;
    return placed->device;
}

/* The same as a new reference, for an argument, which may also be a short list or a tuple. */
static PyObject *
unwrap(PyObject *object, operands *found)
{
    const bool is_list = PyList_CheckExact(object);

    if (!is_list && !PyTuple_CheckExact(object))
        return Py_XNewRef(unwrap_item(object, found));
    if (PySequence_Fast_GET_SIZE(object) > MOST_PLACED ||
        (is_list && (object = PyList_AsTuple(object)) == NULL))
        return NULL;
    if (is_list)
        found->snapshots[found->snapshot_count++] = object;

    PyObject *items = (is_list ? PyList_New : PyTuple_New)(PyTuple_GET_SIZE(object));
    for (Py_ssize_t i = 0; items != NULL && i < PyTuple_GET_SIZE(object); i++) {
        PyObject *item = unwrap_item(PyTuple_GET_ITEM(object, i), found);

        if (item == NULL)
            Py_CLEAR(items);
        else
            PySequence_Fast_ITEMS(items)[i] = Py_NewRef(item);
    }
    return items;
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

/* Steals `result`, which may be one of the placed `args` or a view of one. */
static PyObject *
wrap(PyObject *result, PyObject *bring, PyObject *const *args, Py_ssize_t count, bool keeps)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        if (cg_py_vouch(args[i]) < 0) { /* It may have been written to. */
            Py_DECREF(result);
            return NULL;
        }
    }
    if (result == Py_None)
        return result;
    if (!cg_py_is_array(result)) {
        PyObject *known = PyList_New(0);

        for (Py_ssize_t i = 0; known != NULL && i < count; i++)
            if (PyList_Append(known, args[i]) < 0)
                Py_CLEAR(known);
        Py_SETREF(result,
                  known ? PyObject_CallFunction(bring, "NOO", known, Py_False, result) : NULL);
        return result;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        if (((cg_placed *)args[i])->device == result) {
            Py_DECREF(result);
            return Py_NewRef(args[i]);
        }
    }
    for (Py_ssize_t i = 0; i < count; i++)
        if (cg_py_is_view_of(result, args[i]))
            return cg_py_place(result, args[i]);
    cg_py_dismiss_temporaries(args, count);
    return keeps ? cg_py_keep(result) : cg_py_bring(result);
}

PyObject *
cg_py_call_twin(PyObject *function, PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames)
{
    const Py_ssize_t count = nargs + (kwnames ? PyTuple_GET_SIZE(kwnames) : 0);
    PyObject *row = PyDict_GetItem(twins, function), *given[MOST_ARGUMENTS], *result = NULL;
    operands found = {.count = 0};
    Py_ssize_t held = 0;

    if (row == NULL || count > MOST_ARGUMENTS || !cg_py_may_place())
        return NULL;
    cg_py_lock_placement();
    while (held < count && (given[held] = unwrap(args[held], &found)) != NULL)
        held++;
    if (held == count && (found.has_large || found.count == 0 || found.has_promise))
        result = PyObject_Vectorcall(PyTuple_GET_ITEM(row, 0), given, nargs, kwnames);
    while (held > 0)
        Py_DECREF(given[--held]);
    if (result != NULL)
        result = wrap(result, PyTuple_GET_ITEM(row, 1), found.placed, found.count,
                      keeps_dimensions(args + nargs, kwnames));
    cg_py_unlock_placement();
    while (found.snapshot_count > 0)
        Py_DECREF(found.snapshots[--found.snapshot_count]);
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
