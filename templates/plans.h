/* What the host tells each template at run time. Host and device both read this file, and every
 * field is 8 bytes wide so that they agree on the layout. */
#ifndef CG_TEMPLATES_PLANS_H
#define CG_TEMPLATES_PLANS_H

enum {
    CG_THREADS = 256, /* The most in a block. */
    CG_THREADS_SHIFT = 8,
    CG_PIECE = 32, /* What a block of map_columns takes of each of its rows. */
    CG_TILE = 32,  /* The side of map_tiled's square. */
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

typedef struct cg_columns_plan {
    long long rows;
    cg_divisor columns;
    cg_divisor pieces; /* In a row along the last axis, roughly; or 1. */
} cg_columns_plan;

enum { CG_STENCIL_DIMS = 3 };

/* The cells that a stencil's tile has along an axis. */
#define CG_TILE_EXTENT(axes, width, lanes, axis)           \
    ((axes) == 1          ? CG_THREADS * (lanes)           \
     : (axis) == (axes)-1 ? (width)                        \
     : (axes) == 2        ? CG_THREADS * (lanes) / (width) \
     : (axis) == 0        ? (lanes)                        \
                          : CG_THREADS / (width))

typedef struct cg_stencil_axis {
    long long length;
    long long stride; /* The cells of a tile's core, */
    long long halo;   /* and those before it. */
    long long
        lead; /* The first core starts so far before the seam: then one tile has both edges. */
    cg_divisor tiles;
} cg_stencil_axis;

typedef struct cg_stencil_plan {
    cg_stencil_axis axes[CG_STENCIL_DIMS];
} cg_stencil_plan;

typedef struct cg_reduce_plan {
    long long results, length; /* So many results, each of `length` items. */
    long long shift;           /* 2^shift threads lie along the axis that lanes run along. */
    cg_divisor tiles;          /* Blocks that each split has. */
    long long splits, span;    /* Items are shared out among splits, `span` to each. */
    void *partials;            /* An accumulator for each split and result, if there are splits. */
    unsigned *tickets;
} cg_reduce_plan;

/* The blocks of reduce_resident.cu for which a multiprocessor has registers. */
#define CG_RESIDENT_BLOCKS(turns, banded) ((turns) > 8 ? 1 : (turns) > 4 || (banded) ? 2 : 3)

/* Two items of one reduction. */
typedef struct cg_constants {
    unsigned long long neutral[2], divisor[2];
} cg_constants;

/* The rows that each thread of scan_tiles takes. The widest subtotals leave room for fewer in a
 * block's 48 KiB of shared memory. */
#define CG_SCAN_DEPTH(itemsize, subtotal_bytes) \
    ((subtotal_bytes) > 16 ? 4 : (itemsize) <= 4 ? 32 : 128 / (itemsize))

/* A scan has fewer than 2^27 tiles, so a tile of 32 columns has at most 9 carries for each. */
enum { CG_SCAN_TILE_BITS = 27, CG_SCAN_CARRIES = 9 * 32 };

typedef struct cg_scan_plan {
    long long rows, columns;
    cg_divisor length; /* The rows of one scan. */
    long long shift;   /* A tile has 2^shift columns. */
    long long tiles_down;
    cg_divisor tiles_across;
    void *out;
    /* Zeros: the ticket, then the tree's levels. NULL if no scan crosses between tiles. */
    unsigned long long *tree;
} cg_scan_plan;

typedef struct cg_lines_plan {
    long long lines, length;
    cg_divisor columns; /* Lines that lie side by side. */
    void *out;
} cg_lines_plan;

/* Two buffers of complex128 and the roots of unity fill a block's shared memory. */
enum { CG_LONGEST_FOURIER = 1024 };

/* How a transform along one axis is taken. All but the first are for fourier_large.cu. */
typedef enum cg_fourier_route {
    CG_FOURIER_SHORT,
    CG_FOURIER_ROWS,
    CG_FOURIER_COLUMNS,
    CG_FOURIER_FROM_REAL, /* Rows of 2n real numbers give n + 1 complex ones, */
    CG_FOURIER_TO_REAL,   /* and back. */
    /* The first pass over a long line, which is folded into a matrix. It takes the columns of that,
     * and multiplies their results by the roots of the whole length. */
    CG_FOURIER_TWISTED,
} cg_fourier_route;

enum {
    CG_FOURIER_HELD = 16, /* The items of a thread, on those routes. */
    CG_MOST_CHAINED = 2,  /* Transforms in one kernel. */
};

typedef struct cg_fourier_factors {
    double sign, scale; /* The first is -1 for an inverse. */
} cg_fourier_factors;

typedef struct cg_fourier_plan {
    long long lines;
    cg_divisor length, columns;
    long long shift; /* For CG_FOURIER_SHORT: a block takes 2^shift lines. */
    long long folds; /* For CG_FOURIER_TWISTED: the columns of the matrix. */
    cg_fourier_factors factors[CG_MOST_CHAINED];
    double step; /* A quarter turn, over the length. */
    void *out;   /* Unless it is chainable, and so stores through ports. */
} cg_fourier_plan;

typedef struct cg_segments_plan {
    long long results, length;
    cg_divisor columns, pieces, segments;
    long long shift;  /* A team has 2^shift threads. */
    long long shares; /* Whether a block may take over a long piece from its team. */
    long long joins;  /* Whether the items are the totals of pieces. */
    const long long *starts;
    void *out;
} cg_segments_plan;

#endif
