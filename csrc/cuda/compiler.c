#include "cuda/compiler.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hooks.h"
#include "cuda/compiler_process.h"
#include "cuda/cuda.h"
#include "cuda/library.h"
#include "cuda/module.h"

enum {
    MOST_TARGETS = 128,
    /* Starting a process takes as long as waiting for NVRTC to parse two other sources. */
    MOST_COMPILING_HERE = 2,
};

static struct {
    CG_NVRTC_FUNCTIONS(CG_AS_POINTER)
} nvrtc;

static int version;                             /* 1209 for 12.9; 0 until the library is ready. */
static int targets[MOST_TARGETS], target_count; /* In ascending order. */

typedef struct options {
    char target[32];
    const char *list[CG_MOST_NVRTC_OPTIONS];
    int count;
} options;

static cg_status
check(nvrtcResult result, const char *name)
{
    if (result == NVRTC_SUCCESS)
        return CG_OK;
    return cg_fail(CG_ERR_DEVICE, "%s failed with %s", name, nvrtc.nvrtcGetErrorString(result));
}

#define NVRTC(name, ...) check(nvrtc.name(__VA_ARGS__), #name)

cg_status
cg_nvrtc_require(void)
{
    static const char *const symbols[] = {CG_NVRTC_FUNCTIONS(CG_AS_SYMBOL) NULL};
    int major, minor;

    if (version != 0)
        return CG_OK;
    CG_TRY(cg_library_open("nvrtc", symbols, &nvrtc));
    if (version != 0) /* Another thread came first, and may be compiling. */
        return CG_OK;
    CG_TRY(NVRTC(nvrtcVersion, &major, &minor));
    CG_TRY(NVRTC(nvrtcGetNumSupportedArchs, &target_count));
    if (target_count < 1 || target_count > MOST_TARGETS)
        return cg_fail(CG_ERR_DEVICE, "NVRTC claims to support %d kinds of GPU", target_count);
    CG_TRY(NVRTC(nvrtcGetSupportedArchs, targets));
    version = 100 * major + minor;
    cg_compiler_process_prepare((const void *)nvrtc.nvrtcVersion, version);
    return CG_OK;
}

static bool
is_target(int capability)
{
    for (int i = 0; i < target_count; i++)
        if (targets[i] == capability)
            return true;
    return false;
}

/* A binary also runs on the later GPUs of its major version, unless it is for an embedded one, such
 * as sm_87 or sm_101; a family's first member never is. 0 if no binary would run. */
static int
binary_target(int capability)
{
    const int first = capability - capability % 10;

    return is_target(capability) ? capability : is_target(first) ? first : 0;
}

/* The driver finishes PTX for any later GPU. 0 if this one is older than all that NVRTC knows. */
static int
ptx_target(int capability)
{
    int i = target_count - 1;

    while (i >= 0 && targets[i] > capability)
        i--;
    return i >= 0 ? targets[i] : 0;
}

static void
choose_options(int capability, options *chosen)
{
    const int binary = binary_target(capability);

    snprintf(chosen->target, sizeof chosen->target, "-arch=%s_%d", binary ? "sm" : "compute",
             binary ? binary : ptx_target(capability));
    chosen->count = 0;
    chosen->list[chosen->count++] = chosen->target;
    chosen->list[chosen->count++] = "--std=c++17";
    /* Contraction would make a fused formula round differently from its separate steps. */
    chosen->list[chosen->count++] = "--fmad=false";
    chosen->list[chosen->count++] = "--ftz=false";
    /* So that a user's plain C function, which the cpu device accepts, compiles here too. */
    chosen->list[chosen->count++] = "--device-as-default-execution-space";
    if (version >= 1204)
        chosen->list[chosen->count++] = "--minimal";
    /* NVRTC's own cache repeats ours, and starts the driver, after which a fork loses the GPU. */
    if (version >= 1209)
        chosen->list[chosen->count++] = "--no-cache";
}

void
cg_nvrtc_identity(cg_device *device, cg_text *text)
{
    options chosen;

    choose_options(device->capability, &chosen);
    cg_text_printf(text, "nvrtc %d.%d", version / 100, version % 100);
    for (int i = 0; i < chosen.count; i++)
        cg_text_printf(text, " %s", chosen.list[i]);
}

/* Adds the program's log or its binary to `text`. */
static cg_status
read_output(nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t *),
            nvrtcResult (*read)(nvrtcProgram, char *), cg_text *text)
{
    size_t bytes;

    CG_TRY(check(measure(program, &bytes), "measuring NVRTC's output"));
    char *data = malloc(bytes + 1);
    if (data == NULL)
        return cg_fail_host_memory();
    const cg_status status = check(read(program, data), "reading NVRTC's output");
    if (status == CG_OK)
        cg_text_append(text, data, bytes);
    free(data);
    return text->failed ? cg_fail_host_memory() : status;
}

