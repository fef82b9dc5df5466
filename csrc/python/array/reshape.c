/* Views with another shape or order of dimensions. */
#include "python/array/convert.h"

#include "array/view.h"
#include "python/args.h"

static PyObject *
array_reshape(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"reshape", 0, 0, {"order", "copy"}};
    cg_py_copy copy = CG_COPY_IF_NEEDED;
    cg_order order = CG_ORDER_C;
    PyObject *given[2], *result;
    cg_py_shape shape;
    cg_array view;
    cg_layout *layout = &view.layout;

    if (nargs == 0)
        return PyErr_Format(PyExc_TypeError, "reshape() needs a shape");
    if (cg_py_parse(&signature, NULL, args + nargs, 0, kwnames, given) < 0 ||
        cg_py_parse_order(given[0], "CFA", &order) < 0 || cg_py_parse_copy(given[1], &copy) < 0 ||
        cg_py_parse_spread_shape(args, nargs, &shape) < 0)
        return NULL;
    cg_py_borrow(self, &view);
    order = cg_order_settle(layout, order);
    if (cg_py_check(cg_shape_complete(shape.ndim, shape.lengths, cg_layout_size(layout),
                                      layout->dtype)) < 0)
        return NULL;
    if (copy != CG_COPY_ALWAYS &&
        cg_view_reshape(layout, shape.ndim, shape.lengths, order == CG_ORDER_F))
        return cg_py_view(self, layout);
    if (copy == CG_COPY_NEVER)
        return PyErr_Format(PyExc_ValueError, "Unable to avoid creating a copy while reshaping.");
    if ((result = cg_py_copy_as(self, layout->dtype, order)) == NULL)
        return NULL;
    cg_py_borrow(result, &view);
    cg_view_reshape(layout, shape.ndim, shape.lengths, order == CG_ORDER_F);
    Py_SETREF(result, cg_py_view_as_type(result, layout, Py_TYPE(self)));
    return result;
}

/* `name` is "ravel", which gives a view where it can, or "flatten". */
static PyObject *
flat(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames, const char *name)
{
    const cg_py_signature signature = {name, 0, 1, {"order"}};
    cg_order order = CG_ORDER_C;
    cg_array from, copy;
    cg_layout *layout = &from.layout, dense;
    int axes[CG_MAX_DIMS];
    cg_status status;
    PyObject *given;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, &given) < 0 ||
        cg_py_parse_order(given, "CFAK", &order) < 0)
        return NULL;
    cg_py_borrow(self, &from);
    if (order == CG_ORDER_K) {
        cg_order_axes(layout->ndim, layout->shape, &(const int64_t *){layout->strides}, 1, axes);
        status = cg_layout_dense(&dense, layout->dtype, layout->ndim, layout->shape, axes);
    } else {
        status = cg_layout_like(&dense, layout, layout->dtype, cg_order_settle(layout, order));
    }
    if (status == CG_OK && name[0] == 'r' && cg_layout_steps_alike(layout, &dense)) {
        cg_view_flat(layout);
        return cg_py_view(self, layout);
    }
    if (status == CG_OK)
        status = cg_copy(&(cg_operand){.array = &from}, &dense, &copy);
    if (status == CG_OK)
        cg_view_flat(&copy.layout);
    return cg_py_keep_type(cg_py_wrap(status, &copy), self);
}

static PyObject *
array_ravel(CG_PY_PARAMETERS)
{
    return flat(self, args, nargs, kwnames, "ravel");
}

static PyObject *
array_flatten(CG_PY_PARAMETERS)
{
    return flat(self, args, nargs, kwnames, "flatten");
}

static PyObject *
get_transpose(PyObject *self, void *closure CG_PY_UNUSED)
{
    cg_array view;

    if (cg_py_is_scalar(self))
        return Py_NewRef(self);
    cg_view_transpose(&cg_py_borrow(self, &view)->layout, NULL);
    return cg_py_view(self, &view.layout);
}

static PyObject *
get_matrix_transpose(PyObject *self, void *closure CG_PY_UNUSED)
{
    cg_array view;
    const int ndim = cg_py_borrow(self, &view)->layout.ndim;

    if (ndim < 2)
        return PyErr_Format(PyExc_ValueError, "matrix transpose with ndim < 2 is undefined");
    cg_view_swap(&view.layout, ndim - 2, ndim - 1);
    return cg_py_view(self, &view.layout);
}

static PyObject *
array_transpose(PyObject *self, PyObject *const *args, Py_ssize_t nargs)
{
    int axes[CG_MAX_DIMS];
    uint32_t seen = 0;
    cg_py_shape given;
    cg_array view;

    if (nargs == 0 || (nargs == 1 && args[0] == Py_None))
        return get_transpose(self, NULL);
    if (cg_py_parse_spread_shape(args, nargs, &given) < 0)
        return NULL;
    if (given.ndim != cg_py_borrow(self, &view)->layout.ndim)
        return PyErr_Format(PyExc_ValueError, "axes don't match array: %s for %d dimensions",
                            cg_shape_text(given.ndim, given.lengths).text, view.layout.ndim);
    for (int d = 0; d < given.ndim; d++) {
        if (cg_py_check_axis(given.lengths[d], given.ndim, &axes[d]) < 0)
            return NULL;
        if (seen >> axes[d] & 1)
            return PyErr_Format(PyExc_ValueError, "repeated axis in transpose: %s",
                                cg_shape_text(given.ndim, given.lengths).text);
        seen |= UINT32_C(1) << axes[d];
    }
    cg_view_transpose(&view.layout, axes);
    return cg_py_view(self, &view.layout);
}

