/* From a key with arrays in it to a selection. */
#include "python/array/key.h"

#include "array/view.h"
#include "base/text.h"
#include "expr/facts.h"
#include "python/dtype.h"
#include "python/hooks.h"
#include "runtime/bad_index.h"

enum {
    MOST_ITEMS = 2 * CG_MAX_DIMS + 1,
    SMALL_MASK = 1 << 16, /* A mask on the host up to this size is searched there, with no wait. */
};

/* Until the key is finished, an index's owner may be a NumPy array, and only its shape is set. */
static int
layout_of(PyObject *array, cg_layout *layout)
{
    if (cg_py_is_array(array)) {
        cg_layout_copy(layout, cg_py_layout(array));
        return 0;
    }
    return cg_py_numpy_layout((PyArrayObject *)array,
                              PyArray_ISBOOL((PyArrayObject *)array) ? CG_BOOL : CG_INT64, layout);
}

static PyObject *
refuse_dtype(PyObject *array)
{
    PyObject *dtype = PyObject_GetAttrString(array, "dtype");

    if (dtype != NULL)
        PyErr_Format(PyExc_IndexError,
                     "arrays used as indices must be of integer (or boolean) type, not %S", dtype);
    Py_XDECREF(dtype);
    Py_DECREF(array);
    return NULL;
}

/* An advanced item as an array of integers or bools, on the device or on the host. */
static PyObject *
as_index_array(PyObject *item)
{
    const int on_device = cg_py_holds_device_array(item);

    if (on_device < 0)
        return NULL;
    PyObject *array = on_device ? cg_py_to_device(item, CG_NO_DTYPE, CG_ORDER_K)
                                : PyArray_FromAny(item, NULL, 0, 0, NPY_ARRAY_ENSUREARRAY, NULL);
    if (array == NULL || on_device)
        return array && cg_is_inexact(cg_py_layout(array)->dtype) ? refuse_dtype(array) : array;

    PyArrayObject *host = (PyArrayObject *)array;
    if (PyArray_SIZE(host) == 0 && !PyArray_Check(item))
        Py_SETREF(array, PyArray_Cast(host, NPY_INT64));
    else if (!PyArray_ISINTEGER(host) && !PyArray_ISBOOL(host))
        return refuse_dtype(array);
    else if (PyArray_ISBOOL(host) && PyArray_SIZE(host) > SMALL_MASK)
        Py_SETREF(array, cg_py_to_device(array, CG_NO_DTYPE, CG_ORDER_K));
    return array;
}

PyObject *
cg_py_upload_indices(PyArrayObject *host, cg_indexer indexer, const cg_axis_index *index, int flags,
                     bool *distinct)
{
    const bool is_unsigned = PyArray_ISUNSIGNED(host);
    const bool wraps = !is_unsigned && !(flags & CG_CHECK_FORWARD);
    PyObject *copy = PyArray_FROM_OTF(
        (PyObject *)host, NPY_INT64, NPY_ARRAY_CARRAY | NPY_ARRAY_ENSURECOPY | NPY_ARRAY_FORCECAST);
    bool rises = true, falls = true;

    if (copy == NULL)
        return NULL;
    int64_t *numbers = PyArray_DATA((PyArrayObject *)copy);
    for (npy_intp i = 0, size = PyArray_SIZE((PyArrayObject *)copy); i < size; i++) {
        const int64_t place = numbers[i] + (numbers[i] < 0 && wraps ? index->length : 0);

        if (place < 0 || place >= index->length) {
            flags |= is_unsigned ? CG_CHECK_UNSIGNED : 0;
            cg_py_raise(cg_fail_index(numbers[i], cg_check_word(indexer, index, flags)));
            Py_DECREF(copy);
            return NULL;
        }
        numbers[i] = place;
        rises &= i == 0 || place > numbers[i - 1];
        falls &= i == 0 || place < numbers[i - 1];
    }
    *distinct = rises || falls;
    Py_SETREF(copy, cg_py_to_device(copy, CG_NO_DTYPE, CG_ORDER_C));
    return copy;
}

/* Takes a reference to `array`. */
static int
add_index(cg_py_key *key, PyObject *array, int64_t length, int64_t stride, int axis, bool inside)
{
    cg_selection *selection = &key->selection;

    if (selection->count == CG_MAX_DIMS) {
        PyErr_Format(PyExc_IndexError, "an index can have at most %d arrays", CG_MAX_DIMS);
        return -1;
    }
    cg_axis_index *index = &selection->indices[selection->count];
    key->owners[selection->count++] = Py_NewRef(array);
    index->length = length;
    index->stride = stride;
    index->axis = axis;
    index->inside = inside;
    index->array.storage = cg_py_is_array(array) ? ((cg_ndarray *)array)->array.storage : NULL;
    return layout_of(array, &index->array.layout);
}

