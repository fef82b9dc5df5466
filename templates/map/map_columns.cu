/* An elementwise expression with guards. A thread takes CG_LANES neighbours along the first axis,
 * which then share all their other coordinates, and the guards on those. As in map.cu, it loads all
 * that it needs before it stores anything. */
typedef struct cg_params {
    cg_columns_plan plan;
    cg_expr e;
} cg_params;

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_MAP_BOUNDS)
{
    const cg_expr *e = &p->e;
    const cg_index i = (cg_index)cg_block() * CG_THREADS + (cg_index)cg_thread();
    const cg_index band = cg_quotient(i, &p->plan.columns), rows = (cg_index)p->plan.rows;
    const cg_place first =
        cg_locate(e, band * CG_LANES, i - band * (cg_index)p->plan.columns.length);
    cg_inputs in;
    cg_outputs out;

    if (first.i[0] >= rows)
        return;
    CG_EACH(lane, CG_LANES) {
        cg_place at = first;

        at.i[0] += first.i[0] + lane < rows ? lane : 0;
        cg_load_lane(e, at, &in, lane);
    }
    CG_EACH(lane, CG_LANES)
        cg_compute(e, &in, &out, lane);
    CG_EACH(lane, CG_LANES)
        if (first.i[0] + lane < rows)
            cg_store_lane(e, in.at[lane], &out, lane);
}
