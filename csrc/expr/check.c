#include "expr/check.h"

#include <stdlib.h>
#include <string.h>

#include "base/hooks.h"
#include "expr/value.h"
#include "runtime/flag_pages.h"

cg_checks *cg_checks_by_device[CG_MAX_DEVICES];

static cg_status
renew_page(cg_checks *checks, int half)
{
    cg_storage *page;
    cg_buffer *buffer;

    CG_TRY(cg_flag_page_new(checks->device, &buffer));
    const cg_status status = cg_storage_wrap(buffer, &page);
    cg_buffer_release(buffer);
    CG_TRY(status);
    cg_storage_release(checks->pages[half]);
    checks->pages[half] = page;
    return CG_OK;
}

/* Makes the events, and the second page, which a guard reads even while it has no check. */
static cg_status
equip(cg_checks *checks)
{
    cg_device *device = checks->device;

    for (int slot = 0; slot < CG_CHECK_SLOTS; slot++) {
        cg_event *event = &checks->slots[slot].milestone.event;

        if (event->device == NULL)
            CG_TRY(device->backend->event_new(device, false, &event->handle));
        event->device = device;
    }
    return renew_page(checks, 1);
}

cg_status
cg_checks_of(cg_device *device, cg_checks **checks)
{
    cg_checks **kept = &cg_checks_by_device[cg_device_index(device)];

    if (*kept == NULL && (*kept = calloc(1, sizeof **kept)) == NULL)
        return cg_fail_host_memory();
    *checks = *kept;
    (*checks)->device = device;
    return CG_OK;
}

static cg_buffer *
page_of(const cg_checks *checks, int slot)
{
    return checks->pages[slot / CG_PAGE_SLOTS]->value->buffer;
}

cg_status
cg_check_take(cg_checks *checks, cg_stream *stream, const cg_rule *rule, uint64_t key,
              cg_check **check)
{
    const int slot = checks->next;
    cg_check *taken = &checks->slots[slot];

    if (checks->pages[1] == NULL)
        CG_TRY(equip(checks));
    if (slot % CG_PAGE_SLOTS == 0)
        CG_TRY(renew_page(checks, slot / CG_PAGE_SLOTS));
    cg_stream_retain(stream);
    *taken = (cg_check){.slot = slot,
                        .site = cg_hooks.site(),
                        .ticket = (int64_t)(intptr_t)page_of(checks, slot)->data + slot,
                        .rule = *rule,
                        .key = key,
                        .thread = pthread_self(),
                        .stream = stream,
                        .milestone = {.event = taken->milestone.event}};
    checks->open |= cg_check_bit(taken);
    checks->next = (slot + 1) % CG_CHECK_SLOTS;
    *check = taken;
    return CG_OK;
}

void
cg_check_recorded(cg_check *check, uint64_t causes, bool follows)
{
    check->stage = CG_CHECK_RECORDED;
    check->causes = causes;
    check->follows = follows;
}

void
cg_check_launched(cg_check *check, cg_stream *stream)
{
    cg_stream_retain(stream);
    cg_stream_release(check->stream);
    check->stage = CG_CHECK_LAUNCHED;
    check->stream = stream;
    check->epoch = stream->epoch;
}

void
cg_check_cut_short(cg_check *check)
{
    check->key = 0;
    cg_check_launched(check, check->stream);
}

cg_status
cg_check_fail(cg_check *check)
{
    cg_device *device = check->stream->device;
    const cg_backend *backend = device->backend;
    void *stream = cg_stream_null(device)->handle;
    char *page = page_of(cg_checks_by_device[cg_device_index(device)], check->slot)->data;
    static uint64_t flags; /* A copy may outlast a failed wait. */

    CG_TRY(backend->finish(device));
    CG_TRY(backend->copy(device, stream, &flags, page, sizeof flags));
    CG_TRY(backend->stream_wait(device, stream));
    flags |= cg_check_bit(check);
    CG_TRY(backend->copy(device, stream, page, &flags, sizeof flags));
    CG_TRY(backend->stream_wait(device, stream));
    cg_reports_of(device)[check->slot].complaint = 1;
    check->rule.kind = CG_RULE_UNKNOWN;
    check->key = 0;
    return CG_OK;
}

