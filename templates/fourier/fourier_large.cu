/* Fourier transforms of large arrays, whose lines have CG_POINTS complex items. It is Stockham's
 * method again, but each thread keeps up to 16 items in its registers, and shared memory only
 * passes them on between stages. A block takes CG_LINES lines, and CG_TEAM threads share one.
 *
 * CG_STAGES0(X) lists X(the radix before, the radix, the product of all before). In a stage, the
 * thread at `spot` of its line takes the butterflies spot + m * CG_TEAM that exist. For a power of
 * two all do, and its items are spot + q * CG_TEAM in every stage. CG_ROUTE is a cg_fourier_route.
 *
 * A *chain* has CG_CHAINED transforms along the same lines. Before, between and after them comes a
 * *level* of the expression, which is given the last one's results, and may store. The second has
 * CG_STAGES1, and so begins with the items that the first ends with. */
#include "templates/fourier/fourier.cuh"

enum {
    HELD = CG_FOURIER_HELD,
    TEAM = CG_TEAM,
    THREADS = TEAM * CG_LINES,
    WARPS = (THREADS + 31) / 32,
    ROOM = CG_POINTS + TEAM, /* For a line, with its padding. */
    BANKS = 16,              /* For such words. */
    /* Whether neighbouring threads take neighbouring lines. */
    ACROSS = CG_ROUTE == CG_FOURIER_COLUMNS || CG_ROUTE == CG_FOURIER_TWISTED,
};

/* Items are passed 8 bytes at a time, so that a block's share fits in 48 KiB. */
typedef union item_words {
    cg_item item;
    cg_u64 words[sizeof(cg_item) / sizeof(cg_u64)];
} item_words;

typedef union board {
    cg_u64 words[ROOM * CG_LINES];
    cg_item images[ACROSS ? 1 : CG_POINTS / 2 * CG_LINES];
} board;

/* The warps for which a multiprocessor has registers. Other lengths leave some of those unused. */
enum { MOST_WARPS = sizeof(cg_part) == 4 ? 32 : (CG_POINTS & (CG_POINTS - 1)) == 0 ? 16 : 20 };

#ifdef __CUDACC__
#define CG_BOUNDS WARPS * 32, MOST_WARPS / WARPS
#else
#define CG_BOUNDS WARPS * 32
#endif

#define ROOT(j, n) root_of_unity(j, n, (cg_part)(1.57079632679489661923 / (n)))

/* x exp(-2 pi i j / 32), for a constant j below 16. */
CG_FN cg_item
turned(cg_item x, int j)
{
    const double cosines[] = {1,
                              0.98078528040323044913,
                              0.92387953251128675613,
                              0.83146961230254523708,
                              0.70710678118654752440,
                              0.55557023301960222474,
                              0.38268343236508977173,
                              0.19509032201612826785};

    if (j % 8 != 0)
        x = times(x, pair((cg_part)cosines[j % 8], (cg_part)-cosines[8 - j % 8]));
    return j < 8 ? x : pair(x.im, -x.re);
}

/* x exp(-2 pi i j / n), for constants. */
CG_FN cg_item
rotated(cg_item x, int j, int n)
{
    const int parts = 32 * j / n;

    if (parts * n != 32 * j)
        return times(x, ROOT(j, n));
    return turned(parts < 16 ? x : pair(-x.re, -x.im), parts % 16);
}

/* The butterflies of a thread. The r-th item of its m-th is v[m + r * gap]. */
CG_FN int
gap_of(int radix)
{
    return (CG_POINTS / radix + TEAM - 1) / TEAM;
}

CG_FN bool
has_butterfly(int radix, int spot, int m)
{
    return (THREADS % 32 == 0 && CG_POINTS / radix % TEAM == 0) ||
           spot + m * TEAM < CG_POINTS / radix;
}

/* The transform of v[0], v[gap] and so on, as one or two rounds of small ones. */
CG_FN void
composite_butterfly(int radix, cg_item *v, int gap)
{
    const int second = radix % 4 == 0 && radix > 8   ? 4
                       : radix % 2 == 0 && radix > 4 ? 2
                       : radix % 3 == 0 && radix > 3 ? 3
                                                     : 1;
    const int first = radix / second;
    cg_item between[HELD], items[LARGEST_BUTTERFLY];

    CG_EACH(i, second) {
        CG_EACH(r, first)
            items[r] = v[(i + r * second) * gap];
        butterfly(first, items, between + i * first, 1);
    }
    CG_EACH(k, first) {
        CG_EACH(r, second)
            items[r] = rotated(between[r * first + k], r * k, radix);
        if (second > 1)
            butterfly(second, items, v + k * gap, first * gap);
        else
            v[k * gap] = items[0];
    }
}

