/* Getting open checks (expr/check.h) launched and closed, and raising what they found. Callers hold
 * the GIL, which these may release. */
#ifndef CG_OPS_VERDICTS_H
#define CG_OPS_VERDICTS_H

#include "expr/check.h"

/* Launches those of the checks in `slots` that are still pending. */
cg_status cg_launch_checks(cg_checks *checks, uint64_t slots);

/* Returns when the next slot can be taken, with no release of the GIL since it found so. */
cg_status cg_make_room_for_check(cg_checks *checks);

/* Raises if the storage's value has a fault. Waits only for the open checks that it depends on, so
 * call it after a wait that is due anyway. */
cg_status cg_vouch(cg_storage *storage);

/* The same for a value that is about to be needed, and into whose kernel its checks may fuse. */
cg_status cg_evaluate_and_vouch(cg_storage *storage);

/* After a wait for `stream`, or for an event on it, or with NULL for every stream: raises the first
 * fault there that nobody has heard of. The others count as heard with it. */
cg_status cg_raise_unheard(const cg_stream *stream);

/* Launches and waits for all checks on the devices that are still there. */
cg_status cg_finish_all_checks(void);

#endif
