/* The second kernel reads the first one's bits, never the mask: so the result has room for all
 * that is written to it, whatever another thread does to the mask during the wait.
 *
 * Programs pick by one mask again and again, as in `x[m], y[m]` or `x[m] = f(x[m])`. So the bits
 * and their count stay with the mask's buffer as its summary, until that is written to. */
#include "ops/compact.h"

#include "base/integers.h"
#include "expr/value.h"
#include "fuse/fuse.h"
#include "kernels/movement/compact.h"
#include "ops/create.h"
#include "ops/inputs.h"
#include "ops/plain.h"
#include "ops/verdicts.h"
#include "runtime/mapped_slot.h"

enum { UNCOUNTED = -1 };

typedef struct job {
    cg_stream *stream;
    const cg_kernel *count, *move;
    int64_t size, tiles;
    cg_array ranks; /* The words of every tile, and then the start of each. */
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

static cg_status
count(const job *work, const cg_array *mask, int64_t *total)
{
    cg_stream *stream = work->stream;
    cg_claim claims[] = {{.array = mask}, {.array = &work->ranks, .writes = true}};
    void *mapped;

    CG_TRY(cg_mapped_slot_take(stream->device, &mapped));
    cg_status status = cg_fuse_claim(stream, claims, 2);
    if (status == CG_OK) {
        cg_buffer *bytes = claims[0].buffer, *ranks = claims[1].buffer;
        const cg_count_plan plan = {
            (const unsigned char *)claims[0].data, work->size, (cg_mask_word *)claims[1].data,
            starts_in(work, claims[1].data),       mapped,     stream->tickets};
        const cg_grid grid = {(uint32_t)work->tiles, CG_COMPACT_THREADS};

        /* Attached before the wait, so that a write during it drops the summary. */
        if (!bytes->exposed)
            cg_buffer_summarize(bytes,
                                (cg_summary){ranks, mask->layout.offset, work->size, UNCOUNTED});
        status = cg_kernel_launch(work->count, stream, grid, &plan, sizeof plan);
        if (status == CG_OK)
            status = cg_fuse_check(stream);
        if (status == CG_OK)
            status = cg_stream_wait(stream);
        if (status == CG_OK)
            *total = *(const long long *)mapped;
        if (status == CG_OK && bytes->summary.buffer == ranks)
            bytes->summary.number = *total;
        cg_fuse_unclaim(claims, 2);
    }
    cg_mapped_slot_return(stream->device, mapped, status != CG_OK);
    return status;
}

static cg_status
move(const job *work, const cg_array *values, const cg_array *result)
{
    cg_claim claims[] = {
        {.array = &work->ranks}, {.array = result, .writes = true}, {.array = values}};
    const int claimed = values ? 3 : 2;

    CG_TRY(cg_fuse_claim(work->stream, claims, claimed));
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

/* Sets work->ranks and *total, from the mask's summary if it has one for these very bytes. */
static cg_status
rank(job *work, const cg_array *mask, int64_t *total)
{
    const int64_t words = work->tiles * (CG_COMPACT_THREADS + 1);
    const cg_buffer *bytes = mask->storage->value->buffer;
    const cg_summary *known = bytes ? &bytes->summary : NULL;

    if (known == NULL || known->buffer == NULL || known->number == UNCOUNTED ||
        known->offset != mask->layout.offset || known->bytes != work->size) {
        CG_TRY(vector(work->stream->device, CG_INT64, words, &work->ranks));
        return count(work, mask, total);
    }
    *total = known->number;
    CG_TRY(cg_layout_dense(&work->ranks.layout, CG_INT64, 1, &words, NULL));
    return cg_storage_wrap(known->buffer, &work->ranks.storage);
}

/* `mask` holds adjacent bytes, and `values` is aligned. */
static cg_status
run(job *work, const cg_array *mask, const cg_array *values, cg_array *result)
{
    cg_device *device = work->stream->device;
    int64_t total = 0;

    if (work->size > 0) {
        CG_TRY(cg_plain_kernel(device, "kernels/movement/compact_count.cu", "cg_compact_count", "",
                               &work->count));
        CG_TRY(cg_plain_kernel(device, "kernels/movement/compact_move.cu", "cg_compact_move",
                               defines_for(values), &work->move));
        CG_TRY(rank(work, mask, &total));
        CG_TRY(cg_vouch(mask->storage)); /* The result's length would tell of bad data. */
    }
    CG_TRY(vector(device, values ? values->layout.dtype : CG_INT64, total, result));
    if (total == 0)
        return CG_OK;
    CG_TRY(move(work, values, result));
    if (values != NULL)
        cg_array_note_subset(result, values);
    else
        cg_array_note_range(result, 0, work->size - 1);
    return CG_OK;
}

cg_status
cg_compact(const cg_array *mask, const cg_array *values, cg_array *result)
{
    job work = {.size = mask->layout.shape[0]};
    cg_array bytes = {0}, aligned = {0};
    cg_status status = CG_OK;

    result->storage = NULL;
    work.tiles = cg_ceil_div(work.size, CG_COMPACT_TILE);
    if (work.size / CG_COMPACT_THREADS / CG_COMPACT_DEPTH >= INT32_MAX)
        return cg_fail(CG_ERR_VALUE, "%lld elements are too many for one mask",
                       (long long)work.size);
    CG_TRY(cg_stream_on(mask->storage->device, &work.stream));
    cg_stream_retain(work.stream);
    if (cg_itemsize(mask->layout.dtype) != 1 || !cg_layout_is_c(&mask->layout))
        status = cg_cast(mask, CG_BOOL, CG_ORDER_C, &bytes);
    if (status == CG_OK && values != NULL && !cg_layout_is_aligned(&values->layout))
        status = cg_cast(values, values->layout.dtype, CG_ORDER_C, &aligned);
    if (status == CG_OK)
        status =
            run(&work, bytes.storage ? &bytes : mask, aligned.storage ? &aligned : values, result);
    cg_storage_release(work.ranks.storage);
    cg_storage_release(aligned.storage);
    cg_storage_release(bytes.storage);
    cg_stream_release(work.stream);
    return cg_drop_on_failure(status, result);
}
