/* The same elements under another dtype, or in other memory: astype, copy, view, real and imag. */
#include "python/convert.h"

#include "array/view.h"
#include "python/args.h"
#include "python/dtype.h"
#include "python/exchange.h"
#include "python/placement.h"

PyObject *
cg_py_copy_as(PyObject *array, cg_dtype dtype, cg_order order)
{
    cg_array from, copy;
    cg_layout layout;

    cg_py_borrow(array, &from);
    if (cg_py_warn_cast(from.layout.dtype, dtype) < 0 ||
        cg_py_check(cg_layout_like(&layout, &from.layout, dtype, order)) < 0)
        return NULL;
    return cg_py_wrap(cg_copy(&(cg_operand){.array = &from}, &layout, &copy), &copy);
}

/* Steals a new `result`, which may be NULL: the copy of a scalar is a scalar. */
static PyObject *
keep_kind(PyObject *result, PyObject *model)
{
    if (result == NULL || !cg_py_is_scalar(model))
        return cg_py_keep_type(result, model);
    ((cg_ndarray *)result)->scalar = true;
    ((cg_ndarray *)result)->writeable = false;
    return result;
}

static bool
has_order(const cg_layout *layout, cg_order order)
{
    return order == CG_ORDER_K || (order != CG_ORDER_F && cg_layout_is_c(layout)) ||
           (order != CG_ORDER_C && cg_layout_is_f(layout));
}

static PyObject *
array_astype(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {
        "astype", 1, 5, {"dtype", "order", "casting", "subok", "copy"}};
    const cg_dtype from = cg_py_layout(self)->dtype;
    cg_casting casting = CG_CAST_UNSAFE;
    cg_order order = CG_ORDER_K;
    cg_dtype dtype = CG_FLOAT64;
    bool subok = true, copy = true;
    PyObject *given[5], *result;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0)
        return NULL;

    const bool same_value = given[2] != NULL && PyUnicode_Check(given[2]) &&
                            PyUnicode_CompareWithASCIIString(given[2], "same_value") == 0;
    if (cg_py_parse_dtype(given[0], &dtype) < 0 ||
        cg_py_parse_order(given[1], "CFAK", &order) < 0 ||
        cg_py_parse_casting(same_value ? NULL : given[2], &casting) < 0 ||
        cg_py_parse_flag(given[3], &subok) < 0 || cg_py_parse_flag(given[4], &copy) < 0 ||
        cg_py_check_cast("array data", from, dtype, casting) < 0)
        return NULL;
    subok |= Py_IS_TYPE(self, cg_py_array_type);
    if (!copy && subok && dtype == from && has_order(cg_py_layout(self), order))
        return Py_NewRef(self);
    result = cg_py_copy_as(self, dtype, order);
    if (result != NULL && same_value && dtype != from && dtype != CG_BOOL)
        Py_SETREF(result, cg_py_call_hook("same_value", "(OO)", self, result));
    return subok ? keep_kind(result, self) : result;
}

static PyObject *
array_copy(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"copy", 0, 1, {"order"}};
    cg_order order = CG_ORDER_C;
    PyObject *given;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, &given) < 0 ||
        cg_py_parse_order(given, "CFAK", &order) < 0)
        return NULL;
    return keep_kind(cg_py_copy_as(self, cg_py_layout(self)->dtype, order), self);
}

static bool
is_array_type(PyObject *object)
{
    return PyType_Check(object) && PyType_IsSubtype((PyTypeObject *)object, cg_py_array_type);
}

static PyObject *
array_view(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"view", 0, 2, {"dtype", "type"}};
    cg_dtype dtype = cg_py_layout(self)->dtype;
    PyObject *given[2];
    cg_array view;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0)
        return NULL;
    if (given[0] != NULL && given[1] == NULL && is_array_type(given[0])) {
        given[1] = given[0];
        given[0] = NULL;
    }
    if (given[1] != NULL && !is_array_type(given[1]))
        return PyErr_Format(PyExc_ValueError, "type must be a subtype of cgpuarray.ndarray, not %R",
                            given[1]);
    if (given[0] == Py_None)
        dtype = CG_FLOAT64;
    if (cg_py_parse_dtype(given[0], &dtype) < 0 ||
        cg_py_check(cg_view_as(&cg_py_borrow(self, &view)->layout, dtype)) < 0)
        return NULL;
    if (given[1] == NULL && cg_py_is_scalar(self))
        return cg_py_snapshot(&view);
    return cg_py_view_as_type(self, &view.layout,
                              given[1] ? (PyTypeObject *)given[1] : Py_TYPE(self));
}

