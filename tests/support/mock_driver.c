/* A stand-in for libcuda.so.1, with the GPUs whose capabilities MOCK_GPUS lists, as "70,90".
 *
 * Its memory is the host's, and its kernels do nothing. It keeps each thread's current context,
 * refuses work without one, and notes which GPUs have had a context opened. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_CONTEXT = 201, OUT_OF_MEMORY = 2, CARD_BYTES = 64 << 20, MOST_GPUS = 8 };

static int capabilities[MOST_GPUS], count;
static _Thread_local int *current; /* A context is the address of its GPU's capability. */
static unsigned opened;
static size_t managed_bytes;
static struct allocation {
    uintptr_t start, end;
    int gpu;
    struct allocation *next;
} * allocations;

unsigned
mock_opened(void)
{
    return opened;
}

int
mock_current(void)
{
    return current != NULL ? (int)(current - capabilities) : -1;
}

size_t
mock_managed_bytes(void)
{
    return managed_bytes;
}

static int
succeed(void)
{
    return current != NULL ? 0 : INVALID_CONTEXT;
}

static int
make_handle(void **handle)
{
    *handle = malloc(1);
    return succeed();
}

int
cuDriverGetVersion(int *version)
{
    *version = 13000;
    return 0;
}

int
cuInit(unsigned flags)
{
    char *rest = getenv("MOCK_GPUS");

    for (count = 0; *rest != '\0' && count < MOST_GPUS; rest += *rest == ',')
        capabilities[count++] = (int)strtol(rest, &rest, 10);
    return 0;
}

static int
get_count(int *answer)
{
    *answer = count;
    return 0;
}

static int
get_device(int *device, int ordinal)
{
    *device = ordinal;
    return 0;
}

static int
get_name(char *name, int room, int device)
{
    snprintf(name, (size_t)room, "Mock sm_%d", capabilities[device]);
    return 0;
}

int
cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == 75   ? capabilities[device] / 10
             : attribute == 76 ? capabilities[device] % 10
                               : attribute;
    return 0;
}

int
cuDeviceCanAccessPeer(int *can, int device, int peer)
{
    *can = capabilities[device] == capabilities[peer];
    return 0;
}

static int
get_total(size_t *bytes, int device)
{
    *bytes = CARD_BYTES;
    return 0;
}

static int
get_memory(size_t *available, size_t *total)
{
    *available = *total = CARD_BYTES;
    return succeed();
}

static int
retain(int **context, int device)
{
    opened |= 1u << device;
    *context = &capabilities[device];
    return 0;
}

static int
get_current(int **context)
{
    *context = current;
    return 0;
}

static int
set_current(int *context)
{
    current = context;
    return 0;
}

static int
allocate(void **memory, size_t bytes)
{
    if (bytes > CARD_BYTES)
        return OUT_OF_MEMORY;
    *memory = memset(aligned_alloc(256, bytes + 256 - bytes % 256), 0, bytes);

    struct allocation *fresh = malloc(sizeof *fresh);
    *fresh = (struct allocation){(uintptr_t)*memory, (uintptr_t)*memory + bytes, mock_current(),
                                 allocations};
    allocations = fresh;
    return succeed();
}

/* Answers with the kind of memory, and then the GPU. */
static int
locate(unsigned questions, const int *asked, int **answers, uintptr_t address)
{
    for (const struct allocation *each = allocations; each != NULL; each = each->next)
        if (each->start <= address && address < each->end) {
            *answers[0] = 2;
            *answers[1] = each->gpu;
        }
    return 0;
}

static int
allocate_managed(void **memory, size_t bytes, unsigned flags)
{
    managed_bytes += bytes;
    *memory = aligned_alloc(256, bytes + 256 - bytes % 256);
    return succeed();
}

static int
copy(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
    return succeed();
}

int
cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status)
{
    static const struct {
        const char *name;
        void *function;
    } known[] = {
        {"cuInit", cuInit},
        {"cuDeviceGetCount", get_count},
        {"cuDeviceGet", get_device},
        {"cuDeviceGetName", get_name},
        {"cuDeviceGetAttribute", cuDeviceGetAttribute},
        {"cuDeviceTotalMem", get_total},
        {"cuDevicePrimaryCtxRetain", retain},
        {"cuCtxGetCurrent", get_current},
        {"cuCtxSetCurrent", set_current},
        {"cuMemGetInfo", get_memory},
        {"cuMemAlloc", allocate},
        {"cuMemHostAlloc", allocate},
        {"cuMemAllocManaged", allocate_managed},
        {"cuPointerGetAttributes", locate},
        {"cuMemcpyAsync", copy},
        {"cuStreamCreateWithPriority", make_handle},
        {"cuEventCreate", make_handle},
        {"cuModuleLoadData", make_handle},
        {"cuModuleGetFunction", make_handle},
    };

    *function = succeed;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(name, known[i].name) == 0)
            *function = known[i].function;
    return 0;
}
