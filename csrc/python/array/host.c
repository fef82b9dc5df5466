/* From device arrays to NumPy's arrays and Python's numbers. All of these wait for the device. */
#include "python/array/convert.h"

#include "array/view.h"
#include "ops/host.h"
#include "python/args.h"
#include "python/array/host_copies.h"
#include "python/dtype.h"
#include "python/hooks.h"

/* The element at the layout's offset, as a Python number. Makes `element` 0-d. */
static PyObject *
read_element(cg_array *element)
{
    cg_layout dense;
    cg_scalar scalar;
    cg_bits bits;

    element->layout.ndim = 0;
    cg_layout_copy(&dense, &element->layout);
    dense.offset = 0;
    if (cg_py_check(cg_to_host(element, &dense, &bits)) < 0)
        return NULL;
    scalar = cg_scalar_unpack(dense.dtype, &bits);
    return cg_py_scalar_object(&scalar);
}

static PyObject *
read_first(PyObject *self)
{
    cg_array element;

    return read_element(cg_py_borrow(self, &element));
}

/* convert(self.item()), for a 0-d array. */
static PyObject *
convert_number(PyObject *self, unaryfunc convert)
{
    const cg_layout *layout = cg_py_layout(self);
    PyObject *number;

    if (layout->ndim > 0)
        return PyErr_Format(PyExc_TypeError,
                            "only 0-dimensional arrays can be converted to Python scalars, "
                            "not one of shape %s",
                            cg_shape_text(layout->ndim, layout->shape).text);
    if ((number = read_first(self)) != NULL)
        Py_SETREF(number, convert(number));
    return number;
}

static PyObject *
array_int(PyObject *self)
{
    return convert_number(self, PyNumber_Long);
}

static PyObject *
array_float(PyObject *self)
{
    return convert_number(self, PyNumber_Float);
}

static PyObject *
make_complex(PyObject *number)
{
    return PyObject_CallOneArg((PyObject *)&PyComplex_Type, number);
}

static PyObject *
array_complex(PyObject *self, PyObject *ignored CG_PY_UNUSED)
{
    return convert_number(self, make_complex);
}

static PyObject *
array_index(PyObject *self)
{
    if (cg_py_layout(self)->ndim > 0 || !cg_is_integer(cg_py_layout(self)->dtype))
        return PyErr_Format(PyExc_TypeError,
                            "only integer scalar arrays can be converted to a scalar index");
    return read_first(self);
}

static int
array_bool(PyObject *self)
{
    const int64_t size = cg_layout_size(cg_py_layout(self));
    PyObject *number;
    int truth;

    if (size != 1) {
        PyErr_SetString(PyExc_ValueError,
                        size == 0 ? "The truth value of an empty array is ambiguous. Use "
                                    "`array.size > 0` to check that an array is not empty."
                                  : "The truth value of an array with more than one element is "
                                    "ambiguous. Use a.any() or a.all()");
        return -1;
    }
    number = read_first(self);
    truth = number ? PyObject_IsTrue(number) : -1;
    Py_XDECREF(number);
    return truth;
}

static Py_hash_t
array_hash(PyObject *self)
{
    PyObject *number;
    Py_complex value;
    Py_hash_t hash;

    if (!cg_py_is_scalar(self))
        return PyObject_HashNotImplemented(self);
    if ((number = read_first(self)) == NULL)
        return -1;
    value = PyComplex_AsCComplex(number);
    /* Python hashes a NaN by its address, and `number` has a new one each time. */
    hash = isnan(value.real) || isnan(value.imag) ? PyBaseObject_Type.tp_hash(self)
                                                  : PyObject_Hash(number);
    Py_DECREF(number);
    return hash;
}

static PyObject *
array_format(PyObject *self, PyObject *spec)
{
    PyObject *number;

    if (!PyUnicode_Check(spec))
        return PyErr_Format(PyExc_TypeError, "format must be a string, not %R", spec);
    if (PyUnicode_GET_LENGTH(spec) == 0)
        return PyObject_Str(self);
    if (cg_py_layout(self)->ndim > 0)
        return PyErr_Format(PyExc_TypeError, "unsupported format string %R for an array", spec);
    if ((number = read_first(self)) != NULL)
        Py_SETREF(number, PyObject_Format(number, spec));
    return number;
}

static PyObject *
array_round(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"__round__", 0, 1, {"ndigits"}};
    const cg_layout *layout = cg_py_layout(self);
    PyObject *digits, *number;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, &digits) < 0)
        return NULL;
    if (layout->ndim > 0 || cg_is_complex(layout->dtype) || layout->dtype == CG_BOOL)
        return PyErr_Format(PyExc_TypeError, "round() takes a real 0-d array, not %s of shape %s",
                            cg_dtypes[layout->dtype].name,
                            cg_shape_text(layout->ndim, layout->shape).text);
    if (layout->dtype == CG_BFLOAT16)
        number = read_first(self);
    else
        number = PyArray_Return(cg_py_download(self, CG_ORDER_C));
    if (number != NULL)
        Py_SETREF(number, PyObject_CallMethod(number, "__round__", cg_py_given(digits) ? "(O)" : "",
                                              digits));
    return number;
}

