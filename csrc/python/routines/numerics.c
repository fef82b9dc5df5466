/* The primitives under `linalg` and `fft`, and the hooks by which the cpu device runs them. */
#include "python/array/ndarray.h"

#include "base/hooks.h"
#include "ops/fourier/fft.h"
#include "ops/linalg/factor.h"
#include "ops/linalg/small.h"
#include "python/args.h"
#include "python/dtype.h"
#include "python/hooks.h"
#include "runtime/stream.h"

/* Ends a hook that was given views of device memory, and steals its result. A traceback would keep
 * those views after the memory has gone. */
static cg_status
hook_status(PyObject *result)
{
    PyObject *type, *error, *traceback;

    if (result != NULL) {
        Py_DECREF(result);
        return CG_OK;
    }
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    Py_XDECREF(traceback);
    PyException_SetTraceback(error, Py_None);
    PyException_SetContext(error, NULL);
    PyErr_Restore(type, error, NULL);
    return CG_ERR_RAISED;
}

/* A NumPy array over the matrices, or None. */
static PyObject *
view_stack(const cg_stack *stack, int batch)
{
    const int64_t shape[] = {batch, stack->rows, stack->columns};
    cg_layout layout;

    if (stack->data == NULL)
        return Py_NewRef(Py_None);
    if (cg_py_check(cg_layout_dense(&layout, cg_element_dtypes[stack->element], 3, shape,
                                    (int[]){0, 2, 1})) < 0)
        return NULL;
    return (PyObject *)cg_py_numpy_new(&layout, stack->data);
}

static cg_status
factor_by_numpy(const cg_factoring *job)
{
    const cg_stack *stacks[] = {&job->a, &job->b, &job->v, &job->values, &job->info};
    PyObject *views = PyTuple_New(CG_PART_COUNT);

    for (int k = 0; views != NULL && k < CG_PART_COUNT; k++) {
        PyObject *view = view_stack(stacks[k], job->batch);

        if (view != NULL)
            PyTuple_SET_ITEM(views, k, view);
        else
            Py_CLEAR(views);
    }
    if (views == NULL)
        return CG_ERR_RAISED;
    return hook_status(
        cg_py_hook_factor(cg_routine_names[job->routine], views, job->vectors, job->triangle));
}

/* A NumPy array over the input or the output of transforms, with the batch as its first axis. */
static PyObject *
view_signals(const cg_fft_shape *shape, void *data, bool real, bool halved)
{
    const cg_dtype pair = shape->single ? CG_COMPLEX64 : CG_COMPLEX128;
    int64_t lengths[CG_FFT_MAX_RANK + 1] = {shape->batch};
    int batch_last[CG_FFT_MAX_RANK + 1] = {0};
    cg_layout layout;

    for (int k = 0; k < shape->rank; k++) {
        lengths[k + 1] = shape->lengths[k];
        batch_last[k] = k + 1;
    }
    if (halved)
        lengths[shape->rank] = lengths[shape->rank] / 2 + 1;
    if (cg_py_check(cg_layout_dense(&layout, real ? cg_real_dtype(pair) : pair, shape->rank + 1,
                                    lengths, shape->interleaved ? batch_last : NULL)) < 0)
        return NULL;
    return (PyObject *)cg_py_numpy_new(&layout, data);
}

static cg_status
transform_by_numpy(const cg_fft *fft)
{
    const cg_fft_kind kind = fft->shape.kind;
    const bool from_real = kind == CG_FFT_FROM_REAL, to_real = kind == CG_FFT_TO_REAL;
    PyObject *in = view_signals(&fft->shape, fft->in, from_real, to_real);
    PyObject *out = in ? view_signals(&fft->shape, fft->out, to_real, from_real) : NULL;
    PyObject *result = out ? cg_py_hook_fft((int)kind, in, out) : NULL;

    Py_XDECREF(out);
    Py_XDECREF(in);
    return hook_status(result);
}

static cg_status
host_factor(const cg_factoring *job)
{
    cg_callback_scope callback;

    cg_callback_begin(&callback);
    const cg_status status = factor_by_numpy(job);
    cg_callback_end(&callback);
    return status;
}

static cg_status
host_fft(const cg_fft *fft)
{
    cg_callback_scope callback;

    cg_callback_begin(&callback);
    const cg_status status = transform_by_numpy(fft);
    cg_callback_end(&callback);
    return status;
}

static int
parse_routine(const char *name, cg_routine *routine)
{
    for (*routine = 0; *routine < CG_ROUTINE_COUNT; ++*routine)
        if (strcmp(name, cg_routine_names[*routine]) == 0)
            return 0;
    PyErr_Format(PyExc_ValueError, "there is no routine '%s'", name);
    return -1;
}

