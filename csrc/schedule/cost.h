/* The cost model. It decides what is launched and stored, and never a result. Time is counted in
 * bytes of traffic, and arithmetic in the units of cg_op_work, for each element. */
#ifndef CG_SCHEDULE_COST_H
#define CG_SCHEDULE_COST_H

enum {
    CG_WORK_PER_BYTE = 6, /* Arithmetic that takes as long as moving one byte. */
    CG_LOAD_WORK = 3,

    /* In multiples of cg_terms.small_bytes, which is the traffic that costs next to nothing. */
    CG_LAUNCH_COST = 4,
    CG_WORTH_STARTING = 48,  /* Device time that should not wait for the host: a dozen launches. */
    CG_KEPT_EXPANSION = 256, /* The largest that is stored at first sight, for being dear. */

    /* Computing a value again, instead of storing it. */
    CG_REPEATED_WORK = 100,
    CG_REPEATED_NODES = 80,
    CG_FEW_NODES = 8,
    CG_EXPANSION = 3, /* A value so many times its inputs is not stored for having a name. */
    CG_EXPANSION_DEPTH = 48,
    CG_HOARDING = 2, /* What pending values may keep alive, for each byte that they will take. */

    /* Axes that one thread takes whole. */
    CG_SHORT_ROW = 12,
    CG_SHORT_AXIS = 32,
    CG_UNROLLED_NODES = 256,

    /* Small updates that a kernel applies on its way, and does not patch in afterwards. */
    CG_FOLDED_UPDATES = 10,
    CG_PEELED_UPDATES = 96,

    /* The work of a stretch that is planned by itself. Compiling takes time in proportion. */
    CG_STRETCH_WORK = 600,
    CG_LOOP_STRETCH_WORK = 300,
    CG_MOST_STRETCH_WORK = 4000,
    CG_ROW_REDUCTION_WORK = 140, /* It unrolls the work around it. */
    CG_LONGEST_WINDOW = 2048,    /* Nodes. */

    CG_TILED_SHARE = 80, /* The percentage of their time alone that stages may take together. */

    /* A kernel that stays below this takes roots that share nothing with it. */
    CG_LIGHT_WORK = 48,
    CG_LIGHT_LOADS = 8,

    /* A kernel that has this much takes no further roots. */
    CG_JOINED_WORK = 4000,
    CG_JOINED_REDUCTION_WORK = 1200,
    CG_JOINED_CHAIN_WORK = 600,
    CG_JOINED_ROW_WORK = 12000, /* For all of a thread's items. */
    CG_JOINED_LOADS = 96,
    CG_JOINED_STORES = 64,
    CG_JOINED_ACCUMULATOR_BYTES = 128,
};

#endif
