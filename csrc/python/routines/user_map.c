/* The call of an ElementwiseKernel or a ReductionKernel whose types are resolved. */
#include "python/array/convert.h"

#include "ops/create.h"
#include "ops/user_map.h"
#include "python/args.h"
#include "python/dtype.h"
#include "runtime/device.h"

enum { RAW = 1, OUTPUT = 2 }; /* The bits of a parameter's role. */

typedef struct slot {
    cg_dtype dtype;
    cg_py_operand given; /* No owner for a scalar, nor for an output until it is made. */
    cg_array stand_in;   /* A copy that the kernel uses instead, if it has a storage. */
} slot;

typedef struct call {
    cg_user_map map;
    cg_py_shape shape;
    cg_user_arg args[CG_USER_MOST_ARGS];
    slot slots[];
} call;

static int
take_argument(call *call, int k, char role, PyObject *dtype, PyObject *object)
{
    cg_user_arg *arg = &call->args[k];
    slot *slot = &call->slots[k];

    *arg = (cg_user_arg){.raw = role & RAW, .writes = role & OUTPUT};
    if (cg_py_parse_dtype(dtype, &slot->dtype) < 0)
        return -1;
    if (arg->writes && !arg->raw && object == Py_None)
        return 0;
    if ((arg->writes && cg_py_check_writeable(object, "an output") < 0) ||
        cg_py_stored_operand_from(object, slot->dtype, &slot->given) < 0) {
        slot->given.owner = NULL;
        return -1;
    }
    if (slot->given.owner == NULL)
        return cg_py_check(cg_scalar_pack(&slot->given.operand.scalar, slot->dtype, &arg->bits));
    arg->array = &slot->given.array;
    if (call->map.device == NULL)
        call->map.device = arg->array->storage->device;
    if (arg->raw || cg_broadcast_shape(&call->shape.ndim, call->shape.lengths, &arg->array->layout))
        return 0;
    PyErr_Format(PyExc_ValueError, "operands could not be broadcast together with shapes %s %s",
                 cg_shape_text(call->shape.ndim, call->shape.lengths).text,
                 cg_shape_text(arg->array->layout.ndim, arg->array->layout.shape).text);
    return -1;
}

static cg_status
use_stand_in(call *call, int k)
{
    slot *slot = &call->slots[k];
    const cg_layout *given = &slot->given.array.layout;
    cg_layout dense;

    CG_TRY(cg_layout_dense(&dense, slot->dtype, given->ndim, given->shape, NULL));
    CG_TRY(cg_copy(&slot->given.operand, &dense, &slot->stand_in));
    call->args[k].array = &slot->stand_in;
    return CG_OK;
}

/* Makes the output if it is missing, and replaces an array that the kernel cannot address. */
static int
prepare_argument(call *call, int k)
{
    const cg_py_shape *shape = &call->shape;
    cg_user_arg *arg = &call->args[k];
    slot *slot = &call->slots[k];
    cg_layout dense;

    if (arg->array == NULL) {
        if (!arg->writes)
            return 0;
        if (cg_py_check(cg_layout_dense(&dense, slot->dtype, shape->ndim, shape->lengths, NULL)) <
            0)
            return -1;
        arg->array = &slot->given.array;
        slot->given.owner =
            cg_py_wrap(cg_empty(call->map.device, &dense, &slot->given.array), arg->array);
        return slot->given.owner ? 0 : -1;
    }

    const cg_layout *layout = &arg->array->layout;
    if (arg->writes && !arg->raw && !cg_layout_has_shape(layout, shape->ndim, shape->lengths)) {
        PyErr_Format(PyExc_ValueError, "an output has shape %s, but the operands broadcast to %s",
                     cg_shape_text(layout->ndim, layout->shape).text,
                     cg_shape_text(shape->ndim, shape->lengths).text);
        return -1;
    }
    if (layout->dtype == slot->dtype && cg_layout_is_aligned(layout) &&
        (!arg->raw || cg_layout_is_c(layout)))
        return 0;
    return cg_py_check(use_stand_in(call, k));
}

