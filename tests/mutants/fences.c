/* Puts each allocation of the cpu device against a page that cannot be touched: before it and after
 * it by turns. With the pool bypassed, a kernel that strays then ends the process, even if it drops
 * what it read. It is added to copies of the source, never to the product. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/device.h"

enum { ALIGNMENT = 256 };

static size_t
round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

/* A mapping is a page that holds its length, a fence, the room, and another fence. */
static cg_status
allocate(cg_device *device, size_t bytes, void **memory)
{
    static unsigned turn;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), room = round_up(bytes, page);
    const size_t length = room + 3 * page;
    char *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    (void)device;
    if (start == MAP_FAILED || mprotect(start + page, page, PROT_NONE) != 0 ||
        mprotect(start + length - page, page, PROT_NONE) != 0)
        return cg_fail_host_memory();
    *(size_t *)start = length;
    *memory = start + 2 * page + (turn++ % 2 ? room - round_up(bytes, ALIGNMENT) : 0);
    return CG_OK;
}

static void
release(cg_device *device, void *memory)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *start = (char *)memory - (uintptr_t)memory % page - 2 * page;

    (void)device;
    munmap(start, *(size_t *)start);
}

const cg_backend *
cg_wrap_backend(const cg_backend *backend)
{
    static cg_backend fenced;

    fenced = *backend;
    fenced.alloc = allocate;
    fenced.free = release;
    return &fenced;
}
