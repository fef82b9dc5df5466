/* A user's elementwise code, in the frame of templates/map/user_map.cuh. Callers hold the GIL,
 * which this may release. */
#ifndef CG_OPS_USER_MAP_H
#define CG_OPS_USER_MAP_H

#include "array/scalar.h"
#include "expr/array.h"

enum { CG_USER_MOST_ARGS = 64 };

typedef struct cg_user_arg {
    const cg_array *array; /* Aligned, and of the parameter's dtype; or NULL for a scalar. */
    cg_bits bits;
    bool raw; /* The code indexes it by itself, so it is contiguous and is not broadcast. */
    bool writes;
} cg_user_arg;

typedef struct cg_user_map {
    int64_t serial; /* Equal only for equal sources. */
    const char *source;
    int threads;
    int64_t blocks; /* For a frame that shares out the elements by itself; otherwise 0. */
    cg_device *device;
    int ndim, count;
    const int64_t *shape;
    const cg_user_arg *args;
} cg_user_map;

/* Runs the code once for each element of the shape, to which the arrays must broadcast. If an input
 * overlaps an output, launches nothing and sets *clash to its index; otherwise to -1. */
cg_status cg_user_map_run(const cg_user_map *map, int *clash);

#endif
