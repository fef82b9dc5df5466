/* Reading and writing through keys with arrays in them, and the package's primitives for that. */
#include "python/array/key.h"

#include "ops/checking.h"
#include "ops/indexing/compact.h"
#include "ops/indexing/scatter.h"
#include "ops/inputs.h"
#include "python/args.h"
#include "python/hooks.h"
#include "python/routines/ufunc.h"
#include "runtime/bad_index.h"

/* `x`, or a copy if kernels cannot reach its elements by offsets. Fills in a local view of that. */
static PyObject *
addressable(PyObject *x, cg_array *array)
{
    if (cg_is_addressable(cg_py_borrow(x, array)))
        return Py_NewRef(x);
    PyObject *copy = cg_py_copy_as(x, array->layout.dtype, CG_ORDER_K);
    if (copy != NULL)
        cg_py_borrow(copy, array);
    return copy;
}

/* Replaces `removed` axes of `layout` at `place` by `added` of length 1. */
static void
splice_axes(cg_layout *layout, int place, int removed, int added)
{
    const size_t bytes = (size_t)(layout->ndim - place - removed) * sizeof(int64_t);

    memmove(layout->shape + place + added, layout->shape + place + removed, bytes);
    memmove(layout->strides + place + added, layout->strides + place + removed, bytes);
    layout->ndim += added - removed;
    for (int d = place; d < place + added; d++) {
        layout->shape[d] = 1;
        layout->strides[d] = 0;
    }
}

/* A local view of all that the key's mask covers, with the mask's axes where their one axis stands
 * in the result. False if that has too many. */
static bool
under_mask(const cg_py_key *key, cg_array *view)
{
    const cg_layout *mask = cg_py_layout(key->mask);
    const int place = key->selection.place;

    cg_borrow(view, &key->selection.rest);
    if (view->layout.ndim + cg_max(mask->ndim, 1) > CG_MAX_DIMS)
        return false;
    splice_axes(&view->layout, place, 0, mask->ndim);
    for (int d = 0; d < mask->ndim; d++) {
        view->layout.shape[place + d] = mask->shape[d];
        view->layout.strides[place + d] = key->mask_strides[d];
    }
    return true;
}

static PyObject *
get_selected(PyObject *x, cg_py_key *key)
{
    cg_array array;

    if (key->mask != NULL && key->selection.rest.layout.ndim == 0 && under_mask(key, &array)) {
        PyObject *view = cg_py_view_as_type(x, &array.layout, cg_py_array_type);

        return view ? cg_py_hook_masked(view, key->mask) : NULL;
    }
    if (cg_py_key_expand(key) < 0)
        return NULL;
    const cg_status status = cg_gather(&key->selection, &array);
    return key->has_ellipsis ? cg_py_wrap(status, &array) : cg_py_wrap_result(status, &array);
}

PyObject *
cg_py_get_advanced(PyObject *x, PyObject *object, cg_indexer indexer, bool inside)
{
    cg_array array;
    cg_py_key key;
    PyObject *source = addressable(x, &array), *result = NULL;

    if (source != NULL && cg_py_key_parse(&array, object, indexer, inside, &key) == 0) {
        result = get_selected(source, &key);
        cg_py_key_release(&key);
    }
    Py_XDECREF(source);
    return result && cg_py_is_scalar(result) ? result : cg_py_keep_type(result, x);
}

/* Drops leading axes of length 1, as far as the value has more than `ndim`. */
static void
trim(cg_py_operand *value, int ndim)
{
    cg_layout *layout = &value->array.layout;

    while (value->owner != NULL && layout->ndim > ndim && layout->shape[0] == 1)
        splice_axes(layout, 0, 1, 0);
}

/* Whether the value differs along the `count` axes of the result that have `after` behind them. */
static bool
varies(const cg_py_operand *value, int count, int after)
{
    const cg_layout *layout = &value->array.layout;

    for (int i = 1; value->owner != NULL && i <= count && after + i <= layout->ndim; i++)
        if (layout->shape[layout->ndim - after - i] != 1)
            return true;
    return false;
}

/* Assigns through the key's mask without counting it, and gives 1; or 0 if that cannot be done. */
static int
set_masked(const cg_py_key *key, cg_py_operand *value)
{
    const int ndim = key->selection.rest.layout.ndim, after = ndim - key->selection.place;
    cg_layout *given = &value->array.layout;
    cg_array view, mask;

    trim(value, ndim + 1);
    if ((value->owner != NULL && given->ndim > ndim + 1) || !under_mask(key, &view))
        return 0;
    cg_py_borrow(key->mask, &mask);
    if (varies(value, 1, after)) {
        bool done = false;

        return ndim == 0 && cg_py_check(cg_assign_picked(&view, &mask, &value->array, &done)) < 0
                   ? -1
                   : done;
    }
    if (value->owner != NULL && given->ndim > after)
        splice_axes(given, given->ndim - after - 1, 1, mask.layout.ndim);
    splice_axes(&mask.layout, mask.layout.ndim, 0, after);
    return cg_py_check(cg_assign(&view, &value->operand, &mask)) < 0 ? -1 : 1;
}

