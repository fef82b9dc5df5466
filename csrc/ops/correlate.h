/* The sliding products of two vectors. Callers hold the GIL, which this may release. */
#ifndef CG_OPS_CORRELATE_H
#define CG_OPS_CORRELATE_H

#include "expr/array.h"

/* A matrix whose column i, of `results`, adds up to the sum of signal[i + j - lead] * taps[j] over
 * every j for which both exist. It has one row, unless it takes more to fill the device.
 * The operands are vectors, aligned, contiguous and not empty, of one dtype: uint32, uint64, or a
 * float or complex one of at least 4 bytes. Others are CG_ERR_VALUE. */
cg_status cg_correlate(const cg_array *signal, const cg_array *taps, int64_t lead, int64_t results,
                       cg_array *result);

#endif
