/* Reductions along rows whose results are read back along those rows, as in a softmax. A team of
 * 2^shift threads keeps each row in its registers, and groups the items as reduce_rows.cu does.
 * CG_TEAM is that number if the kernel is only for one, and else 0.
 *
 * The generated source has a *level* for each round of reductions, and a last one for the stores:
 *   cg_begin_row, cg_pN_for_row   compute what is the same for a whole row, into a cg_row
 *   cg_pN_for_item                computes one item, and leaves in a cg_kept what later levels need
 *   cg_end_row                    gives the results that are stored
 *
 * With CG_ONE_BY_ONE, a team takes one row from each of plan.splits bands, which are the first
 * axis, and sums down the columns in its cg_kept. */
typedef struct cg_params {
    cg_reduce_plan plan;
    cg_expr e;
} cg_params;

/* Left alone, the compiler takes every register, and one block has nothing to hide its waits. */
#ifdef __CUDACC__
#define CG_BOUNDS CG_THREADS, CG_RESIDENT_BLOCKS(CG_CHUNKS, CG_ONE_BY_ONE)
#else
#define CG_BOUNDS CG_THREADS
#endif

typedef struct cg_share {
    cg_place row;
    cg_index first, hop, end;
    bool live; /* The last block may have threads without a row. */
} cg_share;

#define CG_ITEM(turn) (share.first + (turn)*share.hop)
#define CG_EACH_TURN(turn) CG_TURNS(turn) if (CG_LEFT(turn) > 0)

/* CG_LEFT counts the items from a turn's first to the end, or at least its lanes. A GPU's kernel
 * has no turns to spare, so only its last needs the test. */
#ifdef __CUDACC__
#define CG_TURNS(turn) CG_EACH(turn, CG_CHUNKS)
#define CG_LEFT(turn) ((turn) < CG_CHUNKS - 1 ? CG_LANES : share.end - CG_ITEM(turn))
#else
#define CG_TURNS(turn) for (int turn = 0; CG_ITEM(turn) < share.end; turn++)
#define CG_LEFT(turn) (share.end - CG_ITEM(turn))
#endif

/* A GPU loads all its turns before it computes any, so that their waits overlap. The host would
 * have to keep them in memory, so it loads each as it comes to it. */
#ifdef __CUDACC__
#define CG_LOADED CG_CHUNKS
#define CG_EACH_LOADED CG_EACH_TURN
#define CG_LOAD_ALL(level) cg_load_share(level, e, share, in)
#define CG_INPUTS(level, turn) (&in[turn])
#else
#define CG_LOADED 1
#define CG_EACH_LOADED(turn) CG_EACH(turn, 1)
#define CG_LOAD_ALL(level)
#define CG_INPUTS(level, turn) \
    (cg_load_share(level, e, (cg_share){share.row, CG_ITEM(turn), 0, share.end}, in), in)
#endif

CG_FN bool
cg_has_vectors(const cg_expr *e, cg_share share)
{
    return CG_VECTORS && e->vectors && share.end % CG_LANES == 0;
}

CG_FN cg_place
cg_in_row(const cg_expr *e, cg_place row, cg_index item)
{
    const cg_place within = cg_locate(e, 0, item);

    CG_EACH(d, CG_AXES)
        row.i[d] += within.i[d];
    return row;
}

#define CG_PLACE(turn, lane) cg_in_row(e, share.row, CG_ITEM(turn) + (lane))

/* A lane past the end repeats the first of its group, which no other thread writes. */
CG_FN void
cg_load_share(int level, const cg_expr *e, cg_share share, cg_inputs *in)
{
    if (cg_has_vectors(e, share)) {
        CG_EACH_LOADED(turn)
        cg_load_lanes_for(level, e, CG_PLACE(turn, 0), &in[turn]);
        return;
    }
    if (CG_ONE_INNER_AXIS) {
        CG_EACH_LOADED(turn)
        cg_load_run_for(level, e, CG_PLACE(turn, 0), CG_LEFT(turn), &in[turn]);
        CG_EACH_LOADED(turn)
        cg_fill_run_for(level, CG_LEFT(turn), &in[turn]);
        return;
    }
    CG_EACH_LOADED(turn)
    CG_EACH(lane, CG_LANES)
        cg_load_lane_for(level, e, CG_PLACE(turn, lane < CG_LEFT(turn) ? lane : 0), &in[turn],
                         lane);
}

