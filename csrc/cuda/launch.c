/* From Hopper on, a kernel may start while the one before it ends, which hides the gap between
 * them. That is safe because CG_KERNEL begins by waiting for its predecessor. */
#include "cuda/launch.h"

#include <stdlib.h>

#include "cuda/cuda.h"
#include "cuda/driver.h"

enum { OVERLAPPING_CAPABILITY = 90, OVERLAPPING_EDGES_VERSION = 12030, BLOCKS_OF_A_WAVE = 8 };

typedef struct chain {
    CUgraph graph; /* It owns the nodes. */
    CUgraphExec executable;
    CUgraphNode nodes[];
} chain;

/* Blocks that start early take whatever room there is. Those of a grid that is meant to fill the
 * device in one wave would crowd some multiprocessors, which would then end last. */
static bool
may_start_early(const cg_device *device, cg_grid grid)
{
    const int64_t each = (int64_t)grid.blocks / device->processors;
    const bool is_one_wave =
        (each >= 2 && each <= BLOCKS_OF_A_WAVE) || (int64_t)grid.blocks == device->processors;

    return device->capability >= OVERLAPPING_CAPABILITY && !is_one_wave;
}

cg_status
cg_cuda_launch_own(cg_device *device, void *stream, void *function, cg_grid grid,
                   const void *params, size_t bytes)
{
    struct CUlaunchAttribute_st overlap = {
        .id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, .value = {1}};
    const struct CUlaunchConfig_st config = {
        {grid.blocks, 1, 1},          {grid.threads, 1, 1}, 0, stream, &overlap,
        may_start_early(device, grid)};

    (void)bytes; /* The driver takes the size from the kernel. */
    CG_RETURN_ON(device,
                 CG_DRIVER(cuLaunchKernelEx, &config, function, (void *[]){(void *)params}, NULL));
}

static struct CUDA_KERNEL_NODE_PARAMS_v2_st
node_for(const cg_kernel_call *call)
{
    return (struct CUDA_KERNEL_NODE_PARAMS_v2_st){.function = call->function,
                                                  .grid = {call->grid.blocks, 1, 1},
                                                  .block = {call->grid.threads, 1, 1},
                                                  .params = (void **)&call->params};
}

static cg_status
build(const cg_device *device, const cg_kernel_call *calls, int count, chain *it)
{
    const struct CUgraphEdgeData_st early = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                             .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    int version;

    CG_TRY(cg_cuda_driver_version(&version));
    CG_TRY(CG_DRIVER(cuGraphCreate, &it->graph, 0));

    const bool overlaps =
        device->capability >= OVERLAPPING_CAPABILITY && version >= OVERLAPPING_EDGES_VERSION;
    for (int i = 0; i < count; i++) {
        const struct CUDA_KERNEL_NODE_PARAMS_v2_st node = node_for(&calls[i]);
        const CUgraphNode *before = i > 0 ? &it->nodes[i - 1] : NULL;

        CG_TRY(CG_DRIVER(cuGraphAddKernelNode, &it->nodes[i], it->graph, before, i > 0 && !overlaps,
                         &node));
        if (i > 0 && overlaps)
            CG_TRY(CG_DRIVER(cuGraphAddDependencies, it->graph, before, &it->nodes[i], &early, 1));
    }
    return CG_DRIVER(cuGraphInstantiateWithFlags, &it->executable, it->graph, 0);
}

/* The driver keeps what a launch that is still queued needs. */
static void
free_chain(cg_device *device, void *handle)
{
    chain *it = handle;
    CUcontext displaced;

    if (cg_driver_enter(device, &displaced) == CG_OK) {
        if (it->executable != NULL)
            cg_driver.cuGraphExecDestroy(it->executable);
        if (it->graph != NULL)
            cg_driver.cuGraphDestroy(it->graph);
        cg_driver_leave(displaced, CG_OK);
    }
    free(it);
}

static cg_status
build_on(cg_device *device, const cg_kernel_call *calls, int count, chain *it)
{
    CG_RETURN_ON(device, build(device, calls, count, it));
}

static cg_status
make_chain(cg_device *device, const cg_kernel_call *calls, int count, void **handle)
{
    chain *it = calloc(1, sizeof *it + (size_t)count * sizeof(CUgraphNode));

    if (it == NULL)
        return cg_fail_host_memory();

    const cg_status status = build_on(device, calls, count, it);
    if (status == CG_OK)
        *handle = it;
    else
        free_chain(device, it);
    return status;
}

static cg_status
patch_and_launch(CUstream stream, const chain *it, const cg_kernel_call *calls, int count)
{
    for (int i = 0; i < count; i++) {
        const struct CUDA_KERNEL_NODE_PARAMS_v2_st node = node_for(&calls[i]);

        if (calls[i].changed)
            CG_TRY(CG_DRIVER(cuGraphExecKernelNodeSetParams, it->executable, it->nodes[i], &node));
    }
    return CG_DRIVER(cuGraphLaunch, it->executable, stream);
}

static cg_status
launch_chain(cg_device *device, void *stream, void *handle, const cg_kernel_call *calls, int count)
{
    CG_RETURN_ON(device, patch_and_launch(stream, handle, calls, count));
}

const cg_chains cg_cuda_chains = {make_chain, launch_chain, free_chain};
