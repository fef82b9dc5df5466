/* Whole arrays to and from NumPy's: asnumpy, get and set. */
#include "python/array/convert.h"

#include "array/view.h"
#include "ops/host.h"
#include "ops/verdicts.h"
#include "python/args.h"
#include "python/dtype.h"
#include "python/interop/exchange.h"
#include "python/runtime/memory.h"
#include "python/runtime/stream.h"

static PyArrayObject *
download(PyObject *array, cg_order order, bool blocking)
{
    PyArrayObject *host;
    cg_layout dense;
    cg_array from;

    cg_py_borrow(array, &from);
    if (cg_py_check(cg_layout_like(&dense, &from.layout, from.layout.dtype, order)) < 0)
        return NULL;
    host = blocking ? cg_py_host_array(&dense) : cg_py_pinned_array(cg_py_device_of(array), &dense);
    if (host != NULL && cg_py_check((blocking ? cg_to_host : cg_to_host_later)(
                            &from, &dense, PyArray_DATA(host))) < 0)
        Py_CLEAR(host);
    return host;
}

PyArrayObject *
cg_py_download(PyObject *array, cg_order order)
{
    return download(array, order, true);
}

/* The layout of a NumPy array that has the dtype and shape of `like`. `role` names the argument. */
static int
matching_layout(PyObject *object, const char *role, const cg_layout *like, cg_layout *layout)
{
    PyArrayObject *host = (PyArrayObject *)object;
    PyArray_Descr *descr = cg_py_descr(like->dtype);

    if (descr == NULL)
        return -1;
    if (!PyArray_Check(object))
        PyErr_Format(PyExc_TypeError, "%s must be a NumPy array, not %s", role,
                     Py_TYPE(object)->tp_name);
    else if (!PyArray_EquivTypes(PyArray_DESCR(host), descr))
        PyErr_Format(PyExc_TypeError, "%s has dtype %S, but the device array has %S", role,
                     PyArray_DESCR(host), descr);
    else if (cg_py_numpy_layout(host, like->dtype, layout) < 0)
        return -1;
    else if (!cg_layout_has_shape(layout, like->ndim, like->shape))
        PyErr_Format(PyExc_ValueError, "%s has shape %s, but the device array has %s", role,
                     cg_shape_text(layout->ndim, layout->shape).text,
                     cg_shape_text(like->ndim, like->shape).text);
    else
        return 0;
    return -1;
}

static int
download_into(PyObject *array, PyObject *out, bool blocking)
{
    PyArrayObject *host = (PyArrayObject *)out, *packed;
    cg_layout layout, dense;
    cg_array from;

    cg_py_borrow(array, &from);
    if (matching_layout(out, "out", &from.layout, &layout) < 0 ||
        PyArray_FailUnlessWriteable(host, "out") < 0 ||
        cg_py_check(cg_layout_like(&dense, &layout, layout.dtype, CG_ORDER_K)) < 0 ||
        cg_py_check(cg_evaluate_and_vouch(from.storage)) < 0)
        return -1;
    if (cg_layout_steps_alike(&layout, &dense))
        return cg_py_check(
            (blocking ? cg_to_host : cg_to_host_later)(&from, &dense, PyArray_DATA(host)));
    packed = cg_py_download(array, CG_ORDER_K);
    const int result = packed ? PyArray_CopyInto(host, packed) : -1;
    Py_XDECREF(packed);
    return result;
}

static PyObject *
host_to_numpy(PyObject *object, cg_order order, PyObject *out)
{
    if (cg_py_given(out))
        return PyErr_Format(PyExc_TypeError, "asnumpy() takes `out` for a device array, not for %s",
                            Py_TYPE(object)->tp_name);
    return PyArray_FromAny(object, NULL, 0, 0,
                           NPY_ARRAY_ENSUREARRAY |
                               (order == CG_ORDER_C ? NPY_ARRAY_C_CONTIGUOUS : 0) |
                               (order == CG_ORDER_F ? NPY_ARRAY_F_CONTIGUOUS : 0),
                           NULL);
}

