#include "python/array/convert.h"

#include "array/view.h"
#include "exec/fuse.h"
#include "ops/host.h"
#include "python/args.h"
#include "python/array/traps.h"
#include "python/dtype.h"
#include "python/hooks.h"

int
cg_py_foreign_array(PyObject *object, PyObject **array)
{
    if (PyLong_Check(object) || PyList_Check(object) || PyTuple_Check(object) ||
        PyFloat_Check(object) || PyComplex_Check(object) || PyArray_Check(object) ||
        cg_py_is_array(object) || PyArray_IsScalar(object, Generic))
        return 0;
    if ((*array = cg_py_hook_foreign(object)) == NULL)
        return -1;
    if (cg_py_is_array(*array))
        return 1;
    Py_CLEAR(*array);
    return 0;
}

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

PyObject *
cg_py_trapped_cast(PyObject *array, cg_dtype dtype, cg_order order)
{
    PyObject *copy = cg_py_copy_as(array, dtype, order);

    return dtype == cg_py_layout(array)->dtype ? copy : cg_py_trap(copy, "cast", &array, 1, NULL);
}

static bool
offers_array(PyObject *object)
{
    return PyObject_CheckBuffer(object) || PyObject_HasAttrString(object, "__array__") ||
           PyObject_HasAttrString(object, "__array_interface__") ||
           PyObject_HasAttrString(object, "__cuda_array_interface__");
}

bool
cg_py_is_array_like(PyObject *object)
{
    if (PyUnicode_Check(object) || PyBytes_Check(object))
        return false;
    return PyLong_Check(object) || PyFloat_Check(object) || PyComplex_Check(object) ||
           PySequence_Check(object) || PyArray_IsScalar(object, Generic) || offers_array(object);
}

/* Whether NumPy would read `object` item by item, and an item could be an array. */
static bool
is_container(PyObject *object)
{
    if (PyList_Check(object) || PyTuple_Check(object))
        return true;
    if (!PySequence_Check(object) || PyUnicode_Check(object) || PyRange_Check(object) ||
        offers_array(object))
        return false;
    if (PySequence_Size(object) >= 0)
        return true;
    PyErr_Clear();
    return false;
}

/* Masked elements count as data, as they do for np.asarray. */
int
cg_py_warn_of_mask(PyObject *object)
{
    if (PyArray_CheckExact(object) || !PyArray_Check(object))
        return 0;
    PyObject *none = cg_py_hook_warn_of_mask(object);
    Py_XDECREF(none);
    return none ? 0 : -1;
}

static int
holds_device_array(PyObject *object, int depth)
{
    PyObject *items, *shared = NULL;
    int found = cg_py_is_array(object) ? 1 : cg_py_foreign_array(object, &shared);

    Py_XDECREF(shared);
    if (found != 0 || !is_container(object))
        return found;
    if (cg_py_check_ndim(depth + 1) < 0 ||
        (items = PySequence_Fast(object, "not iterable")) == NULL)
        return -1;
    for (Py_ssize_t i = 0; found == 0 && i < PySequence_Fast_GET_SIZE(items); i++) {
        PyObject *item = PySequence_Fast_GET_ITEM(items, i);

        if (PyFloat_CheckExact(item) || PyLong_CheckExact(item))
            continue;
        /* Reading an item may run code that changes the list. */
        Py_INCREF(item);
        found = cg_py_warn_of_mask(item) < 0 ? -1 : holds_device_array(item, depth + 1);
        Py_DECREF(item);
    }
    Py_DECREF(items);
    return found;
}

int
cg_py_holds_device_array(PyObject *object)
{
    return holds_device_array(object, 0);
}

static PyObject *
stack(PyObject *sequence, cg_dtype dtype, cg_order order)
{
    PyObject *descr = dtype == CG_NO_DTYPE ? Py_None : (PyObject *)cg_py_descr(dtype);
    PyObject *array = descr ? cg_py_hook_stack(sequence, descr) : NULL;

    if (array != NULL && cg_py_check_writeable(array, "a stacked sequence") < 0)
        Py_CLEAR(array);
    if (array != NULL && order == CG_ORDER_F)
        Py_SETREF(array, cg_py_copy_as(array, cg_py_layout(array)->dtype, order));
    return array;
}

/* A NumPy array with a dtype of ours, in native byte order. It is `wanted`, unless that is absent
 * or bfloat16: NumPy's conversion to that rounds twice, so it is left to the device. */
