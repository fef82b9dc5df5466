/* An elementwise expression. A block takes one stretch of the positions, and each thread loads
 * all that it needs before it stores anything: so loads overlap, and an output may be an input. */
typedef struct cg_params {
    cg_map_plan plan;
    cg_expr e;
} cg_params;

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_MAP_BOUNDS)
{
#ifdef __CUDACC__
    /* The copy costs nothing. Without it NVRTC reads a parameter again after each call, and so
     * repeats work that lanes could share, such as a block of random bits. */
    const cg_expr copy = p->e, *e = &copy;
#else
    const cg_expr *e = &p->e;
#endif
    const cg_index stretch = CG_THREADS * CG_CHUNKS * CG_LANES, count = (cg_index)p->plan.count;
    const cg_index base = (cg_index)cg_block() * stretch, thread = (cg_index)cg_thread();
    const bool vectors = CG_VECTORS && e->vectors && base + stretch <= count;
    cg_inputs in[CG_CHUNKS];
    cg_outputs out[CG_CHUNKS];

    /* Without vectors, lanes lie a block apart, so that a warp still reads one run of memory. */
#define CG_GROUP(chunk) (base + ((chunk)*CG_THREADS + thread) * CG_LANES)
#define CG_SINGLE(chunk, lane) (base + thread + ((chunk)*CG_LANES + (lane)) * CG_THREADS)

    if (base + thread >= count)
        return;
    if (vectors) {
        CG_EACH(chunk, CG_CHUNKS)
            cg_load_lanes(e, cg_locate(e, 0, CG_GROUP(chunk)), &in[chunk]);
    } else {
        /* A lane past the end repeats the first, so that nothing computes on stray data. */
        CG_EACH(chunk, CG_CHUNKS)
            CG_EACH(lane, CG_LANES) {
                const cg_index i = CG_SINGLE(chunk, lane);
                cg_load_lane(e, cg_locate(e, 0, i < count ? i : base + thread), &in[chunk], lane);
            }
    }
    CG_EACH(chunk, CG_CHUNKS)
        CG_EACH(lane, CG_LANES)
            cg_compute(e, &in[chunk], &out[chunk], lane);
    if (vectors) {
        CG_EACH(chunk, CG_CHUNKS)
            cg_store_lanes(e, cg_locate(e, 0, CG_GROUP(chunk)), &out[chunk]);
    } else {
        CG_EACH(chunk, CG_CHUNKS)
            CG_EACH(lane, CG_LANES)
                if (CG_SINGLE(chunk, lane) < count)
                    cg_store_lane(e, cg_locate(e, 0, CG_SINGLE(chunk, lane)), &out[chunk], lane);
    }
}
