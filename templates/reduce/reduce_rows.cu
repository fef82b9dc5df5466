/* A reduction along the fastest axis. A team of 2^shift threads shares each row, and when rows are
 * few and long, several blocks split each of them. */
#include "templates/reduce/reduce.cuh"

/* A grid that fills the device has four blocks for each multiprocessor. Unpacked bytes would take
 * the registers of one of them, which would then run alone. */
#if CG_LANES == 16 && CG_CHUNKS > 1
#define CG_BOUNDS CG_THREADS, sizeof(cg_acc) == 1 ? 4 : 3
#elif CG_INSTRUCTIONS <= 2 && CG_LANES <= 4
/* Short rows of a plain sum need a fifth block to keep the memory busy. */
#define CG_BOUNDS CG_THREADS, sizeof(cg_acc) <= 4 && sizeof(cg_index) == 4 ? 5 : 1
#else
#define CG_BOUNDS CG_THREADS
#endif

/* Whether neighbours that are no vector share one address. With many loads that takes registers. */
#define CG_RUNS (CG_ONE_INNER_AXIS && CG_INSTRUCTIONS <= 24 && !CG_ONLY_VECTORS)

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_BOUNDS)
{
    const cg_expr *e = &p->e;
    const cg_reduce_plan *plan = &p->plan;
    const cg_u32 shift = (cg_u32)plan->shift, team = 1u << shift;
    const cg_index member = (cg_index)(cg_thread() & (team - 1));
    const cg_index split = cg_quotient((cg_index)cg_block(), &plan->tiles);
    const cg_index tile = (cg_index)cg_block() - split * (cg_index)plan->tiles.length;
    const cg_index row =
        tile * (cg_index)(cg_threads() >> shift) + (cg_index)(cg_thread() >> shift);
    const bool live = row < (cg_index)plan->results;
    const cg_index begin = split * (cg_index)plan->span, left = (cg_index)plan->length - begin;
    const cg_index end = !live ? 0 : begin + (left < plan->span ? left : (cg_index)plan->span);
    const cg_index hop = (cg_index)team * CG_LANES;
    cg_acc acc[CG_LANES];
    cg_index count = 0;

    CG_EACH(lane, CG_LANES)
        acc[lane] = cg_p0_start(e);
    CG_NO_UNROLL
    for (cg_index first = begin + member * CG_LANES; first < end; first += hop * CG_CHUNKS) {
        const bool whole = end % CG_LANES == 0 || first + hop * CG_CHUNKS <= end;
        const bool vectors = CG_VECTORS && e->vectors && whole;
        cg_inputs in[CG_CHUNKS];

        /* What lies past the end repeats the first, so that no branch lies between the loads. */
#define CG_ITEM(i) ((i) < end ? (i) : first)
        if (vectors) {
            CG_EACH(chunk, CG_CHUNKS)
                cg_load_lanes(e, cg_locate(e, row, CG_ITEM(first + chunk * hop)), &in[chunk]);
        } else if (CG_ONLY_VECTORS) {
            CG_EACH(chunk, CG_CHUNKS)
                cg_load_nothing(cg_locate(e, row, CG_ITEM(first + chunk * hop)), &in[chunk]);
        } else if (CG_RUNS) {
            CG_EACH(chunk, CG_CHUNKS)
                if (first + chunk * hop < end)
                    cg_load_run_for(0, e, cg_locate(e, row, first + chunk * hop),
                                    end - first - chunk * hop, &in[chunk]);
        } else {
            /* Single loads cost enough to be worth a branch all the same. */
            CG_EACH(chunk, CG_CHUNKS)
                if (first + chunk * hop < end)
                    CG_EACH(lane, CG_LANES)
                        cg_load_lane(e, cg_locate(e, row, CG_ITEM(first + chunk * hop + lane)),
                                     &in[chunk], lane);
        }
        CG_EACH(chunk, CG_CHUNKS) {
            const cg_index i = first + chunk * hop;
            cg_outputs out;

            if (i >= end)
                break;
            count++;
            if (CG_RUNS && !vectors)
                cg_fill_run_for(0, end - i, &in[chunk]);
#if CG_ROLLED
            const cg_outputs blank = {0};

            out = blank;
            CG_NO_UNROLL
            for (int lane = 0; lane < CG_LANES; lane++) {
                cg_compute(e, &in[chunk], &out, 0);
                if (i + lane < end)
                    acc[0] = cg_p0_add(e, acc[0], &out, 0, i + lane, count);
                cg_rotate_ports(&in[chunk], &out);
                CG_ROTATE(cg_acc, acc)
            }
#else
            CG_EACH(lane, CG_LANES)
                cg_compute(e, &in[chunk], &out, lane);
                /* With narrow items, testing each lane would cost as much as taking it. */
#define CG_TAKE(lane) acc[lane] = cg_p0_add(e, acc[lane], &out, lane, i + (lane), count)
            if (CG_ONLY_VECTORS || (CG_LANES > 4 && i + CG_LANES <= end)) {
                CG_EACH(lane, CG_LANES)
                    CG_TAKE(lane);
            } else {
                CG_EACH(lane, CG_LANES)
                    if (i + lane < end)
                        CG_TAKE(lane);
            }
#endif
            if (vectors)
                cg_store_lanes(e, cg_locate(e, row, i), &out);
            else if (CG_RUNS)
                cg_store_run(e, cg_locate(e, row, i), end - i, &out);
            else if (!CG_ONLY_VECTORS)
                CG_EACH(lane, CG_LANES)
                    if (i + lane < end)
                        cg_store_lane(e, cg_locate(e, row, i + lane), &out, lane);
        }
    }

    cg_acc total = acc[0];
    CG_EACH(lane, CG_LANES - 1)
        total = cg_p0_merge(e, total, acc[lane + 1]);

    /* The second turn is the last block's, over the splits. */
    CG_NO_UNROLL
    for (bool done = plan->splits == 1;; done = true) {
        total = cg_p0_merge_threads(e, total, 1, team);
        if (done)
            break;
        if (live && member == 0)
            *cg_partial(plan, split, row) = total;
        if (!cg_is_last_split(plan, tile))
            return;
        total = cg_p0_start(e);
        for (cg_index other = member; live && other < (cg_index)plan->splits; other += team)
            total = cg_p0_merge(e, total, *cg_partial(plan, other, row));
    }
    if (live && member == 0) {
        cg_results results;

        cg_conclude(e, cg_locate(e, row, 0), &total, &results, 0);
        cg_store_result(e, cg_locate(e, row, 0), &results, 0);
    }
}
