/* Preloaded by test_kernel_cache.py, since permissions do not stop root. Gives everything under
 * FAULTY_FOLDER the fault in FOLDER_FAULT:
 *
 *   full       A write stores half of its bytes, and then fails.
 *   kill       A write stores half of its bytes, and then the process is killed.
 *   read-only  No file or directory can be made. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static bool
has_fault(const char *path, const char *fault)
{
    const char *folder = getenv("FAULTY_FOLDER"), *chosen = getenv("FOLDER_FAULT");

    return folder != NULL && chosen != NULL && strcmp(chosen, fault) == 0 &&
           strncmp(path, folder, strlen(folder)) == 0;
}

static int
fail(int error)
{
    errno = error;
    return -1;
}

ssize_t
write(int descriptor, const void *data, size_t length)
{
    char link[32], path[PATH_MAX] = "";

    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) < 0 ||
        !(has_fault(path, "full") || has_fault(path, "kill")))
        return REAL(write)(descriptor, data, length);
    REAL(write)(descriptor, data, length / 2);
    if (has_fault(path, "kill"))
        raise(SIGKILL);
    return fail(ENOSPC);
}

int
statvfs(const char *path, struct statvfs *disk)
{
    const int result = REAL(statvfs)(path, disk);

    if (has_fault(path, "full")) {
        disk->f_blocks = 1;
        disk->f_bfree = disk->f_bavail = 0;
    }
    return result;
}

int
mkdir(const char *path, mode_t mode)
{
    if (has_fault(path, "read-only"))
        return fail(access(path, F_OK) == 0 ? EEXIST : EROFS);
    return REAL(mkdir)(path, mode);
}

int
mkostemp(char *pattern, int flags)
{
    return has_fault(pattern, "read-only") ? fail(EROFS) : REAL(mkostemp)(pattern, flags);
}
