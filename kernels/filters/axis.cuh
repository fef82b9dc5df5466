/* Positions along an axis, and what lies beyond its ends. The host defines cg_index, and CG_FAR as
 * 1 if a position can lie so far outside that one reflection or wrap does not bring it in. */
#include "kernels/portable/portable.cuh"

typedef struct cg_divisor {
    cg_i64 length;
    cg_u64 reciprocal; /* 2**63 / length, rounded up. */
} cg_divisor;

/* Takes the last digit off a number that is not negative, and returns that digit. */
CG_FN cg_index
cg_split(cg_index *number, const cg_divisor *base)
{
    const cg_index whole = *number;

    *number = sizeof whole == 4 ? (cg_index)cg_mulhi_u64(2 * (cg_u32)whole, base->reciprocal)
                                : whole / (cg_index)base->length;
    return whole - *number * (cg_index)base->length;
}

/* A position i that is negative stands for below + slope * i, and one past the end for
 * above + slope * i. `period` is that of the extended axis, or 0. */
typedef struct cg_border {
    cg_i64 length, slope, below, above, period;
} cg_border;

/* The position inside that `i` stands for, or -1 if that is the constant. */
CG_FN cg_index
cg_inside(cg_index i, const cg_border *border)
{
#if CG_FAR
    if (border->period != 0)
        i %= (cg_index)border->period;
    if (border->period != 0 && i < 0)
        i += (cg_index)border->period;
#endif
    /* Unsigned, since `above` may be twice the length. */
    const cg_u64 start = i < 0 ? border->below : border->above;
    const cg_index outside = (cg_index)(start + (cg_u64)border->slope * (cg_u64)i);

    return i < 0 || i >= (cg_index)border->length ? outside : i;
}
