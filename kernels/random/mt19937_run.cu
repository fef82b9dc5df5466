/* Runs MT19937 from state 0 to state `last`. Block b is given state b * stretch, and delivers the
 * `stretch` states after it: a jump leaves the unused bits of a state's first word wrong.
 * Some warps compute the next state while the others deliver the present one.
 *
 * With CG_UNIFORM the result is floats, and otherwise the raw words of every state. */
#include "kernels/random/mt19937.cuh"

enum { CG_TWISTERS = 256, CG_PAIRS = CG_MT_WORDS / 2, CG_THREADS = CG_TWISTERS + 320 };

typedef struct cg_run_plan {
    const cg_u32 *jumped; /* A state for each block, or NULL if there is one block. */
    void *out;
    const cg_u32 *initial; /* State 0, and a place for the last: both in pinned memory. */
    cg_u32 *final;
    cg_i32 stretch, last;
    cg_i32 first, count; /* The raw word at which the floats start, and their number. */
} cg_run_plan;

/* A float belongs to the state that holds its second word. */
CG_FN void
cg_deliver(const cg_run_plan *p, const cg_u32 *before, const cg_u32 *state, int number, int pair)
{
#if CG_UNIFORM
    const int second = 2 * pair + 1 - (p->first & 1);
    const int offset = number * CG_MT_WORDS + second - 1 - p->first;
    const cg_u32 word = second > 0 ? state[second - 1] : before[CG_MT_WORDS - 1];

    if (offset >= 0 && offset >> 1 < p->count)
        ((double *)p->out)[offset >> 1] =
            cg_mt_uniform(cg_mt_temper(word), cg_mt_temper(state[second]));
    if (number == p->last) {
        p->final[pair] = state[pair];
        p->final[pair + CG_PAIRS] = state[pair + CG_PAIRS];
    }
#else
    ((cg_u64 *)p->out)[number * CG_PAIRS + pair] =
        (cg_u64)state[2 * pair + 1] << 32 | state[2 * pair];
#endif
}

CG_KERNEL(cg_mt19937_run, cg_run_plan, CG_THREADS)
{
    CG_SHARED cg_u32 ring[4][CG_MT_WORDS];
    const int thread = (int)cg_thread(), pair = thread - CG_TWISTERS;
    const int start = (int)cg_block() * p->stretch;
    const int end = start + p->stretch < p->last ? start + p->stretch : p->last;
    const cg_u32 *given = p->jumped ? p->jumped + cg_block() * CG_MT_WORDS : p->initial;

    for (int i = thread; i < CG_MT_WORDS; i += CG_THREADS)
        ring[start & 3][i] = given[i];
    CG_NO_UNROLL
    for (int number = start; number <= end; number++) {
        cg_barrier();
        if (pair < 0)
            cg_mt_twist(ring[number & 3], ring[(number + 1) & 3], thread);
        else if (pair < CG_PAIRS && (number > start || start == 0))
            cg_deliver(p, ring[(number + 3) & 3], ring[number & 3], number, pair);
    }
}
