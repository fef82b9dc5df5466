/* Fourier transforms. Callers hold the GIL, which this may release. */
#ifndef CG_OPS_FOURIER_FFT_H
#define CG_OPS_FOURIER_FFT_H

#include "expr/array.h"

typedef struct cg_fft_options {
    cg_fft_kind kind;
    bool single;
    int rank;
    int axes[CG_FFT_MAX_RANK]; /* Distinct. The last is the one that a real transform halves. */
    bool odd;                  /* For CG_FFT_TO_REAL: whether the result's length there is odd. */
    bool whole; /* For CG_FFT_FROM_REAL: whether to give both halves of the spectrum. */
    double scale;
} cg_fft_options;

/* Transforms `x`, which is not empty, over axes whose transforms
 * have length 2 or more. The result is dense, in the order of `x` wherever that takes no copy. */
cg_status cg_transform(const cg_array *x, const cg_fft_options *options, cg_array *result);

#endif
