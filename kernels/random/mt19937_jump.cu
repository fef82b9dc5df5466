/* Jumps states of MT19937 ahead. With g = t^J modulo the recurrence's characteristic polynomial,
 * raw word J + i is the exclusive or of the words k + i for which g has the term t^k (Haramoto and
 * others, 2008). Each block takes one slice of 624 terms for one state. */
#include "kernels/random/mt19937.cuh"

enum { CG_SLICES = 32, CG_GROUPS = CG_MT_WORDS / 16, CG_THIRD = CG_MT_WORDS / 3, CG_THREADS = 256 };

typedef struct cg_params {
    const cg_u16 *terms; /* The bits of g. */
    cg_u32 *states;      /* The first `known` are read, and the others start as zeros. */
    cg_i64 known;
} cg_params;

#ifdef __CUDACC__
#define cg_atomic_xor(at, x) atomicXor(at, x)
#else
#define cg_atomic_xor(at, x) __atomic_fetch_xor(at, x, __ATOMIC_RELAXED)
#endif

CG_KERNEL(cg_mt19937_jump, cg_params, CG_THREADS)
{
    CG_SHARED cg_u32 words[2 * CG_MT_WORDS], terms[CG_GROUPS];
    const int thread = (int)cg_thread(), slice = (int)(cg_block() % CG_SLICES);
    cg_u32 *state = p->states + (cg_u64)(cg_block() / CG_SLICES) * CG_MT_WORDS;
    cg_u32 sums[3] = {0, 0, 0};

    /* The halves take turns, so that they end up with the slice's two states in order. */
    for (int i = thread; i < CG_MT_WORDS; i += CG_THREADS)
        words[slice % 2 * CG_MT_WORDS + i] = state[i];
    if (thread < CG_GROUPS)
        terms[thread] = p->terms[slice * CG_GROUPS + thread];
    cg_barrier();
    for (int left = slice; left >= 0; left--) {
        cg_mt_twist(words + left % 2 * CG_MT_WORDS, words + (1 - left % 2) * CG_MT_WORDS, 0,
                    thread);
        cg_barrier();
    }
    if (thread >= CG_THIRD)
        return;
    CG_NO_UNROLL
    for (int group = 0; group < CG_GROUPS; group++) {
        const cg_u32 bits = terms[group], *from = words + 16 * group + thread;

        CG_UNROLL
        for (int k = 0; k < 16; k++) {
            if (bits >> k & 1) {
                sums[0] ^= from[k];
                sums[1] ^= from[k + CG_THIRD];
                sums[2] ^= from[k + 2 * CG_THIRD];
            }
        }
    }
    CG_UNROLL
    for (int i = 0; i < 3; i++)
        cg_atomic_xor(&state[p->known * CG_MT_WORDS + thread + i * CG_THIRD], sums[i]);
}