#define CG_REDUCE_LEVEL(n)                                                                        \
    {                                                                                             \
        cg_inputs in[CG_LOADED];                                                                  \
        cg_p##n##_acc acc[CG_LANES];                                                              \
                                                                                                  \
        CG_EACH(lane, CG_LANES)                                                                   \
            acc[lane] = cg_p##n##_start(e);                                                       \
        if (share.live) {                                                                         \
            CG_LOAD_ALL(n);                                                                       \
            CG_EACH_TURN(turn)                                                                    \
            {                                                                                     \
                const cg_inputs *loaded = CG_INPUTS(n, turn);                                     \
                                                                                                  \
                CG_EACH(lane, CG_LANES) {                                                         \
                    cg_outputs out;                                                               \
                                                                                                  \
                    cg_p##n##_for_item(e, loaded, &row, &kept[turn], &out, lane);                 \
                    if (lane < CG_LEFT(turn))                                                     \
                        acc[lane] = cg_p##n##_add(e, acc[lane], &out, lane, CG_ITEM(turn) + lane, \
                                                  turn + 1);                                      \
                }                                                                                 \
            }                                                                                     \
        }                                                                                         \
        CG_EACH(lane, CG_LANES - 1)                                                               \
            acc[0] = cg_p##n##_merge(e, acc[0], acc[lane + 1]);                                   \
        acc[0] = cg_p##n##_share(cg_p##n##_merge_threads(e, acc[0], 1, team), team);              \
        if (share.live)                                                                           \
            cg_p##n##_for_row(e, share.row, &acc[0], &row);                                       \
    }

/* A team takes its rows one after another, and would wait for the memory at each. For small teams
 * this costs more than it saves. */
CG_FN void
cg_announce_row(const cg_expr *e, cg_share share)
{
    const cg_place next_band = {{1}};

    share.row.i[0]++;
#define CG_ANNOUNCE(n, type, how, guard, level)         \
    if (CG_AT##n(next_band) != 0) {                     \
        CG_EACH_TURN(turn)                              \
        {                                               \
            const cg_place at = CG_PLACE(turn, 0);      \
                                                        \
            if (CG_IN##guard(at))                       \
                cg_prefetch(e->port##n + CG_AT##n(at)); \
        }                                               \
    }
    CG_LOADS(CG_ANNOUNCE)
}

CG_FN void
cg_take_row(const cg_expr *e, cg_share share, cg_u32 team, cg_kept *kept)
{
    cg_row row;

    if (share.live)
        cg_begin_row(e, share.row, &row);
    CG_LEVELS(CG_REDUCE_LEVEL)
    if (!share.live)
        return;

    cg_inputs in[CG_LOADED];
    CG_LOAD_ALL(CG_LAST_LEVEL);
    CG_EACH_TURN(turn)
    {
        const cg_inputs *loaded = CG_INPUTS(CG_LAST_LEVEL, turn);
        cg_outputs out;

        CG_EACH(lane, CG_LANES)
            CG_PASTE(CG_PASTE(cg_p, CG_LAST_LEVEL), _for_item)
        (e, loaded, &row, &kept[turn], &out, lane);
        if (cg_has_vectors(e, share))
            cg_store_lanes(e, CG_PLACE(turn, 0), &out);
        else if (CG_ONE_INNER_AXIS)
            cg_store_run(e, CG_PLACE(turn, 0), CG_LEFT(turn), &out);
        else
            CG_EACH(lane, CG_LANES)
                if (lane < CG_LEFT(turn))
                    cg_store_lane(e, CG_PLACE(turn, lane), &out, lane);
    }
    if (share.first == 0) {
        cg_results results;

        cg_end_row(e, &row, &results, 0);
        cg_store_result(e, share.row, &results, 0);
    }
}

CG_KERNEL(CG_KERNEL_NAME, cg_params, CG_BOUNDS)
{
    const cg_u32 shift = (cg_u32)p->plan.shift, team = CG_TEAM > 0 ? CG_TEAM : 1u << shift;
    const cg_index row =
        (cg_index)cg_block() * (cg_index)(cg_threads() >> shift) + (cg_index)(cg_thread() >> shift);
    const int bands = CG_ONE_BY_ONE ? (int)p->plan.splits : 1;
    cg_share share;
#if CG_ONE_BY_ONE
    cg_kept kept[CG_CHUNKS] = {0};
#else
    cg_kept kept[CG_CHUNKS];
#endif

    share.row = cg_locate(&p->e, row, 0);
    share.first = (cg_index)(cg_thread() & (team - 1)) * CG_LANES;
    share.hop = (cg_index)team * CG_LANES;
    share.end = (cg_index)p->plan.length;
    share.live = CG_TEAM == CG_THREADS || row < (cg_index)p->plan.results;
    CG_NO_UNROLL
    for (int band = 0; band < bands; band++) {
        if (CG_ONE_BY_ONE)
            share.row.i[0] = band;
        if (team >= 16 && share.live && band + 1 < bands)
            cg_announce_row(&p->e, share);
        cg_take_row(&p->e, share, team, kept);
    }
}
