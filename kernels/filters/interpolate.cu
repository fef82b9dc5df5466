/* Evaluates a B-spline of CG_ORDER, whose coefficients are a dense array of CG_RANK dimensions.
 *
 * The plan is made in cgpuarray/scipy/ndimage/_spline_kernel.py, which also defines:
 *   CG_POINTS     where the points come from: one of the three below
 *   CG_NUMBERS    how many numbers say so for each axis
 *   CG_OUT_RANK   the dimensions of the result
 *   CG_PLANES     a bit for each axis that only tells planes apart, and is not interpolated
 *   CG_MODE       how a coordinate that lies outside is brought in
 *   CG_RUN        the results of a thread
 *   CG_PATCH      0 if threads take results in order. Otherwise a block takes 32 columns, and each
 *                 warp this many of them: with 8, it reads few lines at any angle.
 *   CG_ROWS       the taps of a result, but for the last axis
 *   CG_UNROLLED   1 if there are few enough taps to unroll the loop over them
 *   cg_listed     the type of listed coordinates */
#include "kernels/filters/axis.cuh"
#include "kernels/filters/element.cuh"

#define CG_LISTED 0
#define CG_AFFINE 1 /* row[0] + row[1:] @ position */
#define CG_SCALED 2 /* (position + row[0]) * row[1] + row[2] */

#define CG_REFLECT 0
#define CG_MIRROR 1
#define CG_WRAP 2
#define CG_GRID_WRAP 3
#define CG_CONSTANT 4
#define CG_NEAREST 5
#define CG_GRID_CONSTANT 6

#define CG_BLOCK 256
#define CG_TAPS(d) (CG_PLANES >> (d)&1 ? 1 : CG_ORDER + 1)

typedef struct cg_map {
    cg_f64 constant, margin;          /* The coefficients were padded by `margin`. */
    cg_f64 rows[CG_RANK][CG_NUMBERS]; /* For each axis, as CG_POINTS needs. */
} cg_map;

typedef struct cg_params {
    const cg_in *x;
    const cg_listed *listed;
    cg_out *out;
    cg_i64 count, lengths[CG_OUT_RANK];
    cg_divisor steps[CG_OUT_RANK]; /* The lengths again, or the numbers of patches. */
    cg_border borders[CG_RANK];
    cg_f64 ends[CG_RANK]; /* The lengths of those axes. */
    cg_map map;
} cg_params;

CG_FN cg_f64
cg_periods(cg_f64 x, cg_f64 period)
{
    return period * CG_BUILTIN(trunc)(x / period);
}

/* Brings in a coordinate that lies outside 0 to n - 1. An infinite one gives NaN. */
CG_COLD_FN cg_f64
cg_bring_in(cg_f64 x, cg_f64 n)
{
    if (n == 1)
        return 0;
    if (CG_MODE == CG_GRID_WRAP)
        return x < 0 ? x + (cg_periods(-1 - x, n) + n) : x - cg_periods(x, n);
    if (CG_MODE == CG_WRAP)
        return x < 0 ? x + (cg_periods(-x, n - 1) + (n - 1)) : x - cg_periods(x, n - 1);

    const cg_f64 gap = CG_MODE == CG_REFLECT, period = 2 * (n - 1 + gap);
    const cg_f64 rest = x - cg_periods(x, period);
    if (x > 0)
        return rest >= n ? period - rest - gap : rest;
    if (CG_MODE == CG_MIRROR)
        return rest <= 1 - n ? rest + period : -rest;
    return rest < -n ? rest + period : CG_BUILTIN(fmax)(-rest, 1e-15) - 1;
}

/* The B-splines that are not zero at the fraction t of a cell. Beyond the usual orders, by the
 * recurrence of Cox and de Boor. */
CG_FN void
cg_basis(cg_f64 t, cg_f64 *weights)
{
#if CG_ORDER == 0
    weights[0] = 1;
#elif CG_ORDER == 3
    CG_EACH(k, 2) {
        const cg_f64 u = k ? 1 - t : t, square = u * u;

        weights[1 + k] = CG_MULTIPLY_ADD(square, CG_MULTIPLY_ADD(u, 0.5, -1.0), 2.0 / 3);
        weights[3 - 3 * k] = square * (u * (1.0 / 6));
    }
#else
    cg_f64 scale = 1;

    weights[0] = 1 - t;
    weights[1] = 1 - weights[0];
    CG_EACH(step, CG_ORDER - 1) {
        const int degree = step + 2;

        weights[degree] = t * weights[degree - 1];
        CG_EACH(k, degree - 1) {
            const int j = degree - 1 - k;
            weights[j] = (t + (degree - j)) * weights[j - 1] + ((j + 1) - t) * weights[j];
        }
        weights[0] *= 1 - t;
        scale /= degree;
    }
    CG_EACH(j, CG_ORDER + 1)
        weights[j] *= scale;
#endif
}

