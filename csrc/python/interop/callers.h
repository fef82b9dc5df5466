/* Which compiled code is calling. Python's frames do not show it, so this reads the C stack, as
 * NumPy does to know its temporaries. A question may take a few microseconds. */
#ifndef CG_PYTHON_CALLERS_H
#define CG_PYTHON_CALLERS_H

#include "python/module.h"

#include <stdbool.h>
#include <stdint.h>

/* For a slot of a type to call directly: the place in NumPy's core that asked CPython for it, or
 * 0 if something else did. */
uintptr_t cg_py_numpy_asks(void);

/* Whether only CPython and this module lie between here and the Python code that is running. */
bool cg_py_interpreter_calls(void);

/* For a subscript's slot: whether the compiled code of numpy.random is what assigns. It is quick
 * for an assignment written in Python. */
bool cg_py_numpy_random_assigns(void);

#endif
