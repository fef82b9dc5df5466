/* The steps of small filters, which are planned in Python. Nothing checks that a plan stays inside
 * its array, so these functions are private. */
#include "python/routines/ufunc.h"

#include "ops/neighbours.h"
#include "python/args.h"

enum { MOST_NEIGHBOURS = 32 };

static PyObject *
wrap_all(cg_array *arrays, int count)
{
    PyObject *list = PyList_New(count);

    for (int k = 0; k < count; k++) {
        if (list == NULL) {
            cg_storage_release(arrays[k].storage);
            continue;
        }
        PyObject *item = cg_py_wrap(CG_OK, &arrays[k]);
        if (item == NULL)
            Py_CLEAR(list);
        else
            PyList_SET_ITEM(list, k, item);
    }
    return list;
}

static PyObject *
neighbours(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *x;
    const char *extensions, *shifts;
    Py_ssize_t extension_bytes, shift_bytes;
    cg_array source, results[MOST_NEIGHBOURS];

    if (!PyArg_ParseTuple(args, "O!y#y#", cg_py_array_type, &x, &extensions, &extension_bytes,
                          &shifts, &shift_bytes))
        return NULL;

    const Py_ssize_t ndim = cg_py_borrow(x, &source)->layout.ndim;
    const Py_ssize_t count = ndim ? shift_bytes / ndim / (Py_ssize_t)sizeof(int64_t) : 0;
    if (count > MOST_NEIGHBOURS || extension_bytes != ndim * (Py_ssize_t)sizeof(cg_extension))
        return PyErr_Format(PyExc_ValueError, "malformed neighbourhood");

    const cg_status status = cg_neighbours(&source, (const cg_extension *)extensions, (int)count,
                                           (const int64_t *)shifts, results);
    return status == CG_OK ? wrap_all(results, (int)count) : cg_py_none(status);
}

static PyObject *
add_weighted(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"_add_weighted", 3, 3, {"", "", ""}};
    PyObject *given[3];

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0)
        return NULL;
    return cg_py_apply(CG_OP_ADD_WEIGHTED, given, NULL, Py_Ellipsis);
}

static PyMethodDef functions[] = {
    {"_neighbours", neighbours, METH_VARARGS, "List shifted copies of an array."},
    CG_PY_FAST("_add_weighted", add_weighted, "Add a product, unless its weight is negligible."),
    {0},
};

int
cg_py_init_neighbours(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