/* Finds the coefficients that count at `x`, all of which lie inside. */
CG_FN void
cg_place_inside(cg_f64 x, cg_index *places, cg_f64 *weights)
{
    x = CG_ORDER % 2 ? x : x + 0.5;
    /* This leaves the whole part in the low bits, faster than a conversion. */
#ifdef __CUDACC__
    const cg_f64 shifted = __dadd_rd(x, 0x1p52);
#else
    const cg_f64 shifted = (cg_i64)x + 0x1p52;
#endif
    cg_basis(x - (shifted - 0x1p52), weights);
    CG_EACH(j, CG_ORDER + 1)
        places[j] = (cg_index)(cg_bits_of_f64(shifted) << 12 >> 12) - CG_ORDER / 2 + j;
}

CG_FN bool
cg_is_inside(cg_f64 x, cg_f64 n)
{
    return (x >= CG_ORDER / 2) & (x < n - (CG_ORDER / 2 + 1));
}

/* The same for any `x` along an axis of `n`. False if the constant lies there. */
CG_FN bool
cg_place(cg_f64 x, cg_f64 n, const cg_border *border, cg_index *places, cg_f64 *weights)
{
    const cg_f64 half = CG_ORDER % 2 ? 0 : 0.5;

    if (CG_MODE < CG_NEAREST && (x < 0 || x > n - 1))
        x = CG_MODE == CG_CONSTANT ? -1 : cg_bring_in(x, n);
    if (CG_MODE < CG_NEAREST && !(x > -1))
        return false;

    const cg_f64 cell = CG_BUILTIN(floor)(x + half);
    /* Beyond these limits nothing changes. They also make a NaN safe. */
    const cg_index near = (cg_index)(cell > n + 3 ? n + 3 : cell > -4 ? cell : -4);
    cg_basis(x + half - cell, weights);
    CG_EACH(j, CG_ORDER + 1)
        places[j] = cg_inside(near - CG_ORDER / 2 + j, border);
    return true;
}

typedef struct cg_point {
    cg_index offset, position[CG_OUT_RANK]; /* Of its result. The offset is -1 if there is none. */
    cg_f64 x[CG_RANK];
} cg_point;

CG_FN cg_f64
cg_coordinate(const cg_params *p, int d, const cg_point *at)
{
#if CG_POINTS == CG_LISTED
    return (cg_f64)p->listed[d * p->count + (at->offset < 0 ? 0 : at->offset)];
#elif CG_POINTS == CG_SCALED
    return (at->position[d] + p->map.rows[d][0]) * p->map.rows[d][1] + p->map.rows[d][2];
#else
    cg_f64 x = p->map.rows[d][0];
    CG_EACH(e, CG_OUT_RANK)
        if (!(CG_PLANES >> e & 1))
            x += at->position[e] * p->map.rows[d][1 + e];
    return x;
#endif
}

/* The i-th point of this thread. */
CG_FN cg_point
cg_find_point(const cg_params *p, int i)
{
    const cg_u32 thread = cg_thread();
    const cg_index own = ((cg_index)cg_block() * CG_RUN + i) * CG_BLOCK + (cg_index)thread;
    cg_index rest = CG_PATCH ? (cg_index)cg_block() : own;
    cg_point at;

    CG_EACH(k, CG_OUT_RANK) {
        const int d = CG_OUT_RANK - 1 - k;
        at.position[d] = d > 0 ? cg_split(&rest, &p->steps[d]) : rest;
    }
#if CG_PATCH
    const cg_u32 warp = thread / CG_WARP, lane = thread % CG_WARP, across = CG_WARP / CG_PATCH;
    cg_index *row = &at.position[CG_OUT_RANK - 2], *column = &at.position[CG_OUT_RANK - 1];
    cg_u64 offset = 0;

    *row = *row * 8 * CG_RUN + (cg_index)((warp / across * CG_RUN + i) * across + lane / CG_PATCH);
    *column = *column * CG_WARP + (cg_index)(warp % across * CG_PATCH + lane % CG_PATCH);
    CG_EACH(d, CG_OUT_RANK)
        offset = offset * (cg_u64)p->lengths[d] + (cg_u64)at.position[d];
    const bool exists = (*row < (cg_index)p->lengths[CG_OUT_RANK - 2]) &
                        (*column < (cg_index)p->lengths[CG_OUT_RANK - 1]);
    at.offset = exists ? (cg_index)offset : -1;
#else
    at.offset = own < (cg_index)p->count ? own : -1;
#endif
    CG_EACH(d, CG_RANK) {
        at.x[d] = cg_coordinate(p, d, &at);
        if (CG_ORDER > 1 && CG_MODE >= CG_NEAREST)
            at.x[d] += p->map.margin;
    }
    return at;
}

