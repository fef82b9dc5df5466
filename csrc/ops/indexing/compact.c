/* The second kernel reads the first one's bits, never the mask: so the result has room for all
 * that is written to it, whatever another thread does to the mask during the wait.
 *
 * Programs pick by one mask again and again, as in `x[m], y[m]` or `x[m] = f(x[m])`. So the bits
 * and their count stay with the mask's buffer as its summary, until that is written to. */
#include "ops/indexing/compact.h"

#include "base/integers.h"
#include "exec/fuse.h"
#include "exec/record.h"
#include "expr/likeness.h"
#include "kernels/movement/compact.h"
#include "ops/create.h"
#include "ops/host.h"
#include "ops/inputs.h"
#include "ops/plain.h"
#include "ops/reduce.h"
#include "ops/verdicts.h"
#include "ops/writing.h"
#include "runtime/mapped_slot.h"

enum {
    UNCOUNTED = -1,
    TALLIES = 13,
    SPARSE = 32, /* If a mask picks one in so many, a pass over all the elements costs more. */
};

typedef struct job {
    cg_stream *stream;
    const cg_kernel *count, *move;
    int64_t size, tiles;
    int64_t total;  /* Or UNCOUNTED. */
    cg_array ranks; /* The words of every tile, the start of each, and room for the total. */
} job;

static const char *
defines_for(const cg_array *values)
{
    static const char *const by_size[] = {
        "#define CG_MOVED cg_u8\n",  "#define CG_MOVED cg_u16\n",  "#define CG_MOVED cg_u32\n",
        "#define CG_MOVED cg_u64\n", "#define CG_MOVED cg_c128\n",
    };

    return values ? by_size[cg_ceil_log2(cg_itemsize(values->layout.dtype))]
                  : "#define CG_MOVED cg_i64\n#define CG_POSITIONS 1\n";
}

static long long *
starts_in(const job *work, char *ranks)
{
    return (long long *)((cg_mask_word *)ranks + work->tiles * CG_COMPACT_THREADS);
}

/* Waits only if the total is not known. */
static cg_status
count(job *work, const cg_array *mask)
{
    cg_stream *stream = work->stream;
    cg_claim claims[] = {{.array = mask}, {.array = &work->ranks, .writes = true}};
    void *mapped = NULL;

    if (work->total == UNCOUNTED)
        CG_TRY(cg_mapped_slot_take(stream->device, &mapped));
    cg_status status = cg_fuse_claim_to_queue(stream, claims, 2);
    if (status == CG_OK) {
        cg_buffer *bytes = claims[0].buffer, *ranks = claims[1].buffer;
        long long *starts = starts_in(work, claims[1].data);
        const cg_count_plan plan = {(const unsigned char *)claims[0].data,
                                    work->size,
                                    (cg_mask_word *)claims[1].data,
                                    starts,
                                    mapped != NULL ? mapped : starts + work->tiles,
                                    stream->tickets};
        const cg_grid grid = {(uint32_t)work->tiles, CG_COMPACT_THREADS};

        /* Attached before the wait, so that a write during it drops the summary. */
        if (!bytes->exposed)
            cg_buffer_summarize(bytes,
                                (cg_summary){ranks, mask->layout.offset, work->size, UNCOUNTED});
        status = cg_kernel_launch(work->count, stream, grid, &plan, sizeof plan);
        if (status == CG_OK && mapped != NULL && (status = cg_fuse_check(stream)) == CG_OK &&
            (status = cg_buffer_flush(ranks)) == CG_OK &&
            (status = cg_stream_wait(stream)) == CG_OK)
            work->total = *(const long long *)mapped;
        if (status == CG_OK && bytes->summary.buffer == ranks)
            bytes->summary.number = work->total;
        else if (bytes->summary.buffer == ranks)
            cg_buffer_summarize(bytes, (cg_summary){0});
        cg_fuse_unclaim(claims, 2);
    }
    if (mapped != NULL)
        cg_mapped_slot_return(stream->device, mapped, status != CG_OK);
    return status;
}

