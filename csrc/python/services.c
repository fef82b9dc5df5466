/* The two ways up into Python: the core's table of hooks, and the package's named functions. */
#include "python/dtype.h"

#include "base/hooks.h"
#include "runtime/stream.h"

static PyObject *registered; /* name -> function */

static PyObject *
find_hook(const char *name)
{
    PyObject *key = PyUnicode_FromString(name);
    PyObject *function = key ? PyDict_GetItem(registered, key) : NULL;

    if (key == NULL)
        return NULL;
    Py_DECREF(key);
    if (function != NULL)
        return Py_NewRef(function);
    return PyErr_Format(PyExc_NotImplementedError, "this call needs '%s', which is not available",
                        name);
}

PyObject *
cg_py_call_hook(const char *name, const char *format, ...)
{
    PyObject *args, *function, *result;
    va_list values;

    va_start(values, format);
    args = Py_VaBuildValue(format, values);
    va_end(values);
    function = args ? find_hook(name) : NULL;
    result = function ? PyObject_Call(function, args, NULL) : NULL;
    Py_XDECREF(args);
    Py_XDECREF(function);
    return result;
}

PyObject *
cg_py_forward(const char *name, PyObject *first, PyObject *const *args, Py_ssize_t nargs,
              PyObject *kwnames)
{
    PyObject *function = find_hook(name);

    if (function != NULL && first != NULL)
        Py_SETREF(function, PyMethod_New(function, first));
    if (function != NULL)
        Py_SETREF(function, PyObject_Vectorcall(function, args, nargs, kwnames));
    return function;
}

static PyObject *
set_hook(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *name, *function;

    if (!PyArg_ParseTuple(args, "UO:_set_hook", &name, &function))
        return NULL;
    if (!PyCallable_Check(function))
        return PyErr_Format(PyExc_TypeError, "hook %R must be callable, not %R", name, function);
    return PyDict_SetItem(registered, name, function) < 0 ? NULL : Py_NewRef(Py_None);
}

static void *
release_gil(void)
{
    return PyEval_SaveThread();
}

static void
acquire_gil(void *token)
{
    PyEval_RestoreThread(token);
}

static cg_status
check_signals(void)
{
    cg_callback_scope callback;

    cg_callback_begin(&callback);
    const int result = PyErr_CheckSignals();
    cg_callback_end(&callback);
    return result < 0 ? CG_ERR_RAISED : CG_OK;
}

static cg_status
warn(const char *message)
{
    return PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "%s", message) < 0 ? CG_ERR_RAISED : CG_OK;
}

static cg_status
open_library(const char *name, void **handle)
{
    cg_callback_scope callback;

    cg_callback_begin(&callback);
    PyObject *load = cg_py_import("cgpuarray._runtime.libraries", "load");
    PyObject *address = load ? PyObject_CallFunction(load, "s", name) : NULL;

    *handle = address ? PyLong_AsVoidPtr(address) : NULL;
    Py_XDECREF(address);
    Py_XDECREF(load);
    cg_callback_end(&callback);
    if (*handle != NULL)
        return CG_OK;
    return PyErr_Occurred() ? CG_ERR_RAISED : cg_fail(CG_ERR_DEVICE, "cannot load %s", name);
}

static const cg_dtype gemm_dtypes[] = {
    [CG_GEMM_F16] = CG_FLOAT16, [CG_GEMM_BF16] = CG_BFLOAT16, [CG_GEMM_F32] = CG_FLOAT32,
    [CG_GEMM_F64] = CG_FLOAT64, [CG_GEMM_C64] = CG_COMPLEX64, [CG_GEMM_C128] = CG_COMPLEX128,
};

/* A NumPy array over the memory of a stack of matrices. */
static PyObject *
view_matrices(const cg_gemm *gemm, const cg_gemm_matrix *matrix, int64_t rows, int64_t columns)
{
    const cg_dtype dtype = gemm_dtypes[gemm->type];
    const int64_t item = cg_itemsize(dtype), line = matrix->leading * item;
    const cg_layout layout = {
        .dtype = dtype,
        .ndim = 3,
        .shape = {gemm->batch, rows, columns},
        .strides = {matrix->batch_stride * item, matrix->transposed ? item : line,
                    matrix->transposed ? line : item},
    };

    return (PyObject *)cg_py_numpy_new(&layout, matrix->data);
}

static int
multiply(const cg_gemm *gemm)
{
    PyObject *matmul = cg_py_import("numpy", "matmul");
    PyObject *a = matmul ? view_matrices(gemm, &gemm->a, gemm->m, gemm->k) : NULL;
    PyObject *b = a ? view_matrices(gemm, &gemm->b, gemm->k, gemm->n) : NULL;
    PyObject *c = b ? view_matrices(gemm, &gemm->c, gemm->m, gemm->n) : NULL;
    PyObject *product = NULL;
    int result = -1;

    if (c != NULL && cg_is_half(gemm_dtypes[gemm->type])) {
        Py_SETREF(a, PyArray_Cast((PyArrayObject *)a, NPY_FLOAT32));
        Py_SETREF(b, a ? PyArray_Cast((PyArrayObject *)b, NPY_FLOAT32) : NULL);
        product = b ? PyObject_CallFunctionObjArgs(matmul, a, b, NULL) : NULL;
        result = product ? PyArray_CopyObject((PyArrayObject *)c, product) : -1;
    } else if (c != NULL) {
        product = PyObject_CallFunctionObjArgs(matmul, a, b, c, NULL);
        result = product ? 0 : -1;
    }
    Py_XDECREF(product);
    Py_XDECREF(c);
    Py_XDECREF(b);
    Py_XDECREF(a);
    Py_XDECREF(matmul);
    return result;
}

/* Runs in a copy of the thread's context, where NumPy keeps its error state: so no floating-point
 * warning is given, and the caller's state comes back however this ends. */
static cg_status
host_gemm(const cg_gemm *gemm)
{
    cg_callback_scope callback;
    int result = -1;

    cg_callback_begin(&callback);
    PyObject *context = PyContext_CopyCurrent(), *seterr, *previous;
    if (context != NULL && PyContext_Enter(context) == 0) {
        seterr = cg_py_import("numpy", "seterr");
        previous = seterr ? PyObject_CallFunction(seterr, "s", "ignore") : NULL;
        if (previous != NULL)
            result = multiply(gemm);
        Py_XDECREF(previous);
        Py_XDECREF(seterr);
        if (PyContext_Exit(context) < 0)
            result = -1;
    }
    Py_XDECREF(context);
    cg_callback_end(&callback);
    return result < 0 ? CG_ERR_RAISED : CG_OK;
}

static PyMethodDef functions[] = {
    {"_set_hook", set_hook, METH_VARARGS, "Register a Python function that the core calls."},
    {0},
};

int
cg_py_init_hooks(PyObject *module)
{
    cg_hooks = (cg_hook_table){
        .release_gil = release_gil,
        .acquire_gil = acquire_gil,
        .check_signals = check_signals,
        .warn = warn,
        .open_library = open_library,
        .host_gemm = host_gemm,
    };
    registered = PyDict_New();
    return registered ? PyModule_AddFunctions(module, functions) : -1;
}
