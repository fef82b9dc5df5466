/* From the level of a quantile to ranks, with NumPy's arithmetic step for step. */
#ifndef CG_KERNELS_SORT_LEVEL_CUH
#define CG_KERNELS_SORT_LEVEL_CUH

#include "kernels/sort/key.cuh"

/* To the precision in which the level was given. */
CG_FN double
cg_rounded(const cg_quantile_plan *p, double x)
{
    return p->is_single ? (double)(float)x : x;
}

CG_FN double
cg_level_at(const cg_quantile_plan *p, cg_i64 index)
{
    const double level = p->levels ? p->levels[index] : p->level;

    return level >= 0 && level <= 1 ? level : 0; /* A check before this reports the others. */
}

/* The rank, with a fraction, before any rounding to a neighbour. */
CG_FN double
cg_position(const cg_quantile_plan *p, double level, cg_i64 count)
{
    const double scaled = cg_rounded(p, cg_rounded(p, (double)count) * level);

    if (p->method == CG_QUANTILE_PLOTTING) {
        const double slope = cg_rounded(p, level * cg_rounded(p, 1 - p->alpha - p->beta));
        const double offset = cg_rounded(p, cg_rounded(p, p->alpha) + slope);

        return cg_rounded(p, cg_rounded(p, scaled + offset) - 1);
    }
    if (p->method == CG_QUANTILE_AVERAGED || p->method == CG_QUANTILE_INVERTED)
        return cg_rounded(p, scaled - 1);
    if (p->method == CG_QUANTILE_CLOSEST)
        return cg_rounded(p, cg_rounded(p, scaled - 1) - 0.5);
    return cg_rounded(p, cg_rounded(p, (double)(count - 1)) * level);
}

/* Sets the two ranks between which a quantile of a row lies, and stores how far between them: as a
 * fraction from the lower one if that is nearer, and otherwise a negative one from the higher. If
 * the quantile is NaN, both ranks are the last. */
CG_FN void
cg_place_level(const cg_quantile_plan *p, cg_i64 index, cg_i64 row, cg_i64 nans, cg_i64 *ranks)
{
    const cg_i64 count = p->length - nans;
    const double position = cg_position(p, cg_level_at(p, index), count);
    const cg_i64 truncated = (cg_i64)position, below = truncated - ((double)truncated > position);
    double fraction = cg_rounded(p, position - (double)below);
    const bool whole = fraction == 0, odd = below & 1;
    bool up = false;

    if (p->method == CG_QUANTILE_MIDPOINT)
        fraction = whole ? 0 : 0.5;
    else if (p->method == CG_QUANTILE_AVERAGED)
        fraction = whole ? 0.5 : 1;
    else if (p->method == CG_QUANTILE_HIGHER || p->method == CG_QUANTILE_INVERTED)
        up = !whole;
    else if (p->method == CG_QUANTILE_NEAREST)
        up = fraction > 0.5 || (fraction == 0.5 && odd);
    else if (p->method == CG_QUANTILE_CLOSEST)
        up = !(whole && odd);

    ranks[0] = below + up;
    ranks[1] = p->high ? below + 1 : ranks[0];
    for (int i = 0; i < 2; i++) {
        ranks[i] = ranks[i] < 0 ? 0 : ranks[i] < count ? ranks[i] : count - 1;
        if (nans > 0 && (count == 0 || !p->skips_nans))
            ranks[i] = p->length - 1;
    }
    if (p->high)
        p->fractions[index * p->rows + row] = fraction < 0.5 ? fraction : -(1 - fraction);
}

#endif
