/* Counts the keys of each row by every digit, for all the passes of a radix sort at once. */
#include "kernels/sort/key.cuh"
#include "kernels/sort/tally.cuh"

enum { BATCH = 8 };

CG_FN void
count_element(const cg_radix_plan *p, cg_u32 (*counts)[CG_DIGITS], cg_key bits)
{
    const cg_key key = cg_key_of(&p->order, bits);

    CG_UNROLL
    for (int pass = 0; pass < CG_KEY_BYTES; pass++)
        cg_tally(&counts[pass][cg_digit_of(key, pass)], 1);
}

CG_KERNEL(cg_histogram, cg_radix_plan, CG_DIGITS)
{
    CG_SHARED cg_u32 counts[CG_KEY_BYTES][CG_DIGITS];
    const cg_u32 digit = cg_thread();
    const cg_i64 row = cg_block() / p->parts, start = cg_block() % p->parts * p->share;
    const cg_bits *from = (const cg_bits *)p->from + row * p->length, *part = from + start;
    const cg_u32 count = (cg_u32)(p->length - start < p->share ? p->length - start : p->share);
    const cg_key first = cg_key_of(&p->order, from[0]);
    cg_u32 i = cg_thread();

    for (int pass = 0; pass < CG_KEY_BYTES; pass++)
        counts[pass][digit] = 0;
    cg_barrier();

    CG_NO_UNROLL
    for (; i + (BATCH - 1) * CG_DIGITS < count; i += BATCH * CG_DIGITS) {
        cg_key bits[BATCH];

        CG_UNROLL
        for (int k = 0; k < BATCH; k++)
            bits[k] = (part + i)[k * CG_DIGITS];
        CG_UNROLL
        for (int k = 0; k < BATCH; k++)
            count_element(p, counts, bits[k]);
    }
    CG_NO_UNROLL
    for (; i < count; i += CG_DIGITS)
        count_element(p, counts, part[i]);
    cg_barrier();

    for (int pass = 0; pass < CG_KEY_BYTES; pass++) {
        if (counts[pass][digit] == 0)
            continue;
        cg_atomic_add_count((cg_count *)p->histogram + (row * CG_KEY_BYTES + pass) * CG_DIGITS +
                                digit,
                            counts[pass][digit]);
        if (digit != cg_digit_of(first, pass))
            ((volatile cg_u8 *)&p->state->needed)[pass] = 1;
    }
}