/* `axes` has the mask's shape, and the strides of the array that is indexed. */
static int
add_mask(cg_py_key *key, PyObject *mask, cg_layout *axes)
{
    const int64_t size = cg_layout_size(axes);
    PyObject *flat = NULL, *found;
    int result = 0;

    /* One index for all the axes is less to write and to read than one for each. */
    if (axes->ndim != 1 && cg_view_reshape(axes, 1, &size, false) &&
        (mask = flat = PyObject_CallMethod(mask, "ravel", NULL)) == NULL)
        return -1;
    found =
        cg_py_is_array(mask) ? cg_py_hook_nonzero(mask) : PyArray_Nonzero((PyArrayObject *)mask);
    Py_XDECREF(flat);
    if (found == NULL)
        return -1;
    for (int d = 0; d < axes->ndim && result == 0; d++) {
        PyObject *indices = PyTuple_GetItem(found, d);

        result = indices ? add_index(key, indices, axes->shape[d], axes->strides[d], d, true) : -1;
    }
    Py_DECREF(found);
    return result;
}

static int
refuse_shapes(const cg_selection *selection)
{
    cg_text shapes = {0};

    for (int k = 0; k < selection->count; k++) {
        const cg_layout *layout = &selection->indices[k].array.layout;

        cg_text_printf(&shapes, " %s", cg_shape_text(layout->ndim, layout->shape).text);
    }
    PyErr_Format(PyExc_IndexError,
                 "shape mismatch: indexing arrays could not be broadcast together with shapes%s",
                 shapes.failed ? "" : shapes.data);
    cg_text_free(&shapes);
    return -1;
}

/* Broadcasts the indices, and checks and uploads those on the host. */
static int
finish(cg_py_key *key)
{
    cg_selection *selection = &key->selection;

    selection->ndim = 0;
    for (int k = 0; k < selection->count; k++)
        if (!cg_broadcast_shape(&selection->ndim, selection->shape,
                                &selection->indices[k].array.layout))
            return refuse_shapes(selection);
    const cg_py_key_counts result = {.new_axes = selection->ndim};
    cg_layout layout;
    if (cg_py_check_counts(&result, selection->rest.layout.ndim) < 0 ||
        cg_py_check(cg_selection_layout(selection, &layout)) < 0)
        return -1;

    const int64_t size = cg_shape_size(selection->ndim, selection->shape);
    selection->unique |= size <= 1;
    for (int k = 0; k < selection->count && size > 0; k++) {
        cg_axis_index *index = &selection->indices[k];
        bool distinct;

        if (index->array.storage != NULL && index->length == 0) {
            PyErr_Format(PyExc_IndexError,
                         "every index is out of bounds for axis %d with size 0 (in %s)",
                         index->axis, cg_indexer_names[selection->indexer]);
            return -1;
        }
        if (index->array.storage != NULL) {
            selection->unique |= cg_array_has_distinct_indices(&index->array) &&
                                 cg_layout_size(&index->array.layout) == size;
            continue;
        }
        PyObject *uploaded = cg_py_upload_indices((PyArrayObject *)key->owners[k],
                                                  selection->indexer, index, 0, &distinct);
        if (uploaded == NULL)
            return -1;
        Py_SETREF(key->owners[k], uploaded);
        cg_py_borrow(uploaded, &index->array);
        index->inside = true;
        selection->unique |= distinct && cg_layout_size(&index->array.layout) == size;
    }
    return 0;
}

typedef struct parser {
    cg_py_key *key;
    const cg_layout *from;
    int axis;   /* The next one of `from`. */
    int arrays; /* How many items are advanced. */
    bool inside;
} parser;

static int
apply_mask(parser *p, PyObject *mask, cg_layout *axes)
{
    cg_py_key *key = p->key;

    for (int d = 0; d < axes->ndim; d++, p->axis++) {
        /* NumPy lets a mask with no elements pass. */
        if (axes->shape[d] != p->from->shape[p->axis] && axes->shape[d] != 0) {
            PyErr_Format(PyExc_IndexError,
                         "boolean index did not match indexed array along axis %d; size of axis "
                         "is %lld but size of corresponding boolean axis is %lld",
                         p->axis, (long long)p->from->shape[p->axis], (long long)axes->shape[d]);
            return -1;
        }
        key->mask_strides[d] = axes->strides[d] = p->from->strides[p->axis];
    }
    key->selection.unique = p->arrays == 1;
    if (p->arrays > 1 || !cg_py_is_array(mask))
        return add_mask(key, mask, axes);
    key->mask = Py_NewRef(mask);
    return 0;
}

/* `array` is NULL for a basic item. */
static int
apply_item(parser *p, PyObject *item, PyObject *array, const cg_py_key_counts *found)
{
    const cg_layout *from = p->from;
    cg_layout *to = &p->key->selection.rest.layout, layout;

    if (item == Py_None) {
        cg_py_add_dimension(to, 1, 0);
        return 0;
    }
    if (item == Py_Ellipsis) {
        for (Py_ssize_t n = found->integers + found->slices; n < from->ndim; n++, p->axis++)
            cg_py_add_dimension(to, from->shape[p->axis], from->strides[p->axis]);
        return 0;
    }
    if (array == NULL)
        return PySlice_Check(item) ? cg_py_apply_slice(item, from, p->axis++, to)
                                   : cg_py_apply_integer(item, from, p->axis++, to);
    if (layout_of(array, &layout) < 0)
        return -1;
    if (layout.dtype == CG_BOOL)
        return apply_mask(p, array, &layout);
    const int axis = p->axis++;
    return add_index(p->key, array, from->shape[axis], from->strides[axis], axis, p->inside);
}

