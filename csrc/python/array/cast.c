/* The same elements under another dtype, or in other memory: astype, copy, view, real and imag. */
#include "python/array/convert.h"

#include "array/view.h"
#include "python/args.h"
#include "python/dtype.h"
#include "python/hooks.h"

/* Steals a new `result`, which may be NULL: the copy of a scalar is a scalar. */
static PyObject *
keep_kind(PyObject *result, PyObject *model)
{
    if (result == NULL || !cg_py_is_scalar(model))
        return cg_py_keep_type(result, model);
    cg_py_make_scalar(result);
    return result;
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
    subok |= cg_py_is_plain_array(self);
    if (!copy && subok && dtype == from && cg_layout_has_order(cg_py_layout(self), order))
        return Py_NewRef(self);
    result = (same_value ? cg_py_copy_as : cg_py_trapped_cast)(self, dtype, order);
    if (result != NULL && same_value && dtype != from && dtype != CG_BOOL)
        Py_SETREF(result, cg_py_hook_same_value(self, result));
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
    if (given[1] != NULL && ((PyTypeObject *)given[1])->tp_dealloc == cg_py_array_dealloc)
        given[1] = (PyObject *)cg_py_array_type; /* No view is a scalar. */
    if (given[0] == Py_None)
        dtype = CG_FLOAT64;
    if (cg_py_parse_dtype(given[0], &dtype) < 0 ||
        cg_py_check(cg_view_as(&cg_py_borrow(self, &view)->layout, dtype)) < 0)
        return NULL;
    if (given[1] == NULL && cg_py_is_scalar(self))
        return cg_py_snapshot(&view);
    return cg_py_view_as_type(self, &view.layout,
                              given[1] ? (PyTypeObject *)given[1] : cg_py_view_type(self));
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

int
cg_py_init_cast(PyObject *module CG_PY_UNUSED)
{
    if (cg_py_add_methods(cg_py_array_type, methods) < 0)
        return -1;
    return cg_py_add_properties(cg_py_array_type, properties);
}
