/* Reductions: as functions, as methods of an ndarray, and as ufunc.reduce. */
#include "python/routines/ufunc.h"

#include "ops/reduce.h"
#include "python/args.h"
#include "python/array/traps.h"
#include "python/dtype.h"
#include "python/hooks.h"
#include "python/interop/override.h"

/* What a parameter means, wherever a signature puts it. */
typedef enum role {
    ARRAY,
    AXIS,
    DTYPE,
    OUT,
    KEEPDIMS,
    INITIAL,
    WHERE,
    DDOF,
    MEAN,
    CORRECTION,
    ROLE_COUNT,
} role;

typedef struct parameter_list {
    int positional, count;
    role roles[ROLE_COUNT];
} parameter_list;

static const char *const role_names[ROLE_COUNT] = {
    "a", "axis", "dtype", "out", "keepdims", "initial", "where", "ddof", "mean", "correction"};

#define TOTAL_TEXT "dtype=None, out=None, keepdims=False, initial=None, where=True"
static const parameter_list TOTAL = {7, 7, {ARRAY, AXIS, DTYPE, OUT, KEEPDIMS, INITIAL, WHERE}};

#define EXTREME_TEXT "out=None, keepdims=False, initial=None, where=True"
static const parameter_list EXTREME = {6, 6, {ARRAY, AXIS, OUT, KEEPDIMS, INITIAL, WHERE}};

#define TRUTH_TEXT "out=None, keepdims=False, *, where=True"
static const parameter_list TRUTH = {4, 5, {ARRAY, AXIS, OUT, KEEPDIMS, WHERE}};

#define AVERAGE_TEXT "dtype=None, out=None, keepdims=False, *, where=True"
static const parameter_list AVERAGE = {5, 6, {ARRAY, AXIS, DTYPE, OUT, KEEPDIMS, WHERE}};

#define SPREAD_TEXT \
    "dtype=None, out=None, ddof=0, keepdims=False, *, where=True, mean=None, correction=None"
static const parameter_list SPREAD = {
    6, 9, {ARRAY, AXIS, DTYPE, OUT, DDOF, KEEPDIMS, WHERE, MEAN, CORRECTION}};

#define PLACE_TEXT "out=None, *, keepdims=False"
static const parameter_list PLACE = {3, 4, {ARRAY, AXIS, OUT, KEEPDIMS}};

/* Columns: name, parameters, reducer, operation (which only FOLD reads), summary. */
#define REDUCTIONS(X)                                                                      \
    X(sum, TOTAL, FOLD, ADD, "Add the elements along the axes.")                           \
    X(prod, TOTAL, FOLD, MULTIPLY, "Multiply the elements along the axes.")                \
    X(min, EXTREME, FOLD, MINIMUM, "Find the least element along the axes.")               \
    X(max, EXTREME, FOLD, MAXIMUM, "Find the greatest element along the axes.")            \
    X(any, TRUTH, FOLD, LOGICAL_OR, "Test whether any element along the axes is true.")    \
    X(all, TRUTH, FOLD, LOGICAL_AND, "Test whether all elements along the axes are true.") \
    X(mean, AVERAGE, MEAN, ADD, "Average the elements along the axes.")                    \
    X(var, SPREAD, VAR, ADD, "Compute the variance along the axes.")                       \
    X(std, SPREAD, STD, ADD, "Compute the standard deviation along the axes.")             \
    X(argmin, PLACE, ARGMIN, ADD, "Find the index of the first least element.")            \
    X(argmax, PLACE, ARGMAX, ADD, "Find the index of the first greatest element.")

typedef struct reduction {
    const char *name;
    const parameter_list *parameters;
    cg_reducer reducer;
    cg_op op;
    bool of_ufunc; /* Its array is called `array`, and its default axis is 0. */
} reduction;

