#include "python/hooks.h"

#include <structmember.h>

typedef struct hook_table {
    PyObject base;
    PyObject *functions[CG_HOOK_COUNT]; /* NULL until assigned. */
} hook_table;

#define AS_MEMBER(name, ...) \
    {#name, T_OBJECT_EX, offsetof(hook_table, functions[CG_HOOK_##name]), 0, NULL},
static PyMemberDef members[] = {CG_PY_HOOKS(AS_MEMBER) CG_PY_FORWARDED(AS_MEMBER){0}};

static hook_table *table; /* Never freed. */

static PyObject *
find(cg_py_hook hook)
{
    if (table->functions[hook] == NULL)
        return PyErr_Format(PyExc_SystemError, "the hook '%s' is not set", members[hook].name);
    return Py_NewRef(table->functions[hook]);
}

/* Steals `args`, which may be NULL. */
static PyObject *
call(cg_py_hook hook, PyObject *args)
{
    PyObject *function = args ? find(hook) : NULL;
    PyObject *result = function ? PyObject_Call(function, args, NULL) : NULL;

    Py_XDECREF(args);
    Py_XDECREF(function);
    return result;
}

#define AS_CALLER(name, parameters, ...)                         \
    PyObject *cg_py_hook_##name parameters                       \
    {                                                            \
        return call(CG_HOOK_##name, Py_BuildValue(__VA_ARGS__)); \
    }
CG_PY_HOOKS(AS_CALLER)

PyObject *
cg_py_forward(cg_py_hook hook, PyObject *first, PyObject *const *args, Py_ssize_t nargs,
              PyObject *kwnames)
{
    PyObject *function = find(hook);

    if (function != NULL && first != NULL)
        Py_SETREF(function, PyMethod_New(function, first));
    if (function != NULL)
        Py_SETREF(function, PyObject_Vectorcall(function, args, nargs, kwnames));
    return function;
}

static PyType_Slot slots[] = {
    {Py_tp_doc, "The Python functions that the core calls."},
    {Py_tp_members, members},
    {0},
};

static PyType_Spec spec = {"cgpuarray._core._Hooks", sizeof(hook_table), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};

int
cg_py_init_hooks(PyObject *module)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(&spec);

    if (type != NULL && PyModule_AddType(module, type) == 0)
        table = (hook_table *)type->tp_alloc(type, 0);
    Py_XDECREF(type);
    return table ? PyModule_AddObjectRef(module, "_hooks", (PyObject *)table) : -1;
}
