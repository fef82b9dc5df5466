/* A program: what one kernel computes. It is a list of instructions, run at every position of one
 * shape, and the ports through which they reach memory. */
#ifndef CG_EXPR_PROGRAM_H
#define CG_EXPR_PROGRAM_H

#include "array/layout.h"
#include "expr/reduction.h"

enum {
    CG_MAX_INSTRUCTIONS = 2048,
    CG_MAX_PORTS = 255,
    CG_MAX_RANGES = 64,
    CG_MAX_GUARDS = 255,
    CG_MAX_REDUCTIONS = 16,
    CG_PARAM_WORDS = 512, /* The 4096 bytes that every GPU allows a kernel's parameters. */
    CG_PLAN_WORDS = 24,   /* The most of those that a template's own plan takes. */
};

/* Memory is named by *slots*, whose addresses are known only at the launch. Those below zero are
 * the same in every plan, and the others are vertices of the scheduler's graph. */
enum {
    CG_SLOT_NONE = -1,    /* Its address is zero. */
    CG_SLOT_TICKETS = -2, /* The stream's. */
    CG_SLOT_SCRATCH = -3, /* Memory that lasts for one launch. */
    CG_SLOT_MAPPED = -4,  /* Host memory that gets a copy of a result. */
    CG_FIXED_SLOTS = 4,
};

typedef enum cg_action {
    CG_DO_LOAD,   /* From port args[0]. */
    CG_DO_SCALAR, /* Takes the program's next scalar. */
    CG_DO_ZERO,
    CG_DO_CAST,   /* Of instruction args[0]. */
    CG_DO_CALL,   /* `op` of the instructions in `args`. */
    CG_DO_GATHER, /* From port args[1], at the byte offset that instruction args[0] gives. */
    CG_DO_SELECT, /* Instruction args[0] where guard `op` holds, and elsewhere args[1]. */
    CG_DO_NEAR,   /* Instruction args[0], of an earlier stage, at the shift that args[1] packs. */
    /* In the rest, `op` is the number of one of the program's reductions. */
    CG_DO_REDUCE, /* Of args[0], over the program's reduced axes; or a chainable transform. */
    /* These spell out a short reduction in one thread. The first three give an accumulator. */
    CG_DO_START,
    CG_DO_ADD, /* Gives args[0] the item args[1]. args[2] is its index, and 256 times its turn. */
    CG_DO_MERGE,
    CG_DO_FINISH,
    CG_DO_RUN, /* The fold of args[0] so far, down the first axis. */
} cg_action;

/* Compared and hashed as bytes, so it has no padding, and unused fields are zero. */
typedef struct cg_instruction {
    uint8_t action, dtype;
    uint8_t guard; /* It gives zero, and touches nothing, where this does not hold. */
    /* Twice the number of reductions that must end one after another before it, and one more if
     * it varies along the reduced axes. In a stencil, its stage. */
    uint8_t phase;
    uint16_t op;
    uint16_t args[CG_MAX_ARITY];
} cg_instruction;

/* How many of the first `args` are instructions. */
static inline int
cg_operand_count(const cg_instruction *instruction)
{
    switch (instruction->action) {
    case CG_DO_LOAD:
    case CG_DO_SCALAR:
    case CG_DO_ZERO:
    case CG_DO_START:
        return 0;
    case CG_DO_CALL:
        return cg_ops[instruction->op].arity;
    case CG_DO_SELECT:
    case CG_DO_ADD:
    case CG_DO_MERGE:
        return 2;
    default:
        return 1;
    }
}

enum { CG_FARTHEST_SHIFT = 15 };

/* Of three axes. */
static inline uint16_t
cg_pack_shift(const int *shift)
{
    return (uint16_t)((shift[0] + 16) | (shift[1] + 16) << 5 | (shift[2] + 16) << 10);
}

static inline int
cg_unpack_shift(int packed, int axis)
{
    return (packed >> 5 * axis & 31) - 16;
}

/* How often positions are inside a range, or a stencil's tiles should fetch a load ahead. */
typedef enum cg_habit { CG_SOMETIMES, CG_SELDOM, CG_MOSTLY } cg_habit;

typedef enum cg_port_kind {
    CG_PORT_LOAD,
    CG_PORT_SOURCE,       /* For gathers. Its strides are zero. */
    CG_PORT_STORE,        /* At every position. */
    CG_PORT_RESULT_STORE, /* Once for each result of the reductions. */
    CG_PORT_INDEX,        /* Loads the offset itself, not what is there. */
    CG_PORT_RANGE,        /* Holds where its offset is at least zero, and below `limit`. */
} cg_port_kind;

typedef struct cg_port {
    cg_port_kind kind;
    cg_dtype dtype;
    int instruction; /* The one that it feeds or stores. */
    int guard;
    bool rare;    /* Few positions use it. */
    bool bundled; /* It is stored with its neighbours: see templates/map/map_bundled.cu. */
    int next;     /* Then the port after it in the bundle, plus one; or 0. */
    cg_habit habit;
    int slot;
    int misalignment; /* The low four bits of the slot's address. */
    int64_t offset, limit;
    int64_t *strides; /* With room for one axis more than the program has. */
} cg_port;

static inline bool
cg_port_reads(const cg_port *port)
{
    return port->kind == CG_PORT_LOAD || port->kind == CG_PORT_SOURCE;
}

static inline bool
cg_port_stores(const cg_port *port)
{
    return port->kind == CG_PORT_STORE || port->kind == CG_PORT_RESULT_STORE;
}

/* Its arrays are borrowed. */
typedef struct cg_program {
    int ndim;
    int64_t shape[CG_MAX_DIMS + 1]; /* No length is 0. */
    int instruction_count, port_count, guard_count, reduction_count;
    int result; /* The instruction that a scan or a scatter takes, and that names the kernel. */
    int work;   /* For each position, in the units of cg_op_work. */
    cg_instruction *instructions;
    cg_port *ports;
    /* A *guard* is a box of positions: a bit for each of the range ports that must hold, counting
     * only those. Guard 0 has none. */
    uint64_t *guards;
    const cg_reduction **reductions;
    int *scalars; /* For each CG_DO_SCALAR in turn, its place among the scalars of the launch. */
} cg_program;

#endif
