/* The attributes and flags of an ndarray. */
#include "python/array/ndarray.h"

#include "array/view.h"
#include "ops/foreign.h"
#include "python/args.h"
#include "python/dtype.h"
#include "python/hooks.h"

static PyObject *
get_shape(PyObject *self, void *closure CG_PY_UNUSED)
{
    return cg_py_tuple_of(cg_py_layout(self)->ndim, cg_py_layout(self)->shape);
}

static int
set_shape(PyObject *self, PyObject *value, void *closure CG_PY_UNUSED)
{
    const cg_layout *layout = cg_py_layout(self);
    cg_py_shape shape;

    if (value == NULL || cg_py_is_scalar(self)) {
        PyErr_SetString(PyExc_AttributeError, value ? "cannot change a scalar's shape"
                                                    : "cannot delete an array's shape");
        return -1;
    }
    if (cg_py_parse_shape(value, &shape) < 0 ||
        cg_py_check(cg_shape_complete(shape.ndim, shape.lengths, cg_layout_size(layout),
                                      layout->dtype)) < 0)
        return -1;
    if (cg_view_reshape(cg_py_changing_layout(self), shape.ndim, shape.lengths, false))
        return 0;
    PyErr_Format(PyExc_AttributeError,
                 "Incompatible shape for in-place modification: %R; reshape() makes a copy", value);
    return -1;
}

static PyObject *
get_strides(PyObject *self, void *closure CG_PY_UNUSED)
{
    return cg_py_tuple_of(cg_py_layout(self)->ndim, cg_py_layout(self)->strides);
}

static PyObject *
get_dtype(PyObject *self, void *closure CG_PY_UNUSED)
{
    return Py_XNewRef((PyObject *)cg_py_descr(cg_py_layout(self)->dtype));
}

static PyObject *
get_ndim(PyObject *self, void *closure CG_PY_UNUSED)
{
    return PyLong_FromLong(cg_py_layout(self)->ndim);
}

static PyObject *
get_size(PyObject *self, void *closure CG_PY_UNUSED)
{
    return PyLong_FromLongLong(cg_layout_size(cg_py_layout(self)));
}

static PyObject *
get_itemsize(PyObject *self, void *closure CG_PY_UNUSED)
{
    return PyLong_FromLong(cg_itemsize(cg_py_layout(self)->dtype));
}

static PyObject *
get_nbytes(PyObject *self, void *closure CG_PY_UNUSED)
{
    return PyLong_FromLongLong(cg_layout_bytes(cg_py_layout(self)));
}

static PyObject *
get_base(PyObject *self, void *closure CG_PY_UNUSED)
{
    PyObject *base = ((cg_ndarray *)self)->base;

    return Py_NewRef(base ? base : Py_None);
}

static PyObject *
get_flags(PyObject *self, void *closure CG_PY_UNUSED)
{
    return cg_py_hook_flags(self);
}

static PyObject *
array_setflags(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"setflags", 0, 3, {"write", "align", "uic"}};
    cg_ndarray *array = (cg_ndarray *)self, *base = (cg_ndarray *)array->base;
    bool write = false, align = false, uic = false;
    PyObject *given[3];

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        cg_py_parse_flag(given[0], &write) < 0 || cg_py_parse_flag(given[1], &align) < 0 ||
        cg_py_parse_flag(given[2], &uic) < 0)
        return NULL;
    if (uic || (cg_py_given(given[1]) && align != cg_layout_is_aligned(&array->array.layout)))
        return PyErr_Format(PyExc_ValueError, "cannot change the %s flag",
                            uic ? "WRITEBACKIFCOPY" : "ALIGNED");
    if (write && (array->scalar || (base != NULL && !base->writeable) ||
                  cg_foreign_is_read_only(array->array.storage)))
        return PyErr_Format(PyExc_ValueError, "cannot set WRITEABLE flag to True of this array");
    if (cg_py_given(given[0]))
        array->writeable = write;
    Py_RETURN_NONE;
}

/* Borrowed. */
static cg_ndarray *
expect_array(PyObject *object)
{
    if (cg_py_is_array(object))
        return (cg_ndarray *)object;
    PyErr_Format(PyExc_TypeError, "expected a cgpuarray.ndarray, not %s", Py_TYPE(object)->tp_name);
    return NULL;
}

static PyObject *
flags(PyObject *module CG_PY_UNUSED, PyObject *object)
{
    const cg_ndarray *self = expect_array(object);

    if (self == NULL)
        return NULL;
    return Py_BuildValue("NNNNN", PyBool_FromLong(cg_layout_is_c(&self->array.layout)),
                         PyBool_FromLong(cg_layout_is_f(&self->array.layout)),
                         PyBool_FromLong(self->writeable), PyBool_FromLong(self->base == NULL),
                         PyBool_FromLong(cg_layout_is_aligned(&self->array.layout)));
}

static PyObject *
is_pending(PyObject *module CG_PY_UNUSED, PyObject *object)
{
    const cg_ndarray *self = expect_array(object);

    return self ? PyBool_FromLong(cg_storage_is_pending(self->array.storage)) : NULL;
}

static PyObject *
is_scalar(PyObject *module CG_PY_UNUSED, PyObject *object)
{
    return PyBool_FromLong(cg_py_is_array(object) && cg_py_is_scalar(object));
}

static PyObject *
as_scalar(PyObject *module CG_PY_UNUSED, PyObject *object)
{
    const cg_ndarray *self = expect_array(object);
    cg_array element;

    if (self == NULL)
        return NULL;
    if (self->scalar || self->array.layout.ndim > 0)
        return Py_NewRef(object);
    return cg_py_snapshot(cg_py_borrow(object, &element));
}

static PyGetSetDef properties[] = {
    {"shape", get_shape, set_shape, "The length of each dimension.", NULL},
    {"strides", get_strides, NULL, "The bytes to step along each dimension.", NULL},
    {"dtype", get_dtype, NULL, "The NumPy dtype of the elements.", NULL},
    {"ndim", get_ndim, NULL, "The number of dimensions.", NULL},
    {"size", get_size, NULL, "The number of elements.", NULL},
    {"itemsize", get_itemsize, NULL, "The bytes in one element.", NULL},
    {"nbytes", get_nbytes, NULL, "The bytes in all the elements.", NULL},
    {"base", get_base, NULL, "The array that this is a view of, or None.", NULL},
    {"flags", get_flags, NULL, "Facts about the memory layout, and whether it is writeable.", NULL},
    {0},
};

static PyMethodDef methods[] = {
    CG_PY_FAST("setflags", array_setflags,
               "setflags($self, /, write=None, align=None, uic=None)\n--\n\n"
               "Allow or forbid writes through this array."),
    {0},
};

static PyMethodDef functions[] = {
    {"_flags", flags, METH_O, "Return c_contiguous, f_contiguous, writeable, owndata, aligned."},
    {"_is_pending", is_pending, METH_O, "Tell whether the array has yet to be evaluated."},
    {"_is_scalar", is_scalar, METH_O, "Tell whether this is an array that stands for a scalar."},
    {"_as_scalar", as_scalar, METH_O, "Make a 0-d array stand for a scalar."},
    {0},
};

int
cg_py_init_attributes(PyObject *module)
{
    if (cg_py_add_methods(cg_py_array_type, methods) < 0 ||
        cg_py_add_properties(cg_py_array_type, properties) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
