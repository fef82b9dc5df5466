/* Arrays whose memory is shared with other libraries. Callers hold the GIL, which these may
 * release. Streams here are the device's own handles. */
#ifndef CG_OPS_FOREIGN_H
#define CG_OPS_FOREIGN_H

#include "expr/array.h"

typedef struct cg_foreign {
    cg_device *device;
    char *data;       /* The element whose indices are all zero. */
    cg_layout layout; /* Unchecked, and its offset is ignored. */
    bool read_only;
    bool follows; /* The contents are ready in the order of `stream`, not of this thread's. */
    void *stream;
    /* Called from cg_buffer_collect, once no array and no queued work needs the memory. */
    void (*deleter)(void *owner);
    void *owner;
} cg_foreign;

/* An array over foreign memory. On failure, `owner` stays with the caller. */
cg_status cg_foreign_import(const cg_foreign *foreign, cg_array *result);

/* Exposes the array's memory, and gives the address of its first element (NULL if it has none) and
 * the stream in whose order the contents are ready, borrowed. The memory lasts as long as the
 * storage, and is not reused before the foreign work queued by then is over. */
cg_status cg_foreign_export(const cg_array *array, char **data, cg_stream **stream);

/* Whether the storage is foreign memory that its owner forbids writing to. */
bool cg_foreign_is_read_only(const cg_storage *storage);

#endif