/* `fault` is that of the slots, or NULL. */
static void
vacate(cg_checks *checks, uint64_t slots, cg_fault *fault)
{
    checks->open &= ~slots;
    cg_lineages_settle(checks->device, slots, fault);
    for (uint64_t rest = checks->open; rest != 0; rest &= rest - 1) {
        cg_check *later = cg_first_check(checks, rest);

        later->follows |= fault != NULL && later->causes & slots;
        later->causes &= ~slots;
    }
    for (; slots != 0; slots &= slots - 1)
        cg_stream_release(cg_first_check(checks, slots)->stream);
}

void
cg_check_abandon(cg_check *check)
{
    vacate(cg_checks_by_device[cg_device_index(check->stream->device)], cg_check_bit(check), NULL);
}

static size_t
proof_set(uint64_t key)
{
    return (key >> 32) % CG_PROOF_SETS;
}

/* Puts `key` first in its set, in place of the one at `way`. */
static void
put_first(uint64_t *set, int way, uint64_t key)
{
    memmove(set + 1, set, (size_t)way * sizeof *set);
    set[0] = key;
}

/* A proof that is in use must stay: without it the same statements need other kernels. */
bool
cg_checks_have_proved(cg_checks *checks, uint64_t key)
{
    uint64_t *set = checks->proofs[proof_set(key)];

    for (int way = 0; way < CG_PROOF_WAYS; way++) {
        if (set[way] == key) {
            put_first(set, way, key);
            return true;
        }
    }
    return false;
}

cg_check *
cg_checks_find(cg_checks *checks, uint64_t key)
{
    for (uint64_t rest = checks->open; rest != 0; rest &= rest - 1) {
        cg_check *check = cg_first_check(checks, rest);

        if (check->key == key && check->stage != CG_CHECK_TAKEN)
            return check;
    }
    return NULL;
}

static bool
is_over(const cg_check *check)
{
    return check->stage == CG_CHECK_LAUNCHED && cg_epoch_is_over(check->stream, check->epoch);
}

cg_status
cg_check_mark(cg_checks *checks, cg_check *check, const cg_milestone **milestone)
{
    *milestone = NULL;
    if (is_over(check))
        return CG_OK;
    for (uint64_t rest = checks->open; rest != 0; rest &= rest - 1) {
        const cg_check *other = cg_first_check(checks, rest);

        *milestone = &other->milestone;
        if (other->stream == check->stream && other->milestone.epoch > check->epoch)
            return CG_OK;
    }
    *milestone = &check->milestone;
    return cg_milestone_set(&check->milestone, check->stream);
}

static void
close_failed(cg_checks *checks, const cg_check *check, volatile cg_report *report)
{
    cg_fault *fault = cg_fault_new(&check->rule, (cg_report){report->element, report->complaint},
                                   check->site, check->stream);

    report->complaint = 0;
    cg_flag_page_retire(page_of(checks, check->slot));
    if (!check->follows)
        cg_fault_announce(fault);
    vacate(checks, cg_check_bit(check), fault);
    cg_fault_release(fault);
}

cg_status
cg_checks_close(cg_checks *checks)
{
    volatile cg_report *reports = cg_reports_of(checks->device);
    uint64_t passed = 0;

    for (uint64_t rest = checks->open; rest != 0; rest &= rest - 1) {
        const cg_check *check = cg_first_check(checks, rest);

        CG_TRY(cg_milestone_poll(&check->milestone, check->stream));
    }
    /* Oldest first, since a value keeps its first fault. */
    for (int age = 0; age < CG_CHECK_SLOTS && checks->open != 0; age++) {
        const int slot = (checks->next + age) % CG_CHECK_SLOTS;
        const cg_check *check = &checks->slots[slot];

        if (!(checks->open >> slot & 1) || !is_over(check))
            continue;
        if (reports[slot].complaint != 0) {
            close_failed(checks, check, &reports[slot]);
            continue;
        }
        passed |= cg_check_bit(check);
        if (check->key != 0)
            put_first(checks->proofs[proof_set(check->key)], CG_PROOF_WAYS - 1, check->key);
    }
    if (passed != 0)
        vacate(checks, passed, NULL);
    return CG_OK;
}
