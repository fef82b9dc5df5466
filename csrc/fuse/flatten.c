#include "fuse/flatten.h"

#include <string.h>

#include "base/integers.h"
#include "fuse/access.h"
#include "fuse/cost.h"

enum { MAX_ACCESSES = 48, ROOT_PORTS = 2, NO_STEP = -1 };

int64_t cg_small_bytes = 1 << 20;

/* A step, and what computing it takes. */
typedef struct term {
    int step;
    cg_cost cost;
} term;

typedef struct flattener {
    cg_flattened *flat;
    cg_program *program;
    cg_flatten_options options;
    int64_t positions;
    int most_ports;
    cg_value *blocker;
    bool for_repeats; /* Whether the blocker is broadcast, and too costly to compute each time. */
    int access_count;
    cg_access accesses[MAX_ACCESSES]; /* In elements. The first is the root's. */
    term terms[CG_MAX_VISITS];
    bool repeats[CG_MAX_VISITS]; /* Whether its operands are stale or carried. */
} flattener;

/* The program is abandoned: for a blocker, or else for lack of room. */
static const term no_term = {.step = NO_STEP};

static term visit(flattener *f, cg_value *value, int access, bool operand_of_write);

static term
block_on(flattener *f, cg_value *value)
{
    f->blocker = value;
    return no_term;
}

static bool
same_strides(int ndim, const int64_t *a, const int64_t *b)
{
    int d = 0;

    while (d < ndim && a[d] == b[d])
        d++;
    return d == ndim;
}

static int
append_step(cg_program *program, cg_step_kind kind, cg_dtype dtype, int first_arg)
{
    program->steps[program->step_count] =
        (cg_step){.kind = (uint8_t)kind, .dtype = (uint8_t)dtype, .args = {(uint16_t)first_arg}};
    return program->step_count++;
}

static term
add_step(flattener *f, cg_step_kind kind, cg_dtype dtype, int first_arg)
{
    if (f->program->step_count >= CG_MAX_STEPS - 1)
        return no_term;
    return (term){.step = append_step(f->program, kind, dtype, first_arg)};
}

static cg_port *
append_port(cg_program *program, cg_port_kind kind, cg_dtype dtype, int step)
{
    cg_port *port = &program->ports[program->port_count++];

    port->kind = kind;
    port->dtype = dtype;
    port->step = step;
    port->buffer = NULL;
    port->offset = 0;
    return port;
}

static term
add_scalar(flattener *f, const cg_arg *arg)
{
    cg_program *program = f->program;
    const int first = program->scalar_words, words = cg_itemsize(arg->dtype) > 8 ? 2 : 1;

    if (first + words > CG_MAX_SCALAR_WORDS)
        return no_term;
    for (int i = 0; i < words; i++)
        program->scalars[program->scalar_words++] = arg->bits.words[i];
    return add_step(f, CG_STEP_SCALAR, arg->dtype, first);
}

/* A port that reads, shared with an equal one if there is one. A source's step is its port. */
static term
add_input(flattener *f, cg_port_kind kind, cg_dtype dtype, cg_value *value, const cg_access *access)
{
    cg_program *program = f->program;
    cg_buffer *buffer = value ? value->buffer : NULL;
    int index = 0, sibling = -1;

    for (; index < program->port_count; index++) {
        const cg_port *port = &program->ports[index];

        if (port->buffer != buffer || port->kind == CG_PORT_STORE)
            continue;
        if (sibling < 0)
            sibling = index;
        if (port->kind == kind && port->dtype == dtype && port->offset == access->offset &&
            same_strides(program->ndim, port->strides, access->strides))
            break;
    }
    if (index == program->port_count) {
        if (index == f->most_ports)
            return no_term;
        const int step =
            kind == CG_PORT_SOURCE ? index : add_step(f, CG_STEP_LOAD, dtype, index).step;
        cg_port *port = append_port(program, kind, dtype, step);
        f->flat->loaded[index] = value;
        port->buffer = buffer;
        port->offset = access->offset;
        for (int d = 0; d < program->ndim; d++)
            port->strides[d] = access->strides[d];
    }

    term input = {.step = program->ports[index].step};
    if (value != NULL) {
        input.cost.loads = 1;
        input.cost.inputs = (uint64_t)1 << (sibling < 0 ? index : sibling);
        input.cost.doomed = value == f->options.target && f->options.in_place;
    }
    return input;
}

