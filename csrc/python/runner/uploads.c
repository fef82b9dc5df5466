/* Small operands on the host, for operations on the device. A loop uses a table at each turn, or a
 * row of one, and to compare it with a copy takes far less time than to upload it again. */
#include "python/runner/placed.h"

#include <string.h>

#include "ops/host.h"
#include "python/dtype.h"
#include "runtime/task.h"

enum { TABLES = 8, VECTOR_BYTES = 16 };

typedef struct table {
    PyObject *bytes, *device;
} table;

static table tables[TABLES]; /* The one that was used last is first. */

PyArrayObject *
cg_py_owner(PyArrayObject *array)
{
    PyArrayObject *owner = PyArray_BASE(array) ? (PyArrayObject *)PyArray_BASE(array) : array;
    const bool owns = PyArray_CheckExact(owner) && PyArray_CHKFLAGS(owner, NPY_ARRAY_OWNDATA) &&
                      PyArray_BASE(owner) == NULL;

    return owns ? owner : NULL;
}

/* Puts `first` at the front, in place of the table at `at`. */
static void
move_to_front(int at, table first)
{
    memmove(tables + 1, tables, (size_t)at * sizeof(table));
    tables[0] = first;
}

PyObject *
cg_py_find_upload(PyArrayObject *owner, const cg_layout *layout)
{
    cg_stream *stream;

    if (cg_losses > 0 || cg_stream_current(&stream) != CG_OK)
        return NULL;
    for (int i = 0; i < TABLES && tables[i].device != NULL; i++) {
        if (PyBytes_GET_SIZE(tables[i].bytes) == PyArray_NBYTES(owner) &&
            cg_py_layout(tables[i].device)->dtype == layout->dtype &&
            cg_py_device_of(tables[i].device) == stream->device &&
            memcmp(PyBytes_AS_STRING(tables[i].bytes) + layout->offset,
                   PyArray_BYTES(owner) + layout->offset, (size_t)cg_layout_bytes(layout)) == 0) {
            move_to_front(i, tables[i]);
            return cg_py_view(tables[0].device, layout);
        }
    }
    return NULL;
}

/* The copy comes first, since an upload may run other code. */
static PyObject *
add_table(PyArrayObject *owner, const cg_layout *layout)
{
    const cg_layout flat = {layout->dtype, 1, 0, {PyArray_SIZE(owner)}, {PyArray_ITEMSIZE(owner)}};
    PyObject *bytes = PyBytes_FromStringAndSize(PyArray_DATA(owner), PyArray_NBYTES(owner));
    cg_array array;
    PyObject *device =
        bytes ? cg_py_wrap(cg_from_host(&flat, PyBytes_AS_STRING(bytes), &array), &array) : NULL;

    if (device == NULL) {
        Py_XDECREF(bytes);
        return NULL;
    }

    const table oldest = tables[TABLES - 1];
    move_to_front(TABLES - 1, (table){bytes, device});
    PyObject *view = cg_py_view(device, layout);
    Py_XDECREF(oldest.bytes);
    Py_XDECREF(oldest.device);
    return view;
}

PyObject *
cg_py_upload_operand(PyArrayObject *array)
{
    PyArrayObject *owner = cg_py_owner(array);
    cg_layout layout;
    cg_dtype dtype;

    if (owner == NULL || PyArray_NBYTES(owner) > CG_BYTES_PER_WAIT || PyArray_SIZE(array) == 0 ||
        PyArray_DESCR(array) != PyArray_DESCR(owner) || !PyArray_ISONESEGMENT(array) ||
        !PyArray_ISONESEGMENT(owner) ||
        (PyArray_BYTES(array) - PyArray_BYTES(owner)) % VECTOR_BYTES != 0)
        return cg_py_to_device((PyObject *)array, CG_NO_DTYPE, CG_ORDER_K);
    if (cg_py_dtype_of(PyArray_DESCR(array), &dtype) < 0 ||
        cg_py_numpy_layout(array, dtype, &layout) < 0)
        return NULL;
    layout.offset = PyArray_BYTES(array) - PyArray_BYTES(owner);

    PyObject *found = cg_py_find_upload(owner, &layout);
    return found || PyErr_Occurred() ? found : add_table(owner, &layout);
}

static PyObject *
forget_uploads(PyObject *module CG_PY_UNUSED, PyObject *ignored CG_PY_UNUSED)
{
    for (int i = TABLES - 1; i >= 0; i--) {
        Py_CLEAR(tables[i].device);
        Py_CLEAR(tables[i].bytes);
    }
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"_forget_uploads", forget_uploads, METH_NOARGS, "Have each small operand uploaded anew."},
    {0},
};

int
cg_py_init_uploads(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
