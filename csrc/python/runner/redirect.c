/* What the user's imports give them under the runner. */
#include "python/runner/placed.h"

static PyObject *plain_import; /* builtins.__import__ as it was */

/* In C, so that it adds no frame to tracebacks and to the stack levels of warnings. */
static PyObject *
import(PyObject *module CG_PY_UNUSED, PyObject *args, PyObject *kwargs)
{
    PyObject *result;

    if (PyTuple_GET_SIZE(args) == 0 || !cg_py_in_user_code())
        return PyObject_Call(plain_import, args, kwargs);
    if ((result = PyObject_Call(cg_py_runner.before_import, args, kwargs)) != NULL)
        Py_SETREF(result, PyObject_Call(plain_import, args, kwargs));
    if (result != NULL)
        Py_SETREF(result, PyObject_CallOneArg(cg_py_runner.after_import, result));
    return result;
}

/* What a stand-in has behind the fields of a module. Every `np.name` reads it, so it is no
 * dictionary. Stand-ins last as long as the process. */
typedef struct stand_in {
    PyObject *real, *names; /* The real module, and its dictionary. */
    PyObject *resolve;      /* From a name and its value to what the user gets. */
    PyObject *table;        /* Its answers: name -> (value, answer) */
} stand_in;

static stand_in *
fields(PyObject *self)
{
    return (stand_in *)((char *)self + PyModule_Type.tp_basicsize);
}

static PyObject *
stand_in_attribute(PyObject *self, PyObject *name)
{
    const stand_in *own = fields(self);
    PyObject *row = PyDict_GetItemWithError(own->table, name), *value;

    if (row != NULL && PyTuple_GET_ITEM(row, 0) == PyDict_GetItemWithError(own->names, name))
        return Py_NewRef(PyTuple_GET_ITEM(row, 1));
    if (PyErr_Occurred())
        return NULL;
    if (PyUnicode_CompareWithASCIIString(name, "__reduce_ex__") == 0)
        return PyModule_Type.tp_getattro(self, name);
    if ((value = PyObject_GetAttr(own->real, name)) == NULL)
        return NULL;

    PyObject *answer = PyObject_CallFunctionObjArgs(own->resolve, name, value, NULL);
    row = answer ? PyTuple_Pack(2, value, answer) : NULL;
    if (row == NULL || PyDict_SetItem(own->table, name, row) < 0)
        Py_CLEAR(answer);
    Py_XDECREF(row);
    Py_DECREF(value);
    return answer;
}

/* To undo a patch, a test assigns what it was given before. That puts the real thing back. */
static int
stand_in_assign(PyObject *self, PyObject *name, PyObject *value)
{
    PyObject *real = fields(self)->real, *resolve = fields(self)->resolve;

    if (value == NULL)
        return PyObject_DelAttr(real, name);
    if ((value = PyObject_CallMethod(resolve, "undo", "(O)", value)) == NULL)
        return -1;

    const int result = PyObject_SetAttr(real, name, value);
    Py_DECREF(value);
    return result;
}

static PyObject *
stand_in_pickle(PyObject *self, PyObject *protocol CG_PY_UNUSED)
{
    return Py_BuildValue("N(N)", cg_py_import("importlib", "import_module"),
                         PyModule_GetNameObject(fields(self)->real));
}

static PyMethodDef stand_in_methods[] = {
    {"__reduce_ex__", stand_in_pickle, METH_O, "Pickle the real module, by its name."},
    {0},
};

static PyType_Slot stand_in_slots[] = {
    {Py_tp_getattro, stand_in_attribute},
    {Py_tp_setattro, stand_in_assign},
    {Py_tp_methods, stand_in_methods},
    {0},
};

static PyType_Spec stand_in_spec = {"cgpuarray._core._Redirected", 0, 0,
                                    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                                    stand_in_slots};
static PyObject *stand_in_type;

