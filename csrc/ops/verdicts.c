#include "ops/verdicts.h"

#include <sched.h>

#include "base/hooks.h"
#include "exec/fuse.h"
#include "expr/value.h"
#include "runtime/flag_pages.h"

static bool
is_at_launch(const cg_checks *checks, const cg_check *check, bool launched)
{
    return checks->open & cg_check_bit(check) && (check->stage == CG_CHECK_LAUNCHED) == launched;
}

/* For a check whose thread released the GIL before fusion had it. */
static cg_status
let_others_run(const cg_check *check)
{
    if (pthread_equal(check->thread, pthread_self()))
        return cg_fail(CG_ERR_DEVICE, "too many checks on the device in the middle of another one");

    void *token = cg_hooks.release_gil();
    sched_yield();
    cg_hooks.acquire_gil(token);
    return cg_hooks.check_signals();
}

static cg_status
on_stream_of(const cg_check *check, cg_status (*action)(cg_stream *))
{
    cg_stream *stream = check->stream;

    cg_stream_retain(stream);
    const cg_status status = action(stream);
    cg_stream_release(stream);
    return status;
}

cg_status
cg_launch_checks(cg_checks *checks, uint64_t slots)
{
    for (slots &= checks->open; slots != 0; slots &= slots - 1) {
        const cg_check *check = cg_first_check(checks, slots);
        const int64_t ticket = check->ticket;

        for (bool again = false; is_at_launch(checks, check, false) && check->ticket == ticket;
             again = true) {
            if (again)
                CG_TRY(let_others_run(check));
            if (is_at_launch(checks, check, false))
                CG_TRY(on_stream_of(check, cg_fuse_check));
        }
    }
    return CG_OK;
}

/* Sets milestones behind the launched checks in `slots`, and gives one of them, or NULL. */
static cg_status
mark(cg_checks *checks, uint64_t slots, const cg_milestone **last)
{
    *last = NULL;
    for (slots &= checks->open; slots != 0; slots &= slots - 1) {
        cg_check *check = cg_first_check(checks, slots);
        const cg_milestone *milestone = NULL;

        if (check->stage == CG_CHECK_LAUNCHED)
            CG_TRY(cg_check_mark(checks, check, &milestone));
        if (milestone != NULL)
            *last = milestone;
    }
    return CG_OK;
}

/* A page's checks are marked when half of the next page is taken, and must be over by its end. So
 * the host is held back only if the device has the work of that many checks queued. */
cg_status
cg_make_room_for_check(cg_checks *checks)
{
    const cg_milestone *milestone;

    /* Where the pages turn shows in the kernels. So each turn of a loop that waits starts alike. */
    if (checks->open == 0)
        checks->next = 0;
    if (checks->next % CG_PAGE_SLOTS == CG_PAGE_SLOTS / 2) {
        const uint64_t earlier = ~cg_page_bits(checks->next);

        CG_TRY(cg_launch_checks(checks, earlier));
        CG_TRY(mark(checks, earlier, &milestone));
    }
    while (checks->next % CG_PAGE_SLOTS == 0 && checks->open & cg_page_bits(checks->next)) {
        const uint64_t needed = cg_page_bits(checks->next);

        CG_TRY(cg_launch_checks(checks, needed));
        CG_TRY(cg_checks_close(checks));
        CG_TRY(mark(checks, needed, &milestone));
        if (milestone != NULL)
            CG_TRY(cg_event_wait(&milestone->event));
    }
    return CG_OK;
}

static cg_status
wait_for(cg_checks *checks, uint64_t slots)
{
    CG_TRY(cg_checks_close(checks));
    for (; slots != 0; slots &= slots - 1) {
        const cg_check *check = cg_first_check(checks, slots);

        if (!is_at_launch(checks, check, true))
            continue;
        CG_TRY(on_stream_of(check, cg_stream_wait));
        CG_TRY(cg_checks_close(checks));
    }
    return CG_OK;
}

static cg_status
finish(cg_checks *checks, uint64_t slots)
{
    cg_stream *stream;

    CG_TRY(cg_stream_on(checks->device, &stream)); /* A fork may have lost the reports. */
    CG_TRY(cg_launch_checks(checks, slots));
    return wait_for(checks, slots);
}

static uint64_t
open_checks_of(const cg_storage *storage)
{
    return storage->value->lineage.spoils | storage->value->lineage.skips;
}

cg_status
cg_vouch(cg_storage *storage)
{
    const uint64_t slots = open_checks_of(storage);

    if (slots != 0)
        CG_TRY(finish(cg_checks_by_device[cg_device_index(storage->device)], slots));
    return cg_lineage_raise(storage);
}

cg_status
cg_evaluate_and_vouch(cg_storage *storage)
{
    if (open_checks_of(storage) != 0)
        CG_TRY(cg_fuse_evaluate(storage));
    return cg_vouch(storage);
}

/* The checks of a device that is still there, if some are open. */
static cg_checks *
busy_checks(int index)
{
    cg_checks *checks = cg_checks_by_device[index];
    cg_stream *stream;

    return checks && checks->open && cg_stream_on(checks->device, &stream) == CG_OK ? checks : NULL;
}

cg_status
cg_raise_unheard(const cg_stream *stream)
{
    for (int index = 0; index < CG_MAX_DEVICES; index++) {
        cg_checks *checks = busy_checks(index);
        uint64_t failing = 0;

        if (checks == NULL)
            continue;
        /* A wait for an event does not show which kernels are over, but their reports do. */
        for (int slot = 0; slot < CG_CHECK_SLOTS; slot++)
            if (checks->slots[slot].stream == stream &&
                cg_reports_of(checks->device)[slot].complaint != 0)
                failing |= UINT64_C(1) << slot;
        CG_TRY(wait_for(checks, failing));
    }
    cg_lineages_excuse(stream);
    return cg_faults_raise(stream, true);
}

cg_status
cg_finish_all_checks(void)
{
    for (int index = 0; index < CG_MAX_DEVICES; index++) {
        cg_checks *checks = busy_checks(index);

        if (checks != NULL)
            CG_TRY(finish(checks, checks->open));
    }
    return CG_OK;
}
