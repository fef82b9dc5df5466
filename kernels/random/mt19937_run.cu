/* Stores the raw words of MT19937, from state 0 to state `last`. Block b is given state
 * b * stretch, and stores the `stretch` states after it: a jump leaves the unused bits of a state's
 * first word wrong. */
#include "kernels/random/mt19937.cuh"

enum { CG_THREADS = 256 };

typedef struct cg_run_plan {
    const cg_u32 *jumped; /* A state for each block, or NULL if there is one block. */
    cg_u32 *raw;
    const cg_u32 *initial; /* State 0 for that one, in pinned memory. */
    cg_i32 stretch, last;
} cg_run_plan;

CG_KERNEL(cg_mt19937_run, cg_run_plan, CG_THREADS)
{
    CG_SHARED cg_u32 even[CG_MT_WORDS], odd[CG_MT_WORDS];
    const int thread = (int)cg_thread(), start = (int)cg_block() * p->stretch;
    const cg_u32 *given = p->jumped ? p->jumped + cg_block() * CG_MT_WORDS : p->initial;
    cg_u32 *raw = p->raw + (cg_i64)start * CG_MT_WORDS;

    for (int i = thread; i < CG_MT_WORDS; i += CG_THREADS) {
        even[i] = given[i];
        if (start == 0)
            raw[i] = even[i];
    }
    CG_NO_UNROLL
    for (int left = p->stretch < p->last - start ? p->stretch : p->last - start; left > 0;
         left -= 2) {
        cg_barrier();
        cg_mt_twist(even, odd, raw += CG_MT_WORDS, thread);
        cg_barrier();
        if (left > 1)
            cg_mt_twist(odd, even, raw += CG_MT_WORDS, thread);
    }
}
