#include "launch/fused.h"

#include <string.h>

#include "array/space.h"
#include "base/integers.h"

enum {
    MOST_EARLY_LOADS = 32,   /* With more, the compiler is left to order them. */
    MOST_LOADED_BYTES = 256, /* For one thread, in registers. */
};

/* Short of 2^31 by more than a block's reach past the end. */
int64_t cg_wide_threshold = ((int64_t)1 << 31) - (1 << 20);

/* The stride of a port that reads consecutive elements. */
static int
unit_of(const cg_port *port)
{
    return port->kind >= CG_PORT_INDEX ? 1 : cg_itemsize(port->dtype);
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

        if (port->kind > CG_PORT_STORE || port->rare ||
            (stride == 0 && port->kind != CG_PORT_SOURCE))
            continue;
        traffic.narrowest = (int)cg_min(traffic.narrowest, itemsize);
        traffic.widest = (int)cg_max(traffic.widest, itemsize);
        traffic.scattered |= stride != itemsize || port->guard != 0;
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

    while (lanes > 1 && (lanes * program->work > CG_MOST_INLINED_WORK ||
                         lanes * traffic->loads * cg_max(4, traffic->widest) > MOST_LOADED_BYTES))
        lanes /= 2;
    return lanes;
}

int
cg_axis_of(const cg_port *range)
{
    int axis = 0;

    while (range->strides[axis] == 0)
        axis++;
    return axis;
}