/* Scatters in order, with the target as a view of `x`. Steals *slots. */
static int
scatter_in_order(PyObject *x, const cg_array *target, const cg_array *slots,
                 const cg_py_operand *value)
{
    PyObject *places = cg_py_wrap(CG_OK, slots);
    PyObject *view = places ? cg_py_view_as_type(x, &target->layout, cg_py_array_type) : NULL;
    PyObject *items =
        view ? cg_py_view_as_type(value->owner, &value->array.layout, cg_py_array_type) : NULL;
    PyObject *none = items ? cg_py_hook_scatter_in_order(view, places, items) : NULL;

    Py_XDECREF(none);
    Py_XDECREF(items);
    Py_XDECREF(view);
    Py_XDECREF(places);
    return none ? 0 : -1;
}

static int
set_selected(PyObject *x, cg_py_key *key, cg_py_operand *value)
{
    const cg_selection *selection = &key->selection;
    const int masked = key->mask ? set_masked(key, value) : 0;
    cg_array target, slots;

    if (masked != 0 || cg_py_key_expand(key) < 0)
        return masked > 0 ? 0 : -1;
    trim(value, selection->ndim + selection->rest.layout.ndim);

    int64_t strides[CG_MAX_DIMS];
    if (cg_selection_as_view(selection, &target) &&
        (value->owner == NULL || cg_broadcast_strides(&value->array.layout, target.layout.ndim,
                                                      target.layout.shape, strides)))
        return cg_py_check(cg_assign(&target, &value->operand, NULL));

    const bool contested =
        !selection->unique &&
        varies(value, selection->ndim, selection->rest.layout.ndim - selection->place);
    const bool few = cg_shape_size(selection->ndim, selection->shape) *
                         cg_layout_size(&selection->rest.layout) <=
                     CG_FEW_SLOTS;
    const bool sorts = contested && !few && cg_selection_is_sparse(selection);
    if (cg_py_check(cg_selection_slots(selection, contested && !few && !sorts, &target, &slots)) <
        0)
        return -1;
    if (sorts)
        return scatter_in_order(x, &target, &slots, value);
    const cg_status status =
        (contested && few ? cg_scatter_few : cg_scatter)(&target, &slots, &value->operand);
    cg_storage_release(slots.storage);
    return cg_py_check(status);
}

/* NumPy's rule for a mask that is the whole key, and has the array's own shape. */
static int
check_mask_value(const cg_py_key *key, const cg_array *array, const cg_py_operand *value)
{
    if (key->mask == NULL || key->has_ellipsis || key->selection.rest.layout.ndim > 0 ||
        cg_py_layout(key->mask)->ndim != array->layout.ndim || value->owner == NULL ||
        value->array.layout.ndim <= 1)
        return 0;
    PyErr_Format(PyExc_TypeError,
                 "boolean array indexing assignment requires a 0 or 1-dimensional input, input "
                 "has %d dimensions",
                 value->array.layout.ndim);
    return -1;
}

int
cg_py_set_advanced(PyObject *x, PyObject *object, PyObject *given, cg_indexer indexer)
{
    cg_py_operand value;
    cg_array array;
    cg_py_key key;
    PyObject *to = addressable(x, &array);
    int result = -1;

    if (to != NULL && cg_py_key_parse(&array, object, indexer, false, &key) == 0) {
        if (cg_py_stored_operand_from(given, array.layout.dtype, &value) == 0) {
            if (check_mask_value(&key, &array, &value) == 0)
                result = set_selected(to, &key, &value);
            cg_py_operand_release(&value);
        }
        cg_py_key_release(&key);
    }
    if (result == 0 && to != x)
        result = cg_py_assign(cg_py_borrow(x, &array), to);
    Py_XDECREF(to);
    return result;
}

/* A converter for PyArg_ParseTuple. */
static int
parse_indexer(PyObject *name, void *indexer)
{
    for (int i = 0; PyUnicode_Check(name) && i < CG_INDEXER_COUNT; i++) {
        if (PyUnicode_CompareWithASCIIString(name, cg_indexer_names[i]) == 0) {
            *(cg_indexer *)indexer = (cg_indexer)i;
            return 1;
        }
    }
    PyErr_Format(PyExc_ValueError, "%R is not an operation that takes indices", name);
    return 0;
}

static PyObject *
getitem(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *x, *key;
    cg_indexer indexer;
    int inside = false;

    if (!PyArg_ParseTuple(args, "O!OO&|p", cg_py_array_type, &x, &key, parse_indexer, &indexer,
                          &inside))
        return NULL;
    return cg_py_get_advanced(x, key, indexer, inside);
}

