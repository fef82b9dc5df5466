/* Writes the stages of templates/map/stencil.cu. An instruction that a later stage or a store takes
 * is a *field*: each thread keeps it for its own cells, and shares it with a stage that shifts it.
 */
#include "base/integers.h"
#include "jit/writer.h"
#include "templates/plans.h"

static int
extent_of(const cg_writer *w, int axis)
{
    return CG_TILE_EXTENT(w->variant->ndim, w->variant->chunks, w->variant->lanes, axis);
}

/* In cells of the tile. */
static int
distance_of(const cg_writer *w, const cg_instruction *near)
{
    int distance = 0;

    for (int d = 0; d < w->variant->ndim; d++)
        distance = distance * extent_of(w, d) + cg_unpack_shift(near->args[1], d);
    return distance;
}

/* Where a field lies in shared memory during a stage, in bytes for each cell; or -1 if it does not.
 * With a `field` of -1, where they all end. */
static int
place_of(const cg_writer *w, int stage, int field)
{
    bool placed[CG_MAX_INSTRUCTIONS] = {0};
    int place = 0;

    for (int i = 0; i < w->recipe->instruction_count; i++) {
        const cg_instruction *it = &w->instructions[i];

        if (it->action != CG_DO_NEAR || it->phase != stage || distance_of(w, it) == 0 ||
            placed[it->args[0]])
            continue;
        if (it->args[0] == field)
            return place;
        placed[it->args[0]] = true;
        place += cg_itemsize(it->dtype);
    }
    return field < 0 ? place : -1;
}

void
cg_put_near(cg_writer *w, const cg_instruction *near)
{
    const int field = near->args[0];

    if (distance_of(w, near) == 0)
        PUT("kept->v%d[lane]", field);
    else
        PUT("CG_NEAR(cg_%s, v%d, %d, %d)", cg_suffix(near->dtype), field,
            place_of(w, near->phase, field), distance_of(w, near));
}

static void
put_stage(cg_writer *w, const bool *fields, int stage)
{
    cg_excerpt s = {0};

    for (int i = 0; i < w->recipe->instruction_count; i++)
        s.uses[i] = fields[i] && w->instructions[i].phase == stage;
    cg_select_operands(w, &s, stage, stage);
    PUT("CG_STAGE(cg_compute%d)\n", stage);
    cg_put_body(w, &s);
    for (int i = 0; i < w->recipe->instruction_count; i++)
        if (fields[i] && w->instructions[i].phase == stage)
            PUT("    kept->v%d[lane] = v%d;\n", i, i);
    PUT("}\nCG_STAGE(cg_share%d)\n{\n", stage);
    for (int i = 0; i < w->recipe->instruction_count; i++)
        if (fields[i] && place_of(w, stage, i) >= 0)
            PUT("    CG_SHARED_AT(cg_%s, %d, 0) = kept->v%d[lane];\n",
                cg_suffix(w->instructions[i].dtype), place_of(w, stage, i), i);
    PUT("}\nCG_STAGE(cg_store%d)\n{\n", stage);
    for (int i = 0; i < w->recipe->port_count; i++) {
        const cg_port_recipe *port = &w->ports[i];

        if (port->kind == CG_PORT_STORE && w->instructions[port->instruction].phase == stage)
            PUT("    if (CG_IN%d(at))\n        *(cg_%s *)(e->port%d + CG_AT%d(at)) = "
                "kept->v%d[lane];\n",
                port->guard, cg_suffix(port->dtype), i, i, port->instruction);
    }
    PUT("}\n");
}

/* The most that a thread holds for one cell between two stages. */
static int
count_held_bytes(const cg_writer *w, int last)
{
    int64_t most = 0;

    for (int stage = 1; stage <= last; stage++) {
        bool held[CG_MAX_INSTRUCTIONS] = {0};
        int bytes = 0;

        for (const cg_instruction *it = w->instructions;
             it < w->instructions + w->recipe->instruction_count; it++) {
            if (it->action == CG_DO_NEAR && it->phase >= stage && !held[it->args[0]] &&
                w->instructions[it->args[0]].phase < stage) {
                held[it->args[0]] = true;
                bytes += cg_itemsize(it->dtype);
            }
        }
        most = cg_max(most, bytes);
    }
    return (int)most;
}

void
cg_put_stages(cg_writer *w)
{
    const int count = w->recipe->instruction_count, last = w->instructions[count - 1].phase;
    bool fields[CG_MAX_INSTRUCTIONS] = {0};
    int64_t margin = 0, bytes = 0;

    for (int i = 0; i < w->recipe->port_count; i++)
        fields[w->ports[i].instruction] |= w->ports[i].kind == CG_PORT_STORE;
    for (const cg_instruction *it = w->instructions; it < w->instructions + count; it++) {
        if (it->action == CG_DO_NEAR) {
            fields[it->args[0]] = true;
            margin = cg_max(margin, cg_magnitude(distance_of(w, it)) * cg_itemsize(it->dtype));
        }
    }
    PUT("typedef struct {\n");
    for (int i = 0; i < count; i++)
        if (fields[i])
            PUT("    cg_%s v%d[CG_LANES];\n", cg_suffix(w->instructions[i].dtype), i);
    PUT("    char none;\n} cg_kept;\n#include \"templates/map/stencil.cuh\"\n");
    for (int stage = 0; stage <= last; stage++)
        put_stage(w, fields, stage);
    PUT("CG_STAGE(cg_announce)\n{\n");
    for (int i = 0; i < w->recipe->port_count; i++)
        if (w->ports[i].kind == CG_PORT_LOAD && w->ports[i].habit == CG_MOSTLY)
            PUT("    if (CG_IN%d(at))\n        cg_prefetch(e->port%d + CG_AT%d(at));\n",
                w->ports[i].guard, i, i);
    PUT("}\n#define CG_STAGES(X)");
    for (int stage = 0; stage <= last; stage++) {
        PUT(" X(%d, %d)", stage, place_of(w, stage, -1) > 0);
        bytes = cg_max(bytes, place_of(w, stage, -1));
    }
    PUT("\n#define CG_FIELD_BYTES %d", count_held_bytes(w, last));
    PUT("\n#define CG_CELL_BYTES %d\n#define CG_MARGIN_BYTES %d\n", (int)bytes,
        (int)cg_ceil_div(margin, 16) * 16);
}
