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
#define CG_BATCH 8 /* Loads in flight. */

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

CG_FN cg_index
cg_clip(const cg_range *r, cg_index j)
{
    return j < r->low ? r->low : j > r->high ? r->high : j;
}

#if CG_GAP == 1

/* Goes outwards, until the way alone costs more than the best so far. */
CG_FN void
cg_search(const cg_range *r, cg_index i, cg_index *best, cg_f64 *least)
{
    const cg_index middle = cg_clip(r, i), away = middle < i ? i - middle : middle - i;
    const cg_index most = middle - r->low > r->high - middle ? middle - r->low : r->high - middle;

    *best = middle;
    *least = r->costs[middle * r->inner] + cg_square(r, away);
    CG_NO_UNROLL
    for (cg_index by = 1; by <= most && cg_square(r, away + by) <= *least; by += CG_BATCH / 2)
        CG_EACH(k, CG_BATCH) {
            const cg_index j = cg_clip(r, k % 2 ? middle + by + k / 2 : middle - by - k / 2);
            const cg_f64 cost = r->costs[j * r->inner] + cg_square(r, j - i);
            const bool wins = k % 2 ? cost < *least : cost <= *least;

            *best = wins ? j : *best;
            *least = wins ? cost : *least;
        }
}

#else

/* The two ends bound what any position must pay, which rules out most candidates at a glance. */
CG_FN void
cg_search(const cg_range *r, cg_index i, cg_index *best, cg_f64 *least)
{
    const cg_f64 first = r->costs[r->low * r->inner], last = r->costs[r->high * r->inner];
    const cg_f64 to_first = r->low - i, to_last = r->high - i;
    cg_f64 bound = 0;

    CG_EACH(q, CG_GAP) {
        const cg_f64 other = last + cg_square(r, to_last - q);

        best[q] = r->low;
        least[q] = first + cg_square(r, to_first - q);
        bound = CG_BUILTIN(fmax)(bound, other < least[q] ? other : least[q]);
    }
    CG_NO_UNROLL
    for (cg_index start = r->low + 1; start <= r->high; start += CG_BATCH) {
        cg_u32 worthy = 0;

        CG_EACH(k, CG_BATCH)
            worthy |= (cg_u32)((r->costs[cg_clip(r, start + k) * r->inner] <= bound) &
                               (start + k <= r->high))
                      << (31 - k);
        CG_NO_UNROLL
        for (; worthy != 0; worthy ^= 0x80000000u >> cg_clz_u32(worthy)) {
            const cg_index j = start + cg_clz_u32(worthy);
            const cg_f64 own = r->costs[j * r->inner], steps = j - i;

            CG_EACH(q, CG_GAP) {
                const cg_f64 cost = own + cg_square(r, steps - q);

                best[q] = cost < least[q] ? j : best[q];
                least[q] = cost < least[q] ? cost : least[q];
            }
        }
    }
}

#endif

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
