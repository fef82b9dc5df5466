/* Sorting, searching and selection, in NumPy's order: NaNs come last, and -0.0 equals 0.0.
 * Callers hold the GIL, which these may release. Operands are borrowed. */
#ifndef CG_OPS_SORT_ORDER_H
#define CG_OPS_SORT_ORDER_H

#include "expr/array.h"

/* Sorts stably along the last axis, of an array that has one and is not complex. Gives the sorted
 * values, their int64 places in the row, or both, in C order; NULL declines one. */
cg_status cg_sort(const cg_array *array, bool descending, cg_array *values, cg_array *indices);

/* np.searchsorted, for a vector and an array of the same dtype. */
cg_status cg_search(const cg_array *sorted, const cg_array *wanted, bool right, cg_array *places);

typedef struct cg_quantile_request {
    const char *method;     /* As NumPy names it. */
    const cg_array *levels; /* Of float64, from 0 to 1; or NULL for `level` alone. */
    double level;
    bool is_single; /* The levels were float32, so ranks are worked out in that. */
    bool skips_nans;
} cg_quantile_request;

/* Finds the values on either side of quantiles along the last axis, which is not empty, of an array
 * that is not complex. Gives the lower values, the higher ones, and the float64 fractions of
 * kernels/sort/level.cuh, each with the axes of the levels and then the other axes of `array`. A
 * method that never interpolates gives only the first, and leaves the others with no storage. */
cg_status cg_bracket_quantiles(const cg_array *array, const cg_quantile_request *request,
                               cg_array results[3]);

#endif
