/* Filling a struct of function pointers from one of the tables in cuda/api.h. */
#ifndef CG_CUDA_LIBRARY_H
#define CG_CUDA_LIBRARY_H

#include "base/status.h"
#include "cuda/api.h"

/* A table expanded by the first of these gives the struct's members; by the second, their names. */
#define CG_AS_POINTER(result, name, ...) result (*name)(__VA_ARGS__);
#define CG_AS_SYMBOL(result, name, ...) #name,

/* Sets the members of `functions` to the `symbols` of `handle`, a list that ends with NULL.
 * Returns the first symbol that is missing, or NULL. */
const char *cg_library_bind(void *handle, const char *const *symbols, void *functions);

/* The same for the library `name`, which it opens. Needs the GIL, and runs Python code. */
cg_status cg_library_open(const char *name, const char *const *symbols, void *functions);

#endif
