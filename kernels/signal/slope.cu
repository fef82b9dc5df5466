/* Walks left and right from each peak of a signal, while the samples stay on one side of a level.
 * A pyramid of the extremes of 32, 1024, ... samples lets a walk pass long stretches at once.
 * The plan is made in cgpuarray/scipy/signal/_peaks.py. */
#include "kernels/portable/portable.cuh"

#define CG_BLOCK 256
#define CG_FAN_BITS 5

/* `reach`, `levels`, `steps` and `lowest` have a row for the left and one for the right. */
typedef struct cg_params {
    const cg_f64 *x, *highs, *lows;
    const cg_i64 *peaks, *reach; /* The most samples to pass, the peak included. */
    const cg_f64 *levels;
    cg_i64 *steps;       /* The samples that were passed. */
    cg_f64 *lowest;      /* Among them. */
    cg_i64 count, above; /* It passes samples above the level, or else those at or below it. */
    cg_i64 floors, starts[12]; /* Where each floor of the pyramid lies in `highs` and `lows`. */
} cg_params;

CG_KERNEL(cg_walk_slopes, cg_params, CG_BLOCK)
{
    const cg_i64 own = (cg_i64)cg_block() * CG_BLOCK + cg_thread();

    if (own >= 2 * p->count)
        return;

    const bool left = own < p->count;
    const cg_i64 peak = p->peaks[left ? own : own - p->count], reach = p->reach[own];
    const cg_f64 level = p->levels[own];
    cg_f64 lowest = p->x[peak];
    cg_i64 steps = 0;

    for (int top = (int)p->floors; top >= 0 && steps < reach;) {
        const cg_i64 i = left ? peak - steps : peak + steps;
        cg_i64 size = 1;
        int floor = 0;

        for (; floor < top; floor++, size <<= CG_FAN_BITS)
            if (((i + left) & ((size << CG_FAN_BITS) - 1)) != 0 ||
                size << CG_FAN_BITS > reach - steps)
                break;
        const cg_i64 at = floor ? p->starts[floor - 1] + (i >> floor * CG_FAN_BITS) : i;
        const cg_f64 low = (floor ? p->lows : p->x)[at], high = (floor ? p->highs : p->x)[at];
        if (p->above ? low > level : high <= level) {
            lowest = low < lowest ? low : lowest;
            steps += size;
        } else {
            top = floor - 1;
        }
    }
    p->steps[own] = steps;
    p->lowest[own] = lowest;
}
