/* The package's primitives for errors that the device finds. */
#include "python/array/ndarray.h"

#include "ops/checking.h"
#include "ops/verdicts.h"

static PyObject *
guard(PyObject *self CG_PY_UNUSED, PyObject *x)
{
    if (cg_py_is_array(x))
        ((cg_ndarray *)x)->array.storage->guarded = true;
    Py_RETURN_NONE;
}

static PyObject *
check(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    cg_array array, complaints, checked;
    const char *operation;
    PyObject *x, *given;

    if (!PyArg_ParseTuple(args, "O!O!z", cg_py_array_type, &x, cg_py_array_type, &given,
                          &operation))
        return NULL;

    cg_rule rule = {.kind = operation ? CG_RULE_ARITHMETIC : CG_RULE_EXPONENT};
    PyOS_snprintf(rule.operation, sizeof rule.operation, "%s", operation ? operation : "");
    const cg_status status = cg_check_complaints(cg_py_borrow(x, &array),
                                                 cg_py_borrow(given, &complaints), &rule, &checked);
    return cg_py_is_scalar(x) ? cg_py_wrap_result(status, &checked) : cg_py_wrap(status, &checked);
}

static PyObject *
check_levels(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    cg_array levels, checked;
    PyObject *given;

    if (!PyArg_ParseTuple(args, "O!", cg_py_array_type, &given))
        return NULL;

    const cg_status status = cg_check_domain(cg_py_borrow(given, &levels), CG_RULE_LEVEL, &checked);
    if (status != CG_OK || checked.storage != levels.storage)
        return cg_py_wrap(status, &checked);
    cg_storage_release(checked.storage);
    return Py_NewRef(given);
}

static PyObject *
report_unheard(PyObject *self CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED)
{
    const cg_status finished = cg_finish_all_checks();

    if (finished != CG_OK)
        return cg_py_raise(finished);
    for (cg_status status; (status = cg_faults_raise(NULL, false)) != CG_OK;) {
        PyObject *type, *error, *traceback;

        cg_py_raise(status);
        PyErr_Fetch(&type, &error, &traceback);
        PySys_FormatStderr("cgpuarray: the program ended before this error was raised:\n%s: %S\n",
                           PyExceptionClass_Name(type), error);
        Py_XDECREF(type);
        Py_XDECREF(error);
        Py_XDECREF(traceback);
    }
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"_guard", guard, METH_O, "Say that the program holds an array which is about to be written."},
    {"_check", check, METH_VARARGS, "Copy an array, with a fault if there is a complaint."},
    {"_check_levels", check_levels, METH_VARARGS, "Check that numbers lie from 0 to 1."},
    {"_report_unheard", report_unheard, METH_NOARGS, "Print the faults that were never raised."},
    {0},
};

int
cg_py_init_faults(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
