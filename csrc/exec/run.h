/* Runs plans. Callers hold the GIL. */
#ifndef CG_EXEC_RUN_H
#define CG_EXEC_RUN_H

#include "exec/memo.h"
#include "exec/window.h"

/* Gives the plan of the window, with all its kernels. If some have to be built first, this releases
 * the GIL and returns CG_RETRY. */
cg_status cg_find_plan(cg_window *window, cg_device *device, cg_memo **memo);

/* Step by step: allocates, launches, and marks the outputs as stored. After a failure, what the
 * remaining steps would have stored is still pending. Keeps the GIL. */
cg_status cg_run_plan(cg_memo *memo, cg_window *window, cg_request *request);

/* Keeps a value that may fault until a kernel has computed all of it. */
void cg_watch(cg_value *value, cg_stream *stream);
void cg_unwatch(cg_value *value);

#endif
