/* A reduction whose neighbouring lanes belong to different results: across the fastest axis, or
 * along one so short that a thread takes all of it. A block is 2^shift threads wide, its other
 * threads share the items of those results, and several blocks may split them further. */
#include "templates/reduce/reduce.cuh"

#define CG_LONE_ACC_BYTES 32 /* Of a variance in doubles. */

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_THREADS)
{
    const cg_expr *e = &p->e;
    const cg_reduce_plan *plan = &p->plan;
    const cg_u32 shift = (cg_u32)plan->shift;
    const cg_index width = (cg_index)1 << shift, height = (cg_index)(cg_threads() >> shift);
    const cg_index x = (cg_index)cg_thread() & (width - 1), y = (cg_index)(cg_thread() >> shift);
    const cg_index split = cg_quotient((cg_index)cg_block(), &plan->tiles);
    const cg_index tile = (cg_index)cg_block() - split * (cg_index)plan->tiles.length;
    const cg_index results = (cg_index)plan->results;

    /* Without vectors, lanes lie a block's width apart, so that a warp still reads one run. */
    const bool adjacent = CG_VECTORS && e->vectors;
    const cg_index gap = adjacent ? 1 : width;
    const cg_index column = tile * width * CG_LANES + (adjacent ? x * CG_LANES : x);
    const bool vectors = adjacent && column + CG_LANES <= results;
    const cg_index begin = split * (cg_index)plan->span, left = (cg_index)plan->length - begin;
    const cg_index end =
        column >= results ? 0 : begin + (left < plan->span ? left : (cg_index)plan->span);
    cg_acc acc[CG_LANES];
    cg_index count = 0;

#define CG_COLUMN(lane) (column + (lane)*gap)
#define CG_IS_LIVE(lane) (CG_COLUMN(lane) < results)

    CG_EACH(lane, CG_LANES)
        acc[lane] = cg_p0_start(e);
    CG_NO_UNROLL
    for (cg_index first = begin + y; first < end; first += height * CG_CHUNKS) {
        cg_inputs in[CG_CHUNKS];

        /* Chunks past the end repeat the first, so that no branch lies between the loads. */
#define CG_ITEM(chunk) (first + (chunk)*height < end ? first + (chunk)*height : first)
        if (vectors) {
            CG_EACH(chunk, CG_CHUNKS)
                cg_load_lanes(e, cg_locate(e, column, CG_ITEM(chunk)), &in[chunk]);
        } else if (CG_ONLY_VECTORS) {
            CG_EACH(chunk, CG_CHUNKS)
                cg_load_nothing(cg_locate(e, column, CG_ITEM(chunk)), &in[chunk]);
        } else {
            CG_EACH(chunk, CG_CHUNKS)
                CG_EACH(lane, CG_LANES)
                    cg_load_lane(
                        e,
                        cg_locate(e, CG_IS_LIVE(lane) ? CG_COLUMN(lane) : column, CG_ITEM(chunk)),
                        &in[chunk], lane);
        }
        CG_EACH(chunk, CG_CHUNKS) {
            const cg_index i = first + chunk * height;
            cg_outputs out;

            if (i >= end)
                break;
            count++;
            CG_EACH(lane, CG_LANES) {
                cg_compute(e, &in[chunk], &out, lane);
                acc[lane] = cg_p0_add(e, acc[lane], &out, lane, i, count);
            }
            if (vectors)
                cg_store_lanes(e, cg_locate(e, column, i), &out);
            else if (!CG_ONLY_VECTORS)
                CG_EACH(lane, CG_LANES)
                    if (CG_IS_LIVE(lane))
                        cg_store_lane(e, cg_locate(e, CG_COLUMN(lane), i), &out, lane);
        }
    }

    /* The second turn is the last block's, over the splits. */
    CG_NO_UNROLL
    for (bool done = plan->splits == 1; !CG_ONE_BY_ONE && (height > 1 || !done); done = true) {
        /* A loop compiles sooner, but costs registers that a lone reduction would miss. */
        if (sizeof(cg_acc) <= CG_LONE_ACC_BYTES) {
            CG_EACH(lane, CG_LANES)
                acc[lane] = cg_p0_merge_threads(e, acc[lane], (cg_u32)width, cg_threads());
        } else {
            CG_NO_UNROLL
            for (int lane = 0; lane < CG_LANES; lane++) {
                acc[0] = cg_p0_merge_threads(e, acc[0], (cg_u32)width, cg_threads());
                CG_ROTATE(cg_acc, acc)
            }
        }
        if (done)
            break;
        CG_EACH(lane, CG_LANES) {
            if (y == 0 && CG_IS_LIVE(lane))
                *cg_partial(plan, split, CG_COLUMN(lane)) = acc[lane];
            acc[lane] = cg_p0_start(e);
        }
        if (!cg_is_last_split(plan, tile))
            return;
        for (cg_index other = y; column < results && other < (cg_index)plan->splits;
             other += height)
            CG_EACH(lane, CG_LANES)
                acc[lane] = cg_p0_merge(
                    e, acc[lane],
                    *cg_partial(plan, other, CG_IS_LIVE(lane) ? CG_COLUMN(lane) : column));
    }
    if (y != 0)
        return;

    cg_results out;
    CG_EACH(lane, CG_LANES)
        if (CG_IS_LIVE(lane))
            cg_conclude(e, cg_locate(e, CG_COLUMN(lane), 0), &acc[lane], &out, lane);
    if (vectors)
        cg_store_results(e, cg_locate(e, column, 0), &out);
    else if (!CG_ONLY_VECTORS)
        CG_EACH(lane, CG_LANES)
            if (CG_IS_LIVE(lane))
                cg_store_result(e, cg_locate(e, CG_COLUMN(lane), 0), &out, lane);
}
