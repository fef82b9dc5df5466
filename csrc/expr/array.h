/* An array: a layout over a storage. Callers hold the GIL. */
#ifndef CG_EXPR_ARRAY_H
#define CG_EXPR_ARRAY_H

#include "array/layout.h"
#include "runtime/buffer.h"

/* The mutable cell that views share. It names one value at a time (expr/value.h), stored or
 * pending, and a write may replace that value: so nothing keeps a pointer into its memory. */
typedef struct cg_storage {
    int64_t refs;
    int64_t bytes;
    cg_device *device;
    struct cg_value *value;
    int64_t leading; /* The length of the slowest axis that it was made with, or 0. A hint. */
    bool guarded;    /* The program holds it, so a fault skips a write to it (expr/lineage.h). */
} cg_storage;

/* Owns one reference to `storage`, unless it is a local view of an array that outlives it.
 * Functions that produce an array fill in one that the caller provides: on success the caller
 * owns it, and on failure it holds nothing. */
typedef struct cg_array {
    cg_storage *storage;
    cg_layout layout;
} cg_array;

/* A storage for memory that exists already. Takes its own reference to `buffer`. */
cg_status cg_storage_wrap(cg_buffer *buffer, cg_storage **storage);

static inline cg_storage *
cg_storage_retain(cg_storage *storage)
{
    storage->refs++;
    return storage;
}

/* Accepts NULL. Never launches, releases the GIL or runs Python code. */
void cg_storage_release(cg_storage *storage);

/* What the address of its first element is, or will be, a multiple of: at most 16. */
int cg_array_alignment(const cg_array *array);

/* Whether its value is still an expression. */
bool cg_storage_is_pending(const cg_storage *storage);

/* Whether foreign code can see its memory. */
bool cg_storage_is_exposed(const cg_storage *storage);

#endif
