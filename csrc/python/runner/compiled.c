/* Compiled functions of other libraries that must be given NumPy's own arrays. They are changed in
 * place, since compilers such as TorchScript know them by their identity. */
#include "python/runner/placed.h"

/* A call does not say which function was called, so each has an entry point of its own. */
#define ENTRIES(X) X(0) X(1) X(2) X(3)

#define AS_COUNT(i) +1
enum { COUNT = 0 ENTRIES(AS_COUNT) };

static PyMethodDef originals[COUNT], hooks[COUNT];

static PyObject *
call_with_one(int which, PyObject *self, PyObject *argument)
{
    PyObject *result = cg_py_replace_placed(argument, cg_py_lend);

    if (result != NULL)
        Py_SETREF(result, originals[which].ml_meth(self, result));
    return result;
}

static PyObject *
call_with_keywords(int which, PyObject *self, PyObject *args, PyObject *kwargs)
{
    const PyCFunctionWithKeywords original =
        (PyCFunctionWithKeywords)(void (*)(void))originals[which].ml_meth;
    PyObject *views = cg_py_replace_placed(args, cg_py_lend), *result = NULL, *name, *value;
    PyObject *keywords = views && kwargs ? PyDict_New() : NULL;
    bool is_ready = views != NULL && (keywords != NULL || kwargs == NULL);

    for (Py_ssize_t at = 0; is_ready && kwargs && PyDict_Next(kwargs, &at, &name, &value);) {
        value = cg_py_replace_placed(value, cg_py_lend);
        is_ready = value != NULL && PyDict_SetItem(keywords, name, value) == 0;
        Py_XDECREF(value);
    }
    if (is_ready)
        result = original(self, views, keywords);
    Py_XDECREF(keywords);
    Py_XDECREF(views);
    return result;
}

#define AS_ENTRY_POINTS(i)                                                               \
    static PyObject *with_one_##i(PyObject *self, PyObject *argument)                    \
    {                                                                                    \
        return call_with_one(i, self, argument);                                         \
    }                                                                                    \
                                                                                         \
    static PyObject *with_keywords_##i(PyObject *self, PyObject *args, PyObject *kwargs) \
    {                                                                                    \
        return call_with_keywords(i, self, args, kwargs);                                \
    }
ENTRIES(AS_ENTRY_POINTS)

#define AS_ROW(i) {with_one_##i, (PyCFunction)(void (*)(void))with_keywords_##i},
static const PyCFunction entry_points[COUNT][2] = {ENTRIES(AS_ROW)};

static PyObject *
hook_compiled(PyObject *module CG_PY_UNUSED, PyObject *object)
{
    static int used;
    PyCFunctionObject *function = (PyCFunctionObject *)object;
    const int flags = PyCFunction_CheckExact(object) ? function->m_ml->ml_flags & ~METH_STATIC : 0;

    if (used == COUNT || (flags != METH_O && flags != (METH_VARARGS | METH_KEYWORDS)))
        Py_RETURN_FALSE;
    hooks[used] = originals[used] = *function->m_ml;
    hooks[used].ml_meth = entry_points[used][flags != METH_O];
    function->m_ml = &hooks[used++];
    Py_RETURN_TRUE;
}

typedef PyObject *(*fast_method)(PyObject *, PyObject *const *, Py_ssize_t, PyObject *);

static PyMethodDef dot_row;
static fast_method numpys_dot;
static PyObject *dot_function;

/* For `weights.dot(x)`, in which NumPy would compute on the host whatever `x` is. */
static PyObject *
dot(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames)
{
    if (nargs == 1 && kwnames == NULL && PyArray_CheckExact(self) &&
        (cg_py_is_placed(args[0]) || cg_py_have_large_product(self, args[0])))
        return PyObject_CallFunctionObjArgs(dot_function, self, args[0], NULL);
    return numpys_dot(self, args, nargs, kwnames);
}

/* The interpreter goes straight to a method's function once a call has run a few times. */
static PyObject *
hook_dot(PyObject *module CG_PY_UNUSED, PyObject *args)
{
    PyMethodDescrObject *method;
    PyObject *function;

    if (!PyArg_ParseTuple(args, "O!O", &PyMethodDescr_Type, &method, &function))
        return NULL;
    if (dot_function == NULL && method->d_method->ml_flags == (METH_FASTCALL | METH_KEYWORDS)) {
        dot_function = Py_NewRef(function);
        dot_row = *method->d_method;
        numpys_dot = (fast_method)(void (*)(void))dot_row.ml_meth;
        dot_row.ml_meth = (PyCFunction)(void (*)(void))dot;
        method->d_method = &dot_row;
    }
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"_hook_dot", hook_dot, METH_VARARGS, "Send NumPy's method to its function, for a large call."},
    {"_hook_compiled", hook_compiled, METH_O,
     "Give a compiled function NumPy's views, if it can be done."},
    {0},
};

int
cg_py_init_compiled(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
