#include "launch/fused.h"

#include <string.h>

#include "base/integers.h"
#include "launch/launch.h"
#include "launch/rehearsal.h"
#include "runtime/trace.h"

enum {
    PARAM_WORDS = 512,
    MOST_INLINED_WORK = 1024, /* For one thread; more costs compile time and gains nothing. */
    MOST_LOADED_BYTES = 256,  /* For one thread, in registers. */
};

/* Short of 2^31 by more than a block's reach past the end. */
int64_t cg_wide_threshold = ((int64_t)1 << 31) - (1 << 20);

/* The stride of a port that reads consecutive elements. */
static int
unit_of(const cg_port *port)
{
    return port->kind == CG_PORT_INDEX ? 1 : cg_itemsize(port->dtype);
}

/* Collapses `count` axes from `from`, moves them down to `to`, and returns how many are left. */
static int
settle_group(cg_program *program, int from, int count, int to)
{
    int64_t *strides[CG_MAX_PORTS];

    for (int i = 0; count > 1 && i < program->port_count; i++)
        strides[i] = program->ports[i].strides + from;
    if (count > 1)
        count = cg_collapse(count, program->shape + from, strides, program->port_count);
    for (int d = 0; from != to && d < count; d++) {
        program->shape[to + d] = program->shape[from + d];
        for (int i = 0; i < program->port_count; i++)
            program->ports[i].strides[to + d] = program->ports[i].strides[from + d];
    }
    return count;
}

/* It looks adjacent in every port, so that one element shares the kernel of many. */
static void
insert_unit_axis(cg_program *program, int axis)
{
    for (int d = program->ndim++; d >= axis; d--) {
        program->shape[d] = d == axis ? 1 : program->shape[d - 1];
        for (int i = 0; i < program->port_count; i++) {
            cg_port *port = &program->ports[i];
            const int unit = port->kind == CG_PORT_SOURCE ? 0 : unit_of(port);

            port->strides[d] = d == axis ? unit : port->strides[d - 1];
        }
    }
}

void
cg_settle_axes(cg_program *program, int outer, bool lanes_outer, cg_variant *variant)
{
    int first = settle_group(program, 0, outer, 0);
    const int second = settle_group(program, outer, program->ndim - outer, first);

    program->ndim = first + second;
    if (lanes_outer && first == 0)
        insert_unit_axis(program, first++);
    else if (!lanes_outer && second == 0)
        insert_unit_axis(program, first);
    variant->ndim = (uint8_t)program->ndim;
    variant->outer = (uint8_t)first;
    variant->lane_axis = (uint8_t)((lanes_outer ? first : program->ndim) - 1);
}

cg_traffic
cg_traffic_of(const cg_program *program, const cg_variant *variant)
{
    cg_traffic traffic = {.narrowest = 16, .widest = 1};

    for (int i = 0; i < program->port_count; i++) {
        const cg_port *port = &program->ports[i];
        const int64_t stride = port->strides[variant->lane_axis];
        const int itemsize = cg_itemsize(port->dtype);

        if (port->kind == CG_PORT_INDEX || (stride == 0 && port->kind != CG_PORT_SOURCE))
            continue;
        traffic.narrowest = (int)cg_min(traffic.narrowest, itemsize);
        traffic.widest = (int)cg_max(traffic.widest, itemsize);
        traffic.scattered |= stride != itemsize;
        if (port->kind != CG_PORT_STORE) {
            traffic.loads++;
            traffic.load_bytes += itemsize;
        }
    }
    return traffic;
}

int
cg_choose_lanes(const cg_program *program, const cg_traffic *traffic)
{
    int lanes = (int)cg_min(16 / traffic->narrowest, 32 / traffic->widest);

    while (lanes > 1 && (lanes * program->work > MOST_INLINED_WORK ||
                         lanes * traffic->loads * cg_max(4, traffic->widest) > MOST_LOADED_BYTES))
        lanes /= 2;
    return lanes;
}

bool
cg_is_wide(const cg_program *program)
{
    int64_t most = cg_shape_size(program->ndim, program->shape);

    for (int i = 0; i < program->port_count; i++) {
        int64_t reach = 0;

        for (int d = 0; d < program->ndim; d++)
            reach += cg_magnitude(program->ports[i].strides[d]) * (program->shape[d] - 1);
        most = cg_max(most, reach);
    }
    return most >= cg_wide_threshold;
}

