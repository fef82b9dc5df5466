/* The geometry of time tiling: at which shifts stages read each other, and the halo that takes. */
#include "base/integers.h"
#include "schedule/tiling.h"

/* Cells of a halo compute on stray data, so nothing may fault or follow an index. */
static bool
is_plain(const cg_planner *p, const cg_program *program)
{
    for (int i = 0; i < program->instruction_count; i++) {
        const cg_instruction *it = &program->instructions[i];

        if (it->action == CG_DO_GATHER || (it->action == CG_DO_CALL && cg_op_can_fault(it->op)))
            return false;
    }
    for (int i = 0; i < program->port_count; i++) {
        const cg_port *port = &program->ports[i];
        int64_t low_bits = port->misalignment + port->offset;

        for (int d = 0; d < program->ndim; d++)
            low_bits |= port->strides[d];
        if (port->kind < CG_PORT_INDEX && low_bits & (cg_itemsize(port->dtype) - 1))
            return false;
        if (cg_port_stores(port) &&
            (port->guard != 0 || port->slot < 0 || p->notes[port->slot].patch))
            return false;
    }
    return true;
}

static cg_box **
find_boxes(cg_planner *p, const cg_draft *draft, const cg_program *program)
{
    cg_box **boxes = CG_NEW_ARRAY(p->bump, cg_box *, program->guard_count);

    for (int g = 0; g < program->guard_count; g++) {
        uint64_t ranges = program->guards[g];

        boxes[g] = cg_box_of(p->bump, draft->space);
        for (const cg_port *port = program->ports; ranges != 0; port++) {
            if (port->kind != CG_PORT_RANGE)
                continue;
            for (int d = 0; ranges & 1 && d < program->ndim; d++)
                if (port->strides[d] != 0)
                    boxes[g]->axes[d] = (cg_interval){-port->offset, port->limit - port->offset};
            ranges >>= 1;
        }
    }
    return boxes;
}

/* Whether all that `load` reads in its box is what `store` wrote at one fixed shift. */
static bool
find_shift(const cg_port *load, const cg_box *box, const cg_program *source, const cg_port *store,
           int64_t *shift)
{
    int64_t rest = load->offset - store->offset;

    for (int d = 0; d < box->ndim; d++)
        rest += box->axes[d].low * load->strides[d];
    if (rest < 0 || load->dtype != store->dtype)
        return false;
    for (int d = 0; d < box->ndim; rest %= store->strides[d++]) {
        const int64_t extent = box->axes[d].high - box->axes[d].low;

        if (store->strides[d] <= 0 || (extent > 1 && load->strides[d] != store->strides[d]) ||
            rest / store->strides[d] + extent > source->shape[d])
            return false;
        shift[d] = rest / store->strides[d] - box->axes[d].low;
    }
    return rest == 0;
}

/* False if the load needs an earlier stage, but not at a shift. */
static bool
add_link(cg_planner *p, const cg_tiling *tiling, cg_stage *stage, int port)
{
    const cg_port *load = &stage->program->ports[port];

    for (int s = 0; s < tiling->count; s++) {
        const cg_program *source = tiling->stages[s].program;
        cg_link link = {.port = port, .stage = s};

        if (p->notes[load->slot].home != tiling->stages[s].index)
            continue;
        for (; link.store < source->port_count; link.store++) {
            const cg_port *store = &source->ports[link.store];

            if (cg_port_stores(store) && store->slot == load->slot &&
                find_shift(load, stage->boxes[load->guard], source, store, link.shift)) {
                *CG_APPEND(p->bump, stage->links, stage->link_count) = link;
                return true;
            }
        }
        return false;
    }
    return true;
}

