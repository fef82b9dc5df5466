/* Opening devices, and which of them each thread is using. Callers hold the GIL. */
#ifndef CG_RUNTIME_DEVICE_H
#define CG_RUNTIME_DEVICE_H

#include "base/device.h"

enum { CG_MAX_DEVICES = 33 }; /* The cpu and 32 GPUs. */

/* The device called "cpu", "cuda" or "cuda:N"; any other label is CG_ERR_VALUE. A device is opened
 * once and never closed. Keeps the GIL. */
cg_status cg_device_open(const char *label, cg_device **device);

/* The GPU with this number; or where the process's default is the cpu device, that for 0. May run
 * Python code, as cg_device_current does. */
cg_status cg_device_numbered(int number, cg_device **device);

/* Below CG_MAX_DEVICES, and different for each device. */
int cg_device_index(const cg_device *device);

/* This thread's device. The first call in a process chooses the default by CGPUARRAY_DEVICE, and
 * may run Python code. */
cg_status cg_device_current(cg_device **device);

/* Makes `device` this thread's, and returns the thread's earlier choice. NULL stands for the
 * process's default. */
cg_device *cg_device_use(cg_device *device);

#endif
