/* Sharing memory with other libraries. cgpuarray/_interop/exchange.py speaks the protocols. */
#ifndef CG_PYTHON_INTEROP_EXCHANGE_H
#define CG_PYTHON_INTEROP_EXCHANGE_H

#include "python/array/ndarray.h"

#include "ops/foreign.h"

/* The array for cg_foreign_import, which has taken the owner if *taken is set, even on failure. */
PyObject *cg_py_import_memory(const cg_foreign *foreign, bool *taken);

/* As cg_foreign_export. The stream numbered `consumer`, unless that is None, waits for the array.
 */
int cg_py_export_memory(const cg_array *array, PyObject *consumer, char **data, cg_stream **stream);

/* For "O&": from what Device takes, to a cg_device. */
int cg_py_device_converter(PyObject *object, void *device);

/* Runs a foreign deleter, with any exception in flight set aside. */
void cg_py_run_deleter(void (*deleter)(void *owner), void *owner);

#endif
