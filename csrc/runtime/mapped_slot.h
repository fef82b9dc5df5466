/* Small pieces of aligned, mapped host memory: a kernel writes a result to one, and the host reads
 * it after cg_stream_wait, with no copy. Callers hold the GIL, and nothing here releases it. */
#ifndef CG_RUNTIME_MAPPED_SLOT_H
#define CG_RUNTIME_MAPPED_SLOT_H

#include "base/device.h"

enum { CG_MAPPED_SLOT_BYTES = 64 };

cg_status cg_mapped_slot_take(cg_device *device, void **mapped);

/* Gives it back. `busy` says that a queued kernel may still write to it. */
void cg_mapped_slot_return(cg_device *device, void *mapped, bool busy);

#endif
