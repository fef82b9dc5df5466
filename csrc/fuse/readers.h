/* The pending values that depend on a stored one. Callers hold the GIL. */
#ifndef CG_FUSE_READERS_H
#define CG_FUSE_READERS_H

#include "expr/value.h"

/* A pending value that needs the present contents of `value` and will outlive the write that is
 * being planned, or NULL; borrowed. That write's own `root` does not count, nor does anything that
 * its kernel stores, which has `kept` for a stamp. Either may be NULL or 0. */
cg_value *cg_find_reader(cg_value *value, const cg_value *root, uint64_t kept);

#endif