static cg_status
run(call *call)
{
    int clash;

    do {
        CG_TRY(cg_user_map_run(&call->map, &clash));
        if (clash >= 0)
            CG_TRY(use_stand_in(call, clash));
    } while (clash >= 0);
    for (int k = 0; k < call->map.count; k++) {
        const slot *slot = &call->slots[k];

        if (call->args[k].writes && slot->stand_in.storage != NULL)
            CG_TRY(cg_assign(&slot->given.array, &(cg_operand){.array = &slot->stand_in}, NULL));
    }
    return CG_OK;
}

static PyObject *
list_outputs(const call *call)
{
    PyObject *outputs = PyList_New(0);

    for (int k = 0; outputs != NULL && k < call->map.count; k++) {
        if (call->args[k].writes && PyList_Append(outputs, call->slots[k].given.owner) < 0)
            Py_CLEAR(outputs);
    }
    return outputs;
}

static PyObject *
perform(call *call, const char *roles, PyObject *dtypes, PyObject *objects, PyObject *size)
{
    cg_user_map *map = &call->map;
    cg_layout whole;

    call->shape.ndim = 0;
    if (size != Py_None && cg_py_parse_shape(size, &call->shape) < 0)
        return NULL;
    for (int k = 0; k < map->count; k++) {
        if (take_argument(call, k, roles[k], PyTuple_GET_ITEM(dtypes, k),
                          k < PyTuple_GET_SIZE(objects) ? PyTuple_GET_ITEM(objects, k) : Py_None) <
            0)
            return NULL;
    }
    map->ndim = call->shape.ndim;
    map->shape = call->shape.lengths;
    map->args = call->args;
    if (cg_py_check(cg_layout_dense(&whole, CG_BOOL, map->ndim, map->shape, NULL)) < 0 ||
        (map->device == NULL && cg_py_check(cg_device_current(&map->device)) < 0))
        return NULL;
    for (int k = 0; k < map->count; k++) {
        if (prepare_argument(call, k) < 0)
            return NULL;
    }
    return cg_py_check(run(call)) < 0 ? NULL : list_outputs(call);
}

static PyObject *
user_map(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *source, *dtypes, *objects, *size, *result;
    cg_user_map map = {0};
    Py_ssize_t serial, count, blocks = 0;
    const char *roles;

    if (!PyArg_ParseTuple(args, "(nUy#O!)O!Oi|n", &serial, &source, &roles, &count, &PyTuple_Type,
                          &dtypes, &PyTuple_Type, &objects, &size, &map.threads, &blocks) ||
        (map.source = PyUnicode_AsUTF8(source)) == NULL)
        return NULL;
    if (count > CG_USER_MOST_ARGS || count != PyTuple_GET_SIZE(dtypes))
        return PyErr_Format(PyExc_ValueError, "a kernel takes at most %d parameters, not %zd",
                            CG_USER_MOST_ARGS, count);
    if (map.threads < 32 || map.threads > 1024 || map.threads % 32 != 0)
        return PyErr_Format(PyExc_ValueError,
                            "block_size must be a multiple of 32 up to 1024, not %d", map.threads);
    map.serial = serial;
    map.blocks = blocks;
    map.count = (int)count;

    call *call = malloc(sizeof *call + (size_t)count * sizeof(slot));
    if (call == NULL)
        return PyErr_NoMemory();
    call->map = map;
    for (int k = 0; k < map.count; k++) {
        call->slots[k].dtype = CG_FLOAT64;
        call->slots[k].given.owner = NULL;
        call->slots[k].stand_in.storage = NULL;
    }
    result = perform(call, roles, dtypes, objects, size);
    for (int k = 0; k < map.count; k++) {
        cg_storage_release(call->slots[k].stand_in.storage);
        cg_py_operand_release(&call->slots[k].given);
    }
    free(call);
    return result;
}

static PyMethodDef functions[] = {
    {"_user_map", user_map, METH_VARARGS, "Run a user's elementwise code, and list its outputs."},
    {0},
};

int
cg_py_init_user_map(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
