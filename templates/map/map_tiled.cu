/* An elementwise expression with a transposed operand. A block takes a square of positions and a
 * warp takes patches of 4 rows by 8 columns, so that both directions use whole sectors while the
 * square stays in the cache. That needs no shared memory, however many operands are transposed. */
typedef struct cg_params {
    cg_tiled_plan plan;
    cg_expr e;
} cg_params;

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_THREADS)
{
    const cg_expr *e = &p->e;
    const cg_index rows = (cg_index)p->plan.rows, columns = (cg_index)p->plan.columns;
    const cg_index tile = (cg_index)cg_block(), thread = (cg_index)cg_thread();
    const cg_index down = cg_quotient(tile, &p->plan.tiles_across);
    const cg_index across = tile - down * (cg_index)p->plan.tiles_across.length;
    const cg_index column = across * CG_TILE + thread % 8 + thread / CG_WARP % 4 * 8;
    const cg_index first = down * CG_TILE + thread % CG_WARP / 8 + thread / (4 * CG_WARP) * 16;
    cg_inputs in;
    cg_outputs out;

    if (first >= rows || column >= columns)
        return;
    CG_EACH(lane, CG_LANES) {
        const cg_index row = first + 4 * lane;
        cg_load_lane(e, cg_locate(e, row < rows ? row : first, column), &in, lane);
    }
    CG_EACH(lane, CG_LANES)
        cg_compute(e, &in, &out, lane);
    CG_EACH(lane, CG_LANES)
        if (first + 4 * lane < rows)
            cg_store_lane(e, cg_locate(e, first + 4 * lane, column), &out, lane);
}
