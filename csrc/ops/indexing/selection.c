#include "ops/indexing/selection.h"

#include "base/integers.h"
#include "exec/fuse.h"
#include "exec/record.h"
#include "launch/launch.h"
#include "ops/checking.h"
#include "ops/indexing/scatter.h"
#include "ops/inputs.h"

enum {
    SMALL_TABLE = 1 << 22,  /* Entries that take no longer to clear than a launch takes. */
    ENTRIES_PER_INDEX = 32, /* Or than one access at random. */
};

bool
cg_is_addressable(const cg_array *array)
{
    const cg_buffer *buffer = array->storage->value->buffer;

    return cg_layout_is_aligned(&array->layout) &&
           (buffer == NULL || (uintptr_t)buffer->data % cg_itemsize(array->layout.dtype) == 0);
}

int64_t
cg_check_word(cg_indexer indexer, const cg_axis_index *index, int flags)
{
    return cg_min(index->length, CG_CHECK_MOST_LENGTH) << CG_CHECK_LENGTH_SHIFT | flags |
           index->axis << CG_CHECK_AXIS_SHIFT | indexer;
}

static cg_status
record_in(const cg_call *call, int ndim, const int64_t *shape, cg_array *result)
{
    result->storage = NULL;
    CG_TRY(cg_layout_dense(&result->layout, call->dtype, ndim, shape, NULL));
    return cg_fuse_record(call, result);
}

/* op(array, number), computed in `dtype`. */
static cg_status
with_number(cg_op op, const cg_array *array, int64_t number, cg_dtype dtype, cg_array *result)
{
    const cg_layout *layout = &array->layout;
    cg_call call;

    cg_call_init(&call, op, 2, dtype);
    cg_input_array(&call.inputs[0], array, dtype, layout->ndim, layout->shape);
    cg_input_number(&call.inputs[1], number, dtype);
    return record_in(&call, layout->ndim, layout->shape, result);
}

static cg_dtype
dtype_for(int64_t reach)
{
    return reach >= cg_wide_threshold ? CG_INT64 : CG_INT32;
}

cg_status
cg_checked_places(cg_indexer indexer, const cg_axis_index *index, int flags, cg_dtype dtype,
                  cg_array *places)
{
    places->storage = NULL;
    if (index->length > CG_CHECK_MOST_LENGTH)
        return cg_fail(CG_ERR_VALUE, "an axis of size %lld is too long for an index on the device",
                       (long long)index->length);
    CG_TRY(cg_check_visits(cg_layout_size(&index->array.layout)));
    return cg_check_indices(&index->array, cg_check_word(indexer, index, flags), dtype, places);
}

/* index * stride, computed in `dtype`. */
static cg_status
offsets_of(cg_indexer indexer, const cg_axis_index *index, int64_t stride, cg_dtype dtype,
           cg_array *offsets)
{
    cg_array places;

    if (index->inside)
        return with_number(CG_OP_MULTIPLY, &index->array, stride, dtype, offsets);
    offsets->storage = NULL;
    /* A guarded write stores them, so they are as narrow as can be. */
    CG_TRY(cg_checked_places(indexer, index, 0, dtype_for(index->length), &places));
    const cg_status status = with_number(CG_OP_MULTIPLY, &places, stride, dtype, offsets);
    cg_drop(&places);
    return status;
}

