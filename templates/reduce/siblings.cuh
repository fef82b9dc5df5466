/* Reductions that take their items in one pass, as one accumulator, and how threads merge it,
 * always in the same order. CG_SIBLINGS(X) lists their numbers. With a CG_LEVEL of 0, this defines
 * cg_p0_acc and so on. */
#define CG_OF_LEVEL(name) CG_PASTE(CG_PASTE(cg_p, CG_LEVEL), _##name)

#if CG_TEAM > 0
#define CG_UNROLL_FOR_TEAM CG_UNROLL
#else
#define CG_UNROLL_FOR_TEAM CG_NO_UNROLL
#endif

typedef struct {
#define CG_AS_FIELD(n) cg_r##n##_acc r##n;
    CG_SIBLINGS(CG_AS_FIELD)
} CG_OF_LEVEL(acc);

typedef union {
    CG_OF_LEVEL(acc) acc;
    cg_u32 words[(sizeof(CG_OF_LEVEL(acc)) + 3) / 4];
} CG_OF_LEVEL(words);

CG_FN
CG_OF_LEVEL(acc) CG_OF_LEVEL(start)(const cg_expr *e)
{
    CG_OF_LEVEL(acc) acc;

#define CG_AS_START(n) acc.r##n = cg_r##n##_acc_start(&e->reducer##n);
    CG_SIBLINGS(CG_AS_START)
    return acc;
}

CG_FN
CG_OF_LEVEL(acc)
CG_OF_LEVEL(add)
(const cg_expr *e, CG_OF_LEVEL(acc) acc, const cg_outputs *out, int lane, cg_index index,
 cg_index count)
{
#define CG_AS_ADD(n) acc.r##n = cg_r##n##_acc_add(e, acc.r##n, out->item##n[lane], index, count);
    CG_SIBLINGS(CG_AS_ADD)
    return acc;
}

CG_FN
CG_OF_LEVEL(acc) CG_OF_LEVEL(merge)(const cg_expr *e, CG_OF_LEVEL(acc) a, CG_OF_LEVEL(acc) b)
{
#define CG_AS_MERGE(n) a.r##n = cg_r##n##_acc_merge(e, a.r##n, b.r##n);
    CG_SIBLINGS(CG_AS_MERGE)
    return a;
}

/* Merges the threads whose numbers differ only in the bits from `nearest` up to below `limit`, both
 * powers of two, into the lowest of them. Every thread of the block calls it. */
CG_FN
CG_OF_LEVEL(acc)
CG_OF_LEVEL(merge_threads)(const cg_expr *e, CG_OF_LEVEL(acc) acc, cg_u32 nearest, cg_u32 limit)
{
    CG_SHARED CG_OF_LEVEL(acc) shared[CG_THREADS];
    const cg_u32 thread = cg_thread(), place = thread & (limit - 1);
    cg_u32 by = limit / 2;

#ifdef CG_OPTIMIZED
    /* On the host each wait changes stacks, so the lowest thread makes the same merges alone. */
    if (by < nearest)
        return acc;
    shared[thread] = acc;
    limit > CG_WARP ? cg_barrier() : cg_warp_barrier();
    if (place < nearest) {
        for (; by >= nearest; by /= 2)
            for (cg_u32 i = thread; i < thread + by; i += nearest)
                shared[i] = CG_OF_LEVEL(merge)(e, shared[i], shared[i + by]);
        acc = shared[thread];
    }
    limit > CG_WARP ? cg_barrier() : cg_warp_barrier();
    return acc;
#endif
    CG_UNROLL_FOR_TEAM
    for (; by >= nearest && by >= CG_WARP; by /= 2) {
        if (place >= by && place < 2 * by)
            shared[thread] = acc;
        cg_barrier();
        if (place < by)
            acc = CG_OF_LEVEL(merge)(e, acc, shared[thread + by]);
    }
    if (limit > CG_WARP && limit > nearest)
        cg_barrier();
    if (place >= CG_WARP)
        return acc;
    CG_UNROLL_FOR_TEAM
    for (; by >= nearest; by /= 2) {
        CG_OF_LEVEL(words) other = {0};

        other.acc = acc;
        CG_EACH(word, (int)(sizeof other.words / 4))
            other.words[word] = cg_shuffle_down(other.words[word], by);
        acc = CG_OF_LEVEL(merge)(e, acc, other.acc);
    }
    return acc;
}

/* Gives each team of neighbouring threads the accumulator of its first. Every thread calls it. */
CG_FN
CG_OF_LEVEL(acc) CG_OF_LEVEL(share)(CG_OF_LEVEL(acc) acc, cg_u32 team)
{
    CG_SHARED CG_OF_LEVEL(acc) firsts[CG_THREADS / CG_WARP];
    const cg_u32 first = cg_thread() & ~(team - 1);
    CG_OF_LEVEL(words) copy = {0};

    if (team > CG_WARP) {
        if (cg_thread() == first)
            firsts[first / CG_WARP] = acc;
        cg_barrier();
        return firsts[first / CG_WARP];
    }
    copy.acc = acc;
    if (team > 1)
        CG_EACH(word, (int)(sizeof copy.words / 4))
            copy.words[word] = cg_shuffle(copy.words[word], first % CG_WARP);
    return copy.acc;
}

#undef CG_LEVEL
#undef CG_SIBLINGS
