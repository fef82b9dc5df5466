/* Basic indexing and assignment, length and iteration. Other keys go to advanced_index.c. */
#include "python/array/key.h"
#include "python/interop/callers.h"

typedef enum selection {
    FAILED = -1,
    VIEW,
    ELEMENT, /* An integer for each dimension. */
    ADVANCED,
} selection;

static __attribute__((noinline)) selection
select_by_any(PyObject *self, PyObject *const *items, Py_ssize_t count, cg_array *selected)
{
    cg_py_key_counts found = {0};
    cg_layout *to = &selected->layout;
    cg_array whole;
    const cg_layout *from = &cg_py_borrow(self, &whole)->layout;
    int axis = 0;

    for (Py_ssize_t i = 0; i < count; i++) {
        const int advanced = cg_py_count_item(items[i], &found);

        if (advanced != 0)
            return advanced > 0 ? ADVANCED : FAILED;
    }
    if (cg_py_check_counts(&found, from->ndim) < 0)
        return FAILED;
    selected->storage = whole.storage;
    to->dtype = from->dtype;
    to->offset = from->offset;
    to->ndim = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (items[i] == Py_None) {
            cg_py_add_dimension(to, 1, 0);
        } else if (items[i] == Py_Ellipsis) {
            for (Py_ssize_t n = found.integers + found.slices; n < from->ndim; n++, axis++)
                cg_py_add_dimension(to, from->shape[axis], from->strides[axis]);
        } else if ((PySlice_Check(items[i])
                        ? cg_py_apply_slice(items[i], from, axis++, to)
                        : cg_py_apply_integer(items[i], from, axis++, to)) < 0) {
            return FAILED;
        }
    }
    for (; axis < from->ndim; axis++)
        cg_py_add_dimension(to, from->shape[axis], from->strides[axis]);
    if (cg_layout_size(to) == 0)
        to->offset = from->offset; /* Any other might lie outside the storage. */
    return to->ndim == 0 && found.ellipses == 0 ? ELEMENT : VIEW;
}

/* Leaves *place alone for None. */
static inline bool
read_end(PyObject *end, int64_t length, int64_t *place)
{
    int64_t given;

    if (end == Py_None || !cg_py_small_int(end, &given))
        return end == Py_None;
    *place = given < 0 ? cg_max(0, given + length) : cg_min(given, length);
    return true;
}

/* The same in one pass that runs no Python code, for small ints, slices of those with no step,
 * None and an ellipsis. Gives FAILED, with no error, for any other key or an empty selection. */
static inline selection
select_by_plain(const cg_layout *from, PyObject *const *items, Py_ssize_t count, cg_layout *to)
{
    const int most = from->ndim;
    int64_t offset = from->offset, index;
    int axis = 0, ndim = 0;
    bool has_ellipsis = false, is_empty = false;

    if (count + most > CG_MAX_DIMS)
        return FAILED;
    for (Py_ssize_t i = 0; i < count; i++) {
        const PySliceObject *slice = (PySliceObject *)items[i];

        if (PySlice_Check(items[i]) && axis < most) {
            int64_t start = 0, stop = from->shape[axis];

            if (slice->step != Py_None || !read_end(slice->start, stop, &start) ||
                !read_end(slice->stop, stop, &stop) || stop <= start)
                return FAILED;
            offset += start * from->strides[axis];
            to->shape[ndim] = stop - start;
            to->strides[ndim++] = from->strides[axis++];
        } else if (cg_py_small_int(items[i], &index) && axis < most) {
            index += index < 0 ? from->shape[axis] : 0;
            if (index < 0 || index >= from->shape[axis])
                return FAILED;
            offset += index * from->strides[axis++];
        } else if (items[i] == Py_None) {
            to->shape[ndim] = 1;
            to->strides[ndim++] = 0;
        } else if (items[i] == Py_Ellipsis && !has_ellipsis) {
            int end = most;

            for (Py_ssize_t j = i + 1; j < count; j++)
                end -= items[j] != Py_None;
            for (has_ellipsis = true; axis < end; to->strides[ndim++] = from->strides[axis++])
                is_empty |= (to->shape[ndim] = from->shape[axis]) == 0;
        } else {
            return FAILED;
        }
    }
    for (; axis < most; to->strides[ndim++] = from->strides[axis++])
        is_empty |= (to->shape[ndim] = from->shape[axis]) == 0;
    to->dtype = from->dtype;
    to->ndim = ndim;
    to->offset = offset;
    return is_empty ? FAILED : ndim == 0 && !has_ellipsis ? ELEMENT : VIEW;
}

