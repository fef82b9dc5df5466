/* The parameters of join.cu. Host and device both read this file. Distances are in bytes. */
#ifndef CG_KERNELS_MOVEMENT_JOIN_H
#define CG_KERNELS_MOVEMENT_JOIN_H

enum { CG_JOIN_PIECES = 32, CG_JOIN_THREADS = 256 };

typedef struct cg_join_piece {
    const char *from;       /* Its rows, one after another. */
    long long start, width; /* Of its run in each row of the result. */
} cg_join_piece;

typedef struct cg_join_plan {
    char *to;
    long long rows, pitch;
    long long unit; /* What one thread moves. */
    long long blocks_each;
    cg_join_piece pieces[CG_JOIN_PIECES];
} cg_join_plan;

#endif
