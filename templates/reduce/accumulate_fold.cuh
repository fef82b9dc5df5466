/* The accumulator of ufunc.reduce and of the mean.
 *
 * Every accumulator defines cg_acc and these four functions. `count` is the number of items that
 * this accumulator has taken, the new one included. The generated source supplies cg_item and
 * cg_combine. */
typedef cg_item cg_acc;
typedef cg_item cg_total;

CG_FN cg_acc
cg_acc_start(const cg_constants *constants)
{
    cg_item neutral;

    cg_copy_bytes(&neutral, constants->neutral, sizeof neutral);
    return neutral;
}

CG_FN cg_acc
cg_acc_add(const cg_expr *e, cg_acc acc, cg_item item, cg_index index, cg_index count)
{
    return CG_IN_ORDER && count == 1 ? item : cg_combine(e, acc, item);
}

CG_FN cg_acc
cg_acc_merge(const cg_expr *e, cg_acc a, cg_acc b)
{
    return cg_combine(e, a, b);
}

CG_FN cg_total
cg_acc_total(cg_acc acc)
{
    return acc;
}
