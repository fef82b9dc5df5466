/* Evaluates a B-spline of CG_ORDER, whose coefficients are a dense array of CG_RANK dimensions.
 *
 * The plan is made in cgpuarray/scipy/ndimage/_spline_kernel.py, which also defines:
 *   CG_POINTS     where the points come from: one of the three below
 *   CG_NUMBERS    how many numbers say so for each axis
 *   CG_OUT_RANK   the dimensions of the result
 *   CG_PLANES     a bit for each axis that only tells planes apart, and is not interpolated
 *   CG_MODE       how a coordinate that lies outside is brought in
 *   CG_PATCHES    1 if a warp takes 4 rows of 8 results, which read few lines at any angle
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

/* The B-splines that are not zero at the fraction t of a cell, by the recurrence of Cox and de
 * Boor. */
CG_FN void
cg_basis(cg_f64 t, cg_f64 *weights)
{
    cg_f64 scale = 1;

    weights[0] = CG_ORDER > 0 ? 1 - t : 1;
#if CG_ORDER > 0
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
#endif
    if (CG_ORDER > 1)
        CG_EACH(j, CG_ORDER + 1)
            weights[j] *= scale;
}

/* Finds the coefficients that count at `x` along an axis of `n`. False if the constant lies there.
 */
CG_FN bool
cg_place(cg_f64 x, cg_f64 n, const cg_border *border, cg_index *places, cg_f64 *weights)
{
    const cg_f64 half = CG_ORDER % 2 ? 0 : 0.5;

    if (x >= CG_ORDER / 2 && x < n - (CG_ORDER / 2 + 1)) {
        /* Adding this leaves the nearest integer in the low bits, faster than a conversion. */
        const cg_f64 shifted = x + half + 0x1p52, nearest = shifted - 0x1p52;
        const bool above = nearest > x + half;
        const cg_index cell = (cg_index)(cg_bits_of_f64(shifted) << 12 >> 12) - above;

        cg_basis(x + half - (above ? nearest - 1 : nearest), weights);
        CG_EACH(j, CG_ORDER + 1)
            places[j] = cell - CG_ORDER / 2 + j;
        return true;
    }
    if (CG_MODE < CG_NEAREST && (x < 0 || x > n - 1))
        x = CG_MODE == CG_CONSTANT ? -1 : cg_bring_in(x, n);

    const cg_f64 cell = CG_BUILTIN(floor)(x + half);
    /* Beyond these limits nothing changes. They also make a NaN safe. */
    const cg_index near = (cg_index)(cell > n + 3 ? n + 3 : cell > -4 ? cell : -4);
    cg_basis(x + half - cell, weights);
    CG_EACH(j, CG_ORDER + 1)
        places[j] = cg_inside(near - CG_ORDER / 2 + j, border);
    return CG_MODE >= CG_NEAREST || x > -1;
}

/* The position of this thread's result and its offset, which is -1 if it has none. */
CG_FN cg_index
cg_find_result(const cg_params *p, cg_index *position)
{
    const cg_index thread = (cg_index)cg_thread(), own = (cg_index)cg_block() * CG_BLOCK + thread;
    cg_index rest = CG_PATCHES ? (cg_index)cg_block() : own, offset = 0;

    if (CG_POINTS != CG_LISTED)
        CG_EACH(k, CG_OUT_RANK) {
            const int d = CG_OUT_RANK - 1 - k;
            position[d] = d > 0 ? cg_split(&rest, &p->steps[d]) : rest;
        }
#if CG_PATCHES
    cg_index *row = &position[CG_OUT_RANK - 2], *column = &position[CG_OUT_RANK - 1];
    *row = *row * 8 + (thread >> 7) * 4 + (thread >> 3 & 3);
    *column = *column * 32 + (thread >> 5 & 3) * 8 + (thread & 7);
    CG_EACH(d, CG_OUT_RANK) {
        if (position[d] >= (cg_index)p->lengths[d])
            return -1;
        offset = offset * (cg_index)p->lengths[d] + position[d];
    }
    return offset;
#else
    return own < (cg_index)p->count ? own + offset : -1;
#endif
}

CG_FN cg_f64
cg_coordinate(const cg_params *p, int d, const cg_index *position, cg_index offset)
{
#if CG_POINTS == CG_LISTED
    return (cg_f64)p->listed[d * p->count + offset];
#elif CG_POINTS == CG_SCALED
    return (position[d] + p->map.rows[d][0]) * p->map.rows[d][1] + p->map.rows[d][2];
#else
    cg_f64 x = p->map.rows[d][0];
    CG_EACH(e, CG_OUT_RANK)
        if (!(CG_PLANES >> e & 1))
            x += position[e] * p->map.rows[d][1 + e];
    return x;
#endif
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

CG_KERNEL(cg_interpolate, cg_params, CG_BLOCK)
{
    cg_index position[CG_OUT_RANK], places[CG_RANK][CG_ORDER + 1], stride = 1;
    cg_f64 weights[CG_RANK][CG_ORDER + 1], sum = 0;
    const cg_index own = cg_find_result(p, position);
    bool outside = false;
    int rows = 1;

    if (own < 0)
        return;
    CG_EACH(k, CG_RANK) {
        const int d = CG_RANK - 1 - k;
        const cg_border *border = &p->borders[d];

        if (CG_PLANES >> d & 1) {
            places[d][0] = position[d % CG_OUT_RANK] * stride;
            weights[d][0] = 1;
        } else {
            const cg_f64 x = cg_coordinate(p, d, position, own) + p->map.margin;

            outside |= !cg_place(x, p->ends[d], border, places[d], weights[d]);
            CG_EACH(j, CG_ORDER + 1)
                places[d][j] *= stride;
        }
        stride *= (cg_index)border->length;
        rows *= k > 0 ? CG_TAPS(d) : 1;
    }

    if (outside) {
        p->out[own] = cg_round(p->map.constant);
        return;
    }

#if CG_UNROLLED
    CG_UNROLL
#else
    CG_NO_UNROLL
#endif
    for (int row = 0; row < rows; row++) {
        const int last = CG_RANK - 1;
        cg_f64 factors[CG_RANK], part = 0;
        cg_index offset = 0;
        bool missing = false;
        int rest = row;

        CG_EACH(k, last) {
            const int d = last - 1 - k, j = rest % CG_TAPS(d);

            rest /= CG_TAPS(d);
            factors[d] = weights[d][j];
            missing |= CG_MODE == CG_GRID_CONSTANT && places[d][j] < 0;
            offset += missing ? 0 : places[d][j];
        }
        CG_EACH(j, CG_TAPS(last)) {
            const bool absent = CG_MODE == CG_GRID_CONSTANT && (missing || places[last][j] < 0);
            cg_f64 x = absent ? p->map.constant : cg_widen(p->x[offset + places[last][j]]);

            /* Linear results often lie midway between integers, so they round as SciPy's do. */
            if (CG_ORDER == 1)
                CG_EACH(d, last)
                    x *= factors[d];
            *(CG_ORDER == 1 ? &sum : &part) += x * weights[last][j];
        }
        if (CG_ORDER != 1) {
            CG_EACH(d, last)
                part *= factors[d];
            sum += part;
        }
    }
    p->out[own] = cg_round(sum);
}
