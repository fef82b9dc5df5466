/* `a[region] = x` becomes `where(inside the region, x, a)`, for which x is continued over the whole
 * of `a`. What it gives out there is never used, but it must not fault or leave its buffers. */
#include "fuse/defer.h"

#include <string.h>

#include "base/integers.h"
#include "fuse/access.h"
#include "fuse/call.h"
#include "fuse/cost.h"
#include "launch/launch.h"

enum { MOST_HELD = 2 * CG_DEFERRED_OPS };

/* The region as a box of `inner` elements, from `start` on, in a dense array of `outer`. */
typedef struct frame {
    cg_device *device;
    int ndim;
    const int64_t *inner;
    int64_t outer[CG_MAX_DIMS], start[CG_MAX_DIMS];
    int axes[CG_MAX_DIMS]; /* In their own order. */
    cg_value *blocker;
    int count;
    cg_storage held[MOST_HELD]; /* Each owns its value without naming it, for an input's sake. */
} frame;

static bool
find_box(frame *f, const cg_layout *region, int64_t bytes)
{
    int64_t offset = region->offset;

    f->ndim = region->ndim;
    f->inner = region->shape;
    for (int d = 0; d < f->ndim; bytes = region->strides[d++]) {
        if (region->strides[d] <= 0 || bytes % region->strides[d] != 0)
            return false;
        f->axes[d] = d;
        f->outer[d] = bytes / region->strides[d];
        f->start[d] = offset / region->strides[d];
        offset %= region->strides[d];
        if (f->start[d] + f->inner[d] > f->outer[d])
            return false;
    }
    return bytes == cg_itemsize(region->dtype) && offset == 0;
}

/* Steals `value`. */
static bool
hold(frame *f, cg_value *value, cg_input *input)
{
    if (f->count == MOST_HELD) {
        cg_value_release(value);
        return false;
    }
    input->storage = &f->held[f->count++];
    input->storage->value = value;
    return true;
}

static void
read_densely(const frame *f, cg_dtype dtype, cg_input *input)
{
    int64_t stride = cg_itemsize(dtype);

    input->kind = CG_ARG_VALUE;
    input->dtype = input->as = dtype;
    input->offset = 0;
    for (int d = f->ndim - 1; d >= 0; stride *= f->outer[d--])
        input->strides[d] = stride;
}

/* Records `call` over the whole array, and makes *result read it. */
static bool
record(frame *f, const cg_call *call, cg_input *result)
{
    cg_value *value;

    if (cg_value_record(call, NULL, f->ndim, f->outer, f->axes, f->device, &value) != CG_OK)
        return false;
    read_densely(f, call->dtype, result);
    return hold(f, value, result);
}

static cg_input
number(cg_dtype dtype, int64_t value)
{
    const cg_scalar scalar = cg_scalar_int(value);
    cg_input input = {.kind = CG_ARG_SCALAR, .dtype = dtype, .as = dtype};

    cg_scalar_pack(&scalar, dtype, &input.bits);
    return input;
}

typedef struct range {
    int64_t low, high;
} range;

static range
reach(const frame *f, const int64_t *shape, const cg_input *input)
{
    range offsets = {input->offset, input->offset};

    for (int d = 0; d < f->ndim; d++) {
        offsets.low += cg_min(0, input->strides[d]) * (shape[d] - 1);
        offsets.high += cg_max(0, input->strides[d]) * (shape[d] - 1);
    }
    return offsets;
}

static bool
is_aligned(const frame *f, const cg_input *input)
{
    int64_t bits = input->offset;

    for (int d = 0; d < f->ndim; d++)
        bits |= input->strides[d];
    return (bits & (cg_itemsize(input->dtype) - 1)) == 0;
}

/* Reads a stored value with its offsets held to `allowed`. */
static bool
gather(frame *f, cg_input *input, range wanted, range allowed)
{
    const bool wide = cg_max(-wanted.low, wanted.high) >= cg_wide_threshold;
    const cg_dtype index = wide ? CG_INT64 : CG_INT32;
    cg_call clip = {.op = CG_OP_CLIP, .dtype = index, .count = 3};
    cg_call load = {.op = CG_OP_GATHER, .dtype = input->dtype, .count = 2};

    clip.inputs[0] = load.inputs[1] = *input;
    clip.inputs[0].kind = CG_ARG_INDEX;
    clip.inputs[0].dtype = clip.inputs[0].as = index;
    clip.inputs[1] = number(index, allowed.low);
    clip.inputs[2] = number(index, allowed.high);
    load.inputs[1].kind = CG_ARG_SOURCE;
    load.inputs[1].as = input->dtype;
    load.inputs[1].offset = 0;
    return record(f, &clip, &load.inputs[0]) && record(f, &load, input);
}

static bool continue_call(frame *f, cg_call *call, cg_input *result);

