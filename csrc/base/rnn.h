/* Recurrent networks by a device's library. The rules of base/device.h hold. */
#ifndef CG_BASE_RNN_H
#define CG_BASE_RNN_H

#include "base/device.h"

/* Every field is 8 bytes wide, because cgpuarray/nn/_library_recurrent.py packs this. */
typedef struct cg_rnn {
    int64_t cell;      /* relu, tanh, LSTM or GRU, from 0. */
    int64_t algorithm; /* Standard, then persistent: static, dynamic or for a small state. */
    int64_t type;      /* A real cg_gemm_type. */
    int64_t inputs, hidden, layers, directions, bias, skip_input;
    int64_t steps, batch, tf32, training;
} cg_rnn;

/* The arrays of a call, all contiguous. Sequences are (steps, batch, features), and states are
 * (layers * directions, batch, hidden). Only an LSTM has C, and only training has a reserve. */
enum {
    CG_RNN_LENGTHS, /* int32 */
    CG_RNN_W,
    CG_RNN_X,
    CG_RNN_HX,
    CG_RNN_CX,

    CG_RNN_Y, /* Written by the forward pass, from here on. */
    CG_RNN_HY,
    CG_RNN_CY,
    CG_RNN_RESERVE, /* Written by the backward pass, which takes HY and CY as their gradients. */
    CG_RNN_WORKSPACE,
    CG_RNN_FORWARD_ARRAYS,

    CG_RNN_DY = CG_RNN_FORWARD_ARRAYS,
    CG_RNN_DW, /* Added to. */
    CG_RNN_DX,
    CG_RNN_DHX,
    CG_RNN_DCX,
    CG_RNN_ARRAYS
};

typedef struct cg_rnn_sizes {
    size_t weights, workspace, reserve; /* In bytes. */
} cg_rnn_sizes;

typedef struct cg_rnn_plan cg_rnn_plan;

/* All of these need CG_LIBRARY_DNN, and give CG_ERR_UNSUPPORTED for what the library refuses. */
typedef struct cg_rnn_library {
    /* `lengths` is on the host, one for each sequence. The caller owns *plan. */
    cg_status (*open)(cg_device *device, void *stream, const cg_rnn *rnn, const int32_t *lengths,
                      cg_rnn_plan **plan, cg_rnn_sizes *sizes);
    void (*close)(cg_rnn_plan *plan);

    /* The byte offsets of a matrix and its bias in the weights, or -1 where there is none. `unit`
     * counts layers and directions; `part` counts the gates of the input, then of the state. */
    cg_status (*locate)(cg_rnn_plan *plan, void *stream, int unit, int part, int64_t offsets[2]);

    cg_status (*run)(cg_rnn_plan *plan, void *stream, bool backward, void *const *data);
} cg_rnn_library;

#endif