/* Multiplies v[r * gap] by one^r, where `four` is its fourth power, and by *first if there is one.
 */
CG_FN void
twiddle(int radix, cg_item *v, int gap, cg_item one, cg_item four, const cg_item *first)
{
    const cg_item two = times(one, one), eight = times(four, four);
    const cg_item ones[] = {one, two, times(one, two)}, fours[] = {four, eight, times(four, eight)};

    CG_EACH(a, (radix + 3) / 4) {
        const bool is_one = a == 0 && first == 0;
        const cg_item base = is_one       ? one
                             : first == 0 ? fours[a - 1]
                             : a == 0     ? *first
                                          : times(*first, fours[a - 1]);
        cg_item *const group = v + 4 * a * gap;

        if (!is_one)
            group[0] = times(group[0], base);
        CG_EACH(b, 3)
            if (4 * a + b + 1 < radix)
                group[(b + 1) * gap] =
                    times(group[(b + 1) * gap], is_one ? ones[b] : times(base, ones[b]));
    }
}

/* Where item i lies on the board, after a stage that joined transforms of length `done`. */
CG_FN int
place_of(cg_u32 i, int radix, int done, int pitch)
{
    return (int)(i / done % radix * pitch + i / (done * radix) * done + i % done);
}

/* Each output of the butterflies is written as a row. Its padding keeps readers on different banks.
 */
CG_FN void
pass_on(board *shared, int line, int spot, int radix, int done, int next, cg_item *v)
{
    const int step = ACROSS ? CG_LINES : 1, gap = gap_of(radix), next_gap = gap_of(next);
    const int at_once = step >= BANKS ? 1 : BANKS / step < TEAM ? BANKS / step : TEAM;
    const int count = CG_POINTS / radix, shift = done * radix > at_once ? done : at_once / radix;
    const int padding = (shift + count * (at_once - 1)) % at_once;
    const int pitch = count + (padding * radix <= TEAM ? padding : TEAM / radix);
    cg_u64 *const words = shared->words + (ACROSS ? line : line * ROOM);
    item_words given[HELD], taken[HELD] = {{{0}}};

    CG_EACH(q, HELD)
        given[q].item = v[q];
    CG_EACH(w, (int)(sizeof(cg_item) / sizeof(cg_u64))) {
        if (w > 0 || done > 1 || CG_ROUTE == CG_FOURIER_TO_REAL || CG_CHAINED > 1)
            cg_barrier();
        CG_EACH(m, gap)
            if (has_butterfly(radix, spot, m))
                CG_EACH(r, radix)
                    words[(r * pitch + m * TEAM + spot) * step] = given[m + r * gap].words[w];
        cg_barrier();
        CG_EACH(m, next_gap) {
            const int first = place_of((cg_u32)(spot + m * TEAM), radix, done, pitch);

            if (has_butterfly(next, spot, m))
                CG_EACH(r, next)
                    taken[m + r * next_gap].words[w] = words[(first + r * (count / next)) * step];
        }
    }
    CG_EACH(q, HELD)
        v[q] = taken[q].item;
}

/* Joins transforms of length `done` into ones `radix` times as long. */
CG_FN void
stage(board *shared, int line, int spot, int before, int radix, int done, cg_item *v)
{
    const int gap = gap_of(radix);

    if (done > 1)
        pass_on(shared, line, spot, before, done / before, radix, v);
    CG_EACH(m, gap) {
        const int j = (int)((cg_u32)(spot + m * TEAM % done) % (cg_u32)done);

        /* A product with 1 would turn an infinity into a NaN. */
        if (j != 0) {
            const cg_item one = ROOT(j, done * radix), two = times(one, one);

            twiddle(radix, v + m, gap, one, radix > 6 ? ROOT(4 * j, done * radix) : times(two, two),
                    0);
        }
        composite_butterfly(radix, v + m, gap);
    }
}

#define STAGE(before, radix, done) stage(&shared, own, spot, before, radix, done, v);

/* A real line is transformed as half as many complex items. This passes between the two spectra,
 * in either direction, for the items k and CG_POINTS - k. It doubles them. */
CG_FN void
untangle(cg_item *item, cg_item *image, cg_item root)
{
    const cg_item sum = pair(item->re + image->re, item->im - image->im);
    const cg_item gap = times(pair(item->im + image->im, image->re - item->re), root);

    *item = plus(sum, gap);
    *image = pair(sum.re - gap.re, gap.im - sum.im);
}

