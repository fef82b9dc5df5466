/* A scan in one pass over memory, for operations that may be regrouped.
 *
 * The positions form a matrix that is scanned down its columns, afresh every `length` rows. A block
 * takes a tile of 2^shift columns into shared memory, where each thread scans a stretch of CG_DEPTH
 * rows of one column. What precedes a tile comes from a tree of totals that earlier tiles publish.
 * The tree's shape depends only on the tile's number, so every run rounds alike.
 *
 * Each level (stretches, groups of them, then tiles and the nodes above) joins the totals of its
 * parts in order, and its carry goes into results that the levels below have finished. Carries are
 * never joined to each other. So a part starts from the very number on which the last one ended: a
 * running sum of positive floats never falls, and adding zero changes nothing. */
#include "kernels/portable/atomic.cuh"
#include "templates/subtotal.cuh"

typedef struct cg_params {
    cg_scan_plan plan;
    cg_expr e;
} cg_params;

#define CG_DEPTH CG_SCAN_DEPTH((int)sizeof(cg_item), (int)sizeof(cg_subtotal))
#define CG_TOTAL_WORDS ((int)(sizeof(cg_subtotal) + 3) / 4)
#define CG_IS_CHEAP (CG_COMBINE_WORK <= 4)
#define CG_BATCH (CG_IS_CHEAP ? 8 : 1)
#define CG_READY (1ull << 32)

enum { CG_FAN = 16 }; /* The threads of a group. */

typedef union cg_total_words {
    cg_subtotal total;
    cg_u32 words[CG_TOTAL_WORDS];
} cg_total_words;

/* What precedes a thread: in its own group, and in the groups above. */
typedef struct cg_carries {
    cg_subtotal near, far;
    bool has_near, has_far;
} cg_carries;

/* Where a thread stands in its block. */
typedef struct cg_seat {
    int shift, x, y, height;
    bool live; /* Its column exists. */
} cg_seat;

/* Each column lies by itself. Spare cells after each stretch and column keep the threads of a warp
 * on different banks. */
CG_FN int
cg_cell(cg_seat seat, int row)
{
    const int pitch = seat.height * (CG_DEPTH + 1) + ((CG_DEPTH - 1) >> seat.shift) + 1;

    return seat.x * pitch + row + (int)((cg_u32)row / CG_DEPTH);
}

CG_FN int
cg_at_most(cg_index number, int limit)
{
    return number < limit ? (int)number : limit;
}

/* Joins `count` totals in order, from 1 to CG_FAN - 1 of them. */
CG_FN cg_subtotal
cg_join_all(const cg_expr *e, const cg_subtotal *totals, int count)
{
    cg_subtotal total = totals[0];

    CG_UNROLL_BY(CG_IS_CHEAP ? CG_FAN : 1)
    for (int i = 1; i < CG_FAN - 1; i++)
        if (i < count)
            total = cg_join(e, total, totals[i]);
    return total;
}

/* The carries from the threads of this column, from `from` up to this one. `continues` says that
 * this thread's total is part of the same scan. Every thread of the block calls it. */
CG_FN cg_carries
cg_gather_carries(const cg_expr *e, cg_seat seat, cg_subtotal total, int from, bool continues)
{
    CG_SHARED cg_subtotal threads[CG_THREADS + CG_WARP], groups[CG_THREADS / CG_FAN];
    cg_subtotal *of_threads = threads + seat.x * (seat.height + 1);
    cg_subtotal *of_groups = groups + seat.x * (int)((cg_u32)seat.height / CG_FAN);
    const int group = (int)((cg_u32)seat.y / CG_FAN), first_group = (int)((cg_u32)from / CG_FAN);
    const int first = first_group < group ? group * CG_FAN : from;
    cg_carries carries = {total, total, first < seat.y, first_group < group};

    of_threads[seat.y] = total;
    cg_barrier();
    if (carries.has_near)
        carries.near = cg_settled(cg_join_all(e, of_threads + first, seat.y - first));
    if (seat.y == group * CG_FAN + CG_FAN - 1)
        of_groups[group] = carries.has_near && continues ? cg_join(e, carries.near, total) : total;
    cg_barrier();
    if (carries.has_far)
        carries.far = cg_settled(cg_join_all(e, of_groups + first_group, group - first_group));
    return carries;
}