/* Moves the layout's offset to the element that item(*index) names. */
static int
locate(cg_layout *layout, cg_py_shape *index)
{
    const bool flat = index->ndim == 1;
    int64_t rest = 0;

    if (!flat && index->ndim != layout->ndim) {
        PyErr_Format(PyExc_ValueError,
                     "incorrect number of indices for array: %d for %d dimensions", index->ndim,
                     layout->ndim);
        return -1;
    }
    for (int d = 0; d < index->ndim; d++) {
        const int64_t length = flat ? cg_layout_size(layout) : layout->shape[d];
        const int64_t at = index->lengths[d];

        if (at < -length || at >= length) {
            PyErr_Format(PyExc_IndexError, "index %lld is out of bounds for size %lld",
                         (long long)at, (long long)length);
            return -1;
        }
        rest = index->lengths[d] = at < 0 ? at + length : at;
    }
    for (int d = layout->ndim - 1; d >= 0; d--) {
        /* NOLINTNEXTLINE(clang-analyzer-*): the index has a number for each axis. */
        layout->offset += (flat ? rest % layout->shape[d] : index->lengths[d]) * layout->strides[d];
        rest /= layout->shape[d];
    }
    return 0;
}

static PyObject *
array_item(PyObject *self, PyObject *const *args, Py_ssize_t nargs)
{
    cg_py_shape index;
    cg_array element;

    if (cg_py_parse_spread_shape(args, nargs, &index) < 0)
        return NULL;
    cg_py_borrow(self, &element);
    if (index.ndim == 0 && cg_layout_size(&element.layout) != 1)
        return PyErr_Format(PyExc_ValueError,
                            "can only convert an array of size 1 to a Python scalar, not of %lld",
                            (long long)cg_layout_size(&element.layout));
    if (index.ndim > 0 && locate(&element.layout, &index) < 0)
        return NULL;
    return read_element(&element);
}

static PyObject *
array_tolist(PyObject *self, PyObject *ignored CG_PY_UNUSED)
{
    PyArrayObject *host = cg_py_download(self, CG_ORDER_K);
    PyObject *list = host ? PyArray_ToList(host) : NULL;

    Py_XDECREF(host);
    return list;
}

static PyObject *
array_tobytes(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"tobytes", 0, 1, {"order"}};
    cg_order order = CG_ORDER_C;
    PyObject *given, *bytes;
    PyArrayObject *host;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, &given) < 0 ||
        cg_py_parse_order(given, "CFAK", &order) < 0)
        return NULL;
    host = cg_py_download(self, order == CG_ORDER_K ? CG_ORDER_C : order);
    bytes = host ? PyBytes_FromStringAndSize(PyArray_DATA(host), PyArray_NBYTES(host)) : NULL;
    Py_XDECREF(host);
    return bytes;
}

static PyObject *
array_to_numpy(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"__array__", 0, 2, {"dtype", "copy"}};
    cg_py_copy copy = CG_COPY_IF_NEEDED;
    PyObject *given[2], *result;
    PyArray_Descr *descr;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        cg_py_parse_copy(given[1], &copy) < 0)
        return NULL;
    if (copy == CG_COPY_NEVER)
        return PyErr_Format(PyExc_ValueError,
                            "Unable to avoid copy: a device array must be copied to the host");
    result = (PyObject *)cg_py_download(self, CG_ORDER_K);
    if (result != NULL && cg_py_given(given[0])) {
        if (!PyArray_DescrConverter(given[0], &descr))
            Py_CLEAR(result);
        else if (PyArray_EquivTypes(descr, PyArray_DESCR((PyArrayObject *)result)))
            Py_DECREF(descr);
        else {
            Py_SETREF(result,
                      PyArray_FromArray((PyArrayObject *)result, descr, NPY_ARRAY_FORCECAST));
            return result;
        }
    }
    /* Here NumPy would have given a view. */
    if (result != NULL && copy == CG_COPY_IF_NEEDED && !cg_py_is_scalar(self))
        Py_SETREF(result, cg_py_stand_in((PyArrayObject *)result, self));
    return result;
}

const PyType_Slot cg_py_host_slots[] = {
    {Py_nb_bool, array_bool},   {Py_nb_int, array_int},   {Py_nb_float, array_float},
    {Py_nb_index, array_index}, {Py_tp_hash, array_hash}, {0},
};

static PyMethodDef methods[] = {
    {"item", (PyCFunction)(void (*)(void))array_item, METH_FASTCALL,
     "item($self, /, *args)\n--\n\nCopy one element to the host, as a Python number."},
    {"tolist", array_tolist, METH_NOARGS,
     "tolist($self, /)\n--\n\nCopy the array to the host, as nested lists."},
    CG_PY_FAST("tobytes", array_tobytes,
               "tobytes($self, /, order='C')\n--\n\nCopy the array to the host, as bytes."),
    CG_PY_FAST("__array__", array_to_numpy,
               "__array__($self, /, dtype=None, copy=None)\n--\n\n"
               "Copy the array to the host. A copy that stands in for a view is read-only."),
    {"__complex__", array_complex, METH_NOARGS, "Copy a 0-d array to the host, as a complex."},
    {"__format__", array_format, METH_O, "Format a 0-d array as its number."},
    CG_PY_FAST("__round__", array_round, "Copy a 0-d array to the host, and round the number."),
    {0},
};

int
cg_py_init_host(PyObject *module CG_PY_UNUSED)
{
    return cg_py_add_methods(cg_py_array_type, methods);
}
