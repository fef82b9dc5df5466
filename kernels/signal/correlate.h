/* The parameters of the kernel that slides a vector of taps along a signal. */
#ifndef CG_KERNELS_SIGNAL_CORRELATE_H
#define CG_KERNELS_SIGNAL_CORRELATE_H

enum {
    CG_CORRELATE_THREADS = 256,
    CG_CORRELATE_DEPTH = 7, /* Results for each thread. Odd, so that threads use separate banks. */
    CG_CORRELATE_TILE = CG_CORRELATE_THREADS * CG_CORRELATE_DEPTH,
    CG_CORRELATE_BATCH = 32 * CG_CORRELATE_DEPTH, /* Taps in shared memory at a time. */
};

/* out[split][i] is the sum of signal[i + j - lead] * taps[j], over that split's `span` of j. */
typedef struct cg_correlate_plan {
    const void *signal, *taps;
    void *out;
    long long length, tap_count, lead, results, span;
    unsigned tiles;
} cg_correlate_plan;

#endif
