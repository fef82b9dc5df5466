/* Prepares elementwise kernels. */
#include "base/integers.h"
#include "launch/fused.h"

enum {
    BYTES_IN_FLIGHT = 32, /* What each thread should be loading at once to reach the bandwidth. */
    MOST_CHUNKED_WORK = 400,
    MOST_CHUNKED_PORTS = 16,
    PLAIN_GATHER_WORK = 3,
    PLAIN_GATHER_CHUNKS = 4,
    LEAST_WITH_A_HABIT = 32, /* The length of an axis. */
    LEAST_TILED = 16, /* A shorter axis stays in the cache without tiles, if it is the last. */
};

/* An axis of at least that length along which a port is fastest, if that port crosses the last axis
 * in long strides. */
static int
transposed_axis(const cg_program *program, int64_t least)
{
    const int last = program->ndim - 1;

    for (int i = 0; program->shape[last] >= LEAST_TILED && i < program->port_count; i++) {
        const cg_port *port = &program->ports[i];
        const int64_t near = 2 * (int64_t)cg_itemsize(port->dtype);

        if (port->kind >= CG_PORT_INDEX || port->rare ||
            cg_magnitude(port->strides[last]) <= 2 * near)
            continue;
        for (int d = 0; d < last; d++)
            if (port->strides[d] != 0 && cg_magnitude(port->strides[d]) <= near &&
                program->shape[d] >= least)
                return d;
    }
    return -1;
}

static void
swap_numbers(int64_t *numbers, int a, int b)
{
    const int64_t first = numbers[a];

    numbers[a] = numbers[b];
    numbers[b] = first;
}

static void
swap_axes(cg_program *program, int a, int b)
{
    swap_numbers(program->shape, a, b);
    for (int i = 0; i < program->port_count; i++)
        swap_numbers(program->ports[i].strides, a, b);
}

static cg_status
prepare_tiled(cg_launch *launch, cg_program *program, cg_variant *variant, int axis)
{
    const int last = program->ndim - 1;

    swap_axes(program, axis, last - 1);
    variant->template = CG_TEMPLATE_MAP_TILED;
    variant->outer = (uint8_t)last;
    variant->lanes = CG_TILE * CG_TILE / CG_THREADS;
    variant->chunks = 1;

    const int64_t rows = cg_shape_size(last, program->shape), columns = program->shape[last];
    const int64_t across = cg_ceil_div(columns, CG_TILE);
    const cg_tiled_plan plan = {rows, columns, cg_divisor_of(across, variant->wide)};
    const cg_grid grid = {(uint32_t)(across * cg_ceil_div(rows, CG_TILE)), CG_THREADS};
    return cg_pack(launch, program, variant, grid, &plan, sizeof plan);
}

static cg_status
prepare_columns(cg_launch *launch, cg_program *program, cg_variant *variant, bool large)
{
    const int last = program->ndim - 1;
    const int64_t columns = cg_shape_size(last, program->shape + 1);
    const int64_t pieces =
        large && last > 1 ? cg_max(1, (program->shape[last] + CG_PIECE / 2) / CG_PIECE) : 1;

    variant->template = CG_TEMPLATE_MAP_COLUMNS;
    variant->outer = 1;
    variant->lanes *= variant->chunks;
    variant->chunks = 1;
    for (cg_port *port = program->ports; port < program->ports + program->port_count; port++)
        if (port->kind == CG_PORT_RANGE && large)
            port->habit = cg_habit_of(program, port, LEAST_WITH_A_HABIT);

    const cg_columns_plan plan = {program->shape[0], cg_divisor_of(columns, variant->wide),
                                  cg_divisor_of(pieces, variant->wide)};
    const int64_t blocks =
        cg_ceil_div(cg_ceil_div(plan.rows, variant->lanes) * columns, CG_THREADS * pieces) * pieces;
    return cg_pack(launch, program, variant, (cg_grid){(uint32_t)blocks, CG_THREADS}, &plan,
                   sizeof plan);
}

/* Whether it loads two elements or more from arrays of which it has one already. */
static bool
reads_neighbours(const cg_program *program)
{
    int count = 0;

    for (const cg_port *port = program->ports; port < program->ports + program->port_count;
         port++) {
        const cg_port *first = program->ports;

        while (first < port && (first->kind != CG_PORT_LOAD || first->slot != port->slot))
            first++;
        count += port->kind == CG_PORT_LOAD && first < port;
    }
    return count >= 2;
}