cg_habit
cg_habit_of(const cg_program *program, const cg_port *range, int64_t least)
{
    const int64_t length = program->shape[cg_axis_of(range)];

    return length < least                     ? CG_SOMETIMES
           : 16 * range->limit <= length      ? CG_SELDOM
           : 16 * range->limit >= 15 * length ? CG_MOSTLY
                                              : CG_SOMETIMES;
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

void
cg_point_at(cg_launch *launch, size_t field, int slot)
{
    *CG_APPEND(launch->memory, launch->addresses, launch->address_count) =
        (cg_fixup){(int)(field / sizeof(uint64_t)), slot};
}

typedef struct packer {
    cg_launch *launch;
    const cg_program *program;
    const cg_variant *variant;
    cg_port_recipe *recipes;
    uint64_t words[CG_PARAM_WORDS];
    int count;
    bool vectors;
} packer;

static void
pack_bytes(packer *k, const void *bytes, size_t size)
{
    memcpy(&k->words[k->count], bytes, size);
    k->count += (int)(size / sizeof(uint64_t));
}

/* The first port that has the same strides, whose parameters then serve both. */
static int
first_alike(const packer *k, int index)
{
    const cg_port *ports = k->program->ports, *port = &ports[index];
    int i = 0;

    while (i < index && (unit_of(&ports[i]) != unit_of(port) ||
                         memcmp(ports[i].strides, port->strides,
                                (size_t)k->variant->ndim * sizeof(int64_t)) != 0))
        i++;
    return i;
}

static void
pack_port(packer *k, int index, bool early)
{
    const cg_port *port = &k->program->ports[index];
    const cg_variant *variant = k->variant;
    const int unit = unit_of(port), alike = first_alike(k, index);
    cg_port_recipe *recipe = &k->recipes[index];
    int64_t low_bits = port->misalignment + port->offset;

    *recipe = (cg_port_recipe){.kind = (uint8_t)port->kind,
                               .dtype = (uint8_t)port->dtype,
                               .guard = (uint8_t)port->guard,
                               .habit = port->habit,
                               .bundled = port->bundled,
                               .next = (uint8_t)port->next,
                               .early = early && port->kind == CG_PORT_LOAD && !port->rare,
                               .instruction = (uint16_t)port->instruction};
    if (port->slot != CG_SLOT_NONE)
        cg_point_at(k->launch, (size_t)k->count * sizeof(uint64_t), port->slot);
    k->words[k->count++] = (uint64_t)port->offset;
    if (port->kind == CG_PORT_RANGE)
        k->words[k->count++] = (uint64_t)port->limit;
    for (int d = 0; d < variant->ndim; d++) {
        const int64_t stride = port->strides[d];

        if (stride == unit) {
            recipe->adjacent |= 1u << d;
        } else if (stride != 0) {
            recipe->strided |= 1u << d;
            recipe->alike = (uint8_t)alike;
            if (alike == index)
                k->words[k->count++] = (uint64_t)stride;
        }
        if (d != variant->lane_axis || stride != unit)
            low_bits |= stride;
    }
    recipe->unaligned = (low_bits & (unit - 1)) != 0;
    if (cg_port_is_packed(variant, recipe) &&
        low_bits & (cg_min(16, (int64_t)variant->lanes * unit) - 1))
        k->vectors = false;
}

static cg_status
pack_reduction(packer *k, const cg_reduction *reduction, cg_reducer_recipe *recipe)
{
    const cg_scalar divisor = cg_scalar_float(reduction->divisor);
    cg_bits bits = {{0}};

    *recipe = cg_reducer_recipe_of(reduction);
    if (!recipe->in_order &&
        (reduction->reducer == CG_REDUCE_FOLD || reduction->reducer == CG_REDUCE_MEAN))
        bits = cg_op_neutral(reduction->op, reduction->item);
    pack_bytes(k, &bits, sizeof bits);
    bits = (cg_bits){{0}};
    if (cg_is_inexact(reduction->item))
        CG_TRY(cg_scalar_pack(&divisor, reduction->item, &bits));
    pack_bytes(k, &bits, sizeof bits);
    return CG_OK;
}

static void
pack_scalars(packer *k)
{
    const cg_program *program = k->program;
    cg_launch *launch = k->launch;

    for (int i = 0, next = 0; i < program->instruction_count; i++) {
        const cg_instruction *instruction = &program->instructions[i];

        if (instruction->action != CG_DO_SCALAR)
            continue;
        for (int word = 0; word <= (instruction->dtype == CG_COMPLEX128); word++) {
            *CG_APPEND(launch->memory, launch->scalars, launch->scalar_count) =
                (cg_fixup){k->count, program->scalars[next] + word};
            k->words[k->count++] = 0;
        }
        next++;
    }
}

static cg_recipe *
start_recipe(cg_launch *launch, const cg_program *program, const cg_variant *variant)
{
    cg_recipe head = {.variant = *variant,
                      .port_count = (uint8_t)program->port_count,
                      .guard_count = (uint8_t)program->guard_count,
                      .reducer_count = (uint16_t)program->reduction_count,
                      .instruction_count = (uint16_t)program->instruction_count,
                      .result = (uint16_t)program->result};
    cg_recipe *recipe = cg_bump_zeros(launch->memory, cg_recipe_bytes(&head));

    *recipe = head;
    memcpy(cg_recipe_guards(recipe), program->guards, head.guard_count * sizeof(uint64_t));
    memcpy(cg_recipe_instructions(recipe), program->instructions,
           head.instruction_count * sizeof(cg_instruction));
    return recipe;
}

cg_status
cg_pack(cg_launch *launch, const cg_program *program, const cg_variant *variant, cg_grid grid,
        const void *plan, size_t plan_bytes)
{
    const int lane_axis = variant->lane_axis;
    cg_recipe *recipe = start_recipe(launch, program, variant);
    packer k;
    int loads = 0;

    k.launch = launch;
    k.program = program;
    k.variant = variant;
    k.recipes = cg_recipe_ports(recipe);
    k.count = 0;
    k.vectors = lane_axis == 0 || lane_axis == variant->outer ||
                (program->shape[lane_axis] & (variant->lanes - 1)) == 0;
    pack_bytes(&k, plan, plan_bytes);

    uint64_t *vectors = &k.words[k.count++];
    for (int d = 1; d < program->ndim; d++) {
        if (d == variant->outer)
            continue;
        const cg_divisor divisor = cg_divisor_of(program->shape[d], variant->wide);
        pack_bytes(&k, &divisor, sizeof divisor);
    }
    for (int i = 0; i < program->port_count; i++)
        loads += program->ports[i].kind == CG_PORT_LOAD && !program->ports[i].rare;
    for (int i = 0; i < program->port_count; i++)
        pack_port(&k, i, loads <= MOST_EARLY_LOADS && variant->template != CG_TEMPLATE_STENCIL);
    for (int r = 0; r < program->reduction_count; r++)
        CG_TRY(pack_reduction(&k, program->reductions[r], &cg_recipe_reducers(recipe)[r]));
    pack_scalars(&k);
    *vectors = k.vectors;
    recipe->variant.only_vectors &= k.vectors;

    launch->recipe = recipe;
    launch->grid = grid;
    launch->word_count = k.count;
    launch->words = cg_bump_copy(launch->memory, k.words, (size_t)k.count * sizeof(uint64_t));
    return CG_OK;
}