/* Fills `given`, by role, with borrowed references or NULL. */
static int
parse_roles(const reduction *kind, PyObject *first, PyObject *const *args, Py_ssize_t nargs,
            PyObject *kwnames, PyObject **given)
{
    const parameter_list *list = kind->parameters;
    cg_py_signature signature = {kind->name, 1, list->positional, {NULL}};
    PyObject *values[ROLE_COUNT];

    for (int i = 0; i < list->count; i++)
        signature.names[i] = i == 0 && kind->of_ufunc ? "array" : role_names[list->roles[i]];
    if (cg_py_parse(&signature, first, args, nargs, kwnames, values) < 0)
        return -1;
    for (int i = 0; i < list->count; i++)
        given[list->roles[i]] = values[i];
    if (given[WHERE] == Py_True)
        given[WHERE] = NULL;
    else if (given[WHERE] == Py_None)
        given[WHERE] = Py_False;
    return cg_py_parse_out(given[OUT], 1, &given[OUT]);
}

static int
parse_ddof(PyObject *const *given, double *ddof)
{
    *ddof = given[DDOF] ? PyFloat_AsDouble(given[DDOF]) : 0;
    if (cg_py_given(given[CORRECTION]) && !PyErr_Occurred()) {
        if (*ddof != 0)
            PyErr_SetString(PyExc_ValueError, "ddof and correction can't be provided together");
        else
            *ddof = PyFloat_AsDouble(given[CORRECTION]);
    }
    return PyErr_Occurred() ? -1 : 0;
}

static int
parse_axes(const reduction *kind, PyObject *object, int ndim, uint32_t *axes)
{
    if (kind->of_ufunc && object == NULL) {
        *axes = ndim > 0;
        return 0;
    }
    if (kind->parameters == &PLACE && object != NULL && PyTuple_Check(object)) {
        PyErr_Format(PyExc_TypeError, "%s() takes one axis, not the tuple %R", kind->name, object);
        return -1;
    }
    if (kind->reducer == CG_REDUCE_FOLD || kind->parameters == &PLACE)
        return cg_py_parse_reduced_axes(object, ndim, axes);
    return cg_py_parse_axes(object, ndim, axes);
}

/* As in NumPy, folds are taken in a dtype that holds both the array's and that of `out`. */
static int
heed_out(const reduction *kind, cg_dtype from, PyObject *out, cg_reduce_options *options)
{
    cg_dtype to;

    if (cg_py_check_writeable(out, "output array") < 0)
        return -1;
    to = cg_py_layout(out)->dtype;
    if (kind->parameters == &PLACE)
        return cg_py_check_cast("the output array", to, CG_INT64, CG_CAST_SAFE);
    if (options->dtype == CG_NO_DTYPE && (kind->op == CG_OP_ADD || kind->op == CG_OP_MULTIPLY) &&
        (kind->reducer == CG_REDUCE_FOLD ||
         (kind->reducer == CG_REDUCE_MEAN && cg_is_inexact(from) && !cg_is_half(from))))
        options->dtype = cg_promote(from, to);
    if (options->dtype != CG_NO_DTYPE || kind->reducer != CG_REDUCE_FOLD ||
        cg_promote(from, to) == from)
        return 0;

    const cg_reduce_options plain = {.op = kind->op, .dtype = CG_NO_DTYPE};
    cg_reduction fold;
    if (cg_py_check(cg_type_fold(cg_promote(from, to), &plain, &fold)) < 0)
        return -1;
    options->dtype = fold.result;
    return 0;
}

static PyObject *
or_none(PyObject *value)
{
    return value ? value : Py_None;
}

static PyObject *
tuple_of_axes(uint32_t set)
{
    int64_t axes[CG_MAX_DIMS];
    int count = 0;

    for (int d = 0; d < CG_MAX_DIMS; d++) {
        if (set >> d & 1)
            axes[count++] = d;
    }
    return cg_py_tuple_of(count, axes);
}

/* Has the package compose a reduction with `where=`, `initial=` or `mean=`. */
static PyObject *
compose(const reduction *kind, PyObject *array, const cg_reduce_options *options,
        PyObject *const *given)
{
    PyObject *dtype =
        options->dtype == CG_NO_DTYPE ? Py_None : (PyObject *)cg_py_descr(options->dtype);
    PyObject *keepdims = options->keepdims ? Py_True : Py_False, *result;
    cg_array local;

    if (dtype == NULL)
        return NULL;
    if (kind->reducer == CG_REDUCE_FOLD)
        result = cg_py_hook_fold(cg_py_ufunc_named(cg_ops[kind->op].name), array,
                                 tuple_of_axes(options->axes), dtype, keepdims,
                                 or_none(given[INITIAL]), or_none(given[WHERE]));
    else
        result = cg_py_hook_moment(kind->name, array, tuple_of_axes(options->axes), dtype, keepdims,
                                   options->ddof, or_none(given[WHERE]), or_none(given[MEAN]));
    if (result != NULL && !cg_py_is_array(result))
        Py_SETREF(result, PyErr_Format(PyExc_SystemError, "%s() gave %R", kind->name, result));
    if (result != NULL && cg_py_layout(result)->ndim == 0 && !cg_py_is_scalar(result))
        Py_SETREF(result, cg_py_snapshot(cg_py_borrow(result, &local)));
    return result;
}

