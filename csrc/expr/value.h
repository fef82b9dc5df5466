/* Values: what a storage holds at one moment, and what expressions read. Callers hold the GIL.
 * Nothing here launches a kernel, releases the GIL or runs Python code.
 *
 * A value is stored (it has a buffer) or pending (it has a node, which will fill one). Its elements
 * never change for a reader: a write gives the storage a new value, and leaves the readers on the
 * old one. A value is *named* while a storage holds it. */
#ifndef CG_EXPR_VALUE_H
#define CG_EXPR_VALUE_H

#include "expr/array.h"
#include "expr/lineage.h"
#include "expr/node.h"

typedef struct cg_value cg_value;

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

/* An operand in a node. */
typedef struct cg_arg {
    cg_list link; /* Among the readers of `value`. */
    cg_value *reader, *value;
    union {
        struct {
            uint8_t kind, dtype, as; /* As in cg_input. */
            /* It moves equally far for each element of the result, across all dimensions. Then any
             * view of the result can be pushed down to it. */
            bool linear;
        };
        uint32_t usage; /* All four. */
    };
    int64_t offset;
    cg_bits bits;
} cg_arg;

/* Gives a new buffer with the elements of a value whose operands are stored. May release the GIL.
 */
typedef cg_status cg_filler(cg_value *value, cg_buffer **buffer);

typedef struct cg_node {
    cg_node_kind kind;
    cg_op op;
    int count;
    int ndim, rank;
    cg_filler *fill; /* If its kind is opaque. */
    int64_t written; /* Bytes, by an update and those just below it: see expr/overwrite.h. */
    cg_arg args[CG_MAX_ARITY];
    /* Rows of `ndim` numbers, and then the cg_detail of its kind. The first row is its *shape*: its
     * axes in memory order, without those of length 1. The second has its `rank` *dims*: the same,
     * merged wherever the operands allow, unless it is a reduction. Then each operand has a row,
     * with a stride for each of the dims. */
    int64_t numbers[];
} cg_node;

static inline int64_t *
cg_node_strides(cg_node *node, int arg)
{
    return node->numbers + (ptrdiff_t)node->ndim * (2 + arg);
}

static inline const cg_detail *
cg_node_detail(cg_node *node)
{
    return (const cg_detail *)cg_node_strides(node, node->count);
}

static inline int
cg_node_words(const cg_node *node)
{
    return node->ndim * (2 + node->count) + cg_detail_words(node->kind);
}

/* What a walk of the graph needs comes first, to span few cache lines. */
struct cg_value {
    int64_t refs;
    cg_node *node;
    uint64_t serial; /* It rises in the order of recording. */
    int64_t bytes;
    cg_storage *name;
    cg_dtype dtype;
    bool orphan;       /* It is counted in cg_orphan_bytes. */
    bool is_untouched; /* It is the result of `empty`, and nothing has read or written it. */
    bool was_variable; /* Its name outlasted the operation that first read it. */
    bool exposed;      /* It is a write to memory that foreign code can see, and is under way. */

    /* These six are kept by csrc/exec/. */
    uint64_t seen;      /* The stamp of the last walk that met it, */
    int vertex;         /* and its place in that walk's graph. */
    uint32_t history;   /* The flags that earlier plans gave it. */
    cg_stream *checker; /* The stream that is to check it, owned; or NULL. */
    cg_list check;      /* In that stream's `unchecked`. */
    int origin;         /* The site that recorded it, if a profile was running; or 0. */

    uint32_t revision; /* It rises when code that does not fuse writes to its buffer. */
    uint64_t likeness; /* See expr/likeness.h. 0 until somebody asks. */
    cg_buffer *buffer;
    cg_stream *stream; /* Owned while it is named and pending, and so in that stream's list. */
    cg_device *device;
    cg_list readers; /* Of cg_arg, oldest first. */
    union {
        cg_list link;        /* In its stream's list. */
        cg_value *next_dead; /* While it is being freed. */
    };
    cg_lineage lineage;
};

