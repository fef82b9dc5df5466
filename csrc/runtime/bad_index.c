#include "runtime/bad_index.h"

#include <stdio.h>

#define CG_AS_INDEXER_NAME(id, name) name,
const char *const cg_indexer_names[CG_INDEXER_COUNT] = {CG_INDEXERS(CG_AS_INDEXER_NAME)};

cg_status
cg_fail_index(long long bad, long long check)
{
    const char *name = cg_indexer_names[(check & CG_CHECK_FIELD) % CG_INDEXER_COUNT];
    char index[24];

    snprintf(index, sizeof index, check & CG_CHECK_UNSIGNED ? "%llu" : "%lld", bad);
    return cg_fail(check & CG_CHECK_OF_VALUE ? CG_ERR_VALUE : CG_ERR_INDEX,
                   "index %s is out of bounds for axis %lld with size %lld (in %s)", index,
                   check >> CG_CHECK_AXIS_SHIFT & CG_CHECK_FIELD, check >> CG_CHECK_LENGTH_SHIFT,
                   name);
}
