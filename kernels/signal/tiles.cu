/* Convolves planes or lines by overlap-save, with each tile's transform, product and inverse in
 * one block. So memory is read and written once. Two real tiles side by side are the parts of a
 * complex one.
 *
 * A tile has 4096 points, and each thread holds 16 of them: those that differ in the high, the
 * middle or the low four bits of their position. Spectra stay in bit-reversed order. The plan is
 * made in cgpuarray/scipy/signal/_tile_kernel.py, which defines cg_real and:
 *   CG_PARTS         2 if the elements are complex, or else 1
 *   CG_COLUMN_BITS   of a position in a tile: 12 for a line, or from 4 to 8 for a plane */
#include "kernels/filters/axis.cuh"
#include "kernels/signal/number.cuh"

#define CG_BLOCK 256
#define CG_HELD 16
#define CG_COLUMNS (1 << CG_COLUMN_BITS)
#define CG_WORDS ((int)sizeof(cg_real) / 4) /* Of 8 bytes, in a point. */

typedef struct CG_ALIGNED(2 * sizeof(cg_real)) {
    cg_real re, im;
} cg_point;

CG_VECTOR(cg_sample, cg_real, CG_PARTS)

typedef struct cg_axis {
    cg_divisor tiles;
    cg_i64 length, stride, first; /* Of the input. The first tile starts at `first`. */
    cg_i64 results, overlap;      /* A tile's first `overlap` results have wrapped around. */
} cg_axis;

typedef struct cg_params {
    const cg_sample *x;
    const cg_point *twiddles;
    const cg_point *spectrum; /* If NULL, `x` is the weights, and `out` receives their spectrum. */
    cg_sample *out;
    cg_i64 pitch; /* The input's stride from one plane to the next. */
    cg_axis rows, columns;
} cg_params;

CG_FN cg_point
cg_times(cg_point z, cg_real re, cg_real im)
{
    const cg_point product = {CG_MULTIPLY_ADD(z.re, re, -(z.im * im)),
                              CG_MULTIPLY_ADD(z.re, im, z.im * re)};

    return product;
}

/* Turns by up to seven sixteenths of a circle: clockwise, unless this is the inverse. */
CG_FN cg_point
cg_turn(cg_point z, int sixteenths, bool inverse)
{
    const cg_f64 cosines[] = {1, 0.92387953251128676, 0.70710678118654752, 0.38268343236508977};
    const cg_point up = {-z.im, z.re}, down = {z.im, -z.re};
    const int rest = sixteenths % 4;

    z = sixteenths < 4 ? z : inverse ? up : down;
    if (rest == 0)
        return z;
    const cg_real sine = (cg_real)cosines[4 - rest];
    return cg_times(z, (cg_real)cosines[rest], inverse ? sine : -sine);
}

/* The butterflies of the four bits from `low` up. Those of rows and of columns do not mix. */
CG_FN void
cg_butterflies(cg_point *z, int low, bool inverse)
{
    CG_EACH(step, 4) {
        const int bit = inverse ? step : 3 - step;
        const int base =
            low + bit >= CG_COLUMN_BITS && low < CG_COLUMN_BITS ? CG_COLUMN_BITS - low : 0;

        CG_EACH(j, CG_HELD) {
            if (j >> bit & 1)
                continue;
            const int k = j + (1 << bit), turn = (j % (1 << bit) >> base) << (3 - bit + base);
            const cg_point a = z[j], b = inverse ? cg_turn(z[k], turn, true) : z[k];
            const cg_point sum = {a.re + b.re, a.im + b.im},
                           difference = {a.re - b.re, a.im - b.im};

            z[j] = sum;
            z[k] = inverse ? difference : cg_turn(difference, turn, false);
        }
    }
}

/* The factors that link the four bits from `low` up to the lower ones of the same axis. */
CG_FN void
cg_twiddle(const cg_params *p, cg_point *z, int low, bool inverse)
{
    const int base = low < CG_COLUMN_BITS ? 0 : CG_COLUMN_BITS, count = 1 << (low - base);
    const int held = base == 0 && low + 4 > CG_COLUMN_BITS ? CG_COLUMNS >> low : CG_HELD;
    const cg_point *factors = p->twiddles + (low == 8 ? CG_HELD * CG_HELD : 0);

    CG_EACH(j, count > 1 ? CG_HELD : 0) {
        if (j % held == 0)
            continue;
        const cg_point w = factors[j % held * count + ((int)cg_thread() >> base) % count];
        z[j] = cg_times(z[j], w.re, inverse ? -w.im : w.im);
    }
}

/* Where in shared memory a thread's first point lies. A gap after each 16 spreads the banks. */
CG_FN int
cg_first_slot(int low)
{
    const int thread = (int)cg_thread(), i = (thread >> low << (low + 4)) + thread % (1 << low);

    return i + i / CG_HELD;
}

CG_FN void
cg_meet(bool whole_block)
{
    if (whole_block)
        cg_barrier();
    else
        cg_warp_barrier();
}

/* Trades the points that differ in the bits from `from` up for those that do from `to` up. Each
 * thread writes only slots that it was the last to read. */
