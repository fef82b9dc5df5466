/* Max and average pooling, and their gradients. A thread writes a cell of CG_LANES channels.
 * A gradient gathers from the windows that cover each position, so its sums have one order.
 * The plan is made in cgpuarray/nn/_pool.py, which defines:
 *
 * - CG_JOB, CG_RANK: one of the jobs below, and the number of spatial axes.
 * - CG_CHANNELS_LAST: whether arrays are dense as (N, *spatial, C), or else as (N * C, *spatial).
 * - CG_WINDOWS: if they are small, the three cg_window, so that the loops unroll.
 * - CG_CELL: the positions in a cell.
 * - cg_index, cg_tap: a signed type for offsets, and one that numbers the taps of a window. */
#include "kernels/nn/element.cuh"

#define CG_MAX 0
#define CG_AVERAGE 1
#define CG_WINNERS 2 /* Which tap holds each window's maximum. */
#define CG_MAX_GRADIENT 3
#define CG_AVERAGE_GRADIENT 4

#define CG_BACKWARD (CG_JOB >= CG_MAX_GRADIENT)
#define CG_BLOCK 256
#define CG_MINUS_INFINITY cg_f32_from_bf16(0xff80)

typedef struct cg_window {
    cg_i64 taps, stride, dilation;
    /* 1, or for a gradient the stride: so many positions of the padded input lie under the same
     * windows, and share their loads. */
    cg_i64 cell;
} cg_window;

/* Those of the three axes that the arrays lack come first, and have a length of 1. */
typedef struct cg_params {
    const cg_stored *source; /* x, or the gradient for the result. */
    const cg_tap *known_winners;
    cg_stored *to;
    cg_tap *winners;
    cg_i64 threads, channels;
    cg_i64 x[3], y[3], cells[3], padding[3];
    cg_i64 counted[3]; /* How much of the padding counts in an average. */
    cg_window windows[3];
} cg_params;

#ifdef CG_WINDOWS
#define CG_LOOP CG_UNROLL
#else
#define CG_LOOP CG_NO_UNROLL
#endif

CG_VECTOR(cg_values, cg_stored, CG_LANES)
CG_VECTOR(cg_taps, cg_tap, CG_LANES)

/* `plane` is the distance between channels that are not adjacent. */
#if CG_CHANNELS_LAST
#define CG_LOAD(type, to, from, plane) to = *(const type *)(from)
#define CG_STORE(type, to, from, plane) *(type *)(to) = from
#else
#define CG_LOAD(type, to, from, plane) \
    CG_EACH(c, CG_LANES)               \
    to.lane[c] = (from)[c * (plane)]
#define CG_STORE(type, to, from, plane) \
    CG_EACH(c, CG_LANES)                \
    (to)[c * (plane)] = from.lane[c]
#endif

CG_FN cg_window
cg_window_along(const cg_params *p, int d)
{
#ifdef CG_WINDOWS
    const cg_window windows[3] = CG_WINDOWS;
    return windows[d];
#else
    const cg_window w = {p->windows[d].taps, p->windows[d].stride, p->windows[d].dilation, 1};
    return w;
#endif
}

/* How many positions a thread reads along an axis: a window's taps, or the windows over a point. */
CG_FN cg_index
cg_turns(const cg_params *p, int d)
{
    const cg_window w = cg_window_along(p, d);

    return CG_BACKWARD ? (cg_index)((w.taps - 1) * w.dilation) / (cg_index)w.stride + 1
                       : (cg_index)w.taps;
}

/* How many taps of the window `place` count in its average, along an axis. */
CG_FN cg_index
cg_share(const cg_params *p, int d, cg_index place)
{
    const cg_window w = cg_window_along(p, d);
    const cg_index start = place * (cg_index)w.stride - (cg_index)p->padding[d];
    const cg_index end = start + (cg_index)w.taps;
    const cg_index least = (cg_index)-p->counted[d], most = (cg_index)(p->x[d] + p->counted[d]);

    return (end < most ? end : most) - (start > least ? start : least);
}

typedef struct cg_visit {
    cg_index position, tap, share;
    bool real;
} cg_visit;

/* Takes a visit through one more axis, for position `within` of the cell `place` along it. */
CG_FN cg_visit
cg_advance(const cg_params *p, cg_visit v, int d, cg_index place, cg_index within, cg_index turn)
{
    if (d < 3 - CG_RANK)
        return v;

    const cg_window w = cg_window_along(p, d);
    const cg_index stride = (cg_index)w.stride, dilation = (cg_index)w.dilation;
    const cg_index length = (cg_index)(CG_BACKWARD ? p->y[d] : p->x[d]);
    cg_index at = place * stride - (cg_index)p->padding[d] + turn * dilation, tap = turn;

    if (CG_BACKWARD) {
        const cg_unsigned padded = (cg_unsigned)(place + (cg_index)p->padding[d]);
        const cg_unsigned past = w.cell > 1 ? (cg_unsigned)within : padded % (cg_unsigned)stride;
        const cg_unsigned into = past + (cg_unsigned)(turn * stride);

        at = (w.cell > 1 ? place : (cg_index)(padded / (cg_unsigned)stride)) - turn;
        tap = (cg_index)(into / (cg_unsigned)dilation);
        v.real &= (tap < (cg_index)w.taps) & (into % (cg_unsigned)dilation == 0);
    }
    v.real &= (cg_unsigned)at < (cg_unsigned)length;
    v.position = v.real ? v.position * length + at : 0;
    v.tap = v.real ? v.tap * (cg_index)w.taps + tap : 0;
    v.share *= v.real ? cg_share(p, d, CG_BACKWARD ? at : place) : 1;
    return v;
}

