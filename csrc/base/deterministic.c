#include "base/deterministic.h"

#include <stdlib.h>
#include <string.h>

static _Thread_local bool known, deterministic;

bool
cg_is_deterministic(void)
{
    if (!known) {
        const char *setting = getenv("CGPUARRAY_DETERMINISTIC");

        cg_set_deterministic(setting != NULL && strcmp(setting, "1") == 0);
    }
    return deterministic;
}

void
cg_set_deterministic(bool enabled)
{
    known = true;
    deterministic = enabled;
}
