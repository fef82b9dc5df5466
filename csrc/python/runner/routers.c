/* Calls of NumPy's and SciPy's functions under the runner. A call with nothing large in it is
 * passed on as it is; any other goes to the package. */
#include "python/runner/placed.h"

#include <math.h>
#include <structmember.h>

#include "python/args.h"
#include "python/routines/ufunc.h"

/* What, besides a placed argument, makes a call large.
 *
 * OPERAND  A large array on the host.
 * SHAPE    One argument, which is a length or a shape.
 * PRODUCT  The product of all lengths and sizes.
 * SQUARE   The square of the first argument.
 * RANGE    The arguments of arange.
 * ALWAYS   The package tells.
 * NEVER    Not even a placed one: the function is another library's, and gets views.
 * RESULT   Nothing does, and NumPy needs its own array as the result. */
CG_PY_ENUM(measure, NOTHING, OPERAND, SHAPE, PRODUCT, SQUARE, RANGE, ALWAYS, NEVER, RESULT);

enum { DEEPEST_LIST = 3 };

PyTypeObject *cg_py_router_type;

/* A list that starts with a number is taken to be all numbers. Were it not, NumPy would still get
 * the values of a placed array in it. */
static bool
holds_placed(PyObject *const *objects, Py_ssize_t count, int depth)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *object = objects[i];

        if (cg_py_is_placed(object))
            return true;
        if (depth > 0 && PyFloat_Check(object))
            return false;
        if ((PyList_CheckExact(object) || PyTuple_CheckExact(object)) && depth < DEEPEST_LIST &&
            holds_placed(PySequence_Fast_ITEMS(object), cg_min(PySequence_Fast_GET_SIZE(object), 4),
                         depth + 1))
            return true;
    }
    return false;
}

static PyObject *
replace_placed(PyObject *object, PyObject *(*change)(PyObject *), int depth)
{
    if (cg_py_is_placed(object))
        return change(object);
    if (!holds_placed(&object, 1, depth))
        return Py_NewRef(object);

    PyObject *list = PySequence_List(object);
    for (Py_ssize_t i = 0; list != NULL && i < PyList_GET_SIZE(list); i++) {
        PyObject *item = replace_placed(PyList_GET_ITEM(list, i), change, depth + 1);

        if (item == NULL || PyList_SetItem(list, i, item) < 0)
            Py_CLEAR(list);
    }
    if (list != NULL && PyTuple_CheckExact(object))
        Py_SETREF(list, PyList_AsTuple(list));
    return list;
}

PyObject *
cg_py_replace_placed(PyObject *object, PyObject *(*change)(PyObject *))
{
    return replace_placed(object, change, 0);
}

static double
number_or(PyObject *object, double fallback)
{
    if (!PyLong_Check(object) && !PyFloat_Check(object) && !PyArray_IsScalar(object, Integer))
        return fallback;

    const double value = PyFloat_AsDouble(object);
    if (value != -1 || !PyErr_Occurred())
        return value;
    PyErr_Clear();
    return fallback;
}

/* How many elements a length or a shape stands for, or an array has. */
static double
extent(PyObject *object)
{
    double product = 1;

    if (PyArray_Check(object))
        return (double)cg_py_host_size(object);
    if (!PyTuple_CheckExact(object) && !PyList_CheckExact(object))
        return PyFloat_Check(object) ? 1 : number_or(object, 1);
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(object); i++)
        product *= number_or(PySequence_Fast_GET_ITEM(object, i), 1);
    return product;
}

typedef struct router {
    PyObject_HEAD
    vectorcallfunc call;
    PyObject *function, *weak_references;
    measure measure;
    Py_ssize_t position; /* Of the SHAPE, which may also come by `keyword`. */
    PyObject *keyword;
} router;

