/* Fourier transforms by our own kernel. Callers hold the GIL, which recording may release. */
#ifndef CG_OPS_FOURIER_RECORDED_FFT_H
#define CG_OPS_FOURIER_RECORDED_FFT_H

#include "ops/fourier/fft.h"

/* The size up to which transforms of short lines are recorded. Tests change this, */
extern int64_t cg_most_recorded_points;

/* and this: whether those of long lines are recorded nowhere (0), on a GPU (1), or everywhere.
 */
extern int64_t cg_large_transforms;

/* As cg_transform, but deferred. Gives no storage for a transform that is left to the library. */
cg_status cg_record_transform(const cg_array *x, const cg_fft_options *options, cg_array *result);

#endif
