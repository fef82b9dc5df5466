/* What the host tells each template at run time. Host and device both read this file, and every
 * field is 8 bytes wide so that they agree on the layout. */
#ifndef CG_TEMPLATES_PLANS_H
#define CG_TEMPLATES_PLANS_H

enum {
    CG_THREADS = 256, /* The most in a block. */
    CG_TILE = 32,     /* The side of map_tiled's square. */
};

/* Division by `length` as a multiplication and a shift. */
typedef struct cg_divisor {
    long long length;
    unsigned long long magic;
    long long shift;
} cg_divisor;

typedef struct cg_map_plan {
    long long count;
} cg_map_plan;

typedef struct cg_tiled_plan {
    long long rows, columns;
    cg_divisor tiles_across;
} cg_tiled_plan;

typedef struct cg_reduce_plan {
    long long results, length; /* So many results, each of `length` items. */
    long long shift;           /* 2^shift threads lie along the axis that lanes run along. */
    cg_divisor tiles;          /* Blocks that each split has. */
    long long splits, span;    /* Items are shared out among splits, `span` to each. */
    void *out, *mailbox;       /* The second is NULL, or gets a copy. */
    void *partials;            /* An accumulator for each split and result, if there are splits. */
    unsigned *tickets;
    unsigned long long neutral[2], divisor[2]; /* Items. */
} cg_reduce_plan;

#endif