static double
size_of_call(const router *self, PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames)
{
    double size = self->measure == PRODUCT;

    switch (self->measure) {
    case OPERAND:
        for (Py_ssize_t i = 0; i < nargs; i++)
            size = fmax(size, cg_py_is_host_numbers(args[i]) ? extent(args[i]) : 0);
        return size;
    case SHAPE:
        for (Py_ssize_t i = 0; kwnames != NULL && i < PyTuple_GET_SIZE(kwnames); i++)
            if (PyUnicode_Compare(PyTuple_GET_ITEM(kwnames, i), self->keyword) == 0)
                return extent(args[nargs + i]);
        return self->position < nargs ? extent(args[self->position]) : 0;
    case PRODUCT:
        for (Py_ssize_t i = 0; i < nargs; i++)
            size *= PyList_Check(args[i]) ? (double)PyList_GET_SIZE(args[i]) : extent(args[i]);
        return size;
    case SQUARE:
        return nargs > 0 ? extent(args[0]) * (nargs > 1 ? number_or(args[1], 0) : extent(args[0]))
                         : 0;
    case RANGE:
        if (nargs < 2)
            return nargs ? number_or(args[0], 0) : 0;
        return (number_or(args[1], NAN) - number_or(args[0], NAN)) /
               (nargs > 2 ? number_or(args[2], 1) : 1);
    case ALWAYS:
        return INFINITY;
    default:
        return 0;
    }
}

static __attribute__((noinline)) PyObject *
hand_over(PyObject *function, PyObject *const *args, Py_ssize_t nargs, PyObject *kwnames)
{
    PyObject *positional = PyTuple_New(nargs), *keywords = positional ? PyDict_New() : NULL;
    PyObject *result = NULL;

    for (Py_ssize_t i = 0; keywords != NULL && i < nargs; i++)
        PyTuple_SET_ITEM(positional, i, Py_NewRef(args[i]));
    for (Py_ssize_t i = 0; keywords != NULL && kwnames && i < PyTuple_GET_SIZE(kwnames); i++)
        if (PyDict_SetItem(keywords, PyTuple_GET_ITEM(kwnames, i), args[nargs + i]) < 0)
            Py_CLEAR(keywords);
    if (keywords != NULL)
        result =
            PyObject_CallFunctionObjArgs(cg_py_runner.route, function, positional, keywords, NULL);
    Py_XDECREF(keywords);
    Py_XDECREF(positional);
    return result;
}

/* Whether NumPy has all the placed arguments at hand, as in a loop over the rows of an array. */
static bool
is_small_and_mirrored(PyObject *const *args, Py_ssize_t count, int depth)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *each = args[i];

        if (cg_py_is_placed(each)
                ? ((cg_placed *)each)->root->mirror == NULL ||
                      cg_layout_size(cg_py_placed_layout(each)) >= cg_py_runner.large
                : holds_placed(&each, 1, depth) &&
                      !is_small_and_mirrored(PySequence_Fast_ITEMS(each),
                                             PySequence_Fast_GET_SIZE(each), depth + 1))
            return false;
    }
    return true;
}

PyObject *
cg_py_lend(PyObject *placed)
{
    return cg_py_host_view(placed, true, "a library took it");
}

/* Gives NumPy views of the placed arguments. A list that is searched is copied, which a library
 * that keeps or changes it would notice. */
static PyObject *
call_on_host(vectorcallfunc plain, PyObject *function, PyObject *const *args, Py_ssize_t nargs,
             PyObject *kwnames, bool for_user, bool in_lists)
{
    const Py_ssize_t count = nargs + (kwnames ? PyTuple_GET_SIZE(kwnames) : 0);
    PyObject *views = PyTuple_New(count), *result = NULL;

    for (Py_ssize_t i = 0; views != NULL && i < count; i++) {
        PyObject *view = replace_placed(args[i], cg_py_lend, in_lists ? 0 : DEEPEST_LIST);

        if (view == NULL)
            Py_CLEAR(views);
        else
            PyTuple_SET_ITEM(views, i, view);
    }
    if (views != NULL)
        result = plain(function, PySequence_Fast_ITEMS(views), (size_t)nargs, kwnames);
    for (Py_ssize_t i = 0; result != NULL && for_user && i < count; i++) {
        if (cg_py_is_placed(args[i]) && result == PyTuple_GET_ITEM(views, i))
            Py_SETREF(result, Py_NewRef(args[i]));
    }
    Py_XDECREF(views);
    return result;
}

