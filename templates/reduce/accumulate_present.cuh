/* The accumulator of a mean that leaves out NaNs. */
typedef struct cg_acc {
    cg_item sum, count;
} cg_acc;
typedef cg_item cg_total;

CG_FN cg_acc
cg_acc_start(const cg_constants *constants)
{
    const cg_acc acc = {0, 0};

    return acc;
}

CG_FN cg_acc
cg_acc_add(const cg_expr *e, cg_acc acc, cg_item item, cg_index index, cg_index count)
{
    if (item == item) {
        acc.sum += item;
        acc.count += 1;
    }
    return acc;
}

CG_FN cg_acc
cg_acc_merge(const cg_expr *e, cg_acc a, cg_acc b)
{
    a.sum += b.sum;
    a.count += b.count;
    return a;
}

CG_FN cg_total
cg_acc_total(cg_acc acc)
{
    return acc.sum;
}
