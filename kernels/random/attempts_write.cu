/* Makes the marked attempts again, and stores the first `wanted` values: see attempts.cuh. */
#include "kernels/random/attempts.cuh"

CG_KERNEL(cg_attempts_write, cg_attempts_plan, CG_THREADS)
{
    CG_SHARED cg_tile tile;
    CG_SHARED cg_mark marks[CG_THREADS];
    CG_SHARED cg_u32 end;
    const cg_u32 before = cg_summaries(p)[cg_block()].before, bit = 1u << cg_thread() % CG_RUN;

    marks[cg_thread()] = p->marks[cg_block() * CG_THREADS + cg_thread()];

    const int start = cg_load_tile(p, &tile);
    CG_UNROLL_BY(2)
    for (int i = 0; i < CG_RUN; i++) {
        const int position = i * CG_THREADS + (int)cg_thread();
        const cg_mark mark = marks[position / CG_RUN];
        const cg_u32 index =
            before + mark.rank_and_exit / 32 + (cg_u32)cg_popcount_u32(mark.kept & (bit - 1));

        if (mark.kept & bit && index < p->wanted) {
            cg_cursor cursor = {&tile, start + position * CG_STRIDE, 0, false};
            cg_value value;

            if (cg_attempt(&cursor, p, &value))
                cg_store(p, index, value);
        }
    }
    if (p->period == 0)
        return;

    const cg_u32 period = (cg_u32)p->period, after = before + cg_summaries(p)[cg_block()].count;
    for (cg_u32 turn = before / period; (turn + 1) * period <= after; turn++) {
        if ((turn + 1) * period <= p->wanted)
            cg_report_end(p, cg_block(), (turn + 1) * period, &end, &p->report[turn]);
        cg_barrier();
    }
}
