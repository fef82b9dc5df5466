#include "python/array/host_copies.h"

#include "python/hooks.h"

/* What the hook gives the Python code that is running, or None for the usual thing. The latest
 * module to which it has nothing to give is remembered, as asking costs a tenth of a download. */
static PyObject *
special_copy(PyArrayObject *host, PyObject *array)
{
    static PyObject *key, *ordinary;
    PyObject *globals = PyEval_GetGlobals();

    if (key == NULL && (key = PyUnicode_InternFromString("__name__")) == NULL)
        return NULL;

    PyObject *module = globals ? PyDict_GetItem(globals, key) : NULL;
    if (module == NULL || module == ordinary || !PyUnicode_CheckExact(module))
        Py_RETURN_NONE;

    Py_INCREF(module);
    PyObject *special = cg_py_hook_stand_in((PyObject *)host, array);
    if (special == Py_False) {
        Py_XSETREF(ordinary, Py_NewRef(module));
        Py_SETREF(special, Py_NewRef(Py_None));
    }
    Py_DECREF(module);
    return special;
}

static void
forget_origin(PyObject *capsule)
{
    Py_XDECREF(PyCapsule_GetContext(capsule));
}

/* NumPy's arrays have no field for a note, but each holds its allocator in a capsule. `host` gets
 * a capsule of its own, whose context is the usual one and a weak reference to `whole`. */
static int
note_origin(PyArrayObject *host, PyObject *whole)
{
    PyObject **usual = &((PyArrayObject_fields *)host)->mem_handler;
    const char *name = PyCapsule_GetName(*usual);
    void *allocator = PyCapsule_GetPointer(*usual, name);
    PyObject *origin = allocator ? PyWeakref_NewRef(whole, NULL) : NULL;
    PyObject *note = origin ? PyTuple_Pack(2, *usual, origin) : NULL;
    PyObject *capsule = note ? PyCapsule_New(allocator, name, forget_origin) : NULL;

    Py_XDECREF(origin);
    if (capsule == NULL) {
        Py_XDECREF(note);
        return -1;
    }
    PyCapsule_SetContext(capsule, note);
    Py_SETREF(*usual, capsule);
    return 0;
}

PyObject *
cg_py_stand_in(PyArrayObject *host, PyObject *array)
{
    PyObject *whole = ((cg_ndarray *)array)->base, *special = special_copy(host, array);

    if (special != Py_None)
        return special;
    Py_DECREF(special);
    if (note_origin(host, whole ? whole : array) < 0)
        return NULL;
    PyArray_CLEARFLAGS(host, NPY_ARRAY_WRITEABLE);
    return PyArray_View(host, NULL, NULL); /* A view's flag cannot be turned back on. */
}

static PyObject *
origin_of(PyObject *self CG_PY_UNUSED, PyObject *host)
{
    for (; host != NULL && PyArray_Check(host); host = PyArray_BASE((PyArrayObject *)host)) {
        PyObject *capsule = PyArray_HANDLER((PyArrayObject *)host);

        if (capsule != NULL && PyCapsule_GetDestructor(capsule) == forget_origin)
            return PyObject_CallNoArgs(PyTuple_GET_ITEM(PyCapsule_GetContext(capsule), 1));
    }
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"_origin", origin_of, METH_O, "The device array for whose memory a copy stands in, or None."},
    {0},
};

int
cg_py_init_host_copies(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
