/* The buffer protocol and __array_interface__, both over a read-only copy on the host. */
#include "python/array/convert.h"

#include "python/hooks.h"
#include "python/interop/callers.h"

/* NumPy tries both protocols before __array__, and only that one learns `dtype` and `copy`, so
 * NumPy is refused them. If it goes unrecognized, np.array(x) copies twice, and is still right. */

#define NO_BUFFER "give NumPy a device array's x.get() or x.tobytes()"

/* `numpy.asarray` asks for a buffer and then for the interface, and swallows both errors. Making
 * them would cost more than all its other work, so the same two serve every time. An error that
 * reaches a program must be new, or its traceback would stay alive. */
static struct {
    PyObject *no_buffer, *no_interface;
    uintptr_t latest, swallower; /* Places in NumPy that asked for a buffer. */
} refusals;

static void
raise_again(PyObject *error)
{
    PyErr_Restore(Py_NewRef(Py_TYPE(error)), Py_NewRef(error), NULL);
}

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
    else if (flags != PyBUF_FULL_RO || (refusals.latest = cg_py_numpy_asks()) == 0)
        host = read_only_copy(self);
    else if (refusals.latest == refusals.swallower)
        raise_again(refusals.no_buffer);
    else
        PyErr_SetString(PyExc_BufferError, NO_BUFFER);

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
    if (cg_py_numpy_asks()) {
        refusals.swallower = refusals.latest;
        raise_again(refusals.no_interface);
        return NULL;
    }
    if (cg_py_layout(self)->dtype == CG_BFLOAT16)
        return PyErr_Format(PyExc_AttributeError, "__array_interface__");
    return cg_py_hook_array_interface(self);
}

static PyGetSetDef properties[] = {
    {"__array_interface__", get_interface, NULL, "Describes a read-only copy on the host.", NULL},
    {0},
};

int
cg_py_init_buffer(PyObject *module CG_PY_UNUSED)
{
    refusals.no_buffer = PyObject_CallFunction(PyExc_BufferError, "s", NO_BUFFER);
    if (refusals.no_buffer == NULL)
        return -1;
    /* One that has a name already is not given the array too, as its `obj`. */
    refusals.no_interface = PyObject_CallFunction(PyExc_AttributeError, "s", "__array_interface__");
    if (refusals.no_interface == NULL ||
        PyObject_SetAttrString(refusals.no_interface, "name", Py_None) < 0)
        return -1;
    return cg_py_add_properties(cg_py_array_type, properties);
}
