/* Sends the item that an expression gives at each position to the slot that it also gives.
 *
 * Besides what templates/ports.cuh lists, the generated source defines CG_MODE; cg_item; cg_target,
 * with CG_TARGET_KIND and the CG_PART_BITS of its real part; and cg_update(e, element, item). */
#include "kernels/portable/atomic.cuh"
#include "templates/scatter/scatter_plan.h"

typedef struct cg_params {
    cg_scatter_plan plan;
    cg_expr e;
} cg_params;

#define CG_HAS_BINS (CG_MODE == CG_SCATTER_TALLY || CG_MODE == CG_SCATTER_COUNT)
#define CG_IS_INSIDE(slot) ((cg_u64)(slot) < (cg_u64)p->plan.slots)

#if CG_MODE == CG_SCATTER_RUNS || CG_MODE == CG_SCATTER_LAST
/* Computes CG_LANES positions from `first` on. Those past the end repeat it. */
CG_FN void
cg_look_ahead(const cg_params *p, cg_index first, cg_outputs *out)
{
    cg_inputs in;

    CG_EACH(lane, CG_LANES) {
        const cg_index i = first + lane < (cg_index)p->plan.count ? first + lane : first;

        cg_load_lane(&p->e, cg_locate(&p->e, 0, i), &in, lane);
    }
    CG_EACH(lane, CG_LANES)
        cg_compute(&p->e, &in, out, lane);
}
#endif

#if CG_MODE == CG_SCATTER_LAST

/* Each position claims its slot's entry in a hash table, where the greatest claim stays. On the
 * second turn it stores its item if that claim is its own. */
CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_LAST_THREADS)
{
    CG_SHARED cg_u64 claims[2 << CG_LAST_BITS];
    const cg_u32 mask = (cg_u32)p->plan.entries - 1;

    CG_NO_UNROLL
    for (cg_u32 entry = cg_thread(); entry <= mask; entry += cg_threads())
        claims[entry] = 0;
    CG_NO_UNROLL
    for (int turn = 0; turn < 2; turn++) {
        cg_barrier();
        CG_NO_UNROLL
        for (cg_u32 i = cg_thread(); i < (cg_u32)p->plan.count; i += cg_threads()) {
            cg_outputs out;

            cg_look_ahead(p, (cg_index)i, &out);
            if (!CG_IS_INSIDE(out.slot[0]))
                continue;
            const cg_u64 key = (cg_u64)out.slot[0] + 1, own = key << CG_LAST_BITS | i;
            cg_u32 entry = (cg_u32)(key * 0x9e3779b97f4a7c15ull >> 40) & mask;
            cg_u64 seen;

            while ((seen = cg_atomic_cas_u64(&claims[entry], 0, own)) != 0 &&
                   seen >> CG_LAST_BITS != key)
                entry = (entry + 1) & mask;
            if (seen == own)
                ((cg_target *)p->plan.target)[out.slot[0]] = out.item[0];
            else if (seen != 0 && seen < own)
                cg_atomic_max_u64(&claims[entry], own);
        }
    }
}

#elif CG_MODE == CG_SCATTER_RUNS

/* The thread at the head of each run of equal slots goes through it alone. */
CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_THREADS)
{
    const cg_index count = (cg_index)p->plan.count;
    cg_index i = (cg_index)cg_block() * CG_THREADS + (cg_index)cg_thread();
    cg_outputs out;

    if (i >= count)
        return;
    cg_look_ahead(p, i > 0 ? i - 1 : 0, &out);
    const cg_i64 slot = i > 0 ? out.slot[1] : out.slot[0];
    if (!CG_IS_INSIDE(slot) || (i > 0 && out.slot[0] == slot))
        return;

    cg_target *at = (cg_target *)p->plan.target + slot;
    cg_target element = *at;
    CG_NO_UNROLL
    for (bool more = true; more && i < count; i += CG_LANES) {
        cg_look_ahead(p, i, &out);
        CG_EACH(lane, CG_LANES) {
            more = more && i + lane < count && out.slot[lane] == slot;
            if (more)
                element = cg_update(&p->e, element, out.item[lane]);
        }
    }
    *at = element;
}

