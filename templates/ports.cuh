/* How a thread moves its CG_LANES elements between memory and registers, for every template.
 *
 * The generated source defines, before this file:
 *   CG_KERNEL_NAME         the name of the kernel, which says what it computes
 *   cg_index               a signed integer that holds every position and byte offset
 *   CG_LANES, CG_CHUNKS    a thread takes CG_CHUNKS groups of CG_LANES elements at a time
 *   CG_VECTORS             0 if whole groups are never worth moving at once
 *   CG_AXES, CG_LANE_AXIS  the number of axes, and the one that lanes run along
 *   CG_ONE_INNER_AXIS      whether the second group of axes has only one
 *   CG_INSTRUCTIONS        the length of the expression
 *   CG_ROLLED              whether it is too long to be worth a copy for each lane
 *   CG_STEPn               the bytes between the lanes of port n if they are adjacent, or else 0
 *   CG_ATn(at), CG_INn(at) the offset of port n at a place, and whether guard n holds there
 *   CG_HAS_HABITS          whether some guard nearly always holds, or nearly never
 *   CG_IS_USUAL(corners)   whether each of those is so throughout a box
 *   CG_LOADS(X), CG_STORES(X), CG_RESULT_STORES(X)
 *                          X(port, type, how, guard, level); other loads are left to cg_compute
 *   CG_RESULT              the fields of cg_outputs that the template itself takes
 *   CG_FIELDS              the expression's own parameters
 * and after it cg_locate and cg_compute, which are declared below. */
#include "kernels/portable/lanes.cuh"
#include "templates/plans.h"
#include "templates/quotient.cuh"

/* A long expression would take so many registers that one block ran alone. */
#if defined(__CUDACC__) && CG_INSTRUCTIONS > 150
#define CG_MAP_BOUNDS CG_THREADS, 2
#else
#define CG_MAP_BOUNDS CG_THREADS
#endif

#define CG_SCALAR(type, name) \
    union {                   \
        type value;           \
        cg_u64 word;          \
    } name;

typedef struct cg_expr {
    cg_i64 vectors; /* Whether groups are aligned, and never straddle the end of an axis. */
    CG_FIELDS
} cg_expr;

/* A position, as its coordinates. */
typedef struct cg_place {
    cg_index i[CG_AXES];
    bool usual; /* Each guard is known to be as it nearly always is. A constant once inlined. */
} cg_place;