/* Granlund and Montgomery's rounded-up reciprocal, exact for every non-negative index. */
cg_divisor
cg_divisor_of(int64_t length, bool wide)
{
    const int shift = cg_ceil_log2(length);
    const uint64_t excess = ((uint64_t)1 << shift) - (uint64_t)length;
    uint64_t magic = 0;

    if (excess != 0)
        magic = wide ? (uint64_t)(((unsigned __int128)excess << 64) / (uint64_t)length)
                     : (excess << 32) / (uint64_t)length;
    return (cg_divisor){length, magic + 1, shift};
}

/* Describes a port in the recipe and in the parameters, and returns where those go on. Clears
 * *vectors if its groups of lanes are not all aligned. */
static uint64_t *
pack_port(const cg_port *port, const cg_variant *variant, cg_port_recipe *recipe, uint64_t *words,
          uint64_t *vectors)
{
    const int unit = unit_of(port);
    int64_t low_bits = cg_port_address(port);

    *recipe =
        (cg_port_recipe){(uint8_t)port->kind, (uint8_t)port->dtype, (uint16_t)port->step, 0, 0, 0};
    *words++ = (uint64_t)low_bits;
    for (int d = 0; d < variant->ndim; d++) {
        const int64_t stride = port->strides[d];

        if (stride == unit) {
            recipe->adjacent |= 1u << d;
        } else if (stride != 0) {
            recipe->strided |= 1u << d;
            *words++ = (uint64_t)stride;
        }
        if (d != variant->lane_axis || stride != unit)
            low_bits |= stride;
    }
    recipe->unaligned = (low_bits & (unit - 1)) != 0;
    if (port->kind != CG_PORT_INDEX && recipe->adjacent >> variant->lane_axis & 1 &&
        low_bits & (cg_min(16, (int64_t)variant->lanes * unit) - 1))
        *vectors = false;
    return words;
}

cg_status
cg_launch_fused(cg_stream *stream, const cg_program *program, const cg_variant *variant,
                cg_grid grid, const void *plan, size_t plan_bytes)
{
    const int lane_axis = variant->lane_axis;
    uint64_t params[PARAM_WORDS];
    uint64_t *words = params + plan_bytes / sizeof *params;
    const cg_kernel *kernel;
    cg_recipe recipe;

    memcpy(params, plan, plan_bytes);
    uint64_t *vectors = words++;
    *vectors = lane_axis == 0 || lane_axis == variant->outer ||
               (program->shape[lane_axis] & (variant->lanes - 1)) == 0;
    for (int d = 1; d < program->ndim; d++) {
        if (d == variant->outer)
            continue;
        const cg_divisor divisor = cg_divisor_of(program->shape[d], variant->wide);
        memcpy(words, &divisor, sizeof divisor);
        words += sizeof divisor / sizeof *words;
    }
    for (int i = 0; i < program->port_count; i++)
        words = pack_port(&program->ports[i], variant, &recipe.ports[i], words, vectors);
    for (int i = 0; i < program->scalar_words; i++)
        *words++ = program->scalars[i];

    recipe.variant = *variant;
    recipe.variant.port_count = (uint8_t)program->port_count;
    recipe.variant.step_count = (uint16_t)program->step_count;
    recipe.variant.result_step = (uint16_t)program->result;
    memcpy(cg_recipe_steps(&recipe), program->steps, (size_t)program->step_count * sizeof(cg_step));
    if (__builtin_expect(cg_rehearsing != NULL, 0)) {
        *cg_rehearsing = (cg_rehearsal){recipe, grid};
        return CG_RETRY;
    }
    if (CG_TRACING)
        cg_next_cause.bytes += cg_program_bytes(program);
    CG_TRY(cg_recipe_kernel(stream->device, &recipe, &kernel));

    for (int i = 0; i < program->port_count; i++)
        if (program->ports[i].buffer != NULL)
            CG_TRY(cg_buffer_use(program->ports[i].buffer, stream,
                                 program->ports[i].kind == CG_PORT_STORE));
    return cg_kernel_launch(kernel, stream, grid, params, (size_t)(words - params) * sizeof *words);
}
