/* Finds the neighbours of several quantiles of a long row at once, without sorting it.
 *
 * Each round counts, by their next digit, the keys that start as one of the wanted keys is known
 * to, and so learns one more digit of each. Once few keys still match, a round also copies them to
 * a pool, and the later rounds read only that. A block that has a row or a pool to itself runs all
 * the rounds that are left. Blocks that share a row run one to a launch, and the last to finish
 * draws the conclusions. */
#include "kernels/sort/level.cuh"
#include "kernels/sort/tally.cuh"

enum {
    THREADS = CG_SELECT_THREADS,
    BATCH = 8,
    LANE_DIGITS = CG_DIGITS / CG_WARP,
};

#define THREADS_AND_BLOCKS CG_SELECT_THREADS, 2

/* Ranks with equal prefixes share the counts of the first of them, their owner. */
typedef struct board {
    cg_u32 counts[CG_SELECT_RANKS][CG_DIGITS];
    cg_u32 filter[CG_DIGITS]; /* For each digit, a bit for each owner whose prefix ends in it. */
    cg_rank ranks[CG_SELECT_RANKS];
    cg_u32 owners[CG_SELECT_RANKS];
    cg_u32 candidates, nans, pooled, is_last;
} board;

typedef struct search {
    const cg_quantile_plan *plan;
    cg_selection *shared; /* NULL once this block works alone. */
    cg_bits *pool;
    const cg_bits *from;
    cg_u32 count, rank_count;
    cg_u32 place; /* Of the digit that this round learns. */
    bool is_first, fills_pool;
} search;

CG_FN void
start_round(board *b, const search *s)
{
    const cg_u32 thread = cg_thread();

    if (thread < CG_DIGITS)
        b->filter[thread] = 0;
    if (thread == 0)
        b->candidates = 0;
    CG_NO_UNROLL
    for (cg_u32 i = thread; i < s->rank_count * CG_DIGITS; i += THREADS)
        b->counts[i / CG_DIGITS][i % CG_DIGITS] = 0;
    cg_barrier();
    if (thread < s->rank_count) {
        const cg_rank rank = b->ranks[thread];
        cg_u32 owner = 0;

        while (b->ranks[owner].prefix != rank.prefix)
            owner++;
        b->owners[thread] = owner;
        if (owner == thread) {
            cg_tally(&b->filter[rank.prefix % CG_DIGITS], 1u << thread);
            cg_tally(&b->candidates,
                     (cg_u32)(rank.size > s->plan->room ? s->plan->room + 1 : rank.size));
        }
    }
    cg_barrier();
}

CG_FN void
count_element(board *b, const search *s, cg_key bits)
{
    const cg_key key = cg_key_of(&s->plan->order, bits), known = key >> 8 * s->place;
    const cg_u32 digit = (cg_u32)known % CG_DIGITS;

    if (s->is_first) {
        cg_tally(&b->counts[0][digit], 1);
        if (cg_key_is_nan(&s->plan->order, key))
            cg_tally(&b->nans, 1);
        return;
    }
    for (cg_u32 owners = b->filter[cg_digit_of(known, 1)]; owners != 0;) {
        const int owner = 31 - cg_clz_u32(owners);

        owners ^= 1u << owner;
        if ((cg_key)b->ranks[owner].prefix != known >> 8)
            continue;
        cg_tally(&b->counts[owner][digit], 1);
        if (s->fills_pool)
            s->pool[s->shared ? cg_atomic_add_u32(&s->shared->pooled, 1)
                              : cg_atomic_add_u32(&b->pooled, 1)] = (cg_bits)bits;
        break;
    }
}

CG_FN void
count_elements(board *b, const search *s)
{
    CG_NO_UNROLL
    for (cg_u32 i = cg_thread(); i < s->count; i += BATCH * THREADS) {
        const cg_u32 left = s->count - i;
        cg_key bits[BATCH];

        CG_UNROLL
        for (cg_u32 k = 0; k < BATCH; k++)
            bits[k] = k * THREADS < left ? (s->from + i)[k * THREADS] : 0;
        CG_UNROLL
        for (cg_u32 k = 0; k < BATCH; k++)
            if (k * THREADS < left)
                count_element(b, s, bits[k]);
    }
    cg_barrier();
}

/* Adds this block's counts to those of the others. True for the block that is last to do so. */
CG_FN bool
hand_in(board *b, const search *s)
{
    CG_NO_UNROLL
    for (cg_u32 i = cg_thread(); i < s->rank_count * CG_DIGITS; i += THREADS) {
        const cg_u32 count = b->counts[i / CG_DIGITS][i % CG_DIGITS];

        if (count != 0)
            cg_atomic_add_u64(&s->shared->counts[i / CG_DIGITS][i % CG_DIGITS], count);
    }
    if (cg_thread() == 0 && b->nans != 0)
        cg_atomic_add_u64(&s->shared->nans, b->nans);
    cg_fence();
    cg_barrier();
    if (cg_thread() == 0) {
        b->is_last = (cg_atomic_add_u32(&s->shared->arrived, 1) + 1) % s->plan->parts == 0;
        cg_fence();
    }
    cg_barrier();
    return b->is_last;
}

