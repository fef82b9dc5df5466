/* The module cgpuarray._core. Importing it touches no device. */
#define CG_IMPORTS_NUMPY
#include "python/module.h"

/* Steals `descriptor`, which may be NULL. */
static int
attach(PyTypeObject *type, const char *name, PyObject *descriptor)
{
    const int result = descriptor ? PyObject_SetAttrString((PyObject *)type, name, descriptor) : -1;

    Py_XDECREF(descriptor);
    return result;
}

int
cg_py_add_methods(PyTypeObject *type, PyMethodDef *methods)
{
    for (; methods->ml_name != NULL; methods++) {
        if (attach(type, methods->ml_name, PyDescr_NewMethod(type, methods)) < 0)
            return -1;
    }
    return 0;
}

int
cg_py_add_properties(PyTypeObject *type, PyGetSetDef *properties)
{
    for (; properties->name != NULL; properties++) {
        if (attach(type, properties->name, PyDescr_NewGetSet(type, properties)) < 0)
            return -1;
    }
    return 0;
}

PyObject *
cg_py_import(const char *module, const char *name)
{
    PyObject *imported = PyImport_ImportModule(module);
    PyObject *value = imported ? PyObject_GetAttrString(imported, name) : NULL;

    Py_XDECREF(imported);
    return value;
}

static PyObject *
exception_class(cg_status status)
{
    switch (status) {
    case CG_ERR_VALUE:
        return PyExc_ValueError;
    case CG_ERR_TYPE:
        return PyExc_TypeError;
    case CG_ERR_INDEX:
        return PyExc_IndexError;
    case CG_ERR_OVERFLOW:
        return PyExc_OverflowError;
    case CG_ERR_FLOATING:
        return PyExc_FloatingPointError;
    case CG_ERR_MEMORY:
        return PyExc_MemoryError;
    case CG_ERR_UNSUPPORTED:
        return PyExc_NotImplementedError;
    case CG_ERR_DEVICE:
        return PyExc_RuntimeError;
    default:
        return NULL;
    }
}

PyObject *
cg_py_raise(cg_status status)
{
    PyObject *type = exception_class(status);

    /* "%s" tolerates a compiler's log that is not UTF-8. */
    if (type != NULL)
        return PyErr_Format(type, "%s", cg_message());
    if (!PyErr_Occurred())
        PyErr_Format(PyExc_SystemError, "the core returned status %d without an error", status);
    return NULL;
}

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "cgpuarray._core",
    .m_doc = "The array, the ufuncs and the other primitives of cgpuarray.",
    .m_size = -1,
};

#define CG_PY_AS_ENTRY(name) cg_py_init_##name,

PyMODINIT_FUNC
PyInit__core(void)
{
    static int (*const parts[])(PyObject *) = {CG_PY_PARTS(CG_PY_AS_ENTRY)};
    PyObject *module;

    import_array();
    module = PyModule_Create(&definition);
    for (size_t i = 0; module != NULL && i < sizeof parts / sizeof *parts; i++) {
        if (parts[i](module) < 0)
            Py_CLEAR(module);
    }
    return module;
}
