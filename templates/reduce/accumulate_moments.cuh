/* The accumulator of the variance: Welford's update and Chan's merge, in one pass. Items are taken
 * relative to the first, so that a large mean costs no digits. An infinity gives NaN. */
typedef struct cg_acc {
    cg_item origin, mean, squares, count;
} cg_acc;
typedef cg_item cg_total;

CG_FN cg_acc
cg_acc_start(const cg_reduce_plan *plan)
{
    const cg_acc acc = {0, 0, 0, 0};

    return acc;
}

CG_FN cg_acc
cg_acc_add(const cg_expr *e, cg_acc acc, cg_item item, cg_index index, cg_index count)
{
#if CG_SKIPS_NAN
    if (item != item)
        return acc;
    acc.origin = acc.count == 0 ? item : acc.origin;
    acc.count += 1;
#else
    /* A thread's lanes have the same count, so they share the division. */
    acc.origin = count == 1 ? item : acc.origin;
    acc.count = (cg_item)count;
#endif

    const cg_item shifted = item - acc.origin, step = shifted - acc.mean;
    acc.mean += step * (1 / acc.count);
    acc.squares += step * (shifted - acc.mean);
    return acc;
}

CG_FN cg_acc
cg_acc_merge(const cg_expr *e, cg_acc a, cg_acc b)
{
    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? b : a;

    const cg_item count = a.count + b.count, step = (b.origin - a.origin) + (b.mean - a.mean);
    const cg_item move = step * (b.count / count);
    a.squares += b.squares + step * move * a.count;
    a.mean += move;
    a.count = count;
    return a;
}

CG_FN cg_total
cg_acc_total(cg_acc acc)
{
    return acc.squares;
}
