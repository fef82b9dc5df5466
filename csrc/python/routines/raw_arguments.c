/* Checking a RawKernel's arguments against its parameters. */
#include "python/interop/exchange.h"

#include "python/array/convert.h"
#include "python/hooks.h"

/* A parameter or an argument. The kinds are those of Parameter in cgpuarray/_custom/nvrtc.py. */
typedef struct form {
    Py_ssize_t size;
    char kind;
} form;

static const form pointer = {sizeof(void *), 'i'};

static PyObject *
pack_integer(PyObject *number, Py_ssize_t room, form *given)
{
    PyObject *exact = PyNumber_Long(number);
    cg_scalar value;
    const int read = exact ? cg_py_python_scalar(exact, &value) : -1;

    Py_XDECREF(exact);
    if (read < 0)
        return NULL;
    *given = (form){room < pointer.size ? room : pointer.size, 'i'};

    /* The parameter's sign is not known, so either range will do. */
    const __int128 whole = value.held == 'u' ? (__int128)value.u : value.i;
    const __int128 end = (__int128)1 << 8 * given->size;
    if (value.held == 'f' || whole < -end / 2 || whole >= end)
        return PyErr_Format(PyExc_OverflowError, "%S does not fit a parameter of %zd bytes", number,
                            given->size);
    return PyBytes_FromStringAndSize((const char *)&value.u, given->size);
}

static PyObject *
pack_value(PyObject *object, form *given)
{
    PyArrayObject *host = (PyArrayObject *)PyArray_FROM_O(object);
    PyObject *bytes;

    if (host == NULL)
        return NULL;
    *given = (form){PyArray_ITEMSIZE(host), '\0'};
    if (PyArray_ISFLOAT(host))
        given->kind = 'f';
    if (PyArray_ISINTEGER(host) || PyArray_ISBOOL(host))
        given->kind = 'i';
    if (PyArray_SIZE(host) == 1 && !PyDataType_REFCHK(PyArray_DESCR(host)) &&
        PyArray_ISNOTSWAPPED(host))
        bytes = PyBytes_FromStringAndSize(PyArray_DATA(host), given->size);
    else
        bytes = PyErr_Format(PyExc_TypeError,
                             "a NumPy array of %zd elements of %S cannot be passed by value; "
                             "asarray() puts it on the device",
                             PyArray_SIZE(host), PyArray_DESCR(host));
    Py_DECREF(host);
    return bytes;
}

/* A device array, or the bytes of a value. */
static PyObject *
pack(PyObject *object, Py_ssize_t room, form *given)
{
    PyObject *array;

    *given = pointer;
    /* What stands for a scalar must not change, so the kernel gets a copy. */
    if (cg_py_is_array(object))
        return cg_py_is_scalar(object)
                   ? cg_py_copy_as(object, cg_py_layout(object)->dtype, CG_ORDER_K)
                   : Py_NewRef(object);
    if (object == Py_None)
        return PyBytes_FromStringAndSize((const char *)&(void *){NULL}, pointer.size);
    if (PyLong_Check(object))
        return pack_integer(object, room, given);
    if (PyArray_IsScalar(object, Generic) || PyArray_Check(object) || PyFloat_Check(object) ||
        PyComplex_Check(object))
        return pack_value(object, given);

    const int foreign = cg_py_foreign_array(object, &array);
    if (foreign != 0)
        return foreign < 0 ? NULL : array;
    if ((array = cg_py_hook_buffer(object)) != NULL && !cg_py_is_array(array))
        Py_SETREF(array, PyErr_Format(PyExc_TypeError, "a %s cannot be passed to a kernel",
                                      Py_TYPE(object)->tp_name));
    return array;
}

static const char *
describe(form form)
{
    return form.kind == 'f' ? "a float" : form.kind == 'i' ? "an integer or an address" : "a value";
}

static PyObject *
pack_checked(PyObject *kernel, Py_ssize_t position, PyObject *parameter, PyObject *object)
{
    form wanted, given;
    const char *kind;
    PyObject *value;

    if (!PyArg_ParseTuple(parameter, "ns", &wanted.size, &kind) ||
        (value = pack(object, wanted.size, &given)) == NULL)
        return NULL;
    wanted.kind = *kind;
    if (given.size == wanted.size && (given.kind == wanted.kind || !given.kind || !wanted.kind))
        return value;
    Py_DECREF(value);
    return PyErr_Format(PyExc_TypeError,
                        "parameter %zd of %S is %s of %zd bytes, but the %s given is %s of %zd; "
                        "pass a NumPy scalar of the parameter's type, such as np.float32(x)",
                        position, kernel, describe(wanted), wanted.size, Py_TYPE(object)->tp_name,
                        describe(given), given.size);
}

static PyObject *
pack_arguments(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *kernel, *parameters, *objects, *values;

    if (!PyArg_ParseTuple(args, "OO!O", &kernel, &PyList_Type, &parameters, &objects))
        return NULL;
    if (!PyTuple_Check(objects) && !PyList_Check(objects))
        return PyErr_Format(PyExc_TypeError, "args must be a tuple, not %s",
                            Py_TYPE(objects)->tp_name);
    if ((objects = PySequence_Tuple(objects)) == NULL)
        return NULL;

    const Py_ssize_t count = PyList_GET_SIZE(parameters);
    if (PyTuple_GET_SIZE(objects) == count)
        values = PyTuple_New(count);
    else
        values = PyErr_Format(PyExc_TypeError, "%S takes %zd arguments, but %zd were given", kernel,
                              count, PyTuple_GET_SIZE(objects));
    for (Py_ssize_t i = 0; values != NULL && i < count; i++) {
        PyObject *value =
            pack_checked(kernel, i, PyList_GET_ITEM(parameters, i), PyTuple_GET_ITEM(objects, i));

        if (value == NULL)
            Py_CLEAR(values);
        else
            PyTuple_SET_ITEM(values, i, value);
    }
    Py_DECREF(objects);
    return values;
}

static PyMethodDef functions[] = {
    {"_pack_arguments", pack_arguments, METH_VARARGS,
     "Check a kernel's arguments, and turn all but device arrays into bytes."},
    {0},
};

int
cg_py_init_raw_arguments(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
