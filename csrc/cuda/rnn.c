/* Recurrent networks through cuDNN. Dropout is not its job, so that masks are the same anywhere. */
#include <stdlib.h>

#include "cuda/dnn.h"
#include "cuda/driver.h"

struct cg_rnn_plan {
    const cg_device *device;
    cudnnForwardMode_t mode;
    cg_rnn_sizes sizes;
    cudnnDropoutDescriptor_t dropout;
    cudnnRNNDescriptor_t network;
    cudnnRNNDataDescriptor_t x, y;
    cudnnTensorDescriptor_t state, scratch[2];
};

static cudnnMathType_t
math_type(const cg_rnn *rnn)
{
    if (rnn->type == CG_GEMM_F32 && !rnn->tf32)
        return CUDNN_FMA_MATH;
    return rnn->type == CG_GEMM_F16 || rnn->type == CG_GEMM_BF16 ? CUDNN_TENSOR_OP_MATH
                                                                 : CUDNN_DEFAULT_MATH;
}

static cg_status
describe_network(cg_rnn_plan *plan, cudnnHandle_t handle, const cg_rnn *rnn, bool padded)
{
    static const cudnnRNNMode_t cells[] = {CUDNN_RNN_RELU, CUDNN_RNN_TANH, CUDNN_LSTM, CUDNN_GRU};
    static const cudnnRNNAlgo_t algorithms[] = {
        CUDNN_RNN_ALGO_STANDARD, CUDNN_RNN_ALGO_PERSIST_STATIC, CUDNN_RNN_ALGO_PERSIST_DYNAMIC,
        CUDNN_RNN_ALGO_PERSIST_STATIC_SMALL_H};
    const cudnnRNNAlgo_t algorithm = algorithms[rnn->algorithm];

    CG_TRY(CG_CUDNN(cudnnCreateDropoutDescriptor, &plan->dropout));
    CG_TRY(CG_CUDNN(cudnnSetDropoutDescriptor, plan->dropout, handle, 0, NULL, 0, 0));
    CG_TRY(CG_CUDNN(cudnnCreateRNNDescriptor, &plan->network));
    CG_TRY(CG_CUDNN(cudnnSetRNNDescriptor_v8, plan->network, algorithm, cells[rnn->cell],
                    rnn->bias ? CUDNN_RNN_DOUBLE_BIAS : CUDNN_RNN_NO_BIAS,
                    rnn->directions == 2 ? CUDNN_BIDIRECTIONAL : CUDNN_UNIDIRECTIONAL,
                    rnn->skip_input ? CUDNN_SKIP_INPUT : CUDNN_LINEAR_INPUT,
                    cg_cudnn_type((cg_gemm_type)rnn->type),
                    rnn->type == CG_GEMM_F64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT, math_type(rnn),
                    (int32_t)rnn->inputs, (int32_t)rnn->hidden, (int32_t)rnn->hidden,
                    (int32_t)rnn->layers, plan->dropout, padded ? CUDNN_RNN_PADDED_IO_ENABLED : 0));
    if (algorithm == CUDNN_RNN_ALGO_PERSIST_DYNAMIC)
        return CG_CUDNN(cudnnBuildRNNDynamic, handle, plan->network, (int)rnn->batch);
    return CG_OK;
}

static cg_status
describe_sequence(cudnnRNNDataDescriptor_t *sequence, const cg_rnn *rnn, int64_t features,
                  const int32_t *lengths, bool padded)
{
    static double zero; /* It serves every type. */

    CG_TRY(CG_CUDNN(cudnnCreateRNNDataDescriptor, sequence));
    return CG_CUDNN(
        cudnnSetRNNDataDescriptor, *sequence, cg_cudnn_type((cg_gemm_type)rnn->type),
        padded ? CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED : CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED,
        (int)rnn->steps, (int)rnn->batch, (int)features, lengths, padded ? &zero : NULL);
}

static cg_status
describe(cg_rnn_plan *plan, void *stream, const cg_rnn *rnn, const int32_t *lengths)
{
    const int shape[] = {(int)(rnn->layers * rnn->directions), (int)rnn->batch, (int)rnn->hidden};
    const int strides[] = {(int)(rnn->batch * rnn->hidden), (int)rnn->hidden, 1};
    cudnnHandle_t handle;
    bool padded = false;

    for (int64_t i = 0; i < rnn->batch; i++)
        padded |= lengths[i] != rnn->steps;
    CG_TRY(cg_cudnn_handle(plan->device, stream, &handle));
    CG_TRY(describe_network(plan, handle, rnn, padded));
    CG_TRY(describe_sequence(&plan->x, rnn, rnn->inputs, lengths, padded));
    CG_TRY(describe_sequence(&plan->y, rnn, rnn->hidden * rnn->directions, lengths, padded));
    CG_TRY(CG_CUDNN(cudnnCreateTensorDescriptor, &plan->scratch[0]));
    CG_TRY(CG_CUDNN(cudnnCreateTensorDescriptor, &plan->scratch[1]));
    CG_TRY(CG_CUDNN(cudnnCreateTensorDescriptor, &plan->state));
    CG_TRY(CG_CUDNN(cudnnSetTensorNdDescriptor, plan->state, cg_cudnn_type((cg_gemm_type)rnn->type),
                    3, shape, strides));
    CG_TRY(CG_CUDNN(cudnnGetRNNWeightSpaceSize, handle, plan->network, &plan->sizes.weights));
    return CG_CUDNN(cudnnGetRNNTempSpaceSizes, handle, plan->network, plan->mode, plan->x,
                    &plan->sizes.workspace, &plan->sizes.reserve);
}

