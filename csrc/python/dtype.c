#include "python/dtype.h"

#include "array/view.h"
#include "python/args.h"
#include "python/array/ndarray.h"
#include "python/number.h"

_Static_assert(sizeof(npy_intp) == sizeof(int64_t), "shapes pass to NumPy as they are");

static PyArray_Descr *descrs[CG_DTYPE_COUNT];

PyArray_Descr *
cg_py_descr(cg_dtype dtype)
{
    if (descrs[dtype] == NULL) {
        const char *home = dtype == CG_BFLOAT16 ? "ml_dtypes" : "numpy";
        PyObject *type = cg_py_import(home, cg_dtypes[dtype].name);
        PyArray_Descr *descr;

        if (type != NULL && PyArray_DescrConverter(type, &descr))
            descrs[dtype] = descr;
        Py_XDECREF(type);
    }
    return descrs[dtype];
}

int
cg_py_dtype_of(PyArray_Descr *descr, cg_dtype *dtype)
{
    if (PyTypeNum_ISNUMBER(descr->type_num) && !PyDataType_HASFIELDS(descr)) {
        for (cg_dtype row = 0; row < CG_DTYPE_COUNT; row++) {
            if (cg_dtypes[row].kind == descr->kind && row != CG_BFLOAT16 &&
                cg_itemsize(row) == PyDataType_ELSIZE(descr)) {
                *dtype = row;
                return 0;
            }
        }
    } else if (PyTypeNum_ISUSERDEF(descr->type_num) &&
               strstr(descr->typeobj->tp_name, "bfloat16") != NULL) {
        PyArray_Descr *bfloat16 = cg_py_descr(CG_BFLOAT16);

        if (bfloat16 == NULL)
            return -1;
        if (bfloat16->type_num == descr->type_num) {
            *dtype = CG_BFLOAT16;
            return 0;
        }
    }
    PyErr_Format(PyExc_TypeError,
                 "%R is not supported: device arrays hold bool, integers, float16, bfloat16, "
                 "float32, float64, complex64 or complex128",
                 descr);
    return -1;
}

int
cg_py_parse_dtype(PyObject *object, cg_dtype *dtype)
{
    PyArray_Descr *descr;
    int result;

    if (!cg_py_given(object))
        return 0;
    /* NumPy knows this name only once ml_dtypes has been imported. */
    if (PyUnicode_Check(object) && PyUnicode_CompareWithASCIIString(object, "bfloat16") == 0) {
        *dtype = CG_BFLOAT16;
        return 0;
    }
    if (cg_py_is_array(object)) {
        PyErr_SetString(PyExc_TypeError, "cannot construct a dtype from an array");
        return -1;
    }
    if (!PyArray_DescrConverter(object, &descr))
        return -1;
    result = cg_py_dtype_of(descr, dtype);
    Py_DECREF(descr);
    return result;
}

int
cg_py_check_cast(const char *what, cg_dtype from, cg_dtype to, cg_casting casting)
{
    if (cg_can_cast(from, to, casting))
        return 0;
    PyErr_Format(PyExc_TypeError,
                 "Cannot cast %s from dtype('%s') to dtype('%s') according to the rule '%s'", what,
                 cg_dtypes[from].name, cg_dtypes[to].name, cg_casting_names[casting]);
    return -1;
}

int
cg_py_warn_cast(cg_dtype from, cg_dtype to)
{
    PyObject *category;
    int result;

    if (!cg_is_complex(from) || cg_is_complex(to) || to == CG_BOOL)
        return 0;
    if ((category = cg_py_import("numpy.exceptions", "ComplexWarning")) == NULL)
        return -1;
    result = cg_py_warn(category, "Casting complex values to real discards the imaginary part");
    Py_DECREF(category);
    return result;
}

PyArrayObject *
cg_py_numpy_new(const cg_layout *layout, void *data)
{
    PyArray_Descr *descr = cg_py_descr(layout->dtype);

    if (descr == NULL)
        return NULL;
    Py_INCREF(descr);
    return (PyArrayObject *)PyArray_NewFromDescr(
        &PyArray_Type, descr, layout->ndim, (const npy_intp *)layout->shape,
        (const npy_intp *)layout->strides, data, data ? NPY_ARRAY_WRITEABLE : 0, NULL);
}

int
cg_py_numpy_layout(PyArrayObject *host, cg_dtype dtype, cg_layout *layout)
{
    if (cg_py_check_ndim(PyArray_NDIM(host)) < 0)
        return -1;
    layout->dtype = dtype;
    layout->ndim = PyArray_NDIM(host);
    layout->offset = 0;
    for (int d = 0; d < layout->ndim; d++) {
        layout->shape[d] = PyArray_DIM(host, d);
        layout->strides[d] = PyArray_STRIDE(host, d);
    }
    return 0;
}

