/* The ufunc type, and its instances: one for each public row of the table of operations. */
#include "python/routines/ufunc.h"

#include <structmember.h>

#include "python/args.h"
#include "python/dtype.h"
#include "python/hooks.h"
#include "python/interop/override.h"

PyTypeObject *cg_py_ufunc_type;
static PyObject *main_ufuncs, *special_ufuncs; /* name -> ufunc */

PyObject *
cg_py_special_named(const char *name)
{
    return PyDict_GetItemString(special_ufuncs, name);
}

PyObject *
cg_py_ufunc_named(const char *name)
{
    PyObject *found = PyDict_GetItemString(main_ufuncs, name);

    found = found ? found : cg_py_special_named(name);
    return found && Py_IS_TYPE(found, cg_py_ufunc_type) ? found : NULL;
}

static int
input_count(const cg_ufunc *self)
{
    return cg_ops[self->ops[0]].arity;
}

static __attribute__((noinline)) PyObject *
call_general(cg_ufunc *self, PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames)
{
    const cg_py_signature signature = {
        self->name, 0, 0, {"out", "signature", CG_PY_UFUNC_KEYWORDS}};
    const int nin = input_count(self);
    PyObject *given[CG_PY_MAX_PARAMETERS], *outs[2];

    if (nargs < nin || nargs > nin + self->nout)
        return PyErr_Format(PyExc_TypeError,
                            "%s() takes from %d to %d positional arguments but %zd were given",
                            self->name, nin, nin + self->nout, nargs);
    if (cg_py_any_has_say(args, nargs + (kwnames ? PyTuple_GET_SIZE(kwnames) : 0)))
        return cg_py_ask_operands((PyObject *)self, "__call__", args, nargs, kwnames);
    if (cg_py_parse(&signature, NULL, args + nargs, 0, kwnames, given) < 0 ||
        cg_py_parse_out(given[0], self->nout, outs) < 0)
        return NULL;
    if (cg_py_given(given[1]))
        return cg_py_forward(CG_HOOK_signature, (PyObject *)self, args, nargs, kwnames);
    if (nargs > nin && given[0] != NULL)
        return PyErr_Format(PyExc_TypeError,
                            "cannot specify 'out' as both a positional and keyword argument");
    for (int i = nin; i < nargs; i++)
        outs[i - nin] = args[i] == Py_None ? NULL : args[i];
    return cg_py_apply_keywords(self->ops, self->nout, args, outs, given + 2);
}

static PyObject *
ufunc_call(PyObject *object, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    cg_ufunc *self = (cg_ufunc *)object;
    const Py_ssize_t nargs = PyVectorcall_NARGS(nargsf);

    if (kwnames == NULL && self->nout == 1 && nargs == input_count(self) &&
        !cg_py_has_say(args[0]) && (nargs == 1 || !cg_py_any_has_say(args + 1, nargs - 1)))
        return cg_py_apply(self->ops[0], args, NULL, NULL);
    return call_general(self, args, nargs, kwnames);
}