/* As cg_py_trap, for the reductions that do arithmetic. */
static PyObject *
trap(const char *operation, cg_op op, PyObject *result, PyObject *array, uint32_t axes)
{
    const bool computes = op == CG_OP_ADD || op == CG_OP_MULTIPLY || op == CG_OP_SUBTRACT;
    const int trapping = result != NULL && computes ? cg_py_is_trapping() : 0;
    PyObject *listed = trapping > 0 ? tuple_of_axes(axes) : NULL;

    if (listed != NULL)
        result = cg_py_trap(result, operation, &array, 1, listed);
    else if (trapping != 0)
        Py_CLEAR(result);
    Py_XDECREF(listed);
    return result;
}

/* Whether errstate must see that a variance divides by zero, which its kernel hides. -1 on error.
 */
static int
traps_lack_of_freedom(const cg_layout *layout, const cg_reduce_options *options)
{
    double count = 1;

    if (!(options->ddof > 0))
        return 0;
    for (int d = 0; d < layout->ndim; d++)
        count *= options->axes >> d & 1 ? (double)layout->shape[d] : 1;
    return options->ddof >= count ? cg_py_is_trapping() : 0;
}

static PyObject *
run(const reduction *kind, PyObject *first, PyObject *const *args, Py_ssize_t nargs,
    PyObject *kwnames)
{
    cg_reduce_options options = {.reducer = kind->reducer, .op = kind->op};
    PyObject *given[ROLE_COUNT] = {NULL}, *result = NULL, *out;
    cg_py_operand from;
    cg_array array;

    if (first != NULL && !cg_py_is_plain_array(first)) {
        if ((result = cg_py_hook_subclass_method(first, kind->name)) != NULL)
            Py_SETREF(result, PyObject_Vectorcall(result, args, nargs, kwnames));
        return result;
    }
    options.dtype = kind->parameters == &TRUTH ? CG_BOOL : CG_NO_DTYPE;
    if (parse_roles(kind, first, args, nargs, kwnames, given) < 0 ||
        cg_py_parse_dtype(given[DTYPE], &options.dtype) < 0 ||
        cg_py_parse_flag(given[KEEPDIMS], &options.keepdims) < 0 ||
        parse_ddof(given, &options.ddof) < 0 || cg_py_array_operand_from(given[ARRAY], &from) < 0)
        return NULL;
    out = given[OUT] == Py_Ellipsis ? NULL : given[OUT];
    if (parse_axes(kind, given[AXIS], from.array.layout.ndim, &options.axes) < 0 ||
        (out != NULL && heed_out(kind, from.array.layout.dtype, out, &options) < 0) ||
        (options.dtype != CG_NO_DTYPE &&
         cg_py_warn_cast(from.array.layout.dtype, options.dtype) < 0))
        goto done;

    const int divides = traps_lack_of_freedom(&from.array.layout, &options);
    if (divides < 0)
        goto done;
    if (divides || given[WHERE] != NULL || cg_py_given(given[INITIAL]) || cg_py_given(given[MEAN]))
        result = compose(kind, from.owner, &options, given);
    else
        result = trap("reduce", kind->op,
                      cg_py_wrap_result(cg_reduce(&from.array, &options, &array), &array),
                      from.owner, options.axes);
    if (out != NULL)
        result = cg_py_deliver(result, out, kind->name, CG_CAST_UNSAFE);
    else if (given[OUT] != NULL && result != NULL && cg_py_is_scalar(result))
        Py_SETREF(result, cg_py_copy_as(result, cg_py_layout(result)->dtype, CG_ORDER_K));

done:
    cg_py_operand_release(&from);
    return result;
}