int
cg_py_parse_layout(PyObject *lengths, PyObject *type, PyObject *letter, cg_dtype dtype,
                   cg_layout *layout)
{
    cg_order order = CG_ORDER_C;
    cg_py_shape shape;

    if (cg_py_parse_shape(lengths, &shape) < 0 || cg_py_parse_dtype(type, &dtype) < 0 ||
        cg_py_parse_order(letter, "CF", &order) < 0)
        return -1;
    return cg_py_check(
        cg_layout_ordered(layout, dtype, shape.ndim, shape.lengths, order == CG_ORDER_F));
}

static PyObject *
dtype_object(cg_dtype dtype)
{
    return Py_XNewRef((PyObject *)cg_py_descr(dtype));
}

/* An array, a scalar or a dtype, as promotion sees it. */
static int
parse_typing(PyObject *object, cg_typing *typing)
{
    cg_scalar scalar;
    const int is_number = cg_py_python_scalar(object, &scalar);

    *typing = (cg_typing){CG_FLOAT64, false};
    if (is_number > 0)
        *typing = scalar.type;
    else if (is_number < 0)
        return -1;
    else if (cg_py_is_array(object))
        typing->dtype = cg_py_layout(object)->dtype;
    else if (PyArray_Check(object))
        return cg_py_dtype_of(PyArray_DESCR((PyArrayObject *)object), &typing->dtype);
    else if (PyArray_IsScalar(object, Generic))
        return cg_py_parse_dtype((PyObject *)Py_TYPE(object), &typing->dtype);
    else if (PyLong_Check(object)) /* Subclasses of Python's numbers, such as enums, are strong. */
        typing->dtype = CG_INT64;
    else if (PyComplex_Check(object))
        typing->dtype = CG_COMPLEX128;
    else if (!PyFloat_Check(object))
        return cg_py_parse_dtype(object, &typing->dtype);
    return 0;
}

static PyObject *
result_type(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    const Py_ssize_t count = PyTuple_GET_SIZE(args);
    PyObject *result = NULL;
    cg_typing *typings;
    Py_ssize_t parsed = 0;

    if (count == 0)
        return PyErr_Format(PyExc_ValueError, "at least one array or dtype is required");
    if ((typings = PyMem_New(cg_typing, count)) == NULL)
        return PyErr_NoMemory();
    while (parsed < count && parse_typing(PyTuple_GET_ITEM(args, parsed), &typings[parsed]) == 0)
        parsed++;
    if (parsed == count)
        result = dtype_object(cg_result_type(typings, (int)count));
    PyMem_Free(typings);
    return result;
}

static PyObject *
promote_types(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"promote_types", 2, 2, {"", ""}};
    cg_dtype a = CG_FLOAT64, b = CG_FLOAT64;
    PyObject *given[2];

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        cg_py_parse_dtype(given[0], &a) < 0 || cg_py_parse_dtype(given[1], &b) < 0)
        return NULL;
    return dtype_object(cg_promote(a, b));
}

static PyObject *
can_cast(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"can_cast", 2, 3, {"from_", "to", "casting"}};
    cg_casting casting = CG_CAST_SAFE;
    cg_dtype to = CG_NO_DTYPE;
    cg_typing from;
    PyObject *given[3];

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        parse_typing(given[0], &from) < 0 || cg_py_parse_dtype(given[1], &to) < 0 ||
        cg_py_parse_casting(given[2], &casting) < 0)
        return NULL;
    if (from.weak || PyBool_Check(given[0]) || given[0] == Py_None || to == CG_NO_DTYPE)
        return PyErr_Format(PyExc_TypeError,
                            "can_cast() takes dtypes or arrays, not Python numbers or None "
                            "(got %R and %R)",
                            given[0], given[1]);
    return PyBool_FromLong(cg_can_cast(from.dtype, to, casting));
}

static PyObject *
native_dtype(PyObject *self CG_PY_UNUSED, PyObject *object)
{
    cg_dtype dtype = CG_FLOAT64;

    return cg_py_parse_dtype(object, &dtype) < 0 ? NULL : dtype_object(dtype);
}

static PyMethodDef functions[] = {
    {"result_type", result_type, METH_VARARGS,
     "result_type(*arrays_and_dtypes)\n--\n\n"
     "Return the dtype that results from mixing these arrays, scalars and dtypes."},
    CG_PY_FAST("promote_types", promote_types,
               "promote_types(type1, type2, /)\n--\n\n"
               "Return the smallest dtype to which both dtypes can be cast safely."),
    CG_PY_FAST("can_cast", can_cast,
               "can_cast(from_, to, casting='safe')\n--\n\n"
               "Tell whether the casting rule allows a cast between two dtypes."),
    {"_dtype", native_dtype, METH_O, "Return the dtype that an array would have."},
    {0},
};

int
cg_py_init_dtype(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
