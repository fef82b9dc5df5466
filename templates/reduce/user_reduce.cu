/* A ReductionKernel. The includer defines _type_reduce, cg_user_item, cg_user_combine,
 * cg_user_finish, cg_user_identity if CG_USER_HAS_IDENTITY, and these numbers of a launch:
 *
 *   CG_USER_OUTPUTS, CG_USER_LENGTH  the results, and the elements that each reduces
 *   CG_USER_ITEMS                    the values that this launch combines for each result
 *   CG_USER_COLUMNS                  whether neighbours in memory belong to different results
 *   CG_USER_DEPTH                    the threads of a block that share a result; a power of two
 *   CG_USER_SPLITS                   the blocks that share one. If several, each leaves a partial.
 *   CG_USER_MERGES                   whether the items are the partials of an earlier launch
 *
 * The order depends on those numbers alone, so floats round alike on every run. */

typedef char reduce_type_is_too_large[sizeof(_type_reduce) <= CG_USER_MOST_BYTES ? 1 : -1];

/* Combines every `pace`-th element from `j` on, of which there is at least one. */
CG_FN _type_reduce
cg_user_fold(const cg_user_plan *cg_plan, cg_i64 i, cg_i64 j, cg_i64 pace)
{
    const cg_i64 length = CG_USER_LENGTH;
    _type_reduce total = cg_user_item(cg_plan, i, j);

#if CG_USER_HAS_IDENTITY
    total = cg_user_combine(cg_plan, cg_user_identity(cg_plan), total);
#endif
    /* Four loads are in flight together. */
    CG_NO_UNROLL
    for (j += pace; j + 3 * pace < length; j += 4 * pace) {
        const _type_reduce a = cg_user_item(cg_plan, i, j);
        const _type_reduce b = cg_user_item(cg_plan, i, j + pace);
        const _type_reduce c = cg_user_item(cg_plan, i, j + 2 * pace);
        const _type_reduce d = cg_user_item(cg_plan, i, j + 3 * pace);

        total = cg_user_combine(cg_plan, cg_user_combine(cg_plan, total, a), b);
        total = cg_user_combine(cg_plan, cg_user_combine(cg_plan, total, c), d);
    }
    CG_NO_UNROLL
    for (; j < length; j += pace)
        total = cg_user_combine(cg_plan, total, cg_user_item(cg_plan, i, j));
    return total;
}

CG_KERNEL(cg_user_map, cg_user_plan, CG_BLOCK)
{
    /* As bytes, since shared memory cannot hold a type with a constructor. */
    CG_SHARED struct CG_ALIGNED(16) {
        char bytes[CG_BLOCK * sizeof(_type_reduce)];
    } room;
    const cg_user_plan *const cg_plan = p;
    _type_reduce *const mine = (_type_reduce *)room.bytes + cg_thread();
    _type_reduce *const partials = (_type_reduce *)p->args[CG_USER_PARTIALS].words[0];
    const cg_u32 depth = (cg_u32)CG_USER_DEPTH, width = CG_BLOCK / depth;
    const cg_u32 splits = (cg_u32)CG_USER_SPLITS, split = cg_block() % splits;
    const cg_u32 lane = CG_USER_COLUMNS ? cg_thread() / width : cg_thread() % depth;
    const cg_u32 column = CG_USER_COLUMNS ? cg_thread() % width : cg_thread() / depth;
    const cg_i64 i = (cg_i64)(cg_block() / splits) * width + column;
    const cg_i64 first = (cg_i64)split * depth + lane;
    const cg_i64 items = i < CG_USER_OUTPUTS ? CG_USER_ITEMS : 0;

    if (first < items && CG_USER_MERGES) {
        *mine = partials[i * items + first];
        for (cg_i64 j = first + depth; j < items; j += depth)
            *mine = cg_user_combine(cg_plan, *mine, partials[i * items + j]);
    } else if (first < items) {
        *mine = cg_user_fold(cg_plan, i, first, (cg_i64)splits * depth);
    }
    for (cg_u32 half = depth / 2; half > 0; half /= 2) {
        cg_barrier();
        if (lane < half && first + half < items)
            *mine = cg_user_combine(cg_plan, *mine, mine[CG_USER_COLUMNS ? half * width : half]);
    }
    if (lane != 0 || i >= CG_USER_OUTPUTS)
        return;
#if CG_USER_HAS_IDENTITY
    if (items == 0)
        *mine = cg_user_identity(cg_plan);
#endif
    if (splits > 1)
        partials[i * splits + split] = *mine;
    else
        cg_user_finish(cg_plan, i, *mine);
}
