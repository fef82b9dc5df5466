/* One axis of a Euclidean distance transform. Along the middle axis of a dense (outer, length,
 * inner) array, each position i finds the first j that minimizes cost[j] + (spacing * (i - j))**2.
 *
 * That j never falls as i rises. So each launch fills in the multiples of `step`, and searches only
 * between the answers at the multiples of `known`, which an earlier launch gave. The plan is made
 * in cgpuarray/scipy/ndimage/_distance.py. */
#include "kernels/filters/axis.cuh"
#include "kernels/scalar/common.cuh"

#define CG_BLOCK 256
#define CG_FEW 8 /* Candidates that take less time to try than to rule out. */

typedef struct cg_params {
    const cg_f64 *costs; /* Infinite where there is no feature. */
    cg_index *nearest;
    cg_f64 *least;
    cg_i64 threads, length, step, known; /* Powers of two; `known` is 0 at first. */
    cg_divisor inner, places;
    cg_f64 spacing;
} cg_params;

CG_FN cg_f64
cg_cost(const cg_params *p, const cg_f64 *line, cg_index i, cg_index j)
{
    const cg_f64 apart = (cg_f64)(j - i) * p->spacing;

    return line[j * (cg_index)p->inner.length] + apart * apart;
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
    const cg_f64 *line = p->costs + start;
    cg_index low = 0, high = length - 1, *nearest = p->nearest + start;

    if (known != 0) {
        if (i == before)
            return;
        low = nearest[before * inner];
        if (length - before > known)
            high = nearest[(before + known) * inner];
    }

    /* Rounding can put two answers that nearly tie out of order. */
    if (high < low) {
        const cg_index first = high;

        high = low;
        low = first;
    }
    cg_f64 least;
    if (high - low > CG_FEW) {
        /* Nothing further away than the best of three guesses can win. */
        least = CG_BUILTIN(fmin)(cg_cost(p, line, i, low), cg_cost(p, line, i, high));
        least = CG_BUILTIN(fmin)(least, line[i * inner]);
        const cg_f64 reach = CG_BUILTIN(sqrt)(least) / CG_BUILTIN(fabs)(p->spacing) + 1;
        low = i - reach > low ? i - (cg_index)reach : low;
        high = i + reach < high ? i + (cg_index)reach : high;
    }

    cg_index best = low;
    least = cg_cost(p, line, i, low);
    CG_UNROLL_BY(4)
    for (cg_index j = low + 1; j <= high; j++) {
        const cg_f64 cost = cg_cost(p, line, i, j);

        best = cost < least ? j : best;
        least = cost < least ? cost : least;
    }
    nearest[i * inner] = best;
    p->least[start + i * inner] = least;
}
