/* Telling ordinary arguments from those with a say, and the wrapper that does so for a function. */
#include "python/interop/override.h"

#include <structmember.h>

#include "python/args.h"
#include "python/array/convert.h"
#include "python/hooks.h"

/* How far `block` is followed into its nested lists. */
enum { DEEPEST_LIST = 4 };

static bool
is_ordinary(PyObject *object)
{
    return cg_py_is_plain_array(object) || PyLong_Check(object) || PyFloat_CheckExact(object) ||
           object == Py_None || PyArray_CheckExact(object) || PyUnicode_Check(object) ||
           PyType_Check(object) || PyComplex_CheckExact(object) || PyArray_DescrCheck(object) ||
           PyArray_IsScalar(object, Generic) || PyRange_Check(object) || object == Py_Ellipsis;
}

static bool
is_sequence(PyObject *object)
{
    return PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

static bool
type_has(PyObject *object, const char *name)
{
    return PyObject_HasAttrString((PyObject *)Py_TYPE(object), name);
}

bool
cg_py_type_has_say(PyObject *object)
{
    if (is_ordinary(object) || is_sequence(object))
        return false;
    if (cg_py_is_array(object))
        return true;
    if (PyArray_Check(object))
        return strcmp(Py_TYPE(object)->tp_name, "memmap") != 0; /* That is only its elements. */
    /* So are the arrays of other tensor libraries, whose memory is shared if it can be. */
    if (type_has(object, "__dlpack__") || type_has(object, "__cuda_array_interface__"))
        return false;
    return type_has(object, "__array_ufunc__") || type_has(object, "__array_wrap__");
}

bool
cg_py_any_has_say(PyObject *const *objects, Py_ssize_t count)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        if (cg_py_has_say(objects[i]))
            return true;
        for (Py_ssize_t j = 0; PyTuple_Check(objects[i]) && j < PyTuple_GET_SIZE(objects[i]); j++)
            if (cg_py_has_say(PyTuple_GET_ITEM(objects[i], j)))
                return true;
    }
    return false;
}

PyObject *
cg_py_ask_operands(PyObject *ufunc, const char *method, PyObject *const *args, Py_ssize_t nargs,
                   PyObject *kwnames)
{
    PyObject *result = cg_py_hook_ufunc_method(ufunc, method);

    if (result != NULL)
        Py_SETREF(result, PyObject_Vectorcall(result, args, nargs, kwnames));
    return result;
}

/* Runs no Python code, so lists cannot change under it. */
static bool
all_ordinary(PyObject *const *objects, Py_ssize_t count, int depth)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *object = objects[i];

        if (is_ordinary(object))
            continue;
        if (!is_sequence(object))
            return false;
        if (depth < DEEPEST_LIST && !all_ordinary(PySequence_Fast_ITEMS(object),
                                                  PySequence_Fast_GET_SIZE(object), depth + 1))
            return false;
    }
    return true;
}

typedef struct dispatcher {
    PyObject_HEAD
    vectorcallfunc call;
    PyObject *dict, *ordinary, *otherwise;
    Py_ssize_t skipped; /* Leading arguments that are not looked at. */
    int (*test)(PyObject *);
} dispatcher;

static PyTypeObject *dispatcher_type;

static PyObject *
dispatcher_call(PyObject *object, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    const dispatcher *self = (dispatcher *)object;
    const Py_ssize_t count = PyVectorcall_NARGS(nargsf) + (kwnames ? PyTuple_GET_SIZE(kwnames) : 0);
    const bool ordinary =
        count <= self->skipped || all_ordinary(args + self->skipped, count - self->skipped, 0);

    return PyObject_Vectorcall(ordinary ? self->ordinary : self->otherwise, args, nargsf, kwnames);
}

