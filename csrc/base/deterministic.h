/* Whether this thread must get the same bits on every run, even from operations that are faster
 * without that promise. CGPUARRAY_DETERMINISTIC=1 makes it start true. */
#ifndef CG_BASE_DETERMINISTIC_H
#define CG_BASE_DETERMINISTIC_H

#include <stdbool.h>

bool cg_is_deterministic(void);
void cg_set_deterministic(bool enabled);

#endif
