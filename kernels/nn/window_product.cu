/* Every convolution and each of its gradients, as one tiled implicit matrix product:
 *
 *     c[m, n] = sum over k of a[m, k] * b[n + k]
 *
 * where n and k each run over up to four axes, and b is a padded image: n and k both move a
 * position in it, and outside the image it is zero.
 * The plan is made in cgpuarray/nn/_window_product.py, which defines:
 *
 * - cg_index: a signed integer that holds every count, offset and position.
 * - CG_RANK: how many axes of the image can be left.
 * - CG_M, CG_N: the sides of a tile.
 * - CG_A_ALONG_K, CG_B_ALONG_K, CG_C_ALONG_M: which way neighbouring threads go through memory.
 * - CG_A_WIDTH, CG_B_WIDTH, CG_C_WIDTH: 1, or 4 where that way is dense and aligned.
 * - CG_RESULT: the suffix of c's type. */
#include "kernels/nn/element.cuh"

#define CG_THREADS 256
#define CG_K 16
#define CG_SIDE 16 /* The threads form a square. */
#define CG_OWN_M (CG_M / CG_SIDE)
#define CG_OWN_N (CG_N / CG_SIDE)
#define CG_OUTSIDE (-((cg_index)1 << (8 * sizeof(cg_index) - 2)))
#define CG_TURNS(side, width) (((side)*CG_K / (width) + CG_THREADS - 1) / CG_THREADS)

typedef CG_PASTE(cg_, CG_RESULT) cg_result;
CG_VECTOR(cg_a_vector, cg_stored, CG_A_WIDTH)
CG_VECTOR(cg_b_vector, cg_stored, CG_B_WIDTH)
CG_VECTOR(cg_c_vector, cg_result, CG_C_WIDTH)
CG_VECTOR(cg_quad, cg_real, 4)

/* Strides and offsets count elements. */
typedef struct cg_axis {
    cg_i64 length;
    cg_i64 b, other; /* Its strides in b, and in a (for k) or c (for n). */
    cg_i64 steps[3]; /* How it moves the position in the image. */
} cg_axis;

typedef struct cg_space {
    cg_i64 count;
    cg_axis axes[4]; /* From the fastest. */
} cg_space;

typedef struct cg_params {
    const cg_stored *a, *b;
    cg_result *c;
    cg_i64 m, m_in_a, m_in_c;
    cg_i64 groups, group_in_a, group_in_b, group_in_c;
    cg_i64 span, split_in_c; /* Each split sums `span` values of k into its own c. */
    cg_i64 origin_in_b, origin[3], image[3];
    cg_space n, k;
} cg_params;

typedef struct CG_ALIGNED(16) cg_spot {
    cg_index in_b;
    cg_index at[3];
} cg_spot;

/* Returns the offset in a or c. A `number` at `end` or past it lies outside the image. */
CG_FN cg_index
cg_locate(const cg_space *space, cg_index number, cg_index end, cg_spot *spot)
{
    cg_spot found = {0, {number < end ? 0 : CG_OUTSIDE, 0, 0}};
    cg_index other = 0, rest = number < end ? number : 0;

    CG_NO_UNROLL
    for (const cg_axis *axis = space->axes; rest > 0; axis++) {
        const cg_index digit = rest % (cg_index)axis->length;

        rest /= (cg_index)axis->length;
        found.in_b += digit * (cg_index)axis->b;
        other += digit * (cg_index)axis->other;
        CG_EACH(d, CG_RANK)
            found.at[d] += digit * (cg_index)axis->steps[d];
    }
    *spot = found;
    return other;
}

/* Where the vector that this thread moves on `turn` starts in a tile of `side` by CG_K. */
typedef struct cg_cell {
    int row, k;
    bool exists;
} cg_cell;

CG_FN cg_cell
cg_cell_of(int turn, int side, int width, bool along_k)
{
    const cg_u32 number = cg_thread() + turn * CG_THREADS, across = (along_k ? CG_K : side) / width;
    const int fast = (int)(number % across) * width, slow = (int)(number / across);
    const cg_cell cell = {along_k ? slow : fast, along_k ? fast : slow,
                          side * CG_K / width >= CG_THREADS || (int)number < side * CG_K / width};

    return cell;
}

