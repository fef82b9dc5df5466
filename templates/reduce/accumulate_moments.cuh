/* The accumulator of the variance, in one pass: the sum and the squares of the items' distances
 * from an origin. That is itself an item, so whole numbers are summed exactly and the variance of a
 * constant is 0. It gives way to items that are nearer the mean, so neither a large mean nor an
 * outlier costs many digits. An infinity gives NaN. */
typedef struct cg_acc {
    cg_item origin, sum, squares, count;
} cg_acc;
typedef cg_item cg_total;

CG_FN cg_acc
cg_acc_start(const cg_constants *constants)
{
    const cg_acc acc = {0, 0, 0, 0};

    return acc;
}

CG_FN cg_acc
cg_acc_add(const cg_expr *e, cg_acc acc, cg_item item, cg_index index, cg_index count)
{
#if CG_SKIPS_NAN
    const bool takes = item == item;

    acc.origin = takes && acc.count == 0 ? item : acc.origin;
    acc.count += takes;
#else
    const bool takes = true;

    acc.origin = count == 1 ? item : acc.origin;
    acc.count = (cg_item)count;
#endif
    const cg_item distance = takes ? item - acc.origin : 0;

    acc.sum += distance;
    acc.squares += distance * distance;
    if ((count & 15) == 8) {
        const cg_item moved = acc.sum - acc.count * distance;
        const bool nearer = moved * moved < acc.sum * acc.sum;

        acc.squares -= nearer ? distance * (acc.sum + moved) : 0;
        acc.origin = nearer ? item : acc.origin;
        acc.sum = nearer ? moved : acc.sum;
    }
    return acc;
}

CG_FN cg_acc
cg_acc_merge(const cg_expr *e, cg_acc a, cg_acc b)
{
    const cg_item gap = b.origin - a.origin;
    const cg_item b_moved = b.sum + b.count * gap, a_moved = a.sum - a.count * gap;
    const cg_item from_a = a.sum + b_moved, from_b = b.sum + a_moved;
    const bool stays = from_a * from_a < from_b * from_b || b.count == 0;

    a.squares += b.squares + gap * (stays ? b.sum + b_moved : -(a.sum + a_moved));
    a.origin = stays ? a.origin : b.origin;
    a.sum = stays ? from_a : from_b;
    a.count += b.count;
    return a;
}

CG_FN cg_total
cg_acc_total(cg_acc acc)
{
    const cg_item mean = acc.sum / acc.count, spread = acc.squares - mean * acc.sum;

    if (acc.squares - acc.squares != 0) /* They have overflowed, or the mean is no number either. */
        return cg_f32_of_bits(0x7f800000u) + 0 * mean;
    return spread < 0 ? 0 : spread; /* They may have underflowed. */
}
