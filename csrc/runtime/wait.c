#include "runtime/wait.h"

#include <time.h>

#include "base/hooks.h"
#include "base/integers.h"

enum {
    /* Taking the GIL back from a busy thread costs milliseconds, so a short wait keeps it. */
    WITH_GIL_NS = 20 * 1000,
    LONGEST_SPIN_NS = 4 * 1000,
    NAP_NS = 100 * 1000,
};

bool cg_waits_seem_long;

/* Asks until the answer is yes or `deadline` passes; `naps` trades promptness for an idle core. */
static cg_status
poll_until(cg_device *device, cg_query query, void *handle, int64_t deadline, bool naps, bool *done)
{
    const int64_t start = cg_now();

    for (;;) {
        CG_TRY(query(device, handle, done));
        if (*done)
            return CG_OK;
        const int64_t now = cg_now();
        if (now >= deadline)
            return CG_OK;
        if (naps)
            nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        /* Each query takes a lock in the driver that other threads need for their launches. */
        const int64_t next = now + cg_min((now - start) / 128, LONGEST_SPIN_NS);
        while (cg_now() < next)
            continue;
    }
}

cg_status
cg_wait(cg_device *device, cg_query query, void *handle)
{
    bool done;

    if (cg_waits_seem_long)
        CG_TRY(cg_hooks.check_signals());
    CG_TRY(poll_until(device, query, handle, cg_now() + WITH_GIL_NS, false, &done));
    for (bool naps = false; !done; naps = true) {
        void *token = cg_hooks.release_gil();
        const cg_status status =
            poll_until(device, query, handle, cg_now() + CG_SIGNAL_INTERVAL_NS, naps, &done);
        cg_hooks.acquire_gil(token);
        CG_TRY(status);
        if (!done)
            CG_TRY(cg_hooks.check_signals());
    }
    return CG_OK;
}
