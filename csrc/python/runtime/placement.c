#include "python/runtime/placement.h"

#include "python/args.h"
#include "python/array/ndarray.h"
#include "python/runtime/stream.h"

int
cg_py_parse_placement(PyObject *named, PyObject *like, cg_device **device)
{
    *device = NULL;
    if (cg_py_given(like)) {
        if (!cg_py_is_array(like)) {
            PyErr_Format(PyExc_TypeError, "like= must be a cgpuarray.ndarray, not %s",
                         Py_TYPE(like)->tp_name);
            return -1;
        }
        *device = cg_py_device_of(like);
    }
    return cg_py_given(named) ? cg_py_parse_device(named, device) : 0;
}

PyObject *
cg_py_make_on(cg_device *device, cg_py_maker *make, PyObject *const *arguments)
{
    if (device == NULL)
        return make(arguments);

    cg_device *previous = cg_device_use(device);
    PyObject *array = make(arguments);

    cg_device_use(previous);
    if (array != NULL && cg_py_device_of(array) != device)
        Py_SETREF(array, PyObject_CallMethod(array, "to_device", "N", cg_py_device(device)));
    return array;
}

static PyObject *
requested_device(PyObject *module CG_PY_UNUSED, PyObject *args)
{
    PyObject *named, *like;
    cg_device *device;

    if (!PyArg_ParseTuple(args, "OO:_requested_device", &named, &like) ||
        cg_py_parse_placement(named, like, &device) < 0)
        return NULL;
    return device ? cg_py_device(device) : Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"_requested_device", requested_device, METH_VARARGS,
     "Return the Device that device= and like= ask for."},
    {0},
};

int
cg_py_init_placement(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
