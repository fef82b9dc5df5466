/* Prepares the kernels that take tiles through several stages. */
#include "base/integers.h"
#include "launch/fused.h"

enum { MANY_TILES = 4, ALIGNMENT = 4 };

int64_t
cg_stencil_stride(const cg_stencil *stencil, int axis)
{
    const int core = CG_TILE_EXTENT(stencil->ndim, stencil->width, stencil->lanes, axis) -
                     stencil->halo[axis][0] - stencil->halo[axis][1];

    return axis == stencil->ndim - 1 ? core - core % ALIGNMENT : core;
}

/* Of those that stream through an array. */
static bool
is_first_load(const cg_program *program, const cg_port *port)
{
    const cg_port *first = program->ports;

    if (port->kind != CG_PORT_LOAD || port->rare || port->strides[0] == 0)
        return false;
    while (first->kind != CG_PORT_LOAD || first->rare || first->slot != port->slot)
        first++;
    return first == port;
}

cg_status
cg_prepare_stencil(cg_launch *launch, cg_program *program, const cg_stencil *stencil)
{
    const cg_variant variant = {.template = CG_TEMPLATE_STENCIL,
                                .lanes = (uint8_t)stencil->lanes,
                                .chunks = (uint8_t)stencil->width,
                                .wide = cg_is_wide(program),
                                .ndim = (uint8_t)program->ndim};
    cg_stencil_plan plan = {0};
    int64_t blocks = 1;

    for (int d = 0; d < program->ndim; d++) {
        const int64_t stride = cg_stencil_stride(stencil, d);
        const int64_t tiles = cg_ceil_div(stencil->shape[d], stride);
        const int64_t lead = stride / 2 / ALIGNMENT * ALIGNMENT;

        plan.axes[d] = (cg_stencil_axis){stencil->shape[d], stride, stencil->halo[d][0], lead,
                                         cg_divisor_of(tiles, variant.wide)};
        blocks *= tiles;
    }
    if (blocks > INT32_MAX)
        return cg_fail(CG_ERR_VALUE, "%lld tiles are too many for one kernel", (long long)blocks);
    for (cg_port *port = program->ports; port < program->ports + program->port_count; port++) {
        if (port->kind == CG_PORT_RANGE)
            port->habit = cg_habit_of(program, port,
                                      MANY_TILES * cg_stencil_stride(stencil, cg_axis_of(port)));
        else if (is_first_load(program, port))
            port->habit = CG_MOSTLY;
    }
    return cg_pack(launch, program, &variant, (cg_grid){(uint32_t)blocks, CG_THREADS}, &plan,
                   sizeof plan);
}