static cg_status
move(const job *work, const cg_array *values, const cg_array *result)
{
    cg_claim claims[] = {
        {.array = &work->ranks}, {.array = result, .writes = true}, {.array = values}};
    const int claimed = values ? 3 : 2;

    CG_TRY(cg_fuse_claim_to_queue(work->stream, claims, claimed));
    const cg_compact_plan plan = {(const cg_mask_word *)claims[0].data,
                                  starts_in(work, claims[0].data), claims[2].data,
                                  values ? values->layout.strides[0] : 0, claims[1].data};
    const int64_t blocks = cg_ceil_div(work->size, (int64_t)CG_COMPACT_THREADS * CG_COMPACT_DEPTH);
    const cg_status status =
        cg_kernel_launch(work->move, work->stream, (cg_grid){(uint32_t)blocks, CG_COMPACT_THREADS},
                         &plan, sizeof plan);
    cg_fuse_unclaim(claims, claimed);
    return status;
}

static cg_status
vector(cg_device *device, cg_dtype dtype, int64_t length, cg_array *result)
{
    cg_layout layout;

    CG_TRY(cg_layout_dense(&layout, dtype, 1, &length, NULL));
    return cg_empty(device, &layout, result);
}

/* Sets the ranks and the total, from the mask's summary if it has one for these very bytes. */
static cg_status
rank(job *work, const cg_array *mask)
{
    const int64_t words = work->tiles * (CG_COMPACT_THREADS + 1) + 1;
    const cg_buffer *bytes = mask->storage->value->buffer;
    const cg_summary *known = bytes ? &bytes->summary : NULL;

    if (known == NULL || known->buffer == NULL || known->buffer->loss != NULL ||
        known->number == UNCOUNTED || known->offset != mask->layout.offset ||
        known->bytes != work->size) {
        CG_TRY(vector(work->stream->device, CG_INT64, words, &work->ranks));
        CG_TRY(cg_plain_kernel(work->stream->device, "kernels/movement/compact_count.cu",
                               "cg_compact_count", "", &work->count));
        return count(work, mask);
    }
    work->total = known->number;
    CG_TRY(cg_layout_dense(&work->ranks.layout, CG_INT64, 1, &words, NULL));
    return cg_storage_wrap(known->buffer, &work->ranks.storage);
}

/* Follow with `end`. */
static cg_status
begin(job *work, const cg_array *mask, int64_t total)
{
    const int64_t size = mask->layout.shape[0];

    work->size = size;
    work->tiles = cg_ceil_div(size, CG_COMPACT_TILE);
    work->total = size == 0 ? 0 : total;
    work->ranks.storage = NULL;
    CG_TRY(cg_stream_on(mask->storage->device, &work->stream));
    cg_stream_retain(work->stream);
    return CG_OK;
}

static cg_status
end(job *work, cg_status status)
{
    cg_storage_release(work->ranks.storage);
    cg_stream_release(work->stream);
    return status;
}

/* In this and all below, `mask` holds adjacent bools, and `values` is aligned. */
static cg_status
pick_now(job *work, const cg_array *mask, const cg_array *values, cg_array *result)
{
    cg_device *device = work->stream->device;
    const bool counted = work->total != UNCOUNTED;

    result->storage = NULL;
    if (work->total != 0)
        CG_TRY(rank(work, mask));
    if (!counted)
        CG_TRY(cg_vouch(mask->storage)); /* The result's length would tell of bad data. */
    CG_TRY(vector(device, values ? values->layout.dtype : CG_INT64, work->total, result));
    if (work->total == 0)
        return CG_OK;
    CG_TRY(cg_plain_kernel(device, "kernels/movement/compact_move.cu", "cg_compact_move",
                           defines_for(values), &work->move));
    return move(work, values, result);
}

