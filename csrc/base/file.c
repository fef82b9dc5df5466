#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool
cg_path_printf(char path[PATH_MAX], const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const int length = vsnprintf(path, PATH_MAX, format, args);
    va_end(args);
    if (length >= 0 && length < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

bool
cg_directory_make(const char *path)
{
    char parent[PATH_MAX];

    if (!cg_path_printf(parent, "%s", path))
        return false;
    for (char *slash = strchr(parent, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(parent, S_IRWXU); /* If this matters, the last mkdir fails too. */
        *slash = '/';
    }
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST;
}

bool
cg_descriptor_read(int descriptor, cg_text *text)
{
    char chunk[8192];

    while (!text->failed) {
        const ssize_t length = read(descriptor, chunk, sizeof chunk);
        if (length == 0)
            return true;
        if (length > 0)
            cg_text_append(text, chunk, (size_t)length);
        else if (errno != EINTR)
            return false;
    }
    errno = ENOMEM;
    return false;
}

bool
cg_descriptor_write(int descriptor, const char *data, size_t length)
{
    for (size_t done = 0; done < length;) {
        const ssize_t written = write(descriptor, data + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool
cg_file_read(const char *path, cg_text *text)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const bool whole = cg_descriptor_read(descriptor, text);
    return close(descriptor) == 0 && whole;
}

bool
cg_file_write(const char *path, const char *data, size_t length)
{
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        return false;
    const bool whole = cg_descriptor_write(descriptor, data, length);
    return close(descriptor) == 0 && whole;
}
