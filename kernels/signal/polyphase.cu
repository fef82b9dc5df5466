/* Upsamples, filters and downsamples along the middle axis of a dense (outer, length, inner) array
 * of cg_real, beyond which lie zeros. Result m is sample m * down + offset of the filtered signal.
 * A thread makes CG_RUN results of one phase, which share their taps.
 * The plan is made in cgpuarray/scipy/signal/_resampling.py. */
#include "kernels/filters/axis.cuh"
#include "kernels/portable/lanes.cuh"

#define CG_BLOCK 256
#define CG_RUN 4

typedef struct cg_params {
    const cg_real *x, *taps;
    cg_real *out;
    cg_i64 threads, length, results, tap_count, down, offset;
    cg_i64 advance;                        /* In the input, from one result of a run to the next. */
    cg_divisor up, inner, spacing, groups; /* A run's results lie `spacing` apart. */
} cg_params;

CG_KERNEL(cg_resample, cg_params, CG_BLOCK)
{
    cg_index line = (cg_index)cg_block() * CG_BLOCK + (cg_index)cg_thread();

    if (line >= (cg_index)p->threads)
        return;

    const cg_index inner = (cg_index)p->inner.length, spacing = (cg_index)p->spacing.length;
    const cg_index length = (cg_index)p->length, advance = (cg_index)p->advance;
    const cg_index column = cg_split(&line, &p->inner), within = cg_split(&line, &p->spacing);
    const cg_index first = cg_split(&line, &p->groups) * spacing * CG_RUN + within;
    if (first >= (cg_index)p->results)
        return;

    const cg_index up = (cg_index)p->up.length;
    cg_index newest = first * (cg_index)p->down + (cg_index)p->offset;
    const cg_index phase = cg_split(&newest, &p->up);
    cg_index count = (cg_index)p->tap_count - phase + up - 1;
    const cg_real *in = p->x + (line * length * inner + column), *taps = p->taps + phase;
    cg_real sums[CG_RUN] = {0};

    cg_split(&count, &p->up);
    if (newest + 1 >= count && newest + (CG_RUN - 1) * advance < length) {
        CG_UNROLL_BY(4)
        for (cg_index j = count - 1; j >= 0; j--)
            CG_EACH(k, CG_RUN)
                sums[k] += in[(newest + k * advance - j) * inner] * taps[j * up];
    } else {
        CG_EACH(k, CG_RUN) {
            const cg_index last = newest + k * advance;

            for (cg_index j = count - 1 < last ? count - 1 : last; j >= 0 && last - j < length; j--)
                sums[k] += in[(last - j) * inner] * taps[j * up];
        }
    }
    CG_EACH(k, CG_RUN)
        if (first + k * spacing < (cg_index)p->results)
            p->out[(line * (cg_index)p->results + first + k * spacing) * inner + column] = sums[k];
}
