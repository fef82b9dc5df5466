/* Hands the kernels that an array still needs to cgpuarray/_tools/explain.py, as plain data. */
#include "python/array/convert.h"

#include "fuse/forecast.h"

/* Buffers are told apart by these numbers. */
static unsigned long long
number_of(const cg_buffer *buffer)
{
    return (uintptr_t)buffer;
}

/* (what, dtype, detail) */
static PyObject *
describe_step(const cg_program *program, int index)
{
    const cg_step *step = &program->steps[index];
    const char *dtype = cg_dtypes[step->dtype].name;
    const uint16_t *args = step->args;

    if (step->kind == CG_STEP_LOAD)
        return Py_BuildValue("ss(i)", "load", dtype, args[0]);
    if (step->kind == CG_STEP_GATHER)
        return Py_BuildValue("ss(ii)", "gather", dtype, args[0], args[1]);
    if (step->kind == CG_STEP_CAST)
        return Py_BuildValue("ss(i)", "cast", dtype, args[0]);
    if (step->kind == CG_STEP_SCALAR) {
        cg_bits bits = {{0}};

        memcpy(&bits, &program->scalars[args[0]], (size_t)cg_itemsize(step->dtype));
        const cg_scalar scalar = cg_scalar_unpack(step->dtype, &bits);
        return Py_BuildValue("ss(N)", "scalar", dtype, cg_py_scalar_object(&scalar));
    }
    static const char *const formats[] = {"ss()", "ss(i)", "ss(ii)", "ss(iii)"};
    return Py_BuildValue(formats[cg_ops[step->op].arity], cg_ops[step->op].name, dtype, args[0],
                         args[1], args[2]);
}

/* (stores, buffer, dtype, step); the buffer of a port that counts positions is 0. */
static PyObject *
describe_port(const cg_program *program, int index)
{
    const cg_port *port = &program->ports[index];

    return Py_BuildValue("NKsi", PyBool_FromLong(port->kind == CG_PORT_STORE),
                         number_of(port->buffer), cg_dtypes[port->dtype].name, port->step);
}

static PyObject *
describe_length(const cg_program *program, int axis)
{
    return PyLong_FromLongLong(program->shape[axis]);
}

static PyObject *
describe_each(const cg_program *program, int count, PyObject *(*describe)(const cg_program *, int))
{
    PyObject *items = PyTuple_New(count);

    for (int i = 0; items != NULL && i < count; i++) {
        PyObject *item = describe(program, i);

        if (item == NULL)
            Py_CLEAR(items);
        else
            PyTuple_SET_ITEM(items, i, item);
    }
    return items;
}

static PyObject *
describe_kernel(cg_forecast *kernel)
{
    const cg_program *program = &kernel->program;
    const cg_variant *variant = &kernel->launch.recipe.variant;
    const cg_kernel_name name = cg_recipe_name(&kernel->launch.recipe);
    cg_text source = {0};
    PyObject *result = NULL;

    if (cg_py_check(cg_recipe_source(&kernel->launch.recipe, &source)) == 0)
        result = Py_BuildValue(
            "ssNNNizKLLII", name.text, source.data,
            describe_each(program, program->ndim, describe_length),
            describe_each(program, program->step_count, describe_step),
            describe_each(program, program->port_count, describe_port), program->result,
            variant->reduces ? cg_reduction_name(variant) : NULL, number_of(kernel->reduced),
            (long long)kernel->results, (long long)kernel->bytes, kernel->launch.grid.blocks,
            kernel->launch.grid.threads);
    cg_text_free(&source);
    return result;
}

static PyObject *
forecast(PyObject *self CG_PY_UNUSED, PyObject *array)
{
    cg_forecast *kernels;

    if (!cg_py_is_array(array))
        return PyErr_Format(PyExc_TypeError, "explain() takes a device array, not %s",
                            Py_TYPE(array)->tp_name);
    const cg_status status = cg_fuse_forecast(((cg_ndarray *)array)->array.storage, &kernels);
    PyObject *list = cg_py_check(status) < 0 ? NULL : PyList_New(0);

    for (cg_forecast *kernel = kernels; list != NULL && kernel != NULL; kernel = kernel->next) {
        PyObject *item = describe_kernel(kernel);

        if (item == NULL || PyList_Append(list, item) < 0)
            Py_CLEAR(list);
        Py_XDECREF(item);
    }
    cg_forecast_free(kernels);
    return list;
}

static PyMethodDef functions[] = {
    {"_forecast", forecast, METH_O, "Describe the kernels that an array still needs."},
    {0},
};

int
cg_py_init_forecast(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