/* A warp to a rank finds the digit whose keys include it. */
CG_FN void
learn_digits(board *b, const search *s)
{
    const cg_u32 first = cg_thread() % CG_WARP * LANE_DIGITS;

    CG_NO_UNROLL
    for (cg_u32 r = cg_thread() / CG_WARP; r < s->rank_count; r += THREADS / CG_WARP) {
        const cg_u32 owner = b->owners[r];
        const cg_rank rank = b->ranks[r];
        cg_u64 counts[LANE_DIGITS], total = 0;

        CG_UNROLL
        for (int i = 0; i < LANE_DIGITS; i++) {
            counts[i] = s->shared ? ((volatile cg_u64 *)s->shared->counts[owner])[first + i]
                                  : b->counts[owner][first + i];
            total += counts[i];
        }

        /* This wraps, and so matches no count, once the rank has been passed. */
        cg_u64 rest = rank.rest - (cg_count_through_lane(total) - total);
        cg_warp_barrier(); /* Every lane has read the rank that one of them now writes. */
        CG_UNROLL
        for (int i = 0; i < LANE_DIGITS; i++) {
            if (rest < counts[i]) {
                b->ranks[r].prefix = rank.prefix << 8 | (first + i);
                b->ranks[r].rest = rest;
                b->ranks[r].size = counts[i];
            }
            rest -= counts[i];
        }
    }
    cg_barrier();
}

CG_FN void
save_for_next_launch(const board *b, const search *s)
{
    CG_NO_UNROLL
    for (cg_u32 i = cg_thread(); i < s->rank_count * CG_DIGITS; i += THREADS)
        s->shared->counts[i / CG_DIGITS][i % CG_DIGITS] = 0;
    if (cg_thread() < s->rank_count)
        s->shared->ranks[cg_thread()] = b->ranks[cg_thread()];
}

CG_KERNEL(cg_select, cg_quantile_plan, THREADS_AND_BLOCKS)
{
    CG_SHARED board b;
    const cg_u32 thread = cg_thread(), number = cg_block() / p->parts;
    const cg_i64 row = number % (cg_u32)p->rows, start = cg_block() % p->parts * p->share;
    const cg_i64 first_level = number / (cg_u32)p->rows * CG_SELECT_LEVELS;
    const cg_i64 levels_left = p->level_count - first_level, level = first_level + thread / 2;
    search s;

    s.plan = p;
    s.shared = p->parts > 1 ? p->selections + number : 0;
    s.pool = (cg_bits *)p->pools + (cg_i64)number * p->room;
    s.from = (const cg_bits *)p->from + row * p->length + start;
    s.count = (cg_u32)(p->length - start < p->share ? p->length - start : p->share);
    s.rank_count = levels_left < CG_SELECT_LEVELS ? 2 * (cg_u32)levels_left : CG_SELECT_RANKS;
    if (s.shared && s.shared->finished)
        return;
    if (thread < s.rank_count) {
        const cg_rank unknown = {0, 0, (cg_u64)p->length};

        b.ranks[thread] = p->round > 0 ? s.shared->ranks[thread] : unknown;
    }
    if (thread == 0)
        b.nans = b.pooled = 0;

    CG_NO_UNROLL
    for (s.place = CG_KEY_BYTES - 1 - p->round;; s.place--) {
        s.is_first = s.place == CG_KEY_BYTES - 1;
        start_round(&b, &s);
        s.fills_pool = s.place > 0 && s.from != s.pool && b.candidates <= p->room;

        const cg_u32 candidates = b.candidates;
        count_elements(&b, &s);
        if (s.shared && !hand_in(&b, &s))
            return;
        if (s.is_first) {
            if (thread < s.rank_count) {
                const cg_u64 nans = s.shared ? *(volatile cg_u64 *)&s.shared->nans : b.nans;
                cg_i64 ranks[2];

                cg_place_level(p, level, row, (cg_i64)nans, ranks);
                b.ranks[thread].rest = (cg_u64)(thread % 2 ? ranks[1] : ranks[0]);
            }
            cg_barrier();
        }
        learn_digits(&b, &s);
        if (s.place == 0)
            break;
        if (s.fills_pool) {
            if (s.shared && thread == 0)
                s.shared->finished = 1;
            s.shared = 0;
            s.from = s.pool;
            s.count = candidates;
        } else if (s.shared) {
            save_for_next_launch(&b, &s);
            return;
        }
    }

    cg_bits *to = (cg_bits *)(thread % 2 ? p->high : p->low);
    if (thread < s.rank_count && to)
        to[level * p->rows + row] = cg_bits_of(&p->order, (cg_key)b.ranks[thread].prefix);
}
