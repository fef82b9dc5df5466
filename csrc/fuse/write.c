/* Writes, and their order against the expressions that read the memory written. */
#include "array/space.h"
#include "fuse/call.h"
#include "fuse/cost.h"
#include "fuse/defer.h"
#include "fuse/evaluate.h"
#include "fuse/fuse.h"
#include "fuse/readers.h"
#include "fuse/record.h"
#include "launch/launch.h"
#include "runtime/headroom.h"
#include "runtime/trace.h"

uint64_t cg_fuse_writes;

typedef struct write_plan {
    cg_stream *stream;
    cg_storage *storage;
    cg_value *root;   /* What is written, in the order of `region`. */
    cg_layout region; /* Its axes run from the slowest, and none has length 1. */
    cg_nest nest;
    bool nested; /* `nest` describes the region, so no byte is written twice. */
    bool whole;  /* The region is all of the storage. */
    bool large;  /* It is at least half, and the rest can be copied around it. */
    bool frugal;
} write_plan;

/* Whether the kernel would read memory that another of its threads writes. */
static bool
has_hazard(const write_plan *plan, const cg_program *program, const cg_buffer *buffer)
{
    const int64_t low = (int64_t)(intptr_t)buffer->data, high = low + (int64_t)buffer->bytes;
    const cg_walk written = {low + plan->region.offset, cg_itemsize(plan->region.dtype),
                             plan->region.strides};

    for (int i = 0; i < program->port_count; i++) {
        const cg_port *port = &program->ports[i];

        if (port->kind != CG_PORT_LOAD && port->kind != CG_PORT_SOURCE)
            continue;
        /* By address, because two imports of foreign memory are two buffers. */
        const int64_t start = (int64_t)(intptr_t)port->buffer->data;
        if (start >= high || start + (int64_t)port->buffer->bytes <= low)
            continue;
        const cg_walk read = {cg_port_address(port), cg_itemsize(port->dtype), port->strides};
        if (port->kind == CG_PORT_SOURCE || !plan->nested ||
            cg_walks_cross(program->ndim, program->shape, written, read))
            return true;
    }
    return false;
}

static cg_status
launch_into(const write_plan *plan, cg_flattened *flat, cg_buffer *buffer)
{
    cg_port *port = cg_program_store(&flat->program, plan->region.dtype);

    port->buffer = buffer;
    port->offset = plan->region.offset;
    for (int d = 0; d < plan->region.ndim; d++)
        port->strides[d] = plan->region.strides[d];
    flat->recycles = true;
    cg_trace_cause("assignment", 0, 0);
    CG_TRY(cg_flattened_allocate(flat, plan->stream));
    return cg_flattened_finish(flat, plan->stream, cg_launch_map(plan->stream, &flat->program));
}

/* Writes a fresh buffer, and leaves the readers on the old one. */
static cg_status
launch_and_swap(const write_plan *plan, cg_flattened *flat)
{
    cg_buffer *fresh;
    cg_value *value;

    if (!plan->whole)
        CG_TRY(cg_prepare_border(plan->stream->device));
    CG_TRY(cg_buffer_new(plan->stream, (size_t)plan->storage->bytes, &fresh));
    cg_status status = cg_value_wrap(fresh, &value);
    cg_buffer_release(fresh);
    CG_TRY(status);
    status = launch_into(plan, flat, fresh);
    if (status == CG_OK && !plan->whole) {
        cg_trace_cause("assignment", 0, 0);
        status = cg_launch_border(plan->stream, fresh, plan->storage->value->buffer, &plan->nest);
    }
    if (status == CG_OK)
        cg_storage_swap(plan->storage, value);
    else
        cg_value_release(value);
    return status;
}

