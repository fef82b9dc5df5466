#include "cuda/binding.h"

#include <stdatomic.h>
#include <stdlib.h>

static cg_binding *_Atomic bindings;
static char unbound[1]; /* The stream of a handle that has none. */

static cg_binding *
find(const cg_binder *binder, const cg_device *device, const void *stream)
{
    for (cg_binding *each = bindings; each != NULL; each = each->next) {
        if (each->binder == binder && each->device == device && each->stream == stream &&
            !each->busy)
            return each;
    }
    return NULL;
}

static cg_status
add_unbound(const cg_binder *binder, const cg_device *device)
{
    cg_binding *fresh = malloc(sizeof *fresh);

    if (fresh == NULL)
        return cg_fail_host_memory();
    *fresh = (cg_binding){.binder = binder, .device = device, .stream = unbound, .next = bindings};
    const cg_status status = binder->create(&fresh->handle);
    if (status == CG_OK)
        bindings = fresh;
    else
        free(fresh);
    return status;
}

cg_status
cg_binding_for(const cg_binder *binder, const cg_device *device, void *stream, cg_binding **binding)
{
    if ((*binding = find(binder, device, stream)) != NULL)
        return CG_OK;
    if (find(binder, device, unbound) == NULL)
        CG_TRY(add_unbound(binder, device));
    *binding = find(binder, device, unbound);
    CG_TRY(binder->bind((*binding)->handle, stream));
    (*binding)->stream = stream;
    return CG_OK;
}

void
cg_bindings_forget(void *stream)
{
    for (cg_binding *each = bindings; each != NULL; each = each->next) {
        if (each->stream == stream)
            each->stream = unbound;
    }
}
