#include "runtime/bad_index.h"

#include <stdio.h>

#define CG_AS_INDEXER_NAME(id, name) name,
const char *const cg_indexer_names[CG_INDEXER_COUNT] = {CG_INDEXERS(CG_AS_INDEXER_NAME)};

cg_status
cg_fail_index(cg_bad_index report)
{
    const char *name = cg_indexer_names[(report.check & CG_CHECK_FIELD) % CG_INDEXER_COUNT];
    char index[24];

    snprintf(index, sizeof index, report.check & CG_CHECK_UNSIGNED ? "%llu" : "%lld", report.index);
    return cg_fail(report.check & CG_CHECK_STRICT ? CG_ERR_VALUE : CG_ERR_INDEX,
                   "index %s is out of bounds for axis %lld with size %lld (in %s)", index,
                   report.check >> CG_CHECK_AXIS_SHIFT & CG_CHECK_FIELD,
                   report.check >> CG_CHECK_LENGTH_SHIFT, name);
}
