/* Compressed rows times a vector, in one launch and with sums in a fixed order.
 *
 * A block takes one tile of kernels/sparse/tiles.cu, and puts its products in shared memory. Then a
 * thread adds each short row, and a warp each longer one. Where a row spans tiles, each leaves its
 * part in `parts`, and the last to arrive adds those.
 * The plan is made in cgpuarray/scipy/sparse/_products.py. */
#include "kernels/sparse/number.cuh"

enum {
    CAPACITY = CG_BLOCK * CG_ITEMS,
    LENGTH = CAPACITY - CG_SLACK,
    SHORT = 32, /* The most entries that one thread adds. */
    HAS_LONG_ROWS = CG_SLACK > SHORT,
};

typedef struct cg_params {
    const cg_index *bounds, *indptr, *indices;
    const cg_index *places; /* With CG_PLACED, where each entry's value lies. */
    const cg_value *values;
    const cg_number *x;
    cg_number *out;
    cg_number *parts; /* For each tile: of a row that began earlier, and of one that goes on. */
    cg_u32 *arrivals; /* For the first tile of each such row. At first zeros. */
} cg_params;

/* The matrix is read once, and should not drive the vector out of the caches. */
#ifdef __CUDACC__
#define CG_STREAM(at) __ldcs(at)
#else
#define CG_STREAM(at) (*(at))
#endif

/* Spreads rows of equal length over the banks of shared memory. */
#define CG_SLOT(i) ((i) + (int)((cg_u32)(i) / CG_WARP))

/* In the first lane. */
CG_FN cg_number
cg_warp_sum(cg_number sum)
{
    CG_UNROLL
    for (int by = CG_WARP / 2; by > 0; by /= 2) {
        union {
            cg_number number;
            cg_u32 words[sizeof(cg_number) / 4];
        } other = {sum};

        CG_EACH(k, (int)sizeof other / 4)
            other.words[k] = cg_shuffle_down(other.words[k], by);
        sum = cg_plus(sum, other.number);
    }
    return sum;
}

/* A whole warp calls this, with the tile's part of the row in its first lane. */
CG_FN void
cg_hand_in(const cg_params *p, cg_index row, cg_i64 start, cg_i64 end, cg_number part)
{
    const cg_u32 first = (cg_u32)((start + row) / LENGTH), last = (cg_u32)((end + row) / LENGTH);
    const cg_u32 lane = cg_thread() % CG_WARP;
    cg_number sum = {{0}};
    cg_u32 arrived = 0;

    if (lane == 0) {
        p->parts[2 * cg_block() + (cg_block() == first)] = part;
        cg_fence();
        arrived = cg_atomic_add_u32(p->arrivals + first, 1);
    }
    if (cg_shuffle(arrived, 0) != last - first)
        return;
    cg_fence();
    for (cg_u32 tile = first + lane; tile <= last; tile += CG_WARP)
        sum = cg_plus(sum, cg_peek(p->parts + 2 * tile + (tile == first)));
    sum = cg_warp_sum(sum);
    if (lane == 0)
        p->out[row] = sum;
}

CG_KERNEL(cg_sparse_times_vector, cg_params, CG_BLOCK)
{
    CG_SHARED cg_number products[CAPACITY + CAPACITY / CG_WARP];
    CG_SHARED cg_index long_rows[CAPACITY / SHORT + 2][3];
    CG_SHARED cg_u32 long_count;
    const cg_index *bounds = p->bounds + 2 * cg_block();
    const cg_index first_row = bounds[0], base = bounds[1];
    const int rows = (int)(bounds[2] - first_row), count = (int)(bounds[3] - base);
    const int thread = (int)cg_thread();
    cg_index columns[CG_ITEMS];
    cg_value values[CG_ITEMS];

    CG_EACH(k, CG_ITEMS)
        if (thread + k * CG_BLOCK < count)
            columns[k] = CG_STREAM(p->indices + base + thread + k * CG_BLOCK);
    CG_EACH(k, CG_ITEMS) {
        const cg_index entry = base + thread + k * CG_BLOCK;

        if (thread + k * CG_BLOCK >= count)
            continue;
        if (CG_PLACED)
            values[k] = p->values[CG_STREAM(p->places + entry)];
        else
            CG_EACH(part, CG_STORED_PARTS)
                values[k].lane[part] = CG_STREAM(p->values[entry].lane + part);
    }

    /* Each thread's first row is fetched while those loads are under way. */
    const cg_index *indptr = p->indptr + first_row;
    cg_index start = indptr[CG_LEAST(thread, rows)], end = indptr[CG_LEAST(thread + 1, rows)];
    cg_number factors[CG_ITEMS];

    CG_EACH(k, CG_ITEMS)
        if (thread + k * CG_BLOCK < count)
            factors[k] = p->x[columns[k]];
    if (HAS_LONG_ROWS && thread == 0) {
        long_count = base < start;
        if (base < start) {
            long_rows[0][0] = first_row - 1;
            long_rows[0][1] = indptr[-1];
            long_rows[0][2] = start;
        }
    }
    CG_EACH(k, CG_ITEMS)
        if (thread + k * CG_BLOCK < count)
            products[CG_SLOT(thread + k * CG_BLOCK)] = cg_times(values[k], factors[k]);
    cg_barrier();

    for (int row = thread; row < rows; row += CG_BLOCK) {
        const cg_index from = start, to = end;

        start = indptr[CG_LEAST(row + CG_BLOCK, rows)];
        end = indptr[CG_LEAST(row + CG_BLOCK + 1, rows)];
        if (HAS_LONG_ROWS && to - from > SHORT) {
            cg_index *note = long_rows[cg_atomic_add_u32(&long_count, 1)];

            note[0] = first_row + row;
            note[1] = from;
            note[2] = to;
            continue;
        }
        cg_number sum = {{0}};
        for (int i = (int)(from - base); i < (int)(to - base); i++)
            sum = cg_plus(sum, products[CG_SLOT(i)]);
        p->out[first_row + row] = sum;
    }
    if (!HAS_LONG_ROWS)
        return;
    cg_barrier();

    for (int k = thread / CG_WARP; k < (int)long_count; k += CG_BLOCK / CG_WARP) {
        const cg_index row = long_rows[k][0], from = long_rows[k][1], to = long_rows[k][2];
        const int stop = (int)CG_LEAST(to - base, count);
        cg_number sum = {{0}};

        for (int i = (int)CG_GREATEST(from - base, 0) + thread % CG_WARP; i < stop; i += CG_WARP)
            sum = cg_plus(sum, products[CG_SLOT(i)]);
        sum = cg_warp_sum(sum);
        if (to - from > CG_SLACK && ((cg_i64)from + row) / LENGTH != ((cg_i64)to + row) / LENGTH)
            cg_hand_in(p, row, from, to, sum);
        else if (thread % CG_WARP == 0)
            p->out[row] = sum;
    }
}
