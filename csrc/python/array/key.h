/* Keys: what stands between the brackets of x[...]. */
#ifndef CG_PYTHON_ARRAY_KEY_H
#define CG_PYTHON_ARRAY_KEY_H

#include "python/array/convert.h"

#include "base/integers.h"
#include "ops/indexing/selection.h"

/* How many items of each kind a key has. Arrays count as integers, once for each of their axes. */
typedef struct cg_py_key_counts {
    Py_ssize_t integers, slices, new_axes, ellipses;
} cg_py_key_counts;

/* Whether an item of a key is an array, a sequence or a bool, rather than basic. */
static inline bool
cg_py_is_advanced(PyObject *item)
{
    if (PyBool_Check(item) || cg_py_is_array(item) || PyArray_IsScalar(item, Bool))
        return true;
    return !PyArray_IsAnyScalar(item) && cg_py_is_array_like(item);
}

/* Counts a basic item and gives 0, or gives 1 for an advanced one. */
static inline int
cg_py_count_item(PyObject *item, cg_py_key_counts *found)
{
    if (PySlice_Check(item))
        found->slices++;
    else if (item == Py_None)
        found->new_axes++;
    else if (item == Py_Ellipsis)
        found->ellipses++;
    else if (!PyLong_CheckExact(item) && cg_py_is_advanced(item))
        return 1;
    else if (PyIndex_Check(item))
        found->integers++;
    else {
        PyErr_Format(PyExc_IndexError,
                     "only integers, slices (`:`), ellipsis (`...`), newaxis (`None`) and "
                     "integer or boolean arrays are valid indices, not %R",
                     item);
        return -1;
    }
    return 0;
}

static inline int
cg_py_check_counts(const cg_py_key_counts *found, int ndim)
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
cg_py_add_dimension(cg_layout *to, int64_t length, int64_t stride)
{
    to->shape[to->ndim] = length;
    to->strides[to->ndim++] = stride;
}

static inline int
cg_py_apply_integer(PyObject *item, const cg_layout *from, int axis, cg_layout *to)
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
cg_py_apply_slice(PyObject *item, const cg_layout *from, int axis, cg_layout *to)
{
    Py_ssize_t start, stop, step;

    if (PySlice_Unpack(item, &start, &stop, &step) < 0)
        return -1;

    /* NOLINTNEXTLINE(clang-analyzer-*): the caller has counted the axes. */
    const Py_ssize_t length = PySlice_AdjustIndices(from->shape[axis], &start, &stop, step);
    /* A step that is never taken may be great enough to overflow the stride. */
    if (length == 0 || (length == 1 && cg_magnitude(step) > UINT16_MAX))
        step = 1;
    if (length > 0)
        to->offset += start * from->strides[axis];
    cg_py_add_dimension(to, length, (int64_t)((uint64_t)from->strides[axis] * (uint64_t)step));
    return 0;
}

/* A key with an array, a sequence or a bool in it, applied to one array. */
typedef struct cg_py_key {
    cg_selection selection;
    bool has_ellipsis;
    /* If the key's only array is a mask: that, owned, and the strides of the axes that it covers.
     * The selection then has no indices until cg_py_key_expand gives it some. */
    PyObject *mask;
    int64_t mask_strides[CG_MAX_DIMS];
    PyObject *owners[CG_MAX_DIMS]; /* Of the selection's indices. */
} cg_py_key;

/* `array` is addressable, and outlives the key. With `inside`, the caller vouches that indices on
 * the device lie inside their axes. On success, follow with cg_py_key_release. */
int cg_py_key_parse(const cg_array *array, PyObject *object, cg_indexer indexer, bool inside,
                    cg_py_key *key);

/* Turns the key's mask, if it has one, into indices. That waits. */
int cg_py_key_expand(cg_py_key *key);

void cg_py_key_release(cg_py_key *key);

/* Checks indices that are on the host, counts negative ones from the end, and uploads them. Sets
 * *distinct if it is plain that none repeats. `flags` is 0 or CG_CHECK_STRICT. */
PyObject *cg_py_upload_indices(PyArrayObject *host, cg_indexer indexer, const cg_axis_index *index,
                               int flags, bool *distinct);

/* x[key] and x[key] = value for such a key. `x` is known to be writeable. */
PyObject *cg_py_get_advanced(PyObject *x, PyObject *key, cg_indexer indexer, bool inside);
int cg_py_set_advanced(PyObject *x, PyObject *key, PyObject *value, cg_indexer indexer);

#endif
