/* The parameters of the two kernels that pick the elements where a mask is true. */
#ifndef CG_KERNELS_MOVEMENT_COMPACT_H
#define CG_KERNELS_MOVEMENT_COMPACT_H

enum {
    CG_COMPACT_THREADS = 256,
    CG_COMPACT_TILE = CG_COMPACT_THREADS * 32, /* The elements that a block counts. */
    CG_COMPACT_DEPTH = 8,                      /* The elements that a thread moves. */
};

/* 32 elements of the mask, and how many are true before them in their tile. */
typedef struct cg_mask_word {
    unsigned bits, rank;
} __attribute__((aligned(8))) cg_mask_word;

typedef struct cg_count_plan {
    const unsigned char *mask;
    long long size;
    cg_mask_word *words; /* For whole tiles. */
    long long *starts;   /* How many are true before each tile. */
    long long *total;
    unsigned *ticket;
} cg_count_plan;

typedef struct cg_compact_plan {
    const cg_mask_word *words;
    const long long *starts;
    const char *from; /* Unused when positions are wanted. */
    long long stride;
    void *to;
} cg_compact_plan;

#endif