static cg_status
fill(cg_value *value, cg_buffer **buffer)
{
    const cg_picking picking = cg_node_detail(value->node)->picking;
    cg_storage aliases[2];
    cg_array arrays[2], result;
    job work;

    for (int k = 0; k < 2; k++) {
        const cg_arg *arg = &value->node->args[k];

        aliases[k] = cg_alias_of(arg->value);
        arrays[k].storage = &aliases[k];
        cg_layout_dense(&arrays[k].layout, arg->dtype, 1, &picking.length, NULL);
        arrays[k].layout.offset = arg->offset;
    }
    arrays[0].layout.strides[0] = picking.stride;
    CG_TRY(begin(&work, &arrays[CG_MASK], value->bytes / cg_itemsize(value->dtype)));
    for (int k = 0; k < 2; k++)
        cg_value_retain(aliases[k].value);

    const cg_status status = end(&work, pick_now(&work, &arrays[CG_MASK], &arrays[0], &result));
    if (status == CG_OK)
        cg_buffer_retain(*buffer = result.storage->value->buffer);
    cg_storage_release(result.storage);
    for (int k = 0; k < 2; k++)
        cg_value_release(aliases[k].value);
    return status;
}

/* The totals of the last few masks. Programs often write the same condition twice. */
static struct tally {
    uint64_t likeness;
    int64_t offset, size, total;
} tallies[TALLIES];

static int64_t
look_up_total(uint64_t likeness, int64_t offset, int64_t size)
{
    const struct tally *it = &tallies[likeness % TALLIES];

    return it->likeness == likeness && it->offset == offset && it->size == size ? it->total
                                                                                : UNCOUNTED;
}

static uint64_t
likeness_of(const cg_array *mask)
{
    return cg_likeness_of(cg_value_original(mask->storage->value));
}

/* The total of a mask that was counted, or whose inverse was. */
static int64_t
recall_total(const cg_array *mask, int64_t size)
{
    const int64_t total = look_up_total(likeness_of(mask), mask->layout.offset, size);
    const cg_value *value = mask->storage->value;
    cg_node *node = value->node;

    if (total != UNCOUNTED || node == NULL || node->kind != CG_NODE_MAP || node->rank != 1 ||
        (node->op != CG_OP_INVERT && node->op != CG_OP_LOGICAL_NOT) || value->dtype != CG_BOOL)
        return total;

    const cg_arg *arg = &node->args[0];
    if (arg->kind != CG_ARG_VALUE || arg->dtype != CG_BOOL || cg_node_strides(node, 0)[0] != 1)
        return UNCOUNTED;

    const int64_t others =
        look_up_total(arg->value->likeness, arg->offset + mask->layout.offset, size);
    return others != UNCOUNTED ? size - others : UNCOUNTED;
}

/* A pending mask is counted by the kernel that computes it. */
static cg_status
find_total(job *work, const cg_array *mask)
{
    const cg_reduce_options all = {.op = CG_OP_ADD, .axes = 1, .dtype = CG_INT64};
    cg_array sum;

    if ((work->total = recall_total(mask, work->size)) != UNCOUNTED)
        return CG_OK;
    if (!cg_storage_is_pending(mask->storage))
        return rank(work, mask);
    cg_fuse_expect(mask->storage);
    CG_TRY(cg_reduce(mask, &all, &sum));

    const cg_status status = cg_read_count(&sum, &work->total);
    cg_storage_release(sum.storage);
    return status;
}

static bool
is_shared(const cg_array *mask, const cg_array *values)
{
    return cg_storage_is_exposed(mask->storage) || cg_storage_is_exposed(values->storage);
}

