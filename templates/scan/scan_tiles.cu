/* A scan in one pass over memory, for operations that may be regrouped.
 *
 * The positions form a matrix that is scanned down its columns, afresh every `length` rows. A block
 * takes a tile of 2^shift columns into shared memory, where each thread scans a stretch of CG_DEPTH
 * rows of one column. What precedes a tile comes from a tree of totals that earlier tiles publish.
 * The tree's shape depends only on the tile's number, so every run rounds alike. */
#include "kernels/portable/atomic.cuh"

typedef struct cg_params {
    cg_scan_plan plan;
    cg_expr e;
} cg_params;

#define CG_DEPTH CG_SCAN_DEPTH((int)sizeof(cg_item))
#define CG_ITEM_WORDS ((int)(sizeof(cg_item) + 3) / 4)
#define CG_SCAN_UNROLL (CG_COMBINE_WORK <= 4 ? 8 : 1)
#define CG_READY (1ull << 32)

typedef union cg_item_words {
    cg_item item;
    cg_u32 words[CG_ITEM_WORDS];
} cg_item_words;

/* Where a thread stands in its block. */
typedef struct cg_seat {
    int shift, x, y, height;
    bool live; /* Its column exists. */
} cg_seat;

/* A spare row before each stretch keeps the threads on different banks, and holds its carry. */
CG_FN int
cg_cell(cg_seat seat, int row)
{
    return ((row + (int)((cg_u32)row / CG_DEPTH) + 1) << seat.shift) + seat.x;
}

CG_FN int
cg_at_most(cg_index number, int limit)
{
    return number < limit ? (int)number : limit;
}

/* Combines `item` with those of the `reach` threads above it. Every thread of the block calls it,
 * and a barrier lies between two calls. */
CG_FN cg_item
cg_scan_threads(const cg_expr *e, cg_seat seat, cg_item item, int reach)
{
    CG_SHARED cg_item totals[CG_THREADS];
    const int per_warp = CG_WARP >> seat.shift, above = seat.y & (per_warp - 1);

    CG_NO_UNROLL
    for (int by = 1; by < per_warp; by *= 2) {
        cg_item_words other = {0};

        other.item = item;
        CG_EACH(word, CG_ITEM_WORDS)
            other.words[word] = cg_shuffle_up(other.words[word], by << seat.shift);
        if (by <= above && by <= reach)
            item = cg_combine(e, other.item, item);
    }
    totals[cg_thread()] = item;
    cg_barrier();
    CG_NO_UNROLL
    for (int by = above + 1; by <= reach; by += per_warp)
        item = cg_combine(e, totals[(int)cg_thread() - (by << seat.shift)], item);
    return item;
}

/* Each word carries its own flag, so neither side needs a fence. */
CG_FN void
cg_publish(cg_u64 *at, cg_item item)
{
    cg_item_words total = {0};

    total.item = item;
    CG_EACH(word, CG_ITEM_WORDS)
        cg_post_u64(at + word, CG_READY | total.words[word]);
}

CG_FN cg_item
cg_await(const cg_u64 *at)
{
    cg_item_words total;

    for (;; cg_pause()) {
        cg_u64 all = CG_READY;

        CG_EACH(word, CG_ITEM_WORDS) {
            const cg_u64 seen = cg_peek_u64(at + word);

            total.words[word] = (cg_u32)seen;
            all &= seen;
        }
        if (all)
            return total.item;
    }
}

/* Publishes this tile's `total`, and returns what the tiles from `first` up to it come to. A node
 * of the tree joins as many others as a column has threads, and its last tile publishes it.
 * `whole` says that no scan starts inside this tile. */
