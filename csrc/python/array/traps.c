#include "python/array/traps.h"

#include "python/hooks.h"
#include "python/sites.h"

static PyObject *variable; /* The context variable in which NumPy keeps its error state. */
static PyObject *last;     /* Its value when it was last looked into. NumPy never changes one. */
static bool raises;

int
cg_py_is_trapping(void)
{
    PyObject *state = NULL;

    if (variable != NULL && PyContextVar_Get(variable, Py_None, &state) < 0)
        return -1;
    if (state == NULL || state == Py_None || state == last) {
        Py_XDECREF(state);
        return state != NULL && state != Py_None && raises && cg_py_user_is_calling(false);
    }

    PyObject *answer = cg_py_hook_any_error_raises();
    if (answer == NULL) {
        Py_DECREF(state);
        return -1;
    }
    raises = answer == Py_True;
    Py_DECREF(answer);
    Py_XSETREF(last, state);
    return raises && cg_py_user_is_calling(false);
}

PyObject *
cg_py_trap(PyObject *result, const char *operation, PyObject *const *inputs, int count,
           PyObject *detail)
{
    const int trapping = result ? cg_py_is_trapping() : 0;

    if (trapping == 0)
        return result;

    PyObject *operands = trapping > 0 ? PyTuple_New(count) : NULL;
    for (int i = 0; operands != NULL && i < count; i++)
        PyTuple_SET_ITEM(operands, i, Py_NewRef(inputs[i]));
    Py_SETREF(result, operands
                          ? cg_py_hook_trap(operation, result, operands, detail ? detail : Py_None)
                          : NULL);
    Py_XDECREF(operands);
    return result;
}

static PyObject *
watch_error_state(PyObject *self CG_PY_UNUSED, PyObject *given)
{
    if (!PyContextVar_CheckExact(given))
        return PyErr_Format(PyExc_TypeError, "expected a context variable, not %R", given);
    Py_XSETREF(variable, Py_NewRef(given));
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"_watch_error_state", watch_error_state, METH_O, "Name NumPy's variable for errstate."},
    {0},
};

int
cg_py_init_traps(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