/* For VIEW and ELEMENT, fills in `selected` as a local view of `self`. */
static selection
select_basic(PyObject *self, PyObject *key, cg_array *selected)
{
    const bool is_tuple = PyTuple_Check(key);
    PyObject *const *items = is_tuple ? ((PyTupleObject *)key)->ob_item : &key;
    const Py_ssize_t count = is_tuple ? PyTuple_GET_SIZE(key) : 1;
    const selection found = select_by_plain(cg_py_layout(self), items, count, &selected->layout);

    selected->storage = ((cg_ndarray *)self)->array.storage;
    return found != FAILED ? found : select_by_any(self, items, count, selected);
}

static PyObject *array_subscript(PyObject *self, PyObject *key);

static bool
is_device_integer(PyObject *item)
{
    return cg_py_is_array(item) && cg_py_is_scalar(item) &&
           cg_is_integer(cg_py_layout(item)->dtype);
}

/* Whether the key would be basic, and give a view, if NumPy's scalars stood in it for ours. */
static bool
stands_for_view(PyObject *const *items, Py_ssize_t count, int ndim)
{
    Py_ssize_t on_device = 0, integers = 0;

    for (Py_ssize_t i = 0; i < count; i++) {
        if (is_device_integer(items[i]))
            on_device++;
        else if (cg_py_is_advanced(items[i]))
            return false;
        else
            integers += PyIndex_Check(items[i]);
    }
    /* With none on the device, an item has changed its answers, and could do so for ever. */
    return on_device > 0 && on_device + integers < cg_max(count, ndim);
}

/* A view lies at a fixed place, so the integers that choose it must come to the host. */
static PyObject *
get_advanced(PyObject *self, PyObject *key)
{
    const bool is_tuple = PyTuple_Check(key);
    PyObject *const *items = is_tuple ? ((PyTupleObject *)key)->ob_item : &key;
    const Py_ssize_t count = is_tuple ? PyTuple_GET_SIZE(key) : 1;

    if (!stands_for_view(items, count, cg_py_layout(self)->ndim))
        return cg_py_get_advanced(self, key, CG_INDEXER_GETITEM, false);

    PyObject *basic = PyTuple_New(count);
    for (Py_ssize_t i = 0; basic != NULL && i < count; i++) {
        PyObject *item = cg_py_is_array(items[i]) ? PyNumber_Index(items[i]) : Py_NewRef(items[i]);

        if (item == NULL)
            Py_CLEAR(basic);
        else
            PyTuple_SET_ITEM(basic, i, item);
    }
    PyObject *view = basic ? array_subscript(self, basic) : NULL;
    Py_XDECREF(basic);
    return view;
}

static PyObject *
array_subscript(PyObject *self, PyObject *key)
{
    cg_array selected;

    switch (select_basic(self, key, &selected)) {
    case VIEW:
        return cg_py_view(self, &selected.layout);
    case ELEMENT:
        return cg_py_snapshot(&selected);
    case ADVANCED:
        return get_advanced(self, key);
    default:
        return NULL;
    }
}

/* NumPy drops the leading axes of length 1 of an array, but not of a list. */
static int
assign_list(const cg_array *to, PyObject *list)
{
    cg_py_operand from;
    int result = -1;

    if (cg_py_stored_operand_from(list, to->layout.dtype, &from) < 0)
        return -1;
    const int ndim = from.operand.array ? from.operand.array->layout.ndim : 0;
    if (ndim <= to->layout.ndim || (to->layout.ndim == 0 && to->layout.dtype == CG_BOOL))
        result = cg_py_check(cg_assign(to, &from.operand, NULL));
    else
        PyErr_Format(PyExc_ValueError,
                     "setting an array element with a sequence: it has %d dimension(s), and the "
                     "destination has %d",
                     ndim, to->layout.ndim);
    cg_py_operand_release(&from);
    return result;
}