/* Reads `value` as `dtype` at `access`, which is in bytes and is overwritten. */
static term
read_value(flattener *f, cg_value *value, cg_dtype dtype, cg_access *access, bool operand_of_write)
{
    const int ndim = f->program->ndim;

    if (value->node == NULL)
        return add_input(f, CG_PORT_LOAD, dtype, value, access);
    if (value->node->reduces || value->dtype != dtype)
        return block_on(f, value);

    const int shift = __builtin_ctz((unsigned)cg_itemsize(dtype));
    int64_t bits = access->offset;
    access->offset >>= shift;
    for (int d = 0; d < ndim; d++) {
        bits |= access->strides[d];
        access->strides[d] >>= shift;
    }
    if (bits & (cg_itemsize(dtype) - 1))
        return block_on(f, value);

    int id = 0;
    while (id < f->access_count && !(f->accesses[id].offset == access->offset &&
                                     same_strides(ndim, f->accesses[id].strides, access->strides)))
        id++;
    if (id == MAX_ACCESSES)
        return block_on(f, value);
    if (id == f->access_count) {
        f->accesses[f->access_count++].offset = access->offset;
        memcpy(f->accesses[id].strides, access->strides, (size_t)ndim * sizeof(int64_t));
    }
    return visit(f, value, id, operand_of_write);
}

static term
read_arg(flattener *f, cg_value *reader, const cg_arg *arg, int access)
{
    const cg_program *program = f->program;
    cg_access below;

    if (arg->kind == CG_ARG_SCALAR)
        return add_scalar(f, arg);
    if (arg->kind == CG_ARG_SOURCE) {
        if (arg->value->node != NULL)
            return block_on(f, arg->value);
        below.offset = arg->offset;
        memset(below.strides, 0, (size_t)program->ndim * sizeof(int64_t));
        return add_input(f, CG_PORT_SOURCE, arg->dtype, arg->value, &below);
    }
    if (!cg_access_descend(program->ndim, program->shape, &f->accesses[access], reader->node, arg,
                           &below))
        return block_on(f, reader);
    if (arg->kind == CG_ARG_INDEX)
        return add_input(f, CG_PORT_INDEX, arg->dtype, NULL, &below);
    return read_value(f, arg->value, arg->dtype, &below,
                      reader == f->flat->root && f->options.target);
}

static term
compute(flattener *f, cg_value *value, int access)
{
    const cg_node *node = value->node;
    int steps[CG_MAX_ARITY] = {0};
    cg_loop loop = {.out = value->dtype};
    cg_cost cost = {0};

    for (int k = 0; k < node->count; k++) {
        const cg_arg *arg = &node->args[k];
        const term operand = read_arg(f, value, arg, access);

        steps[k] = operand.step;
        if (operand.step != NO_STEP && arg->as != arg->dtype)
            steps[k] = add_step(f, CG_STEP_CAST, arg->as, operand.step).step;
        if (steps[k] == NO_STEP)
            return no_term;
        loop.in[k] = arg->as;
        cost.work += operand.cost.work;
        cost.loads += operand.cost.loads;
        cost.inputs |= operand.cost.inputs;
        cost.stale |= operand.cost.stale;
        cost.carried |= operand.cost.carried;
        cost.doomed |= operand.cost.doomed;
    }
    if (node->op == CG_OP_COPY)
        return (term){steps[0], cost};

    const bool gathers = node->op == CG_OP_GATHER;
    const int step = add_step(f, gathers ? CG_STEP_GATHER : CG_STEP_CALL, value->dtype, 0).step;
    if (step == NO_STEP)
        return no_term;
    f->program->steps[step].op = (uint16_t)node->op;
    for (int k = 0; k < node->count; k++)
        f->program->steps[step].args[k] = (uint16_t)steps[k];
    const int work = gathers ? 1 : cg_op_work(node->op, &loop);
    f->program->work += work;
    cost.work += work;
    return (term){step, cost};
}