CG_FN cg_item
cg_look_back(const cg_params *p, cg_seat seat, cg_index column, int tile, int first, cg_item total,
             bool whole)
{
    CG_SHARED cg_item joined[CG_WARP];
    const int bits = CG_THREADS_SHIFT - seat.shift, last = seat.height - 1;
    const cg_i64 pitch = p->plan.columns * CG_ITEM_WORDS;
    cg_u64 *level = p->plan.tree + 1 + (cg_i64)column * CG_ITEM_WORDS;
    cg_item prefix = total;
    bool publishes = true, found = false;

    CG_NO_UNROLL
    for (int nodes = (int)p->plan.tiles_down; publishes || first < tile;) {
        const int from = first > (tile & ~last) ? first : tile & ~last, count = tile - from;

        if (publishes && seat.live && seat.y == last)
            cg_publish(level + tile * pitch, total);
        if (count > 0) {
            const bool reads = seat.live && seat.y < count;
            cg_item item = reads ? cg_await(level + (from + seat.y) * pitch) : total;

            item = cg_scan_threads(&p->e, seat, item, reads ? seat.y : 0);
            if (seat.y == count - 1)
                joined[seat.x] = item;
            cg_barrier();
            prefix = found ? cg_combine(&p->e, joined[seat.x], prefix) : joined[seat.x];
            found = true;
            if (whole)
                total = cg_combine(&p->e, joined[seat.x], total);
        }
        publishes = publishes && (tile & last) == last;
        level += nodes * pitch;
        nodes >>= bits;
        tile >>= bits;
        first >>= bits;
    }
    return prefix;
}

/* Computes the operand into `cells`. `origin` is the position of the top of this thread's column.
 */
CG_FN void
cg_fill_tile(const cg_params *p, cg_seat seat, cg_index origin, int rows, cg_item *cells)
{
    const cg_expr *e = &p->e;
    const cg_index pitch = (cg_index)p->plan.columns;
    const bool vectors =
        CG_VECTORS && e->vectors && seat.shift == 0 && rows == CG_THREADS * CG_DEPTH;

#define CG_GROUP(chunk) (top + ((chunk)*CG_THREADS + seat.y) * CG_LANES)
#define CG_SINGLE(chunk, lane) (top + seat.y + ((chunk)*CG_LANES + (lane)) * seat.height)

    CG_NO_UNROLL
    for (int top = 0; top + seat.y < rows; top += CG_CHUNKS * CG_LANES * seat.height) {
        cg_inputs in[CG_CHUNKS];
        cg_outputs out[CG_CHUNKS];

        if (vectors) {
            CG_EACH(chunk, CG_CHUNKS)
                cg_load_lanes(e, cg_locate(e, 0, origin + CG_GROUP(chunk)), &in[chunk]);
        } else {
            CG_EACH(chunk, CG_CHUNKS)
                CG_EACH(lane, CG_LANES) {
                    const int row = cg_at_most(CG_SINGLE(chunk, lane), rows - 1);
                    cg_load_lane(e, cg_locate(e, 0, origin + row * pitch), &in[chunk], lane);
                }
        }
        CG_EACH(chunk, CG_CHUNKS)
            CG_EACH(lane, CG_LANES)
                cg_compute(e, &in[chunk], &out[chunk], lane);
        if (vectors) {
            CG_EACH(chunk, CG_CHUNKS) {
                cg_item *group = cells + cg_cell(seat, CG_GROUP(chunk));

                cg_store_lanes(e, cg_locate(e, 0, origin + CG_GROUP(chunk)), &out[chunk]);
                CG_EACH(lane, CG_LANES)
                    group[lane] = out[chunk].result[lane];
            }
        } else {
            CG_EACH(chunk, CG_CHUNKS)
                CG_EACH(lane, CG_LANES) {
                    const int row = CG_SINGLE(chunk, lane);

                    if (row < rows)
                        cg_store_lane(e, cg_locate(e, 0, origin + row * pitch), &out[chunk], lane);
                    cells[cg_cell(seat, row)] = out[chunk].result[lane];
                }
        }
    }
}