static PyArrayObject *
to_numpy(PyObject *object, cg_dtype wanted, cg_dtype *dtype)
{
    PyArray_Descr *descr = NULL;
    PyObject *host;

    if (cg_py_warn_of_mask(object) < 0)
        return NULL;
    if (wanted != CG_NO_DTYPE && wanted != CG_BFLOAT16) {
        if ((descr = cg_py_descr(wanted)) == NULL)
            return NULL;
        Py_INCREF(descr);
    }
    host = PyArray_FromAny(object, descr, 0, 0, NPY_ARRAY_FORCECAST | NPY_ARRAY_ENSUREARRAY, NULL);
    if (host != NULL && cg_py_dtype_of(PyArray_DESCR((PyArrayObject *)host), dtype) < 0)
        Py_CLEAR(host);
    if (host != NULL && !PyArray_ISNOTSWAPPED((PyArrayObject *)host)) {
        descr = PyArray_DescrNewByteorder(PyArray_DESCR((PyArrayObject *)host), NPY_NATIVE);
        Py_SETREF(host, descr ? PyArray_FromArray((PyArrayObject *)host, descr, 0) : NULL);
    }
    return (PyArrayObject *)host;
}

static PyObject *
upload(PyArrayObject *host, cg_dtype dtype, cg_order order)
{
    cg_layout given, dense;
    PyArrayObject *packed;
    PyObject *result;
    cg_array array;

    if (cg_py_numpy_layout(host, dtype, &given) < 0 ||
        cg_py_check(cg_layout_like(&dense, &given, dtype, order)) < 0)
        return NULL;
    if (cg_layout_steps_alike(&given, &dense))
        return cg_py_wrap(cg_from_host(&dense, PyArray_DATA(host), &array), &array);
    packed = cg_py_numpy_new(&dense, NULL);
    result = packed && PyArray_CopyInto(packed, host) == 0
                 ? cg_py_wrap(cg_from_host(&dense, PyArray_DATA(packed), &array), &array)
                 : NULL;
    Py_XDECREF(packed);
    return result;
}

/* 1, filling in *scalar, for one of NumPy's own numbers; 0 for anything else. */
static int
numpy_scalar(PyObject *object, cg_scalar *scalar)
{
    PyArray_Descr *descr;
    cg_dtype dtype;
    cg_bits bits;
    int result = 0;

    if (!PyArray_IsScalar(object, Number) || (descr = PyArray_DescrFromScalar(object)) == NULL)
        return PyErr_Occurred() ? -1 : 0;
    if (PyTypeNum_ISNUMBER(descr->type_num))
        result = cg_py_dtype_of(descr, &dtype) < 0 ? -1 : 1;
    Py_DECREF(descr);
    if (result > 0) {
        PyArray_ScalarAsCtype(object, &bits);
        *scalar = cg_scalar_unpack(dtype, &bits);
    }
    return result;
}

/* Steals `array`, which may be NULL. */
static inline int
hold(PyObject *array, cg_py_operand *operand)
{
    operand->owner = array;
    operand->operand.array = array ? cg_py_borrow(array, &operand->array) : NULL;
    return array ? 0 : -1;
}

static int
host_operand(PyObject *object, cg_dtype wanted, cg_order order, cg_py_operand *operand)
{
    PyArrayObject *host;
    PyObject *shared;
    cg_dtype dtype;
    int found;

    operand->owner = NULL;
    operand->operand.array = NULL;
    if ((found = cg_py_python_scalar(object, &operand->operand.scalar)) != 0 ||
        (found = numpy_scalar(object, &operand->operand.scalar)) != 0)
        return found < 0 ? -1 : 0;
    if ((found = cg_py_foreign_array(object, &shared)) != 0)
        return found < 0 ? -1 : hold(shared, operand);
    if ((found = cg_py_holds_device_array(object)) != 0)
        return found < 0 ? -1 : hold(stack(object, wanted, order), operand);
    if ((host = to_numpy(object, wanted, &dtype)) == NULL)
        return -1;
    if (PyArray_NDIM(host) == 0)
        operand->operand.scalar = cg_scalar_unpack(dtype, PyArray_DATA(host));
    else
        found = hold(upload(host, dtype, order), operand);
    Py_DECREF(host);
    return found;
}

int
cg_py_operand_from(PyObject *object, cg_dtype dtype, cg_py_operand *operand)
{
    if (cg_py_is_array(object))
        return hold(Py_NewRef(object), operand);
    return host_operand(object, dtype, CG_ORDER_K, operand);
}

/* NumPy stores a Python number through int() or float(), with their errors. */
static int
check_stored(cg_operand *operand, cg_dtype dtype)
{
    const cg_typing type = cg_py_typing(operand);
    PyObject *integer;
    int result;

    if (!type.weak)
        return cg_py_warn_cast(type.dtype, dtype);
    if (cg_is_complex(type.dtype) && !cg_is_complex(dtype) && dtype != CG_BOOL) {
        PyErr_Format(PyExc_TypeError, "cannot convert a complex number to %s",
                     cg_dtypes[dtype].name);
        return -1;
    }
    if (type.dtype != CG_FLOAT64 || !cg_is_integer(dtype))
        return 0;
    integer = PyLong_FromDouble(operand->scalar.re);
    result = integer ? cg_py_integer_scalar(integer, &operand->scalar) : -1;
    Py_XDECREF(integer);
    return result < 0 ? -1 : 0;
}