/* The middle item stands in for the image of the first, which has none. */
CG_FN int
image_of(int spot, int q)
{
    return (CG_POINTS - spot - q * TEAM) & (CG_POINTS / 2 - 1);
}

CG_FN cg_index
pitch_of(const cg_params *p)
{
    return ACROSS ? (cg_index)p->plan.columns.length : 1;
}

/* An item of the expression, as far as it is computed. */
typedef struct piece {
    cg_inputs in;
    cg_outputs out;
} piece;

CG_FN void
load(const cg_params *p, cg_index start, int item, piece *it)
{
    CG_EACH(lane, CG_LANES)
        cg_load_lane(&p->e, cg_locate(&p->e, 0, start + (item * CG_LANES + lane) * pitch_of(p)),
                     &it->in, lane);
}

/* Few threads run at a time, so each must have several gathers under way before any arithmetic. */
CG_FN void
gather(const cg_params *p, piece *it)
{
    CG_EACH(lane, CG_LANES)
        cg_gather(&p->e, &it->in, &it->out, lane);
}

/* Gives the item for the next transform. */
CG_FN cg_item
compute(const cg_params *p, int level, piece *it, cg_item last)
{
    const cg_expr *e = &p->e;
    const cg_fourier_factors *next = &p->plan.factors[level % CG_MOST_CHAINED];
    const cg_inputs *in = &it->in;
    cg_outputs *out = &it->out;

    CG_EACH(lane, CG_LANES) {
        const cg_place at = in->at[lane];

        cg_compute_level(level, e, in, level > 0 ? scaled(&p->plan.factors[level - 1], last) : last,
                         out, lane);
#define STORE_FOR_LEVEL(n, type, how, guard, own) \
    if (level == own)                             \
    CG_STORE_AT(at, 0, n, type, how, guard)
        CG_STORES(STORE_FOR_LEVEL)
    }
    if (level > 0 && level == CG_CHAINED)
        return last;
    return pair(out->result[0].re, CG_LANES > 1 ? out->result[CG_LANES - 1].re
                                                : (cg_part)next->sign * out->result[0].im);
}

/* Of half a spectrum, the upper items of `v` get the images of the lower. What only other levels
 * need is loaded for nothing, so the compiler leaves it out. */
CG_FN void
take_items(const cg_params *p, int level, cg_index start, int spot, cg_item *v)
{
    const int radix = level % 2 == 0 ? CG_FIRST_RADIX : CG_LAST_RADIX, gap = gap_of(radix);
    const int end = (gap * radix + CG_CHUNKS - 1) / CG_CHUNKS * CG_CHUNKS;

    CG_NO_UNROLL
    for (int first = 0; first < end; first += CG_CHUNKS) {
        piece pieces[CG_CHUNKS];
        cg_item taken[CG_CHUNKS];
        bool exists[CG_CHUNKS];

        CG_EACH(chunk, CG_CHUNKS) {
            const int q = first + chunk, m = (int)((cg_u32)q % (cg_u32)gap);
            const int item = gap * radix * TEAM == CG_POINTS
                                 ? spot + q * TEAM
                                 : spot + m * TEAM + q / gap * (CG_POINTS / radix);
            const bool is_image = CG_ROUTE == CG_FOURIER_TO_REAL && q >= HELD / 2;

            exists[chunk] =
                (end == gap * radix || q < gap * radix) && has_butterfly(radix, spot, m);
            load(p, start,
                 !exists[chunk] ? 0
                 : is_image     ? CG_POINTS / 2 * 3 - item
                                : item,
                 &pieces[chunk]);
        }
        CG_EACH(chunk, CG_CHUNKS)
            gather(p, &pieces[chunk]);
        CG_EACH(chunk, CG_CHUNKS)
            taken[chunk] = exists[chunk] ? compute(p, level, &pieces[chunk], v[chunk]) : pair(0, 0);
        CG_EACH(q, end)
            v[q] = q < end - CG_CHUNKS ? v[q + CG_CHUNKS] : taken[q - end + CG_CHUNKS];
    }
}

