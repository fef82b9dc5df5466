/* Reductions along rows whose results are read back along those rows, as in a softmax. A team of
 * 2^shift threads keeps each row in its registers, and groups the items as reduce_rows.cu does.
 *
 * The generated source has a *level* for each round of reductions, and a last one for the stores:
 *   cg_begin_row, cg_pN_for_row   compute what is the same for a whole row, into a cg_row
 *   cg_pN_for_item                computes one item, and leaves in a cg_kept what later levels need
 *   cg_end_row                    gives the results that are stored
 *
 * With CG_ONE_BY_ONE, a team takes one row from each of plan.splits bands, and sums down the
 * columns in its cg_kept. */
typedef struct cg_params {
    cg_reduce_plan plan;
    cg_expr e;
} cg_params;

/* Left alone, the compiler takes every register, and one block has nothing to hide its waits. */
#ifdef __CUDACC__
#define CG_BOUNDS CG_THREADS, CG_CHUNKS > 4 || CG_ONE_BY_ONE ? 2 : 3
#else
#define CG_BOUNDS CG_THREADS
#endif

typedef struct cg_share {
    cg_index row, first, hop;
    cg_index end; /* 0 for a thread that has no row. */
} cg_share;

#ifdef __CUDACC__
#define CG_EACH_TURN(turn)   \
    CG_EACH(turn, CG_CHUNKS) \
        if (CG_ITEM(turn) < share.end)
#else
#define CG_EACH_TURN(turn) for (int turn = 0; CG_ITEM(turn) < share.end; turn++)
#endif
#define CG_ITEM(turn) (share.first + (turn)*share.hop)

CG_FN bool
cg_has_vectors(const cg_expr *e, cg_share share)
{
    return CG_VECTORS && e->vectors && share.end % CG_LANES == 0;
}

/* A lane past the end repeats the first of its group, which no other thread writes. */
CG_FN void
cg_load_share(int level, const cg_expr *e, cg_share share, cg_inputs *in)
{
    if (cg_has_vectors(e, share)) {
        CG_EACH_TURN(turn)
        cg_load_lanes_for(level, e, cg_locate(e, share.row, CG_ITEM(turn)), &in[turn]);
        return;
    }
    if (CG_ONE_INNER_AXIS) {
        CG_EACH_TURN(turn)
        cg_load_run_for(level, e, cg_locate(e, share.row, CG_ITEM(turn)), share.end - CG_ITEM(turn),
                        &in[turn]);
        CG_EACH_TURN(turn)
        cg_fill_run_for(level, share.end - CG_ITEM(turn), &in[turn]);
        return;
    }
    CG_EACH_TURN(turn)
    CG_EACH(lane, CG_LANES) {
        const cg_index i = CG_ITEM(turn) + (CG_ITEM(turn) + lane < share.end ? lane : 0);
        cg_load_lane_for(level, e, cg_locate(e, share.row, i), &in[turn], lane);
    }
}

#define CG_REDUCE_LEVEL(n)                                                           \
    {                                                                                \
        cg_inputs in[CG_CHUNKS];                                                     \
        cg_p##n##_acc acc[CG_LANES];                                                 \
                                                                                     \
        cg_load_share(n, e, share, in);                                              \
        CG_EACH(lane, CG_LANES)                                                      \
            acc[lane] = cg_p##n##_start(e);                                          \
        CG_EACH_TURN(turn)                                                           \
        CG_EACH(lane, CG_LANES) {                                                    \
            const cg_index i = CG_ITEM(turn) + lane;                                 \
            cg_outputs out;                                                          \
                                                                                     \
            cg_p##n##_for_item(e, &in[turn], &row, &kept[turn], &out, lane);         \
            if (i < share.end)                                                       \
                acc[lane] = cg_p##n##_add(e, acc[lane], &out, lane, i, turn + 1);    \
        }                                                                            \
        CG_EACH(lane, CG_LANES - 1)                                                  \
            acc[0] = cg_p##n##_merge(e, acc[0], acc[lane + 1]);                      \
        acc[0] = cg_p##n##_share(cg_p##n##_merge_threads(e, acc[0], 1, team), team); \
        if (share.end > 0)                                                           \
            cg_p##n##_for_row(e, start, &acc[0], &row);                              \
    }

/* A team takes its rows one after another, and would wait for the memory at each. */
CG_FN void
cg_announce_row(const cg_expr *e, cg_share share, cg_index row)
{
#define CG_ANNOUNCE(n, type, how, guard, level)                                       \
    if (CG_IN##guard(at) && CG_AT##n(at) != CG_AT##n(cg_locate(e, 0, CG_ITEM(turn)))) \
        cg_prefetch(e->port##n + CG_AT##n(at));
    CG_EACH_TURN(turn)
    {
        const cg_place at = cg_locate(e, row, CG_ITEM(turn));

        CG_LOADS(CG_ANNOUNCE);
    }
}

CG_FN void
cg_take_row(const cg_expr *e, cg_share share, cg_u32 team, cg_kept *kept)
{
    const cg_place start = cg_locate(e, share.row, 0);
    cg_row row;

    if (share.end > 0)
        cg_begin_row(e, start, &row);
    CG_LEVELS(CG_REDUCE_LEVEL)

    cg_inputs in[CG_CHUNKS];
    cg_load_share(CG_LAST_LEVEL, e, share, in);
    CG_EACH_TURN(turn)
    {
        cg_outputs out;

        CG_EACH(lane, CG_LANES)
            CG_PASTE(CG_PASTE(cg_p, CG_LAST_LEVEL), _for_item)
        (e, &in[turn], &row, &kept[turn], &out, lane);
        if (cg_has_vectors(e, share))
            cg_store_lanes(e, cg_locate(e, share.row, CG_ITEM(turn)), &out);
        else if (CG_ONE_INNER_AXIS)
            cg_store_run(e, cg_locate(e, share.row, CG_ITEM(turn)), share.end - CG_ITEM(turn),
                         &out);
        else
            CG_EACH(lane, CG_LANES)
                if (CG_ITEM(turn) + lane < share.end)
                    cg_store_lane(e, cg_locate(e, share.row, CG_ITEM(turn) + lane), &out, lane);
    }
    if (share.end > 0 && share.first == 0) {
        cg_results results;

        cg_end_row(e, &row, &results, 0);
        cg_store_result(e, start, &results, 0);
    }
}

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_BOUNDS)
{
    const cg_u32 shift = (cg_u32)p->plan.shift, team = 1u << shift;
    cg_share share;
#if CG_ONE_BY_ONE
    cg_kept kept[CG_CHUNKS] = {0};
#else
    cg_kept kept[CG_CHUNKS];
#endif

    share.row =
        (cg_index)cg_block() * (cg_index)(cg_threads() >> shift) + (cg_index)(cg_thread() >> shift);
    share.first = (cg_index)(cg_thread() & (team - 1)) * CG_LANES;
    share.hop = (cg_index)team * CG_LANES;
    share.end = share.row < (cg_index)p->plan.results ? (cg_index)p->plan.length : 0;
    CG_NO_UNROLL
    for (int band = 0; band < (CG_ONE_BY_ONE ? (int)p->plan.splits : 1); band++) {
        if (CG_ONE_BY_ONE && band + 1 < (int)p->plan.splits)
            cg_announce_row(&p->e, share, share.row + (cg_index)p->plan.results);
        cg_take_row(&p->e, share, team, kept);
        share.row += (cg_index)p->plan.results;
    }
}
