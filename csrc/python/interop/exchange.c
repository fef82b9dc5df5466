/* Raw addresses and streams, in and out. */
#include "python/interop/exchange.h"

#include "cuda/foreign.h"
#include "expr/value.h"
#include "python/args.h"
#include "python/array/convert.h"
#include "python/dtype.h"
#include "python/runtime/stream.h"

/* No handle is as small as the first page's addresses. */
enum { LEGACY_STREAM = 1, PER_THREAD_STREAM = 2, FIRST_HANDLE = 4096 };

PyObject *
cg_py_import_memory(const cg_foreign *foreign, bool *taken)
{
    cg_array array;
    const cg_status status = cg_foreign_import(foreign, &array);
    PyObject *base = cg_py_wrap(status, &array);

    *taken = status == CG_OK;
    if (base == NULL)
        return NULL;
    ((cg_ndarray *)base)->writeable = !foreign->read_only;
    /* A view, since it does not own its data. */
    Py_SETREF(base, cg_py_view(base, &array.layout));
    return base;
}

int
cg_py_device_converter(PyObject *object, void *device)
{
    if (object == Py_None)
        return cg_py_check(cg_device_current(device)) == 0;
    return cg_py_parse_device(object, device) == 0;
}

/* From a stream as both protocols number them, to the driver's handle. */
static int
parse_handle(PyObject *number, void **handle)
{
    const Py_ssize_t value = PyNumber_AsSsize_t(number, PyExc_ValueError);

    if (value == -1 && PyErr_Occurred())
        return -1;
    if (value < 0 || (value > PER_THREAD_STREAM && value < FIRST_HANDLE)) {
        PyErr_Format(PyExc_ValueError, "%zd is not the handle of a CUDA stream", value);
        return -1;
    }
    *handle = value == LEGACY_STREAM ? NULL : (void *)value;
    return 0;
}

static unsigned long long
number_of(const cg_stream *stream)
{
    return stream->handle != NULL ? (uintptr_t)stream->handle : LEGACY_STREAM;
}

void
cg_py_run_deleter(void (*deleter)(void *), void *owner)
{
    PyObject *type, *value, *traceback;

    PyErr_Fetch(&type, &value, &traceback);
    deleter(owner);
    PyErr_Restore(type, value, traceback);
}

static void
drop_reference(void *owner)
{
    Py_DECREF((PyObject *)owner);
}

static void
drop_owner(void *owner)
{
    cg_py_run_deleter(drop_reference, owner);
}

static int
parse_geometry(PyObject *shape, PyObject *strides, cg_layout *layout)
{
    cg_py_shape lengths, steps;

    if (cg_py_parse_shape(shape, &lengths) < 0 ||
        cg_py_check(cg_layout_dense(layout, layout->dtype, lengths.ndim, lengths.lengths, NULL)) <
            0)
        return -1;
    if (strides == Py_None)
        return 0;
    if (cg_py_parse_shape(strides, &steps) < 0)
        return -1;
    if (steps.ndim != lengths.ndim) {
        PyErr_Format(PyExc_ValueError, "the strides %R do not match the shape %R", strides, shape);
        return -1;
    }
    memcpy(layout->strides, steps.lengths, (size_t)steps.ndim * sizeof *steps.lengths);
    return 0;
}

static PyObject *
import_address(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    cg_foreign foreign = {.deleter = drop_owner, .layout.dtype = CG_FLOAT64};
    PyObject *owner, *shape, *strides, *dtype, *stream, *array;
    Py_ssize_t address;
    int read_only;
    bool taken;

    if (!PyArg_ParseTuple(args, "OO&nOOOpO", &owner, cg_py_device_converter, &foreign.device,
                          &address, &shape, &strides, &dtype, &read_only, &stream) ||
        cg_py_parse_dtype(dtype, &foreign.layout.dtype) < 0 ||
        parse_geometry(shape, strides, &foreign.layout) < 0 ||
        (stream != Py_None && parse_handle(stream, &foreign.stream) < 0))
        return NULL;
    foreign.data = (char *)address;
    foreign.read_only = read_only;
    foreign.follows = stream != Py_None;
    foreign.owner = Py_NewRef(owner);
    array = cg_py_import_memory(&foreign, &taken);
    if (!taken)
        Py_DECREF(owner);
    return array;
}

