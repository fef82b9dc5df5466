/* The primitives behind sorting, searching and quantiles. */
#include "python/array/convert.h"

#include "ops/sort/order.h"
#include "python/args.h"

static PyObject *
sort(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"_sort", 4, 4, {"", "", "", ""}};
    bool descending = false, wants_values = false, wants_indices = false;
    cg_array values, indices;
    cg_py_operand from;
    PyObject *given[4];

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        cg_py_parse_flag(given[1], &descending) < 0 ||
        cg_py_parse_flag(given[2], &wants_values) < 0 ||
        cg_py_parse_flag(given[3], &wants_indices) < 0 ||
        cg_py_array_operand_from(given[0], &from) < 0)
        return NULL;
    wants_values |= !wants_indices;
    const cg_status status = cg_sort(&from.array, descending, wants_values ? &values : NULL,
                                     wants_indices ? &indices : NULL);
    cg_py_operand_release(&from);
    if (status != CG_OK)
        return cg_py_raise(status);
    return Py_BuildValue("NN", wants_values ? cg_py_wrap(CG_OK, &values) : Py_NewRef(Py_None),
                         wants_indices ? cg_py_wrap(CG_OK, &indices) : Py_NewRef(Py_None));
}

static PyObject *
search(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"_search", 3, 3, {"", "", ""}};
    PyObject *given[3], *result = NULL;
    cg_py_operand sorted, wanted;
    bool right = false;
    cg_array places;

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        cg_py_parse_flag(given[2], &right) < 0 || cg_py_array_operand_from(given[0], &sorted) < 0)
        return NULL;
    if (cg_py_array_operand_from(given[1], &wanted) == 0) {
        result =
            cg_py_wrap_result(cg_search(&sorted.array, &wanted.array, right, &places), &places);
        cg_py_operand_release(&wanted);
    }
    cg_py_operand_release(&sorted);
    return result;
}

/* Steals the three results. */
static PyObject *
wrap_brackets(cg_status status, const cg_array *results)
{
    if (status != CG_OK)
        return cg_py_raise(status);
    if (results[1].storage == NULL)
        return Py_BuildValue("(N)", cg_py_wrap(CG_OK, &results[0]));
    return Py_BuildValue("NNN", cg_py_wrap(CG_OK, &results[0]), cg_py_wrap(CG_OK, &results[1]),
                         cg_py_wrap(CG_OK, &results[2]));
}

static PyObject *
bracket(CG_PY_PARAMETERS)
{
    static const cg_py_signature signature = {"_bracket", 5, 5, {"", "", "", "", ""}};
    cg_quantile_request request = {0};
    cg_py_operand from, levels = {0};
    PyObject *given[5], *result = NULL;
    cg_array results[3];

    if (cg_py_parse(&signature, NULL, args, nargs, kwnames, given) < 0 ||
        (request.method = PyUnicode_AsUTF8(given[2])) == NULL ||
        cg_py_parse_flag(given[3], &request.is_single) < 0 ||
        cg_py_parse_flag(given[4], &request.skips_nans) < 0)
        return NULL;
    if (PyFloat_Check(given[1]))
        request.level = PyFloat_AS_DOUBLE(given[1]);
    else if (cg_py_array_operand_from(given[1], &levels) == 0)
        request.levels = &levels.array;
    else
        return NULL;
    if (cg_py_array_operand_from(given[0], &from) == 0) {
        result = wrap_brackets(cg_bracket_quantiles(&from.array, &request, results), results);
        cg_py_operand_release(&from);
    }
    cg_py_operand_release(&levels);
    return result;
}

static PyMethodDef functions[] = {
    CG_PY_FAST("_sort", sort, "Sort along the last axis; give the values and their places."),
    CG_PY_FAST("_search", search, "Bisect a sorted vector for values of the same dtype."),
    CG_PY_FAST("_bracket", bracket, "Find the values on either side of quantiles of rows."),
    {0},
};

int
cg_py_init_order(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
