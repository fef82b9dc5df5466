/* Between our dtypes and layouts, and NumPy's. */
#ifndef CG_PYTHON_DTYPE_H
#define CG_PYTHON_DTYPE_H

#include "python/module.h"

#include "array/layout.h"

/* Borrowed, and never freed. The first call for bfloat16 imports ml_dtypes. */
PyArray_Descr *cg_py_descr(cg_dtype dtype);

/* Of either byte order. TypeError for a dtype that no device has. */
int cg_py_dtype_of(PyArray_Descr *descr, cg_dtype *dtype);

/* Anything that np.dtype accepts. Leaves *dtype alone for NULL and None. */
int cg_py_parse_dtype(PyObject *object, cg_dtype *dtype);

/* The dense layout for the arguments of `empty`. `dtype` and `order` may be NULL. */
int cg_py_parse_layout(PyObject *shape, PyObject *dtype, PyObject *order, cg_dtype fallback,
                       cg_layout *layout);

/* TypeError unless the rule allows the cast. `what` names the data, as "array data". */
int cg_py_check_cast(const char *what, cg_dtype from, cg_dtype to, cg_casting casting);

/* Gives NumPy's ComplexWarning if the cast drops an imaginary part. */
int cg_py_warn_cast(cg_dtype from, cg_dtype to);

/* A NumPy array over `data`, which must outlive it; or if that is NULL, over new memory, for which
 * `layout` must be dense. */
PyArrayObject *cg_py_numpy_new(const cg_layout *layout, void *data);

/* The shape and strides of a NumPy array, with the dtype given. */
int cg_py_numpy_layout(PyArrayObject *host, cg_dtype dtype, cg_layout *layout);

#endif