int
cg_py_stored_operand_from(PyObject *object, cg_dtype dtype, cg_py_operand *operand)
{
    const bool casts = cg_py_is_array(object) && cg_py_layout(object)->dtype != dtype;
    const int trapping = casts ? cg_py_is_trapping() : 0;

    if (trapping != 0)
        return hold(trapping > 0 ? cg_py_trapped_cast(object, dtype, CG_ORDER_K) : NULL, operand);
    if (cg_py_operand_from(object, dtype, operand) < 0)
        return -1;
    if (check_stored(&operand->operand, dtype) == 0)
        return 0;
    cg_py_operand_release(operand);
    return -1;
}

int
cg_py_natural_dtype(const cg_operand *operand, cg_dtype *dtype)
{
    const cg_typing type = cg_py_typing(operand);

    *dtype = type.dtype;
    if (!type.weak || type.dtype != CG_INT64 || operand->scalar.held == 'i')
        return 0;
    *dtype = CG_UINT64;
    if (operand->scalar.held == 'u')
        return 0;
    PyErr_SetString(PyExc_OverflowError,
                    "Python integer too large for 64 bits; give a floating dtype");
    return -1;
}

/* Evaluates at once, so that the wider upload is freed. Steals `array`. */
static PyObject *
narrow(PyObject *array, cg_dtype dtype)
{
    Py_SETREF(array, cg_py_copy_as(array, dtype, CG_ORDER_K));
    if (array != NULL && cg_py_check(cg_fuse_evaluate(((cg_ndarray *)array)->array.storage)) < 0)
        Py_CLEAR(array);
    return array;
}

PyObject *
cg_py_to_device(PyObject *object, cg_dtype dtype, cg_order order)
{
    cg_py_operand value;
    cg_layout layout = {.dtype = dtype};
    cg_array array;

    if (cg_py_is_array(object))
        return Py_NewRef(object);
    if (host_operand(object, dtype, order, &value) < 0)
        return NULL;
    if (value.owner != NULL) {
        const bool fits = dtype == CG_NO_DTYPE || dtype == value.array.layout.dtype;

        return fits ? value.owner : narrow(value.owner, dtype);
    }
    if ((dtype == CG_NO_DTYPE ? cg_py_natural_dtype(&value.operand, &layout.dtype)
                              : check_stored(&value.operand, dtype)) < 0)
        return NULL;
    return cg_py_wrap(cg_copy(&value.operand, &layout, &array), &array);
}

int
cg_py_array_operand_from(PyObject *object, cg_py_operand *operand)
{
    return hold(cg_py_to_device(object, CG_NO_DTYPE, CG_ORDER_K), operand);
}

int
cg_py_mask_from(PyObject *object, cg_py_operand *mask)
{
    mask->owner = NULL;
    mask->operand.array = NULL;
    if (object == NULL || object == Py_True)
        return 0;
    /* As in NumPy, arrays must hold bools already, and anything else is converted. */
    if (hold(cg_py_to_device(object, PyArray_Check(object) ? CG_NO_DTYPE : CG_BOOL, CG_ORDER_K),
             mask) < 0)
        return -1;
    if (cg_py_check_cast("'where'", mask->array.layout.dtype, CG_BOOL, CG_CAST_SAFE) == 0)
        return 0;
    cg_py_operand_release(mask);
    return -1;
}

int
cg_py_assign(const cg_array *to, PyObject *value)
{
    cg_py_operand from;
    int result;

    if (cg_py_stored_operand_from(value, to->layout.dtype, &from) < 0)
        return -1;
    result = cg_py_check(cg_assign(to, &from.operand, NULL));
    cg_py_operand_release(&from);
    return result;
}

static int
store_result(PyObject *result, PyObject *out, const char *function, cg_casting casting)
{
    const cg_layout *from = cg_py_layout(result);
    cg_array to;

    if (cg_py_check_writeable(out, "output array") < 0)
        return -1;
    cg_py_borrow(out, &to);
    if (!cg_layout_has_shape(&to.layout, from->ndim, from->shape)) {
        PyErr_Format(PyExc_ValueError, "%s: the output array has shape %s, but the result has %s",
                     function, cg_shape_text(to.layout.ndim, to.layout.shape).text,
                     cg_shape_text(from->ndim, from->shape).text);
        return -1;
    }
    if (cg_py_check_cast("the result", from->dtype, to.layout.dtype, casting) < 0)
        return -1;
    return cg_py_assign(&to, result);
}

PyObject *
cg_py_deliver(PyObject *result, PyObject *out, const char *function, cg_casting casting)
{
    if (result != NULL)
        Py_SETREF(result, store_result(result, out, function, casting) < 0 ? NULL : Py_NewRef(out));
    return result;
}