static PyObject *
dispatcher_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *names[] = {"", "", "", NULL};
    PyObject *ordinary, *otherwise;
    dispatcher *self;
    int skips_first = false;

    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "OO|p", names, &ordinary, &otherwise,
                                     &skips_first) ||
        (self = (dispatcher *)type->tp_alloc(type, 0)) == NULL)
        return NULL;
    self->call = dispatcher_call;
    self->ordinary = Py_NewRef(ordinary);
    self->otherwise = Py_NewRef(otherwise);
    self->skipped = skips_first;
    return (PyObject *)self;
}

static PyObject *
method_call(PyObject *object, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    const dispatcher *self = (dispatcher *)object;
    const int ordinary = PyVectorcall_NARGS(nargsf) > 0 ? self->test(args[0]) : 0;

    if (ordinary < 0)
        return NULL;
    return PyObject_Vectorcall(ordinary ? self->ordinary : self->otherwise, args, nargsf, kwnames);
}

PyObject *
cg_py_dispatch_method(PyObject *ordinary, PyObject *otherwise, int (*test)(PyObject *))
{
    PyObject *self = PyObject_CallFunction((PyObject *)dispatcher_type, "OO", ordinary, otherwise);

    if (self != NULL) {
        ((dispatcher *)self)->call = method_call;
        ((dispatcher *)self)->test = test;
    }
    return self;
}

static void
dispatcher_dealloc(dispatcher *self)
{
    PyTypeObject *type = Py_TYPE(self);

    Py_XDECREF(self->dict);
    Py_DECREF(self->ordinary);
    Py_DECREF(self->otherwise);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyObject *
dispatcher_bind(PyObject *self, PyObject *instance, PyObject *type CG_PY_UNUSED)
{
    return cg_py_given(instance) ? PyMethod_New(self, instance) : Py_NewRef(self);
}

static PyObject *
dispatcher_repr(PyObject *self)
{
    return PyObject_Repr(((dispatcher *)self)->ordinary);
}

static PyObject *
dispatcher_pickle(PyObject *self, PyObject *ignored CG_PY_UNUSED)
{
    return PyObject_GetAttrString(self, "__qualname__");
}

static PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(dispatcher, call), READONLY, NULL},
    {"__dictoffset__", T_PYSSIZET, offsetof(dispatcher, dict), READONLY, NULL},
    {0},
};

static PyGetSetDef properties[] = {
    {"__dict__", PyObject_GenericGetDict, NULL, NULL, NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"__reduce__", dispatcher_pickle, METH_NOARGS, "Pickle the function by its name."},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "_Dispatcher(ordinary, otherwise, skips_first=False, /)\n--\n\n"
                "Calls `ordinary` if no argument could have a say in the call."},
    {Py_tp_new, dispatcher_new},
    {Py_tp_call, PyVectorcall_Call},
    {Py_tp_dealloc, dispatcher_dealloc},
    {Py_tp_descr_get, dispatcher_bind},
    {Py_tp_repr, dispatcher_repr},
    {Py_tp_members, members},
    {Py_tp_getset, properties},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {"cgpuarray._core._Dispatcher", sizeof(dispatcher), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL |
                               Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_IMMUTABLETYPE,
                           slots};

static PyObject *
has_say(PyObject *module CG_PY_UNUSED, PyObject *object)
{
    return PyBool_FromLong(cg_py_has_say(object));
}

static PyObject *
is_array_like(PyObject *module CG_PY_UNUSED, PyObject *object)
{
    return PyBool_FromLong(cg_py_is_array_like(object));
}

static PyMethodDef functions[] = {
    {"_is_array_like", is_array_like, METH_O, "Tell whether NumPy might make an array of this."},
    {"_has_say", has_say, METH_O, "Tell whether a ufunc must do more than convert this operand."},
    {0},
};

int
cg_py_init_override(PyObject *module)
{
    dispatcher_type = (PyTypeObject *)PyType_FromSpec(&spec);
    if (dispatcher_type == NULL || PyModule_AddType(module, dispatcher_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
