/* The primitives from which the package composes scans, compaction and correlation. */
#include "python/routines/ufunc.h"

#include "ops/correlate.h"
#include "ops/indexing/compact.h"
#include "ops/inputs.h"
#include "ops/reduceat.h"
#include "ops/scan.h"
#include "python/args.h"
#include "python/array/traps.h"
#include "python/dtype.h"

static int
parse_binary_op(PyObject *object, const char *method, cg_op *op)
{
    const cg_ufunc *ufunc = (cg_ufunc *)object;

    if (!PyObject_TypeCheck(object, cg_py_ufunc_type)) {
        PyErr_Format(PyExc_TypeError, "%s needs a ufunc, not %R", method, object);
        return -1;
    }
    *op = ufunc->ops[0];
    if (cg_ops[*op].arity == 2 && ufunc->nout == 1)
        return 0;
    PyErr_Format(PyExc_ValueError, "%s only supported for binary functions with one result, not %s",
                 method, ufunc->name);
    return -1;
}

/* The arguments that every fold along one axis starts with: ufunc, array, axis and dtype. */
typedef struct fold {
    cg_op op;
    cg_py_operand from;
    int axis;
    cg_dtype dtype;
} fold;

/* On success, follow with cg_py_operand_release. */
static int
parse_fold(const char *method, PyObject *const *given, fold *parsed)
{
    const cg_layout *layout = &parsed->from.array.layout;

    parsed->dtype = CG_NO_DTYPE;
    if (parse_binary_op(given[0], method, &parsed->op) < 0 ||
        cg_py_parse_dtype(given[3], &parsed->dtype) < 0 ||
        cg_py_array_operand_from(given[1], &parsed->from) < 0)
        return -1;
    if (layout->ndim == 0)
        PyErr_Format(PyExc_TypeError, "cannot %s on a scalar", method);
    else if (cg_py_parse_axis(given[2], layout->ndim, &parsed->axis) == 0 &&
             (parsed->dtype == CG_NO_DTYPE || cg_py_warn_cast(layout->dtype, parsed->dtype) >= 0))
        return 0;
    cg_py_operand_release(&parsed->from);
    return -1;
}

static PyObject *
accumulate(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"_accumulate", 4, 4, {"", "", "", ""}};
    PyObject *given[4], *result;
    cg_array array;
    fold f;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        parse_fold("accumulate", given, &f) < 0)
        return NULL;
    result = cg_py_wrap(cg_scan(&f.from.array, f.op, f.axis, f.dtype, &array), &array);
    if (f.op == CG_OP_ADD || f.op == CG_OP_MULTIPLY || f.op == CG_OP_SUBTRACT)
        result = cg_py_trap(result, "accumulate", &f.from.owner, 1, NULL);
    cg_py_operand_release(&f.from);
    return result;
}

static PyObject *
reduceat(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"_reduceat", 5, 5, {"", "", "", "", ""}};
    PyObject *given[5], *result = NULL;
    cg_py_operand starts;
    cg_array array;
    fold f;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        parse_fold("reduceat", given, &f) < 0)
        return NULL;
    if (cg_py_array_operand_from(given[4], &starts) == 0) {
        result = cg_py_wrap(
            cg_reduceat(&f.from.array, f.op, f.axis, f.dtype, &starts.array, &array), &array);
        cg_py_operand_release(&starts);
    }
    cg_py_operand_release(&f.from);
    return result;
}

static PyObject *
compact(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"_compact", 1, 2, {"", ""}};
    cg_array mask, values, array;
    PyObject *given[2];

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0)
        return NULL;
    PyObject *source = given[1] ? given[1] : given[0];
    if (!cg_py_is_array(given[0]) || !cg_py_is_array(source))
        return PyErr_Format(PyExc_TypeError, "_compact() takes device arrays");
    cg_py_borrow(given[0], &mask);
    cg_py_borrow(source, &values);
    if (mask.layout.ndim != 1 || values.layout.ndim != 1 ||
        mask.layout.shape[0] != values.layout.shape[0])
        return PyErr_Format(PyExc_ValueError, "_compact() takes vectors of one length");
    return cg_py_wrap(cg_compact(&mask, given[1] ? &values : NULL, &array), &array);
}

static PyObject *
correlate(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    cg_array signal, taps, array;
    long long lead, results;
    PyObject *given[2];

    if (!PyArg_ParseTuple(args, "O!O!LL", cg_py_array_type, &given[0], cg_py_array_type, &given[1],
                          &lead, &results))
        return NULL;
    cg_py_borrow(given[0], &signal);
    cg_py_borrow(given[1], &taps);
    return cg_py_wrap(cg_correlate(&signal, &taps, lead, results, &array), &array);
}

static PyMethodDef functions[] = {
    {"_correlate", correlate, METH_VARARGS, "Partial sums of the sliding products of vectors."},
    CG_PY_FAST("_accumulate", accumulate, "The running fold of a ufunc along one axis."),
    CG_PY_FAST("_reduceat", reduceat, "The folds of a ufunc over segments of one axis."),
    CG_PY_FAST("_compact", compact, "The elements, or the positions, where a mask is not zero."),
    {0},
};

int
cg_py_init_scan(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
