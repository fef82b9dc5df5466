/* __array_ufunc__: NumPy's ufuncs, and so its operators, run on the device when given our arrays.
 */
#include "python/routines/ufunc.h"

#include "python/hooks.h"
#include "python/interop/override.h"

/* Whether NumPy's ufunc of this name is a function here. */
static bool
is_plain_function(const char *name)
{
    static const char *const names[] = {"clip", "matmul", "matvec", "vecdot", "vecmat"};

    for (size_t i = 0; i < Py_ARRAY_LENGTH(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* Whether `ufunc` belongs to that module: anybody can make one that is called "add". */
static bool
comes_from(const char *module, PyObject *ufunc, PyObject *name)
{
    PyObject *home = PyDict_GetItemString(PyImport_GetModuleDict(), module);

    return home != NULL && PyModule_Check(home) &&
           PyDict_GetItem(PyModule_GetDict(home), name) == ufunc;
}

/* Our function for `ufunc.method`, or NotImplemented. */
static PyObject *
counterpart(PyObject *ufunc, PyObject *method)
{
    const bool is_call = PyUnicode_CompareWithASCIIString(method, "__call__") == 0;
    PyObject *text = PyObject_GetAttrString(ufunc, "__name__"), *found;
    const char *name = text ? PyUnicode_AsUTF8(text) : NULL;

    if (name == NULL) {
        Py_XDECREF(text);
        return NULL;
    }
    const bool is_numpys = comes_from("numpy._core._multiarray_umath", ufunc, text);
    PyObject *ours = is_numpys                                          ? cg_py_ufunc_named(name)
                     : comes_from("scipy.special._ufuncs", ufunc, text) ? cg_py_special_named(name)
                     : Py_IS_TYPE(ufunc, cg_py_ufunc_type)              ? ufunc
                                                                        : NULL;

    if (is_numpys && is_call && is_plain_function(name))
        found = cg_py_import("cgpuarray", name);
    else if (ours == NULL || (!is_call && !PyObject_HasAttr(ours, method)))
        found = Py_NewRef(Py_NotImplemented);
    else
        found = is_call ? Py_NewRef(ours) : PyObject_GetAttr(ours, method);
    Py_XDECREF(text);
    return found;
}

/* `outs` with a device copy in place of each NumPy array; `where=` may leave some elements alone.
 */
static PyObject *
stand_ins(PyObject *outs)
{
    PyObject *copies = PyTuple_New(PyTuple_GET_SIZE(outs));

    for (Py_ssize_t i = 0; copies != NULL && i < PyTuple_GET_SIZE(outs); i++) {
        PyObject *out = PyTuple_GET_ITEM(outs, i), *copy = NULL;

        if (!PyArray_Check(out))
            copy = Py_NewRef(out);
        else if (PyArray_FailUnlessWriteable((PyArrayObject *)out, "output array") == 0)
            copy = cg_py_to_device(out, CG_NO_DTYPE, CG_ORDER_K);
        if (copy == NULL)
            Py_CLEAR(copies);
        else
            PyTuple_SET_ITEM(copies, i, copy);
    }
    return copies;
}

/* Fills the NumPy arrays among `outs` from their stand-ins, and gives `result` with them in it. */
static PyObject *
copy_back(PyObject *result, PyObject *outs, PyObject *copies)
{
    const Py_ssize_t count = PyTuple_GET_SIZE(outs);
    PyObject *results = count == 1 ? Py_BuildValue("[O]", result) : PySequence_List(result);

    for (Py_ssize_t i = 0; results != NULL && i < count; i++) {
        PyObject *out = PyTuple_GET_ITEM(outs, i);
        PyArrayObject *host;

        if (!PyArray_Check(out))
            continue;
        host = cg_py_download(PyTuple_GET_ITEM(copies, i), CG_ORDER_K);
        if (host == NULL || PyArray_CopyInto((PyArrayObject *)out, host) < 0 ||
            PyList_SetItem(results, i, Py_NewRef(out)) < 0)
            Py_CLEAR(results);
        Py_XDECREF(host);
    }
    if (results != NULL)
        Py_SETREF(results, count == 1 ? PySequence_GetItem(results, 0) : PyList_AsTuple(results));
    return results;
}

static PyObject *
call_with_outs(PyObject *function, PyObject *inputs, PyObject *kwargs, PyObject *outs)
{
    PyObject *copies = stand_ins(outs), *result = NULL;
    PyObject *keywords = copies ? PyDict_Copy(kwargs) : NULL;

    if (keywords != NULL && PyDict_SetItemString(keywords, "out", copies) == 0)
        result = PyObject_Call(function, inputs, keywords);
    if (result != NULL)
        Py_SETREF(result, copy_back(result, outs, copies));
    Py_XDECREF(keywords);
    Py_XDECREF(copies);
    return result;
}

static bool
has_ordinary_inputs(PyObject *method, PyObject *inputs)
{
    /* `at` writes to its first input, which a copy on the device would hide. */
    if (PyUnicode_CompareWithASCIIString(method, "at") == 0 &&
        (PyTuple_GET_SIZE(inputs) == 0 || !cg_py_is_array(PyTuple_GET_ITEM(inputs, 0))))
        return false;
    return !cg_py_any_has_say(&inputs, 1);
}

static PyObject *
array_ufunc(PyObject *self CG_PY_UNUSED, PyObject *args, PyObject *kwargs)
{
    PyObject *method, *function, *inputs, *outs, *result;

    if (PyTuple_GET_SIZE(args) < 2 || !PyUnicode_Check(method = PyTuple_GET_ITEM(args, 1)))
        return PyErr_Format(PyExc_TypeError, "__array_ufunc__() takes a ufunc and a method's name");
    function = counterpart(PyTuple_GET_ITEM(args, 0), method);
    if (function == NULL)
        return NULL;
    inputs = PyTuple_GetSlice(args, 2, PyTuple_GET_SIZE(args));
    outs = kwargs ? PyDict_GetItemString(kwargs, "out") : NULL;
    if (inputs == NULL)
        result = NULL;
    else if (function == Py_NotImplemented || !has_ordinary_inputs(method, inputs) ||
             (outs != NULL && cg_py_any_has_say(&outs, 1)))
        result = cg_py_hook_array_ufunc(PyTuple_GET_ITEM(args, 0), method, function, inputs,
                                        kwargs ? kwargs : Py_None);
    else if (outs != NULL && PyTuple_Check(outs))
        result = call_with_outs(function, inputs, kwargs, outs);
    else
        result = PyObject_Call(function, inputs, kwargs);
    Py_XDECREF(inputs);
    Py_DECREF(function);
    return result;
}

static PyMethodDef methods[] = {
    {"__array_ufunc__", (PyCFunction)(void (*)(void))array_ufunc, METH_VARARGS | METH_KEYWORDS,
     "Run one of NumPy's ufuncs on the device."},
    {0},
};

int
cg_py_init_dispatch(PyObject *module CG_PY_UNUSED)
{
    return cg_py_add_methods(cg_py_array_type, methods);
}
