/* Runs a block's threads on one host thread, with a GPU's barriers and shuffles. */
#ifndef CG_CPU_RUNNER_H
#define CG_CPU_RUNNER_H

#include "base/device.h"
#include "kernels/portable/cpu_block.h"

enum { CG_CPU_WARP = 32, CG_CPU_MAX_THREADS = 1024 };

typedef struct cg_cpu_launch {
    cg_cpu_entry *entry;
    const void *params;
    cg_grid grid;
} cg_cpu_launch;

typedef struct cg_runner cg_runner;

/* NULL if there is no memory. A runner is never freed, and serves one host thread at a time. */
cg_runner *cg_runner_new(void);

/* Runs one block to its end. */
void cg_runner_run(cg_runner *runner, const cg_cpu_launch *launch, uint32_t block);

#endif