int
cg_py_export_memory(const cg_array *array, PyObject *consumer, char **data, cg_stream **stream)
{
    void *handle = NULL;

    if ((consumer != Py_None && parse_handle(consumer, &handle) < 0) ||
        cg_py_check(cg_foreign_export(array, data, stream)) < 0)
        return -1;
    if (consumer == Py_None)
        return 0;
    return cg_py_check(cg_handle_follow((*stream)->device, handle, (*stream)->handle));
}

static PyObject *
export_address(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *object, *consumer;
    cg_stream *stream;
    cg_array array;
    char *data;

    if (!PyArg_ParseTuple(args, "O!O", cg_py_array_type, &object, &consumer) ||
        cg_py_export_memory(cg_py_borrow(object, &array), consumer, &data, &stream) < 0)
        return NULL;
    return Py_BuildValue("NK", PyLong_FromVoidPtr(data), number_of(stream));
}

static PyObject *
locate(PyObject *self CG_PY_UNUSED, PyObject *number)
{
    const void *address = PyLong_AsVoidPtr(number);
    int ordinal;

    if ((address == NULL && PyErr_Occurred()) || cg_py_check(cg_cuda_locate(address, &ordinal)) < 0)
        return NULL;
    return PyLong_FromLong(ordinal);
}

static PyObject *
stream_number(PyObject *self CG_PY_UNUSED, PyObject *label)
{
    cg_device *device;
    cg_stream *stream;

    if (!cg_py_device_converter(label, &device) || cg_py_check(cg_stream_on(device, &stream)) < 0)
        return NULL;
    return PyLong_FromUnsignedLongLong(number_of(stream));
}

static PyObject *
bytes_from(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    cg_ndarray *parent;

    if (!PyArg_ParseTuple(args, "O!", cg_py_array_type, &parent))
        return NULL;
    const cg_array *array = &parent->array;
    const int64_t offset = array->layout.offset;
    const int64_t rest = cg_layout_size(&array->layout) > 0 ? array->storage->bytes - offset : 0;
    const cg_layout layout = {CG_UINT8, 1, offset, {rest}, {1}};
    return cg_py_view_as_type((PyObject *)parent, &layout, cg_py_array_type);
}

static PyObject *
location(PyObject *module CG_PY_UNUSED, PyObject *args)
{
    cg_ndarray *array;

    if (!PyArg_ParseTuple(args, "O!:_location", cg_py_array_type, &array))
        return NULL;

    cg_storage *storage = array->array.storage;
    const cg_buffer *buffer = storage->value->buffer;
    const long long offset = array->array.layout.offset;

    /* Only memory that other libraries can see may lie under several storages. */
    if (buffer != NULL && buffer->exposed)
        return Py_BuildValue("sL", storage->device->label, (long long)buffer->data + offset);
    return Py_BuildValue("NL", PyLong_FromVoidPtr(storage), offset);
}

static PyMethodDef functions[] = {
    {"_location", location, METH_VARARGS, "Return an address space, and the array's place in it."},
    {"_import_address", import_address, METH_VARARGS, "Make an array over foreign memory."},
    {"_export_address", export_address, METH_VARARGS, "Return an array's address and stream."},
    {"_locate", locate, METH_O, "Return the number of the GPU that an address belongs to."},
    {"_stream_number", stream_number, METH_O, "Return this thread's stream on a device."},
    {"_bytes_from", bytes_from, METH_VARARGS, "View the memory from an array's start to its end."},
    {0},
};

int
cg_py_init_exchange(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
