/* A filter along the middle axis of a dense (outer, length, inner) array. A thread makes a run of
 * CG_RUN results, so that each element that it loads serves several.
 *
 * The plan is made in cgpuarray/scipy/ndimage/_line_kernel.py, which defines:
 *   CG_JOB          one of the jobs below
 *   CG_SYMMETRY     of the weights: 1, -1, 0 for none, or 2 if the kernel is to find out
 *   CG_POLES        how many a spline has
 *   CG_ROOM         the elements of a tile in shared memory, or 0 to read memory directly, which
 *                   suits a long inner axis
 *   CG_CHANNELS     with a tile, the length of the inner axis */
#include "kernels/filters/axis.cuh"
#include "kernels/filters/element.cuh"

#define CG_WEIGH 0
#define CG_MEAN 1
#define CG_LEAST 2
#define CG_GREATEST 3
#define CG_SPLINE 4

#define CG_BLOCK 256
#define CG_RUN 9   /* Odd, so that the runs of a warp start in different banks. */
#define CG_BATCH 4 /* Loads in flight. A thread may read this far past its windows. */

typedef struct cg_params {
    const cg_in *x;
    const cg_f64 *weights;
    cg_out *out;
    cg_border border;
    cg_i64 taps, lead; /* The window of result i starts at i - lead. */
    cg_i64 results;    /* For each line. */
    cg_i64 lines;      /* In all. With a tile, the channels of a row count as one line. */
    cg_divisor inner;
    /* A block takes `runs` runs from each of `width` lines, and `tiles` blocks lie side by side:
     * along the lines if there is a tile, and else across them. */
    cg_divisor width, runs, tiles;
    cg_divisor loaded, stored; /* The elements of one row of a tile. */
    cg_u64 constant;
    cg_f64 poles[2], gains[2];
} cg_params;

/* Where a thread finds element k of its windows. */
typedef struct cg_reader {
    const cg_params *p;
#if CG_ROOM
    const cg_work *first;
#else
    const cg_in *line;
    cg_index start;
    bool at_border;
#endif
} cg_reader;

CG_FN cg_work
cg_get(const cg_reader *r, int k)
{
#if CG_ROOM
    return r->first[k * CG_CHANNELS];
#else
    const cg_index step = (cg_index)r->p->inner.length;

    if (!r->at_border)
        return cg_widen(r->line[(r->start + k) * step]);
    const cg_index i = cg_inside(r->start + k, &r->p->border);
    const cg_work x = cg_widen(r->line[(i < 0 ? 0 : i) * step]);
    return i < 0 ? cg_unpack(r->p->constant) : x;
#endif
}

#if CG_JOB == CG_WEIGH

CG_FN int
cg_find_symmetry(const cg_f64 *weights, int taps)
{
    bool even = taps % 2, odd = even;

    CG_NO_UNROLL
    for (int k = 0; (even || odd) && k < taps / 2; k++) {
        even &= !(CG_BUILTIN(fabs)(weights[k] - weights[taps - 1 - k]) > 0x1p-52);
        odd &= !(CG_BUILTIN(fabs)(weights[k] + weights[taps - 1 - k]) > 0x1p-52);
    }
    return even ? 1 : -(int)odd;
}

/* The terms are added in SciPy's order, since a sum that is truncated to an integer shows its last
 * bit. Pairing them also keeps the slope of a constant at exactly zero. */
CG_FN void
cg_weigh(const cg_reader *r, int symmetry, cg_work *sums)
{
    const cg_f64 *weights = r->p->weights;
    const int last = (int)r->p->taps - 1, count = symmetry ? last / 2 : last;
    cg_work left[CG_RUN - 1 + CG_BATCH], right[CG_RUN - 1 + CG_BATCH];

    CG_EACH(i, CG_RUN)
        sums[i] = cg_get(r, count + i) * weights[count];
    CG_EACH(i, CG_RUN - 1) {
        left[i] = cg_get(r, i);
        right[i] = symmetry ? cg_get(r, last + CG_RUN - 1 - i) : 0;
    }
    CG_NO_UNROLL
    for (int first = 0; first < count; first += CG_BATCH) {
        CG_EACH(k, CG_BATCH) {
            left[CG_RUN - 1 + k] = cg_get(r, first + k + CG_RUN - 1);
            right[CG_RUN - 1 + k] = symmetry ? cg_get(r, last - first - k) : 0;
        }
        CG_EACH(k, CG_BATCH) {
            if (first + k >= count)
                break;
            const cg_f64 weight = weights[first + k];
            CG_EACH(i, CG_RUN) {
                const cg_work x = left[k + i], y = right[k + CG_RUN - 1 - i];
                sums[i] += (symmetry > 0 ? x + y : symmetry < 0 ? x - y : x) * weight;
            }
        }
        CG_EACH(i, CG_RUN - 1) {
            left[i] = left[i + CG_BATCH];
            right[i] = right[i + CG_BATCH];
        }
    }
}

