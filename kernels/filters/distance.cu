/* One axis of a Euclidean distance transform. Along the middle axis of a dense (outer, length,
 * inner) array, each position i finds the first j that minimizes cost[j] + (spacing * (i - j))**2.
 *
 * That j never falls as i rises. So each launch fills in the multiples of `step`, and searches only
 * between the answers at the multiples of `known`, which an earlier launch gave. The plan is made
 * in cgpuarray/scipy/ndimage/_distance.py, which defines CG_GAP: 1 if a thread takes one position,
 * or for the last launch `known`, and then it takes all from one answer to the next. */
#include "kernels/filters/axis.cuh"
#include "kernels/portable/atomic.cuh"
#include "kernels/portable/lanes.cuh"
#include "kernels/scalar/common.cuh"

#define CG_BLOCK 256
#define CG_BATCH 32 /* Loads in flight. */

typedef struct cg_params {
    const cg_f64 *costs; /* Infinite where there is no feature. */
    cg_index *nearest;
    cg_f64 *least;
    cg_i64 threads, length, step, known; /* Powers of two; `known` is 0 at first. */
    cg_divisor inner, places;
    cg_f64 spacing;
} cg_params;

/* Candidates for one line, from `low` to `high`. */
typedef struct cg_range {
    const cg_f64 *costs;
    cg_index inner, low, high;
    cg_f64 spacing;
} cg_range;

CG_FN cg_f64
cg_square(const cg_range *r, cg_f64 steps)
{
    return (steps * r->spacing) * (steps * r->spacing);
}

/* Offers the candidate j to the positions from i on. */
CG_FN void
cg_offer(const cg_range *r, cg_index j, cg_index i, cg_index *best, cg_f64 *least)
{
    const cg_f64 own = r->costs[j * r->inner], steps = j - i;

    CG_EACH(q, CG_GAP) {
        const cg_f64 cost = own + cg_square(r, steps - q);
        const bool wins = (cost < least[q]) | ((cost == least[q]) & (j < best[q]));

        best[q] = wins ? j : best[q];
        least[q] = wins ? cost : least[q];
    }
}

/* Offers up to CG_BATCH candidates, from `first` to `last`. The upper half of its cost rules out
 * nearly every one. False if the way alone does, and so for all that lie further out. */
CG_FN bool
cg_offer_batch(const cg_range *r, cg_index first, cg_index last, cg_index i, cg_index *best,
               cg_f64 *least)
{
    const cg_index beyond = first - i - (CG_GAP - 1);
    const cg_index away = last < i ? i - last : beyond > 0 ? beyond : 0;
    cg_f64 bound = least[0];

    CG_EACH(q, CG_GAP)
        bound = least[q] > bound ? least[q] : bound;
    /* With room for rounding, and none for infinity. */
    bound = CG_BUILTIN(fmin)(bound * (1 + 0x1p-40) - cg_square(r, away), 0x1.fffffp1023);
    if (first > last || bound < 0)
        return false;

    const cg_u32 *upper = (const cg_u32 *)(r->costs + first * r->inner) + 1;
    const cg_u32 most = (cg_u32)(cg_bits_of_f64(bound) >> 32);
    const int count = (int)(last - first) + 1;
    cg_u32 found[CG_BATCH], lowest = ~0u, worthy = 0;

    CG_EACH(k, CG_BATCH) {
        found[k] = k < count ? *upper : ~0u;
        upper += 2 * (cg_i64)r->inner;
    }
    /* This exit also keeps the compiler from waiting for each load in turn, to save registers. */
    CG_EACH(k, CG_BATCH)
        lowest = found[k] < lowest ? found[k] : lowest;
    if (lowest > most)
        return true;
    CG_EACH(k, CG_BATCH)
        worthy |= found[k] <= most ? 0x80000000u >> k : 0;
    CG_NO_UNROLL
    for (; worthy != 0; worthy ^= 0x80000000u >> cg_clz_u32(worthy))
        cg_offer(r, first + cg_clz_u32(worthy), i, best, least);
    return true;
}

/* Starts from three guesses, and goes outwards to the left and to the right in turn. */
CG_FN void
cg_search(const cg_range *r, cg_index i, cg_index *best, cg_f64 *least)
{
    const cg_index middle = i < r->low ? r->low : i > r->high ? r->high : i;
    cg_index left = middle - 1, right = middle + 1;
    bool goes_left = true, goes_right = true;

    CG_EACH(q, CG_GAP) {
        best[q] = r->low;
        least[q] = r->costs[r->low * r->inner] + cg_square(r, (cg_f64)(r->low - i) - q);
    }
    cg_offer(r, middle, i, best, least);
    cg_offer(r, r->high, i, best, least);
    CG_NO_UNROLL
    while (goes_left || goes_right) {
        const cg_index first = left - r->low > CG_BATCH ? left - CG_BATCH + 1 : r->low + 1;
        const cg_index last = r->high - right > CG_BATCH ? right + CG_BATCH - 1 : r->high - 1;

        goes_left = goes_left && cg_offer_batch(r, first, left, i, best, least);
        goes_right = goes_right && cg_offer_batch(r, right, last, i, best, least);
        left = first - 1;
        right = last + 1;
    }
}

CG_KERNEL(cg_distance, cg_params, CG_BLOCK)
{
    cg_index rest = (cg_index)cg_block() * CG_BLOCK + (cg_index)cg_thread();

    if (rest >= (cg_index)p->threads)
        return;

    const cg_index length = (cg_index)p->length, inner = (cg_index)p->inner.length;
    const cg_index column = cg_split(&rest, &p->inner), known = (cg_index)p->known;
    const cg_index i = cg_split(&rest, &p->places) * (cg_index)p->step, before = i & -known;
    const cg_index start = rest * length * inner + column;
    cg_range range = {p->costs + start, inner, 0, length - 1, p->spacing};
    cg_index *nearest = p->nearest + start, best[CG_GAP];
    cg_f64 least[CG_GAP];

    if (known != 0) {
        if (CG_GAP == 1 && i == before)
            return;
        const cg_index a = nearest[before * inner];
        const cg_index b = length - before > known ? nearest[(before + known) * inner] : length - 1;

        /* Rounding can put two answers that nearly tie out of order. */
        range.low = a < b ? a : b;
        range.high = a < b ? b : a;
    }
    cg_search(&range, i, best, least);
    CG_EACH(q, CG_GAP)
        if ((CG_GAP == 1 || q > 0) && q < length - i) {
            nearest[(i + q) * inner] = best[q];
            p->least[start + (i + q) * inner] = least[q];
        }
}
