/* Whole files. Any thread. Each function returns false on failure, with errno set. */
#ifndef CG_BASE_FILE_H
#define CG_BASE_FILE_H

#include <limits.h>

#include "base/text.h"

/* Writes a path into `path`, unless it is too long. */
bool cg_path_printf(char path[PATH_MAX], const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Makes a directory and its missing parents, for this user alone. */
bool cg_directory_make(const char *path);

/* These two leave the descriptor open. Reading adds to `text`, which the caller frees. */
bool cg_descriptor_read(int descriptor, cg_text *text);
bool cg_descriptor_write(int descriptor, const char *data, size_t length);

bool cg_file_read(const char *path, cg_text *text);
bool cg_file_write(const char *path, const char *data, size_t length);

#endif
