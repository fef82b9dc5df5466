/* DLPack capsules, in and out. */
#include "python/interop/exchange.h"

#include <stdatomic.h>

#include "python/args.h"
#include "python/interop/dlpack.h"
#include "runtime/device.h"

/* By whether the tensor is versioned. */
static const char *const fresh_names[] = {"dltensor", "dltensor_versioned"};
static const char *const used_names[] = {"used_dltensor", "used_dltensor_versioned"};

static uint8_t
code_of(cg_dtype dtype)
{
    switch (cg_dtypes[dtype].kind) {
    case 'b':
        return CG_DL_BOOL;
    case 'i':
        return CG_DL_INT;
    case 'u':
        return CG_DL_UINT;
    case 'c':
        return CG_DL_COMPLEX;
    default:
        return dtype == CG_BFLOAT16 ? CG_DL_BFLOAT : CG_DL_FLOAT;
    }
}

/* An exported tensor, and what keeps its memory alive. */
typedef struct exported_tensor {
    union {
        cg_dl_legacy legacy;
        cg_dl_versioned versioned;
    };
    cg_storage *storage;
    struct exported_tensor *next;
    int64_t numbers[]; /* The shape, then the strides. */
} exported_tensor;

static _Atomic(exported_tensor *) returned; /* Ended by the consumer, and not yet released. */

static int
release_returned(void *unused CG_PY_UNUSED)
{
    for (exported_tensor *each = atomic_exchange(&returned, NULL), *next; each != NULL;
         each = next) {
        next = each->next;
        cg_storage_release(each->storage);
        free(each);
    }
    cg_buffer_collect();
    return 0;
}

/* Any thread, at any time. One that Python does not know may be a driver's callback, or the very
 * thread that the holder of the GIL is waiting for, so it leaves the work to the main thread. */
static void
end_export(exported_tensor *ended)
{
    if (!Py_IsInitialized())
        return;
    ended->next = atomic_load(&returned);
    while (!atomic_compare_exchange_weak(&returned, &ended->next, ended))
        continue;
    if (PyGILState_GetThisThreadState() == NULL) {
        Py_AddPendingCall(release_returned, NULL);
        return;
    }
    const PyGILState_STATE state = PyGILState_Ensure();
    release_returned(NULL);
    PyGILState_Release(state);
}

static void
end_legacy_export(cg_dl_legacy *managed)
{
    end_export(managed->context);
}

static void
end_versioned_export(cg_dl_versioned *managed)
{
    end_export(managed->context);
}

static void
destroy_capsule(PyObject *capsule)
{
    for (int versioned = 0; versioned < 2; versioned++) {
        if (PyCapsule_IsValid(capsule, fresh_names[versioned]))
            end_export(PyCapsule_GetPointer(capsule, fresh_names[versioned]));
    }
}

static PyObject *
make_capsule(const cg_array *array, char *data, bool versioned, uint64_t flags)
{
    const cg_layout *layout = &array->layout;
    const cg_device *device = array->storage->device;
    exported_tensor *lent = malloc(sizeof *lent + 2 * (size_t)layout->ndim * sizeof(int64_t));

    if (lent == NULL)
        return PyErr_NoMemory();
    const cg_dl_tensor tensor = {
        .data = data,
        .device_type = device->is_host ? CG_DL_CPU : CG_DL_CUDA,
        .device_id = device->ordinal,
        .ndim = layout->ndim,
        .code = code_of(layout->dtype),
        .bits = (uint8_t)(8 * cg_itemsize(layout->dtype)),
        .lanes = 1,
        .shape = lent->numbers,
        .strides = lent->numbers + layout->ndim,
    };
    for (int d = 0; d < layout->ndim; d++) {
        tensor.shape[d] = layout->shape[d];
        tensor.strides[d] = layout->strides[d] / cg_itemsize(layout->dtype);
    }
    if (versioned)
        lent->versioned =
            (cg_dl_versioned){CG_DL_MAJOR, CG_DL_MINOR, lent, end_versioned_export, flags, tensor};
    else
        lent->legacy = (cg_dl_legacy){tensor, lent, end_legacy_export};

    PyObject *capsule = PyCapsule_New(lent, fresh_names[versioned], destroy_capsule);
    if (capsule != NULL)
        lent->storage = cg_storage_retain(array->storage);
    else
        free(lent);
    return capsule;
}