static cg_status
pick_later(job *work, const cg_array *mask, const cg_array *values, cg_array *result)
{
    const uint64_t likeness = likeness_of(mask);

    CG_TRY(find_total(work, mask));
    CG_TRY(cg_vouch(mask->storage));
    /* Another thread may have changed the mask during the wait. */
    if (likeness_of(mask) != likeness || is_shared(mask, values)) {
        cg_drop(&work->ranks);
        work->total = UNCOUNTED;
        return pick_now(work, mask, values, result);
    }
    tallies[likeness % TALLIES] =
        (struct tally){likeness, mask->layout.offset, work->size, work->total};
    if (work->total == 0)
        return pick_now(work, mask, values, result);
    CG_TRY(cg_layout_dense(&result->layout, values->layout.dtype, 1, &work->total, NULL));

    const cg_detail detail = {.picking = {work->size, values->layout.strides[0]}};
    return cg_fuse_opaque(CG_NODE_PICK, &detail, (const cg_array *[]){values, mask}, fill, result);
}

static cg_status
pick(const cg_array *mask, const cg_array *values, cg_array *result)
{
    job work;

    CG_TRY(begin(&work, mask, UNCOUNTED));
    const bool defers =
        values != NULL && work.size > 0 && cg_fusion_enabled() && !is_shared(mask, values);
    CG_TRY(end(&work, (defers ? pick_later : pick_now)(&work, mask, values, result)));
    if (work.total > 0 && values != NULL)
        cg_array_note_subset(result, values);
    else if (work.total > 0)
        cg_array_note_positions(result, work.size - 1);
    return CG_OK;
}

cg_status
cg_compact(const cg_array *mask, const cg_array *values, cg_array *result)
{
    const int64_t size = mask->layout.shape[0];
    cg_array bools, aligned;
    cg_status status = CG_OK;

    result->storage = bools.storage = aligned.storage = NULL;
    if (size / CG_COMPACT_THREADS / CG_COMPACT_DEPTH >= INT32_MAX)
        return cg_fail(CG_ERR_VALUE, "%lld elements are too many for one mask", (long long)size);
    if (values != NULL && values->storage->device != mask->storage->device)
        return cg_fail_devices(mask->storage->device, values->storage->device);
    if (mask->layout.dtype != CG_BOOL || !cg_layout_is_c(&mask->layout))
        status = cg_cast(mask, CG_BOOL, CG_ORDER_C, &bools);
    if (status == CG_OK && values != NULL && !cg_layout_is_aligned(&values->layout))
        status = cg_cast(values, values->layout.dtype, CG_ORDER_C, &aligned);
    if (status == CG_OK)
        status = pick(bools.storage ? &bools : mask, aligned.storage ? &aligned : values, result);
    cg_storage_release(aligned.storage);
    cg_storage_release(bools.storage);
    return cg_drop_on_failure(status, result);
}

cg_status
cg_assign_picked(const cg_array *to, const cg_array *mask, const cg_array *picked, bool *done)
{
    const cg_layout *given = &picked->layout;
    const cg_node *node = picked->storage->value->node;
    /* A plain copy adds next to nothing to a pass that is due anyway. */
    const bool rides = node != NULL && node->kind == CG_NODE_PICK &&
                       to->storage->value->node != NULL &&
                       to->storage->value->node->kind != CG_NODE_SCATTER;
    cg_array full;

    *done = false;
    if (given->dtype != picked->storage->value->dtype || given->strides[0] < 0 ||
        !cg_array_is_whole(picked) ||
        (!rides &&
         cg_layout_size(&mask->layout) > cg_max(cg_small_bytes, SPARSE * given->shape[0])))
        return CG_OK;
    CG_TRY(
        cg_layout_dense(&full.layout, given->dtype, mask->layout.ndim, mask->layout.shape, NULL));
    CG_TRY(cg_fuse_lift(picked->storage, mask, &full.storage));
    *done = full.storage != NULL;

    const cg_status status = *done ? cg_assign(to, &(cg_operand){.array = &full}, mask) : CG_OK;
    cg_storage_release(full.storage);
    return status;
}
