/* Recurrent networks on a device's library. Callers hold the GIL, which these may release. */
#ifndef CG_OPS_NN_RNN_H
#define CG_OPS_NN_RNN_H

#include "base/rnn.h"
#include "expr/array.h"

typedef struct cg_rnn_network {
    cg_device *device;
    cg_rnn_plan *plan;
    bool has_run[2]; /* Forward, and backward. */
} cg_rnn_network;

/* Fills in `n`, whose device is set. The caller closes `plan` unless it is NULL. */
cg_status cg_rnn_open(cg_rnn_network *n, const cg_rnn *rnn, const int32_t *lengths,
                      cg_rnn_sizes *sizes);

/* Queues the forward pass, or if `count` is CG_RNN_ARRAYS the backward one. An array may be NULL.
 */
cg_status cg_rnn_run(cg_rnn_network *n, cg_stream *stream, const cg_array *const *arrays,
                     int count);

#endif
