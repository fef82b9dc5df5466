/* Packs a mask into bits and ranks them. The block that finishes last adds up the tiles. */
#include "kernels/movement/compact.h"
#include "kernels/portable/atomic.cuh"

#define CG_SUM_THREADS CG_COMPACT_THREADS
#include "kernels/portable/block_sum.cuh"

enum { CG_TILES_PER_THREAD = 8 };

typedef struct CG_ALIGNED(16) cg_mask_bytes {
    cg_u32 quads[8];
} cg_mask_bytes;

CG_FN cg_u32
cg_pack_mask(const cg_u8 *mask, cg_i64 left)
{
    cg_u32 bits = 0;

    if (left < 32 || (cg_u64)mask % 16 != 0) {
        CG_UNROLL_BY(4)
        for (int i = 0; i < (left < 32 ? (int)left : 32); i++)
            bits |= (cg_u32)(mask[i] != 0) << i;
        return bits;
    }
    const cg_mask_bytes bytes = *(const cg_mask_bytes *)mask;
    CG_UNROLL
    for (int i = 0; i < 8; i++) {
        /* The top bit of each byte that is not zero; the product gathers the four of them. */
        const cg_u32 quad = bytes.quads[i];
        const cg_u32 tops = (((quad & 0x7f7f7f7fu) + 0x7f7f7f7fu) | quad) & 0x80808080u;

        bits |= (tops * 0x00204081u) >> 28 << (4 * i);
    }
    return bits;
}

/* Turns the count of each tile into the sum of those before it. */
CG_FN void
cg_add_up_tiles(const cg_count_plan *p)
{
    const cg_i64 tiles = cg_blocks();
    cg_i64 total = 0;

    CG_NO_UNROLL
    for (cg_i64 base = 0; base < tiles; base += CG_COMPACT_THREADS * CG_TILES_PER_THREAD) {
        const cg_i64 first = base + cg_thread() * CG_TILES_PER_THREAD;
        cg_u32 counts[CG_TILES_PER_THREAD], own = 0, all;

        CG_UNROLL
        for (int i = 0; i < CG_TILES_PER_THREAD; i++)
            own += counts[i] = first + i < tiles ? (cg_u32)p->starts[first + i] : 0;
        cg_i64 start = total + cg_sum_before(own, &all);
        CG_UNROLL
        for (int i = 0; i < CG_TILES_PER_THREAD; i++) {
            if (first + i < tiles)
                p->starts[first + i] = start;
            start += counts[i];
        }
        total += all;
        cg_barrier();
    }
    if (cg_thread() == 0)
        *p->total = total;
}

CG_KERNEL(cg_compact_count, cg_count_plan, CG_COMPACT_THREADS)
{
    CG_SHARED bool last;
    const cg_i64 index = (cg_i64)cg_block() * CG_COMPACT_THREADS + cg_thread();
    cg_mask_word word;
    cg_u32 all;

    word.bits = cg_pack_mask(p->mask + index * 32, p->size - index * 32);
    word.rank = cg_sum_before((cg_u32)cg_popcount_u32(word.bits), &all);
    p->words[index] = word;
    if (cg_thread() == 0) {
        p->starts[cg_block()] = all;
        cg_fence();
        last = cg_atomic_add_u32(p->ticket, 1) == cg_blocks() - 1;
        if (last) {
            *p->ticket = 0;
            cg_fence();
        }
    }
    cg_barrier();
    if (last)
        cg_add_up_tiles(p);
}
