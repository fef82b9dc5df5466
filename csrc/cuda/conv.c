/* Convolutions through cuDNN's backend API. */
#include <stdlib.h>

#include "cuda/dnn.h"
#include "cuda/driver.h"

enum { MOST_FROM_A_MODE = 96, MOST_ENGINES = 2 * MOST_FROM_A_MODE };

/* The descriptors that the engines are made from, after the tensors. */
enum { CONVOLUTION = CG_CONV_TENSORS, OPERATION, GRAPH, PARTS };

typedef struct engine {
    void *config, *plan;
    int traits;
} engine;

struct cg_conv_engines {
    const cg_device *device;
    void *parts[PARTS];
    int count;
    engine engines[MOST_ENGINES];
};

typedef struct attribute {
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    int64_t count;
    const void *values;
} attribute;

/* For each tensor that is written: the operation, and the names of its attributes. */
static const struct {
    cudnnBackendDescriptorType_t type;
    cudnnBackendAttributeName_t alpha, beta, parts[CONVOLUTION + 1];
} operations[CG_CONV_TENSORS] = {
    [CG_CONV_X] = {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                   CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                   CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
                   {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC}},
    [CG_CONV_W] = {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
                   CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
                   CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
                   {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC}},
    [CG_CONV_Y] = {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
                   CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                   CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
                   {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                    CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC}},
};

static const int64_t tensor_ids[CG_CONV_TENSORS] = {'x', 'w', 'y'};

static void
destroy(void **descriptor)
{
    if (*descriptor != NULL)
        cg_cudnn.cudnnBackendDestroyDescriptor(*descriptor);
    *descriptor = NULL;
}

/* A finalized descriptor, or NULL on failure. `attributes` ends with a zeroed row. */
static cg_status
describe(void **descriptor, cudnnBackendDescriptorType_t type, const attribute *attributes)
{
    *descriptor = NULL;
    cg_status status = CG_CUDNN(cudnnBackendCreateDescriptor, type, descriptor);

    for (const attribute *a = attributes; status == CG_OK && a->values != NULL; a++)
        status =
            CG_CUDNN(cudnnBackendSetAttribute, *descriptor, a->name, a->type, a->count, a->values);
    if (status == CG_OK)
        status = CG_CUDNN(cudnnBackendFinalize, *descriptor);
    if (status != CG_OK)
        destroy(descriptor);
    return status;
}

#define DESCRIBE(descriptor, type, ...) \
    describe(descriptor, type, (const attribute[]){__VA_ARGS__, {0}})

static cg_status
describe_graph(void **parts, cudnnHandle_t handle, const cg_conv *conv)
{
    const bool doubles = conv->type == CG_GEMM_F64;
    const cudnnDataType_t stored = cg_cudnn_type((cg_gemm_type)conv->type);
    const cudnnDataType_t working = doubles ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
    const cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
    const cudnnBackendAttributeType_t real = doubles ? CUDNN_TYPE_DOUBLE : CUDNN_TYPE_FLOAT;
    const double one = 1, zero = 0; /* This zero serves as a float too. */
    const float one_float = 1;
    const int64_t rank = conv->rank;

    for (int t = 0; t < CG_CONV_TENSORS; t++)
        CG_TRY(DESCRIBE(
            &parts[t], CUDNN_BACKEND_TENSOR_DESCRIPTOR,
            {CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &stored},
            {CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, rank + 2, conv->tensors[t].shape},
            {CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, rank + 2, conv->tensors[t].strides},
            {CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1, &tensor_ids[t]},
            {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, 1, &conv->alignment}));
    CG_TRY(DESCRIBE(&parts[CONVOLUTION], CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
                    {CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &working},
                    {CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, 1, &mode},
                    {CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, 1, &rank},
                    {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, rank, conv->before},
                    {CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, rank, conv->after},
                    {CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, rank, conv->dilation},
                    {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, rank, conv->stride}));

    attribute fields[CONVOLUTION + 4] = {
        {operations[conv->written].alpha, real, 1, doubles ? (const void *)&one : &one_float},
        {operations[conv->written].beta, real, 1, &zero},
    };
    for (int part = 0; part <= CONVOLUTION; part++)
        fields[2 + part] = (attribute){operations[conv->written].parts[part],
                                       CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &parts[part]};
    CG_TRY(describe(&parts[OPERATION], operations[conv->written].type, fields));
    return DESCRIBE(
        &parts[GRAPH], CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
        {CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &parts[OPERATION]},
        {CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, 1, &handle});
}

static cg_status
read_traits(engine *engine)
{
    static const int traits[CUDNN_NUMERICAL_NOTE_TYPE_COUNT] = {
        [CUDNN_NUMERICAL_NOTE_TENSOR_CORE] = CG_CONV_TENSOR_CORES,
        [CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS] = CG_CONV_LOSSY,
        [CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION] = CG_CONV_LOSSY,
        [CUDNN_NUMERICAL_NOTE_FFT] = CG_CONV_TRANSFORMS,
        [CUDNN_NUMERICAL_NOTE_WINOGRAD] = CG_CONV_TRANSFORMS,
        [CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC] = CG_CONV_VARIES,
    };
    cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
    int64_t count = 0;
    void *described;

    CG_TRY(CG_CUDNN(cudnnBackendCreateDescriptor, CUDNN_BACKEND_ENGINE_DESCRIPTOR, &described));
    cg_status status =
        CG_CUDNN(cudnnBackendGetAttribute, engine->config, CUDNN_ATTR_ENGINECFG_ENGINE,
                 CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count, &described);
    if (status == CG_OK)
        status =
            CG_CUDNN(cudnnBackendGetAttribute, described, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                     CUDNN_TYPE_NUMERICAL_NOTE, CUDNN_NUMERICAL_NOTE_TYPE_COUNT, &count, notes);
    for (int i = 0; status == CG_OK && i < count && i < CUDNN_NUMERICAL_NOTE_TYPE_COUNT; i++)
        engine->traits |= notes[i] < CUDNN_NUMERICAL_NOTE_TYPE_COUNT ? traits[notes[i]] : 0;
    destroy(&described);
    return status;
}

