/* The memory through which kernels report faults (kernels/errors/fault.h). It is not the pool's, so
 * no limit or count sees it. Callers hold the GIL, and nothing here releases it. */
#ifndef CG_RUNTIME_FLAG_PAGES_H
#define CG_RUNTIME_FLAG_PAGES_H

#include "kernels/errors/fault.h"
#include "runtime/buffer.h"

/* A page with no flag set, which the caller owns. Its memory is used again after its release. */
cg_status cg_flag_page_new(cg_device *device, cg_buffer **page);

/* Keeps the memory of a page that has a flag set from being used again. So the flag stays, and a
 * kernel that repeats that check at any later time reports nothing more. */
void cg_flag_page_retire(cg_buffer *page);

/* The reports of all slots, for a device that has had a page. */
volatile cg_report *cg_reports_of(const cg_device *device);

#endif
