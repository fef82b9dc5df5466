/* The ufunc type, and elementwise calls on Python objects. */
#ifndef CG_PYTHON_ROUTINES_UFUNC_H
#define CG_PYTHON_ROUTINES_UFUNC_H

#include "python/array/convert.h"

typedef struct cg_ufunc {
    PyObject_HEAD
    vectorcallfunc call;
    PyObject *dict;
    const char *name;
    int nout;
    cg_op ops[2]; /* One for each result. */
} cg_ufunc;

extern PyTypeObject *cg_py_ufunc_type;

/* In the main namespace or in cg.special. Borrowed; NULL, with no exception, if there is none. */
PyObject *cg_py_ufunc_named(const char *name);

/* Likewise, among the special functions alone, a few of which have the names of others. */
PyObject *cg_py_special_named(const char *name);

/* op(*inputs), or with a non-NULL `out`, op(*inputs, out=out). `options` may be NULL. */
PyObject *cg_py_apply(cg_op op, PyObject *const *inputs, const cg_ufunc_options *options,
                      PyObject *out);

/* The keywords of a ufunc besides `out`, in the order that cg_py_apply_keywords takes them. */
#define CG_PY_UFUNC_KEYWORDS "where", "dtype", "casting", "order", "subok"

/* A whole call with `nout` results. `outs` and `keywords` hold NULL for what was left out. */
PyObject *cg_py_apply_keywords(const cg_op *ops, int nout, PyObject *const *inputs,
                               PyObject *const *outs, PyObject *const *keywords);

/* Fills `outs` with `nout` borrowed references, or NULLs, from an `out=` that may be NULL, None, an
 * array or a tuple. An Ellipsis, which asks for arrays rather than scalars, is passed on. */
int cg_py_parse_out(PyObject *object, int nout, PyObject **outs);

/* np.matmul, with `out` NULL or as in cg_py_deliver. */
PyObject *cg_py_matmul(PyObject *a, PyObject *b, PyObject *out, cg_dtype dtype, cg_casting casting);

#endif