/* Adds the engines that the heuristics of `mode` suggest. */
static cg_status
consult(cg_conv_engines *all, cudnnBackendHeurMode_t mode)
{
    void *heuristics, *configs[MOST_FROM_A_MODE] = {0};
    int64_t found = 0;

    CG_TRY(DESCRIBE(&heuristics, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
                    {CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                     &all->parts[GRAPH]},
                    {CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, 1, &mode}));
    cg_status status = CG_OK;
    for (int i = 0; i < MOST_FROM_A_MODE && status == CG_OK; i++)
        status =
            CG_CUDNN(cudnnBackendCreateDescriptor, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, &configs[i]);
    if (status == CG_OK)
        status = CG_CUDNN(cudnnBackendGetAttribute, heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                          CUDNN_TYPE_BACKEND_DESCRIPTOR, MOST_FROM_A_MODE, &found, configs);
    for (int i = 0; i < MOST_FROM_A_MODE; i++) {
        engine next = {.config = configs[i]};

        if (status == CG_OK && i < found && read_traits(&next) == CG_OK)
            all->engines[all->count++] = next;
        else
            destroy(&configs[i]);
    }
    destroy(&heuristics);
    return status;
}

static cg_status
unless_refused(cg_status status)
{
    return status == CG_ERR_UNSUPPORTED ? CG_OK : status;
}

static cg_status
find_engines(cg_conv_engines *all, void *stream, const cg_conv *conv)
{
    cudnnHandle_t handle;

    CG_TRY(cg_cudnn_handle(all->device, stream, &handle));
    CG_TRY(describe_graph(all->parts, handle, conv));
    CG_TRY(unless_refused(consult(all, CUDNN_HEUR_MODE_A)));
    return consult(all, CUDNN_HEUR_MODE_FALLBACK);
}

static cg_status
destroy_all(cg_conv_engines *all)
{
    for (int i = 0; i < all->count; i++) {
        destroy(&all->engines[i].plan);
        destroy(&all->engines[i].config);
    }
    for (int part = PARTS - 1; part >= 0; part--)
        destroy(&all->parts[part]);
    return CG_OK;
}

static void
close_engines(cg_conv_engines *all)
{
    CUcontext displaced;

    if (cg_driver_enter(all->device, &displaced) == CG_OK)
        cg_driver_leave(displaced, destroy_all(all));
    free(all);
}

static cg_status
open_engines(cg_device *device, void *stream, const cg_conv *conv, cg_conv_engines **all,
             int *count)
{
    CUcontext displaced;

    if ((*all = calloc(1, sizeof **all)) == NULL)
        return cg_fail_host_memory();
    (*all)->device = device;
    cg_status status = cg_driver_enter(device, &displaced);
    if (status == CG_OK)
        status = cg_driver_leave(displaced, unless_refused(find_engines(*all, stream, conv)));
    *count = (*all)->count;
    if (status != CG_OK) {
        close_engines(*all);
        *all = NULL;
    }
    return status;
}

static int
traits_of(const cg_conv_engines *all, int index)
{
    return all->engines[index].traits;
}

static cg_status
plan(const cg_device *device, void *stream, engine *engine, int64_t *workspace)
{
    cudnnHandle_t handle;
    int64_t count;

    *workspace = -1;
    CG_TRY(cg_cudnn_handle(device, stream, &handle));
    /* An engine may fail in any way to make its plan, and the next one may still work. */
    if (engine->plan == NULL &&
        DESCRIBE(&engine->plan, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
                 {CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, 1, &handle},
                 {CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                  &engine->config}) != CG_OK)
        return CG_OK;
    return CG_CUDNN(cudnnBackendGetAttribute, engine->plan,
                    CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &count,
                    workspace);
}

static cg_status
prepare(cg_conv_engines *all, void *stream, int index, int64_t *workspace)
{
    CG_RETURN_ON(all->device, plan(all->device, stream, &all->engines[index], workspace));
}

static cg_status
execute(const cg_device *device, void *stream, void *plan, void *const *data)
{
    cudnnHandle_t handle;
    void *pack;

    CG_TRY(cg_cudnn_handle(device, stream, &handle));
    CG_TRY(DESCRIBE(
        &pack, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
        {CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, CG_CONV_TENSORS, data},
        {CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, CG_CONV_TENSORS, tensor_ids},
        {CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1, &data[CG_CONV_TENSORS]}));
    const cg_status status = CG_CUDNN(cudnnBackendExecute, handle, plan, pack);
    destroy(&pack);
    return status;
}

static cg_status
run(cg_conv_engines *all, void *stream, int index, void *const *data)
{
    CG_RETURN_ON(all->device, execute(all->device, stream, all->engines[index].plan, data));
}

const cg_conv_library cg_cudnn_conv = {open_engines, close_engines, traits_of, prepare, run};
