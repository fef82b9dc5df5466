/* Finds a column in a sorted compressed row. Follows kernels/portable/portable.cuh. */

/* The first place from `low` to `high` whose index is no less than `column`; but the complement of
 * that place, unless the index is the very one. */
CG_FN cg_index
cg_search(const cg_index *indices, cg_index low, cg_index high, cg_index column)
{
    bool found = false;

    while (low < high) {
        const cg_index middle = low + ((high - low) >> 1), there = indices[middle];

        found |= there == column;
        if (there < column)
            low = middle + 1;
        else
            high = middle;
    }
    return found ? low : ~low;
}
