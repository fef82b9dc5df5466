/* A stable merge sort of rows that fit in shared memory, several to a block.
 *
 * Each thread orders a few neighbours in registers. Then runs merge in pairs: a thread finds by
 * bisection where its stretch of the merged run starts in the two, and merges just that. */
#include "kernels/sort/key.cuh"

enum { ITEMS = CG_MERGE_ITEMS };

/* Aiming for more blocks, the compiler would recompute addresses to save registers. */
#define THREADS_AND_BLOCKS CG_MERGE_THREADS, (CG_KEY_BYTES == 8 ? 2 : 3)

/* Swaps only neighbours, which keeps it stable. */
CG_FN void
sort_own(cg_key *keys, cg_u32 *origins)
{
    CG_UNROLL
    for (int round = 0; round < ITEMS; round++) {
        CG_UNROLL
        for (int i = round % 2; i + 1 < ITEMS; i += 2) {
            const cg_key a = keys[i], b = keys[i + 1];
            const cg_u32 from_a = origins[i], from_b = origins[i + 1];

            keys[i] = b < a ? b : a;
            keys[i + 1] = b < a ? a : b;
            origins[i] = b < a ? from_b : from_a;
            origins[i + 1] = b < a ? from_a : from_b;
        }
    }
}

/* How many of the first `taken` merged keys come from [a, b), and not from [b, end). */
CG_FN int
split(const cg_bits *tile, int a, int b, int end, int taken)
{
    int low = taken > end - b ? taken - (end - b) : 0, high = taken < b - a ? taken : b - a;

    while (low < high) {
        const int middle = (low + high) >> 1;

        if (tile[b + taken - 1 - middle] < tile[a + middle])
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

CG_FN int
least(int a, int b)
{
    return a < b ? a : b;
}

CG_KERNEL(cg_merge, cg_merge_plan, THREADS_AND_BLOCKS)
{
    /* A thread at the end of the last row reads on, and drops what it finds. */
    CG_SHARED cg_bits tile[CG_MERGE_TILE + ITEMS + 1];
    CG_SHARED cg_u16 tile_origins[CG_MERGE_TILE + ITEMS + 1];
    const int thread = (int)cg_thread(), threads = (int)cg_threads(), length = (int)p->length;
    const cg_i64 first_row = (cg_i64)cg_block() * p->block_rows, start = first_row * length;
    const int rows =
        (int)(p->rows - first_row < p->block_rows ? p->rows - first_row : p->block_rows);
    const int count = rows * length;
    const cg_bits *from = (const cg_bits *)p->from + start;
    cg_key keys[ITEMS];
    cg_u32 origins[ITEMS];

    CG_UNROLL
    for (int i = 0; i < ITEMS; i++)
        keys[i] = thread + i * threads < count ? from[thread + i * threads] : 0;
    CG_UNROLL
    for (int i = 0; i < ITEMS; i++)
        tile[thread + i * threads] = (cg_bits)cg_key_of(&p->order, keys[i]);
    cg_barrier();

    const int row = (int)(cg_thread() / p->row_threads), part = thread - row * (int)p->row_threads;
    const int own = row * length + part * ITEMS, row_end = (row + 1) * length;
    const int owned = row < rows ? row_end - own : 0;

    CG_UNROLL
    for (int i = 0; i < ITEMS; i++) {
        keys[i] = i < owned ? tile[own + i] : CG_LAST_KEY;
        origins[i] = part * ITEMS + i;
    }
    sort_own(keys, origins);

    CG_NO_UNROLL
    for (int width = 1;; width *= 2) {
        CG_UNROLL
        for (int i = 0; i < ITEMS; i++) {
            if (i < owned) {
                tile[own + i] = (cg_bits)keys[i];
                tile_origins[own + i] = (cg_u16)origins[i];
            }
        }
        cg_barrier();
        if (width >= (int)p->row_threads)
            break;
        if (owned > 0) {
            const int taken = (part & (2 * width - 1)) * ITEMS, pair = own - taken;
            const int a_end = least(pair + width * ITEMS, row_end);
            const int b_end = least(a_end + width * ITEMS, row_end);
            int a = pair + split(tile, pair, a_end, b_end, taken), b = a_end + own - a;
            cg_key key_a = tile[a], key_b = tile[b];

            CG_UNROLL
            for (int i = 0; i < ITEMS; i++) {
                const bool second = (b < b_end) & ((a >= a_end) | (key_b < key_a));
                const int at = second ? b : a;
                const cg_key following = tile[at + 1];

                keys[i] = second ? key_b : key_a;
                origins[i] = tile_origins[at];
                if (second) {
                    key_b = following;
                    b++;
                } else {
                    key_a = following;
                    a++;
                }
            }
        }
        cg_barrier();
    }

    CG_NO_UNROLL
    for (int i = thread; i < count; i += threads) {
        if (p->indices)
            p->indices[start + i] = tile_origins[i];
        if (p->values) {
            /* The key of a zero or a NaN does not tell its bits. */
            const cg_key key = tile[i];
            const bool shared =
                p->order.sign && (key == (cg_key)p->order.sign || key == CG_LAST_KEY);

            ((cg_bits *)p->values)[start + i] =
                shared ? from[i - i % length + tile_origins[i]] : cg_bits_of(&p->order, key);
        }
    }
}