/* Of *orphans*: stored values that have no name, so that only expressions keep them alive. */
extern int64_t cg_orphan_bytes;

/* A stamp that no value has yet. */
uint64_t cg_stamp(void);

/* An elementwise value of up to CG_USUAL_DIMS axes that gives no integers, without what its
 * operands hold. A loop makes the same ones in every turn. */
typedef struct cg_pattern {
    int64_t bytes;
    cg_dtype dtype;
    cg_op op;
    int count, ndim, rank;
    uint32_t args[CG_MAX_ARITY]; /* The `usage` of each. */
    int64_t numbers[(2 + CG_MAX_ARITY) * CG_USUAL_DIMS];
} cg_pattern;

/* What a pattern's operand holds. */
typedef struct cg_given {
    const cg_storage *storage; /* NULL for a scalar. */
    union {
        int64_t offset;
        cg_bits bits;
    };
} cg_given;

void cg_pattern_of(const cg_value *pending, cg_pattern *pattern);

/* A storage that names a new value on `stream`, or NULL if memory is short. */
cg_storage *cg_storage_from_pattern(const cg_pattern *pattern, const cg_given *givens,
                                    cg_stream *stream);

/* All of a node but its operands. Its positions are the `ndim` axes of `shape` that `axes` lists
 * from the slowest. */
typedef struct cg_form {
    cg_node_kind kind;
    int ndim;
    const int64_t *shape;
    const int *axes;
    const cg_detail *detail; /* If the kind has one. */
    cg_filler *fill;         /* Likewise. */
} cg_form;

/* A pending, unnamed value, which the caller owns. */
cg_status cg_value_record(const cg_call *call, const cg_form *form, cg_device *device,
                          cg_value **value);

/* A stored, unnamed value, which takes its own reference to `buffer`. The caller owns *value. */
cg_status cg_value_wrap(cg_buffer *buffer, cg_value **value);

/* Makes a pending value stored, and drops its expression. Steals `buffer`. */
void cg_value_fill(cg_value *value, cg_buffer *buffer);

/* Gives a pending value a new node: a copy of the elements of `source` from `offset` on. */
void cg_value_become_copy(cg_value *value, cg_value *source, int64_t offset);

/* Gives the readers of `twin` to `value`, which has the same elements. The caller owns `twin`, and
 * it becomes a copy of `value`. */
void cg_value_merge(cg_value *value, cg_value *twin);

/* Makes an operand read `value`, which must be older than its reader. */
void cg_arg_redirect(cg_arg *arg, cg_value *value);

/* What readers take in place of `value`: itself, or what it is a pending copy of. */
cg_value *cg_value_original(cg_value *value);

/* Stands for a name where only an operand or a claim needs one. It borrows the value. */
static inline cg_storage
cg_alias_of(cg_value *value)
{
    return (cg_storage){.bytes = value->bytes, .device = value->device, .value = value};
}

static inline cg_value *
cg_value_retain(cg_value *value)
{
    value->refs++;
    return value;
}

/* Accepts NULL. Never recurses, however deep the expression. */
void cg_value_release(cg_value *value);

static inline bool
cg_value_is_exposed(const cg_value *value)
{
    return value->buffer != NULL ? value->buffer->exposed : value->exposed;
}

/* A storage that names `value`, which it steals, even on failure. A pending value joins the list
 * of `stream`. */
cg_status cg_storage_new(cg_value *value, cg_stream *stream, cg_storage **storage);

/* Makes the storage name `value`, which it steals, in place of its own. `stream` is as above. */
void cg_storage_rename(cg_storage *storage, cg_value *value, cg_stream *stream);

/* Gives each the other's value and size. */
void cg_storage_exchange(cg_storage *a, cg_storage *b);

/* The same as cg_storage_rename, for a stored value. */
static inline void
cg_storage_swap(cg_storage *storage, cg_value *value)
{
    cg_storage_rename(storage, value, NULL);
}

#endif
