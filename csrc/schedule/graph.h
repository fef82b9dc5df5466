/* A window as the planner sees it: the structure of some pending values and of the stored ones
 * that they read, with no address and no scalar in it. Its bytes are the key of its plan, so
 * nothing here has padding, and unused fields are zero. */
#ifndef CG_SCHEDULE_GRAPH_H
#define CG_SCHEDULE_GRAPH_H

#include "base/device.h"
#include "expr/node.h"

/* Why work is launched. */
typedef enum cg_occasion {
    CG_ON_DEMAND, /* The demanded values are needed now. */
    CG_ON_GROWTH, /* The window has grown, and its older part may be worth starting. */
    CG_ON_MEMORY, /* Pending values keep much memory alive. */
} cg_occasion;

enum {
    CG_IS_NAMED = 1,
    CG_IS_HELD = 2, /* By something outside the graph, other than a name. */
    CG_IS_DEMANDED = 4,
    CG_IS_FETCHED = 8,     /* The host wants a copy, in CG_SLOT_MAPPED. */
    CG_IS_CHECK = 16,      /* It may report a fault, so some kernel must compute all of it. */
    CG_IS_DUE = 32,        /* It is a check, and that must happen now. */
    CG_IS_EXPOSED = 64,    /* Its buffer is foreign code's too, so it is written in place. */
    CG_WAS_PASSED = 128,   /* An earlier plan left it pending. */
    CG_WAS_COMPUTED = 256, /* An earlier plan computed some of it, and did not store it. */
    CG_WAS_VARIABLE = 512, /* It kept its name for longer than a temporary does. */
    CG_IS_EXPECTED = 1024, /* It is about to be read again. */
    CG_IS_FLEETING = 2048, /* Its name is a temporary's, which a call that reads it still holds. */
};

/* An operand: see cg_arg. */
typedef struct cg_edge {
    int32_t from; /* A vertex; or for a scalar, its place among the window's scalars. */
    union {
        struct {
            uint8_t kind, dtype, as, linear;
        };
        uint32_t usage;
    };
    int64_t offset;
} cg_edge;

/* A value: see cg_node. Operands come before their readers, and pending values are in the order in
 * which they were recorded. */
typedef struct cg_vertex {
    uint8_t kind; /* A cg_node_kind. */
    uint8_t dtype, count, ndim, rank;
    uint8_t misalignment; /* Of a stored value: the low four bits of its address. */
    uint16_t op;
    uint32_t flags;
    int32_t numbers; /* Where its own begin among the graph's. */
    int64_t bytes;
    cg_edge edges[CG_MAX_ARITY];
} cg_vertex;

/* All else that a plan depends on. */
typedef struct cg_terms {
    const cg_device *device; /* For its size and its kind. The planner never calls it. */
    int64_t small_bytes, wide_threshold;
    uint8_t occasion;
    uint8_t frugal;    /* Memory is short: store only what must be, and in place. */
    uint8_t continues; /* The window is the rest of one that was cut, and so likely a loop. */
    uint8_t cautious;  /* Give each statement a kernel of its own. */
    uint32_t unused;
} cg_terms;

typedef struct cg_graph {
    cg_terms terms;
    int count, number_count;
    cg_vertex *vertices;
    int64_t *numbers;
} cg_graph;

/* The numbers of a vertex, as cg_node lays them out. */

static inline const int64_t *
cg_shape_at(const cg_graph *graph, const cg_vertex *vertex)
{
    return graph->numbers + vertex->numbers;
}

static inline const int64_t *
cg_dims_at(const cg_graph *graph, const cg_vertex *vertex)
{
    return cg_shape_at(graph, vertex) + vertex->ndim;
}

static inline const int64_t *
cg_strides_at(const cg_graph *graph, const cg_vertex *vertex, int edge)
{
    return cg_shape_at(graph, vertex) + (ptrdiff_t)vertex->ndim * (2 + edge);
}

static inline const cg_detail *
cg_detail_at(const cg_graph *graph, const cg_vertex *vertex)
{
    return (const cg_detail *)cg_strides_at(graph, vertex, vertex->count);
}

/* The vertex that an update or a scatter changes. */
static inline int
cg_base_of(const cg_vertex *vertex)
{
    return vertex->edges[vertex->kind == CG_NODE_SCATTER ? CG_TARGET : CG_OLD].from;
}

static inline bool
cg_edge_has_vertex(const cg_edge *edge)
{
    return edge->kind == CG_ARG_VALUE || edge->kind == CG_ARG_SOURCE;
}

#endif
