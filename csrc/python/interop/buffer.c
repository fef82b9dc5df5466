/* The buffer protocol and __array_interface__, both over a read-only copy on the host. */
#include "python/array/convert.h"

#include "python/hooks.h"
#include "python/interop/callers.h"

/* NumPy tries both protocols before __array__, and only that one learns `dtype` and `copy`, so
 * NumPy is refused them. If it goes unrecognized, np.array(x) copies twice, and is still right. */

/* Every `numpy.asarray` meets both errors, so their texts are made once. */
static PyObject *refusal, *interface_name;

static PyObject *
read_only_copy(PyObject *self)
{
    PyArrayObject *host = cg_py_download(self, CG_ORDER_A);

    if (host != NULL)
        PyArray_CLEARFLAGS(host, NPY_ARRAY_WRITEABLE);
    return (PyObject *)host;
}

/* The view belongs to the copy, and keeps that alive. */
static int
get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    PyObject *host = NULL;

    view->obj = NULL;
    if (flags & PyBUF_WRITABLE)
        PyErr_SetString(PyExc_BufferError, "the host cannot write to a device array's memory; fill "
                                           "a NumPy array, and upload that with x.set()");
    else if (flags == PyBUF_FULL_RO && cg_py_numpy_asks())
        PyErr_SetObject(PyExc_BufferError, refusal);
    else
        host = read_only_copy(self);

    const int result = host ? PyObject_GetBuffer(host, view, flags) : -1;
    Py_XDECREF(host);
    return result;
}

/* Never called. Consumers take its absence to mean that the memory lasts as long as the array. */
static void
release_buffer(PyObject *self CG_PY_UNUSED, Py_buffer *view CG_PY_UNUSED)
{
}

const PyType_Slot cg_py_buffer_slots[] = {
    {Py_bf_getbuffer, get_buffer},
    {Py_bf_releasebuffer, release_buffer},
    {0},
};

static PyObject *
get_interface(PyObject *self, void *closure CG_PY_UNUSED)
{
    if (cg_py_numpy_asks() || cg_py_layout(self)->dtype == CG_BFLOAT16) {
        PyErr_SetObject(PyExc_AttributeError, interface_name);
        return NULL;
    }
    return cg_py_hook_array_interface(self);
}

static PyGetSetDef properties[] = {
    {"__array_interface__", get_interface, NULL, "Describes a read-only copy on the host.", NULL},
    {0},
};

int
cg_py_init_buffer(PyObject *module CG_PY_UNUSED)
{
    refusal = PyUnicode_FromString("give NumPy a device array's x.get() or x.tobytes()");
    interface_name = refusal ? PyUnicode_FromString("__array_interface__") : NULL;
    if (interface_name == NULL)
        return -1;
    return cg_py_add_properties(cg_py_array_type, properties);
}