static bool
is_truth(PyObject *key)
{
    return cg_py_is_array(key) && cg_py_layout(key)->ndim == 0 &&
           cg_py_layout(key)->dtype == CG_BOOL;
}

/* The Array API has no scalars, so code for it mends a reduction with `result[bad] = nan`. */
static int
mend_scalar(PyObject *self, PyObject *truth, PyObject *value)
{
    cg_py_operand from;
    cg_array to, mask;

    if (cg_py_stored_operand_from(value, cg_py_layout(self)->dtype, &from) < 0)
        return -1;
    const int result =
        cg_py_check(cg_assign(cg_py_borrow(self, &to), &from.operand, cg_py_borrow(truth, &mask)));
    cg_py_operand_release(&from);
    return result;
}

/* NumPy's shuffle swaps the items of any other type with `x[i], x[j] = x[j], x[i]`. Where those are
 * views, that would leave two copies of one and none of the other. */
static bool
is_shuffled_by_views(PyObject *self, PyObject *key, PyObject *value)
{
    return PyLong_CheckExact(key) && cg_py_layout(self)->ndim > 1 && cg_py_is_array(value) &&
           ((cg_ndarray *)value)->array.storage == ((cg_ndarray *)self)->array.storage &&
           cg_py_numpy_random_assigns();
}

static int
array_assign_subscript(PyObject *self, PyObject *key, PyObject *value)
{
    cg_array selected;

    if (value == NULL) {
        PyErr_SetString(PyExc_ValueError, "cannot delete array elements");
        return -1;
    }
    if (cg_py_is_scalar(self) && is_truth(key))
        return mend_scalar(self, key, value);
    if (cg_py_check_writeable(self, "assignment destination") < 0)
        return -1;
    if (is_shuffled_by_views(self, key, value)) {
        PyErr_SetString(PyExc_TypeError,
                        "NumPy's shuffle would lose rows of a device array; call that of "
                        "cgpuarray.random, which gives the same order for the same seed");
        return -1;
    }
    switch (select_basic(self, key, &selected)) {
    case VIEW:
    case ELEMENT:
        return PyList_Check(value) || PyTuple_Check(value) ? assign_list(&selected, value)
                                                           : cg_py_assign(&selected, value);
    case ADVANCED:
        return cg_py_set_advanced(self, key, value, CG_INDEXER_SETITEM);
    default:
        return -1;
    }
}

static Py_ssize_t
array_length(PyObject *self)
{
    if (cg_py_layout(self)->ndim > 0)
        return cg_py_layout(self)->shape[0];
    PyErr_SetString(PyExc_TypeError, "len() of unsized object");
    return -1;
}

static PyObject *
array_item(PyObject *self, Py_ssize_t index)
{
    PyObject *key, *item;

    /* Python has added the length to a negative index already. */
    if (index < 0)
        return PyErr_Format(PyExc_IndexError, "index is out of bounds for axis 0");
    key = PyLong_FromSsize_t(index);
    item = key ? array_subscript(self, key) : NULL;
    Py_XDECREF(key);
    return item;
}

static PyObject *
array_iter(PyObject *self)
{
    if (cg_py_layout(self)->ndim == 0)
        return PyErr_Format(PyExc_TypeError, "iteration over a 0-d array");
    return PySeqIter_New(self);
}

static int
array_contains(PyObject *self, PyObject *value)
{
    PyObject *found = PyObject_RichCompare(self, value, Py_EQ);
    int truth;

    if (found != NULL && !PyBool_Check(found))
        Py_SETREF(found, PyObject_CallMethod(found, "any", NULL));
    truth = found ? PyObject_IsTrue(found) : -1;
    Py_XDECREF(found);
    return truth;
}

const PyType_Slot cg_py_index_slots[] = {
    {Py_mp_subscript, array_subscript}, {Py_mp_ass_subscript, array_assign_subscript},
    {Py_mp_length, array_length},       {Py_sq_length, array_length},
    {Py_sq_item, array_item},           {Py_sq_contains, array_contains},
    {Py_tp_iter, array_iter},           {0},
};