#else

typedef CG_PASTE(cg_u, CG_PART_BITS) cg_word;

/* Replaces the `type` at `at`, which `result` knows as `old`, atomically. An element that would
 * not change is only read, which is what most updates of a maximum come to. */
#define CG_EXCHANGE(type, at, old, result)                                            \
    union {                                                                           \
        cg_word word;                                                                 \
        type value;                                                                   \
    } seen = {*(volatile cg_word *)(at)}, next;                                       \
    for (;;) {                                                                        \
        const cg_word expected = seen.word;                                           \
        const type old = seen.value;                                                  \
        next.value = result;                                                          \
        if (next.word == expected)                                                    \
            break;                                                                    \
        seen.word = CG_PASTE(cg_atomic_cas_u, CG_PART_BITS)(at, expected, next.word); \
        if (seen.word == expected)                                                    \
            break;                                                                    \
    }

#if CG_MODE >= CG_SCATTER_ADD
#include "templates/scatter/scatter_add.cuh"
#else
CG_FN void
cg_deliver(const cg_params *p, void *bins, cg_i64 slot, cg_item item)
{
    cg_target *at = (cg_target *)p->plan.target + slot;

#if CG_MODE == CG_SCATTER_STORE
    *at = item;
#elif CG_MODE == CG_SCATTER_CLAIM
    CG_PASTE(cg_atomic_max_u, CG_PART_BITS)(at, item);
#else
    CG_EXCHANGE(cg_target, at, old, cg_update(&p->e, old, item))
#endif
}
#endif

/* Blocks take stretches of the positions in turn. */
CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_THREADS)
{
    const cg_expr *e = &p->e;
    const cg_index stretch = CG_THREADS * CG_CHUNKS * CG_LANES, count = (cg_index)p->plan.count;
    const cg_index hop = (cg_index)cg_blocks() * stretch, thread = (cg_index)cg_thread();
#if CG_HAS_BINS
    CG_SHARED cg_bin bins[CG_BIN_BYTES / sizeof(cg_bin)];

    cg_clear_bins(&p->plan, bins);
#else
    void *bins = 0;
#endif

    CG_NO_UNROLL
    for (cg_index base = (cg_index)cg_block() * stretch; base + thread < count; base += hop) {
        const bool vectors = CG_VECTORS && e->vectors && base + stretch <= count;
        const cg_index first = base + thread;
        cg_inputs in[CG_CHUNKS];
        cg_outputs out[CG_CHUNKS];

        /* As in map.cu, lanes lie a block apart without vectors, and spare ones repeat the first.
         */
#define CG_SPREAD(chunk, lane) (first + ((chunk)*CG_LANES + (lane)) * CG_THREADS)
        CG_EACH(chunk, CG_CHUNKS)
            if (vectors) {
                const cg_index i = base + (chunk * CG_THREADS + thread) * CG_LANES;

                cg_load_lanes(e, cg_locate(e, 0, i), &in[chunk]);
            } else {
                CG_EACH(lane, CG_LANES) {
                    const cg_index i = CG_SPREAD(chunk, lane);

                    cg_load_lane(e, cg_locate(e, 0, i < count ? i : first), &in[chunk], lane);
                }
            }
        CG_EACH(chunk, CG_CHUNKS)
            CG_EACH(lane, CG_LANES)
                cg_compute(e, &in[chunk], &out[chunk], lane);
        CG_EACH(chunk, CG_CHUNKS)
            CG_EACH(lane, CG_LANES)
                if (CG_SPREAD(chunk, lane) < count && CG_IS_INSIDE(out[chunk].slot[lane]))
                    cg_deliver(p, bins, out[chunk].slot[lane], out[chunk].item[lane]);
        if (count - first <= hop)
            break;
    }
#if CG_HAS_BINS
    cg_flush_bins(&p->plan, bins);
#endif
}

#endif