static PyObject *
array_swapaxes(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"swapaxes", 2, 2, {"axis1", "axis2"}};
    cg_array view;
    const int ndim = cg_py_borrow(self, &view)->layout.ndim;
    PyObject *given[2];
    int a, b;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        cg_py_parse_axis(given[0], ndim, &a) < 0 || cg_py_parse_axis(given[1], ndim, &b) < 0)
        return NULL;
    cg_view_swap(&view.layout, a, b);
    return cg_py_view(self, &view.layout);
}

static PyObject *
array_squeeze(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"squeeze", 0, 1, {"axis"}};
    cg_array view;
    cg_layout *layout = &cg_py_borrow(self, &view)->layout;
    uint32_t axes;
    PyObject *given;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, &given) < 0 ||
        cg_py_parse_reduced_axes(given, layout->ndim, &axes) < 0)
        return NULL;
    for (int d = 0; !cg_py_given(given) && d < layout->ndim; d++) {
        if (layout->shape[d] != 1)
            axes &= ~(UINT32_C(1) << d);
    }
    if (axes == 0)
        return Py_NewRef(self);
    return cg_py_check(cg_view_squeeze(layout, axes)) < 0 ? NULL : cg_py_view(self, layout);
}

/* Releases `parent`, whose layout a function that returned `status` has changed. */
static PyObject *
restricted_view(cg_status status, cg_py_operand *parent, bool subok, bool writeable)
{
    PyTypeObject *type = subok ? cg_py_view_type(parent->owner) : cg_py_array_type;
    PyObject *view = status == CG_OK
                         ? cg_py_view_as_type(parent->owner, &parent->array.layout, type)
                         : cg_py_raise(status);

    if (view != NULL)
        ((cg_ndarray *)view)->writeable &= writeable;
    cg_py_operand_release(parent);
    return view;
}

static PyObject *
broadcast_to(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"broadcast_to", 2, 3, {"array", "shape", "subok"}};
    bool subok = false;
    cg_py_operand from;
    cg_py_shape shape;
    PyObject *given[3];

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        cg_py_parse_shape(given[1], &shape) < 0 || cg_py_parse_flag(given[2], &subok) < 0 ||
        cg_py_array_operand_from(given[0], &from) < 0)
        return NULL;
    return restricted_view(cg_view_broadcast(&from.array.layout, shape.ndim, shape.lengths), &from,
                           subok, false);
}

static PyObject *
as_strided(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *object, *lengths, *steps;
    cg_py_shape shape, strides;
    cg_py_operand from;
    long long offset;
    int writeable;

    if (!PyArg_ParseTuple(args, "OOOLp:_as_strided", &object, &lengths, &steps, &offset,
                          &writeable) ||
        cg_py_parse_shape(lengths, &shape) < 0 || cg_py_parse_shape(steps, &strides) < 0)
        return NULL;
    if (shape.ndim != strides.ndim)
        return PyErr_Format(PyExc_ValueError, "shape %R and strides %R differ in length", lengths,
                            steps);
    if (cg_py_array_operand_from(object, &from) < 0)
        return NULL;
    /* A view of a scalar is a view of its copy, so the copy's storage sets the bounds. */
    if (cg_py_is_scalar(from.owner)) {
        Py_SETREF(from.owner, cg_py_view(from.owner, &from.array.layout));
        if (from.owner == NULL)
            return NULL;
        cg_py_borrow(from.owner, &from.array);
    }
    return restricted_view(cg_view_strided(&from.array.layout, shape.ndim, shape.lengths,
                                           strides.lengths, offset, from.array.storage->bytes),
                           &from, false, writeable);
}

static PyMethodDef methods[] = {
    CG_PY_FAST("reshape", array_reshape,
               "reshape($self, /, *shape, order='C', copy=None)\n--\n\n"
               "Return the elements in another shape: a view if the strides allow, else a copy."),
    CG_PY_FAST("ravel", array_ravel,
               "ravel($self, /, order='C')\n--\n\n"
               "Return the elements in one dimension: a view if they are contiguous."),
    CG_PY_FAST("flatten", array_flatten,
               "flatten($self, /, order='C')\n--\n\nReturn a copy with one dimension."),
    {"transpose", (PyCFunction)(void (*)(void))array_transpose, METH_FASTCALL,
     "transpose($self, /, *axes)\n--\n\nReturn a view with the axes permuted, or reversed."},
    CG_PY_FAST("swapaxes", array_swapaxes,
               "swapaxes($self, /, axis1, axis2)\n--\n\nReturn a view with two axes exchanged."),
    CG_PY_FAST("squeeze", array_squeeze,
               "squeeze($self, /, axis=None)\n--\n\nReturn a view without axes of length one."),
    {0},
};

static PyGetSetDef properties[] = {
    {"T", get_transpose, NULL, "A view with the axes reversed.", NULL},
    {"mT", get_matrix_transpose, NULL, "A view with the last two axes exchanged.", NULL},
    {0},
};

static PyMethodDef functions[] = {
    CG_PY_FAST("broadcast_to", broadcast_to,
               "broadcast_to(array, shape, subok=False)\n--\n\n"
               "Return a read-only view of an array, broadcast to a shape."),
    {"_as_strided", as_strided, METH_VARARGS, "Return any view that stays inside the storage."},
    {0},
};

int
cg_py_init_reshape(PyObject *module)
{
    if (cg_py_add_methods(cg_py_array_type, methods) < 0 ||
        cg_py_add_properties(cg_py_array_type, properties) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
