/* The types of the 0-d arrays that stand for NumPy's scalars: a subtype of ndarray for each dtype,
 * so that `numbers` and `collections.abc`, which go by the type, can tell them from arrays. */
#include "python/array/convert.h"

#include "python/dtype.h"

PyTypeObject *cg_py_scalar_types[CG_DTYPE_COUNT];

static const char *const container_methods[] = {"__iter__", "__len__", "__contains__"};

/* As NumPy's scalar type does, it makes an array of a sequence. */
static PyObject *
scalar_construct(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *names[] = {"", NULL};
    PyObject *value = Py_False, *result;
    PyArray_Descr *descr;
    cg_dtype dtype = 0;

    while (cg_py_scalar_types[dtype] != type)
        dtype++;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O", names, &value) ||
        (descr = cg_py_descr(dtype)) == NULL)
        return NULL;
    result = cg_py_is_array(value) ? Py_NewRef(value)
                                   : PyObject_CallOneArg((PyObject *)descr->typeobj, value);
    if (result != NULL)
        Py_SETREF(result, cg_py_to_device(result, dtype, CG_ORDER_K));
    if (result != NULL)
        Py_SETREF(result, cg_py_copy_as(result, dtype, CG_ORDER_K));
    if (result != NULL && cg_py_layout(result)->ndim == 0)
        cg_py_make_scalar(result);
    return result;
}

/* The type has None for a container's methods, as `collections.abc` asks. `hasattr` needs this. */
static PyObject *
scalar_attribute(PyObject *self, PyObject *name)
{
    PyObject *value = PyObject_GenericGetAttr(self, name);

    for (size_t i = 0; value == Py_None && i < Py_ARRAY_LENGTH(container_methods); i++) {
        if (PyUnicode_CompareWithASCIIString(name, container_methods[i]) == 0)
            Py_SETREF(value, PyErr_Format(PyExc_AttributeError, "a scalar has no %U", name));
    }
    return value;
}

static PyTypeObject *
make_type(const char *name)
{
    PyType_Slot slots[] = {
        {Py_tp_doc, "A 0-d array that stands for one of NumPy's scalars."},
        {Py_tp_new, scalar_construct},
        {Py_tp_dealloc, cg_py_array_dealloc},
        {Py_tp_getattro, scalar_attribute},
        {0},
    };
    PyType_Spec spec = {name, sizeof(cg_ndarray), 0, Py_TPFLAGS_DEFAULT, slots};
    PyTypeObject *type =
        (PyTypeObject *)PyType_FromSpecWithBases(&spec, (PyObject *)cg_py_array_type);

    /* Straight into the dictionary, which leaves the array's slots and their messages in place. */
    for (size_t i = 0; type != NULL && i < Py_ARRAY_LENGTH(container_methods); i++) {
        if (PyDict_SetItemString(type->tp_dict, container_methods[i], Py_None) < 0)
            Py_CLEAR(type);
    }
    if (type != NULL)
        PyType_Modified(type);
    return type;
}

int
cg_py_init_scalar(PyObject *module)
{
    for (cg_dtype dtype = 0; dtype < CG_DTYPE_COUNT; dtype++) {
        char name[64];

        snprintf(name, sizeof name, "cgpuarray._core._%s_scalar", cg_dtypes[dtype].name);
        if ((cg_py_scalar_types[dtype] = make_type(name)) == NULL ||
            PyModule_AddType(module, cg_py_scalar_types[dtype]) < 0)
            return -1;
    }
    return 0;
}
