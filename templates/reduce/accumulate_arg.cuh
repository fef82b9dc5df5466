/* The accumulator of argmin and argmax: the first NaN, or else the first of the best. The
 * generated source supplies cg_beats and cg_differs. */
typedef struct cg_acc {
    cg_item best;
    cg_index index; /* Negative while it has taken nothing. */
} cg_acc;
typedef cg_i64 cg_total;

CG_FN bool
cg_wins(const cg_expr *e, cg_item a, cg_item b)
{
    return !cg_differs(e, b, b) & (cg_differs(e, a, a) | cg_beats(e, a, b));
}

CG_FN cg_acc
cg_acc_start(const cg_constants *constants)
{
    cg_acc acc;

    cg_copy_bytes(&acc.best, constants->neutral, sizeof acc.best);
    acc.index = -1;
    return acc;
}

CG_FN cg_acc
cg_acc_add(const cg_expr *e, cg_acc acc, cg_item item, cg_index index, cg_index count)
{
    if ((count == 1) | cg_wins(e, item, acc.best)) {
        acc.best = item;
        acc.index = index;
    }
    return acc;
}

CG_FN cg_acc
cg_acc_merge(const cg_expr *e, cg_acc a, cg_acc b)
{
    if (a.index < 0 || b.index < 0)
        return a.index < 0 ? b : a;
    if (a.index < b.index)
        return cg_wins(e, b.best, a.best) ? b : a;
    return cg_wins(e, a.best, b.best) ? a : b;
}

CG_FN cg_total
cg_acc_total(cg_acc acc)
{
    return acc.index;
}
