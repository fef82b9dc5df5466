/* Turns raw words of MT19937 into NumPy's floats, and reports the state that it ends in. */
#include "kernels/random/mt19937.cuh"

enum { CG_THREADS = 256, CG_DEPTH = 4 };

typedef struct cg_uniform_plan {
    const cg_u32 *raw;
    double *out;
    void *ticket;  /* Claimed, so that no earlier draw that was interrupted reports after this. */
    cg_u32 *state; /* In pinned memory. */
    cg_i64 offset; /* Where the first value goes. */
    cg_u32 first, count;
} cg_uniform_plan;

CG_KERNEL(cg_mt19937_uniform, cg_uniform_plan, CG_THREADS)
{
    const cg_u32 base = cg_block() * CG_THREADS * CG_DEPTH + cg_thread();
    cg_u32 words[CG_DEPTH][2];

    if (cg_block() == 0)
        cg_mt_report(p->raw, p->first + 2 * p->count, p->state);
    CG_UNROLL
    for (cg_u32 i = 0; i < CG_DEPTH; i++) {
        const cg_u32 index = base + i * CG_THREADS < p->count ? base + i * CG_THREADS : 0;

        words[i][0] = p->raw[p->first + 2 * index];
        words[i][1] = p->raw[p->first + 2 * index + 1];
    }
    CG_UNROLL
    for (cg_u32 i = 0; i < CG_DEPTH; i++)
        if (base + i * CG_THREADS < p->count)
            p->out[p->offset + base + i * CG_THREADS] =
                cg_mt_uniform(cg_mt_temper(words[i][0]), cg_mt_temper(words[i][1]));
}