/* Steals the parts. */
static PyObject *
wrap_parts(const cg_array *parts, int count)
{
    PyObject *result = PyTuple_New(count);

    for (int k = 0; k < count; k++) {
        if (result == NULL) {
            cg_storage_release(parts[k].storage);
            continue;
        }
        PyObject *part = parts[k].storage ? cg_py_wrap(CG_OK, &parts[k]) : Py_NewRef(Py_None);
        if (part != NULL)
            PyTuple_SET_ITEM(result, k, part);
        else
            Py_CLEAR(result);
    }
    return result;
}

static PyObject *
factor(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *a, *b = NULL, *dtype;
    cg_array left, right, parts[CG_PART_COUNT];
    int together, vectors, complete;
    cg_factor_options options = {.dtype = CG_FLOAT64};
    const char *name;

    if (!PyArg_ParseTuple(args, "sOpppO!|O!i:_factor", &name, &dtype, &together, &vectors,
                          &complete, cg_py_array_type, &a, cg_py_array_type, &b,
                          &options.triangle) ||
        parse_routine(name, &options.routine) < 0 || cg_py_parse_dtype(dtype, &options.dtype) < 0)
        return NULL;
    if (!cg_is_inexact(options.dtype) || cg_is_half(options.dtype))
        return PyErr_Format(PyExc_TypeError, "cannot factor in %R", dtype);
    options.together = together;
    options.vectors = vectors;
    options.complete = complete;
    if (cg_py_check(cg_factor(cg_py_borrow(a, &left), b ? cg_py_borrow(b, &right) : NULL, &options,
                              parts)) < 0)
        return NULL;
    return wrap_parts(parts, CG_PART_COUNT);
}

static PyObject *
factor_small(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    static const char *const names[CG_SMALL_ROUTINES] = {
        [CG_SMALL_SOLVE] = "solve",       [CG_SMALL_INV] = "inv",
        [CG_SMALL_CHOLESKY] = "cholesky", [CG_SMALL_CHOLESKY_UPPER] = "cholesky_upper",
        [CG_SMALL_DET] = "det",           [CG_SMALL_SLOGDET] = "slogdet",
    };
    PyObject *a, *b = NULL, *dtype, *working;
    cg_array left, right, parts[2];
    cg_small_options options = {.dtype = CG_FLOAT64, .working = CG_FLOAT64};
    const char *name;
    bool failed;

    if (!PyArg_ParseTuple(args, "sOOO!|O!:_factor_small", &name, &dtype, &working, cg_py_array_type,
                          &a, cg_py_array_type, &b) ||
        cg_py_parse_dtype(dtype, &options.dtype) < 0 ||
        cg_py_parse_dtype(working, &options.working) < 0)
        return NULL;
    while (strcmp(name, names[options.routine]) != 0)
        if (++options.routine == CG_SMALL_ROUTINES)
            return PyErr_Format(PyExc_ValueError, "there is no routine '%s'", name);
    if (cg_py_check(cg_factor_small(cg_py_borrow(a, &left), b ? cg_py_borrow(b, &right) : NULL,
                                    &options, parts, &failed)) < 0)
        return NULL;
    return Py_BuildValue("(NO)", wrap_parts(parts, 2), failed ? Py_True : Py_False);
}

static PyObject *
fft(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    cg_fft_options options;
    cg_array x, result;
    int kind, single, odd, whole;
    PyObject *array, *axes;

    if (!PyArg_ParseTuple(args, "ipO!ppdO!:_fft", &kind, &single, &PyTuple_Type, &axes, &odd,
                          &whole, &options.scale, cg_py_array_type, &array))
        return NULL;
    if (PyTuple_GET_SIZE(axes) < 1 || PyTuple_GET_SIZE(axes) > CG_FFT_MAX_RANK)
        return PyErr_Format(PyExc_ValueError, "cannot transform the axes %R at once", axes);
    options.kind = kind;
    options.single = single;
    options.odd = odd;
    options.whole = whole;
    options.rank = (int)PyTuple_GET_SIZE(axes);
    cg_py_borrow(array, &x);
    for (int k = 0; k < options.rank; k++)
        if (cg_py_parse_axis(PyTuple_GET_ITEM(axes, k), x.layout.ndim, &options.axes[k]) < 0)
            return NULL;
    return cg_py_wrap(cg_transform(&x, &options, &result), &result);
}

static PyMethodDef functions[] = {
    {"_factor", factor, METH_VARARGS, "Run one of LAPACK's routines on a stack of matrices."},
    {"_factor_small", factor_small, METH_VARARGS, "Factor small matrices, one to a thread."},
    {"_fft", fft, METH_VARARGS, "Take the Fourier transform over up to three axes."},
    {0},
};

int
cg_py_init_numerics(PyObject *module)
{
    cg_hooks.host_factor = host_factor;
    cg_hooks.host_fft = host_fft;
    if (PyModule_AddIntConstant(module, "_SMALL_ROWS", CG_SMALL_ROWS) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
