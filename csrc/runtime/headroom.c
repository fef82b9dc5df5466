#include "runtime/headroom.h"

#include "base/hooks.h"
#include "runtime/buffer.h"

/* A library's code and tables take up to several hundred MiB. */
enum { SHORT_BYTES = 1 << 30, FULL_BYTES = 256 << 20 };

static bool
has_less_than(cg_device *device, size_t bytes)
{
    size_t available, total;

    return !device->is_host && device->backend->memory_info(device, &available, &total) == CG_OK &&
           available < bytes;
}

void
cg_recover_memory(cg_device *device)
{
    cg_hooks.collect_cycles();
    cg_buffer_collect();
    cg_buffer_defragment(device);
}

void
cg_make_headroom(cg_device *device)
{
    if (has_less_than(device, SHORT_BYTES))
        cg_buffer_free_cached(device, NULL);
}

bool
cg_headroom_may_help(cg_device *device, cg_status status)
{
    if (status != CG_ERR_MEMORY && !(status == CG_ERR_DEVICE && has_less_than(device, SHORT_BYTES)))
        return false;
    cg_hooks.collect_cycles();
    cg_buffer_free_cached(device, NULL);
    return true;
}

cg_status
cg_blame_memory(cg_device *device, cg_status status)
{
    if (status == CG_ERR_DEVICE && has_less_than(device, FULL_BYTES))
        return cg_fail(CG_ERR_MEMORY, "out of memory on %s: %s", device->label, cg_message());
    return status;
}
