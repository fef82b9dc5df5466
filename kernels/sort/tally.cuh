/* Counting within a warp or a block. Counts have 64 bits if CG_WIDE, and otherwise 32.
 *
 *   cg_tally(at, x)              adds to a cg_u32 in shared memory
 *   cg_take_turn(next, digit)    next[digit]++ in shared memory, by every lane in the order of the
 *                                lanes; the digit has 8 bits, and `next` is this warp's own */
#ifndef CG_KERNELS_SORT_TALLY_CUH
#define CG_KERNELS_SORT_TALLY_CUH

#include "kernels/portable/atomic.cuh"

#if CG_WIDE
typedef cg_u64 cg_count;
#define cg_atomic_add_count cg_atomic_add_u64
#else
typedef cg_u32 cg_count;
#define cg_atomic_add_count cg_atomic_add_u32
#endif

#ifdef __CUDACC__

#define cg_tally(at, x) cg_atomic_add_u32(at, x)

/* The lanes that have the same `bit` of `digit` as this one. From C++, the compiler would test the
 * bit twice. */
CG_FN cg_u32
cg_lanes_alike(cg_u32 digit, cg_u32 bit)
{
    cg_u32 lanes;

    asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                 "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
                 : "=r"(lanes)
                 : "r"(digit), "r"(bit));
    return lanes;
}

/* Eight votes are faster than the match instruction, whose time grows with the distinct values. */
CG_FN cg_u32
cg_take_turn(cg_u32 *next, cg_u32 digit)
{
    const cg_u32 lane = cg_thread() % CG_WARP;
    cg_u32 peers = CG_WHOLE_WARP, first = 0;

    CG_UNROLL
    for (int bit = 0; bit < 8; bit++)
        peers &= cg_lanes_alike(digit, 1u << bit);

    const cg_u32 leader = CG_WARP - 1 - cg_clz_u32(peers);
    const cg_u32 before = cg_popcount_u32(peers & ((1u << lane) - 1));
    if (lane == leader)
        first = cg_atomic_add_u32(&next[digit], before + 1);
    return cg_shuffle(first, leader) + before;
}

#else

/* The threads of a block never run at the same time. */
#define cg_tally(at, x) (*(at) += (x))

/* After an exchange, the lanes resume in order. */
CG_FN cg_u32
cg_take_turn(cg_u32 *next, cg_u32 digit)
{
    cg_exchange(0);
    return next[digit]++;
}

#endif

/* The sum over this lane and those below it. */
CG_FN cg_count
cg_count_through_lane(cg_count count)
{
    CG_UNROLL
    for (cg_u32 by = 1; by < CG_WARP; by *= 2) {
        cg_count below = cg_shuffle_up((cg_u32)count, by);
#if CG_WIDE
        below |= (cg_u64)cg_shuffle_up((cg_u32)(count >> 32), by) << 32;
#endif
        if (cg_thread() % CG_WARP >= by)
            count += below;
    }
    return count;
}

/* The sum over the threads below this one. `sums` is shared, with room for each warp. */
CG_FN cg_count
cg_count_before_thread(cg_count count, cg_count *sums, int warps)
{
    const int warp = (int)(cg_thread() / CG_WARP);
    cg_count total = cg_count_through_lane(count);

    if (cg_thread() % CG_WARP == CG_WARP - 1)
        sums[warp] = total;
    cg_barrier();
    CG_UNROLL
    for (int other = 0; other < warps - 1; other++)
        total += other < warp ? sums[other] : 0;
    return total - count;
}

#endif
