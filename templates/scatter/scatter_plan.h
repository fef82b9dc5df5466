/* What the host tells templates/scatter/scatter.cu. Host and device both read this file. */
#ifndef CG_TEMPLATES_SCATTER_SCATTER_PLAN_H
#define CG_TEMPLATES_SCATTER_SCATTER_PLAN_H

/* How an item reaches its slot of the target. These are macros because the template tests them. */
#define CG_SCATTER_STORE 0    /* Of several items for one slot, any may stay. */
#define CG_SCATTER_CLAIM 1    /* The greatest stays. Items are non-negative int32 or int64. */
#define CG_SCATTER_EXCHANGE 2 /* Any update of 4 or 8 bytes whose order does not matter. */
#define CG_SCATTER_ADD 3      /* Atomic addition, of 4 bytes or more. */
#define CG_SCATTER_TALLY 4    /* The same, through a block's own bins in shared memory. */
#define CG_SCATTER_COUNT 5    /* A tally of ones into 64-bit integers. */
#define CG_SCATTER_RUNS 6     /* Any update, in order. Items for one slot must be neighbours. */
#define CG_SCATTER_LAST 7     /* The last item stays. One block takes all the positions. */

enum {
    CG_BIN_BYTES = 32 << 10,
    CG_LAST_THREADS = 1024,
    CG_LAST_BITS = 11, /* CG_SCATTER_LAST takes up to 2^11 positions. */
};

typedef struct cg_scatter_plan {
    long long count; /* Of positions. */
    void *target;
    long long slots; /* An item whose slot is not among these is dropped. */
    long long shift; /* Each bin has 2^shift copies, so that threads seldom meet at one. */
    long long
        entries; /* In the table of CG_SCATTER_LAST: a power of two, and twice the count or more. */
} cg_scatter_plan;

#endif
