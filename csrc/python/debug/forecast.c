/* Hands the plan that an array still needs to cgpuarray/_tools/explain.py, as plain data. */
#include "python/array/convert.h"

#include "exec/fuse.h"
#include "schedule/plan.h"

typedef struct subject {
    const cg_step *step;
    const uint64_t *scalars;
    int next_scalar;
} subject;

static PyObject *
describe_scalar(subject *s, cg_dtype dtype)
{
    cg_bits bits = {{0}};

    memcpy(&bits, &s->scalars[s->step->program.scalars[s->next_scalar++]],
           (size_t)cg_itemsize(dtype));
    const cg_scalar scalar = cg_scalar_unpack(dtype, &bits);
    return cg_py_scalar_object(&scalar);
}

/* (action, dtype, operands, detail) */
static PyObject *
describe_instruction(subject *s, int index)
{
    static const char *const actions[] = {
        [CG_DO_LOAD] = "load",     [CG_DO_SCALAR] = "scalar", [CG_DO_ZERO] = "zero",
        [CG_DO_CAST] = "cast",     [CG_DO_CALL] = "call",     [CG_DO_GATHER] = "gather",
        [CG_DO_SELECT] = "select", [CG_DO_REDUCE] = "reduce", [CG_DO_START] = "start",
        [CG_DO_ADD] = "add",       [CG_DO_MERGE] = "merge",   [CG_DO_FINISH] = "finish",
        [CG_DO_RUN] = "reduce",    [CG_DO_NEAR] = "near"};
    static const char *const formats[] = {"()", "(i)", "(ii)", "(iii)"};
    const cg_program *program = &s->step->program;
    const cg_instruction *it = &program->instructions[index];
    PyObject *detail;

    if (it->action == CG_DO_SCALAR)
        detail = describe_scalar(s, it->dtype);
    else if (it->action == CG_DO_CALL)
        detail = PyUnicode_FromString(cg_ops[it->op].name);
    else if (it->action == CG_DO_NEAR)
        detail = Py_BuildValue(formats[program->ndim], cg_unpack_shift(it->args[1], 0),
                               cg_unpack_shift(it->args[1], 1), cg_unpack_shift(it->args[1], 2));
    else if (it->action >= CG_DO_REDUCE)
        detail = PyUnicode_FromString(
            cg_reducer_name(cg_reducer_recipe_of(program->reductions[it->op])));
    else
        detail = PyLong_FromLong(it->action == CG_DO_SELECT ? it->op
                                                            : it->args[it->action == CG_DO_GATHER]);
    return Py_BuildValue(
        "ssNN", actions[it->action], cg_dtypes[it->dtype].name,
        Py_BuildValue(formats[cg_operand_count(it)], it->args[0], it->args[1], it->args[2]),
        detail);
}

/* (stores, slot, instruction, offset); the slot of a port that counts positions is negative. */
static PyObject *
describe_port(subject *s, int index)
{
    const cg_port *port = &s->step->program.ports[index];

    return Py_BuildValue("NiiL", PyBool_FromLong(cg_port_stores(port)), port->slot,
                         port->instruction, (long long)(port->offset / cg_itemsize(port->dtype)));
}

/* (slot, the slot whose buffer it takes over or copies, copies) */
static PyObject *
describe_output(subject *s, int index)
{
    const cg_output *output = &s->step->outputs[index];

    return Py_BuildValue("iiN", output->vertex, output->from, PyBool_FromLong(output->copies));
}

static PyObject *
describe_length(subject *s, int axis)
{
    return PyLong_FromLongLong(s->step->program.shape[axis]);
}

static PyObject *
describe_each(subject *s, int count, PyObject *(*describe)(subject *, int))
{
    PyObject *items = PyTuple_New(count);

    for (int i = 0; items != NULL && i < count; i++) {
        PyObject *item = describe(s, i);

        if (item == NULL)
            Py_CLEAR(items);
        else
            PyTuple_SET_ITEM(items, i, item);
    }
    return items;
}

static PyObject *
describe_step(const cg_step *step, const uint64_t *scalars)
{
    const cg_program *program = &step->program;
    const cg_recipe *recipe = step->launch.recipe;
    const bool scans = cg_template_scans(recipe->variant.template);
    subject s = {step, scalars, 0};
    cg_text source = {0};
    PyObject *result = NULL;

    if (cg_py_check(cg_recipe_source(recipe, &source)) == 0)
        result = Py_BuildValue("ssNNNNizLII", cg_recipe_name(recipe).text, source.data,
                               describe_each(&s, program->ndim, describe_length),
                               describe_each(&s, program->instruction_count, describe_instruction),
                               describe_each(&s, program->port_count, describe_port),
                               describe_each(&s, step->output_count, describe_output),
                               program->result, scans ? cg_reducer_name(recipe->variant.own) : NULL,
                               (long long)step->bytes, step->launch.grid.blocks,
                               step->launch.grid.threads);
    cg_text_free(&source);
    return result;
}

static PyObject *
forecast(PyObject *self CG_PY_UNUSED, PyObject *array)
{
    uint64_t *scalars;
    cg_plan *plan;
    int slot;

    if (!cg_py_is_array(array))
        return PyErr_Format(PyExc_TypeError, "explain() takes a device array, not %s",
                            Py_TYPE(array)->tp_name);

    const cg_status status =
        cg_fuse_foresee(((cg_ndarray *)array)->array.storage, &plan, &scalars, &slot);
    PyObject *list = cg_py_check(status) < 0 ? NULL : PyList_New(0);
    for (int i = 0; list != NULL && plan != NULL && i < plan->step_count; i++) {
        if (plan->steps[i].idle)
            continue;
        PyObject *item = describe_step(&plan->steps[i], scalars);

        if (item == NULL || PyList_Append(list, item) < 0)
            Py_CLEAR(list);
        Py_XDECREF(item);
    }
    cg_plan_free(plan);
    free(scalars);
    return list != NULL ? Py_BuildValue("Ni", list, slot) : NULL;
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