CG_FN void
cg_trade(cg_point *z, int from, int to, cg_u64 *shared)
{
    union {
        cg_point point;
        cg_u64 words[CG_WORDS];
    } held[CG_HELD];

    CG_EACH(j, CG_HELD)
        held[j].point = z[j];
    CG_EACH(word, CG_WORDS) {
        if (word > 0)
            cg_meet(from + to > 4);
        CG_EACH(j, CG_HELD)
            shared[cg_first_slot(from) + (j << from) + (j << from) / CG_HELD] = held[j].words[word];
        cg_meet(from + to > 4);
        CG_EACH(j, CG_HELD)
            held[j].words[word] = shared[cg_first_slot(to) + (j << to) + (j << to) / CG_HELD];
    }
    CG_EACH(j, CG_HELD)
        z[j] = held[j].point;
}

/* This thread's first point of a tile, counted as if the tiles started at 0. */
typedef struct cg_place {
    cg_index plane, row, column;
} cg_place;

CG_FN cg_place
cg_place_of(const cg_params *p, cg_index tile)
{
    cg_place at;

    at.column = cg_split(&tile, &p->columns.tiles) * (CG_COLUMNS - (cg_index)p->columns.overlap);
    at.row = cg_split(&tile, &p->rows.tiles) * (4096 / CG_COLUMNS - (cg_index)p->rows.overlap);
    at.column += (cg_index)(cg_thread() % CG_COLUMNS);
    at.row += (cg_index)(cg_thread() / CG_COLUMNS);
    at.plane = tile;
    return at;
}

#define CG_DOWN(j) ((j)*CG_BLOCK / CG_COLUMNS)
#define CG_ACROSS(j) ((j)*CG_BLOCK % CG_COLUMNS)

/* Whether 0 <= i < end, in one comparison. */
CG_FN bool
cg_is_below(cg_index i, cg_index end)
{
    return sizeof i == 4 ? (cg_u32)i < (cg_u32)end : (cg_u64)i < (cg_u64)end;
}

CG_FN void
cg_load(const cg_params *p, cg_index tile, int part, cg_point *z)
{
    const cg_place at = cg_place_of(p, tile);
    const cg_index row = at.row + (cg_index)p->rows.first;
    const cg_index column = at.column + (cg_index)p->columns.first;
    const cg_index down = (cg_index)p->rows.stride, across = (cg_index)p->columns.stride;
    const cg_index rows = (cg_index)p->rows.length, columns = (cg_index)p->columns.length;
    const cg_sample *first = p->x + (at.plane * (cg_index)p->pitch + row * down + column * across);

    CG_EACH(j, CG_HELD) {
        cg_sample x = {{0}};

        if (cg_is_below(row + CG_DOWN(j), rows) & cg_is_below(column + CG_ACROSS(j), columns))
            x = first[CG_DOWN(j) * down + CG_ACROSS(j) * across];
        if (part == 0)
            z[j].re = x.lane[0];
        z[j].im = x.lane[CG_PARTS - 1];
    }
}

CG_FN void
cg_store(const cg_params *p, cg_index tile, int part, const cg_point *z)
{
    const cg_place at = cg_place_of(p, tile);
    const cg_index row = at.row - (cg_index)p->rows.overlap;
    const cg_index column = at.column - (cg_index)p->columns.overlap;
    const cg_index rows = (cg_index)p->rows.results, columns = (cg_index)p->columns.results;
    const int top = (int)p->rows.overlap - (int)(cg_thread() / CG_COLUMNS);
    const int left = (int)p->columns.overlap - (int)(cg_thread() % CG_COLUMNS);
    cg_sample *first = p->out + ((at.plane * rows + row) * columns + column);

    CG_EACH(j, CG_HELD) {
        cg_sample y;

        y.lane[CG_PARTS - 1] = z[j].im;
        if (part == 0)
            y.lane[0] = z[j].re;
        if ((CG_DOWN(j) >= top) & (CG_DOWN(j) < rows - row) & (CG_ACROSS(j) >= left) &
            (CG_ACROSS(j) < columns - column))
            first[CG_DOWN(j) * columns + CG_ACROSS(j)] = y;
    }
}

CG_KERNEL(cg_convolve_tiles, cg_params, CG_BLOCK)
{
    CG_SHARED cg_u64 shared[CG_BLOCK * (CG_HELD + 1)];
    const cg_index first = (cg_index)cg_block() * (2 / CG_PARTS);
    cg_point z[CG_HELD];

    CG_EACH(part, 2 / CG_PARTS)
        cg_load(p, first + part, part, z);
    CG_EACH(k, 2) {
        const int low = 8 - 4 * k;

        cg_butterflies(z, low, false);
        cg_twiddle(p, z, low, false);
        cg_trade(z, low, low - 4, shared);
    }
    cg_butterflies(z, 0, false);
    if (!p->spectrum) {
        CG_EACH(j, CG_HELD)
            ((cg_point *)p->out)[j * CG_BLOCK + cg_thread()] = cg_times(z[j], 0x1p-12, 0);
        return;
    }
    CG_EACH(j, CG_HELD) {
        const cg_point gain = p->spectrum[j * CG_BLOCK + cg_thread()];

        z[j] = cg_times(z[j], gain.re, gain.im);
    }
    cg_butterflies(z, 0, true);
    CG_EACH(k, 2) {
        const int low = 4 + 4 * k;

        cg_trade(z, low - 4, low, shared);
        cg_twiddle(p, z, low, true);
        cg_butterflies(z, low, true);
    }
    CG_EACH(part, 2 / CG_PARTS)
        cg_store(p, first + part, part, z);
}
