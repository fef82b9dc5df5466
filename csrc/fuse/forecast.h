/* The kernels that evaluating a value would launch, for cg.explain(). Callers hold the GIL. */
#ifndef CG_FUSE_FORECAST_H
#define CG_FUSE_FORECAST_H

#include "expr/value.h"
#include "launch/rehearsal.h"

typedef struct cg_forecast {
    struct cg_forecast *next;
    cg_program program;       /* Its buffers only tell arrays apart: do not follow the pointers. */
    const cg_buffer *reduced; /* Likewise, where a reduction's result goes; or NULL. */
    int64_t results, bytes;
    cg_rehearsal launch;
} cg_forecast;

/* Lists them in order; none if the storage is not pending. Launches and compiles nothing, and keeps
 * the GIL. The caller frees the list, even on failure. */
cg_status cg_fuse_forecast(const cg_storage *storage, cg_forecast **kernels);
void cg_forecast_free(cg_forecast *kernels);

#endif
