#include "runtime/mapped_slot.h"

#include "runtime/state.h"

typedef struct cg_mailbox {
    _Alignas(CG_MAILBOX_BYTES) char contents[CG_MAILBOX_BYTES];
    struct cg_mailbox *next; /* Beyond the reach of a kernel that is still running. */
} cg_mailbox;

enum { MAILBOXES_AT_ONCE = 64 };

/* Only a failure or Ctrl-C leaves a mailbox busy, which is too rare to be worth an event each. */
static cg_status
restock(cg_device *device)
{
    cg_device_runtime *runtime = device->runtime;
    void *page;

    if (runtime->busy_mailboxes != NULL) {
        CG_TRY(device->backend->finish(device));
        runtime->mailboxes = runtime->busy_mailboxes;
        runtime->busy_mailboxes = NULL;
        return CG_OK;
    }
    CG_TRY(device->backend->host_alloc(device, MAILBOXES_AT_ONCE * sizeof(cg_mailbox), &page));
    for (int i = 0; i < MAILBOXES_AT_ONCE; i++)
        cg_mailbox_return(device, (cg_mailbox *)page + i, false);
    return CG_OK;
}

cg_status
cg_mailbox_take(cg_device *device, void **mailbox)
{
    cg_device_runtime *runtime = device->runtime;

    CG_TRY(cg_device_check(device));
    if (runtime->mailboxes == NULL)
        CG_TRY(restock(device));
    *mailbox = runtime->mailboxes;
    runtime->mailboxes = runtime->mailboxes->next;
    return CG_OK;
}

void
cg_mailbox_return(cg_device *device, void *mailbox, bool busy)
{
    cg_device_runtime *runtime = device->runtime;
    cg_mailbox **list = busy ? &runtime->busy_mailboxes : &runtime->mailboxes;

    if (runtime->lost)
        return;
    ((cg_mailbox *)mailbox)->next = *list;
    *list = mailbox;
}
