/* The accumulator of the variance, in one pass: the sum and the squares of the items' distances
 * from an origin. That stays within a standard deviation or so of their mean, so a large mean costs
 * no digits. It starts as an item and moves by round numbers, so whole numbers are summed exactly,
 * and the variance of a constant is 0. An infinity gives NaN. */
typedef struct cg_acc {
    cg_item origin, sum, squares, count;
} cg_acc;
typedef cg_item cg_total;

#define CG_MOVE_ORIGIN(acc, to)                                                     \
    do {                                                                            \
        const cg_item target = to, by = acc.origin - target;                        \
        const cg_item moved = acc.sum + acc.count * by;                             \
                                                                                    \
        /* Squares that have overflowed must not turn into NaN. */                  \
        acc.squares += acc.squares - acc.squares == 0 ? by * (acc.sum + moved) : 0; \
        acc.sum = moved;                                                            \
        acc.origin = target;                                                        \
    } while (0)

/* If the origin is far from the mean, moves it most of the way there. Adding a large
 * multiple of a number and taking that away leaves only the number's first bits. */
#define CG_RECENTRE(acc)                                                           \
    if (acc.sum * acc.sum > acc.squares * acc.count * 0.5f) {                      \
        const cg_item offset = acc.sum / acc.count;                                \
        const cg_item large = offset * (sizeof(cg_item) == 4 ? 0x1p21f : 0x1p50f); \
                                                                                   \
        CG_MOVE_ORIGIN(acc, acc.origin + (large + offset - large));                \
    }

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
    if ((count & 15) == 8)
        CG_RECENTRE(acc)
    return acc;
}

/* The origin of the larger part serves for both, so that little cancels. */
CG_FN cg_acc
cg_acc_merge(const cg_expr *e, cg_acc a, cg_acc b)
{
    cg_acc more = a.count < b.count ? b : a, fewer = a.count < b.count ? a : b;

    if (fewer.count == 0)
        return more;
    CG_MOVE_ORIGIN(fewer, more.origin);
    more.sum += fewer.sum;
    more.squares += fewer.squares;
    more.count += fewer.count;
    CG_RECENTRE(more)
    return more;
}

CG_FN cg_total
cg_acc_total(cg_acc acc)
{
    const cg_item mean = acc.sum / acc.count, spread = acc.squares - mean * acc.sum;

    if (acc.squares - acc.squares != 0)
        return acc.squares + 0 * mean;
    return spread < 0 ? 0 : spread; /* Squares may have underflowed. */
}
