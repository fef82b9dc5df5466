/* Small operands on the host, for operations on the device. A loop uses a table at each turn, or a
 * row of one, and to compare it with a copy takes far less time than to upload it again. */
#include "python/runner/placed.h"

#include <string.h>

#include "ops/host.h"
#include "python/dtype.h"
#include "runtime/task.h"

enum { TABLES = 8, VECTOR_BYTES = 16 };

typedef struct table {
    const void *address; /* It only tells which one to compare. */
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

/* Moves the table for `address` to the front, or else the oldest. */
static table *
take_table(const void *address)
{
    int at = 0;

    while (at < TABLES - 1 && tables[at].address != address)
        at++;

    const table found = tables[at];
    memmove(tables + 1, tables, (size_t)at * sizeof(table));
    tables[0] = found;
    tables[0].address = address;
    return tables;
}

/* Whether it has the dense elements of `layout` as they are in `owner`, on the current device. */
static bool
is_current(const table *kept, PyArrayObject *owner, const cg_layout *layout)
{
    cg_stream *stream;

    return kept->device != NULL && cg_losses == 0 && cg_stream_current(&stream) == CG_OK &&
           cg_py_device_of(kept->device) == stream->device &&
           cg_py_layout(kept->device)->dtype == layout->dtype &&
           PyBytes_GET_SIZE(kept->bytes) == PyArray_NBYTES(owner) &&
           memcmp(PyBytes_AS_STRING(kept->bytes) + layout->offset,
                  PyArray_BYTES(owner) + layout->offset, (size_t)cg_layout_bytes(layout)) == 0;
}

PyObject *
cg_py_upload_operand(PyArrayObject *array)
{
    PyArrayObject *owner = cg_py_owner(array);
    cg_layout layout;
    cg_dtype dtype;
    cg_array uploaded;

    if (owner == NULL || PyArray_NBYTES(owner) > CG_BYTES_PER_WAIT || PyArray_SIZE(array) == 0 ||
        PyArray_DESCR(array) != PyArray_DESCR(owner) || !PyArray_ISONESEGMENT(array) ||
        !PyArray_ISONESEGMENT(owner) ||
        (PyArray_BYTES(array) - PyArray_BYTES(owner)) % VECTOR_BYTES != 0)
        return cg_py_to_device((PyObject *)array, CG_NO_DTYPE, CG_ORDER_K);
    if (cg_py_dtype_of(PyArray_DESCR(array), &dtype) < 0 ||
        cg_py_numpy_layout(array, dtype, &layout) < 0)
        return NULL;
    layout.offset = PyArray_BYTES(array) - PyArray_BYTES(owner);

    const table *kept = take_table(PyArray_DATA(owner));
    if (is_current(kept, owner, &layout))
        return cg_py_view(kept->device, &layout);

    /* An upload may run other code, which may come here too. */
    const cg_layout flat = {dtype, 1, 0, {PyArray_SIZE(owner)}, {cg_itemsize(dtype)}};
    PyObject *bytes = PyBytes_FromStringAndSize(PyArray_DATA(owner), PyArray_NBYTES(owner));
    PyObject *device =
        bytes ? cg_py_wrap(cg_from_host(&flat, PyBytes_AS_STRING(bytes), &uploaded), &uploaded)
              : NULL;
    if (device == NULL) {
        Py_XDECREF(bytes);
        return NULL;
    }

    table *fresh = take_table(PyArray_DATA(owner));
    Py_XSETREF(fresh->bytes, bytes);
    Py_XSETREF(fresh->device, device);
    return cg_py_view(device, &layout);
}