static inline PyObject *
call_by(const router *how, vectorcallfunc plain, PyObject *function, PyObject *const *args,
        size_t nargsf, PyObject *kwnames)
{
    const Py_ssize_t nargs = PyVectorcall_NARGS(nargsf);
    const Py_ssize_t count = nargs + (kwnames ? PyTuple_GET_SIZE(kwnames) : 0);

    if (holds_placed(args, count, 0)) {
        const bool is_user = cg_py_in_user_code();

        if (!is_user)
            return call_on_host(plain, function, args, nargs, kwnames, false, false);
        if (is_small_and_mirrored(args, count, 0))
            return cg_py_adopt(call_on_host(plain, function, args, nargs, kwnames, true, true));
    } else if (!(size_of_call(how, args, nargs, kwnames) >= (double)cg_py_runner.large) ||
               !cg_py_user_calls_directly()) {
        return cg_py_adopt(plain(function, args, nargsf, kwnames));
    }

    PyObject *result = cg_py_call_twin(function, args, nargs, kwnames);
    return result || PyErr_Occurred() ? result
                                      : cg_py_adopt(hand_over(function, args, nargs, kwnames));
}

static PyObject *
router_call(PyObject *self, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    if (((router *)self)->measure == RESULT) {
        PyObject *result = PyObject_Vectorcall(((router *)self)->function, args, nargsf, kwnames);

        if (result != NULL && cg_py_is_placed(result))
            Py_SETREF(result, cg_py_host_view(result, true, "__array__ gave it"));
        return result;
    }
    if (((router *)self)->measure == NEVER)
        return call_on_host(PyObject_Vectorcall, ((router *)self)->function, args,
                            PyVectorcall_NARGS(nargsf), kwnames, true, false);
    return call_by((router *)self, PyObject_Vectorcall, ((router *)self)->function, args, nargsf,
                   kwnames);
}

static PyObject *
router_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *names[] = {"", "", "", "", NULL};
    PyObject *function, *keyword = NULL;
    Py_ssize_t position = 0;
    int kind = NOTHING;
    router *self;

    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|inU", names, &function, &kind, &position,
                                     &keyword))
        return NULL;
    if (kind < NOTHING || kind > RESULT || position < 0 || (kind == SHAPE && keyword == NULL))
        return PyErr_Format(PyExc_ValueError, "no such measure of a call");
    if ((self = (router *)type->tp_alloc(type, 0)) != NULL) {
        self->call = router_call;
        self->function = Py_NewRef(function);
        self->measure = (measure)kind;
        self->position = position;
        self->keyword = Py_XNewRef(keyword);
    }
    return (PyObject *)self;
}

static void
router_dealloc(router *self)
{
    PyTypeObject *type = Py_TYPE(self);

    if (self->weak_references != NULL)
        PyObject_ClearWeakRefs((PyObject *)self);
    Py_DECREF(self->function);
    Py_XDECREF(self->keyword);
    type->tp_free(self);
    Py_DECREF(type);
}

/* It passes for its function in all but identity. */
static PyObject *
router_attribute(PyObject *self, PyObject *name)
{
    if (PyUnicode_CompareWithASCIIString(name, "__wrapped__") == 0)
        return Py_NewRef(((router *)self)->function);
    if (PyUnicode_CompareWithASCIIString(name, "__reduce_ex__") == 0)
        return PyObject_GenericGetAttr(self, name);
    return PyObject_GetAttr(((router *)self)->function, name);
}

