/* Whole arrays to and from the host. Callers hold the GIL, which these may release. */
#ifndef CG_OPS_HOST_H
#define CG_OPS_HOST_H

#include "expr/array.h"

/* A new array on this thread's device with the bytes at `host`, which the dense `layout`
 * describes. `host` may be changed as soon as this returns. */
cg_status cg_from_host(const cg_layout *layout, const void *host, cg_array *result);

/* The same over the elements of a dense array, whose layout `host` has. */
cg_status cg_set_from_host(const cg_array *array, const void *host);

/* Fills `host`, which `layout` describes: dense, with the array's shape and dtype. Only the
 * array's own elements are copied, and this returns when they have arrived. If they have a
 * fault, it is raised then. */
cg_status cg_to_host(const cg_array *array, const cg_layout *layout, void *host);

/* The same, but if `host` is pinned this only queues the copy on the thread's stream. The
 * array's open checks are waited for first. */
cg_status cg_to_host_later(const cg_array *array, const cg_layout *layout, void *host);

/* Chooses whether those copies to the host fail in this thread, and returns the old choice. */
bool cg_forbid_downloads(bool forbids);

/* Waits for an int64 that decides a shape. That is no transfer of the user's. */
cg_status cg_read_count(const cg_array *count, int64_t *number);

#endif