#define CG_HOLDS(range, at)                                             \
    ((cg_unsigned_index)((cg_index)e->port##range + CG_AT##range(at)) < \
     (cg_unsigned_index)e->port##range##_limit)

/* Both take the first and the last corner of a box. */
#define CG_COVERS(range, corners) (CG_HOLDS(range, corners[0]) & CG_HOLDS(range, corners[1]))
#define CG_TOUCHES(range, corners)                               \
    ((cg_index)e->port##range + CG_AT##range(corners[1]) >= 0 && \
     (cg_index)e->port##range + CG_AT##range(corners[0]) < (cg_index)e->port##range##_limit)

#define CG_AS_PACK(n, type, how, guard, level) CG_VECTOR(cg_port##n##_pack, type, CG_LANES)
CG_LOADS(CG_AS_PACK)
CG_STORES(CG_AS_PACK)
CG_RESULT_STORES(CG_AS_PACK)

#define CG_AS_PACK_FIELD(n, type, how, guard, level) cg_port##n##_pack port##n;
typedef struct cg_inputs {
    CG_LOADS(CG_AS_PACK_FIELD) cg_place at[CG_LANES];
} cg_inputs;
typedef struct cg_outputs {
    CG_STORES(CG_AS_PACK_FIELD) CG_RESULT char none;
} cg_outputs;
typedef struct cg_results {
    CG_RESULT_STORES(CG_AS_PACK_FIELD) char none;
} cg_results;

/* The program's axes fall into two groups, and a position is a flat index into each. */
CG_FN cg_place cg_locate(const cg_expr *e, cg_index outer, cg_index inner);
CG_FN void cg_compute(const cg_expr *e, const cg_inputs *in, cg_outputs *out, int lane);

CG_FN cg_place
cg_beside(cg_place at, int lane)
{
    at.i[CG_LANE_AXIS] += lane;
    return at;
}

#define CG_READ_SINGLE(to, type, from) to = *(const type *)(from)
#define CG_READ_PACKED CG_READ_SINGLE
#define CG_READ_UNALIGNED(to, type, from) cg_copy_bytes(&to, from, sizeof(type))
#define CG_WRITE_SINGLE(to, type, from) *(type *)(to) = from
#define CG_WRITE_PACKED CG_WRITE_SINGLE
#define CG_WRITE_UNALIGNED(to, type, from) cg_copy_bytes(to, &from, sizeof(type))
#define CG_WRITE_BUNDLED(to, type, from) (void)0 /* The template does it. */

#define CG_UNALIGNED_READER(n, type)                                 \
    CG_FN type cg_port##n##_read(const cg_expr *e, cg_place at)      \
    {                                                                \
        type element;                                                \
        CG_READ_UNALIGNED(element, type, e->port##n + CG_AT##n(at)); \
        return element;                                              \
    }

/* A lane's distance from the first is added to the pointer, so that it becomes a constant in the
 * instruction. */
#define CG_ADDRESS(n, at, lane) \
    (e->port##n + CG_AT##n(cg_beside(at, CG_STEP##n ? 0 : lane)) + CG_STEP##n * (lane))

#define CG_LOAD_AT(at, away, n, type, how, guard)                  \
    {                                                              \
        type element = {0};                                        \
        if (CG_IN##guard(cg_beside(at, away)))                     \
            CG_READ_##how(element, type, CG_ADDRESS(n, at, away)); \
        in->port##n.lane[lane] = element;                          \
    }
#define CG_STORE_AT(at, away, n, type, how, guard) \
    if (CG_IN##guard(cg_beside(at, away)))         \
        CG_WRITE_##how(CG_ADDRESS(n, at, away), type, out->port##n.lane[lane]);

#define CG_LOAD_GROUP_PACKED(n, type, how, guard) \
    in->port##n = *(const cg_port##n##_pack *)(e->port##n + CG_AT##n(at));
#define CG_LOAD_GROUP_SINGLE(n, type, how, guard) \
    CG_EACH(lane, CG_LANES)                       \
    CG_LOAD_AT(at, lane, n, type, how, guard)
#define CG_LOAD_GROUP_UNALIGNED CG_LOAD_GROUP_SINGLE
#define CG_STORE_GROUP_PACKED(n, type, how, guard) \
    *(cg_port##n##_pack *)(e->port##n + CG_AT##n(at)) = out->port##n;
#define CG_STORE_GROUP_SINGLE(n, type, how, guard) \
    CG_EACH(lane, CG_LANES)                        \
    CG_STORE_AT(at, lane, n, type, how, guard)
#define CG_STORE_GROUP_UNALIGNED CG_STORE_GROUP_SINGLE
#define CG_STORE_GROUP_BUNDLED CG_STORE_GROUP_SINGLE

/* A port's level counts the reductions that end before it is needed. */
CG_FN void
cg_load_lane_for(int wanted, const cg_expr *e, cg_place at, cg_inputs *in, int lane)
{
#define CG_LOAD_LANE(n, type, how, guard, level) \
    if (wanted == level)                         \
    CG_LOAD_AT(at, 0, n, type, how, guard)
    in->at[lane] = at;
    CG_LOADS(CG_LOAD_LANE)
}

/* The first `live` neighbours along one axis, one by one. */
CG_FN void
cg_load_run_for(int wanted, const cg_expr *e, cg_place at, cg_index live, cg_inputs *in)
{
#define CG_LOAD_RUN(n, type, how, guard, level)        \
    if (wanted == level && (lane == 0 || lane < live)) \
    CG_LOAD_AT(at, lane, n, type, how, guard)
    CG_EACH(lane, CG_LANES) {
        in->at[lane] = cg_beside(at, lane < live ? lane : 0);
        CG_LOADS(CG_LOAD_RUN);
    }
}

/* Lets the other lanes repeat the first. This waits for it, so it comes after all the loads. */
CG_FN void
cg_fill_run_for(int wanted, cg_index live, cg_inputs *in)
{
#define CG_FILL_RUN(n, type, how, guard, level) \
    if (wanted == level && lane >= live)        \
        in->port##n.lane[lane] = in->port##n.lane[0];
    CG_EACH(lane, CG_LANES) {
        CG_LOADS(CG_FILL_RUN);
    }
}

/* Those that move a whole group need e->vectors. */
CG_FN void
cg_load_lanes_for(int wanted, const cg_expr *e, cg_place at, cg_inputs *in)
{
#define CG_LOAD_LANES(n, type, how, guard, level) \
    if (wanted == level) {                        \
        CG_LOAD_GROUP_##how(n, type, how, guard)  \
    }
    CG_EACH(lane, CG_LANES)
        in->at[lane] = cg_beside(at, lane);
    CG_LOADS(CG_LOAD_LANES)
}

/* Brings the next lane to the front. So a loop can visit each, and leave them all in registers. */
#define CG_ROTATE(type, lanes)                 \
    {                                          \
        const type front = (lanes)[0];         \
        CG_EACH(next, CG_LANES - 1)            \
            (lanes)[next] = (lanes)[next + 1]; \
        (lanes)[CG_LANES - 1] = front;         \
    }

#define CG_ROTATE_INPUT(n, type, how, guard, level) CG_ROTATE(type, in->port##n.lane)
#define CG_ROTATE_OUTPUT(n, type, how, guard, level) CG_ROTATE(type, out->port##n.lane)

CG_FN void
cg_rotate_ports(cg_inputs *in, cg_outputs *out)
{
    CG_ROTATE(cg_place, in->at);
    CG_LOADS(CG_ROTATE_INPUT);
    CG_STORES(CG_ROTATE_OUTPUT);
}

#define cg_load_lane(e, at, in, lane) cg_load_lane_for(0, e, at, in, lane)
#define cg_load_lanes(e, at, in) cg_load_lanes_for(0, e, at, in)

#define CG_STORE_LANE(n, type, how, guard, level) CG_STORE_AT(at, 0, n, type, how, guard)
#define CG_STORE_LANES(n, type, how, guard, level) CG_STORE_GROUP_##how(n, type, how, guard)

CG_FN void
cg_store_lane(const cg_expr *e, cg_place at, const cg_outputs *out, int lane)
{
    CG_STORES(CG_STORE_LANE);
}

CG_FN void
cg_store_lanes(const cg_expr *e, cg_place at, const cg_outputs *out)
{
    CG_STORES(CG_STORE_LANES);
}

CG_FN void
cg_store_result(const cg_expr *e, cg_place at, const cg_results *out, int lane)
{
    CG_RESULT_STORES(CG_STORE_LANE);
}

CG_FN void
cg_store_results(const cg_expr *e, cg_place at, const cg_results *out)
{
    CG_RESULT_STORES(CG_STORE_LANES);
}

CG_FN void
cg_store_run(const cg_expr *e, cg_place at, cg_index live, const cg_outputs *out)
{
#define CG_STORE_RUN(n, type, how, guard, level) CG_STORE_AT(at, lane, n, type, how, guard)
    CG_EACH(lane, CG_LANES)
        if (lane < live) {
            CG_STORES(CG_STORE_RUN);
        }
}
