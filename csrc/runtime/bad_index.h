/* The error for an index out of bounds, whether the host or a kernel found it. */
#ifndef CG_RUNTIME_BAD_INDEX_H
#define CG_RUNTIME_BAD_INDEX_H

#include "base/status.h"
#include "kernels/errors/index_check.h"

extern const char *const cg_indexer_names[CG_INDEXER_COUNT];

cg_status cg_fail_index(long long bad, long long check);

#endif
