/* From a graph of pending values to the program of one kernel. This is where fusion decides what
 * to compute inside the kernel, what to evaluate before it, and what else it should store. */
#ifndef CG_FUSE_FLATTEN_H
#define CG_FUSE_FLATTEN_H

#include "expr/program.h"
#include "expr/value.h"

typedef struct cg_flatten_options {
    const cg_value *target; /* The value that the kernel writes over, or NULL. */
    bool in_place;          /* If so, its named readers must be stored; else it loses its name. */
    bool frugal;            /* Store only what must be: memory is short. */
    bool loads_only;        /* The template cannot store values on the way. */
    bool eager;             /* Store every named value that can be: all will be evaluated. */
} cg_flatten_options;

enum { CG_MAX_VISITS = 160 };

/* A pending value that the program computes, at the positions that `access` describes. */
typedef struct cg_visit {
    cg_value *value; /* Borrowed. */
    int access;
    int port;      /* The port that stores it, whose buffer is not yet set; or -1. */
    bool complete; /* Every one of its elements is computed. */
    bool outlives; /* It has no name, but a reader that the program does not compute. */
} cg_visit;

typedef struct cg_flattened {
    cg_program program;
    uint64_t stamp; /* In `kept` of the values that it stores. */
    const cg_value *root;
    /* Set by a caller whose template loads each position once, before it stores there. An output
     * may then take over the buffer of an input that this kernel is the last to read. */
    bool recycles;
    cg_value *loaded[CG_MAX_PORTS]; /* What each port that loads reads; borrowed. */
    int visit_count;
    cg_visit visits[CG_MAX_VISITS]; /* Operands come before their readers. */
} cg_flattened;

/* Flattens `root` over `shape`, which lists its elements (a reduction's operands) in order. Returns
 * NULL, or a pending value that must be evaluated first; borrowed. Changes only stamps, and leaves
 * room for the root's own cast and two ports. */
cg_value *cg_flatten(cg_value *root, int ndim, const int64_t *shape, cg_flatten_options options,
                     cg_flattened *flat);

/* Adds a port that stores the program's result as `dtype`. The caller says where. */
cg_port *cg_program_store(cg_program *program, cg_dtype dtype);

#endif