typedef struct cg_totals {
    cg_real value[CG_LANES];
    cg_taps winners;
    cg_index share; /* Zero until a visit was real. */
} cg_totals;

/* A visit that is not real loads position 0, so that no branch stands between the loads. */
CG_FN void
cg_take_in(const cg_params *p, cg_totals *t, cg_visit v, cg_index at, cg_index plane)
{
    cg_values values;
    cg_taps winners;

    CG_LOAD(cg_values, values, p->source + at, plane);
    if (CG_JOB == CG_MAX_GRADIENT) {
        CG_LOAD(cg_taps, winners, p->known_winners + at, plane);
    }
    CG_EACH(c, CG_LANES) {
        const cg_real x = cg_widen(values.lane[c]);

        if (CG_JOB == CG_AVERAGE) {
            t->value[c] += v.real ? x : 0;
        } else if (CG_JOB == CG_AVERAGE_GRADIENT) {
            t->value[c] += v.real ? x * (1 / (cg_real)v.share) : 0;
        } else if (CG_JOB == CG_MAX_GRADIENT) {
            t->value[c] += v.real & (winners.lane[c] == (cg_tap)v.tap) ? x : 0;
        } else if (v.real & ((x > t->value[c]) | (x != x) | (t->share == 0))) {
            t->value[c] = x;
            t->winners.lane[c] = (cg_tap)v.tap;
        }
    }
    if (v.real)
        t->share = CG_JOB == CG_AVERAGE ? v.share : 1;
}

/* Where position `e` of a cell lies in it, along an axis. */
CG_FN cg_index
cg_within(const cg_params *p, int d, int e)
{
    const cg_i64 below =
        (d < 1 ? cg_window_along(p, 1).cell : 1) * (d < 2 ? cg_window_along(p, 2).cell : 1);

    return (cg_index)(e / below % cg_window_along(p, d).cell);
}

CG_FN cg_totals
cg_gather(const cg_params *p, const cg_index *place, int e, cg_index from, cg_index plane)
{
    const cg_index channels = CG_CHANNELS_LAST ? (cg_index)p->channels : 1;
    const cg_visit start = {0, 0, 1, true};
    cg_totals t;

    t.share = 0;
    CG_EACH(c, CG_LANES) {
        t.value[c] = CG_JOB == CG_MAX ? CG_MINUS_INFINITY : 0;
        t.winners.lane[c] = 0;
    }
    CG_LOOP
    for (cg_index i = 0; i < cg_turns(p, 0); i++) {
        const cg_visit layer = cg_advance(p, start, 0, place[0], cg_within(p, 0, e), i);

        CG_LOOP
        for (cg_index j = 0; j < cg_turns(p, 1); j++) {
            const cg_visit row = cg_advance(p, layer, 1, place[1], cg_within(p, 1, e), j);

            CG_LOOP
            for (cg_index k = 0; k < cg_turns(p, 2); k++) {
                const cg_visit v = cg_advance(p, row, 2, place[2], cg_within(p, 2, e), k);

                cg_take_in(p, &t, v, from + v.position * channels, plane);
            }
        }
    }
    return t;
}

CG_KERNEL(cg_pool, cg_params, CG_BLOCK)
{
    const cg_i64 *from_shape = CG_BACKWARD ? p->y : p->x, *to_shape = CG_BACKWARD ? p->x : p->y;
    const cg_index channels = CG_CHANNELS_LAST ? (cg_index)p->channels : 1;
    cg_unsigned rest = (cg_unsigned)cg_block() * CG_BLOCK + cg_thread();
    cg_index channel = 0, from_plane = 1, to_plane = 1, place[3] = {0, 0, 0};
    cg_values values[CG_CELL];
    cg_totals t;

    if (rest >= (cg_unsigned)p->threads)
        return;
    if (CG_CHANNELS_LAST) {
        const cg_unsigned vectors = (cg_unsigned)p->channels / CG_LANES;

        channel = (cg_index)(rest % vectors) * CG_LANES;
        rest /= vectors;
    }
    CG_EACH(back, CG_RANK) {
        place[2 - back] = (cg_index)(rest % (cg_unsigned)p->cells[2 - back]);
        rest /= (cg_unsigned)p->cells[2 - back];
        from_plane *= (cg_index)from_shape[2 - back];
        to_plane *= (cg_index)to_shape[2 - back];
    }

    const cg_index planes = (cg_index)rest * (CG_CHANNELS_LAST ? channels : CG_LANES);

    /* No store comes before the last load, or the loads could not be shared. */
    CG_EACH(e, CG_CELL) {
        t = cg_gather(p, place, e, planes * from_plane + channel, from_plane);
        CG_EACH(c, CG_LANES)
            values[e].lane[c] = cg_narrow(CG_JOB == CG_AVERAGE ? t.value[c] / t.share : t.value[c]);
    }
    CG_EACH(e, CG_CELL) {
        cg_index position = 0;
        bool inside = true;

        CG_EACH(axis, CG_RANK) {
            const int d = 3 - CG_RANK + axis;
            const cg_index cell = (cg_index)cg_window_along(p, d).cell;
            const cg_index at =
                place[d] * cell + cg_within(p, d, e) - (cell > 1 ? (cg_index)p->padding[d] : 0);

            inside &= cell == 1 || (cg_unsigned)at < (cg_unsigned)to_shape[d];
            position = position * (cg_index)to_shape[d] + (inside ? at : 0);
        }

        const cg_index to = planes * to_plane + position * channels + channel;

        if (CG_JOB == CG_WINNERS) {
            CG_STORE(cg_taps, p->winners + to, t.winners, to_plane);
        } else if (inside) {
            CG_STORE(cg_values, p->to + to, values[e], to_plane);
        }
    }
}
