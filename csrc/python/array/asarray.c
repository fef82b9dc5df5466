/* Anything as a device array: array, asarray and asanyarray. */
#include "python/array/convert.h"

#include "array/view.h"
#include "python/args.h"
#include "python/dtype.h"
#include "python/runtime/placement.h"

typedef struct request {
    cg_dtype dtype;
    cg_order order;
    cg_py_copy copy;
    bool subok;
} request;

/* What np.array makes of `object`. */
static PyObject *
as_requested(PyObject *object, request wanted)
{
    PyObject *copy, *shared;

    if (!cg_py_is_array(object)) {
        const int foreign = cg_py_foreign_array(object, &shared);

        if (foreign > 0)
            Py_SETREF(shared, as_requested(shared, wanted));
        if (foreign != 0)
            return shared;
    } else {
        const cg_layout *layout = cg_py_layout(object);

        if (wanted.dtype == CG_NO_DTYPE)
            wanted.dtype = layout->dtype;
        if (wanted.copy != CG_COPY_ALWAYS && wanted.dtype == layout->dtype &&
            !cg_py_is_scalar(object) &&
            (wanted.order == CG_ORDER_A || cg_layout_has_order(layout, wanted.order))) {
            if (wanted.subok || Py_IS_TYPE(object, cg_py_array_type))
                return Py_NewRef(object);
            return cg_py_view_as_type(object, layout, cg_py_array_type);
        }
    }
    if (wanted.copy == CG_COPY_NEVER)
        return PyErr_Format(PyExc_ValueError,
                            "Unable to avoid copy while creating a device array as requested "
                            "from this %s; pass copy=None to allow one",
                            Py_TYPE(object)->tp_name);
    if (!cg_py_is_array(object))
        return cg_py_to_device(object, wanted.dtype, wanted.order);
    copy = cg_py_trapped_cast(object, wanted.dtype, wanted.order);
    return wanted.subok ? cg_py_keep_type(copy, object) : copy;
}

/* `given` holds dtype, order and copy. */
static int
parse_request(PyObject *const *given, request *wanted)
{
    if (cg_py_parse_dtype(given[0], &wanted->dtype) < 0 ||
        cg_py_parse_order(given[1], "CFAK", &wanted->order) < 0)
        return -1;
    return cg_py_parse_copy(given[2], &wanted->copy);
}

/* The arguments of np.array, of which its kin take the first few. */
enum { OBJECT, DTYPE, ORDER, COPY, LIKE, DEVICE, SUBOK, NDMIN, NDMAX, ARGUMENT_COUNT };

static int
parse_rank(PyObject *object, Py_ssize_t *rank)
{
    if (object != NULL)
        *rank = PyNumber_AsSsize_t(object, NULL);
    return *rank == -1 && PyErr_Occurred() ? -1 : 0;
}

static PyObject *
make_array(PyObject *const *given)
{
    request wanted = {CG_NO_DTYPE, CG_ORDER_K, CG_COPY_IF_NEEDED, false};
    Py_ssize_t ndmin = 0, ndmax = CG_MAX_DIMS;
    PyObject *result;
    cg_array padded;

    if (parse_request(given + DTYPE, &wanted) < 0 ||
        cg_py_parse_flag(given[SUBOK], &wanted.subok) < 0 || parse_rank(given[NDMIN], &ndmin) < 0 ||
        parse_rank(given[NDMAX], &ndmax) < 0 || cg_py_check_ndim(ndmin) < 0 ||
        (result = as_requested(given[OBJECT], wanted)) == NULL)
        return NULL;
    if (ndmin > cg_py_layout(result)->ndim) {
        cg_view_pad(&cg_py_borrow(result, &padded)->layout, (int)ndmin);
        Py_SETREF(result, cg_py_view(result, &padded.layout));
    }
    /* As in NumPy, the limit is on the nesting of sequences only. */
    if (result != NULL && cg_py_layout(result)->ndim > ndmax && !cg_py_is_array(given[OBJECT]) &&
        !PyArray_Check(given[OBJECT]))
        Py_SETREF(result, PyErr_Format(PyExc_ValueError,
                                       "the array would have %d dimensions, but ndmax is %zd",
                                       cg_py_layout(result)->ndim, ndmax));
    return result;
}

static PyObject *
placed_array(PyObject *const *given)
{
    cg_py_copy copy = CG_COPY_IF_NEEDED;
    cg_device *device;

    if (cg_py_parse_placement(given[DEVICE], given[LIKE], &device) < 0)
        return NULL;
    if (device != NULL && cg_py_is_array(given[OBJECT]) &&
        cg_py_device_of(given[OBJECT]) != device) {
        if (cg_py_parse_copy(given[COPY], &copy) < 0)
            return NULL;
        if (copy == CG_COPY_NEVER)
            return PyErr_Format(PyExc_ValueError, "Unable to avoid copy from %s to %s",
                                cg_py_device_of(given[OBJECT])->label, device->label);
    }
    return cg_py_make_on(device, make_array, given);
}

static PyObject *
asarray(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {
        "asarray", 1, 3, {"a", "dtype", "order", "copy", "like", "device"}};
    PyObject *given[ARGUMENT_COUNT] = {NULL};

    /* Nearly every function of the package starts with this call. */
    if (nargs == 1 && kwnames == NULL && Py_IS_TYPE(args[0], cg_py_array_type) &&
        !cg_py_is_scalar(args[0]))
        return Py_NewRef(args[0]);
    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0)
        return NULL;
    return placed_array(given);
}

static PyObject *
asanyarray(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {
        "asanyarray", 1, 3, {"a", "dtype", "order", "copy", "like", "device"}};
    PyObject *given[ARGUMENT_COUNT] = {[SUBOK] = Py_True};

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0)
        return NULL;
    return placed_array(given);
}

static PyObject *
array(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {
        "array",
        1,
        2,
        {"object", "dtype", "order", "copy", "like", "device", "subok", "ndmin", "ndmax"}};
    PyObject *given[ARGUMENT_COUNT];

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0)
        return NULL;
    if (given[COPY] == NULL)
        given[COPY] = Py_True;
    return placed_array(given);
}

static PyMethodDef functions[] = {
    CG_PY_FAST("asarray", asarray,
               "asarray(a, dtype=None, order=None, *, device=None, copy=None, like=None)\n--\n\n"
               "Convert to a device array, as `numpy.asarray` does.\n\n"
               "Data on the host is always copied; a device array that fits is returned as it is."),
    CG_PY_FAST("asanyarray", asanyarray,
               "asanyarray(a, dtype=None, order=None, *, device=None, copy=None, like=None)\n--\n\n"
               "Convert as `asarray` does, but let a subclass of `ndarray` through."),
    CG_PY_FAST("array", array,
               "array(object, dtype=None, *, copy=True, order='K', subok=False, ndmin=0, "
               "ndmax=32, like=None, device=None)\n--\n\n"
               "Make a device array, as `numpy.array` does."),
    {0},
};

int
cg_py_init_asarray(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
