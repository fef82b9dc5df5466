/* Counting integers whose range is known. A loop over clusters or classes does it many times. */
#include "python/array/ndarray.h"

#include "ops/indexing/scatter.h"
#include "ops/inputs.h"
#include "python/args.h"

/* Longer totals must be checked against the device's memory, and are no longer bound by the host.
 */
enum { MOST_TOTALS = 1 << 20 };

static bool
is_below(const cg_array *numbers, int64_t end)
{
    const cg_layout *layout = &numbers->layout;
    cg_input input;

    cg_input_array(&input, numbers, layout->dtype, layout->ndim, layout->shape);
    return end > 0 && cg_input_lies_within(
                          &input, (cg_positions){layout->ndim, layout->shape, NULL}, 0, end - 1);
}

static PyObject *
lies_below(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    long long end;
    PyObject *given;
    cg_array array;

    if (!PyArg_ParseTuple(args, "O!L", cg_py_array_type, &given, &end))
        return NULL;
    return PyBool_FromLong(is_below(cg_py_borrow(given, &array), end));
}

static bool
is_vector(PyObject *object, const char *kinds)
{
    return Py_IS_TYPE(object, cg_py_array_type) && cg_py_layout(object)->ndim == 1 &&
           strchr(kinds, cg_dtypes[cg_py_layout(object)->dtype].kind) != NULL;
}

static PyObject *
tally_at_once(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"_tally_at_once", 3, 3, {"", "", ""}};
    cg_operand items = {.scalar = cg_scalar_int(1)};
    cg_array numbers, weights, totals;
    PyObject *given[3];
    int overflow;
    bool done = false;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0)
        return NULL;

    const bool weighs = given[1] != Py_None;
    const int64_t length =
        PyLong_CheckExact(given[2]) ? PyLong_AsLongLongAndOverflow(given[2], &overflow) : 0;
    if (length > MOST_TOTALS || !is_vector(given[0], "i") ||
        (weighs && (!is_vector(given[1], "biuf"))))
        Py_RETURN_NONE;
    cg_py_borrow(given[0], &numbers);
    if (weighs)
        items.array = cg_py_borrow(given[1], &weights);
    if (numbers.layout.shape[0] == 0 || !is_below(&numbers, length) ||
        (weighs && weights.layout.shape[0] != numbers.layout.shape[0]))
        Py_RETURN_NONE;

    const cg_scalar zero = cg_scalar_int(0);
    cg_layout_dense(&totals.layout, weighs ? CG_FLOAT64 : CG_INT64, 1, &length, NULL);
    cg_status status = cg_fill(NULL, &zero, &totals);
    if (status == CG_OK)
        status = cg_scatter_at_once(CG_OP_ADD, &totals, &numbers, &items, &done);
    if (status != CG_OK || !done)
        cg_drop(&totals);
    return status != CG_OK || done ? cg_py_wrap(status, &totals) : Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"_lies_below", lies_below, METH_VARARGS, "Whether integers are known to be in range(end)."},
    CG_PY_FAST("_tally_at_once", tally_at_once, "The plain case of bincount, or None."),
    {0},
};

int
cg_py_init_tally(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