/* A thread's rows and columns come in fours, which shared memory serves in one access. */
CG_FN int
cg_owned(int seat, int i, int owned)
{
    return owned == 1 ? seat : i / 4 * 4 * CG_SIDE + seat * 4 + i % 4;
}

CG_FN void
cg_take(cg_real *values, const cg_real *row, int seat, int owned)
{
    if (owned == 1)
        values[0] = row[seat];
    CG_EACH(quad, owned / 4) {
        const cg_quad four = *(const cg_quad *)(row + cg_owned(seat, 4 * quad, owned));

        CG_EACH(lane, 4)
            values[4 * quad + lane] = four.lane[lane];
    }
}

typedef struct cg_tables {
    cg_spot n[CG_N], k[CG_THREADS]; /* The second is refilled as k goes on. */
    cg_index n_in_c[CG_N], k_in_a[CG_THREADS];
} cg_tables;

typedef struct cg_fetched {
    cg_a_vector a[CG_TURNS(CG_M, CG_A_WIDTH)];
    cg_b_vector b[CG_TURNS(CG_N, CG_B_WIDTH)];
} cg_fetched;

/* Loads the tiles whose first k is entry `first` of the table, of which `left` exist. */
CG_FN void
cg_fetch(const cg_params *p, const cg_tables *tables, const cg_stored *a, const cg_stored *b,
         cg_index rows, int first, cg_index left, cg_fetched *fetched)
{
    CG_EACH(turn, CG_TURNS(CG_M, CG_A_WIDTH)) {
        const cg_cell cell = cg_cell_of(turn, CG_M, CG_A_WIDTH, CG_A_ALONG_K);
        cg_a_vector value = {{0}};

        if (cell.exists && cell.row < rows && cell.k < left)
            value = *(const cg_a_vector *)(a + (cell.row * (cg_index)p->m_in_a +
                                                tables->k_in_a[first + cell.k]));
        fetched->a[turn] = value;
    }
    CG_EACH(turn, CG_TURNS(CG_N, CG_B_WIDTH)) {
        const cg_cell cell = cg_cell_of(turn, CG_N, CG_B_WIDTH, CG_B_ALONG_K);
        const cg_spot n = tables->n[cell.row], k = tables->k[first + cell.k];
        cg_b_vector value = {{0}};
        bool inside = true;

        CG_EACH(d, CG_RANK)
            inside &= (cg_unsigned)n.at[d] + (cg_unsigned)k.at[d] < (cg_unsigned)p->image[d];
        if (inside)
            value = *(const cg_b_vector *)(b + (n.in_b + k.in_b));
        fetched->b[turn] = value;
    }
}

CG_FN void
cg_put(cg_real *tile, int side, cg_cell cell, const cg_stored *values, int width, bool along_k)
{
    cg_real *at = tile + cell.k * (side + 4) + cell.row;
    cg_quad four;

    if (!cell.exists)
        return;
    CG_EACH(lane, width)
        four.lane[lane] = cg_widen(values[lane]);
    if (width == 4 && !along_k)
        *(cg_quad *)at = four;
    else
        CG_EACH(lane, width)
            at[lane * (side + 4)] = four.lane[lane];
}

