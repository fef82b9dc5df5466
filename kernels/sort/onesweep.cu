/* One pass of a stable radix sort, which reads and writes each element once (the method of Adinets
 * and Merrill, "Onesweep", 2022).
 *
 * A block takes the next tile, orders it by one digit in shared memory, learns from the earlier
 * tiles of its row where each digit's run goes, and writes the runs. Tiles go out by ticket, so a
 * block only ever waits for blocks that have started. */
#include "kernels/sort/key.cuh"
#include "kernels/sort/tally.cuh"

enum {
    WARPS = CG_DIGITS / CG_WARP,
    ITEMS = CG_ONESWEEP_ITEMS(CG_KEY_BYTES + CG_INDEXED * sizeof(cg_count)),
    TILE = ITEMS * CG_DIGITS,
    LOOK = 4, /* Earlier tiles that are read at a time. */
};

/* Four blocks to a multiprocessor leave too few registers for indices or wide counts. */
#define THREADS_AND_BLOCKS CG_DIGITS, (CG_INDEXED || CG_WIDE ? 3 : 4)

/* A word of `progress` holds a count above a stage of two bits. Stages go round from pass to pass,
 * so that the last stage of one reads as "not yet" in the next, and nothing needs clearing. */
enum { OWN_COUNT = 1, RUNNING_COUNT = 2 };

CG_FN cg_count
progress_word(cg_count count, cg_u32 turn, cg_u32 stage)
{
    return count << 2 | (2 * turn + stage) % 4;
}

/* Where this tile's run of a digit starts in the row. `word` is its own for that digit. */
CG_FN cg_count
look_back(const volatile cg_count *word, cg_u32 earlier, cg_u32 turn)
{
    cg_count total = 0;

    for (;;) {
        cg_count seen[LOOK];

        CG_UNROLL
        for (int k = 0; k < LOOK; k++)
            seen[k] = (cg_u32)k < earlier ? word[-(k + 1) * CG_DIGITS] : 0;
        CG_UNROLL
        for (int k = 0; k < LOOK; k++) {
            const cg_u32 stage = ((cg_u32)seen[k] - 2 * turn) % 4;

            if (stage == 0)
                break;
            total += seen[k] >> 2;
            if (stage == RUNNING_COUNT)
                return total;
            word -= CG_DIGITS;
            earlier--;
        }
    }
}

/* Where a pass writes a row. */
typedef struct outlet {
    const cg_radix_plan *plan;
    const cg_count *shifts; /* For each digit, from a slot in the tile to a place in the row. */
    cg_bits *values;
    cg_count *carried;
    cg_i64 *kept;
} outlet;

CG_FN void
write_element(const outlet *out, cg_u32 slot, cg_key bits, cg_count index, bool is_last)
{
    const cg_radix_plan *p = out->plan;
    const cg_count at = out->shifts[cg_digit_of(cg_key_of(&p->order, bits), p->pass)] + slot;

    if (!CG_INDEXED || !is_last || p->wants_values)
        out->values[at] = (cg_bits)bits;
    if (CG_INDEXED && is_last)
        out->kept[at] = (cg_i64)index;
    else if (CG_INDEXED)
        out->carried[at] = index;
}

