/* How a thread moves its CG_LANES elements between memory and registers, for every template.
 *
 * The generated source defines, before this file:
 *   CG_KERNEL_NAME             the name of the kernel, which says what it computes
 *   cg_index                   a signed integer that holds every position and byte offset
 *   CG_LANES, CG_CHUNKS        a thread takes CG_CHUNKS groups of CG_LANES elements at a time
 *   CG_VECTORS                 0 if whole groups are never worth moving at once
 *   CG_LOADS(X), CG_STORES(X)  X(port, type, how, bytes from one lane to the next)
 *   CG_RESULT                  the field of cg_outputs that a reduction combines, or nothing
 *   CG_FIELDS                  the expression's own parameters
 * and after it cg_locate and cg_compute, which are declared below. */
#include "kernels/portable/lanes.cuh"
#include "templates/plans.h"
#include "templates/quotient.cuh"

#define CG_SCALAR(type, name) \
    union {                   \
        type value;           \
        cg_u64 word;          \
    } name;

typedef struct cg_expr {
    cg_i64 vectors; /* Whether groups are aligned, and never straddle the end of an axis. */
    CG_FIELDS
} cg_expr;

#define CG_PACK(name, type) CG_VECTOR(name, type, CG_LANES)

#define CG_AS_PACK(port, type, how, step) CG_PACK(cg_##port##_pack, type)
CG_LOADS(CG_AS_PACK)
CG_STORES(CG_AS_PACK)

#define CG_AS_PACK_FIELD(port, type, how, step) cg_##port##_pack port;
typedef struct cg_inputs {
    CG_LOADS(CG_AS_PACK_FIELD) char none;
} cg_inputs;
typedef struct cg_outputs {
    CG_STORES(CG_AS_PACK_FIELD) CG_RESULT
} cg_outputs;

/* Each port's byte offset at one position. */
#define CG_AS_OFFSET(port, type, how, step) cg_index port;
typedef struct cg_place {
    CG_LOADS(CG_AS_OFFSET) CG_STORES(CG_AS_OFFSET) char none;
} cg_place;

/* The program's axes fall into two groups, and a position is a flat index into each. */
CG_FN cg_place cg_locate(const cg_expr *e, cg_index outer, cg_index inner);
CG_FN void cg_compute(const cg_expr *e, const cg_inputs *in, cg_outputs *out, int lane);

#define CG_READ_ADJACENT(to, type, from) to = *(const type *)(from)
#define CG_READ_STRIDED CG_READ_ADJACENT
#define CG_READ_UNALIGNED(to, type, from) cg_copy_bytes(&to, from, sizeof(type))
#define CG_READ_INDEX(to, type, from) to = (type)(from)
#define CG_WRITE_ADJACENT(to, type, from) *(type *)(to) = from
#define CG_WRITE_STRIDED CG_WRITE_ADJACENT
#define CG_WRITE_UNALIGNED(to, type, from) cg_copy_bytes(to, &from, sizeof(type))

#define CG_IS_PACKED_ADJACENT 1
#define CG_IS_PACKED_STRIDED 0
#define CG_IS_PACKED_UNALIGNED 0
#define CG_IS_PACKED_INDEX 0

CG_FN void
cg_load_lane(const cg_expr *e, cg_place at, cg_inputs *in, int lane)
{
#define CG_LOAD_LANE(port, type, how, step) \
    CG_READ_##how(in->port.lane[lane], type, e->port + at.port);
    CG_LOADS(CG_LOAD_LANE)
}

CG_FN void
cg_store_lane(const cg_expr *e, cg_place at, const cg_outputs *out, int lane)
{
#define CG_STORE_LANE(port, type, how, step) \
    CG_WRITE_##how(e->port + at.port, type, out->port.lane[lane]);
    CG_STORES(CG_STORE_LANE)
}

/* These two move a whole group, and need e->vectors. */
CG_FN void
cg_load_lanes(const cg_expr *e, cg_place at, cg_inputs *in)
{
#define CG_LOAD_LANES(port, type, how, step)                       \
    if (CG_IS_PACKED_##how)                                        \
        in->port = *(const cg_##port##_pack *)(e->port + at.port); \
    else                                                           \
        CG_EACH(lane, CG_LANES)                                    \
            CG_READ_##how(in->port.lane[lane], type, e->port + (at.port + lane * (step)));
    CG_LOADS(CG_LOAD_LANES)
}

CG_FN void
cg_store_lanes(const cg_expr *e, cg_place at, const cg_outputs *out)
{
#define CG_STORE_LANES(port, type, how, step)                 \
    if (CG_IS_PACKED_##how)                                   \
        *(cg_##port##_pack *)(e->port + at.port) = out->port; \
    else                                                      \
        CG_EACH(lane, CG_LANES)                               \
            CG_WRITE_##how(e->port + (at.port + lane * (step)), type, out->port.lane[lane]);
    CG_STORES(CG_STORE_LANES)
}
