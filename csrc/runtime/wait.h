/* Waiting for a device: promptly when the wait is short, interruptibly when it is long. */
#ifndef CG_RUNTIME_WAIT_H
#define CG_RUNTIME_WAIT_H

#include "base/clock.h"
#include "base/device.h"

enum { CG_SIGNAL_INTERVAL_NS = 50 * 1000 * 1000 }; /* How long Ctrl-C may go unanswered. */

/* Tests set this to make every wait and transfer look for signals, as a long one does. */
extern bool cg_waits_seem_long;

/* A backend's `stream_done` or `event_done`. */
typedef cg_status (*cg_query)(cg_device *device, void *handle, bool *done);

/* Asks until the answer is yes. Called with the GIL; may release it and run signal handlers. */
cg_status cg_wait(cg_device *device, cg_query query, void *handle);

#endif