/* Integers are rounded to the nearest that their type holds. */
CG_FN cg_out
cg_round(cg_f64 x)
{
#if CG_IS_FLOAT(CG_OUT) || CG_IS_BOOL(CG_OUT)
    return cg_narrow(x);
#else
    const bool has_sign = (cg_out)-1 < 1;
    const cg_u64 most = ~(cg_u64)0 >> (64 - 8 * sizeof(cg_out) + has_sign);
    const cg_f64 least = has_sign ? -(cg_f64)most - 1 : 0;

    x += x > 0 ? 0.5 : -0.5;
    return x >= (cg_f64)most ? (cg_out)most : cg_narrow(x < least ? least : x);
#endif
}

CG_FN cg_f64
cg_evaluate(const cg_params *p, const cg_point *at, bool inside)
{
    const bool has_gaps = CG_MODE == CG_GRID_CONSTANT && !inside;
    cg_index places[CG_RANK][CG_ORDER + 1], stride = 1;
    cg_f64 weights[CG_RANK][CG_ORDER + 1], sum = 0;

    CG_EACH(k, CG_RANK) {
        const int d = CG_RANK - 1 - k;

        if (CG_PLANES >> d & 1) {
            places[d][0] = at->position[d % CG_OUT_RANK];
            weights[d][0] = 1;
        } else if (inside) {
            cg_place_inside(at->x[d], places[d], weights[d]);
        } else if (!cg_place(at->x[d], p->ends[d], &p->borders[d], places[d], weights[d])) {
            return p->map.constant;
        }
        CG_EACH(j, CG_TAPS(d))
            places[d][j] *= stride;
        stride *= (cg_index)p->borders[d].length;
    }

    CG_UNROLL_BY(CG_UNROLLED ? CG_ROWS : 1)
    for (int row = 0; row < CG_ROWS; row++) {
        const int last = CG_RANK - 1;
        cg_f64 factors[CG_RANK], part = 0;
        cg_index offset = 0;
        bool missing = false;
        int rest = row;

        CG_EACH(k, last) {
            const int d = last - 1 - k, j = rest % CG_TAPS(d);

            rest /= CG_TAPS(d);
            factors[d] = weights[d][j];
            missing |= has_gaps && places[d][j] < 0;
            offset += missing ? 0 : places[d][j];
        }
        CG_EACH(j, CG_TAPS(last)) {
            const bool absent = has_gaps && (missing || places[last][j] < 0);
            const cg_in *tap =
                inside ? p->x + (offset + places[last][0]) + j : p->x + (offset + places[last][j]);
            cg_f64 x = absent ? p->map.constant : cg_widen(*tap);

            /* Linear results often lie midway between integers, so they round as SciPy's do. */
            if (CG_ORDER == 1) {
                CG_EACH(d, last)
                    x *= factors[d];
                sum += x * weights[last][j];
            } else {
                part = CG_MULTIPLY_ADD(x, weights[last][j], part);
            }
        }
        if (CG_ORDER != 1) {
            cg_f64 factor = 1;

            CG_EACH(d, last)
                factor *= factors[d];
            sum = CG_MULTIPLY_ADD(part, factor, sum);
        }
    }
    return sum;
}

CG_KERNEL(cg_interpolate, cg_params, CG_BLOCK)
{
#if CG_UNROLLED
    /* Far from the borders nothing branches, so the loads of a whole run are in flight at once. */
    cg_point points[CG_RUN];
    bool inside = true;

    CG_EACH(i, CG_RUN) {
        points[i] = cg_find_point(p, i);
        inside &= points[i].offset >= 0;
        CG_EACH(d, CG_RANK)
            inside &= CG_PLANES >> d & 1 || cg_is_inside(points[i].x[d], p->ends[d]);
    }
    if (inside) {
        cg_f64 results[CG_RUN];

        CG_EACH(i, CG_RUN)
            results[i] = cg_evaluate(p, &points[i], true);
        CG_EACH(i, CG_RUN)
            p->out[points[i].offset] = cg_round(results[i]);
        return;
    }
#endif
    CG_NO_UNROLL
    for (int i = 0; i < CG_RUN; i++) {
        const cg_point at = cg_find_point(p, i);

        if (at.offset >= 0)
            p->out[at.offset] = cg_round(cg_evaluate(p, &at, false));
    }
}
