/* The cache of compiled kernels on disk. Any thread and any number of processes may use it, and
 * trouble with it is never an error: the kernel is compiled again. */
#ifndef CG_JIT_DISK_H
#define CG_JIT_DISK_H

#include "base/status.h"
#include "base/text.h"
#include "jit/digest.h"

/* The cache's directory, which the first call makes. NULL if there is none that only this user
 * can write to. Borrowed for the life of the process. */
const char *cg_cache_dir(void);

/* Reads the settings, if nothing has yet. CG_ERR_VALUE if one is malformed. */
cg_status cg_cache_open(void);

/* Fills the empty `image`, which the caller then frees. False, with `image` left empty, if the
 * entry is missing or damaged. */
bool cg_disk_read(const cg_digest *key, cg_text *image);

/* Adds or replaces an entry, and may drop those used least lately to keep to the size limit. */
void cg_disk_write(const cg_digest *key, const cg_text *image);

#endif
