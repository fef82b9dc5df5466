/* An entry is one file, named by its key, that holds the image, the key and the image's digest.
 * It is written under another name and then renamed, so no reader sees a part and no lock is
 * needed. What a power cut leaves fails the check, so there is no fsync either. */
#include "jit/disk.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

enum {
    TRAILER_BYTES = 2 * CG_DIGEST_LENGTH,
    DEFAULT_LIMIT = 1 << 30,
    MAX_ENTRY_BYTES = 1 << 28,
    TOUCH_SECONDS = 3600,
};

#define UNFINISHED ".XXXXXX"

static struct {
    bool usable, bad_limit;
    char path[PATH_MAX];
    uint64_t limit;
} cache;

/* Entries are machine code, so one that another user could have written must not be loaded. */
static bool
is_private(const struct stat *file)
{
    return file->st_uid == geteuid() && (file->st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

static bool
is_private_directory(const char *path)
{
    struct stat file;

    return lstat(path, &file) == 0 && S_ISDIR(file.st_mode) && is_private(&file);
}

/* The entries have a folder of their own, which can be private even where its parent is not. */
static bool
choose_directory(char path[PATH_MAX])
{
    const char *chosen = getenv("CGPUARRAY_CACHE_DIR");
    const char *xdg = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");

    if (chosen != NULL && *chosen != '\0')
        return cg_path_printf(path, "%s/kernels", chosen);
    if (xdg != NULL && *xdg == '/')
        return cg_path_printf(path, "%s/cgpuarray/kernels", xdg);
    return home != NULL && *home == '/' &&
           cg_path_printf(path, "%s/.cache/cgpuarray/kernels", home);
}

static void
open_cache(void)
{
    const char *limit = getenv("CGPUARRAY_CACHE_LIMIT");
    char path[PATH_MAX];

    cache.usable = choose_directory(path) && cg_directory_make(path) &&
                   realpath(path, cache.path) != NULL && is_private_directory(cache.path);
    cache.limit = DEFAULT_LIMIT;
    cache.bad_limit = limit != NULL && limit[strspn(limit, "0123456789")] != '\0';
    if (limit != NULL && *limit != '\0' && !cache.bad_limit)
        cache.limit = strtoull(limit, NULL, 10);
}

const char *
cg_cache_dir(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, open_cache);
    return cache.usable ? cache.path : NULL;
}

cg_status
cg_cache_open(void)
{
    cg_cache_dir();
    if (cache.bad_limit)
        return cg_fail(CG_ERR_VALUE, "CGPUARRAY_CACHE_LIMIT must be a number of bytes");
    return CG_OK;
}

/* The directory may have been cleared away since the process started, and made anew by anyone. */
static bool
entry_path(const cg_digest *key, char path[PATH_MAX])
{
    return cg_cache_dir() != NULL && cg_directory_make(cache.path) &&
           is_private_directory(cache.path) && cg_path_printf(path, "%s/%s", cache.path, key->hex);
}

/* Cuts off the trailer, if it is the right one. */
static bool
verify(const cg_digest *key, cg_text *entry)
{
    if (entry->length <= TRAILER_BYTES)
        return false;
    entry->length -= TRAILER_BYTES;

    char *trailer = entry->data + entry->length;
    const cg_digest sum = cg_digest_of(entry->data, entry->length);
    const bool sound = memcmp(trailer, key->hex, CG_DIGEST_LENGTH) == 0 &&
                       memcmp(trailer + CG_DIGEST_LENGTH, sum.hex, CG_DIGEST_LENGTH) == 0;
    *trailer = '\0';
    return sound;
}

bool
cg_disk_read(const cg_digest *key, cg_text *image)
{
    char path[PATH_MAX];
    struct stat file;

    if (!entry_path(key, path))
        return false;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (descriptor < 0)
        return false;
    const bool found = fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) &&
                       is_private(&file) && file.st_size <= MAX_ENTRY_BYTES &&
                       cg_descriptor_read(descriptor, image) && verify(key, image);
    /* The date of an entry is that of its last use, roughly. */
    if (found && time(NULL) - file.st_mtime > TOUCH_SECONDS)
        futimens(descriptor, NULL);
    close(descriptor);
    if (!found)
        cg_text_free(image);
    return found;
}

typedef struct listed {
    char name[CG_DIGEST_LENGTH + sizeof UNFINISHED];
    struct timespec used;
    uint64_t bytes;
} listed;

static int
newest_first(const void *left, const void *right)
{
    const struct timespec a = ((const listed *)left)->used, b = ((const listed *)right)->used;

    if (a.tv_sec != b.tv_sec)
        return a.tv_sec < b.tv_sec ? 1 : -1;
    return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

/* An entry, or what a writer that died left of one. No other file is ever removed. */
static bool
is_ours(const char *name)
{
    if (strspn(name, "0123456789abcdef") != CG_DIGEST_LENGTH)
        return false;
    name += CG_DIGEST_LENGTH;
    return *name == '\0' || (*name == '.' && strlen(name) == strlen(UNFINISHED));
}

static void
trim(uint64_t keep_bytes)
{
    DIR *directory = opendir(cache.path);
    cg_text list = {0};
    struct stat file;

    if (directory == NULL)
        return;
    for (const struct dirent *item; (item = readdir(directory)) != NULL;) {
        if (!is_ours(item->d_name) || fstatat(dirfd(directory), item->d_name, &file, 0) != 0)
            continue;
        listed entry = {.used = file.st_mtim, .bytes = (uint64_t)file.st_size};
        memcpy(entry.name, item->d_name, strlen(item->d_name) + 1);
        cg_text_append(&list, (const char *)&entry, sizeof entry);
    }

    listed *entries = (listed *)list.data;
    const size_t count = list.length / sizeof *entries;
    if (count > 0)
        qsort(entries, count, sizeof *entries, newest_first);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += entries[i].bytes;
        if (total > keep_bytes)
            unlinkat(dirfd(directory), entries[i].name, 0);
    }
    cg_text_free(&list);
    closedir(directory);
}

/* Listing the directory at every write would cost more than compiling. The key is as good as a
 * random number, so it picks about 64 writes in each cacheful, with no count kept anywhere. */
static void
trim_now_and_then(const cg_digest *key, size_t written)
{
    const uint64_t lot = strtoull(key->hex + CG_DIGEST_LENGTH - 15, NULL, 16);

    if (lot % (cache.limit / 64 + 1) < written)
        trim(cache.limit - cache.limit / 8);
}

void
cg_disk_write(const cg_digest *key, const cg_text *image)
{
    char path[PATH_MAX], unfinished[PATH_MAX];

    if (!entry_path(key, path) || !cg_path_printf(unfinished, "%s" UNFINISHED, path))
        return;
    const int descriptor = mkostemp(unfinished, O_CLOEXEC);
    if (descriptor < 0)
        return;
    const cg_digest sum = cg_digest_of(image->data, image->length);
    const bool whole = cg_descriptor_write(descriptor, image->data, image->length) &&
                       cg_descriptor_write(descriptor, key->hex, CG_DIGEST_LENGTH) &&
                       cg_descriptor_write(descriptor, sum.hex, CG_DIGEST_LENGTH);
    if (close(descriptor) != 0 || !whole || rename(unfinished, path) != 0)
        unlink(unfinished);
    trim_now_and_then(key, image->length + TRAILER_BYTES);
}
