/* An elementwise expression with guards, or one that reads neighbours. A thread takes CG_LANES
 * neighbours along the first axis, which then share all their other coordinates, and the guards on
 * those. In three dimensions a block takes a piece of each of several rows, so that it finds their
 * neighbours in its cache. As in map.cu, a thread loads all that it needs before it stores. */
typedef struct cg_params {
    cg_columns_plan plan;
    cg_expr e;
} cg_params;

CG_FN void
cg_take_column(const cg_expr *e, cg_place first, cg_index live)
{
    cg_inputs in;
    cg_outputs out;

    CG_EACH(lane, CG_LANES) {
        cg_place at = first;

        at.i[0] += lane < live ? lane : 0;
        cg_load_lane(e, at, &in, lane);
    }
    CG_EACH(lane, CG_LANES)
        cg_compute(e, &in, &out, lane);
    CG_EACH(lane, CG_LANES)
        if (lane < live)
            cg_store_lane(e, in.at[lane], &out, lane);
}

/* Chooses the path for usual places. A warp that took both would wait for the memory twice. */
#ifdef __CUDACC__
#define CG_FOR_THE_WARP(flag) __all_sync(__activemask(), flag)
#else
#define CG_FOR_THE_WARP(flag) (flag)
#endif

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_MAP_BOUNDS)
{
    const cg_expr *e = &p->e;
    const cg_index block = (cg_index)cg_block(), pieces = (cg_index)p->plan.pieces.length;
    const cg_index slab = cg_quotient(block, &p->plan.pieces);
    const cg_index row = slab * (CG_THREADS / CG_PIECE) + (cg_index)(cg_thread() / CG_PIECE);
    const cg_index i =
        ((row - slab) * pieces + block) * CG_PIECE + (cg_index)(cg_thread() % CG_PIECE);
    const cg_index band = cg_quotient(i, &p->plan.columns);
    const cg_index live = (cg_index)p->plan.rows - band * CG_LANES;
    cg_place ends[2];

    if (live <= 0)
        return;
    ends[0] = ends[1] = cg_locate(e, band * CG_LANES, i - band * (cg_index)p->plan.columns.length);
    ends[1].i[0] += CG_LANES - 1;
    if (CG_HAS_HABITS && CG_FOR_THE_WARP((live >= CG_LANES) & CG_IS_USUAL(ends))) {
        ends[0].usual = true;
        cg_take_column(e, ends[0], CG_LANES);
    } else {
        cg_take_column(e, ends[0], live);
    }
}