/* The sum of index * stride / unit over the indices, in the shape that they broadcast to. */
static cg_status
sum_offsets(const cg_selection *selection, int64_t unit, cg_dtype dtype, cg_array *sum)
{
    const cg_ufunc_options options = {dtype, CG_CAST_UNSAFE, CG_ORDER_C, NULL};
    cg_status status = CG_OK;

    sum->storage = NULL;
    /* As in NumPy, indices that broadcast to nothing are not looked at. */
    if (selection->count == 0 || cg_shape_size(selection->ndim, selection->shape) == 0) {
        CG_TRY(cg_layout_dense(&sum->layout, dtype, selection->ndim, selection->shape, NULL));
        return cg_fill(selection->rest.storage->device, &(cg_scalar){.held = 'i'}, sum);
    }
    for (int k = 0; k < selection->count && status == CG_OK; k++) {
        const cg_axis_index *index = &selection->indices[k];
        const int64_t stride = index->stride / unit;
        cg_array term, before, *next = k == 0 ? sum : &term;

        status = offsets_of(selection->indexer, index, stride, dtype, next);
        if (k == 0)
            continue;
        cg_borrow(&before, sum);
        sum->storage = NULL;
        if (status == CG_OK)
            status = cg_apply(CG_OP_ADD, (cg_operand[]){{.array = &before}, {.array = &term}},
                              &options, sum);
        cg_drop(&before);
        cg_drop(&term);
    }
    return status;
}

/* Lays numbers for the other axes and for the indices' axes out as the result has them. Where
 * either is NULL there are zeros. */
static int
interleave(const cg_selection *selection, const int64_t *rest, const int64_t *own, int64_t *to)
{
    const int ndim = selection->rest.layout.ndim + selection->ndim, place = selection->place;

    for (int d = 0; d < ndim; d++) {
        if (d >= place && d < place + selection->ndim)
            to[d] = own ? own[d - place] : 0;
        else
            to[d] = rest ? rest[d < place ? d : d - selection->ndim] : 0;
    }
    return ndim;
}

cg_status
cg_selection_layout(const cg_selection *selection, cg_layout *layout)
{
    int64_t shape[CG_MAX_DIMS];
    const int ndim = interleave(selection, selection->rest.layout.shape, selection->shape, shape);

    return cg_layout_dense(layout, selection->rest.layout.dtype, ndim, shape, NULL);
}

/* Takes *offsets from the indices' shape to the result's, adding `start` and the offsets along the
 * other axes. On failure it holds nothing. */
static cg_status
spread(const cg_selection *selection, int64_t unit, int64_t start, cg_dtype dtype,
       cg_array *offsets)
{
    int64_t shape[CG_MAX_DIMS];
    const cg_layout *rest = &selection->rest.layout;
    const int ndim = interleave(selection, rest->shape, selection->shape, shape);
    cg_storage *before = offsets->storage;
    cg_call call;

    if (rest->ndim == 0 && start == 0)
        return CG_OK;
    cg_call_init(&call, CG_OP_ADD, 2, dtype);
    cg_input_array(&call.inputs[0], offsets, dtype, selection->ndim, selection->shape);
    interleave(selection, NULL, offsets->layout.strides, call.inputs[0].strides);
    cg_input_index(&call.inputs[1], dtype, ndim, start);
    interleave(selection, rest->strides, NULL, call.inputs[1].strides);
    for (int d = 0; d < ndim; d++)
        call.inputs[1].strides[d] /= unit;
    const cg_status status = record_in(&call, ndim, shape, offsets);
    cg_storage_release(before);
    return status;
}

static cg_status
read_at(const cg_array *source, const cg_array *offsets, cg_array *result)
{
    const cg_layout *layout = &offsets->layout;
    cg_call call;

    cg_call_init(&call, CG_OP_GATHER, 2, source->layout.dtype);
    cg_input_array(&call.inputs[0], offsets, dtype_for(source->storage->bytes), layout->ndim,
                   layout->shape);
    cg_input *from = &call.inputs[1];
    from->kind = CG_ARG_SOURCE;
    from->dtype = from->as = call.dtype;
    from->storage = source->storage;
    from->offset = source->layout.offset;
    return record_in(&call, layout->ndim, layout->shape, result);
}

/* Adds what an index does to the `strides` and *offset of a view, if it goes in equal steps along
 * one axis. Gives that axis as a bit, or else 0. */