static PyObject *
array_fill(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"fill", 1, 1, {"value"}};
    PyObject *value;
    cg_py_operand from;
    cg_status status;
    cg_array to;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, &value) < 0 ||
        cg_py_check_writeable(self, "assignment destination") < 0 ||
        cg_py_stored_operand_from(value, cg_py_layout(self)->dtype, &from) < 0)
        return NULL;
    if (from.owner != NULL && from.array.layout.ndim > 0)
        status = cg_fail(CG_ERR_VALUE, "fill() takes one value, not an array of shape %s",
                         cg_shape_text(from.array.layout.ndim, from.array.layout.shape).text);
    else
        status = cg_assign(cg_py_borrow(self, &to), &from.operand, NULL);
    value = cg_py_none(status);
    cg_py_operand_release(&from);
    return value;
}

/* The imaginary part of real numbers. */
static PyObject *
read_only_zeros(PyObject *self)
{
    const cg_operand zero = {.scalar = cg_scalar_int(0)};
    const cg_layout *like = cg_py_layout(self);
    cg_layout layout;
    cg_array zeros;
    PyObject *result;

    if (cg_py_check(cg_layout_like(&layout, like, like->dtype, CG_ORDER_A)) < 0)
        return NULL;
    result = keep_kind(cg_py_wrap(cg_copy(&zero, &layout, &zeros), &zeros), self);
    if (result != NULL)
        ((cg_ndarray *)result)->writeable = false;
    return result;
}

/* `imaginary` is the closure: any pointer, or NULL for the real part. */
static PyObject *
get_part(PyObject *self, void *imaginary)
{
    cg_array part;

    if (!cg_is_complex(cg_py_layout(self)->dtype))
        return imaginary ? read_only_zeros(self) : Py_NewRef(self);
    cg_view_part(&cg_py_borrow(self, &part)->layout, imaginary != NULL);
    return cg_py_is_scalar(self) ? cg_py_snapshot(&part) : cg_py_view(self, &part.layout);
}

static int
set_part(PyObject *self, PyObject *value, void *imaginary)
{
    cg_array part;

    if (value == NULL) {
        PyErr_SetString(PyExc_AttributeError, "cannot delete a part of an array");
        return -1;
    }
    if (imaginary && !cg_is_complex(cg_py_layout(self)->dtype)) {
        PyErr_SetString(PyExc_TypeError, "array does not have imaginary part to set");
        return -1;
    }
    if (cg_py_check_writeable(self, "assignment destination") < 0)
        return -1;
    cg_view_part(&cg_py_borrow(self, &part)->layout, imaginary != NULL);
    return cg_py_assign(&part, value);
}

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
            (wanted.order == CG_ORDER_A || has_order(layout, wanted.order))) {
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
    copy = cg_py_copy_as(object, wanted.dtype, wanted.order);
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

static PyMethodDef methods[] = {
    CG_PY_FAST("astype", array_astype,
               "astype($self, /, dtype, order='K', casting='unsafe', subok=True, copy=True)\n--\n\n"
               "Return a copy with another dtype. The cast fuses with whatever reads it."),
    CG_PY_FAST("copy", array_copy,
               "copy($self, /, order='C')\n--\n\nReturn a copy, on the same device."),
    CG_PY_FAST("view", array_view,
               "view($self, /, dtype=..., type=...)\n--\n\n"
               "Return a view of the same bytes, as any dtype."),
    CG_PY_FAST("fill", array_fill, "fill($self, /, value)\n--\n\nSet every element to one value."),
    {0},
};

static PyGetSetDef properties[] = {
    {"real", get_part, set_part, "A view of the real parts.", NULL},
    {"imag", get_part, set_part, "A view of the imaginary parts.", "imaginary"},
    {0},
};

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
cg_py_init_cast(PyObject *module)
{
    if (cg_py_add_methods(cg_py_array_type, methods) < 0 ||
        cg_py_add_properties(cg_py_array_type, properties) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
