/* From Python's and NumPy's objects to operands and device arrays. Any of these may run Python
 * code. Where one takes a `dtype`, that is what data from the host is converted to, as by
 * np.asarray; CG_NO_DTYPE keeps its own. Device arrays always keep theirs. */
#ifndef CG_PYTHON_ARRAY_CONVERT_H
#define CG_PYTHON_ARRAY_CONVERT_H

#include "python/array/ndarray.h"

#include "ops/elementwise.h"
#include "python/number.h"

/* An argument that the core can read whatever Python code runs meanwhile. `operand` may point at
 * `array`, so this must not be moved. */
typedef struct cg_py_operand {
    cg_operand operand;
    PyObject *owner; /* The device array, or NULL for a scalar. */
    cg_array array;  /* A local view of `owner`. */
} cg_py_operand;

/* Whether NumPy might make an array of numbers of `object`. Never fails. */
bool cg_py_is_array_like(PyObject *object);

/* 1, with a new reference in *array, if `object` is another library's array on a GPU, whose memory
 * *array then shares. 0 for anything else, our own arrays too. */
int cg_py_foreign_array(PyObject *object, PyObject **array);

/* 1 for a device array, ours or foreign, or nested sequences with one inside, which NumPy would
 * download. */
int cg_py_holds_device_array(PyObject *object);

/* Warns if `object`, which is about to be uploaded, has masked elements. */
int cg_py_warn_of_mask(PyObject *object);

/* Numbers and 0-d NumPy arrays become scalars, which are not uploaded. A Python number stays weak
 * whatever the `dtype`. On success, follow with cg_py_operand_release. */
int cg_py_operand_from(PyObject *object, cg_dtype dtype, cg_py_operand *operand);

/* The same for a value to be stored in elements of `dtype`: a Python number that does not fit them
 * raises, as in NumPy's assignment. */
int cg_py_stored_operand_from(PyObject *object, cg_dtype dtype, cg_py_operand *operand);

/* The same, but the operand is always an array. */
int cg_py_array_operand_from(PyObject *object, cg_py_operand *operand);

/* A `where=` argument. `operand.array` is NULL if it is NULL or True, and otherwise holds bools. */
int cg_py_mask_from(PyObject *object, cg_py_operand *mask);

static inline void
cg_py_operand_release(cg_py_operand *operand)
{
    Py_XDECREF(operand->owner);
}

static inline cg_typing
cg_py_typing(const cg_operand *operand)
{
    return operand->array ? (cg_typing){operand->array->layout.dtype, false} : operand->scalar.type;
}

/* The dtype of np.asarray(operand). OverflowError for an int that none holds. */
int cg_py_natural_dtype(const cg_operand *operand, cg_dtype *dtype);

/* `object` itself if it is a device array; otherwise a new one, laid out in `order`. */
PyObject *cg_py_to_device(PyObject *object, cg_dtype dtype, cg_order order);

/* A deferred copy of a device array, as by astype with unsafe casting. */
PyObject *cg_py_copy_as(PyObject *array, cg_dtype dtype, cg_order order);

/* The same, with the checks that errstate asks of a cast. */
PyObject *cg_py_trapped_cast(PyObject *array, cg_dtype dtype, cg_order order);

/* A NumPy array with a copy of the elements. */
PyArrayObject *cg_py_download(PyObject *array, cg_order order);

/* `to[...] = value`, for a destination that is known to be writeable. */
int cg_py_assign(const cg_array *to, PyObject *value);

/* Assigns a result to `out`, which must be writeable and have its very shape, and returns `out`.
 * Steals `result`, which may be NULL. */
PyObject *cg_py_deliver(PyObject *result, PyObject *out, const char *function, cg_casting casting);

#endif
