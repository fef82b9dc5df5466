/* What both reductions share: merging across threads and across blocks, always in the same order.
 * The generated source supplies an accumulator, and cg_finish, which turns its total into a
 * cg_result. */
typedef struct cg_params {
    cg_reduce_plan plan;
    cg_expr e;
} cg_params;

#define CG_ACC_WORDS ((int)(sizeof(cg_acc) + 3) / 4)
typedef union cg_acc_words {
    cg_acc acc;
    cg_u32 words[CG_ACC_WORDS];
} cg_acc_words;

/* Merges the threads whose numbers differ only in the bits from `nearest` up to below `limit`, both
 * powers of two, into the lowest of them. Every thread of the block calls it. */
CG_FN cg_acc
cg_merge_threads(const cg_expr *e, cg_acc acc, cg_u32 nearest, cg_u32 limit)
{
    CG_SHARED cg_acc shared[CG_THREADS];
    const cg_u32 thread = cg_thread(), place = thread & (limit - 1);
    cg_u32 by = limit / 2;

    CG_NO_UNROLL
    for (; by >= nearest && by >= CG_WARP; by /= 2) {
        if (place >= by && place < 2 * by)
            shared[thread] = acc;
        cg_barrier();
        if (place < by)
            acc = cg_acc_merge(e, acc, shared[thread + by]);
    }
    if (limit > CG_WARP && limit > nearest)
        cg_barrier();
    if (place >= CG_WARP)
        return acc;
    CG_NO_UNROLL
    for (; by >= nearest; by /= 2) {
        cg_acc_words other = {0};

        other.acc = acc;
        CG_EACH(word, CG_ACC_WORDS)
            other.words[word] = cg_shuffle_down(other.words[word], by);
        acc = cg_acc_merge(e, acc, other.acc);
    }
    return acc;
}

CG_FN cg_acc *
cg_partial(const cg_reduce_plan *plan, cg_index split, cg_index result)
{
    return (cg_acc *)plan->partials + ((cg_i64)split * plan->results + result);
}

/* Whether this block is the last of its tile to have written its partial results. If so, it can
 * read them all. Every thread of the block calls it. */
CG_FN bool
cg_is_last_split(const cg_reduce_plan *plan, cg_index tile)
{
    CG_SHARED bool last;

    cg_barrier();
    if (cg_thread() == 0) {
        cg_fence();
        last = cg_atomic_add_u32(&plan->tickets[tile], 1) == (cg_u32)plan->splits - 1;
        if (last)
            plan->tickets[tile] = 0;
        cg_fence();
    }
    cg_barrier();
    return last;
}

CG_FN cg_result
cg_result_of(const cg_params *p, cg_acc acc)
{
    cg_item divisor;

    cg_copy_bytes(&divisor, p->plan.divisor, sizeof divisor);
#if CG_SKIPS_NAN
    divisor = acc.count - divisor;
    if (!(divisor > 0))
        return cg_finish(&p->e, 0, 0);
#endif
    return cg_finish(&p->e, cg_acc_total(acc), divisor);
}

CG_FN void
cg_write_result(const cg_reduce_plan *plan, cg_index at, cg_result result)
{
    ((cg_result *)plan->out)[at] = result;
    if (plan->mapped)
        ((cg_result *)plan->mapped)[at] = result;
}