static uint32_t
add_steps(const cg_selection *selection, const cg_axis_index *index, int64_t *strides,
          int64_t *offset)
{
    const cg_layout *layout = &index->array.layout;
    int64_t first;
    uint32_t axes = 0;

    if (index->array.storage->device != selection->rest.storage->device)
        return 0;

    const int64_t step = cg_array_step(&index->array, index->length, &first);
    if (step == 0)
        return 0;
    for (int d = 0, axis = selection->ndim - layout->ndim; d < layout->ndim; d++, axis++) {
        if (layout->shape[d] > 1 && layout->strides[d] != 0) {
            axes |= 1u << axis;
            strides[axis] += layout->strides[d] / 8 * step * index->stride;
        }
    }
    *offset += first * index->stride;
    return cg_is_power_of_two(axes) ? axes : 0;
}

bool
cg_selection_as_view(const cg_selection *selection, cg_array *view)
{
    const cg_layout *rest = &selection->rest.layout;
    int64_t strides[CG_MAX_DIMS] = {0}, offset = rest->offset;

    if (selection->count == 0 || cg_layout_size(rest) == 0 ||
        cg_shape_size(selection->ndim, selection->shape) == 0)
        return false;
    for (int k = 0; k < selection->count; k++)
        if (add_steps(selection, &selection->indices[k], strides, &offset) == 0)
            return false;
    for (int d = 0; d < selection->ndim; d++)
        if (strides[d] == 0 && selection->shape[d] > 1)
            return false;
    cg_borrow(view, &selection->rest);
    view->layout.offset = offset;
    view->layout.ndim = interleave(selection, rest->shape, selection->shape, view->layout.shape);
    interleave(selection, rest->strides, strides, view->layout.strides);
    return true;
}

cg_status
cg_gather(const cg_selection *selection, cg_array *result)
{
    const cg_dtype dtype = dtype_for(selection->rest.storage->bytes);
    cg_array offsets, view;

    result->storage = NULL;
    if (cg_selection_as_view(selection, &view)) {
        cg_layout dense;

        CG_TRY(cg_selection_layout(selection, &dense));
        return cg_copy(&(cg_operand){.array = &view}, &dense, result);
    }
    offsets.layout.ndim = 0;
    CG_TRY(sum_offsets(selection, 1, dtype, &offsets));
    CG_TRY(spread(selection, 1, 0, dtype, &offsets));
    const cg_status status = read_at(&selection->rest, &offsets, result);
    cg_drop(&offsets);
    return status;
}

/* The offsets that some axes reach, in bytes. */
typedef struct extent {
    int64_t low, high;
    int64_t step; /* Divides them all. */
} extent;

static void
extend(extent *reach, int64_t length, int64_t stride)
{
    if (length <= 1)
        return;
    *(stride < 0 ? &reach->low : &reach->high) += (length - 1) * stride;
    for (int64_t other = cg_magnitude(stride); other != 0;) {
        const int64_t rest = reach->step % other;

        reach->step = other;
        other = rest;
    }
}

static extent
indexed_extent(const cg_selection *selection)
{
    extent reach = {0};

    for (int k = 0; k < selection->count; k++)
        extend(&reach, selection->indices[k].length, selection->indices[k].stride);
    reach.step = cg_max(reach.step, 1);
    return reach;
}

static int64_t
entries_of(extent reach)
{
    return (reach.high - reach.low) / reach.step + 1;
}

bool
cg_selection_is_sparse(const cg_selection *selection)
{
    const int64_t entries = entries_of(indexed_extent(selection));

    return entries > SMALL_TABLE &&
           entries / ENTRIES_PER_INDEX > cg_shape_size(selection->ndim, selection->shape);
}

/* For each index, whether no later one picks the same element. Every index claims that element's
 * entry in a table with its own position, and the greatest claim stays. */
