/* For rejection samplers: as many numbers as one element needs, from 64 random bits of its own.
 * The generator is SplitMix64, whose state is a counter. */
#ifndef CG_KERNELS_SCALAR_RANDOM_SEQUENCE_CUH
#define CG_KERNELS_SCALAR_RANDOM_SEQUENCE_CUH

/* Every sampler accepts over half of its proposals, so only a NaN or an infinity gets this far. */
#define CG_ATTEMPTS \
    CG_NO_UNROLL    \
    for (int attempt = 0; attempt < 128; attempt++)

CG_FN cg_u64
cg_next_bits(cg_u64 *state)
{
    cg_u64 bits = *state += 0x9e3779b97f4a7c15ull;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ull;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebull;
    return bits ^ bits >> 31;
}

/* Strictly between 0 and 1. */
CG_FN double
cg_next_uniform(cg_u64 *state)
{
    return (double)(cg_i64)(cg_next_bits(state) >> 11 | 1) * 0x1p-53;
}

#endif