static cg_status
destroy(cg_rnn_plan *plan)
{
    const cudnnTensorDescriptor_t tensors[] = {plan->state, plan->scratch[0], plan->scratch[1]};

    for (int i = 0; i < 3; i++)
        if (tensors[i] != NULL)
            cg_cudnn.cudnnDestroyTensorDescriptor(tensors[i]);
    if (plan->x != NULL)
        cg_cudnn.cudnnDestroyRNNDataDescriptor(plan->x);
    if (plan->y != NULL)
        cg_cudnn.cudnnDestroyRNNDataDescriptor(plan->y);
    if (plan->network != NULL)
        cg_cudnn.cudnnDestroyRNNDescriptor(plan->network);
    if (plan->dropout != NULL)
        cg_cudnn.cudnnDestroyDropoutDescriptor(plan->dropout);
    return CG_OK;
}

static void
close_plan(cg_rnn_plan *plan)
{
    CUcontext displaced;

    if (cg_driver_enter(plan->device, &displaced) == CG_OK)
        cg_driver_leave(displaced, destroy(plan));
    free(plan);
}

static cg_status
fill_plan(cg_rnn_plan *plan, void *stream, const cg_rnn *rnn, const int32_t *lengths)
{
    CG_RETURN_ON(plan->device, describe(plan, stream, rnn, lengths));
}

static cg_status
open_plan(cg_device *device, void *stream, const cg_rnn *rnn, const int32_t *lengths,
          cg_rnn_plan **out, cg_rnn_sizes *sizes)
{
    cg_rnn_plan *plan = calloc(1, sizeof *plan);

    if (plan == NULL)
        return cg_fail_host_memory();
    plan->device = device;
    plan->mode = rnn->training ? CUDNN_FWD_MODE_TRAINING : CUDNN_FWD_MODE_INFERENCE;
    const cg_status status = fill_plan(plan, stream, rnn, lengths);
    *sizes = plan->sizes;
    if (status == CG_OK)
        *out = plan;
    else
        close_plan(plan);
    return status;
}

static cg_status
find_part(cg_rnn_plan *plan, void *stream, int unit, int part, int64_t offsets[2])
{
    /* cuDNN only adds to this address. */
    const uintptr_t base = 1 << 20;
    void *found[2] = {NULL, NULL};
    cudnnHandle_t handle;

    CG_TRY(cg_cudnn_handle(plan->device, stream, &handle));
    CG_TRY(CG_CUDNN(cudnnGetRNNWeightParams, handle, plan->network, unit, plan->sizes.weights,
                    (const void *)base, part, plan->scratch[0], &found[0], plan->scratch[1],
                    &found[1]));
    for (int i = 0; i < 2; i++)
        offsets[i] = found[i] == NULL ? -1 : (int64_t)((uintptr_t)found[i] - base);
    return CG_OK;
}

static cg_status
locate(cg_rnn_plan *plan, void *stream, int unit, int part, int64_t offsets[2])
{
    CG_RETURN_ON(plan->device, find_part(plan, stream, unit, part, offsets));
}

static cg_status
execute(const cg_rnn_plan *p, void *stream, bool backward, void *const *data)
{
    const cg_rnn_sizes bytes = p->sizes;
    void *const workspace = data[CG_RNN_WORKSPACE], *const reserve = data[CG_RNN_RESERVE];
    cudnnHandle_t handle;

    CG_TRY(cg_cudnn_handle(p->device, stream, &handle));
    if (!backward)
        return CG_CUDNN(cudnnRNNForward, handle, p->network, p->mode, data[CG_RNN_LENGTHS], p->x,
                        data[CG_RNN_X], p->y, data[CG_RNN_Y], p->state, data[CG_RNN_HX],
                        data[CG_RNN_HY], p->state, data[CG_RNN_CX], data[CG_RNN_CY], bytes.weights,
                        data[CG_RNN_W], bytes.workspace, workspace, bytes.reserve, reserve);

    /* The first call leaves in the reserve what the second needs. */
    CG_TRY(CG_CUDNN(cudnnRNNBackwardData_v8, handle, p->network, data[CG_RNN_LENGTHS], p->y,
                    data[CG_RNN_Y], data[CG_RNN_DY], p->x, data[CG_RNN_DX], p->state,
                    data[CG_RNN_HX], data[CG_RNN_HY], data[CG_RNN_DHX], p->state, data[CG_RNN_CX],
                    data[CG_RNN_CY], data[CG_RNN_DCX], bytes.weights, data[CG_RNN_W],
                    bytes.workspace, workspace, bytes.reserve, reserve));
    return CG_CUDNN(cudnnRNNBackwardWeights_v8, handle, p->network, CUDNN_WGRAD_MODE_ADD,
                    data[CG_RNN_LENGTHS], p->x, data[CG_RNN_X], p->state, data[CG_RNN_HX], p->y,
                    data[CG_RNN_Y], bytes.weights, data[CG_RNN_DW], bytes.workspace, workspace,
                    bytes.reserve, reserve);
}

static cg_status
run(cg_rnn_plan *plan, void *stream, bool backward, void *const *data)
{
    CG_RETURN_ON(plan->device, execute(plan, stream, backward, data));
}

const cg_rnn_library cg_cudnn_rnn = {open_plan, close_plan, locate, run};
