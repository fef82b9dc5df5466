/* Private temporary directories. Any thread. */
#ifndef CG_CPU_SCRATCH_H
#define CG_CPU_SCRATCH_H

#include <limits.h>

#include "base/status.h"

/* The paths of the files that a build may leave. No two in a process are ever the same. */
typedef struct cg_scratch {
    char directory[PATH_MAX], source[PATH_MAX], library[PATH_MAX], log[PATH_MAX];
} cg_scratch;

/* Makes the directory, which the caller removes on success. */
cg_status cg_scratch_make(cg_scratch *scratch);
void cg_scratch_remove(const cg_scratch *scratch);

#endif
