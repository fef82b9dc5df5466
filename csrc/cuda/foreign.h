/* Memory and work on a GPU that belong to other libraries. */
#ifndef CG_CUDA_FOREIGN_H
#define CG_CUDA_FOREIGN_H

#include "base/device.h"

/* The GPU that `address` belongs to. CG_ERR_VALUE if the driver does not know the address. */
cg_status cg_cuda_locate(const void *address, int *ordinal);

/* Makes later work on `stream` wait for all that any library has queued on the device. This names
 * no foreign stream, which might be destroyed by now. Drivers before 12.5 block the host. */
cg_status cg_cuda_follow_all(cg_device *device, void *stream);

#endif