static void
ufunc_dealloc(cg_ufunc *self)
{
    PyTypeObject *type = Py_TYPE(self);

    Py_XDECREF(self->dict);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyObject *
ufunc_repr(cg_ufunc *self)
{
    return PyUnicode_FromFormat("<ufunc '%s'>", self->name);
}

static PyObject *
get_nin(PyObject *self, void *closure CG_PY_UNUSED)
{
    return PyLong_FromLong(input_count((cg_ufunc *)self));
}

static PyObject *
get_nargs(PyObject *self, void *closure CG_PY_UNUSED)
{
    return PyLong_FromLong(input_count((cg_ufunc *)self) + ((cg_ufunc *)self)->nout);
}

static PyObject *
get_identity(PyObject *self, void *closure CG_PY_UNUSED)
{
    cg_scalar identity;

    if (((cg_ufunc *)self)->nout > 1 || !cg_op_identity(((cg_ufunc *)self)->ops[0], &identity))
        Py_RETURN_NONE;
    return cg_py_scalar_object(&identity);
}

/* As "ff->f". */
static PyObject *
describe_loop(const cg_ufunc *self, const cg_loop *loop)
{
    const int nin = input_count(self);
    cg_dtype dtypes[CG_MAX_ARITY + 2] = {0};
    cg_typing typings[CG_MAX_ARITY];
    char text[CG_MAX_ARITY + 4];
    cg_loop second = *loop;
    int length = 0;

    for (int i = 0; i < nin; i++)
        typings[i] = (cg_typing){dtypes[i] = loop->in[i], false};
    if (self->nout > 1 &&
        cg_py_check(cg_op_resolve(self->ops[1], typings, CG_NO_DTYPE, CG_CAST_SAFE, &second)) < 0)
        return NULL;
    dtypes[nin] = loop->out;
    dtypes[nin + 1] = second.out;
    for (int i = 0; i < nin + self->nout; i++) {
        const PyArray_Descr *descr = cg_py_descr(dtypes[i]);

        if (descr == NULL)
            return NULL;
        if (i == nin) {
            text[length++] = '-';
            text[length++] = '>';
        }
        text[length++] = descr->type;
    }
    return PyUnicode_FromStringAndSize(text, length);
}

static PyObject *
get_types(PyObject *object, void *closure CG_PY_UNUSED)
{
    const cg_ufunc *self = (cg_ufunc *)object;
    PyObject *types = PyList_New(0);
    cg_loop loop;

    for (int i = 0; types != NULL && cg_op_loop(self->ops[0], i, &loop); i++) {
        PyObject *text = describe_loop(self, &loop);

        if (text == NULL || PyList_Append(types, text) < 0)
            Py_CLEAR(types);
        Py_XDECREF(text);
    }
    return types;
}

static PyObject *
get_ntypes(PyObject *self, void *closure CG_PY_UNUSED)
{
    cg_loop loop;
    int count = 0;

    while (cg_op_loop(((cg_ufunc *)self)->ops[0], count, &loop))
        count++;
    return PyLong_FromLong(count);
}

static PyObject *
get_signature(PyObject *self CG_PY_UNUSED, void *closure CG_PY_UNUSED)
{
    Py_RETURN_NONE;
}

static PyObject *
ufunc_pickle(PyObject *self, PyObject *ignored CG_PY_UNUSED)
{
    return PyUnicode_FromString(((cg_ufunc *)self)->name); /* Pickle looks in `__module__`. */
}

static PyObject *
ufunc_named(PyObject *self CG_PY_UNUSED, PyObject *object)
{
    const char *name = PyUnicode_AsUTF8(object);
    PyObject *found = name ? cg_py_ufunc_named(name) : NULL;

    if (name != NULL && found == NULL)
        PyErr_Format(PyExc_ValueError, "there is no ufunc named %R", object);
    return Py_XNewRef(found);
}

static PyGetSetDef properties[] = {
    {"nin", get_nin, NULL, "The number of inputs.", NULL},
    {"nargs", get_nargs, NULL, "The number of inputs and outputs.", NULL},
    {"identity", get_identity, NULL, "What an empty reduction gives, or None.", NULL},
    {"types", get_types, NULL, "The loops, in NumPy's type codes.", NULL},
    {"ntypes", get_ntypes, NULL, "The number of loops.", NULL},
    {"signature", get_signature, NULL, "None, as for every elementwise ufunc.", NULL},
    {0},
};

static PyMemberDef members[] = {
    {"nout", T_INT, offsetof(cg_ufunc, nout), READONLY, "The number of outputs."},
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(cg_ufunc, call), READONLY, NULL},
    {"__dictoffset__", T_PYSSIZET, offsetof(cg_ufunc, dict), READONLY, NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"__reduce__", ufunc_pickle, METH_NOARGS, "Pickle the ufunc by its name."},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "An elementwise function on device arrays, which behaves as NumPy's do."},
    {Py_tp_call, PyVectorcall_Call},
    {Py_tp_dealloc, ufunc_dealloc},
    {Py_tp_repr, ufunc_repr},
    {Py_tp_getset, properties},
    {Py_tp_members, members},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {
    "cgpuarray.ufunc", sizeof(cg_ufunc), 0,
    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};

static int
add_ufunc(PyObject *table, const char *name, const char *summary, const cg_op *ops, int nout)
{
    static const char *const inputs[CG_MAX_ARITY + 1] = {"", "x", "x1, x2", "x1, x2, x3"};
    cg_ufunc *self = (cg_ufunc *)cg_py_ufunc_type->tp_alloc(cg_py_ufunc_type, 0);
    PyObject *doc;
    int result;

    if (self == NULL)
        return -1;
    self->call = ufunc_call;
    self->name = name;
    self->nout = nout;
    memcpy(self->ops, ops, nout * sizeof *ops);
    doc = PyUnicode_FromFormat("%s(%s, /, out=None, *, where=True, casting='same_kind', order='K', "
                               "dtype=None, subok=True, signature=None)\n\n%s",
                               name, inputs[input_count(self)], summary);
    self->dict =
        Py_BuildValue("{sssssssN}", "__name__", name, "__qualname__", name, "__module__",
                      table == special_ufuncs ? "cgpuarray.special" : "cgpuarray", "__doc__", doc);
    result = self->dict ? PyDict_SetItemString(table, name, (PyObject *)self) : -1;
    Py_DECREF(self);
    return result;
}

static PyMethodDef functions[] = {
    {"_ufunc_named", ufunc_named, METH_O, "Return a ufunc by name, for pickles of format 1."},
    {0},
};

int
cg_py_init_ufunc(PyObject *module)
{
    if ((cg_py_ufunc_type = (PyTypeObject *)PyType_FromSpec(&spec)) == NULL ||
        (main_ufuncs = PyDict_New()) == NULL || (special_ufuncs = PyDict_New()) == NULL)
        return -1;
    for (cg_op op = 0; op < CG_OP_COUNT; op++) {
        const cg_op_info *info = &cg_ops[op];

        if ((info->flags & (CG_OP_IS_UFUNC | CG_OP_IS_SPECIAL)) &&
            add_ufunc(info->flags & CG_OP_IS_UFUNC ? main_ufuncs : special_ufuncs, info->name,
                      info->summary, &op, 1) < 0)
            return -1;
    }
    for (const cg_op_pair *pair = cg_op_pairs; pair < cg_op_pairs + CG_OP_PAIR_COUNT; pair++) {
        if (add_ufunc(pair->special ? special_ufuncs : main_ufuncs, pair->name, pair->summary,
                      pair->results, 2) < 0)
            return -1;
    }
    if (PyModule_AddType(module, cg_py_ufunc_type) < 0 ||
        PyModule_AddObjectRef(module, "_ufuncs", main_ufuncs) < 0 ||
        PyModule_AddObjectRef(module, "_special", special_ufuncs) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