/* Scans `count` cells that lie 2^shift apart, afresh at `head` and then at every `period`. */
CG_FN cg_item
cg_scan_stretch(const cg_expr *e, cg_item *cells, int shift, int count, int head, int period)
{
    cg_item running = cells[0];

    if (head == 0)
        head = period;
    CG_UNROLL_BY(CG_SCAN_UNROLL)
    for (int i = 1; i < count; i++) {
        const cg_item item = cells[i << shift];

        running = i == head ? item : cg_combine(e, running, item);
        head += i == head ? period : 0;
        cells[i << shift] = running;
    }
    return running;
}

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_THREADS)
{
    CG_SHARED cg_item cells[CG_THREADS * (CG_DEPTH + 1) + CG_WARP];
    CG_SHARED cg_u32 ticket;
    const cg_expr *e = &p->e;
    const cg_scan_plan *plan = &p->plan;
    const cg_index length = (cg_index)plan->length.length, pitch = (cg_index)plan->columns;
    cg_index number = (cg_index)cg_block();
    cg_seat seat;

    /* A block may wait only for those that have started, so tiles go out in order of arrival. */
    if (plan->tree) {
        if (cg_thread() == 0)
            ticket = cg_atomic_add_u32(plan->tree, 1);
        cg_barrier();
        number = (cg_index)ticket;
    }
    seat.shift = (int)plan->shift;
    seat.x = (int)cg_thread() & ((1 << seat.shift) - 1);
    seat.y = (int)cg_thread() >> seat.shift;
    seat.height = CG_THREADS >> seat.shift;

    const int tall = seat.height * CG_DEPTH, start = seat.y * CG_DEPTH;
    const cg_index tile = cg_quotient(number, &plan->tiles_across), top = tile * tall;
    const cg_index column =
        ((number - tile * (cg_index)plan->tiles_across.length) << seat.shift) + seat.x;
    const cg_index origin = top * pitch + column;
    seat.live = column < pitch;
    const int rows = seat.live ? cg_at_most((cg_index)plan->rows - top, tall) : 0;

    cg_fill_tile(p, seat, origin, rows, cells);
    cg_barrier();

#define CG_PLACE_IN_SCAN(row) ((row)-cg_quotient(row, &plan->length) * length)
    const cg_index before = CG_PLACE_IN_SCAN(top + start);
    const int behind = cg_at_most(CG_PLACE_IN_SCAN(top + (start + CG_DEPTH - 1)), tall);
    const int count = cg_at_most(rows - start, CG_DEPTH);
    const int head = before == 0 ? 0 : cg_at_most(length - before, CG_DEPTH);
    cg_item *stretch = cells + cg_cell(seat, start), *carry = stretch - (1 << seat.shift);
    cg_item total = {0};

    if (count > 0)
        total = cg_scan_stretch(e, stretch, seat.shift, count, head, cg_at_most(length, CG_DEPTH));
    total = cg_scan_threads(e, seat, total, count > 0 ? cg_at_most(behind / CG_DEPTH, seat.y) : 0);
    stretch[CG_DEPTH << seat.shift] = total;
    cg_barrier();

    cg_item incoming = seat.y > 0 ? *carry : total;
    if (plan->tree) {
        const cg_index first = top - CG_PLACE_IN_SCAN(top);
        const cg_item prefix = cg_look_back(p, seat, column, (int)tile,
                                            (int)(first >> (31 - cg_clz_u32((cg_u32)tall))), total,
                                            first < top && length - (top - first) >= tall);

        if (before > start)
            incoming = seat.y > 0 ? cg_combine(e, prefix, incoming) : prefix;
    }
    CG_UNROLL_BY(CG_SCAN_UNROLL)
    for (int i = 0; i < cg_at_most(head, count); i++)
        stretch[i << seat.shift] = cg_combine(e, incoming, stretch[i << seat.shift]);
    cg_barrier();

    cg_result *out = (cg_result *)plan->out + origin;
    CG_UNROLL_BY(8)
    for (int row = seat.y; row < rows; row += seat.height)
        out[row * pitch] = cg_finish(e, cells[cg_cell(seat, row)]);
}
