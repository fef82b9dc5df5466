/* Convolutions on the engines of a device's library. Callers hold the GIL, which these may release.
 */
#ifndef CG_OPS_NN_CONV_H
#define CG_OPS_NN_CONV_H

#include "base/conv.h"
#include "expr/array.h"

typedef struct cg_conv_problem {
    cg_device *device;
    cg_conv_engines *engines;
    int count, written;
} cg_conv_problem;

/* Loads the library, or says why the device cannot have it. */
cg_status cg_conv_require(cg_device *device);

/* Fills in `p`, whose device is set. The caller closes `engines` unless it is NULL. */
cg_status cg_conv_open(cg_conv_problem *p, const cg_conv *conv);

/* Queues an engine that is prepared, on CG_CONV_TENSORS arrays that are as `conv` described. */
cg_status cg_conv_run(const cg_conv_problem *p, cg_stream *stream, int index, size_t workspace,
                      const cg_array *arrays);

#endif
