#include "python/sites.h"

#include "base/hooks.h"

static PyObject *sites;   /* (file, line) -> its number, from 1 */
static PyObject *library; /* A tuple of the starts of the paths that are not the user's. */
/* The paths whose calls are their callers' own, each with whether its writes are too. */
static PyObject *agents;

static bool
is_library(PyObject *file)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(library); i++)
        if (PyUnicode_Tailmatch(file, PyTuple_GET_ITEM(library, i), 0, PY_SSIZE_T_MAX, -1) == 1)
            return true;
    return false;
}

/* (file, line) of the innermost frame that is the user's, and how many lie inside it. NULL,
 * perhaps with no exception, if there is none. */
static PyObject *
find_user(int *depth)
{
    PyFrameObject *frame = (PyFrameObject *)Py_XNewRef(PyEval_GetFrame());
    PyObject *place = NULL;

    for (*depth = 0; frame != NULL; ++*depth) {
        PyCodeObject *code = PyFrame_GetCode(frame);
        const bool found = !is_library(code->co_filename);

        if (found)
            place = Py_BuildValue("Oi", code->co_filename, PyFrame_GetLineNumber(frame));
        Py_DECREF(code);
        Py_SETREF(frame, found ? NULL : PyFrame_GetBack(frame));
        if (found)
            break;
    }
    return place;
}

/* Any allocation could start the collector, whose finalizers are Python code. */
static int
site(void)
{
    const int collects = PyGC_Disable();
    PyObject *type, *error, *traceback;
    int depth;

    PyErr_Fetch(&type, &error, &traceback);
    PyObject *place = find_user(&depth);
    PyObject *fresh = place ? PyLong_FromSsize_t(PyDict_GET_SIZE(sites) + 1) : NULL;
    PyObject *known = fresh ? PyDict_SetDefault(sites, place, fresh) : NULL;
    const int number = known ? (int)PyLong_AsLong(known) : 0;

    Py_XDECREF(fresh);
    Py_XDECREF(place);
    PyErr_Restore(type, error, traceback);
    if (collects)
        PyGC_Enable();
    return number;
}

int
cg_py_warn(PyObject *category, const char *message)
{
    int depth;

    Py_XDECREF(find_user(&depth));
    return PyErr_Occurred() ? -1 : PyErr_WarnFormat(category, depth + 1, "%s", message);
}

static void
describe_site(int site, char *text, size_t bytes)
{
    PyObject *place, *number;

    PyOS_snprintf(text, bytes, "an unknown line");
    for (Py_ssize_t at = 0; PyDict_Next(sites, &at, &place, &number);) {
        if (PyLong_AsLong(number) != site)
            continue;

        const char *file = PyUnicode_AsUTF8(PyTuple_GET_ITEM(place, 0));
        if (file == NULL)
            PyErr_Clear();
        PyOS_snprintf(text, bytes, "line %ld of %s", PyLong_AsLong(PyTuple_GET_ITEM(place, 1)),
                      file ? file : "a file");
    }
}

PyObject *
cg_py_sites(void)
{
    return PyDict_Keys(sites);
}

bool
cg_py_user_is_calling(bool writes)
{
    PyFrameObject *frame = (PyFrameObject *)Py_XNewRef(PyEval_GetFrame());
    bool is_user = true;

    while (frame != NULL) {
        PyCodeObject *code = PyFrame_GetCode(frame);
        PyObject *for_writes = PyDict_GetItem(agents, code->co_filename);
        const bool is_agent = writes ? for_writes == Py_True : for_writes != NULL;

        is_user = is_agent || !is_library(code->co_filename);
        Py_DECREF(code);
        Py_SETREF(frame, is_agent ? PyFrame_GetBack(frame) : NULL);
    }
    return is_user;
}

static PyObject *
set_library_paths(PyObject *self CG_PY_UNUSED, PyObject *paths)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(paths); i++)
        if (!PyUnicode_Check(PyTuple_GET_ITEM(paths, i)))
            return PyErr_Format(PyExc_TypeError, "expected paths, not %R", paths);
    Py_SETREF(library, Py_NewRef(paths));
    Py_RETURN_NONE;
}

static PyObject *
act_for_callers(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *path, *writes = Py_True;

    if (!PyArg_ParseTuple(args, "U|O!", &path, &PyBool_Type, &writes))
        return NULL;
    return PyDict_SetItem(agents, path, writes) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"_set_library_paths", set_library_paths, METH_VARARGS, "Say which files are not the user's."},
    {"_act_for_callers", act_for_callers, METH_VARARGS,
     "Count a file's calls as its callers' own."},
    {0},
};

int
cg_py_init_sites(PyObject *module)
{
    cg_hooks.site = site;
    cg_hooks.describe_site = describe_site;
    if ((sites = PyDict_New()) == NULL || (library = PyTuple_New(0)) == NULL ||
        (agents = PyDict_New()) == NULL)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