CG_KERNEL(cg_window_product, cg_params, CG_THREADS)
{
    CG_SHARED cg_quad a_quads[CG_K * (CG_M + 4) / 4], b_quads[CG_K * (CG_N + 4) / 4];
    CG_SHARED cg_tables tables;
    cg_real *a_tile = a_quads[0].lane, *b_tile = b_quads[0].lane;
    const int thread = (int)cg_thread();
    const int seat_m = CG_C_ALONG_M ? thread % CG_SIDE : thread / CG_SIDE;
    const int seat_n = CG_C_ALONG_M ? thread / CG_SIDE : thread % CG_SIDE;

    const cg_u32 tiles_m = (cg_u32)((p->m + CG_M - 1) / CG_M);
    const cg_u32 tiles_n = (cg_u32)((p->n.count + CG_N - 1) / CG_N);
    const cg_index top = (cg_index)(cg_block() % tiles_m) * CG_M;
    const cg_index leftmost = (cg_index)(cg_block() / tiles_m % tiles_n) * CG_N;
    const cg_i64 group = cg_block() / tiles_m / tiles_n % (cg_u32)p->groups;
    const cg_i64 split = cg_block() / tiles_m / tiles_n / (cg_u32)p->groups;
    const cg_index rows = (cg_index)p->m - top;

    /* A split with nothing to add still takes one turn, for the barrier after the tables. */
    const cg_index begin = (cg_index)(split * p->span < p->k.count ? split * p->span : p->k.count);
    const cg_index end = (cg_index)(begin + p->span < p->k.count ? begin + p->span : p->k.count);
    const cg_stored *a = p->a + group * p->group_in_a + top * p->m_in_a;
    const cg_stored *b = p->b + group * p->group_in_b + p->origin_in_b;
    cg_real sums[CG_OWN_M][CG_OWN_N] = {{0}};
    cg_fetched fetched;

    if (thread < CG_N) {
        cg_spot *spot = &tables.n[thread];

        tables.n_in_c[thread] = cg_locate(&p->n, leftmost + thread, (cg_index)p->n.count, spot);
        CG_EACH(d, CG_RANK)
            spot->at[d] += (cg_index)p->origin[d];
    }

    /* Each turn multiplies the tiles that the one before it fetched, so the first has none. */
    CG_NO_UNROLL
    for (cg_index next = begin; next < end + CG_K; next += CG_K) {
        const int first = (int)((next - begin) % CG_THREADS);

        if (next > begin) {
            CG_EACH(turn, CG_TURNS(CG_M, CG_A_WIDTH))
                cg_put(a_tile, CG_M, cg_cell_of(turn, CG_M, CG_A_WIDTH, CG_A_ALONG_K),
                       fetched.a[turn].lane, CG_A_WIDTH, CG_A_ALONG_K);
            CG_EACH(turn, CG_TURNS(CG_N, CG_B_WIDTH))
                cg_put(b_tile, CG_N, cg_cell_of(turn, CG_N, CG_B_WIDTH, CG_B_ALONG_K),
                       fetched.b[turn].lane, CG_B_WIDTH, CG_B_ALONG_K);
        }
        if (first == 0)
            tables.k_in_a[thread] = cg_locate(&p->k, next + thread, end, &tables.k[thread]);
        cg_barrier();
        if (next < end)
            cg_fetch(p, &tables, a, b, rows, first, end - next, &fetched);
        if (next == begin)
            continue;
        CG_EACH(k, CG_K) {
            cg_real from_a[CG_OWN_M], from_b[CG_OWN_N];

            cg_take(from_a, a_tile + k * (CG_M + 4), seat_m, CG_OWN_M);
            cg_take(from_b, b_tile + k * (CG_N + 4), seat_n, CG_OWN_N);
            CG_EACH(i, CG_OWN_M)
                CG_EACH(j, CG_OWN_N)
                    sums[i][j] = cg_multiply_add(from_a[i], from_b[j], sums[i][j]);
        }
        cg_barrier();
    }

    cg_result *c = p->c + split * p->split_in_c + group * p->group_in_c + top * p->m_in_c;
    const int wide_m = CG_C_ALONG_M ? CG_C_WIDTH : 1, wide_n = CG_C_ALONG_M ? 1 : CG_C_WIDTH;
    CG_EACH(i, CG_OWN_M / wide_m)
        CG_EACH(j, CG_OWN_N / wide_n) {
            const int row = cg_owned(seat_m, i * wide_m, CG_OWN_M);
            const int column = cg_owned(seat_n, j * wide_n, CG_OWN_N);
            cg_c_vector result;

            CG_EACH(lane, CG_C_WIDTH)
                result.lane[lane] =
                    CG_CONVERT(CG_RESULT, CG_WORKING,
                               sums[i * wide_m + lane % wide_m][j * wide_n + lane % wide_n]);
            if (row < rows && leftmost + column < (cg_index)p->n.count)
                *(cg_c_vector *)(c + (row * (cg_index)p->m_in_c + tables.n_in_c[column])) = result;
        }
}
