#include "expr/lineage.h"

#include "expr/check.h"
#include "expr/value.h"

/* A closing check visits these, so that no lineage keeps the bit of a slot that is used again. */
static cg_list doubted[CG_MAX_DEVICES];

static cg_list *
list_at(int index)
{
    if (doubted[index].next == NULL)
        cg_list_init(&doubted[index]);
    return &doubted[index];
}

static void
enlist(cg_lineage *lineage, cg_list *neighbour)
{
    if (!cg_lineage_is_doubted(lineage))
        cg_list_append(neighbour, &lineage->link);
}

static void
delist_if_sound(cg_lineage *lineage)
{
    if (!cg_lineage_is_doubted(lineage) || lineage->spoils || lineage->skips || lineage->spoiler ||
        lineage->skipper)
        return;
    cg_list_remove(&lineage->link);
    lineage->link.next = NULL;
    lineage->target = NULL;
}

static void
keep_first(cg_fault **kept, cg_fault *fault)
{
    if (*kept == NULL)
        *kept = cg_fault_retain(fault);
}

static void
clear(cg_fault **kept)
{
    cg_fault_release(*kept);
    *kept = NULL;
}

static void
inherit_skips(cg_lineage *lineage, const cg_lineage *from)
{
    lineage->skips |= from->skips;
    keep_first(&lineage->skipper, from->skipper);
    if (lineage->target == NULL)
        lineage->target = from->target;
}

void
cg_lineage_inherit(cg_lineage *lineage, cg_lineage *from)
{
    if (!cg_lineage_is_doubted(from))
        return;
    enlist(lineage, &from->link);
    lineage->spoils |= from->spoils;
    keep_first(&lineage->spoiler, from->spoiler);
    inherit_skips(lineage, from);
}

void
cg_lineage_copy(cg_lineage *lineage, cg_lineage *from)
{
    cg_lineage_inherit(lineage, from);
    lineage->facts = from->facts;
}

void
cg_lineage_record(cg_lineage *lineage, const cg_call *call, const cg_reduction *reduction, int ndim,
                  const int64_t *shape, const int *axes)
{
    for (int k = 0; k < call->count; k++) {
        const cg_input *input = &call->inputs[k];

        if ((input->kind == CG_ARG_VALUE || input->kind == CG_ARG_SOURCE) &&
            cg_lineage_is_doubted(&input->storage->value->lineage))
            cg_lineage_inherit(lineage, &input->storage->value->lineage);
    }
    if (cg_is_integer(call->dtype))
        lineage->facts = cg_facts_of_call(call, reduction, (cg_positions){ndim, shape, axes});
    if (call->check != NULL) {
        lineage->check = call->check;
        cg_check_recorded(call->check, lineage->spoils, lineage->spoiler != NULL);
    }
}

void
cg_lineage_computed(cg_lineage *lineage, cg_stream *stream)
{
    if (lineage->check != NULL)
        cg_check_launched(lineage->check, stream);
    lineage->check = NULL;
}

bool
cg_lineage_check_is_shared(const cg_lineage *lineage)
{
    const cg_check *check = lineage->check;
    const cg_list *head = list_at(cg_device_index(check->stream->device));

    CG_LIST_EACH(link, head)
        if (link != &lineage->link &&
            CG_LIST_ITEM(link, cg_lineage, link)->spoils & cg_check_bit(check))
            return true;
    return false;
}

void
cg_lineage_forget(cg_lineage *lineage)
{
    cg_check *check = lineage->check;

    lineage->check = NULL;
    lineage->skips = 0;
    clear(&lineage->skipper);
    cg_lineage_unspoil(lineage);
    if (check != NULL)
        cg_check_cut_short(check);
}

void
cg_lineage_await(cg_lineage *lineage, const cg_check *check)
{
    enlist(lineage, list_at(cg_device_index(check->stream->device)));
    lineage->spoils |= cg_check_bit(check);
}

void
cg_lineage_skip(cg_lineage *lineage, cg_lineage *written, const cg_storage *target)
{
    const uint64_t slots = written->spoils & ~lineage->spoils;
    const bool skipped = written->spoiler != NULL && lineage->spoiler == NULL;

    if (!cg_lineage_is_doubted(written))
        return;
    enlist(lineage, &written->link);
    inherit_skips(lineage, written);
    lineage->skips |= slots;
    if (skipped)
        keep_first(&lineage->skipper, written->spoiler);
    if (slots != 0 || skipped)
        lineage->target = target;
    delist_if_sound(lineage);
}

void
cg_lineage_unspoil(cg_lineage *lineage)
{
    lineage->spoils = 0;
    clear(&lineage->spoiler);
    delist_if_sound(lineage);
}

void
cg_lineages_settle(const cg_device *device, uint64_t slots, cg_fault *fault)
{
    const cg_list *head = list_at(cg_device_index(device));

    for (cg_list *link = head->next; link != head;) {
        cg_lineage *lineage = CG_LIST_ITEM(link, cg_lineage, link);

        link = link->next;
        if (lineage->spoils & slots)
            keep_first(&lineage->spoiler, fault);
        if (lineage->skips & slots)
            keep_first(&lineage->skipper, fault);
        lineage->spoils &= ~slots;
        lineage->skips &= ~slots;
        delist_if_sound(lineage);
    }
}

/* Ends the errors for skipped writes: those to `target` if there is one, else those of `stream`. */
static void
excuse(const cg_list *head, const cg_storage *target, const cg_stream *stream)
{
    for (cg_list *link = head->next; link != head;) {
        cg_lineage *lineage = CG_LIST_ITEM(link, cg_lineage, link);

        link = link->next;
        if (lineage->skipper == NULL ||
            (target ? lineage->target != target : stream && lineage->skipper->stream != stream))
            continue;
        clear(&lineage->skipper);
        delist_if_sound(lineage);
    }
}

cg_status
cg_lineage_raise(const cg_storage *storage)
{
    cg_lineage *lineage = &storage->value->lineage;

    if (lineage->spoiler != NULL)
        return cg_fault_raise(lineage->spoiler, false);
    if (lineage->skipper == NULL)
        return CG_OK;

    const cg_status status = cg_fault_raise(lineage->skipper, true);
    /* NumPy's scalar types try a second conversion when the first raises. */
    if (storage->bytes == cg_itemsize(storage->value->dtype) && !storage->guarded)
        keep_first(&lineage->spoiler, lineage->skipper);
    excuse(list_at(cg_device_index(storage->device)), lineage->target, NULL);
    return status;
}

void
cg_lineages_excuse(const cg_stream *stream)
{
    for (int index = 0; index < CG_MAX_DEVICES; index++)
        excuse(list_at(index), NULL, stream);
}