/* Each word carries its own flag, so neither side needs a fence. */
CG_FN void
cg_publish(cg_u64 *at, cg_subtotal total)
{
    cg_total_words parts = {0};

    parts.total = total;
    CG_EACH(word, CG_TOTAL_WORDS)
        cg_post_u64(at + word, CG_READY | parts.words[word]);
}

CG_FN cg_subtotal
cg_await(const cg_u64 *at)
{
    cg_total_words parts;

    for (;; cg_pause()) {
        cg_u64 all = CG_READY;

        CG_EACH(word, CG_TOTAL_WORDS) {
            const cg_u64 seen = cg_peek_u64(at + word);

            parts.words[word] = (cg_u32)seen;
            all &= seen;
        }
        if (all)
            return parts.total;
    }
}

/* Publishes this tile's `total`, which the last thread of a column holds. Lists the carries from
 * the tiles from `first` up to it, innermost first and 2^shift apart, and returns their number. A
 * node of the tree joins as many others as a column has threads, and its last tile publishes it.
 * `whole` says that no scan starts inside this tile. */
CG_FN int
cg_look_back(const cg_params *p, cg_seat seat, cg_index column, int tile, int first,
             cg_subtotal total, bool whole, cg_subtotal *list)
{
    const int bits = CG_THREADS_SHIFT - seat.shift, last = seat.height - 1;
    const cg_i64 pitch = p->plan.columns * CG_TOTAL_WORDS;
    cg_u64 *level = p->plan.tree + 1 + (cg_i64)column * CG_TOTAL_WORDS;
    bool publishes = true;
    int listed = 0;

    CG_NO_UNROLL
    for (int nodes = (int)p->plan.tiles_down; publishes || first < tile;) {
        const int from = first > (tile & ~last) ? first : tile & ~last, count = tile - from;

        if (publishes && seat.live && seat.y == last)
            cg_publish(level + tile * pitch, cg_settled(total));
        publishes = publishes && (tile & last) == last;
        if (count > 0) {
            const bool reads = seat.live && seat.y < count;
            const bool has_near = count % CG_FAN != 0, has_far = count >= CG_FAN;
            const cg_carries carries = cg_gather_carries(
                &p->e, seat, reads ? cg_await(level + (from + seat.y) * pitch) : total,
                seat.y == count ? 0
                : reads         ? seat.y & -CG_FAN
                                : seat.y,
                true);

            if (seat.y == count && has_near)
                list[listed << seat.shift] = carries.near;
            if (seat.y == count && has_far)
                list[(listed + has_near) << seat.shift] = carries.far;
            cg_barrier();
            CG_NO_UNROLL
            for (const int end = listed + has_near + has_far; listed < end; listed++)
                if (publishes && whole)
                    total = cg_join(&p->e, list[listed << seat.shift], total);
        }
        level += nodes * pitch;
        nodes >>= bits;
        tile >>= bits;
        first >>= bits;
    }
    return listed;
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

/* Scans `count` cells, afresh at `head` and then at every `period`, and
 * returns the last result. The cells before `head` lack their carries, and stay as they are. */
CG_FN cg_subtotal
cg_scan_stretch(const cg_expr *e, cg_item *cells, int count, int head, int period)
{
    cg_subtotal running = cg_subtotal_of(cells[0]);
    int next = head == 0 ? period : head;

    if (head >= count) {
        CG_UNROLL_BY(CG_BATCH)
        for (int i = 1; i < count; i++)
            running = cg_extend(e, running, cells[i]);
        return cg_settled(running);
    }
    CG_UNROLL_BY(CG_BATCH)
    for (int i = 1; i < count; i++) {
        const cg_item item = cells[i];

        running = i == next ? cg_subtotal_of(item) : cg_extend(e, running, item);
        next += i == next ? period : 0;
        if (i >= head)
            cells[i] = cg_item_of(running);
    }
    return cg_settled(running);
}

/* Scans `count` cells that continue a scan, given the thread's carries and `listed` more. */
CG_FN void
cg_carry_into(const cg_expr *e, cg_item *cells, int shift, int count, cg_carries carries,
              const cg_subtotal *list, int listed)
{
    cg_subtotal running = cg_subtotal_of(cells[0]);

    if (carries.has_near)
        cg_foresee(running, carries.near);
    if (carries.has_far)
        cg_foresee(running, carries.far);
    for (int level = 0; level < listed; level++)
        cg_foresee(running, list[level << shift]);
    CG_NO_UNROLL
    for (int first = 0; first < count; first += CG_BATCH) {
        cg_subtotal batch[CG_BATCH];

        CG_EACH(i, CG_BATCH) {
            batch[i] = running = first + i == 0 ? running : cg_extend(e, running, cells[first + i]);
            if (carries.has_near)
                cg_carry(e, carries.near, batch[i]);
            if (carries.has_far)
                cg_carry(e, carries.far, batch[i]);
        }
        CG_NO_UNROLL
        for (int level = 0; level < listed; level++)
            CG_EACH(i, CG_BATCH)
                cg_carry(e, list[level << shift], batch[i]);
        CG_EACH(i, CG_BATCH)
            if (first + i < count)
                cells[first + i] = cg_item_of(batch[i]);
    }
}

/* Blocks wait for each other, so a multiprocessor should hold as many as its shared memory allows.
 * A costly operand keeps its registers. */
#if CG_IS_CHEAP && CG_CHUNKS * CG_LANES >= 8
#define CG_BOUNDS CG_THREADS, sizeof(cg_subtotal) <= 4 ? 6 : sizeof(cg_subtotal) == 8 ? 5 : 4
#else
#define CG_BOUNDS CG_THREADS
#endif

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_BOUNDS)
{
    CG_SHARED cg_item cells[CG_THREADS * (CG_DEPTH + 1) + CG_WARP];
    CG_SHARED cg_subtotal list[CG_SCAN_CARRIES];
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
    const int count = cg_at_most(rows - start, CG_DEPTH);
    const int head = before == 0 ? 0 : cg_at_most(length - before, CG_DEPTH);
    const int from = count > 0 ? (start - cg_at_most(before, start)) / CG_DEPTH : seat.y;
    cg_item *stretch = cells + cg_cell(seat, start);
    cg_subtotal total = {0};
    int listed = 0;

    if (count > 0)
        total = cg_scan_stretch(e, stretch, count, head, cg_at_most(length, CG_DEPTH));
    const cg_carries carries = cg_gather_carries(e, seat, total, from, head == CG_DEPTH);

    if (plan->tree) {
        const cg_index first = top - CG_PLACE_IN_SCAN(top);

        if (head == CG_DEPTH && carries.has_near)
            total = cg_join(e, carries.near, total);
        if (head == CG_DEPTH && carries.has_far)
            total = cg_join(e, carries.far, total);
        listed = cg_look_back(p, seat, column, (int)tile,
                              (int)(first >> (31 - cg_clz_u32((cg_u32)tall))), total,
                              first < top && length - (top - first) >= tall, list + seat.x);
    }
    cg_carry_into(e, stretch, seat.shift, cg_at_most(head, count), carries, list + seat.x,
                  before > start ? listed : 0);
    cg_barrier();

    cg_result *out = (cg_result *)plan->out + origin;
    CG_UNROLL_BY(8)
    for (int row = seat.y; row < rows; row += seat.height)
        out[row * pitch] = cg_finish(e, cells[cg_cell(seat, row)]);
}
