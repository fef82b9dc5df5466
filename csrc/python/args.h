/* Arguments: keywords, shapes, axes and options. Any parser may run Python code. A parser of an
 * option leaves its result alone if the argument is NULL, and unless stated, if it is None. */
#ifndef CG_PYTHON_ARGS_H
#define CG_PYTHON_ARGS_H

#include "python/module.h"

#include "array/layout.h"

enum { CG_PY_MAX_PARAMETERS = 12 };

typedef struct cg_py_signature {
    const char *function;
    int required;   /* How many of the first parameters must be given. */
    int positional; /* How many of them may be given by position. */
    const char *names[CG_PY_MAX_PARAMETERS + 1]; /* "" cannot be given by keyword. */
} cg_py_signature;

/* Sets one of `values` for each name: a borrowed reference, or NULL if it was left out. `first` is
 * NULL, or a positional argument that comes before `args`, such as a method's `self`. */
int cg_py_parse(const cg_py_signature *signature, PyObject *first, PyObject *const *args,
                Py_ssize_t nargs, PyObject *kwnames, PyObject **values);

static inline bool
cg_py_given(PyObject *value)
{
    return value != NULL && value != Py_None;
}

typedef struct cg_py_shape {
    int ndim;
    int64_t lengths[CG_MAX_DIMS];
} cg_py_shape;

/* ValueError beyond CG_MAX_DIMS. */
int cg_py_check_ndim(Py_ssize_t ndim);

/* An integer or a sequence of them, of any sign. */
int cg_py_parse_shape(PyObject *object, cg_py_shape *shape);

/* The same, or the integers one by one, as in x.reshape(2, 3). */
int cg_py_parse_spread_shape(PyObject *const *args, Py_ssize_t nargs, cg_py_shape *shape);

PyObject *cg_py_tuple_of(int count, const int64_t *values);

/* Counts a negative axis from the end. AxisError if it is out of range. */
int cg_py_check_axis(int64_t given, int ndim, int *axis);
int cg_py_parse_axis(PyObject *object, int ndim, int *axis);

/* An axis or a tuple of distinct axes, as bits. NULL and None are all of them. */
int cg_py_parse_axes(PyObject *object, int ndim, uint32_t *axes);

/* The same, but a 0-d array also takes the axis 0 or -1, as in NumPy's sum and squeeze. */
int cg_py_parse_reduced_axes(PyObject *object, int ndim, uint32_t *axes);

/* `allowed` holds the letters that make sense, as "CF". */
int cg_py_parse_order(PyObject *object, const char *allowed, cg_order *order);
int cg_py_parse_casting(PyObject *object, cg_casting *casting);

/* By truth, so None is false. */
int cg_py_parse_flag(PyObject *object, bool *flag);

typedef enum cg_py_copy { CG_COPY_NEVER, CG_COPY_IF_NEEDED, CG_COPY_ALWAYS } cg_py_copy;

/* NumPy's `copy=`, where None is CG_COPY_IF_NEEDED. */
int cg_py_parse_copy(PyObject *object, cg_py_copy *copy);

#endif