static int
apply_items(parser *p, PyObject *const *items, PyObject *const *arrays, Py_ssize_t count,
            const cg_py_key_counts *found)
{
    cg_selection *selection = &p->key->selection;
    cg_layout *to = &selection->rest.layout;
    Py_ssize_t previous = -1;

    /* The indices' axes take the place of the items, integers too, if those stand together. */
    for (Py_ssize_t i = 0; i < count; i++) {
        if (arrays[i] != NULL || PyIndex_Check(items[i])) {
            if (previous < 0 || previous != i - 1)
                selection->place = previous < 0 ? to->ndim : 0;
            previous = i;
        }
        if (apply_item(p, items[i], arrays[i], found) < 0)
            return -1;
    }
    for (; p->axis < p->from->ndim; p->axis++)
        cg_py_add_dimension(to, p->from->shape[p->axis], p->from->strides[p->axis]);
    if (cg_layout_size(p->from) == 0)
        to->offset = p->from->offset; /* Any other might lie outside the storage. */
    return p->key->mask ? 0 : finish(p->key);
}

/* Steals `array`, which may be NULL. A later item's __index__ could change its shape, or on the
 * host its dtype, and a subclass could replace any method. Integers on the device are safe as they
 * are, since their layout is read once. */
static PyObject *
private_view(PyObject *array)
{
    if (array != NULL && PyArray_Check(array))
        Py_SETREF(array, PyArray_View((PyArrayObject *)array, NULL, &PyArray_Type));
    else if (array != NULL && cg_py_layout(array)->dtype == CG_BOOL)
        Py_SETREF(array, cg_py_view_as_type(array, cg_py_layout(array), cg_py_array_type));
    return array;
}

/* Counts the items, and makes arrays of the advanced ones. */
static int
convert_item(parser *p, PyObject *item, PyObject **array, cg_py_key_counts *found)
{
    const int advanced = cg_py_count_item(item, found);
    cg_layout layout;

    *array = NULL;
    if (advanced <= 0)
        return advanced;
    if ((*array = private_view(as_index_array(item))) == NULL || layout_of(*array, &layout) < 0)
        return -1;
    found->integers += layout.dtype == CG_BOOL ? layout.ndim : 1;
    p->arrays++;
    return 0;
}

int
cg_py_key_parse(const cg_array *array, PyObject *object, cg_indexer indexer, bool inside,
                cg_py_key *key)
{
    const bool is_tuple = PyTuple_Check(object);
    PyObject *const *items = is_tuple ? ((PyTupleObject *)object)->ob_item : &object;
    const Py_ssize_t count = is_tuple ? PyTuple_GET_SIZE(object) : 1;
    parser p = {.key = key, .from = &array->layout, .inside = inside};
    cg_selection *selection = &key->selection;
    PyObject *arrays[MOST_ITEMS];
    cg_py_key_counts found = {0};
    Py_ssize_t converted = 0;
    int result = 0;

    if (count > MOST_ITEMS) {
        PyErr_Format(PyExc_IndexError, "too many indices for array: %zd", count);
        return -1;
    }
    key->mask = NULL;
    selection->indexer = indexer;
    selection->rest.storage = array->storage;
    selection->rest.layout.dtype = array->layout.dtype;
    selection->rest.layout.offset = array->layout.offset;
    selection->rest.layout.ndim = selection->count = selection->place = 0;
    selection->unique = false;
    for (; converted < count && result == 0; converted++)
        result = convert_item(&p, items[converted], &arrays[converted], &found);
    key->has_ellipsis = found.ellipses > 0;
    if (result == 0 && (result = cg_py_check_counts(&found, array->layout.ndim)) == 0)
        result = apply_items(&p, items, arrays, count, &found);
    for (Py_ssize_t i = 0; i < converted; i++)
        Py_XDECREF(arrays[i]);
    if (result < 0)
        cg_py_key_release(key);
    return result;
}

int
cg_py_key_expand(cg_py_key *key)
{
    cg_layout axes;

    if (key->mask == NULL)
        return 0;
    cg_layout_copy(&axes, cg_py_layout(key->mask));
    memcpy(axes.strides, key->mask_strides, (size_t)axes.ndim * sizeof *axes.strides);
    const int result = add_mask(key, key->mask, &axes);
    Py_CLEAR(key->mask);
    return result < 0 ? -1 : finish(key);
}

void
cg_py_key_release(cg_py_key *key)
{
    Py_CLEAR(key->mask);
    for (int k = 0; k < key->selection.count; k++)
        Py_DECREF(key->owners[k]);
    key->selection.count = 0;
}
