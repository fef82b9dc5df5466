#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_BYTES = 4096 };

static _Thread_local char message[MESSAGE_BYTES];

cg_status
cg_fail(cg_status status, const char *format, ...)
{
    char fresh[MESSAGE_BYTES];
    va_list args;

    va_start(args, format);
    vsnprintf(fresh, sizeof fresh, format, args);
    va_end(args);
    memcpy(message, fresh, strlen(fresh) + 1);
    return status;
}

cg_status
cg_fail_host_memory(void)
{
    return cg_fail(CG_ERR_MEMORY, "out of host memory");
}

const char *
cg_message(void)
{
    return message;
}