static int64_t
input_bytes(const cg_program *program, uint64_t inputs)
{
    int64_t bytes = 0;

    for (; inputs != 0; inputs &= inputs - 1) {
        const cg_port *port = &program->ports[__builtin_ctzll(inputs)];
        const int64_t count =
            port->kind == CG_PORT_SOURCE
                ? cg_shape_size(program->ndim, program->shape)
                : cg_access_distinct(program->ndim, program->shape, port->strides);

        bytes += cg_min(count * cg_itemsize(port->dtype), (int64_t)port->buffer->bytes);
    }
    return bytes;
}

/* The operands of a write are named, if only by Python's stack, and most die right after it. */
static bool
wants_storing(const flattener *f, const cg_value *value, const cg_cost *cost, bool operand_of_write)
{
    if (value == f->options.target)
        return false;
    if (cost->doomed)
        return true;
    if (f->options.frugal)
        return false;
    if (cost->stale || f->options.eager)
        return true;
    if ((operand_of_write && value->skips == 0) || (cost->work == 0 && cost->loads == 0))
        return false;
    return cg_cost_favours_storing(value, cost, input_bytes(f->program, cost->inputs));
}

static void
store(flattener *f, cg_visit *entry, term *result)
{
    cg_program *program = f->program;
    const cg_access *access = &f->accesses[entry->access];
    const int itemsize = cg_itemsize(entry->value->dtype);

    entry->port = program->port_count;
    entry->value->kept = f->flat->stamp;
    cg_port *port = append_port(program, CG_PORT_STORE, entry->value->dtype, result->step);
    port->offset = access->offset * itemsize;
    for (int d = 0; d < program->ndim; d++)
        port->strides[d] = access->strides[d] * itemsize;
    result->cost = (cg_cost){.loads = 1};
}

/* Decides the fate of a value that has just been flattened: true if it is better evaluated first.
 * Otherwise it is computed here, and perhaps stored too. */
static bool
settle(flattener *f, cg_visit *entry, term *result, bool operand_of_write)
{
    const cg_program *program = f->program;
    const cg_access *access = &f->accesses[entry->access];
    const cg_value *value = entry->value;
    int64_t distinct = f->positions;

    entry->complete = value->size == f->positions;
    if (entry->access != 0) {
        distinct = cg_access_distinct(program->ndim, program->shape, access->strides);
        entry->complete = cg_access_covers(program->ndim, program->shape, access, value->size);
        f->for_repeats = cg_cost_of_repeats_is_high(value, &result->cost,
                                                    f->positions - cg_min(distinct, value->size));
        if (f->for_repeats)
            return true;
    }
    if (value->name == NULL) {
        result->cost.stale |= value->skips > 0;
        result->cost.carried |= value->outlived;
        return false;
    }
    if (f->options.loads_only)
        return result->cost.stale;
    if (!entry->complete || distinct != f->positions)
        return !f->options.frugal &&
               (result->cost.stale || (!entry->complete && !cg_cost_is_cheap(&result->cost)));
    if (value->kept != f->flat->stamp && program->port_count < f->most_ports &&
        wants_storing(f, value, &result->cost, operand_of_write))
        store(f, entry, result);
    return false;
}

static term
visit(flattener *f, cg_value *value, int access, bool operand_of_write)
{
    cg_flattened *flat = f->flat;

    if (value->seen == flat->stamp) {
        for (int i = value->visit; i < flat->visit_count; i++) {
            if (flat->visits[i].value != value || flat->visits[i].access != access)
                continue;
            term again = f->terms[i];
            again.cost.work = again.cost.loads = 0;
            return again;
        }
        /* Read at two different places, as by a stencil: its work would be done twice. */
        if (!cg_cost_is_cheap(&f->terms[value->visit].cost) || flat->visits[value->visit].port >= 0)
            return block_on(f, value);
    }

    term result = compute(f, value, access);
    if (result.step != NO_STEP && flat->visit_count == CG_MAX_VISITS)
        result = no_term;
    /* A reader that is no larger is broadcast too. One launch then serves the whole chain. */
    if (f->for_repeats && access != 0 && value->size <= f->blocker->size)
        return block_on(f, value);
    if (result.step == NO_STEP)
        return f->blocker == NULL && flat->visit_count == 0 ? block_on(f, value) : no_term;

    cg_visit *entry = &flat->visits[flat->visit_count];
    *entry = (cg_visit){.value = value, .access = access, .port = -1, .complete = true};
    f->repeats[flat->visit_count] = result.cost.stale || result.cost.carried;
    if (value != f->flat->root && settle(f, entry, &result, operand_of_write))
        return block_on(f, value);
    if (value->seen != flat->stamp) {
        value->seen = flat->stamp;
        value->visit = flat->visit_count;
    }
    f->terms[flat->visit_count++] = result;
    return result;
}

