/* The one way from C up into the package: functions that Python assigns to `_core._hooks`.
 * `_Hooks` in cgpuarray/_core.pyi gives their Python types, and says what each does. */
#ifndef CG_PYTHON_HOOKS_H
#define CG_PYTHON_HOOKS_H

#include "python/module.h"

/* A row defines `PyObject *cg_py_hook_NAME(parameters)`, which calls the hook.
 * Columns: name, parameters, and then the arguments of Py_BuildValue, where "N" steals. */
/* clang-format off */
#define CG_PY_HOOKS(X)                                                                             \
    X(any_error_raises, (void), "()")                                                              \
    X(array_interface, (PyObject *x), "(O)", x)                                                    \
    X(array_ufunc, (PyObject *ufunc, PyObject *method, PyObject *ours, PyObject *inputs,           \
                    PyObject *kwargs), "(OOOOO)", ufunc, method, ours, inputs, kwargs)             \
    X(buffer, (PyObject *object), "(O)", object)                                                   \
    X(factor, (const char *routine, PyObject *parts, int vectors, int triangle), "(sNii)",         \
      routine, parts, vectors, triangle)                                                           \
    X(fft, (int kind, PyObject *source, PyObject *out), "(iOO)", kind, source, out)                \
    X(flags, (PyObject *x), "(O)", x)                                                              \
    X(fold, (PyObject *ufunc, PyObject *x, PyObject *axes, PyObject *dtype, PyObject *keepdims,    \
             PyObject *initial, PyObject *where), "(OONOOOO)",                                     \
      ufunc, x, axes, dtype, keepdims, initial, where)                                             \
    X(foreign, (PyObject *object), "(O)", object)                                                  \
    X(load_library, (const char *library), "(s)", library)                                         \
    X(masked, (PyObject *x, PyObject *mask), "(NO)", x, mask)                                      \
    X(moment, (const char *kind, PyObject *x, PyObject *axes, PyObject *dtype, PyObject *keepdims, \
               double ddof, PyObject *where, PyObject *mean), "(sONOOdOO)",                        \
      kind, x, axes, dtype, keepdims, ddof, where, mean)                                           \
    X(nonzero, (PyObject *condition), "(O)", condition)                                            \
    X(operator, (const char *ufunc, PyObject *a, PyObject *b, int in_place), "(sOOi)",             \
      ufunc, a, b, in_place)                                                                       \
    X(same_value, (PyObject *source, PyObject *cast), "(OO)", source, cast)                        \
    X(scatter_in_order, (PyObject *target, PyObject *places, PyObject *items), "(OOOO)",           \
      Py_None, target, places, items)                                                              \
    X(scoped, (PyObject *stream), "(O)", stream)                                                   \
    X(stack, (PyObject *sequence, PyObject *dtype), "(OO)", sequence, dtype)                       \
    X(stand_in, (PyObject *host, PyObject *x), "(OO)", host, x)                                    \
    X(subclass_method, (PyObject *x, const char *method), "(Os)", x, method)                       \
    X(to_repr, (PyObject *x), "(O)", x)                                                            \
    X(to_str, (PyObject *x), "(O)", x)                                                             \
    X(trap, (const char *operation, PyObject *result, PyObject *inputs, PyObject *detail),         \
      "(sOOO)", operation, result, inputs, detail)                                                 \
    X(ufunc_method, (PyObject *ufunc, const char *method), "(Os)", ufunc, method)                  \
    X(warn_of_mask, (PyObject *host), "(O)", host)
/* clang-format on */

/* These take a whole call as the user wrote it, through cg_py_forward. */
#define CG_PY_FORWARDED(X) X(matmul, ) X(signature, )

#define CG_PY_AS_HOOK_ID(name, ...) CG_HOOK_##name,
typedef enum cg_py_hook {
    CG_PY_HOOKS(CG_PY_AS_HOOK_ID) CG_PY_FORWARDED(CG_PY_AS_HOOK_ID) CG_HOOK_COUNT
} cg_py_hook;

#define CG_PY_AS_HOOK_PROTOTYPE(name, parameters, ...) PyObject *cg_py_hook_##name parameters;
CG_PY_HOOKS(CG_PY_AS_HOOK_PROTOTYPE)

/* Puts `first` before the arguments, unless it is NULL. */
PyObject *cg_py_forward(cg_py_hook hook, PyObject *first, PyObject *const *args, Py_ssize_t nargs,
                        PyObject *kwnames);

#endif
