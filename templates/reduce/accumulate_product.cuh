/* The accumulator of a floating product. The generated source supplies CG_SCALED, which names the
 * functions of kernels/scalar/scaled.cuh for cg_item. */
typedef CG_SCALED(scaled) cg_acc;
typedef cg_item cg_total;

CG_FN cg_acc
cg_acc_start(const cg_constants *constants)
{
    const cg_acc one = {1};

    return one;
}

CG_FN cg_acc
cg_acc_add(const cg_expr *e, cg_acc acc, cg_item item, cg_index index, cg_index count)
{
    return CG_SCALED(scaled_times)(acc, item);
}

CG_FN cg_acc
cg_acc_merge(const cg_expr *e, cg_acc a, cg_acc b)
{
    a.exponent += b.exponent;
    return CG_SCALED(scaled_times)(a, b.mantissa);
}

CG_FN cg_total
cg_acc_total(cg_acc acc)
{
    return CG_SCALED(unscaled)(acc);
}