/* When room runs out, the largest part that did fit is evaluated by itself. */
static cg_value *
largest_visited(const cg_flattened *flat)
{
    cg_value *largest = flat->visits[0].value;

    for (int i = 1; i < flat->visit_count; i++)
        if (flat->visits[i].value->ops >= largest->ops)
            largest = flat->visits[i].value;
    return largest;
}

static bool
is_read_elsewhere(cg_value *value, uint64_t stamp)
{
    CG_LIST_EACH(link, &value->readers)
        if (CG_LIST_ITEM(link, cg_arg, link)->reader->seen != stamp)
            return true;
    return false;
}

/* In `g = f(x); x = x - g; print(g)`, no kernel meets the loop's state while it has a name. It is
 * known by the reader that is left over, and is stored once its expression starts to grow. Returns
 * a value that must be evaluated first for that, or NULL. */
static cg_value *
keep_nameless_state(flattener *f)
{
    cg_flattened *flat = f->flat;
    const cg_program *program = f->program;

    for (int i = 0; i < flat->visit_count; i++) {
        cg_visit *entry = &flat->visits[i];
        cg_value *value = entry->value;

        /* A pending target loses its name to the write. */
        entry->outlives = value->refs > 1 && (value->name == NULL || value == f->options.target) &&
                          value != flat->root && is_read_elsewhere(value, flat->stamp);
        if (!entry->outlives || !f->repeats[i] || value->kept == flat->stamp || f->options.frugal)
            continue;
        if (f->options.loads_only || !entry->complete || value->size != f->positions ||
            program->port_count >= f->most_ports)
            return value;
        store(f, entry, &f->terms[i]);
    }
    return NULL;
}

cg_value *
cg_flatten(cg_value *root, int ndim, const int64_t *shape, cg_flatten_options options,
           cg_flattened *flat)
{
    cg_program *program = &flat->program;
    flattener f;

    f.flat = flat;
    f.program = program;
    f.options = options;
    f.positions = 1;
    f.most_ports = (int)cg_min(CG_MAX_PORTS, CG_MAX_PORT_WORDS / (ndim + 1)) - ROOT_PORTS;
    f.blocker = NULL;
    f.for_repeats = false;
    f.access_count = 1;
    f.accesses[0].offset = 0;
    flat->stamp = cg_stamp();
    flat->root = root;
    flat->recycles = false;
    flat->visit_count = 0;
    program->ndim = ndim;
    program->step_count = program->port_count = program->scalar_words = program->work = 0;
    for (int d = ndim - 1; d >= 0; d--) {
        program->shape[d] = shape[d];
        f.accesses[0].strides[d] = f.positions;
        f.positions *= shape[d];
    }

    if (root->node != NULL) {
        program->result = visit(&f, root, 0, false).step;
    } else {
        for (int d = 0; d < ndim; d++)
            f.accesses[0].strides[d] *= cg_itemsize(root->dtype);
        program->result = add_input(&f, CG_PORT_LOAD, root->dtype, root, &f.accesses[0]).step;
    }
    if (program->result != NO_STEP)
        return keep_nameless_state(&f);
    return f.blocker != NULL ? f.blocker : largest_visited(flat);
}

cg_port *
cg_program_store(cg_program *program, cg_dtype dtype)
{
    if (program->steps[program->result].dtype != dtype)
        program->result = append_step(program, CG_STEP_CAST, dtype, program->result);
    return append_port(program, CG_PORT_STORE, dtype, program->result);
}
