/* Whether numpy.errstate asks for FloatingPointError, and the way to the checks that raise it. */
#ifndef CG_PYTHON_ARRAY_TRAPS_H
#define CG_PYTHON_ARRAY_TRAPS_H

#include "python/module.h"

/* 1 if some error is set to "raise" and the running call is the user's; 0 if not. */
int cg_py_is_trapping(void);

/* Gives `result` of `operation` on `inputs` with its checks, if it is to have any. Steals `result`,
 * which may be NULL. `detail` may be NULL; see `trap` in cgpuarray/_core.pyi. */
PyObject *cg_py_trap(PyObject *result, const char *operation, PyObject *const *inputs, int count,
                     PyObject *detail);

#endif
