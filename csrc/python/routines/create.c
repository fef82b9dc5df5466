/* New arrays: empty, zeros, ones, full, and their _like forms. */
#include "python/array/convert.h"

#include <inttypes.h>

#include "array/space.h"
#include "array/view.h"
#include "base/stats.h"
#include "expr/value.h"
#include "ops/create.h"
#include "python/args.h"
#include "python/dtype.h"
#include "python/runtime/placement.h"
#include "runtime/pool.h"

/* A deferred array allocates late, but one that can never fit is refused at its own line. */
static cg_status
check_fits(const cg_layout *layout)
{
    const int64_t bytes = cg_layout_bytes(layout);
    cg_device *device;

    CG_TRY(cg_device_current(&device));
    if ((size_t)bytes <= cg_pool_capacity(device))
        return CG_OK;
    return cg_fail(CG_ERR_MEMORY,
                   "cannot allocate %" PRId64 " bytes for shape %s and dtype %s: %s has %zu bytes, "
                   "with %" PRId64 " in use",
                   bytes, cg_shape_text(layout->ndim, layout->shape).text,
                   cg_dtypes[layout->dtype].name, device->label, cg_pool_capacity(device),
                   cg_stats.bytes_in_use);
}

/* Uninitialized if `value` is NULL. */
static PyObject *
filled(const cg_layout *layout, const cg_operand *value)
{
    cg_array array;

    if (cg_py_check(check_fits(layout)) < 0)
        return NULL;
    if (value == NULL) {
        const cg_status status = cg_empty(NULL, layout, &array);

        if (status == CG_OK)
            array.storage->value->is_untouched = true;
        return cg_py_wrap(status, &array);
    }
    if (cg_py_warn_cast(cg_py_typing(value).dtype, layout->dtype) < 0)
        return NULL;
    return cg_py_wrap(cg_copy(value, layout, &array), &array);
}

/* The layout of any array-like, with nothing uploaded. Only `dtype` need be one of ours. */
static int
prototype_layout(PyObject *object, cg_dtype dtype, cg_layout *layout)
{
    PyArrayObject *host;
    int result = cg_py_holds_device_array(object);

    if (result != 0) {
        PyObject *array = result < 0 ? NULL : cg_py_to_device(object, CG_NO_DTYPE, CG_ORDER_K);

        if (array == NULL)
            return -1;
        cg_layout_copy(layout, cg_py_layout(array));
        Py_DECREF(array);
        return 0;
    }
    if ((host = (PyArrayObject *)PyArray_FROM_O(object)) == NULL)
        return -1;
    if (cg_py_dtype_of(PyArray_DESCR(host), &dtype) < 0 && dtype != CG_NO_DTYPE)
        PyErr_Clear();
    result = dtype == CG_NO_DTYPE ? -1 : cg_py_numpy_layout(host, dtype, layout);
    Py_DECREF(host);
    return result;
}

static cg_status
layout_with_shape(cg_layout *layout, const cg_layout *like, cg_dtype dtype, cg_order order,
                  const cg_py_shape *shape)
{
    int axes[CG_MAX_DIMS];

    if (order == CG_ORDER_K && shape->ndim == like->ndim && !cg_layout_is_c(like)) {
        cg_sort_axes(like->ndim, like->strides, axes);
        return cg_layout_dense(layout, dtype, shape->ndim, shape->lengths, axes);
    }
    return cg_layout_ordered(layout, dtype, shape->ndim, shape->lengths,
                             cg_order_settle(like, order) == CG_ORDER_F);
}

/* `given` holds dtype, order, subok and shape. */
static PyObject *
filled_like(PyObject *prototype, PyObject *const *given, const cg_operand *value)
{
    cg_dtype dtype = CG_NO_DTYPE;
    cg_order order = CG_ORDER_K;
    cg_layout like, layout;
    cg_py_shape shape;
    bool subok = true;

    if (cg_py_parse_dtype(given[0], &dtype) < 0 ||
        cg_py_parse_order(given[1], "CFAK", &order) < 0 || cg_py_parse_flag(given[2], &subok) < 0 ||
        (cg_py_given(given[3]) && cg_py_parse_shape(given[3], &shape) < 0) ||
        prototype_layout(prototype, dtype, &like) < 0)
        return NULL;
    if (dtype == CG_NO_DTYPE)
        dtype = like.dtype;
    if (cg_py_check(cg_py_given(given[3]) ? layout_with_shape(&layout, &like, dtype, order, &shape)
                                          : cg_layout_like(&layout, &like, dtype, order)) < 0)
        return NULL;
    return cg_py_keep_type(filled(&layout, value), subok ? prototype : Py_None);
}

/* `given` starts with the prototype, whose device is the default. */
static PyObject *
make_like(PyObject *named, cg_py_maker *make, PyObject *const *given)
{
    cg_device *device;

    if (cg_py_parse_placement(named, cg_py_is_array(given[0]) ? given[0] : NULL, &device) < 0)
        return NULL;
    return cg_py_make_on(device, make, given);
}

static const cg_operand zero = {.scalar = {.type = {CG_INT64, true}, .held = 'i', .i = 0}};
static const cg_operand one = {.scalar = {.type = {CG_INT64, true}, .held = 'i', .i = 1}};

