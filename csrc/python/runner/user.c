/* Whose code is running under the runner, and whether its arrays may be placed. */
#include "python/runner/placed.h"

#include "python/interop/callers.h"

cg_py_runner_state cg_py_runner = {.large = INT64_MAX};
_Thread_local bool cg_py_declined;

static PyObject *verdicts; /* A module's file, or else its name -> whether it is the user's */
static PyObject *file_key, *name_key;
static PyObject *latest_user; /* The key that was last found to be the user's, or NULL. */

/* For a call of the package whose error nothing can raise here. */
static void
report_failure(PyObject *function)
{
    if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
        cg_py_postpone_error();
    else
        PyErr_WriteUnraisable(function);
}

bool
cg_py_is_user(PyObject *globals)
{
    PyObject *key = NULL, *verdict = NULL;

    if (globals != NULL && globals == cg_py_runner.watched_globals)
        return true;
    if (globals != NULL && cg_py_runner.is_user != NULL) {
        key = PyDict_GetItem(globals, file_key);
        key = key && PyUnicode_CheckExact(key) ? key : PyDict_GetItem(globals, name_key);
    }
    if (key == NULL || !PyUnicode_CheckExact(key))
        return false;
    if (key == latest_user)
        return true;
    if ((verdict = PyDict_GetItem(verdicts, key)) != NULL) {
        if (verdict == Py_True)
            Py_XSETREF(latest_user, Py_NewRef(key));
        return verdict == Py_True;
    }

    Py_INCREF(key);
    verdict = PyObject_CallOneArg(cg_py_runner.is_user, globals);
    const bool found = verdict == Py_True;
    if (verdict == NULL || PyDict_SetItem(verdicts, key, verdict) < 0)
        report_failure(cg_py_runner.is_user);
    Py_XDECREF(verdict);
    Py_DECREF(key);
    return found;
}

bool
cg_py_in_user_code(void)
{
    return cg_py_is_user(PyEval_GetGlobals());
}

/* The package says whether the program listens for floating-point errors. It is asked again when
 * NumPy's error state or the first filter of warnings is another object. */
static PyObject *listens, *error_state, *warnings, *filters_key;

static bool
is_listening(void)
{
    static PyObject *last_state, *last_filter;
    static bool answer;
    PyObject *filters = PyDict_GetItem(warnings, filters_key), *state;
    const bool has_filters = filters && PyList_Check(filters) && PyList_GET_SIZE(filters) > 0;
    PyObject *filter = Py_NewRef(has_filters ? PyList_GET_ITEM(filters, 0) : Py_None);

    if (PyContextVar_Get(error_state, Py_None, &state) < 0) {
        PyErr_Clear();
        state = Py_NewRef(Py_None);
    }
    if (state != last_state || filter != last_filter) {
        PyObject *found = PyObject_CallNoArgs(listens);

        answer = found != Py_False;
        if (found == NULL) {
            report_failure(listens);
            Py_CLEAR(state); /* So that it is asked again. */
        }
        Py_XDECREF(found);
    }
    Py_XSETREF(last_state, state);
    Py_XSETREF(last_filter, filter);
    return answer;
}

bool
cg_py_may_place(void)
{
    /* The program could not have begun to listen without ending the watch. */
    if (cg_py_promising)
        return true;
    return cg_py_runner.large != INT64_MAX && !(listens != NULL && is_listening());
}

static PyObject *
watch_errors(PyObject *module CG_PY_UNUSED, PyObject *args)
{
    PyObject *function, *variable, *names;

    if (!PyArg_ParseTuple(args, "OO!O!", &function, &PyContextVar_Type, &variable, &PyDict_Type,
                          &names))
        return NULL;
    Py_XSETREF(error_state, Py_NewRef(variable));
    Py_XSETREF(warnings, Py_NewRef(names));
    Py_XSETREF(listens, Py_NewRef(function));
    Py_RETURN_NONE;
}

bool
cg_py_user_calls_directly(void)
{
    return !cg_py_declined && cg_py_in_user_code() && cg_py_may_place() &&
           cg_py_interpreter_calls();
}

void
cg_py_postpone_error(void)
{
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
        PyErr_SetInterrupt();
    PyErr_Clear();
}

static PyObject *
place_from(PyObject *module CG_PY_UNUSED, PyObject *size)
{
    const long long large = size == Py_None ? INT64_MAX : PyLong_AsLongLong(size);

    if (large == -1 && PyErr_Occurred())
        return NULL;
    cg_py_runner.large = cg_max(large, 1);
    PyDict_Clear(verdicts);
    Py_CLEAR(latest_user);
    Py_RETURN_NONE;
}

static PyObject *
large_size(PyObject *module CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED)
{
    return PyLong_FromLongLong(cg_py_may_place() ? cg_py_runner.large : 0);
}

static PyObject *
is_user_module(PyObject *module CG_PY_UNUSED, PyObject *globals)
{
    return PyBool_FromLong(PyDict_Check(globals) && cg_py_is_user(globals));
}

static PyMethodDef functions[] = {
    {"_place_from", place_from, METH_O, "Say from how many elements arrays are placed, or None."},
    {"_large_size", large_size, METH_NOARGS, "Return that number, or 0 if none may be placed now."},
    {"_watch_errors", watch_errors, METH_VARARGS, "Say how to tell that the program listens."},
    {"_is_user", is_user_module, METH_O, "Tell whether these are the globals of the user's code."},
    {0},
};

int
cg_py_init_user(PyObject *module)
{
    if ((verdicts = PyDict_New()) == NULL ||
        (file_key = PyUnicode_InternFromString("__file__")) == NULL ||
        (filters_key = PyUnicode_InternFromString("filters")) == NULL ||
        (name_key = PyUnicode_InternFromString("__name__")) == NULL)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
