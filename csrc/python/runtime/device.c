/* The type Device, and which device an array is on. */
#include "python/runtime/stream.h"

#include "base/hooks.h"
#include "cuda/cuda.h"
#include "exec/fuse.h"
#include "ops/verdicts.h"
#include "python/array/ndarray.h"

/* There is one for each device, so they compare and hash by identity. */
typedef struct device_object {
    PyObject_HEAD
    cg_device *device;
} device_object;

PyTypeObject *cg_py_device_type;

PyObject *
cg_py_device(cg_device *device)
{
    static device_object *objects[CG_MAX_DEVICES];
    device_object **object = &objects[cg_device_index(device)];

    if (*object == NULL && (*object = PyObject_New(device_object, cg_py_device_type)) != NULL)
        (*object)->device = device;
    return Py_XNewRef((PyObject *)*object);
}

static int
parse_label(PyObject *object, cg_device **device)
{
    const char *label;

    return PyArg_Parse(object, "s", &label) ? cg_py_check(cg_device_open(label, device)) : -1;
}

int
cg_py_parse_device(PyObject *object, cg_device **device)
{
    int number;

    if (object == NULL || object == Py_None)
        return 0;
    if (Py_IS_TYPE(object, cg_py_device_type)) {
        *device = ((device_object *)object)->device;
        return 0;
    }
    if (PyUnicode_Check(object))
        return parse_label(object, device);
    if (PyIndex_Check(object) && !PyBool_Check(object))
        return PyArg_Parse(object, "i", &number) ? cg_py_check(cg_device_numbered(number, device))
                                                 : -1;
    PyErr_Format(PyExc_TypeError, "a device is a Device, 'cpu', 'cuda:N' or a number, not %R",
                 object);
    return -1;
}

static PyObject *
device_new(PyTypeObject *type CG_PY_UNUSED, PyObject *args, PyObject *kwargs)
{
    static char *names[] = {"device", NULL};
    cg_device *device = NULL;
    PyObject *given = NULL;

    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O:Device", names, &given) ||
        cg_py_parse_device(given, &device) < 0 ||
        (device == NULL && cg_py_check(cg_device_current(&device)) < 0))
        return NULL;
    return cg_py_device(device);
}

static PyObject *
device_use(device_object *self, PyObject *ignored CG_PY_UNUSED)
{
    cg_device_use(self->device);
    return Py_NewRef(self);
}

static PyObject *
device_synchronize(device_object *self, PyObject *ignored CG_PY_UNUSED)
{
    cg_status status = cg_fuse_synchronize();

    /* Ours are over, and that wait answered Ctrl-C. This one is for other libraries' streams. */
    if (status == CG_OK) {
        void *token = cg_hooks.release_gil();
        status = self->device->backend->finish(self->device);
        cg_hooks.acquire_gil(token);
    }
    return cg_py_none(status == CG_OK ? cg_raise_unheard(NULL) : status);
}

static PyObject *
device_reduce(device_object *self, PyObject *ignored CG_PY_UNUSED)
{
    return Py_BuildValue("O(s)", cg_py_device_type, self->device->label);
}

static PyObject *
device_repr(device_object *self)
{
    return PyUnicode_FromFormat("Device('%s')", self->device->label);
}

static PyObject *
device_str(device_object *self)
{
    return PyUnicode_FromString(self->device->label);
}

static PyObject *
get_id(device_object *self, void *closure CG_PY_UNUSED)
{
    return PyLong_FromLong(self->device->ordinal);
}

static PyObject *
get_name(device_object *self, void *closure CG_PY_UNUSED)
{
    return PyUnicode_DecodeFSDefault(self->device->name);
}

static PyObject *
get_capability(device_object *self, void *closure CG_PY_UNUSED)
{
    return PyUnicode_FromFormat("%d", self->device->capability);
}

static PyObject *
get_mem_info(device_object *self, void *closure CG_PY_UNUSED)
{
    size_t available, total;

    if (cg_py_check(self->device->backend->memory_info(self->device, &available, &total)) < 0)
        return NULL;
    return Py_BuildValue("nn", (Py_ssize_t)available, (Py_ssize_t)total);
}

static PyObject *
array_device(PyObject *self, void *closure CG_PY_UNUSED)
{
    return cg_py_device(cg_py_device_of(self));
}

static PyObject *
device_count(PyObject *module CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED)
{
    int count;

    return PyLong_FromLong(cg_cuda_count(&count) == CG_OK ? count : 0);
}

static PyMethodDef methods[] = {
    {"use", (PyCFunction)device_use, METH_NOARGS,
     "use($self, /)\n--\n\nMake this the device of the thread's new arrays, and return it."},
    {"synchronize", (PyCFunction)device_synchronize, METH_NOARGS,
     "synchronize($self, /)\n--\n\nWait for all work on the device, other libraries' too."},
    {"__reduce__", (PyCFunction)device_reduce, METH_NOARGS, "Pickle the device as its label."},
    {0},
};

static PyGetSetDef properties[] = {
    {"id", (getter)get_id, NULL, "The number of a GPU; 0 for the cpu device.", NULL},
    {"name", (getter)get_name, NULL, "The maker's name for the processor.", NULL},
    {"compute_capability", (getter)get_capability, NULL, "As '90'; '0' for the cpu device.", NULL},
    {"mem_info", (getter)get_mem_info, NULL, "The free and the total bytes of memory.", NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "Device(device=None)\n--\n\nA GPU, or the cpu device.\n\n"
                "Parameters\n----------\n"
                "device : int, str or Device, optional\n"
                "    The number of a GPU, 'cuda:N' or 'cpu'; by default the thread's device.\n"
                "    In a process that runs on the cpu device, 0 is that device."},
    {Py_tp_new, device_new},
    {Py_tp_repr, device_repr},
    {Py_tp_str, device_str},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0},
};

static PyGetSetDef array_properties[] = {
    {"device", array_device, NULL, "The device that holds the elements.", NULL},
    {0},
};

static PyMethodDef functions[] = {
    {"device_count", device_count, METH_NOARGS,
     "device_count()\n--\n\nReturn the number of GPUs that this process can use."},
    {0},
};

int
cg_py_init_device(PyObject *module)
{
    PyType_Spec spec = {"cgpuarray.cuda.Device", sizeof(device_object), 0, Py_TPFLAGS_DEFAULT,
                        slots};

    cg_py_device_type = (PyTypeObject *)PyType_FromSpec(&spec);
    if (cg_py_device_type == NULL || PyModule_AddType(module, cg_py_device_type) < 0 ||
        cg_py_add_properties(cg_py_array_type, array_properties) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
