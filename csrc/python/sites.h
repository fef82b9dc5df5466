/* Which of the running Python frames is the user's: for warnings, profiles and late errors. */
#ifndef CG_PYTHON_SITES_H
#define CG_PYTHON_SITES_H

#include "python/module.h"

#include <stdbool.h>

/* A list of the (file, line) that cg_hooks.site has numbered, from 1. */
PyObject *cg_py_sites(void);

/* Whether the user made the running call, as opposed to the package for a result of its own.
 * A function whose arithmetic is the user's may still write for a result of its own. */
bool cg_py_user_is_calling(bool writes);

#endif
