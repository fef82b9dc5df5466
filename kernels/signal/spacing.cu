/* Thins out peaks that lie too close. One is kept once every higher one near it has been dropped,
 * and then drops all that are near it. Of equal peaks, the later counts as higher. Whatever the
 * timing of the threads, launches lead to what going from the highest to the lowest gives.
 * The plan is made in cgpuarray/scipy/signal/_peaks.py. */
#include "kernels/portable/portable.cuh"

enum { CG_OPEN, CG_KEPT, CG_DROPPED };

typedef struct cg_params {
    const cg_i64 *peaks;
    const cg_f64 *heights;
    const cg_i64 *chosen; /* Which peaks to look at. */
    cg_u8 *states;
    cg_i64 count, chosen_count, distance, workers;
} cg_params;

CG_FN bool
cg_is_near(const cg_params *p, cg_i64 i, cg_i64 j)
{
    return j >= 0 && j < p->count && p->peaks[j] - p->peaks[i] < p->distance &&
           p->peaks[i] - p->peaks[j] < p->distance;
}

CG_FN void
cg_decide(const cg_params *p, cg_i64 i)
{
    for (cg_i64 apart = 1;; apart++) {
        const cg_i64 a = i - apart, b = i + apart;
        const bool before = cg_is_near(p, i, a), after = cg_is_near(p, i, b);

        if ((before && p->heights[a] > p->heights[i] && p->states[a] != CG_DROPPED) ||
            (after && p->heights[b] >= p->heights[i] && p->states[b] != CG_DROPPED))
            return;
        if (!before && !after)
            break;
    }
    p->states[i] = CG_KEPT;
    for (int way = -1; way <= 1; way += 2)
        for (cg_i64 j = i + way; cg_is_near(p, i, j); j += way)
            p->states[j] = CG_DROPPED;
}

CG_KERNEL(cg_space_peaks, cg_params, 256)
{
    const cg_i64 own = (cg_i64)cg_block() * cg_threads() + cg_thread();

    for (cg_i64 k = own; own < p->workers && k < p->chosen_count; k += p->workers)
        if (p->states[p->chosen[k]] == CG_OPEN)
            cg_decide(p, p->chosen[k]);
}
