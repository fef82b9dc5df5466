/* Ends what open_reducer.cuh began. */
CG_FN cg_result
cg_result_of(const cg_expr *e, cg_acc acc)
{
    cg_item divisor;

    cg_copy_bytes(&divisor, e->CG_PASTE(reducer, CG_REDUCER).divisor, sizeof divisor);
#if CG_SKIPS_NAN
    divisor = acc.count - divisor;
    if (!(divisor > 0))
        return cg_finish(e, 0, 0);
#endif
    return cg_finish(e, cg_acc_total(acc), divisor);
}

#undef cg_item
#undef cg_result
#undef cg_acc
#undef cg_total
#undef cg_acc_start
#undef cg_acc_add
#undef cg_acc_merge
#undef cg_acc_total
#undef cg_combine
#undef cg_beats
#undef cg_differs
#undef cg_wins
#undef cg_finish
#undef cg_result_of
#undef CG_REDUCER
#undef CG_IN_ORDER
#undef CG_SKIPS_NAN
#undef CG_SCALED