bool
cg_add_stage(cg_planner *p, cg_tiling *tiling, const cg_draft *draft, const cg_step *step)
{
    const cg_program *program = &step->program;
    cg_stencil *stencil = &tiling->stencil;

    if (draft->kind != CG_NODE_MAP || step->check_count > 0 || program->ndim == 0 ||
        program->ndim > CG_STENCIL_DIMS || (tiling->count > 0 && program->ndim != stencil->ndim) ||
        !is_plain(p, program))
        return false;

    cg_stage stage = {program, draft->index, step->bytes, find_boxes(p, draft, program), NULL, 0};
    for (int i = 0; i < program->port_count; i++)
        if (program->ports[i].kind == CG_PORT_LOAD && !add_link(p, tiling, &stage, i))
            return false;
    stencil->ndim = program->ndim;
    for (int d = 0; d < program->ndim; d++)
        stencil->shape[d] = cg_max(stencil->shape[d], program->shape[d]);
    tiling->stages[tiling->count++] = stage;
    return true;
}

static int64_t
wrapped(int64_t position, int64_t length)
{
    return (position % length + length) % length;
}

int64_t
cg_shift_of(const cg_tiling *tiling, const cg_link *link, int axis)
{
    const int64_t length = tiling->stencil.shape[axis];

    return wrapped(link->shift[axis] + length / 2, length) - length / 2;
}

/* A link along one axis. Towards the far side, the axis is mirrored. */
typedef struct reach {
    int64_t low, extent, shift;
} reach;

static reach
reach_of(const cg_tiling *tiling, const cg_stage *stage, const cg_link *link, int axis, int side)
{
    const cg_interval cells = stage->boxes[stage->program->ports[link->port].guard]->axes[axis];
    const int64_t shift = cg_shift_of(tiling, link, axis);

    return (reach){side ? -cells.high : cells.low, cells.high - cells.low, side ? -shift : shift};
}

/* How far back from `edge` the cells from there on need those of earlier stages. */
static int
halo_at(const cg_tiling *tiling, int axis, int side, int64_t edge, bool exact)
{
    const int64_t length = tiling->stencil.shape[axis];
    int64_t first[CG_MOST_STAGES], least = edge;

    for (int s = 0; s < tiling->count; s++)
        first[s] = edge;
    for (int s = tiling->count - 1; s >= 0; s--) {
        const cg_stage *stage = &tiling->stages[s];

        /* NOLINTNEXTLINE(clang-analyzer-*): each stage has its entry by now. */
        least = cg_min(least, first[s]);
        for (const cg_link *link = stage->links; link < stage->links + stage->link_count; link++) {
            const reach r = reach_of(tiling, stage, link, axis, side);
            const int64_t into = exact ? wrapped(first[s] - r.low, length) : 0;
            const int64_t cell = first[s] + (into < r.extent ? 0 : length - into);

            if (exact || 2 * r.extent > length)
                first[link->stage] = cg_min(first[link->stage], cell + r.shift);
        }
    }
    return (int)(edge - least);
}

/* Away from the ends of boxes the halo is the same everywhere, so only edges near those count. */
int
cg_halo_of(const cg_tiling *tiling, int axis, int side, bool exact)
{
    int64_t ends[2 * CG_MAX_PORTS];
    int count = 0, farthest = 0, halo = halo_at(tiling, axis, side, 0, exact);

    for (const cg_stage *stage = tiling->stages; exact && stage < tiling->stages + tiling->count;
         stage++) {
        int64_t most = 0;

        for (int i = 0; i < 2 * stage->link_count; i++) {
            const reach r = reach_of(tiling, stage, &stage->links[i / 2], axis, side);
            int known = 0;

            most = cg_max(most, cg_magnitude(r.shift));
            ends[count] = r.low + i % 2 * r.extent;
            while (ends[known] != ends[count])
                known++;
            count += known == count;
        }
        farthest += (int)most;
    }
    for (int i = 0; i < count; i++)
        for (int64_t edge = ends[i] - farthest - 1; edge <= ends[i] + farthest; edge++)
            halo = (int)cg_max(halo, halo_at(tiling, axis, side, edge, true));
    return halo;
}
