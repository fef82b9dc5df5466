/* Takes the neighbours of each quantile from sorted rows, one quantile to a thread. */
#include "kernels/sort/level.cuh"

CG_FN cg_i64
count_nans(const cg_quantile_plan *p, const cg_bits *sorted)
{
    cg_i64 low = 0, high = p->length;

    /* Most rows have none, so the first look is at the end. */
    for (cg_i64 at = high - 1; low < high; at = (low + high) / 2) {
        if (cg_key_is_nan(&p->order, cg_key_of(&p->order, sorted[at])))
            high = at;
        else
            low = at + 1;
    }
    return p->length - low;
}

CG_KERNEL(cg_pick, cg_quantile_plan, CG_PICK_THREADS)
{
    const cg_i64 at = (cg_i64)cg_block() * CG_PICK_THREADS + cg_thread();
    const cg_i64 index = at / p->rows, row = at - index * p->rows;
    const cg_bits *sorted = (const cg_bits *)p->from + row * p->length;
    cg_i64 ranks[2];

    if (index >= p->level_count)
        return;
    cg_place_level(p, index, row, count_nans(p, sorted), ranks);
    ((cg_bits *)p->low)[at] = sorted[ranks[0]];
    if (p->high)
        ((cg_bits *)p->high)[at] = sorted[ranks[1]];
}