static cg_status
find_last(const cg_selection *selection, cg_array *last)
{
    const extent reach = indexed_extent(selection);
    const int64_t entries = entries_of(reach);
    const cg_dtype dtype = dtype_for(cg_shape_size(selection->ndim, selection->shape));
    enum { SUM, KEYS, POSITIONS, TABLE, BYTES, WINNERS, STEPS };
    cg_array made[STEPS];
    cg_call call;

    for (int i = 0; i < STEPS; i++)
        made[i].storage = NULL;
    last->storage = NULL;
    cg_call_init(&call, CG_OP_COPY, 1, dtype);
    call.device = selection->rest.storage->device;
    cg_input_index(&call.inputs[0], dtype, selection->ndim, 0);
    for (int64_t d = selection->ndim - 1, stride = 1; d >= 0; stride *= selection->shape[d--])
        call.inputs[0].strides[d] = stride;

    CG_TRY(cg_layout_dense(&made[TABLE].layout, dtype, 1, &entries, NULL));
    cg_status status = cg_fill(call.device, &(cg_scalar){.held = 'i'}, &made[TABLE]);
    if (status == CG_OK)
        status = record_in(&call, selection->ndim, selection->shape, &made[POSITIONS]);
    if (status == CG_OK)
        status = sum_offsets(selection, reach.step, CG_INT64, &made[SUM]);
    if (status == CG_OK)
        status = with_number(CG_OP_ADD, &made[SUM], -reach.low / reach.step, CG_INT64, &made[KEYS]);
    if (status == CG_OK)
        status = cg_scatter_claims(&made[TABLE], &made[KEYS], &made[POSITIONS]);
    if (status == CG_OK)
        status =
            with_number(CG_OP_MULTIPLY, &made[KEYS], cg_itemsize(dtype), CG_INT64, &made[BYTES]);
    if (status == CG_OK)
        status = read_at(&made[TABLE], &made[BYTES], &made[WINNERS]);
    if (status == CG_OK)
        status = cg_apply(CG_OP_EQUAL,
                          (cg_operand[]){{.array = &made[WINNERS]}, {.array = &made[POSITIONS]}},
                          NULL, last);
    for (int i = 0; i < STEPS; i++)
        cg_drop(&made[i]);
    return status;
}

static cg_status
last_offsets(const cg_selection *selection, int64_t unit, cg_array *offsets)
{
    const cg_ufunc_options options = {CG_NO_DTYPE, CG_CAST_UNSAFE, CG_ORDER_C, NULL};
    cg_array last, all;

    offsets->storage = NULL;
    CG_TRY(find_last(selection, &last));
    cg_status status = sum_offsets(selection, unit, CG_INT64, &all);
    if (status == CG_OK)
        status =
            cg_apply(CG_OP_WHERE,
                     (cg_operand[]){
                         {.array = &last}, {.array = &all}, {.scalar = cg_scalar_int(CG_NOWHERE)}},
                     &options, offsets);
    cg_drop(&last);
    cg_drop(&all);
    return status;
}

cg_status
cg_selection_slots(const cg_selection *selection, bool last_only, cg_array *target, cg_array *slots)
{
    const cg_layout *rest = &selection->rest.layout;
    const int unit = cg_itemsize(rest->dtype);
    const bool empty =
        cg_layout_size(rest) == 0 || cg_shape_size(selection->ndim, selection->shape) == 0;
    extent reach = indexed_extent(selection);

    for (int d = 0; d < rest->ndim; d++)
        extend(&reach, rest->shape[d], rest->strides[d]);
    target->storage = selection->rest.storage;
    target->layout.dtype = rest->dtype;
    target->layout.ndim = 1;
    target->layout.offset = empty ? 0 : rest->offset + reach.low;
    target->layout.shape[0] = empty ? 0 : (reach.high - reach.low) / unit + 1;
    target->layout.strides[0] = unit;
    CG_TRY(last_only && !empty ? last_offsets(selection, unit, slots)
                               : sum_offsets(selection, unit, CG_INT64, slots));
    return spread(selection, unit, -reach.low / unit, CG_INT64, slots);
}
