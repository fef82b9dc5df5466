/* NumPy's PCG64 at any position: O'Neill's congruential generator of 128 bits, with her XSL-RR
 * output. Word k of the stream is the output of the state after k steps, from k = 1.
 *
 * A step is s = A s + c, where A - 1 is four times an odd number. So k steps add
 * (A^k - 1) / 4 times a `slope`, and four times as much to the slope itself: a jump of any length
 * is one multiplication, by a number that depends on the length alone. */
#ifndef CG_KERNELS_SCALAR_RANDOM_PCG64_CUH
#define CG_KERNELS_SCALAR_RANDOM_PCG64_CUH

typedef struct cg_pcg_number {
    cg_u64 low, high;
} cg_pcg_number;

typedef struct cg_pcg {
    cg_pcg_number state, slope;
} cg_pcg;

typedef struct CG_ALIGNED(16) cg_pcg_length {
    cg_u64 low, high;
} cg_pcg_length;

/* (A^k - 1) / 4 for k = digit * 256^place, at [256 * place + digit]. setup.py computes them. */
#ifdef __CUDACC__
__device__
#endif
    static const cg_pcg_length cg_pcg_jumps[] = {
#include "kernels/random/pcg64_jumps.h"
};

CG_FN cg_pcg_number
cg_pcg_add(cg_pcg_number a, cg_u64 low, cg_u64 high)
{
    a.low += low;
    a.high += high + (a.low < low);
    return a;
}

CG_FN cg_pcg
cg_pcg_leap(cg_pcg from, cg_pcg_length by)
{
    const cg_u64 low = by.low * from.slope.low;
    const cg_u64 high =
        cg_mulhi_u64(by.low, from.slope.low) + by.low * from.slope.high + by.high * from.slope.low;

    from.state = cg_pcg_add(from.state, low, high);
    from.slope = cg_pcg_add(from.slope, low << 2, high << 2 | low >> 62);
    return from;
}

/* `steps` is below 2^40. */
CG_FN cg_pcg
cg_pcg_jump(cg_pcg from, cg_u64 steps)
{
    from = cg_pcg_leap(from, cg_pcg_jumps[steps & 255]);
    from = cg_pcg_leap(from, cg_pcg_jumps[256 + (steps >> 8 & 255)]);
    from = cg_pcg_leap(from, cg_pcg_jumps[512 + (steps >> 16 & 255)]);
    if (steps >> 24 != 0) {
        from = cg_pcg_leap(from, cg_pcg_jumps[768 + (steps >> 24 & 255)]);
        if (steps >> 32 != 0)
            from = cg_pcg_leap(from, cg_pcg_jumps[1024 + (steps >> 32 & 255)]);
    }
    return from;
}

CG_FN cg_u64
cg_pcg_output(cg_pcg at)
{
    const cg_u64 folded = at.state.high ^ at.state.low;
    const cg_u32 turn = (cg_u32)(at.state.high >> 58);

    return folded >> turn | folded << ((64 - turn) & 63);
}

CG_FN cg_u64
cg_random_pcg64_u64(cg_u64 position, cg_c128 state, cg_c128 slope)
{
    const cg_pcg start = {{cg_bits_of_f64(state.re), cg_bits_of_f64(state.im)},
                          {cg_bits_of_f64(slope.re), cg_bits_of_f64(slope.im)}};

    return cg_pcg_output(cg_pcg_jump(start, position));
}

/* The low half of a word comes first. */
CG_FN cg_u32
cg_random_pcg64_u32(cg_u64 position, cg_c128 state, cg_c128 slope)
{
    const cg_u64 word = cg_random_pcg64_u64(position >> 1, state, slope);

    return (cg_u32)(position & 1 ? word >> 32 : word);
}

#endif
