/* Planning ahead of the compiler. When the plan of a growing window lacks kernels, it is queued and
 * the program goes on, so that the kernels of many windows compile side by side.
 *
 * The outputs of a queued plan are *promised*. They are still pending, but later windows take them
 * for stored, and so get the plans that they would have had anyway. Nothing may look through a
 * promised value at its operands, whose memory the plan may reuse. A queue can be dropped at any
 * time, and all its work is then simply pending. Callers hold the GIL. */
#ifndef CG_EXEC_AHEAD_H
#define CG_EXEC_AHEAD_H

#include "exec/memo.h"
#include "exec/window.h"

/* Call before a window is gathered. Unless the request's plan could join the queue, this compiles
 * and runs what is queued. If it has released the GIL, it returns CG_RETRY. */
cg_status cg_ahead_settle(const cg_request *request);

/* Whether the plan must be queued, and not run. */
bool cg_ahead_wants(const cg_request *request, const cg_memo *memo);

/* Keeps the GIL. */
cg_status cg_ahead_add(const cg_request *request, cg_memo *memo, const cg_window *window);
void cg_ahead_drop(void);

#endif