CG_FN void
take_half_spectrum(const cg_params *p, cg_index start, int spot, cg_item *images, cg_item *v)
{
    const cg_item root = ROOT(spot, 2 * CG_POINTS);
    piece extra;

    load(p, start, CG_POINTS / 2, &extra);
    take_items(p, 0, start, spot, v);
    gather(p, &extra);

    const cg_item middle = compute(p, 0, &extra, pair(0, 0));
    if (spot == 0)
        v[0].im = v[HELD / 2].im = 0;
    CG_EACH(q, HELD / 2) {
        untangle(&v[q], &v[HELD / 2 + q], turned(root, q));
        images[spot + q * TEAM] =
            q == 0 && spot == 0 ? pair(2 * middle.re, -2 * middle.im) : v[HELD / 2 + q];
    }
    cg_barrier();
    CG_EACH(q, HELD / 2)
        v[HELD / 2 + q] = images[image_of(spot, HELD / 2 + q)];
}

/* The scale has the half that undoes the doubling. */
CG_FN void
give_half_spectrum(const cg_fourier_plan *plan, int spot, const cg_item *images, cg_item *v,
                   cg_item *out)
{
    const cg_item root = ROOT(spot, 2 * CG_POINTS), middle = v[HELD / 2];

    CG_EACH(q, HELD / 2) {
        const int k = spot + q * TEAM;
        cg_item image = images[k];

        if (k == 0) {
            image = pair(2 * (v[0].re - v[0].im), 0);
            v[0] = pair(2 * (v[0].re + v[0].im), 0);
            out[CG_POINTS / 2] = scaled(plan->factors, pair(2 * middle.re, -2 * middle.im));
        } else {
            untangle(&v[q], &image, turned(root, q));
        }
        out[k] = scaled(plan->factors, v[q]);
        out[CG_POINTS - k] = scaled(plan->factors, image);
    }
}

/* The factors between the two passes of a long line, of which this is one column. */
CG_FN void
twist(const cg_fourier_plan *plan, cg_index line, int spot, cg_item *v)
{
    const int n = (int)plan->folds * CG_POINTS;
    const int column = (int)(cg_quotient(line, &plan->columns) & (plan->folds - 1));
    const cg_part step = (cg_part)plan->step;
    const cg_item first = root_of_unity(column * spot, n, step);

    if (column != 0)
        twiddle(HELD, v, 1, root_of_unity(column * TEAM, n, step),
                root_of_unity(4 * column * TEAM, n, step), &first);
}

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_BOUNDS)
{
    CG_SHARED board shared;
    const cg_fourier_plan *plan = &p->plan;
    /* Those that only fill up the last warp have no butterfly. */
    const bool is_idle = THREADS % 32 != 0 && cg_thread() >= THREADS;
    int own = (int)(is_idle ? 0 : ACROSS ? cg_thread() % CG_LINES : cg_thread() / TEAM);
    int spot = (int)(is_idle ? CG_POINTS : ACROSS ? cg_thread() / CG_LINES : cg_thread() % TEAM);
    const cg_index wanted = (cg_index)cg_block() * CG_LINES + own;
    const cg_index line = wanted < (cg_index)plan->lines ? wanted : (cg_index)plan->lines - 1;
    const cg_index start =
        ACROSS ? start_of_line(plan, line) : line * (cg_index)plan->length.length;
    cg_item *const images = shared.images + (ACROSS ? 0 : own * (CG_POINTS / 2));
    cg_item *const out = (cg_item *)plan->out;
    cg_item v[HELD] = {{0}};

    if (CG_ROUTE == CG_FOURIER_TO_REAL)
        take_half_spectrum(p, start, spot, images, v);
    else
        take_items(p, 0, start, spot, v);
    CG_STAGES0(STAGE)
#if CG_CHAINED > 1
    take_items(p, 1, start, spot, v);
    /* What both transforms could share would not fit in the registers. */
    cg_forget(own);
    cg_forget(spot);
    CG_STAGES1(STAGE)
    cg_forget(spot);
#endif
    if (CG_ROUTE == CG_FOURIER_TWISTED)
        twist(plan, line, spot, v);
    if (CG_ROUTE == CG_FOURIER_FROM_REAL) {
        cg_barrier();
        CG_EACH(q, HELD / 2)
            images[image_of(spot, HELD / 2 + q)] = v[HELD / 2 + q];
        cg_barrier();
    }
    if (wanted != line)
        return;
    if (CG_CHAINED > 0)
        take_items(p, CG_CHAINED, start, spot, v);
    else if (CG_ROUTE == CG_FOURIER_FROM_REAL)
        give_half_spectrum(plan, spot, images, v, out + line * (CG_POINTS + 1));
    else
        CG_EACH(q, HELD)
            out[(ACROSS ? start : line * CG_POINTS) + (spot + q * TEAM) * pitch_of(p)] =
                scaled(plan->factors, v[q]);
}