/* Each serves as a method, and as a function, whose `self` is the module. */
#define AS_FUNCTION(name, parameters, reducer, op, summary)                                 \
    static PyObject *reduce_##name(CG_PY_PARAMETERS)                                        \
    {                                                                                       \
        static const reduction kind = {#name, &parameters, CG_REDUCE_##reducer, CG_OP_##op, \
                                       false};                                              \
                                                                                            \
        return run(&kind, cg_py_is_array(self) ? self : NULL, args, nargs, kwnames);        \
    }
REDUCTIONS(AS_FUNCTION)

static PyObject *
ufunc_reduce(CG_PY_PARAMETERS)
{
    const cg_ufunc *ufunc = (cg_ufunc *)self;
    const reduction kind = {"reduce", &TOTAL, CG_REDUCE_FOLD, ufunc->ops[0], true};

    if (cg_ops[kind.op].arity != 2 || ufunc->nout != 1)
        return PyErr_Format(PyExc_ValueError,
                            "reduce only supported for binary functions with one result, not %s",
                            ufunc->name);
    if (cg_py_any_has_say(args, nargs + (kwnames ? PyTuple_GET_SIZE(kwnames) : 0)))
        return cg_py_ask_operands(self, "reduce", args, nargs, kwnames);
    return run(&kind, NULL, args, nargs, kwnames);
}

static PyObject *
nan_moment(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"_nan_moment", 6, 6, {"", "", "", "", "", ""}};
    cg_reduce_options options = {.reducer = CG_REDUCE_MEAN, .skips_nan = true};
    PyObject *given[6], *result = NULL;
    cg_py_operand from;
    cg_array array;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0)
        return NULL;
    if (PyUnicode_Check(given[0]) && PyUnicode_CompareWithASCIIString(given[0], "mean") != 0)
        options.reducer =
            PyUnicode_CompareWithASCIIString(given[0], "var") == 0 ? CG_REDUCE_VAR : CG_REDUCE_STD;
    options.ddof = PyFloat_AsDouble(given[5]);
    if (PyErr_Occurred() || cg_py_parse_dtype(given[3], &options.dtype) < 0 ||
        cg_py_parse_flag(given[4], &options.keepdims) < 0 ||
        cg_py_array_operand_from(given[1], &from) < 0)
        return NULL;
    if (cg_dtypes[from.array.layout.dtype].kind != 'f' || cg_dtypes[options.dtype].kind != 'f')
        PyErr_SetString(PyExc_TypeError, "_nan_moment() takes and gives real floats");
    else if (cg_py_parse_reduced_axes(given[2], from.array.layout.ndim, &options.axes) == 0)
        result = trap("nanreduce", CG_OP_ADD,
                      cg_py_wrap_result(cg_reduce(&from.array, &options, &array), &array),
                      from.owner, options.axes);
    cg_py_operand_release(&from);
    return result;
}

#define ROW(name, first, text, summary) \
    CG_PY_FAST(#name, reduce_##name, #name "(" first ", axis=None, " text ")\n--\n\n" summary),
#define AS_METHOD_ROW(name, parameters, reducer, op, summary) \
    ROW(name, "$self, /", parameters##_TEXT, summary)
#define AS_FUNCTION_ROW(name, parameters, reducer, op, summary) \
    ROW(name, "a", parameters##_TEXT, summary)

static PyMethodDef methods[] = {REDUCTIONS(AS_METHOD_ROW){0}};
static PyMethodDef functions[] = {
    CG_PY_FAST("_nan_moment", nan_moment, "A mean, var or std that leaves out NaNs."),
    REDUCTIONS(AS_FUNCTION_ROW){0},
};

static PyMethodDef ufunc_methods[] = {
    CG_PY_FAST("reduce", ufunc_reduce,
               "reduce($self, /, array, axis=0, " TOTAL_TEXT ")\n--\n\n"
               "Combine the elements along the axes with this ufunc."),
    {0},
};

int
cg_py_init_reduce(PyObject *module)
{
    if (cg_py_add_methods(cg_py_array_type, methods) < 0 ||
        cg_py_add_methods(cg_py_ufunc_type, ufunc_methods) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