static PyObject *
router_bind(PyObject *self, PyObject *instance, PyObject *type CG_PY_UNUSED)
{
    const bool is_method = Py_TYPE(((router *)self)->function)->tp_descr_get != NULL &&
                           !PyMethod_Check(((router *)self)->function);

    return is_method && cg_py_given(instance) ? PyMethod_New(self, instance) : Py_NewRef(self);
}

static PyObject *
router_repr(PyObject *self)
{
    return PyObject_Repr(((router *)self)->function);
}

static Py_hash_t
router_hash(PyObject *self)
{
    return PyObject_Hash(((router *)self)->function);
}

static PyObject *
router_compare(PyObject *self, PyObject *other, int relation)
{
    return PyObject_RichCompare(((router *)self)->function, other, relation);
}

static PyObject *
router_pickle(PyObject *self, PyObject *protocol CG_PY_UNUSED)
{
    return Py_BuildValue("N((O)i)", cg_py_import("operator", "getitem"), ((router *)self)->function,
                         0);
}

static PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(router, call), READONLY, NULL},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(router, weak_references), READONLY, NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"__reduce_ex__", router_pickle, METH_O, "Pickle the function itself."},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "_Router(function, measure=0, position=0, keyword=..., /)\n--\n\n"
                "A function whose large calls go to the runner."},
    {Py_tp_new, router_new},
    {Py_tp_call, PyVectorcall_Call},
    {Py_tp_dealloc, router_dealloc},
    {Py_tp_getattro, router_attribute},
    {Py_tp_descr_get, router_bind},
    {Py_tp_repr, router_repr},
    {Py_tp_hash, router_hash},
    {Py_tp_richcompare, router_compare},
    {Py_tp_members, members},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {
    "cgpuarray._core._Router", sizeof(router), 0,
    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE, slots};

/* All of NumPy's ufuncs share one entry point, and all its dispatched functions another. */
static vectorcallfunc numpys_ufunc, numpys_function;
static PyObject *twins; /* NumPy's ufunc -> ours */

static PyObject *
hooked_function(PyObject *function, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    static const router how = {.measure = NOTHING};

    return call_by(&how, numpys_function, function, args, nargsf, kwnames);
}

static PyObject *
hooked_dot(PyObject *function, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    static const router hows[] = {{.measure = NOTHING}, {.measure = ALWAYS}};
    const bool is_large =
        PyVectorcall_NARGS(nargsf) == 2 && cg_py_have_large_product(args[0], args[1]);

    return call_by(&hows[is_large], numpys_function, function, args, nargsf, kwnames);
}

static PyObject *
hooked_costly_function(PyObject *function, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    static const router how = {.measure = OPERAND};

    return call_by(&how, numpys_function, function, args, nargsf, kwnames);
}

/* A call that is left to NumPy and has a placed operand reaches the package by __array_ufunc__. */
static PyObject *
hooked_ufunc(PyObject *ufunc, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    const Py_ssize_t nargs = PyVectorcall_NARGS(nargsf);
    bool has_placed = false;
    double bound = 1;

    for (Py_ssize_t i = 0; i < nargs; i++) {
        has_placed |= cg_py_is_placed(args[i]);
        bound *= PyArray_CheckExact(args[i]) ? (double)cg_py_host_size(args[i]) : 1;
    }
    if ((has_placed || bound >= (double)cg_py_runner.large) && kwnames == NULL) {
        PyObject *twin = PyDict_GetItem(twins, ufunc);

        if (nargs == cg_ops[((cg_ufunc *)twin)->ops[0]].arity &&
            (has_placed || (cg_py_broadcast_size(args, (int)nargs) >= cg_py_runner.large &&
                            cg_py_user_calls_directly())))
            return cg_py_operate(ufunc, twin, args, (int)nargs, false);
    }
    if (has_placed && cg_py_in_user_code()) {
        PyObject *result = cg_py_call_twin(ufunc, args, nargs, kwnames);

        if (result != NULL || PyErr_Occurred())
            return result;
    }
    return numpys_ufunc(ufunc, args, nargsf, kwnames);
}

