/* The parameters of border.cu. Host and device both read this file. */
#ifndef CG_KERNELS_MOVEMENT_BORDER_H
#define CG_KERNELS_MOVEMENT_BORDER_H

enum { CG_BORDER_DEPTH = 4, CG_BORDER_THREADS = 256 };

/* Equal gaps, inside the first `depth` loops of the region. All distances are in units. */
typedef struct cg_border_band {
    long long end; /* The units in this band and those before it. */
    long long start, length, depth;
    long long shape[CG_BORDER_DEPTH];
} cg_border_band;

typedef struct cg_border_plan {
    void *to;
    const void *from;
    long long unit; /* 1, 2, 4, 8 or 16 bytes. */
    long long count;
    long long strides[CG_BORDER_DEPTH];
    cg_border_band bands[CG_BORDER_DEPTH + 2];
} cg_border_plan;

#endif