static PyObject *
redirected(PyObject *module CG_PY_UNUSED, PyObject *args)
{
    PyObject *real, *resolve, *table, *self;

    if (!PyArg_ParseTuple(args, "O!O", &PyModule_Type, &real, &resolve) ||
        (table = PyDict_New()) == NULL)
        return NULL;
    if ((self = PyModule_Type.tp_new((PyTypeObject *)stand_in_type, args, NULL)) == NULL) {
        Py_DECREF(table);
        return NULL;
    }
    *fields(self) = (stand_in){Py_NewRef(real), PyModule_GetDict(real), Py_NewRef(resolve), table};

    PyObject *name = PyModule_GetNameObject(real);
    if (name == NULL || PyDict_SetItemString(PyModule_GetDict(self), "__name__", name) < 0)
        Py_CLEAR(self);
    Py_XDECREF(name);
    return self;
}

static PyObject *
start_placing(PyObject *module CG_PY_UNUSED, PyObject *args)
{
    static PyMethodDef row = {"__import__", (PyCFunction)(void (*)(void))import,
                              METH_VARARGS | METH_KEYWORDS, "Import a module."};
    PyObject *given[6];

    if (!PyArg_ParseTuple(args, "OOOOOO", given, given + 1, given + 2, given + 3, given + 4,
                          given + 5))
        return NULL;
    if (plain_import != NULL)
        return PyErr_Format(PyExc_RuntimeError, "the runner has been started already");
    cg_py_runner.route = Py_NewRef(given[0]);
    cg_py_runner.note = Py_NewRef(given[1]);
    cg_py_runner.is_user = Py_NewRef(given[2]);
    cg_py_runner.before_import = Py_NewRef(given[3]);
    cg_py_runner.after_import = Py_NewRef(given[4]);
    plain_import = Py_NewRef(given[5]);
    cg_py_hook_host_indexing();
    cg_py_hook_host_operators();
    return PyCFunction_New(&row, NULL);
}

/* `hooks` holds Python's function and the package's. A frame of Python here would mislead the
 * metaclasses that look for their callers. */
static PyObject *
build_class(PyObject *hooks, PyObject *args, PyObject *kwargs)
{
    PyObject *made = PyObject_Call(PyTuple_GET_ITEM(hooks, 0), args, kwargs);

    if (made != NULL && PyType_Check(made) && cg_py_in_user_code())
        Py_SETREF(made, PyObject_CallOneArg(PyTuple_GET_ITEM(hooks, 1), made));
    return made;
}

static PyObject *
class_builder(PyObject *module CG_PY_UNUSED, PyObject *args)
{
    static PyMethodDef row = {"__build_class__", (PyCFunction)(void (*)(void))build_class,
                              METH_VARARGS | METH_KEYWORDS, "Make a class."};
    PyObject *plain, *mend;

    return PyArg_ParseTuple(args, "OO", &plain, &mend) ? PyCFunction_New(&row, args) : NULL;
}

/* Python itself lets no class of `type` take another. */
static PyObject *
set_placed_metaclass(PyObject *module CG_PY_UNUSED, PyObject *given)
{
    PyTypeObject *metaclass = (PyTypeObject *)given;

    if (!PyType_Check(given) || metaclass->tp_base != &PyType_Type ||
        metaclass->tp_basicsize != PyType_Type.tp_basicsize)
        return PyErr_Format(PyExc_TypeError, "%R is not a plain subclass of type", given);
    Py_SET_TYPE(cg_py_placed_type, (PyTypeObject *)Py_NewRef(given));
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"_set_placed_metaclass", set_placed_metaclass, METH_O, "Give _Placed another type."},
    {"_start_placing", start_placing, METH_VARARGS, "Hook NumPy, and return a new __import__."},
    {"_class_builder", class_builder, METH_VARARGS,
     "Make a __build_class__ that mends the user's."},
    {"_redirected", redirected, METH_VARARGS, "Make a stand-in for a module."},
    {0},
};

int
cg_py_init_redirect(PyObject *module)
{
    stand_in_spec.basicsize = (int)(PyModule_Type.tp_basicsize + sizeof(stand_in));
    if ((stand_in_type = PyType_FromSpecWithBases(&stand_in_spec, (PyObject *)&PyModule_Type)) ==
        NULL)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
