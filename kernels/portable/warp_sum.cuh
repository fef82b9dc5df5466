/* A sum across a warp. The includer defines CG_SUMMAND, a type of whole words, and CG_PLUS. */
#ifndef CG_KERNELS_PORTABLE_WARP_SUM_CUH
#define CG_KERNELS_PORTABLE_WARP_SUM_CUH

#include "kernels/portable/lanes.cuh"

/* Every thread of the warp calls it, and gets the same bits. */
CG_FN CG_SUMMAND
cg_warp_sum(CG_SUMMAND sum)
{
    CG_EACH(step, 5) {
        union {
            CG_SUMMAND number;
            cg_u32 words[sizeof(CG_SUMMAND) / 4];
        } other = {sum};

        CG_EACH(word, (int)sizeof(CG_SUMMAND) / 4)
            other.words[word] = cg_shuffle(other.words[word], cg_thread() % CG_WARP ^ 1 << step);
        sum = CG_PLUS(sum, other.number);
    }
    return sum;
}

#endif
