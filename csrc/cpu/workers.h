/* Shares a grid's blocks among the host's cores. */
#ifndef CG_CPU_WORKERS_H
#define CG_CPU_WORKERS_H

#include "cpu/runner.h"

/* Runs the blocks from `first` up to `end`, on at most `cores` threads, of which the caller is one.
 * Blocks start in the order of their indices, so one may wait for an earlier one. Any thread. */
cg_status cg_workers_run(const cg_cpu_launch *launch, int64_t first, int64_t end, int cores);

#endif