CG_FN void
cg_make_run(const cg_reader *r, cg_work *results)
{
    cg_weigh(r, CG_SYMMETRY == 2 ? cg_find_symmetry(r->p->weights, (int)r->p->taps) : CG_SYMMETRY,
             results);
}

#elif CG_JOB == CG_SPLINE

/* The inverse of a B-spline is a sum of two-sided exponentials, each the sum of a recursion from
 * the left and one from the right. Both start so far out that their start no longer shows. */
CG_FN void
cg_make_run(const cg_reader *r, cg_work *results)
{
    const int lead = (int)r->p->lead;
    cg_work left[CG_POLES], right[CG_POLES], x[CG_RUN];

    CG_EACH(q, CG_POLES)
        left[q] = right[q] = 0;
    CG_UNROLL_BY(CG_BATCH)
    for (int k = 0; k < lead; k++) {
        const cg_work a = cg_get(r, k), b = cg_get(r, 2 * lead + CG_RUN - 1 - k);

        CG_EACH(q, CG_POLES) {
            left[q] = (left[q] + a) * r->p->poles[q];
            right[q] = (right[q] + b) * r->p->poles[q];
        }
    }
    CG_EACH(i, CG_RUN) {
        x[i] = cg_get(r, lead + i);
        results[i] = 0;
    }
    CG_EACH(q, CG_POLES)
        CG_EACH(i, CG_RUN) {
            left[q] += x[i];
            results[i] += left[q] * r->p->gains[q];
            left[q] *= r->p->poles[q];
            results[CG_RUN - 1 - i] += right[q] * r->p->gains[q];
            right[q] = (right[q] + x[CG_RUN - 1 - i]) * r->p->poles[q];
        }
}

#else

CG_FN cg_work
cg_combine(cg_work a, cg_work b)
{
    return CG_JOB == CG_MEAN ? a + b : CG_JOB == CG_LEAST ? cg_least(a, b) : cg_greatest(a, b);
}

CG_FN void
cg_combine_short(const cg_reader *r, int taps, cg_work *results)
{
    cg_work x[2 * CG_RUN - 2];

    CG_EACH(k, 2 * CG_RUN - 2)
        x[k] = k < taps + CG_RUN - 1 ? cg_get(r, k) : 0;
    CG_EACH(i, CG_RUN)
        results[i] = x[i];
    CG_EACH(k, CG_RUN - 2)
        if (k + 1 < taps)
            CG_EACH(i, CG_RUN)
                results[i] = cg_combine(results[i], x[i + k + 1]);
}

/* The windows of a run share their middle. Each adds the end of what lies before that, and the
 * start of what follows; so nothing is ever subtracted. */
CG_FN void
cg_combine_long(const cg_reader *r, int taps, cg_work *results)
{
    cg_work total = cg_get(r, CG_RUN - 1);

    CG_UNROLL_BY(2 * CG_BATCH)
    for (int k = CG_RUN; k < taps; k++)
        total = cg_combine(total, cg_get(r, k));
    results[CG_RUN - 1] = total;
    CG_EACH(k, CG_RUN - 1)
        results[CG_RUN - 2 - k] = cg_combine(results[CG_RUN - 1 - k], cg_get(r, CG_RUN - 2 - k));
    CG_EACH(k, CG_RUN - 1) {
        total = k == 0 ? cg_get(r, taps) : cg_combine(total, cg_get(r, taps + k));
        results[k + 1] = cg_combine(results[k + 1], total);
    }
}

CG_FN void
cg_make_run(const cg_reader *r, cg_work *results)
{
    const int taps = (int)r->p->taps;

    if (taps < CG_RUN)
        cg_combine_short(r, taps, results);
    else
        cg_combine_long(r, taps, results);
    if (CG_JOB == CG_MEAN)
        CG_EACH(i, CG_RUN)
            results[i] /= (cg_work)taps;
}

#endif

#if CG_ROOM