/* Records a pending value's expression anew, with its own operands continued. */
static bool
expand(frame *f, cg_input *input)
{
    cg_value *value = input->storage->value;
    const cg_node *node = value->node;
    cg_call call = {.op = node->op, .dtype = value->dtype, .count = node->count};
    cg_access access = {.offset = input->offset / cg_itemsize(input->dtype)}, below;

    /* The second of these is the state of a loop, which the usual write stores. */
    if (node->reduces || (value->name == NULL && value->skips > 0) || value->dtype != input->dtype)
        return false;
    for (int d = 0; d < f->ndim; d++)
        access.strides[d] = input->strides[d] / cg_itemsize(input->dtype);
    if (!cg_access_covers(f->ndim, f->inner, &access, value->size)) {
        f->blocker = value->name != NULL ? value : NULL;
        return false;
    }
    for (int k = 0; k < node->count; k++) {
        const cg_arg *arg = &node->args[k];
        cg_input *operand = &call.inputs[k];

        *operand = (cg_input){.kind = arg->kind, .dtype = arg->dtype, .as = arg->as};
        if (arg->kind == CG_ARG_SCALAR) {
            operand->bits = arg->bits;
            continue;
        }
        if (arg->kind == CG_ARG_SOURCE ||
            !cg_access_descend(f->ndim, f->inner, &access, node, arg, &below) ||
            (arg->value != NULL && !hold(f, cg_value_retain(arg->value), operand)))
            return false;
        operand->offset = below.offset;
        memcpy(operand->strides, below.strides, (size_t)f->ndim * sizeof(int64_t));
    }
    value->skips += value->name != NULL && value->skips == 0;
    return continue_call(f, &call, input);
}

static bool
continue_input(frame *f, cg_input *input)
{
    if (input->kind == CG_ARG_SCALAR)
        return true;

    cg_input whole = *input;
    for (int d = 0; d < f->ndim; d++)
        whole.offset -= f->start[d] * whole.strides[d];
    if (input->kind == CG_ARG_INDEX) {
        *input = whole;
        return true;
    }

    const cg_value *value = input->storage->value;
    const range wanted = reach(f, f->outer, &whole), allowed = reach(f, f->inner, input);
    const bool fits = wanted.low >= 0 && wanted.high + cg_itemsize(input->dtype) <= value->bytes;
    if (!fits && !is_aligned(f, input))
        return false;
    if (!fits && value->node != NULL)
        return expand(f, input);
    *input = whole;
    return fits || gather(f, input, wanted, allowed);
}

static bool
continue_call(frame *f, cg_call *call, cg_input *result)
{
    if (cg_op_can_fault(call->op))
        return false;
    for (int k = 0; k < call->count; k++) {
        cg_input *input = &call->inputs[k];
        const cg_dtype as = input->as;

        if (input->kind == CG_ARG_SOURCE ||
            (input->kind == CG_ARG_VALUE && cg_storage_is_exposed(input->storage)) ||
            !continue_input(f, input))
            return false;
        input->as = as;
    }
    return record(f, call, result);
}

/* Replaces *written by itself inside the box along `axis`, and by the old elements outside it. */
static bool
confine(frame *f, int axis, cg_storage *storage, cg_dtype dtype, cg_input *written)
{
    /* Unsigned, so that one comparison serves both ends. */
    const cg_dtype index = f->outer[axis] >= cg_wide_threshold ? CG_UINT64 : CG_UINT32;
    cg_call inside = {.op = CG_OP_LESS, .dtype = CG_BOOL, .count = 2};
    cg_call choice = {.op = CG_OP_WHERE, .dtype = dtype, .count = 3};

    inside.inputs[0] =
        (cg_input){.kind = CG_ARG_INDEX, .dtype = index, .as = index, .offset = -f->start[axis]};
    inside.inputs[0].strides[axis] = 1;
    inside.inputs[1] = number(index, f->inner[axis]);
    choice.inputs[1] = *written;
    read_densely(f, dtype, &choice.inputs[2]);
    choice.inputs[2].storage = storage;
    return record(f, &inside, &choice.inputs[0]) && record(f, &choice, written);
}

/* The new expression, which the frame holds; or NULL. */
static cg_value *
compose(frame *f, const cg_call *given, const int *axes, cg_storage *storage, cg_dtype dtype)
{
    cg_call call = *given, cast = {.op = CG_OP_COPY, .dtype = dtype, .count = 1};
    cg_input *written = &cast.inputs[0];

    for (int k = 0; k < call.count; k++)
        for (int d = 0; call.inputs[k].kind != CG_ARG_SCALAR && d < f->ndim; d++)
            call.inputs[k].strides[d] = given->inputs[k].strides[axes[d]];
    if (!continue_call(f, &call, written))
        return NULL;
    written->as = dtype;
    if (call.dtype != dtype && !record(f, &cast, written))
        return NULL;
    for (int d = 0; d < f->ndim; d++)
        if (f->inner[d] != f->outer[d] && !confine(f, d, storage, dtype, written))
            return NULL;
    return written->storage->value;
}

bool
cg_defer_write(const cg_call *call, const int *axes, cg_storage *storage, const cg_layout *region,
               cg_stream *stream, cg_value **first)
{
    frame f = {.device = storage->device};
    const int before = cg_count_ops(storage->value);
    cg_value *value = find_box(&f, region, storage->bytes)
                          ? compose(&f, call, axes, storage, region->dtype)
                          : NULL;

    if (value != NULL)
        value->ops = cg_count_ops(value);
    const bool defers =
        value != NULL && value->ops <= cg_min(before + CG_DEFERRED_OPS, 2 * CG_DEFERRED_OPS);
    if (defers)
        cg_storage_rename(storage, cg_value_retain(value), stream);
    *first = f.blocker;
    while (f.count > 0)
        cg_value_release(f.held[--f.count].value);
    return defers;
}
