/* A program: an expression flattened for one kernel. It is a list of steps, computed at every
 * position of one shape, and the ports through which they reach memory. */
#ifndef CG_EXPR_PROGRAM_H
#define CG_EXPR_PROGRAM_H

#include "array/layout.h"
#include "expr/reduction.h"
#include "runtime/buffer.h"

/* With these limits a kernel's parameters fit 4096 bytes. A port takes a word, and at most one
 * more for each dimension. */
enum {
    CG_MAX_STEPS = 320,
    CG_MAX_PORTS = 40,
    CG_MAX_PORT_WORDS = 256,
    CG_MAX_SCALAR_WORDS = 128,
};

typedef enum cg_step_kind {
    CG_STEP_LOAD,   /* From port args[0]. */
    CG_STEP_SCALAR, /* From the scalar word args[0], and the next if it needs two. */
    CG_STEP_CAST,   /* Of step args[0]. */
    CG_STEP_CALL,   /* `op` of the steps in `args`. */
    CG_STEP_GATHER, /* From port args[1], at the byte offset that step args[0] gives. */
} cg_step_kind;

/* Compared and hashed as bytes, so it has no padding, and unused fields are zero. */
typedef struct cg_step {
    uint8_t kind, dtype;
    uint16_t op;
    uint16_t args[CG_MAX_ARITY];
} cg_step;

typedef enum cg_port_kind {
    CG_PORT_LOAD,
    CG_PORT_STORE,
    CG_PORT_INDEX,  /* Loads the offset itself, not what is there. */
    CG_PORT_SOURCE, /* For gathers. Its strides are zero. */
} cg_port_kind;

typedef struct cg_port {
    cg_port_kind kind;
    cg_dtype dtype;
    int step;          /* The step that it feeds or stores. */
    cg_buffer *buffer; /* Borrowed. If NULL, `offset` is all of the address. */
    int64_t offset;
    int64_t strides[CG_MAX_DIMS];
} cg_port;

typedef struct cg_program {
    int ndim;
    int64_t shape[CG_MAX_DIMS]; /* No length is 0. */
    int step_count, port_count, scalar_words;
    int result; /* The step whose values a reduction combines. */
    int work;   /* For each position, in the units of cg_op_work. */
    cg_step steps[CG_MAX_STEPS];
    uint64_t scalars[CG_MAX_SCALAR_WORDS];
    cg_port ports[CG_MAX_PORTS];
} cg_program;

static inline int64_t
cg_port_address(const cg_port *port)
{
    return (port->buffer ? (int64_t)(intptr_t)port->buffer->data : 0) + port->offset;
}

#endif