CG_KERNEL(cg_onesweep, cg_radix_plan, THREADS_AND_BLOCKS)
{
    CG_SHARED cg_bits staged[TILE];
    CG_SHARED cg_count staged_indices[CG_INDEXED ? TILE : 1];
    CG_SHARED cg_u32 next[WARPS][CG_DIGITS];
    CG_SHARED cg_count shifts[CG_DIGITS], sums[2][WARPS];
    CG_SHARED cg_u32 ticket;
    const cg_u32 thread = cg_thread(), warp = thread / CG_WARP, pass = p->pass;
    cg_u64 needed = p->state->needed;

    if (thread == 0)
        ticket = cg_atomic_add_u32(&p->state->tickets[pass], 1);

    /* A digit that all keys share needs no pass. The passes that do run alternate between the
     * buffers so that the last one writes the result. */
    needed += needed == 0;
    if ((needed >> 8 * pass & 1) == 0)
        return;
    const cg_u32 later = cg_popcount_u64(needed >> 8 * pass) - 1;
    const cg_u32 turn = cg_popcount_u64(needed) - 1 - later;

    CG_UNROLL
    for (int w = 0; w < WARPS; w++)
        next[w][thread] = 0;
    cg_barrier();

    const cg_u32 row = ticket / p->tiles, tile = ticket % p->tiles;
    const cg_i64 row_start = row * p->length, start = (cg_i64)tile * TILE;
    const int count = p->length - start < TILE ? (int)(p->length - start) : TILE;
    const int first = (int)(warp * ITEMS * CG_WARP + thread % CG_WARP);
    const void *source = turn == 0 ? p->from : later % 2 ? p->values : p->spare_values;
    const cg_bits *from = (const cg_bits *)source + row_start + start + first;
    cg_key bits[ITEMS];
    cg_count indices[ITEMS];

    /* Padding sorts last, and only a row's last tile has any, so no other tile counts it. */
    CG_UNROLL
    for (int i = 0; i < ITEMS; i++)
        bits[i] = i * CG_WARP < count - first ? from[i * CG_WARP] : (cg_key)p->order.last;
    if (CG_INDEXED) {
        const cg_count *carried = (const cg_count *)(later % 2 ? p->indices : p->spare_indices) +
                                  row_start + start + first;

        CG_UNROLL
        for (int i = 0; i < ITEMS; i++)
            indices[i] = turn > 0 && i * CG_WARP < count - first
                             ? carried[i * CG_WARP]
                             : (cg_count)start + first + i * CG_WARP;
    }

    cg_u32 digits[(ITEMS + 3) / 4] = {0}; /* Packed, to spare registers. */
    CG_UNROLL
    for (int i = 0; i < ITEMS; i++) {
        const cg_u32 digit = cg_digit_of(cg_key_of(&p->order, bits[i]), pass);

        digits[i / 4] |= digit << i % 4 * 8;
        cg_tally(&next[warp][digit], 1);
    }
    cg_barrier();

    /* Each thread now looks after the digit that has its number. */
    volatile cg_count *word = (cg_count *)p->progress + (cg_i64)ticket * CG_DIGITS + thread;
    cg_u32 run = 0;
    cg_count place = 0;

    CG_UNROLL
    for (int w = 0; w < WARPS; w++)
        run += next[w][thread];
    if (tile == 0) {
        const cg_count *histogram = (const cg_count *)p->histogram;

        place = cg_count_before_thread(
            histogram[((cg_i64)row * CG_KEY_BYTES + pass) * CG_DIGITS + thread], sums[0], WARPS);
    }
    *word = progress_word(place + run, turn, tile == 0 ? RUNNING_COUNT : OWN_COUNT);

    const cg_u32 run_start = (cg_u32)cg_count_before_thread(run, sums[1], WARPS);
    cg_u32 slot = run_start;
    CG_UNROLL
    for (int w = 0; w < WARPS; w++) {
        const cg_u32 taken = next[w][thread];

        next[w][thread] = slot;
        slot += taken;
    }
    cg_barrier();

    CG_UNROLL
    for (int i = 0; i < ITEMS; i++) {
        slot = cg_take_turn(next[warp], digits[i / 4] >> i % 4 * 8 & (CG_DIGITS - 1));
        staged[slot] = (cg_bits)bits[i];
        if (CG_INDEXED)
            staged_indices[slot] = indices[i];
    }

    if (tile > 0) {
        place = look_back(word, tile, turn);
        *word = progress_word(place + run, turn, RUNNING_COUNT);
    }
    shifts[thread] = place - run_start;
    cg_barrier();

    outlet out;
    out.plan = p;
    out.values = (cg_bits *)(later % 2 ? p->spare_values : p->values) + row_start;
    out.carried = (cg_count *)(later % 2 ? p->spare_indices : p->indices) + row_start;
    out.kept = (cg_i64 *)p->indices + row_start;
    out.shifts = shifts;

    /* Whole tiles get loops with no branch inside, so that their loads overlap. */
#define WRITE(slot, is_last) \
    write_element(&out, slot, staged[slot], staged_indices[CG_INDEXED ? (slot) : 0], is_last)
    if (count < TILE) {
        CG_NO_UNROLL
        for (slot = thread; slot < (cg_u32)count; slot += CG_DIGITS)
            WRITE(slot, later == 0);
    } else if (CG_INDEXED && later == 0) {
        CG_UNROLL
        for (int i = 0; i < ITEMS; i++)
            WRITE(thread + i * CG_DIGITS, true);
    } else {
        CG_UNROLL
        for (int i = 0; i < ITEMS; i++)
            WRITE(thread + i * CG_DIGITS, false);
    }
}
