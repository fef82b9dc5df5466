/* Shifted copies of an array, deferred, so that a small filter fuses with the code around it.
 * Callers hold the GIL, which this may release. */
#ifndef CG_OPS_NEIGHBOURS_H
#define CG_OPS_NEIGHBOURS_H

#include "expr/array.h"

/* Along one axis, a position i that is negative stands for below + slope * i, and one past the end
 * for above + slope * i. The slope is -1, 0 or 1. */
typedef struct cg_extension {
    int64_t slope, below, above;
} cg_extension;

/* results[k] is `array` read at each position plus row k of `shifts`, which has a column for each
 * dimension. The array is dense in C order, aligned and not empty. No row is all zeros, and the
 * extension of each axis brings every shifted position inside. On failure `results` hold nothing.
 */
cg_status cg_neighbours(const cg_array *array, const cg_extension *extensions, int count,
                        const int64_t *shifts, cg_array *results);

#endif