CG_FN void
cg_load_tile(const cg_params *p, const cg_in *in, cg_index start, int count, cg_work *tile)
{
    enum { TOGETHER = 5 };

    CG_NO_UNROLL
    for (int first = (int)cg_thread(); first < count; first += TOGETHER * CG_BLOCK) {
        cg_index at[TOGETHER];
        cg_in x[TOGETHER];

        CG_EACH(k, TOGETHER) {
            cg_index row = first + k * CG_BLOCK < count ? first + k * CG_BLOCK : first;
            const cg_u32 place = (cg_u32)cg_split(&row, &p->loaded);
            const cg_index i = cg_inside(start + (cg_index)(place / CG_CHANNELS), &p->border);

            at[k] = i < 0 ? -1
                          : (row * (cg_index)p->border.length + i) * CG_CHANNELS +
                                (cg_index)(place % CG_CHANNELS);
            x[k] = in[at[k] < 0 ? 0 : at[k]];
        }
        CG_EACH(k, TOGETHER)
            if (first + k * CG_BLOCK < count)
                tile[first + k * CG_BLOCK] = at[k] < 0 ? cg_unpack(p->constant) : cg_widen(x[k]);
    }
}

CG_KERNEL(cg_filter_line, cg_params, CG_BLOCK)
{
    CG_SHARED cg_work room[CG_ROOM + 2 * CG_BATCH * CG_CHANNELS];
    cg_work *tile = room + CG_BATCH * CG_CHANNELS, results[CG_RUN];
    cg_index line = (cg_index)cg_block(), row = (cg_index)(cg_thread() / CG_CHANNELS);
    const cg_index first = cg_split(&line, &p->tiles) * (cg_index)p->runs.length * CG_RUN;
    const int own =
        (int)cg_split(&row, &p->runs) * CG_RUN * CG_CHANNELS + cg_thread() % CG_CHANNELS;

    line *= (cg_index)p->width.length;
    const cg_index left = (cg_index)p->lines - line;
    const int rows = (int)(left < p->width.length ? left : p->width.length);
    cg_load_tile(p, p->x + line * p->border.length * CG_CHANNELS, first - (cg_index)p->lead,
                 rows * (int)p->loaded.length, tile);
    cg_barrier();
    const cg_reader reader = {p, tile + row * (int)p->loaded.length + own};
    if (row < rows)
        cg_make_run(&reader, results);
    cg_barrier();
    if (row < rows)
        CG_EACH(i, CG_RUN)
            tile[row * (int)p->stored.length + own + i * CG_CHANNELS] = results[i];
    cg_barrier();

    cg_out *out = p->out + (line * p->results + first) * CG_CHANNELS;
    const cg_index pitch = (cg_index)p->results * CG_CHANNELS;
    CG_EACH(i, CG_RUN) {
        const int k = (int)cg_thread() + i * CG_BLOCK;
        row = k;
        const cg_index place = cg_split(&row, &p->stored);

        if (row < rows && place < pitch - first * CG_CHANNELS)
            out[row * pitch + place] = cg_narrow(tile[k]);
    }
}

#else

CG_KERNEL(cg_filter_line, cg_params, CG_BLOCK)
{
    cg_index stripe = (cg_index)cg_block(), run = (cg_index)cg_thread();
    cg_index line = cg_split(&stripe, &p->tiles) * (cg_index)p->width.length;
    cg_work results[CG_RUN];

    line += cg_split(&run, &p->width);
    const cg_index first = (stripe * (cg_index)p->runs.length + run) * CG_RUN;
    if (line >= (cg_index)p->lines || first >= (cg_index)p->results)
        return;

    const cg_index inner = (cg_index)p->inner.length, column = cg_split(&line, &p->inner);
    const cg_index length = (cg_index)p->border.length, start = first - (cg_index)p->lead;
    const cg_in *in = p->x + (line * length * inner + column);
    cg_out *out = p->out + ((line * (cg_index)p->results + first) * inner + column);
    if (start >= CG_BATCH && start + (cg_index)p->taps + CG_RUN + CG_BATCH <= length) {
        const cg_reader reader = {p, in, start, false};
        cg_make_run(&reader, results);
    } else {
        const cg_reader reader = {p, in, start, true};
        cg_make_run(&reader, results);
    }
    CG_EACH(i, CG_RUN)
        if (first + i < (cg_index)p->results)
            out[i * inner] = cg_narrow(results[i]);
}

#endif
