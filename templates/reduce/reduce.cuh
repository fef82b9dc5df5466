/* What the reductions that loop over their items share: merging across blocks. The generated source
 * supplies the accumulator of siblings.cuh, and cg_conclude, which turns one into cg_results.
 * With CG_ONLY_VECTORS, all groups of lanes are known to be whole and aligned. */
typedef cg_p0_acc cg_acc;

typedef struct cg_params {
    cg_reduce_plan plan;
    cg_expr e;
} cg_params;

/* With CG_ONLY_VECTORS this takes the place of the single loads, and never runs. The branch around
 * it keeps a thread's loads together; without one the compiler moves each down to its first use. */
CG_FN void
cg_load_nothing(cg_place at, cg_inputs *in)
{
    const cg_inputs blank = {0};

    *in = blank;
    CG_EACH(lane, CG_LANES)
        in->at[lane] = cg_beside(at, lane);
    cg_fence();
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
