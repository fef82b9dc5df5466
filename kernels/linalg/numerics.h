/* The parameters of addresses.cu, eig.cu and mirror.cu. Host and device both read this file. */
#ifndef CG_KERNELS_LINALG_NUMERICS_H
#define CG_KERNELS_LINALG_NUMERICS_H

enum { CG_NUMERICS_THREADS = 256, CG_EIG_THREADS = 64 };

/* Two runs of `count` addresses. */
typedef struct cg_addresses_plan {
    long long *table;
    long long count;
    long long first[2], step[2];
} cg_addresses_plan;

/* Column-major matrices of complex128, whose largest elements are near 1. `a` is destroyed. */
typedef struct cg_eig_plan {
    void *a, *values;
    void *vectors; /* Or null. */
    int *info;     /* Whether each failed to converge. */
    long long count, n, balances;
} cg_eig_plan;

typedef struct cg_mirror_axis {
    long long length, stride; /* In complex numbers. */
    long long wraps;          /* Whether the image of index i is at -i, modulo the length. */
} cg_mirror_axis;

typedef struct cg_mirror_plan {
    void *data;
    long long count, ndim;
    cg_mirror_axis axes[4]; /* From the slowest. */
} cg_mirror_plan;

#endif