/* Launches the write, or else sets *first to a value that must be evaluated before it. */
static __attribute__((noinline)) cg_status
try_write(const write_plan *plan, cg_value **first)
{
    cg_value *target = plan->storage->value;
    bool swap = target->node != NULL;
    const bool can_swap = plan->large && (swap || !target->buffer->exposed);
    cg_flattened flat;

    *first = swap && !plan->whole ? target : NULL;
    if (!swap && can_swap) {
        cg_value *reader = cg_find_reader(target, plan->root, 0);

        /* A second large buffer is too high a price for not evaluating something small. */
        swap = reader != NULL;
        if (swap && target->bytes > cg_small_bytes && reader->bytes < target->bytes / 4)
            *first = reader;
    }
    if (*first == NULL)
        *first = cg_flatten(
            plan->root, plan->region.ndim, plan->region.shape,
            (cg_flatten_options){.target = target, .in_place = !swap, .frugal = plan->frugal},
            &flat);
    if (*first != NULL)
        return CG_OK;

    const bool hazard = !swap && has_hazard(plan, &flat.program, target->buffer);
    if (swap || (hazard && can_swap))
        return launch_and_swap(plan, &flat);
    *first = cg_find_reader(target, plan->root, hazard ? 0 : flat.stamp);
    if (*first == NULL && hazard)
        *first = plan->root;
    return *first != NULL ? CG_OK : launch_into(plan, &flat, target->buffer);
}

/* CG_RETRY if another thread wrote during a compile. The root has then read values that are out of
 * date, and in `a += b` would undo that write. */
static cg_status
write_root(write_plan *plan)
{
    const uint64_t writes = cg_fuse_writes;
    cg_status status;

    do {
        cg_value *first;

        status = try_write(plan, &first);
        if (first != NULL &&
            (status = cg_evaluate(first, plan->stream, "ahead of an assignment")) == CG_OK)
            status = CG_RETRY;
        if (status == CG_ERR_MEMORY && !plan->frugal) {
            plan->frugal = true;
            cg_recover_memory(plan->stream->device);
            if ((status = cg_fuse_reclaim()) == CG_OK)
                status = CG_RETRY;
        }
    } while (status == CG_RETRY && cg_fuse_writes == writes);
    return status;
}

/* A small array is written at once, since its loops would meet new kernels to save a launch or two.
 * So is a part of one with narrow elements, which move too slowly one by one. */
static bool
is_worth_deferring(const write_plan *plan)
{
    const cg_node *node = plan->storage->value->node;

    return node != NULL && !node->reduces && plan->storage->bytes > cg_small_bytes &&
           (plan->whole || (plan->large && cg_itemsize(plan->region.dtype) >= 4)) &&
           cg_fusion_enabled();
}

static cg_status
try_deferring(const write_plan *plan, const cg_call *call, const int *axes, bool *deferred)
{
    *deferred = false;
    while (is_worth_deferring(plan)) {
        cg_value *first;

        *deferred = cg_defer_write(call, axes, plan->storage, &plan->region, plan->stream, &first);
        if (first == NULL)
            break;
        CG_TRY(cg_evaluate(first, plan->stream, "ahead of an assignment"));
    }
    return CG_OK;
}

cg_status
cg_fuse_write(const cg_call *call, const cg_array *to)
{
    const cg_layout *layout = &to->layout;
    const int64_t bytes = cg_layout_size(layout) * cg_itemsize(layout->dtype);
    int64_t shape[CG_MAX_DIMS];
    int axes[CG_MAX_DIMS];
    write_plan plan;

    /* The layout is copied before the GIL can be released, as Python code may reshape `to`. */
    plan.storage = to->storage;
    plan.region.dtype = layout->dtype;
    plan.region.offset = layout->offset;
    plan.region.ndim = cg_long_axes(layout, axes);
    for (int d = 0; d < plan.region.ndim; d++) {
        plan.region.shape[d] = shape[axes[d]] = layout->shape[axes[d]];
        plan.region.strides[d] = layout->strides[axes[d]];
    }
    CG_TRY(cg_call_begin(call, plan.storage, &plan.stream));
    if (bytes == 0)
        return CG_OK;
    plan.nested = cg_nest_of(&plan.region, &plan.nest);
    plan.whole = plan.nested && bytes == plan.storage->bytes;
    plan.large =
        plan.nested && bytes >= plan.storage->bytes - bytes && plan.nest.depth <= CG_BORDER_DEPTH;
    plan.frugal = false;

    bool deferred;
    CG_TRY(try_deferring(&plan, call, axes, &deferred));
    cg_status status = deferred ? CG_OK : CG_RETRY;
    while (status == CG_RETRY) {
        CG_TRY(cg_value_record(call, NULL, plan.region.ndim, shape, axes, plan.stream->device,
                               &plan.root));
        status = write_root(&plan);
        cg_value_release(plan.root);
    }
    cg_fuse_writes++;
    return status;
}