/* The entry point of a method's descriptor follows from how the method takes its arguments. */
static vectorcallfunc *
usual_for_method(PyObject *method)
{
    enum { WAYS = METH_VARARGS | METH_KEYWORDS | METH_NOARGS | METH_O | METH_FASTCALL };
    static vectorcallfunc usual[WAYS + 1];

    return &usual[((PyMethodDescrObject *)method)->d_method->ml_flags & WAYS];
}

/* For np.ndarray.sum(x) and host.sum(out=x), in which NumPy would refuse a placed x. */
static PyObject *
hooked_method(PyObject *method, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    static const router how = {.measure = NOTHING};
    const Py_ssize_t nargs = PyVectorcall_NARGS(nargsf);

    if (nargs > 0 && cg_py_is_placed(args[0]))
        return call_by(&how, *usual_for_method(method), method, args, nargsf, kwnames);
    if (kwnames != NULL && holds_placed(args + nargs, PyTuple_GET_SIZE(kwnames), DEEPEST_LIST))
        return call_on_host(*usual_for_method(method), method, args, nargs, kwnames,
                            cg_py_in_user_code(), false);
    return (*usual_for_method(method))(method, args, nargsf, kwnames);
}

/* Replaces the entry point of `function` if it is the usual one. */
static PyObject *
hook(PyObject *function, vectorcallfunc *usual, vectorcallfunc ours)
{
    if (!PyType_HasFeature(Py_TYPE(function), Py_TPFLAGS_HAVE_VECTORCALL))
        Py_RETURN_NONE;

    vectorcallfunc *entry = (void *)((char *)function + Py_TYPE(function)->tp_vectorcall_offset);
    if (*usual == NULL)
        *usual = *entry;
    if (*entry == *usual && *entry != NULL)
        *entry = ours;
    Py_RETURN_NONE;
}

static PyObject *
hook_ufunc(PyObject *module CG_PY_UNUSED, PyObject *args)
{
    PyObject *ufunc, *twin;

    if (!PyArg_ParseTuple(args, "OO!", &ufunc, cg_py_ufunc_type, &twin) ||
        PyDict_SetItem(twins, ufunc, twin) < 0)
        return NULL;
    return hook(ufunc, &numpys_ufunc, hooked_ufunc);
}

static PyObject *
hook_function(PyObject *module CG_PY_UNUSED, PyObject *args)
{
    PyObject *function;
    int kind;

    if (!PyArg_ParseTuple(args, "Oi", &function, &kind))
        return NULL;
    return hook(function, &numpys_function,
                kind == OPERAND   ? hooked_costly_function
                : kind == PRODUCT ? hooked_dot
                                  : hooked_function);
}

static PyObject *
hook_method(PyObject *module CG_PY_UNUSED, PyObject *method)
{
    if (!Py_IS_TYPE(method, &PyMethodDescr_Type))
        return PyErr_Format(PyExc_TypeError, "%R is not a method of a compiled type", method);
    return hook(method, usual_for_method(method), hooked_method);
}

static PyMethodDef functions[] = {
    {"_hook_method", hook_method, METH_O, "Let a method of NumPy's array take a placed one."},
    {"_hook_ufunc", hook_ufunc, METH_VARARGS, "Send large calls of NumPy's ufunc to ours."},
    {"_hook_function", hook_function, METH_VARARGS, "Send large calls of one to the runner."},
    {0},
};

int
cg_py_init_routers(PyObject *module)
{
    if ((twins = PyDict_New()) == NULL ||
        (cg_py_router_type = (PyTypeObject *)PyType_FromSpec(&spec)) == NULL ||
        PyModule_AddType(module, cg_py_router_type) < 0 ||
        PyModule_AddStringConstant(module, "_MEASURES", measure_names) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