/* Serves as asnumpy(a) and as a.get(). */
static PyObject *
asnumpy(CG_PY_PARAMETERS)
{
    const bool is_method = cg_py_is_array(self);
    const cg_py_signature signature = {
        is_method ? "get" : "asnumpy", 1, 5, {"a", "stream", "order", "out", "blocking"}};
    cg_order order = CG_ORDER_K;
    PyObject *given[5], *array, *result = NULL;
    bool blocking = true;
    cg_py_detour detour;
    int found;

    if (cg_py_parse(&signature, is_method ? self : NULL, args, nargs, kwnames, given) < 0 ||
        cg_py_parse_order(given[2], "CFAK", &order) < 0 ||
        cg_py_parse_flag(given[4], &blocking) < 0)
        return NULL;
    if (cg_py_is_array(given[0]))
        array = Py_NewRef(given[0]);
    else if ((found = cg_py_foreign_array(given[0], &array)) <= 0)
        return found < 0 ? NULL : host_to_numpy(given[0], order, given[3]);
    if (cg_py_detour_begin(given[1], cg_py_device_of(array), &detour) == 0) {
        if (!cg_py_given(given[3]))
            result = (PyObject *)download(array, order, blocking);
        else if (download_into(array, given[3], blocking) == 0)
            result = Py_NewRef(given[3]);
        cg_py_detour_end(&detour);
    }
    Py_DECREF(array);
    return result;
}

static int
upload_into(PyObject *array, PyObject *host)
{
    cg_layout layout;
    cg_array to;

    if (matching_layout(host, "the source", &cg_py_borrow(array, &to)->layout, &layout) < 0)
        return -1;
    if (cg_layout_is_dense(&to.layout) && cg_layout_steps_alike(&layout, &to.layout))
        return cg_py_check(cg_set_from_host(&to, PyArray_DATA((PyArrayObject *)host)));

    cg_device *previous = cg_device_use(cg_py_device_of(array));
    const int result = cg_py_assign(&to, host);
    cg_device_use(previous);
    return result;
}

static PyObject *
array_set(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"set", 1, 2, {"arr", "stream"}};
    cg_py_detour detour;
    PyObject *given[2];

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        cg_py_check_writeable(self, "assignment destination") < 0 ||
        cg_py_warn_of_mask(given[0]) < 0 ||
        cg_py_detour_begin(given[1], cg_py_device_of(self), &detour) < 0)
        return NULL;
    const int result = upload_into(self, given[0]);
    cg_py_detour_end(&detour);
    return result < 0 ? NULL : Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
    CG_PY_FAST("get", asnumpy,
               "get($self, /, stream=None, order='K', out=None, blocking=True)\n--\n\n"
               "Copy the array to the host, as a NumPy array; see `asnumpy`."),
    CG_PY_FAST("set", array_set,
               "set($self, /, arr, stream=None)\n--\n\n"
               "Overwrite the array with a NumPy array of the same shape and dtype.\n\n"
               "`arr` may be changed as soon as this returns."),
    {0},
};

static PyMethodDef functions[] = {
    CG_PY_FAST(
        "asnumpy", asnumpy,
        "asnumpy(a, stream=None, order='K', out=None, blocking=True)\n--\n\n"
        "Copy any library's GPU array to the host. Anything else goes through `numpy.asarray`.\n\n"
        "Parameters\n----------\n"
        "stream : Stream, optional\n    Where to queue the copy, if not the current one.\n"
        "order : {'K', 'C', 'F', 'A'}\n    The layout of a new result.\n"
        "out : numpy.ndarray, optional\n    A destination of the same shape and dtype.\n"
        "blocking : bool\n"
        "    If false, the result is ready only after a wait for the stream. A new result\n"
        "    is then pinned. An `out` that is not pinned and dense is filled at once."),
    {0},
};

int
cg_py_init_transfer(PyObject *module)
{
    if (cg_py_add_methods(cg_py_array_type, methods) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
