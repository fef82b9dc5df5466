/* The parameters of rim.cu. Host and device both read this file. */
#ifndef CG_KERNELS_MOVEMENT_BORDER_H
#define CG_KERNELS_MOVEMENT_BORDER_H

enum { CG_RIM_DEPTH = 4, CG_RIM_THREADS = 256 };

/* Equal gaps, inside the first `depth` loops of the region. All distances are in units. */
typedef struct cg_rim_band {
    long long end; /* The units in this band and those before it. */
    long long start, length, depth;
    long long shape[CG_RIM_DEPTH];
} cg_rim_band;

typedef struct cg_rim_plan {
    void *to;
    const void *from;
    long long unit; /* 1, 2, 4, 8 or 16 bytes. */
    long long count;
    long long strides[CG_RIM_DEPTH];
    cg_rim_band bands[CG_RIM_DEPTH + 2];
} cg_rim_plan;

#endif