static PyObject *
export_dlpack(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *object, *consumer;
    int versioned, copied;
    cg_stream *stream;
    cg_array array;
    char *data;

    release_returned(NULL);
    if (!PyArg_ParseTuple(args, "O!ppO", cg_py_array_type, &object, &versioned, &copied,
                          &consumer) ||
        cg_py_export_memory(cg_py_borrow(object, &array), consumer, &data, &stream) < 0)
        return NULL;
    return make_capsule(&array, data, versioned,
                        (((cg_ndarray *)object)->writeable ? 0 : CG_DL_READ_ONLY) |
                            (copied ? CG_DL_COPIED : 0));
}

static int
refuse(const char *format, ...)
{
    va_list values;

    va_start(values, format);
    PyErr_FormatV(PyExc_BufferError, format, values);
    va_end(values);
    return -1;
}

static int
read_device(const cg_dl_tensor *tensor, cg_device **device)
{
    char label[24] = "cpu";

    if (tensor->device_type == CG_DL_CUDA || tensor->device_type == CG_DL_MANAGED)
        snprintf(label, sizeof label, "cuda:%d", tensor->device_id);
    else if (tensor->device_type != CG_DL_CPU && tensor->device_type != CG_DL_PINNED)
        return refuse("the DLPack tensor is on a device of type %d, which is neither the host nor "
                      "a CUDA GPU",
                      tensor->device_type);
    return cg_py_check(cg_device_open(label, device));
}

static int
read_layout(const cg_dl_tensor *tensor, cg_layout *layout)
{
    cg_dtype dtype = 0;

    while (dtype < CG_DTYPE_COUNT &&
           (code_of(dtype) != tensor->code || 8 * cg_itemsize(dtype) != tensor->bits))
        dtype++;
    if (dtype == CG_NO_DTYPE || tensor->lanes != 1)
        return refuse("no dtype matches DLPack's type code %d with %d bits and %d lanes",
                      tensor->code, tensor->bits, tensor->lanes);
    if (tensor->ndim < 0 || tensor->ndim > CG_MAX_DIMS)
        return refuse("the DLPack tensor has %d dimensions, and arrays have 0 to %d", tensor->ndim,
                      CG_MAX_DIMS);
    if (tensor->ndim > 0 && tensor->shape == NULL)
        return refuse("the DLPack tensor has %d dimensions but no shape", tensor->ndim);
    if (cg_layout_dense(layout, dtype, tensor->ndim, tensor->shape, NULL) != CG_OK)
        return refuse("the DLPack tensor has an impossible shape: %s", cg_message());

    const int64_t item = cg_itemsize(dtype);
    for (int d = 0; d < tensor->ndim && tensor->strides != NULL; d++) {
        const int64_t stride = tensor->strides[d];
        uint64_t wrapped;

        if (layout->shape[d] <= 1 || !__builtin_mul_overflow(stride, item, &layout->strides[d]))
            continue;
        /* CuPy divides a negative stride as if unsigned, and multiplying so undoes that. */
        if (__builtin_mul_overflow(stride, item, &wrapped))
            return refuse("the DLPack tensor has the impossible stride %lld", (long long)stride);
        layout->strides[d] = (int64_t)wrapped;
    }
    return 0;
}

static void
call_legacy_deleter(void *owner)
{
    cg_dl_legacy *managed = owner;

    if (managed->deleter != NULL)
        managed->deleter(managed);
}

static void
call_versioned_deleter(void *owner)
{
    cg_dl_versioned *managed = owner;

    if (managed->deleter != NULL)
        managed->deleter(managed);
}