static cg_status
fail_with_log(nvrtcProgram program, nvrtcResult result)
{
    cg_text log = {0};

    read_output(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog, &log);
    const cg_status status =
        cg_fail(CG_ERR_DEVICE, "a kernel did not compile (%s):\n%s",
                nvrtc.nvrtcGetErrorString(result), log.data != NULL ? log.data : "");
    cg_text_free(&log);
    return status;
}

static cg_status
check_target(int capability)
{
    if (ptx_target(capability) == 0)
        return cg_fail(CG_ERR_DEVICE,
                       "NVRTC %d.%d cannot compile for this sm_%d GPU; CUDA 12 serves sm_50 and "
                       "later: pip install 'cgpuarray[cuda12]'",
                       version / 100, version % 100, capability);
    return CG_OK;
}

static cg_status
compile_here(const char *source, int capability, const options *chosen, cg_text *image)
{
    nvrtcProgram program;

    CG_TRY(NVRTC(nvrtcCreateProgram, &program, source, "kernel.cu", 0, NULL, NULL));
    const nvrtcResult result = nvrtc.nvrtcCompileProgram(program, chosen->count, chosen->list);
    cg_status status;

    if (result != NVRTC_SUCCESS)
        status = fail_with_log(program, result);
    else if (binary_target(capability) != 0)
        status = read_output(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN, image);
    else
        status = read_output(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX, image);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}

static cg_status
compile(const char *source, int capability, cg_text *image)
{
    static atomic_int compiling_here;
    options chosen;

    CG_TRY(check_target(capability));
    choose_options(capability, &chosen);
    if (compiling_here >= MOST_COMPILING_HERE && binary_target(capability) != 0 &&
        cg_compiler_process_run(source, chosen.list, chosen.count, image))
        return image->failed ? cg_fail_host_memory() : CG_OK;

    compiling_here++;
    const cg_status status = compile_here(source, capability, &chosen, image);
    compiling_here--;
    return status;
}

cg_status
cg_nvrtc_compile(cg_device *device, const char *source, cg_text *image)
{
    return compile(source, device->capability, image);
}

cg_status
cg_cuda_cross_compile(const char *source, int capability, cg_text *image)
{
    CG_TRY(cg_nvrtc_require());
    void *token = cg_hooks.release_gil();
    const cg_status status = compile(source, capability, image);
    cg_hooks.acquire_gil(token);
    return status;
}

static cg_status
build_unit(nvrtcProgram program, const cg_cuda_unit *unit, const char **list, cg_cuda_build *build)
{
    int count = unit->option_count;
    options chosen;

    memcpy(list, unit->options, (size_t)count * sizeof *list);
    if (unit->capability != 0) {
        CG_TRY(check_target(unit->capability));
        choose_options(unit->capability, &chosen);
        list[count++] = chosen.target;
    }
    if (version >= 1209)
        list[count++] = "--no-cache";
    for (int i = 0; i < unit->name_count; i++)
        CG_TRY(NVRTC(nvrtcAddNameExpression, program, unit->names[i]));
    build->refused = nvrtc.nvrtcCompileProgram(program, count, list) != NVRTC_SUCCESS;
    CG_TRY(
        read_output(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog, &build->log));
    if (build->refused)
        return CG_OK;
    for (int i = 0; i < unit->name_count; i++) {
        const char *symbol;

        CG_TRY(NVRTC(nvrtcGetLoweredName, program, unit->names[i], &symbol));
        cg_text_printf(&build->symbols, "%s\n", symbol);
    }
    CG_TRY(read_output(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX, &build->ptx));
    CG_TRY(read_output(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN, &build->cubin));
    return build->symbols.failed ? cg_fail_host_memory() : CG_OK;
}

cg_status
cg_cuda_compile_unit(const cg_cuda_unit *unit, cg_cuda_build *build)
{
    nvrtcProgram program;

    CG_TRY(cg_nvrtc_require());
    CG_TRY(NVRTC(nvrtcCreateProgram, &program, unit->source, "code", 0, NULL, NULL));
    const char **list = malloc((size_t)(unit->option_count + 2) * sizeof *list);
    void *token = cg_hooks.release_gil();
    const cg_status status = list ? build_unit(program, unit, list, build) : cg_fail_host_memory();
    nvrtc.nvrtcDestroyProgram(&program);
    cg_hooks.acquire_gil(token);
    free(list);
    return status;
}
