/* The parameters of the kernels in this folder. Host and device both read this file.
 *
 * A kernel is built for one element width, CG_KEY_BYTES. Rows lie end to end in dense memory. */
#ifndef CG_KERNELS_SORT_PLANS_H
#define CG_KERNELS_SORT_PLANS_H

/* How an element's bits become an unsigned key that compares as NumPy sorts. */
typedef struct cg_key_order {
    unsigned long long flip;
    unsigned long long sign, magnitude, infinity; /* Masks and bits of a float; otherwise 0. */
    unsigned long long last;                      /* An element that no other sorts after. */
    long long is_bool;
} cg_key_order;

/* merge.cu. An odd count to a thread spreads the threads over the banks of shared memory. */
enum {
    CG_MERGE_THREADS = 512,
    CG_MERGE_ITEMS = 9,
    CG_MERGE_TILE = CG_MERGE_THREADS * CG_MERGE_ITEMS,
};

typedef struct cg_merge_plan {
    cg_key_order order;
    const void *from;
    void *values;       /* Or NULL. */
    long long *indices; /* Or NULL. */
    long long rows;
    unsigned length, row_threads, block_rows;
} cg_merge_plan;

/* histogram.cu and onesweep.cu. A block has one thread for each digit. */
enum { CG_DIGITS = 256, CG_MAX_PASSES = 8 };

/* Elements to a thread: as many as fit shared memory, given the bytes of each with its index. */
#define CG_ONESWEEP_ITEMS(bytes) ((bytes) < 6 ? 24 : 144 / (bytes))

/* Starts as zeros. */
typedef struct cg_radix_state {
    unsigned long long needed; /* Byte p is 1 if the keys of some row differ in digit p. */
    unsigned tickets[CG_MAX_PASSES];
} cg_radix_state;

/* Counts and the indices between passes have 64 bits if CG_WIDE, and otherwise 32. */
typedef struct cg_radix_plan {
    cg_key_order order;
    const void *from;
    void *values, *spare_values;
    void *indices, *spare_indices; /* If CG_INDEXED. */
    cg_radix_state *state;
    void *histogram;         /* Counts by row, pass and digit. Starts as zeros. */
    void *progress;          /* Counts by row, tile and digit. Starts as zeros. */
    long long length, share; /* Of a row, and of the part that one block of histogram.cu takes. */
    unsigned parts, tiles;   /* To a row. */
    unsigned pass, wants_values;
} cg_radix_plan;

/* search.cu */
enum { CG_SEARCH_THREADS = 256, CG_SEARCH_ITEMS = 2 };

typedef struct cg_search_plan {
    cg_key_order order;
    const void *sorted, *wanted;
    long long *places;
    long long length, count, right;
} cg_search_plan;

/* pick.cu and select.cu. These say where a quantile lies among sorted values. */
enum {
    CG_QUANTILE_LINEAR,
    CG_QUANTILE_PLOTTING, /* By the plotting position that `alpha` and `beta` give. */
    CG_QUANTILE_MIDPOINT,
    CG_QUANTILE_AVERAGED,
    CG_QUANTILE_LOWER, /* From here on, it is one of the values. */
    CG_QUANTILE_HIGHER,
    CG_QUANTILE_NEAREST,
    CG_QUANTILE_INVERTED,
    CG_QUANTILE_CLOSEST,
};

enum {
    CG_PICK_THREADS = 128,
    CG_SELECT_THREADS = 512,
    CG_SELECT_LEVELS = 16, /* To a search, which is for one row. Each level has two ranks. */
    CG_SELECT_RANKS = 2 * CG_SELECT_LEVELS,
};

/* What is known of the key of one rank: it is number `rest` of `size` that start with `prefix`. */
typedef struct cg_rank {
    unsigned long long prefix, rest, size;
} cg_rank;

/* How the blocks that share a search keep it between launches. Starts as zeros. */
typedef struct cg_selection {
    cg_rank ranks[CG_SELECT_RANKS];
    unsigned long long counts[CG_SELECT_RANKS][CG_DIGITS];
    unsigned long long nans;
    unsigned arrived, pooled, finished, unused;
} cg_selection;

typedef struct cg_quantile_plan {
    cg_key_order order;
    const void *from;
    const double *levels; /* If NULL, there is only `level`. */
    void *low, *high;     /* By level and row, as is `fractions`. `low` alone may be wanted. */
    double *fractions;
    double level, alpha, beta;
    long long rows, length, level_count;
    int method, is_single, skips_nans;

    /* Only for select.cu. */
    unsigned round, parts, room;
    long long share;
    cg_selection *selections; /* If a search has several parts. */
    void *pools;              /* Room for the last candidates of each search. */
} cg_quantile_plan;

#endif
