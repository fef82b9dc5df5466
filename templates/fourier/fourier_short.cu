/* Fourier transforms of short lines, by Stockham's method. A block computes its lines into shared
 * memory, where they lie side by side, and passes them between two buffers, one radix at a time.
 *
 * If cg_result is real, only the first half of each line is read, and the rest is its image. */
#include "templates/fourier/fourier.cuh"

enum { ROOM = CG_THREADS * CG_CHUNKS };

#define TO_REAL (sizeof(cg_result) == sizeof(cg_part))

/* Joins transforms of length `done` into ones `radix` times as long. Then `rest` is left to do. */
CG_FN void
stage(int radix, const cg_item *from, cg_item *to, const cg_item *roots, int done, int rest,
      int shift)
{
    const int span = done << shift, count = span * rest;

    CG_NO_UNROLL
    for (int i = (int)cg_thread(); i < count; i += (int)cg_threads()) {
        const int within = (int)((cg_u32)i % (cg_u32)span), turn = (within >> shift) * rest;
        cg_item v[LARGEST_BUTTERFLY];

        CG_UNROLL
        for (int r = 0; r < radix; r++) {
            const cg_item x = from[i + r * count], w = roots[r * turn];

            /* A product with 1 would turn an infinity into a NaN. */
            v[r] = r == 0 || turn == 0 ? x : times(x, w);
        }
        butterfly(radix, v, to + (i - within) * radix + within, span);
    }
}

/* The i-th element that a block moves, in the order of memory. */
typedef struct spot {
    int line, item;
    cg_index at; /* Negative beyond the last line. */
} spot;

CG_FN spot
spot_of(const cg_fourier_plan *plan, int i)
{
    const cg_index length = (cg_index)plan->length.length, pitch = (cg_index)plan->columns.length;
    const int shift = (int)plan->shift;
    spot it;

    it.line = pitch > 1 ? i & ((1 << shift) - 1) : (int)cg_quotient(i, &plan->length);
    it.item = pitch > 1 ? i >> shift : i - it.line * (int)length;

    const cg_index line = ((cg_index)cg_block() << shift) + it.line;
    it.at = line < (cg_index)plan->lines ? start_of_line(plan, line) + it.item * pitch : -1;
    return it;
}

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_THREADS)
{
    CG_SHARED cg_item buffers[2][ROOM], roots[ROOM];
    const cg_expr *e = &p->e;
    const int n = (int)p->plan.length.length, shift = (int)p->plan.shift;
    const int thread = (int)cg_thread(), threads = (int)cg_threads();
    const cg_part sign = (cg_part)p->plan.factors->sign;
    int side = 0;

    CG_NO_UNROLL
    for (int i = thread; i < n << shift; i += threads) {
        const spot it = spot_of(&p->plan, i);
        const bool is_given = !TO_REAL || 2 * it.item <= n;
        cg_item x = pair(0, 0);

        if (it.at >= 0 && is_given) {
            cg_inputs in;
            cg_outputs out;

            cg_load_lane(e, cg_locate(e, 0, it.at), &in, 0);
            cg_compute(e, &in, &out, 0);
            x = pair(out.result[0].re, sign * out.result[0].im);
        }
        if (TO_REAL && (it.item == 0 || 2 * it.item == n))
            x.im = 0;
        else if (TO_REAL && is_given)
            buffers[0][((n - it.item) << shift) + it.line] = pair(x.re, -x.im);
        if (is_given)
            buffers[0][(it.item << shift) + it.line] = x;
        if (i < n)
            roots[i] = root_of_unity(i, n, (cg_part)p->plan.step);
    }
    cg_barrier();

    /* The even radices come last, so that a real signal's highest frequency is exactly real. */
    CG_NO_UNROLL
    for (int done = 1, rest = n; rest > 1; side ^= 1) {
#define TRY_RADIX(radix)                                                          \
    if (CG_RADICES % ((radix) == 4 ? 2 : (radix)) == 0 && rest % (radix) == 0) {  \
        rest /= (radix);                                                          \
        stage(radix, buffers[side], buffers[side ^ 1], roots, done, rest, shift); \
        done *= (radix);                                                          \
        cg_barrier();                                                             \
        continue;                                                                 \
    }
        TRY_RADIX(7)
        TRY_RADIX(5)
        TRY_RADIX(3)
        TRY_RADIX(4)
        TRY_RADIX(2)
    }

    CG_NO_UNROLL
    for (int i = thread; i < n << shift; i += threads) {
        const spot it = spot_of(&p->plan, i);
        const cg_item x = buffers[side][(it.item << shift) + it.line];

        if (it.at >= 0)
            ((cg_result *)p->plan.out)[it.at] = cg_finish(scaled(p->plan.factors, x));
    }
}