static PyObject *
setitem(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *x, *key, *value;
    cg_indexer indexer;

    if (!PyArg_ParseTuple(args, "OOOO&", &x, &key, &value, parse_indexer, &indexer) ||
        cg_py_check_writeable(x, "assignment destination") < 0 ||
        cg_py_set_advanced(x, key, value, indexer) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *
in_range(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    cg_axis_index index = {0};
    cg_indexer indexer;
    cg_array checked;
    PyObject *given;
    bool distinct;

    if (!PyArg_ParseTuple(args, "OLiO&", &given, &index.length, &index.axis, parse_indexer,
                          &indexer))
        return NULL;
    index.length = cg_max(index.length, 0);
    index.axis &= CG_CHECK_FIELD;
    if (PyArray_Check(given))
        return cg_py_upload_indices((PyArrayObject *)given, indexer, &index, CG_CHECK_STRICT,
                                    &distinct);
    if (!cg_py_is_array(given) || !cg_is_integer(cg_py_layout(given)->dtype))
        return PyErr_Format(PyExc_TypeError, "indices must be an array of integers");
    cg_py_borrow(given, &index.array);
    if (indexer != CG_INDEXER_REDUCEAT)
        return cg_py_wrap(cg_checked_places(indexer, &index, CG_CHECK_STRICT, CG_INT64, &checked),
                          &checked);
    /* Its kernel fuses nothing, so a copy would cost a launch. */
    if (cg_indices_are_sound(&index.array, cg_check_word(indexer, &index, CG_CHECK_FORWARD)))
        return Py_NewRef(given);
    return cg_py_wrap(cg_checked_places(indexer, &index, CG_CHECK_FORWARD, CG_INT64, &checked),
                      &checked);
}

static PyObject *
slots_of(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *x, *object, *result = NULL;
    cg_array array, target, slots;
    cg_py_key key;

    if (!PyArg_ParseTuple(args, "OO", &x, &object) || cg_py_check_writeable(x, "the array") < 0)
        return NULL;
    if (!cg_is_addressable(cg_py_borrow(x, &array)))
        Py_RETURN_NONE;
    if (cg_py_key_parse(&array, object, CG_INDEXER_AT, false, &key) < 0)
        return NULL;
    if (cg_py_key_expand(&key) == 0 &&
        (result = cg_py_wrap(cg_selection_slots(&key.selection, false, &target, &slots), &slots)))
        result =
            Py_BuildValue("NN", cg_py_view_as_type(x, &target.layout, cg_py_array_type), result);
    cg_py_key_release(&key);
    return result;
}

static PyObject *
scatter(PyObject *self CG_PY_UNUSED, PyObject *args)
{
    PyObject *ufunc, *x, *places, *given;
    cg_array target, slots;
    cg_py_operand items;
    bool done = true;
    int in_runs;

    if (!PyArg_ParseTuple(args, "OOO!Op", &ufunc, &x, cg_py_array_type, &places, &given,
                          &in_runs) ||
        cg_py_check_writeable(x, "the target") < 0)
        return NULL;
    const cg_layout *layout = &cg_py_borrow(x, &target)->layout;
    if (layout->ndim != 1 || !cg_layout_is_c(layout) || !cg_is_addressable(&target))
        return PyErr_Format(PyExc_ValueError, "the target must be one dense, aligned dimension");
    if (cg_py_operand_from(given, CG_NO_DTYPE, &items) < 0)
        return NULL;
    cg_py_borrow(places, &slots);

    const cg_op op = Py_IS_TYPE(ufunc, cg_py_ufunc_type) ? ((cg_ufunc *)ufunc)->ops[0] : CG_OP_COPY;
    const cg_status status = in_runs
                                 ? cg_scatter_runs(op, &target, &slots, &items.operand)
                                 : cg_scatter_at_once(op, &target, &slots, &items.operand, &done);
    cg_py_operand_release(&items);
    return cg_py_check(status) < 0 ? NULL : PyBool_FromLong(done);
}

static PyObject *
holds_device_array(PyObject *self CG_PY_UNUSED, PyObject *object)
{
    const int found = cg_py_holds_device_array(object);

    return found < 0 ? NULL : PyBool_FromLong(found);
}

static PyMethodDef functions[] = {
    {"_getitem", getitem, METH_VARARGS, "Copy what a key selects, for a named operation."},
    {"_setitem", setitem, METH_VARARGS, "Assign to what a key selects, for a named operation."},
    {"_in_range", in_range, METH_VARARGS, "Check that indices lie from 0 to a length."},
    {"_slots", slots_of, METH_VARARGS, "Give the target and the slots that a key selects."},
    {"_scatter", scatter, METH_VARARGS, "Update the slots of a target by a ufunc."},
    {"_holds_device_array", holds_device_array, METH_O, "Whether NumPy would download it."},
    {0},
};

int
cg_py_init_advanced(PyObject *module)
{
    return PyModule_AddFunctions(module, functions);
}
