#include "cpu/scratch.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

static bool
make_under(const char *parent, cg_scratch *scratch)
{
    static atomic_ulong serial;
    char *directory = scratch->directory;

    if (parent == NULL || *parent == '\0' ||
        !cg_path_printf(directory, "%s/cgpuarray-%lu-XXXXXX", parent, serial++) ||
        mkdtemp(directory) == NULL)
        return false;
    if (cg_path_printf(scratch->source, "%s/kernel.c", directory) &&
        cg_path_printf(scratch->library, "%s/kernel.so", directory) &&
        cg_path_printf(scratch->log, "%s/kernel.log", directory))
        return true;
    rmdir(directory);
    return false;
}

cg_status
cg_scratch_make(cg_scratch *scratch)
{
    const char *const parents[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};

    for (size_t i = 0; i < sizeof parents / sizeof *parents; i++)
        if (make_under(parents[i], scratch))
            return CG_OK;
    return cg_fail(CG_ERR_DEVICE,
                   "the cpu device cannot make a temporary directory (%s); "
                   "set TMPDIR to a directory that you can write to",
                   strerror(errno));
}

void
cg_scratch_remove(const cg_scratch *scratch)
{
    unlink(scratch->source);
    unlink(scratch->library);
    unlink(scratch->log);
    rmdir(scratch->directory);
}
