/* Read before each file by clang-tidy, which sees one file at a time and would otherwise follow
 * paths on which these two functions return CG_OK. */
#include "base/status.h"

#define cg_fail(status, ...) (cg_fail(status, __VA_ARGS__), (cg_status)(status))
#define cg_fail_host_memory() (cg_fail_host_memory(), (cg_status)CG_ERR_MEMORY)