static void
delete_legacy(void *owner)
{
    cg_py_run_deleter(call_legacy_deleter, owner);
}

static void
delete_versioned(void *owner)
{
    cg_py_run_deleter(call_versioned_deleter, owner);
}

/* Fills in the owner, and returns whether it is versioned. */
static int
open_capsule(PyObject *capsule, cg_foreign *foreign)
{
    if (!PyCapsule_CheckExact(capsule)) {
        PyErr_Format(PyExc_TypeError, "__dlpack__ must return a capsule, not %s",
                     Py_TYPE(capsule)->tp_name);
        return -1;
    }
    for (int versioned = 0; versioned < 2; versioned++) {
        if (PyCapsule_IsValid(capsule, used_names[versioned])) {
            PyErr_SetString(PyExc_ValueError, "this DLPack capsule has been consumed already");
            return -1;
        }
        if (PyCapsule_IsValid(capsule, fresh_names[versioned])) {
            foreign->owner = PyCapsule_GetPointer(capsule, fresh_names[versioned]);
            foreign->deleter = versioned ? delete_versioned : delete_legacy;
            return versioned;
        }
    }
    PyErr_Format(PyExc_ValueError, "%R is not a DLPack capsule", capsule);
    return -1;
}

static int
read_tensor(int versioned, cg_foreign *foreign)
{
    const cg_dl_versioned *managed = foreign->owner;
    const cg_dl_tensor *tensor =
        versioned ? &managed->tensor : &((const cg_dl_legacy *)foreign->owner)->tensor;

    if (versioned && managed->major != CG_DL_MAJOR)
        return refuse("the tensor follows DLPack %u.%u, and only version %d is known",
                      managed->major, managed->minor, CG_DL_MAJOR);
    if (read_layout(tensor, &foreign->layout) < 0 || read_device(tensor, &foreign->device) < 0)
        return -1;
    if (tensor->data == NULL && cg_layout_size(&foreign->layout) > 0)
        return refuse("the DLPack tensor has elements but no data");
    foreign->data = (char *)((uintptr_t)tensor->data + tensor->byte_offset);
    foreign->read_only = versioned && (managed->flags & CG_DL_READ_ONLY);
    return 0;
}

/* A capsule that is refused stays unconsumed, so its own destructor frees the tensor. */
static PyObject *
import_dlpack(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    cg_foreign foreign = {0};
    PyObject *capsule, *array;
    int ordered, versioned;
    bool taken;

    if (!PyArg_ParseTuple(args, "Op", &capsule, &ordered) ||
        (versioned = open_capsule(capsule, &foreign)) < 0 || read_tensor(versioned, &foreign) < 0)
        return NULL;
    foreign.follows = !ordered;
    PyCapsule_SetName(capsule, used_names[versioned]);
    array = cg_py_import_memory(&foreign, &taken);
    if (!taken)
        PyCapsule_SetName(capsule, fresh_names[versioned]);
    return array;
}

static PyObject *
dlpack_device(PyObject *self, PyObject *ignored CG_PY_UNUSED)
{
    const cg_device *device = cg_py_device_of(self);

    return Py_BuildValue("ii", device->is_host ? CG_DL_CPU : CG_DL_CUDA, device->ordinal);
}

static PyMethodDef methods[] = {
    {"__dlpack_device__", dlpack_device, METH_NOARGS,
     "__dlpack_device__($self, /)\n--\n\nReturn DLPack's type and number for the array's device."},
    {0},
};

static PyMethodDef functions[] = {
    {"_export_dlpack", export_dlpack, METH_VARARGS, "Put an array in a DLPack capsule."},
    {"_import_dlpack", import_dlpack, METH_VARARGS, "Consume a DLPack capsule."},
    {0},
};

int
cg_py_init_dlpack(PyObject *module)
{
    if (cg_py_add_methods(cg_py_array_type, methods) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
