/* Several elementwise stages that read each other at small shifts, in one pass over memory.
 *
 * The grid is a torus, so every cell of a tile is a real one. A block computes all its cells at
 * each stage. Those at the tile's edge read stray neighbours, and the error creeps inward, but
 * never further than the halo: only the core is stored.
 *
 * Most tiles are *usual*: they do not cross the seam, and each guard is as it nearly always is.
 * Their code is unrolled, and tests nothing. The others share one rolled loop for each stage. */
typedef struct cg_params {
    cg_stencil_plan plan;
    cg_expr e;
} cg_params;

#ifdef __CUDACC__
#define CG_BOUNDS CG_THREADS, CG_FIELD_BYTES *CG_LANES > 160 ? 2 : 3
#else
#define CG_BOUNDS CG_THREADS
#endif

CG_FN cg_index
cg_wrapped(cg_index i, const cg_stencil_axis *axis)
{
    const cg_index length = (cg_index)axis->length;

    CG_NO_UNROLL
    while (i < 0 || i >= length)
        i += i < 0 ? length : -length;
    return i;
}

CG_FN cg_place
cg_lane_place(const cg_params *p, const bool usual, cg_place at, int lane)
{
    at.i[0] += lane * CG_HOP;
    if (!usual)
        at.i[0] = cg_wrapped(at.i[0], &p->plan.axes[0]);
    at.usual = usual;
    return at;
}

#define CG_RUN(name) name(e, cg_lane_place(p, usual, at, lane), &kept, tile, cell, lane)
#define CG_RUN_STAGE(n, shares)                     \
    if (shares) {                                   \
        if (shared)                                 \
            cg_barrier();                           \
        CG_EACH_CELL                                \
        CG_RUN(cg_share##n);                        \
        cg_barrier();                               \
        shared = true;                              \
    }                                               \
    CG_EACH_CELL                                    \
    CG_RUN(cg_compute##n);                          \
    CG_EACH_CELL                                    \
    if ((cg_u32)(into_core + lane * CG_HOP) < core) \
        CG_RUN(cg_store##n);

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_BOUNDS)
{
    CG_SHARED cg_c128 memory[(CG_CELLS * CG_CELL_BYTES + 2 * CG_MARGIN_BYTES) / 16 + 1];
    char *tile = (char *)memory + CG_MARGIN_BYTES;
    const cg_expr *e = &p->e;
    const int thread = (int)cg_thread();
    const int cell = thread / CG_PITCH * CG_PITCH * CG_LANES + thread % CG_PITCH;
    cg_index block = (cg_index)cg_block();
    cg_place at, corners[2];
    bool inside = true, in_core = true, shared = false;
    int rest = cell, into_core = 0;

    CG_UNROLL
    for (int d = CG_AXES - 1; d >= 0; d--) {
        const cg_stencil_axis *axis = &p->plan.axes[d];
        const int extent = CG_TILE_EXTENT(CG_AXES, CG_CHUNKS, CG_LANES, d);
        const cg_index stride = (cg_index)axis->stride, last = (cg_index)axis->length - stride;
        const cg_index higher = cg_quotient(block, &axis->tiles);
        const cg_index start = (block - higher * (cg_index)axis->tiles.length) * stride;

        corners[0].i[d] = (start < last ? start : last) - (cg_index)(axis->lead + axis->halo);
        corners[1].i[d] = corners[0].i[d] + extent - 1;
        at.i[d] = corners[0].i[d] + rest % extent;
        into_core = rest % extent - (int)axis->halo;
        in_core &= d == 0 || (cg_u32)into_core < (cg_u32)stride;
        inside &= corners[0].i[d] >= 0 && corners[1].i[d] < (cg_index)axis->length;
        block = higher;
        rest /= extent;
    }

    const cg_u32 core = in_core ? (cg_u32)p->plan.axes[0].stride : 0;
    if (inside && CG_IS_USUAL(corners)) {
#define CG_EACH_CELL CG_EACH(lane, CG_LANES)
        const bool usual = true;
        cg_kept kept;

        CG_EACH_CELL
        CG_RUN(cg_announce);
        CG_STAGES(CG_RUN_STAGE)
    } else {
#undef CG_EACH_CELL
#define CG_EACH_CELL \
    CG_NO_UNROLL     \
    for (int lane = 0; lane < CG_LANES; lane++)
        const bool usual = false;
        cg_kept kept;

        CG_EACH(d, CG_AXES)
            at.i[d] = cg_wrapped(at.i[d], &p->plan.axes[d]);
        CG_STAGES(CG_RUN_STAGE)
    }
}
