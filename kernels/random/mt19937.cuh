/* Matsumoto and Nishimura's Mersenne Twister. Its *raw* words follow a linear recurrence, and a
 * state is 624 of them in a row. Tempering turns a raw word into an output. */
#ifndef CG_KERNELS_RANDOM_MT19937_CUH
#define CG_KERNELS_RANDOM_MT19937_CUH

#include "kernels/portable/atomic.cuh"
#include "kernels/scalar/common.cuh"

enum { CG_MT_WORDS = 624, CG_MT_MIDDLE = 397, CG_MT_LAG = CG_MT_WORDS - CG_MT_MIDDLE };

CG_FN cg_u32
cg_mt_mix(cg_u32 word, cg_u32 following)
{
    return ((word & 0x80000000u) | (following & 0x7fffffffu)) >> 1 ^
           (following & 1 ? 0x9908b0dfu : 0);
}

/* Computes the next state, also into `copy` unless that is NULL. A new word depends on the one
 * CG_MT_LAG before it, so a thread makes such a chain by itself, with no barrier in between. */
CG_FN void
cg_mt_twist(const cg_u32 *old, cg_u32 *next, cg_u32 *copy, int thread)
{
    if (thread >= CG_MT_LAG)
        return;

    const int second = thread + CG_MT_LAG, third = second + CG_MT_LAG;
    const bool has_third = third < CG_MT_WORDS;
    const cg_u32 new_first = old[CG_MT_MIDDLE] ^ cg_mt_mix(old[0], old[1]);
    const cg_u32 following = third + 1 < CG_MT_WORDS ? old[third + 1] : new_first;
    const cg_u32 a = old[thread + CG_MT_MIDDLE] ^ cg_mt_mix(old[thread], old[thread + 1]);
    const cg_u32 b = a ^ cg_mt_mix(old[second], old[second + 1]);
    const cg_u32 c = b ^ cg_mt_mix(old[has_third ? third : 0], following);

    next[thread] = a;
    next[second] = b;
    if (has_third)
        next[third] = c;
    if (copy) {
        copy[thread] = a;
        copy[second] = b;
        if (has_third)
            copy[third] = c;
    }
}

/* Copies the state that NumPy is in once it has read up to the raw word `end`. It twists only when
 * it needs a word, so that state holds the last one read. A whole block calls this. */
CG_FN void
cg_mt_report(const cg_u32 *raw, cg_u32 end, cg_u32 *state)
{
    raw += (end ? end - 1 : 0) / CG_MT_WORDS * CG_MT_WORDS;
    for (cg_u32 i = cg_thread(); i < CG_MT_WORDS; i += cg_threads())
        state[i] = raw[i];
}

CG_FN cg_u32
cg_mt_temper(cg_u32 word)
{
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680u;
    word ^= word << 15 & 0xefc60000u;
    return word ^ word >> 18;
}

/* NumPy's float in [0, 1) from two outputs. */
CG_FN double
cg_mt_uniform(cg_u32 first, cg_u32 second)
{
    return (double)(cg_i64)((cg_u64)(first >> 5) << 26 | second >> 6) * 0x1p-53;
}

#endif