/* Columns: name, name of the prototype, value, what the array holds. */
#define CONSTANT_MAKERS(X)                              \
    X(empty, "prototype", NULL, "uninitialized memory") \
    X(zeros, "a", &zero, "zeros")                       \
    X(ones, "a", &one, "ones")

#define AS_FUNCTIONS(name, prototype, value, holds)                                          \
    static PyObject *make_##name(PyObject *const *given)                                     \
    {                                                                                        \
        cg_layout layout;                                                                    \
                                                                                             \
        if (cg_py_parse_layout(given[0], given[1], given[2], CG_FLOAT64, &layout) < 0)       \
            return NULL;                                                                     \
        return filled(&layout, value);                                                       \
    }                                                                                        \
                                                                                             \
    static PyObject *name(CG_PY_PARAMETERS)                                                  \
    {                                                                                        \
        static const cg_py_signature signature = {                                           \
            #name, 1, 3, {"shape", "dtype", "order", "device", "like"}};                     \
        PyObject *given[5];                                                                  \
        cg_device *device;                                                                   \
                                                                                             \
        if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||                \
            cg_py_parse_placement(given[3], given[4], &device) < 0)                          \
            return NULL;                                                                     \
        return cg_py_make_on(device, make_##name, given);                                    \
    }                                                                                        \
                                                                                             \
    static PyObject *make_##name##_like(PyObject *const *given)                              \
    {                                                                                        \
        return filled_like(given[0], given + 1, value);                                      \
    }                                                                                        \
                                                                                             \
    static PyObject *name##_like(CG_PY_PARAMETERS)                                           \
    {                                                                                        \
        static const cg_py_signature signature = {                                           \
            #name "_like", 1, 5, {prototype, "dtype", "order", "subok", "shape", "device"}}; \
        PyObject *given[6];                                                                  \
                                                                                             \
        if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0)                  \
            return NULL;                                                                     \
        return make_like(given[5], make_##name##_like, given);                               \
    }
CONSTANT_MAKERS(AS_FUNCTIONS)

static PyObject *
make_full(PyObject *const *given)
{
    PyObject *result = NULL;
    cg_dtype dtype = CG_NO_DTYPE;
    cg_py_operand value;
    cg_layout layout;

    if (cg_py_operand_from(given[1], CG_NO_DTYPE, &value) < 0)
        return NULL;
    if ((cg_py_given(given[2]) || cg_py_natural_dtype(&value.operand, &dtype) == 0) &&
        cg_py_parse_layout(given[0], given[2], given[3], dtype, &layout) == 0)
        result = filled(&layout, &value.operand);
    cg_py_operand_release(&value);
    return result;
}

static PyObject *
full(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {
        "full", 2, 4, {"shape", "fill_value", "dtype", "order", "device", "like"}};
    PyObject *given[6];
    cg_device *device;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        cg_py_parse_placement(given[4], given[5], &device) < 0)
        return NULL;
    return cg_py_make_on(device, make_full, given);
}

static PyObject *
make_full_like(PyObject *const *given)
{
    PyObject *result;
    cg_py_operand value;

    if (cg_py_operand_from(given[1], CG_NO_DTYPE, &value) < 0)
        return NULL;
    result = filled_like(given[0], given + 2, &value.operand);
    cg_py_operand_release(&value);
    return result;
}

static PyObject *
full_like(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {
        "full_like", 2, 6, {"a", "fill_value", "dtype", "order", "subok", "shape", "device"}};
    PyObject *given[7];

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0)
        return NULL;
    return make_like(given[6], make_full_like, given);
}

static PyObject *
iota(PyObject *self CG_PY_UNUSED, PyObject *object)
{
    const int64_t count = PyNumber_AsSsize_t(object, NULL); /* The greatest is too big too. */
    cg_array array;

    if (count == -1 && PyErr_Occurred())
        return NULL;
    return cg_py_wrap(cg_iota(count, &array), &array);
}

#define NEW_PARAMETERS "dtype=None, order='C', *, device=None, like=None)\n--\n\n"
#define LIKE_PARAMETERS "dtype=None, order='K', subok=True, shape=None, *, device=None)\n--\n\n"
#define AS_ROWS(name, prototype, value, holds)                                                   \
    CG_PY_FAST(#name, name, #name "(shape, " NEW_PARAMETERS "Return a new array of " holds "."), \
        CG_PY_FAST(#name "_like", name##_like,                                                   \
                   #name "_like(" prototype ", " LIKE_PARAMETERS "Return a new array of " holds  \
                         ", with the shape, dtype and layout of another."),

static PyMethodDef functions[] = {
    CG_PY_FAST("full", full,
               "full(shape, fill_value, " NEW_PARAMETERS "Return a new array filled with a value."),
    CG_PY_FAST("full_like", full_like,
               "full_like(a, fill_value, " LIKE_PARAMETERS
               "Return a new array filled with a value, with the shape, dtype and layout of "
               "another."),
    {"_iota", iota, METH_O, "Return the int64 numbers from 0 to count - 1, deferred."},
    CONSTANT_MAKERS(AS_ROWS){0},
};

int
cg_py_init_create(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
