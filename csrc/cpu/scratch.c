#include "cpu/scratch.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"

enum { NEEDED_BYTES = 1 << 20 };

/* Some file systems report no size at all. */
static bool
has_room(const char *path)
{
    struct statvfs disk;

    if (statvfs(path, &disk) != 0 || disk.f_blocks == 0 ||
        disk.f_bavail * disk.f_frsize >= NEEDED_BYTES)
        return true;
    errno = ENOSPC;
    return false;
}

/* The path is made absolute, or a compiler would take one that starts with - or @ for options. */
static bool
make_under(const char *parent, cg_scratch *scratch)
{
    static atomic_ulong serial;
    char *directory = scratch->directory, whole[PATH_MAX];

    if (parent == NULL || realpath(parent, whole) == NULL || !has_room(whole) ||
        !cg_path_printf(directory, "%s/cgpuarray-%lu-XXXXXX", whole, serial++) ||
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