static bool
suits_columns(const cg_program *program, const cg_variant *variant, const cg_traffic *traffic,
              bool large)
{
    const int64_t count = cg_shape_size(program->ndim, program->shape);
    const bool guarded = program->guard_count > 1 && !variant->vectors;

    if (program->shape[0] < LEAST_TILED || count < program->shape[0] * LEAST_TILED)
        return false;
    if (!large)
        return guarded && variant->lanes * variant->chunks > 1 && traffic->widest >= 8;
    return guarded ? traffic->widest >= 4 : traffic->narrowest >= 4 && reads_neighbours(program);
}

/* Whether it does little but gather, and moves all else in runs. Then each load waits for its
 * offset, so more must be in flight; and a longer stretch finds more of a shuffled row in the
 * cache. */
static bool
is_plain_gather(const cg_program *program)
{
    int sources = 0;

    for (int i = 0; program->work <= PLAIN_GATHER_WORK && i < program->port_count; i++) {
        const cg_port *port = &program->ports[i];
        const int64_t stride = port->strides[program->ndim - 1];

        if (port->kind < CG_PORT_INDEX && stride != 0 && stride != cg_itemsize(port->dtype))
            return false;
        sources += port->kind == CG_PORT_SOURCE;
    }
    return sources == 1;
}

static cg_status
prepare_bundled(cg_launch *launch, cg_program *program, cg_variant *variant)
{
    const cg_traffic traffic = cg_traffic_of(program, variant);
    const cg_map_plan plan = {cg_shape_size(program->ndim, program->shape)};
    const bool sparse =
        traffic.load_bytes < BYTES_IN_FLIGHT && 2 * program->work <= MOST_CHUNKED_WORK;

    variant->template = CG_TEMPLATE_MAP_BUNDLED;
    variant->lanes = sparse && program->port_count <= MOST_CHUNKED_PORTS ? 2 : 1;
    variant->chunks = 1;

    const int64_t blocks = cg_ceil_div(plan.count, (int64_t)CG_THREADS * variant->lanes);
    return cg_pack(launch, program, variant, (cg_grid){(uint32_t)blocks, CG_THREADS}, &plan,
                   sizeof plan);
}

cg_status
cg_prepare_map(cg_launch *launch, cg_program *program, bool may_bundle, bool large)
{
    cg_variant variant = {.template = CG_TEMPLATE_MAP};

    cg_settle_axes(program, 0, false, &variant);
    variant.wide = cg_is_wide(program);
    const int last = program->ndim - 1;
    int axis = transposed_axis(program, LEAST_TILED);
    if (axis >= 0)
        return prepare_tiled(launch, program, &variant, axis);
    if (may_bundle && cg_find_bundles(program))
        return prepare_bundled(launch, program, &variant);
    /* Points turned into planes would be read once for each plane, which only bytes can afford. */
    axis = transposed_axis(program, 2);
    if (axis >= 0 && cg_traffic_of(program, &variant).narrowest > 1) {
        swap_axes(program, axis, last - 1);
        swap_axes(program, last - 1, last);
    }

    const cg_traffic traffic = cg_traffic_of(program, &variant);
    const int lanes = cg_choose_lanes(program, &traffic);
    const bool sparse = lanes * traffic.load_bytes < BYTES_IN_FLIGHT || lanes < 4;
    variant.lanes = (uint8_t)lanes;
    variant.chunks =
        sparse && lanes <= 8 && 2 * lanes * program->work <= MOST_CHUNKED_WORK && traffic.loads <= 8
            ? 2
            : 1;
    variant.vectors = lanes > 1 && !(traffic.scattered && traffic.narrowest >= 4);
    if (lanes == 4 && is_plain_gather(program)) {
        variant.vectors = true;
        variant.chunks = PLAIN_GATHER_CHUNKS;
    }

    const cg_map_plan plan = {cg_shape_size(program->ndim, program->shape)};
    const int64_t blocks = cg_ceil_div(plan.count, (int64_t)CG_THREADS * lanes * variant.chunks);
    const int64_t threads = cg_min(CG_THREADS, cg_ceil_div(plan.count, 32) * 32);
    if (blocks > INT32_MAX)
        return cg_fail(CG_ERR_MEMORY, "no device has the memory for %lld elements", plan.count);
    if (suits_columns(program, &variant, &traffic, large)) {
        variant.vectors = false;
        return prepare_columns(launch, program, &variant, large);
    }
    return cg_pack(launch, program, &variant, (cg_grid){(uint32_t)blocks, (uint32_t)threads}, &plan,
                   sizeof plan);
}
