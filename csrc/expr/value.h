/* Values: what a storage holds at one moment, and what expressions read. Callers hold the GIL.
 * Nothing here launches a kernel, releases the GIL or runs Python code.
 *
 * A value is stored (it has a buffer) or pending (it has a node, which will fill one). Expressions
 * refer to values, not to storages, so a write can give a storage a new value and leave them
 * reading the old one. A value is *named* while a storage holds it. */
#ifndef CG_EXPR_VALUE_H
#define CG_EXPR_VALUE_H

#include "expr/array.h"
#include "expr/lineage.h"
#include "expr/reduction.h"

typedef struct cg_value cg_value;

typedef enum cg_arg_kind {
    CG_ARG_VALUE,  /* The element at offset + strides . position, in bytes. */
    CG_ARG_SCALAR, /* `bits` */
    CG_ARG_INDEX,  /* The number offset + strides . position itself. */
    CG_ARG_SOURCE, /* The stored value that a gather reads, from `offset` on. */
} cg_arg_kind;

/* An operand as an operation's caller gives it, with a stride for each axis of the result. */
typedef struct cg_input {
    cg_arg_kind kind;
    cg_dtype dtype, as; /* As it lies in memory, and as the operation takes it. */
    cg_storage *storage;
    int64_t offset;
    cg_bits bits;
    int64_t strides[CG_MAX_DIMS];
} cg_input;

typedef struct cg_call {
    cg_op op;
    cg_dtype dtype;         /* Of the result. */
    struct cg_check *check; /* That only this call makes, so it must run even if unused; or NULL. */
    cg_device *device;      /* Where it runs if it reads no array; NULL for this thread's. */
    int count;
    cg_input inputs[CG_MAX_ARITY];
} cg_call;

/* An operand in a node, with a stride for each of the node's `dims`. */
typedef struct cg_arg {
    cg_list link; /* Among the readers of `value`. */
    cg_value *reader, *value;
    cg_arg_kind kind;
    cg_dtype dtype, as;
    /* How far it moves for each element of the result, if that is the same across all dimensions.
     * Then any view of the result can be pushed down to it. */
    bool linear;
    int64_t pace;
    int64_t offset;
    int64_t *strides;
    cg_bits bits;
} cg_arg;

typedef struct cg_node {
    cg_op op;
    int count;
    /* The result's axes in memory order, without those of length 1; and the same, merged wherever
     * the operands allow. A reduction has its operand's axes, the kept ones first, unmerged. */
    int ndim, rank;
    int64_t *shape, *dims;
    bool reduces;
    cg_reduction reduction;
    cg_arg args[CG_MAX_ARITY];
    int64_t numbers[];
} cg_node;

struct cg_value {
    int64_t refs;
    int64_t size, bytes;
    cg_dtype dtype;
    cg_device *device;
    cg_buffer *buffer;
    cg_node *node;
    cg_storage *name;
    cg_list readers;   /* Of cg_arg. */
    cg_stream *stream; /* Owned while it is named and pending, and so in that stream's list. */
    cg_list link;      /* In that list, or among the new orphans. */
    cg_lineage lineage;

    /* Kept by csrc/fuse/. */
    cg_list check;      /* In a stream's `unchecked`. */
    cg_stream *checker; /* That stream, owned; or NULL. */
    int ops;            /* At least the number of pending nodes that it needs, its own included. */
    int skips;          /* How often a kernel computed it while it was named, and dropped it. */
    bool outlived;      /* A kernel computed it without a name, and others still had to read it. */
    /* Stamps of the last walks that met it going down and going up, and that chose to store it. */
    uint64_t seen, climbed, kept;
    int visit;
    int origin; /* The site that recorded it, if a profile was running; or 0. */
};

/* Orphans are stored values that have lost their name, so that only expressions keep their memory
 * alive. These are the ones that fusion has not yet looked at. */
extern cg_list cg_new_orphans;
extern int64_t cg_new_orphan_bytes;
void cg_orphan_forget(cg_value *value);

static inline bool
cg_value_is_orphan(const cg_value *value)
{
    return value->buffer != NULL && value->name == NULL;
}

/* A stamp that no value has yet. */
uint64_t cg_stamp(void);

/* A pending, unnamed value: `call` over the `ndim` axes of `shape` that `axes` lists from the
 * slowest. `reduction` is NULL for an elementwise call. The caller owns *value. */
cg_status cg_value_record(const cg_call *call, const cg_reduction *reduction, int ndim,
                          const int64_t *shape, const int *axes, cg_device *device,
                          cg_value **value);

/* A stored, unnamed value, which takes its own reference to `buffer`. The caller owns *value. */
cg_status cg_value_wrap(cg_buffer *buffer, cg_value **value);

/* Makes a pending value stored, and drops its expression. Steals `buffer`. */
void cg_value_fill(cg_value *value, cg_buffer *buffer);

static inline cg_value *
cg_value_retain(cg_value *value)
{
    value->refs++;
    return value;
}

/* Accepts NULL. Recurses as deep as the expression, which csrc/fuse/ bounds. */
void cg_value_release(cg_value *value);

/* A storage that names `value`, which it steals, even on failure. A pending value joins the list
 * of `stream`. */
cg_status cg_storage_new(cg_value *value, cg_stream *stream, cg_storage **storage);

/* Makes the storage name `value`, which it steals, in place of its own. `stream` is as above. */
void cg_storage_rename(cg_storage *storage, cg_value *value, cg_stream *stream);

/* The same for a stored value. */
static inline void
cg_storage_swap(cg_storage *storage, cg_value *value)
{
    cg_storage_rename(storage, value, NULL);
}

#endif
