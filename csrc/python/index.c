/* Basic indexing and assignment, length and iteration. Other indices go to the package's hooks. */
#include "python/convert.h"

#include "base/integers.h"

typedef enum selection {
    FAILED = -1,
    VIEW,
    ELEMENT, /* An integer for each dimension. */
    ADVANCED,
} selection;

typedef struct census {
    Py_ssize_t integers, slices, new_axes, ellipses;
} census;

/* Counts the kinds of item, and gives VIEW if all are basic. */
static inline selection
take_census(PyObject *const *items, Py_ssize_t count, census *found)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = items[i];

        if (PySlice_Check(item))
            found->slices++;
        else if (PyLong_CheckExact(item))
            found->integers++;
        else if (item == Py_None)
            found->new_axes++;
        else if (item == Py_Ellipsis)
            found->ellipses++;
        else if (PyBool_Check(item) || PyArray_IsScalar(item, Bool) || PyArray_Check(item) ||
                 cg_py_is_array(item))
            return ADVANCED;
        else if (PyIndex_Check(item))
            found->integers++;
        else if (cg_py_is_array_like(item) && !PyArray_IsAnyScalar(item))
            return ADVANCED;
        else {
            PyErr_Format(PyExc_IndexError,
                         "only integers, slices (`:`), ellipsis (`...`), newaxis (`None`) and "
                         "integer or boolean arrays are valid indices, not %R",
                         item);
            return FAILED;
        }
    }
    return VIEW;
}

static inline int
check_census(const census *found, int ndim)
{
    if (found->ellipses > 1)
        PyErr_SetString(PyExc_IndexError, "an index can only have a single ellipsis ('...')");
    else if (found->integers + found->slices > ndim)
        PyErr_Format(PyExc_IndexError,
                     "too many indices for array: array is %d-dimensional, but %zd were indexed",
                     ndim, found->integers + found->slices);
    else if (ndim - found->integers + found->new_axes > CG_MAX_DIMS)
        PyErr_Format(PyExc_IndexError,
                     "an array has at most %d dimensions, but the indexing result would have %zd",
                     CG_MAX_DIMS, ndim - found->integers + found->new_axes);
    else
        return 0;
    return -1;
}

static inline void
add_dimension(cg_layout *to, int64_t length, int64_t stride)
{
    to->shape[to->ndim] = length;
    to->strides[to->ndim++] = stride;
}

static inline int
apply_integer(PyObject *item, const cg_layout *from, int axis, cg_layout *to)
{
    const int64_t length = from->shape[axis];
    const Py_ssize_t index = PyNumber_AsSsize_t(item, PyExc_IndexError);

    if (index == -1 && PyErr_Occurred())
        return -1;
    if (index < -length || index >= length) {
        PyErr_Format(PyExc_IndexError, "index %zd is out of bounds for axis %d with size %lld",
                     index, axis, (long long)length);
        return -1;
    }
    to->offset += (index < 0 ? index + length : index) * from->strides[axis];
    return 0;
}

static inline int
apply_slice(PyObject *item, const cg_layout *from, int axis, cg_layout *to)
{
    Py_ssize_t start, stop, step, length;

    if (PySlice_Unpack(item, &start, &stop, &step) < 0)
        return -1;
    length = PySlice_AdjustIndices(from->shape[axis], &start, &stop, step);
    /* A step that is never taken may be great enough to overflow the stride. */
    if (length == 0 || (length == 1 && cg_magnitude(step) > UINT16_MAX))
        step = 1;
    if (length > 0)
        to->offset += start * from->strides[axis];
    add_dimension(to, length, (int64_t)((uint64_t)from->strides[axis] * (uint64_t)step));
    return 0;
}

/* For VIEW and ELEMENT, fills in `selected` as a local view of `self`. */
static selection
select_basic(PyObject *self, PyObject *key, cg_array *selected)
{
    const bool is_tuple = PyTuple_Check(key);
    PyObject *const *items = is_tuple ? ((PyTupleObject *)key)->ob_item : &key;
    const Py_ssize_t count = is_tuple ? PyTuple_GET_SIZE(key) : 1;
    census found = {0};
    const selection kind = take_census(items, count, &found);
    cg_layout *to = &selected->layout;
    cg_array whole;
    const cg_layout *from = &cg_py_borrow(self, &whole)->layout;
    int axis = 0;

    if (kind != VIEW)
        return kind;
    if (check_census(&found, from->ndim) < 0)
        return FAILED;
    selected->storage = whole.storage;
    to->dtype = from->dtype;
    to->offset = from->offset;
    to->ndim = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (items[i] == Py_None) {
            add_dimension(to, 1, 0);
        } else if (items[i] == Py_Ellipsis) {
            for (Py_ssize_t n = found.integers + found.slices; n < from->ndim; n++, axis++)
                add_dimension(to, from->shape[axis], from->strides[axis]);
        } else if ((PySlice_Check(items[i]) ? apply_slice(items[i], from, axis++, to)
                                            : apply_integer(items[i], from, axis++, to)) < 0) {
            return FAILED;
        }
    }
    for (; axis < from->ndim; axis++)
        add_dimension(to, from->shape[axis], from->strides[axis]);
    if (cg_layout_size(to) == 0)
        to->offset = from->offset; /* Any other might lie outside the storage. */
    return to->ndim == 0 && found.ellipses == 0 ? ELEMENT : VIEW;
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
        return cg_py_call_hook("getitem", "(OO)", self, key);
    default:
        return NULL;
    }
}

static int
array_assign_subscript(PyObject *self, PyObject *key, PyObject *value)
{
    cg_array selected;
    PyObject *none;

    if (value == NULL) {
        PyErr_SetString(PyExc_ValueError, "cannot delete array elements");
        return -1;
    }
    if (cg_py_check_writeable(self, "assignment destination") < 0)
        return -1;
    switch (select_basic(self, key, &selected)) {
    case VIEW:
    case ELEMENT:
        return cg_py_assign(&selected, value);
    case ADVANCED:
        none = cg_py_call_hook("setitem", "(OOO)", self, key, value);
        Py_XDECREF(none);
        return none ? 0 : -1;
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
