/* Marks the attempts that yield values: see attempts.cuh. The block that finishes last adds up the
 * tiles, and tells the host how far the marks are certain. That is up to the first doubtful
 * attempt, or the first tile whose warm-up did not find the chain of the tile before. */
#include "kernels/random/attempts.cuh"

#define CG_SUM_THREADS CG_THREADS
#include "kernels/portable/block_sum.cuh"

/* An outcome is a byte: the positions that the attempt takes, and these two bits. */
enum { CG_YIELDS = 6, CG_DOUBTFUL = 7 };

typedef struct cg_chain {
    cg_u32 reached, exit; /* A bit for each position of a run; the overrun into the next. */
} cg_chain;

CG_FN cg_chain
cg_follow(cg_u64 outcomes, cg_u32 at)
{
    cg_chain chain = {0, 0};

    for (; at < CG_RUN; at += (cg_u32)(outcomes >> 8 * at) & CG_LONGEST)
        chain.reached |= 1u << at;
    chain.exit = at - CG_RUN;
    return chain;
}

/* Each thread guesses that the chain enters at the start of its run, and follows it again whenever
 * its neighbour says otherwise. Every thread calls it. */
CG_FN cg_chain
cg_settle(cg_u64 outcomes, cg_u32 *entry)
{
    CG_SHARED cg_u32 exits[CG_THREADS + 1], unsettled;
    const cg_u32 thread = cg_thread();
    cg_chain chain = cg_follow(outcomes, 0);

    exits[thread + 1] = chain.exit;
    if (thread == 0)
        exits[0] = unsettled = 0;
    cg_barrier();
    for (cg_u32 turn = 0; unsettled == turn; turn++) {
        const cg_u32 given = exits[thread];

        cg_barrier();
        if (given != *entry) {
            *entry = given;
            chain = cg_follow(outcomes, given);
            if (exits[thread + 1] != chain.exit) {
                exits[thread + 1] = chain.exit;
                unsettled = turn + 1;
            }
        }
        cg_barrier();
    }
    return chain;
}

/* One bit of each of eight bytes. */
CG_FN cg_u32
cg_bit_of_each(cg_u64 outcomes, int bit)
{
    return (cg_u32)((outcomes >> bit & 0x0101010101010101ull) * 0x0102040810204080ull >> 56);
}

CG_FN void
cg_add_up_tiles(const cg_attempts_plan *p)
{
    CG_SHARED cg_u32 uncertain, last, made, end;
    cg_tile_summary *summaries = cg_summaries(p);
    const cg_u32 thread = cg_thread(), share = (p->tiles + CG_THREADS - 1) / CG_THREADS;
    const cg_u32 from = thread * share, to = from + share < p->tiles ? from + share : p->tiles;
    cg_u32 own = 0, lost = 0, all;

    if (thread == 0)
        uncertain = 0;
    cg_barrier();
    CG_UNROLL_BY(4)
    for (cg_u32 i = from; i < to; i++) {
        const bool joins = i == 0 || summaries[i - 1].exit == summaries[i].entry + CG_ADVANCE;

        own += summaries[i].count;
        lost = joins || lost ? lost : p->tiles - i;
    }
    if (lost)
        cg_atomic_max_u32(&uncertain, lost);

    cg_u32 before = cg_sum_before(own, &all);
    const cg_u32 certain = p->tiles - uncertain;
    CG_UNROLL_BY(4)
    for (cg_u32 i = from; i < to; i++) {
        const cg_u32 after = before + summaries[i].count;

        summaries[i].before = before;
        if (i < certain && before < p->wanted && (after >= p->wanted || i == certain - 1)) {
            last = i;
            made = after < p->wanted ? after : p->wanted;
            end = i * CG_ADVANCE + summaries[i].exit;
        }
        before = after;
    }
    cg_barrier();
    if (thread == 0) {
        p->report->made = made;
        p->report->tiles = last + 1;
    }
    cg_report_end(p, last, made == p->wanted ? made : 0, &end, p->report);
}

CG_KERNEL(cg_attempts_count, cg_attempts_plan, CG_THREADS)
{
    CG_SHARED cg_tile tile;
    CG_SHARED union {
        cg_u8 each[CG_TILE];
        cg_u64 runs[CG_THREADS];
    } outcomes;
    CG_SHARED cg_u32 doubted; /* The positions from the first doubtful one on. */
    CG_SHARED bool is_last;
    const cg_u32 thread = cg_thread(), run = thread * CG_RUN;
    const int start = cg_load_tile(p, &tile);

    CG_UNROLL_BY(2)
    for (int i = 0; i < CG_RUN; i++) {
        const int position = i * CG_THREADS + (int)thread;
        cg_cursor cursor = {&tile, start + position * CG_STRIDE, 0, false};
        cg_value value;
        const bool yields = cg_attempt(&cursor, p, &value);

        outcomes.each[position] = (cg_u8)((CG_WARM_UP ? cursor.used : 1) | yields << CG_YIELDS |
                                          cursor.doubtful << CG_DOUBTFUL);
    }
    if (thread == 0)
        doubted = 0;
    cg_barrier();

    const cg_u64 own = outcomes.runs[thread];
    cg_chain chain = {0xff, 0};
    cg_u32 entry = 0, all;
    if (CG_WARM_UP)
        chain = cg_settle(own, &entry);

    const cg_u32 owned = cg_block() == 0 || (int)run >= CG_WARM_UP ? chain.reached : 0;
    const cg_u32 kept = owned & cg_bit_of_each(own, CG_YIELDS);
    const cg_u32 doubts = owned & cg_bit_of_each(own, CG_DOUBTFUL);
    if (doubts)
        cg_atomic_max_u32(&doubted, CG_TILE - run - cg_lowest_bit(doubts));

    const cg_u32 rank = cg_sum_before((cg_u32)cg_popcount_u32(kept), &all);
    const cg_u32 stop = CG_TILE - doubted;
    const cg_mark mark = {(cg_u8)kept, (cg_u8)chain.reached, (cg_u16)(rank * 32 + chain.exit)};
    cg_tile_summary *summary = cg_summaries(p) + cg_block();

    p->marks[cg_block() * CG_THREADS + thread] = mark;
    if (run == CG_WARM_UP)
        summary->entry = run + entry;
    if (doubted ? thread == stop / CG_RUN : thread == CG_THREADS - 1) {
        summary->count = rank + (cg_u32)cg_popcount_u32(kept & ((1u << (stop - run)) - 1));
        summary->exit = doubted ? stop : CG_TILE + chain.exit;
    }
    cg_barrier();
    if (thread == 0) {
        cg_fence();
        is_last = cg_atomic_add_u32(p->out, 1) == p->tiles - 1;
        if (is_last) {
            *(cg_u32 *)p->out = 0;
            cg_fence();
        }
    }
    cg_barrier();
    if (is_last)
        cg_add_up_tiles(p);
}
