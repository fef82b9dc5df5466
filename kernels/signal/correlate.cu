/* A block holds a stretch of the signal and a batch of taps in shared memory. Each thread keeps a
 * window of the stretch in registers, so that one load serves CG_CORRELATE_DEPTH products.
 * CG_TERM is the type of the elements, and CG_TERM_KIND NumPy's letter for it. */
#include "kernels/portable/portable.cuh"
#include "kernels/signal/correlate.h"

#if defined(__CUDACC__) && CG_TERM_KIND != 'u'
#define CG_MULTIPLY_ADD(a, b, c) fma(a, b, c)
#else
#define CG_MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

#define CG_EACH_RESULT(index) \
    CG_UNROLL                 \
    for (int index = 0; index < CG_CORRELATE_DEPTH; index++)

CG_FN void
cg_add_product(CG_TERM *sum, CG_TERM a, CG_TERM b)
{
#if CG_TERM_KIND == 'c'
    sum->re = CG_MULTIPLY_ADD(a.re, b.re, CG_MULTIPLY_ADD(-a.im, b.im, sum->re));
    sum->im = CG_MULTIPLY_ADD(a.re, b.im, CG_MULTIPLY_ADD(a.im, b.re, sum->im));
#else
    *sum = CG_MULTIPLY_ADD(a, b, *sum);
#endif
}

CG_FN void
cg_add_term(CG_TERM *sum, CG_TERM term)
{
#if CG_TERM_KIND == 'c'
    sum->re += term.re;
    sum->im += term.im;
#else
    *sum += term;
#endif
}

CG_FN cg_i64
cg_between(cg_i64 number, cg_i64 low, cg_i64 high)
{
    return number < low ? low : number > high ? high : number;
}

CG_FN void
cg_slide(CG_TERM *sums, const CG_TERM *signal, const CG_TERM *taps, int count)
{
    CG_TERM window[CG_CORRELATE_DEPTH];

    CG_EACH_RESULT(i)
    window[i] = signal[i];
    CG_NO_UNROLL
    for (int first = 0; first < count; first += CG_CORRELATE_DEPTH)
        CG_EACH_RESULT(j)
        {
            if (first + j >= count)
                break;
            CG_EACH_RESULT(i)
            cg_add_product(&sums[i], window[(i + j) % CG_CORRELATE_DEPTH], taps[first + j]);
            window[j] = signal[first + j + CG_CORRELATE_DEPTH];
        }
}

/* Only signal[low:high] exists. Zeros cannot stand in for the rest, since a tap may be infinite. */
CG_FN void
cg_slide_at_edge(CG_TERM *sums, const CG_TERM *signal, const CG_TERM *taps, int count, int low,
                 int high)
{
    CG_NO_UNROLL
    for (int j = 0; j < count; j++)
        CG_EACH_RESULT(i)
    if (i + j >= low && i + j < high)
        cg_add_product(&sums[i], signal[i + j], taps[j]);
}

CG_KERNEL(cg_correlate, cg_correlate_plan, CG_CORRELATE_THREADS)
{
    CG_SHARED CG_TERM stretch[CG_CORRELATE_TILE + CG_CORRELATE_BATCH], taps[CG_CORRELATE_BATCH];
    const int thread = (int)cg_thread(), own = thread * CG_CORRELATE_DEPTH;
    const cg_i64 split = cg_block() / p->tiles;
    const cg_i64 base = (cg_i64)(cg_block() % p->tiles) * CG_CORRELATE_TILE, start = base - p->lead;
    const int results = (int)cg_between(p->results - base, 0, CG_CORRELATE_TILE);
    const cg_i64 from = split * p->span, to = cg_between(from + p->span, 0, p->tap_count);
    const cg_i64 end = cg_between(p->length - start, from, to);
    const CG_TERM zero = {0};
    CG_TERM totals[CG_CORRELATE_DEPTH];

    CG_EACH_RESULT(i)
    totals[i] = zero;
    CG_NO_UNROLL
    for (cg_i64 first = cg_between(-start - results, from, to); first < end;
         first += CG_CORRELATE_BATCH) {
        const int count = (int)cg_between(end - first, 0, CG_CORRELATE_BATCH);
        const int low = (int)cg_between(-start - first, 0, results + count);
        const int high = (int)cg_between(p->length - start - first, 0, results + count);
        const CG_TERM *signal = (const CG_TERM *)p->signal + (start + first);
        CG_TERM sums[CG_CORRELATE_DEPTH];

        CG_UNROLL
        for (int turn = 0; turn <= CG_CORRELATE_DEPTH; turn++) {
            const int i = thread + turn * CG_CORRELATE_THREADS;

            if (i >= low && i < high)
                stretch[i] = signal[i];
        }
        if (thread < count)
            taps[thread] = ((const CG_TERM *)p->taps)[first + thread];
        cg_barrier();
        CG_EACH_RESULT(i)
        sums[i] = zero;
        if (own >= low && own + CG_CORRELATE_DEPTH + count <= high)
            cg_slide(sums, stretch + own, taps, count);
        else if (own < results && own < high && own + CG_CORRELATE_DEPTH + count > low)
            cg_slide_at_edge(sums, stretch + own, taps, count, low - own, high - own);
        CG_EACH_RESULT(i)
        cg_add_term(&totals[i], sums[i]);
        cg_barrier();
    }
    CG_EACH_RESULT(i)
    stretch[own + i] = totals[i];
    cg_barrier();
    for (int i = thread; i < results; i += CG_CORRELATE_THREADS)
        ((CG_TERM *)p->out)[split * p->results + base + i] = stretch[i];
}
