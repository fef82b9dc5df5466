/* Failures on demand, and a count of what is held, by which tests prove that every error path
 * loses and leaks nothing. It is for a process that does nothing else.
 *
 * The linker sends the extension's calls to the C heap through here (see setup.py). A device's
 * calls come through only once it is watched. */
#ifndef CG_BASE_INJECTION_H
#define CG_BASE_INJECTION_H

#include <stdatomic.h>

#include "base/device.h"

/* Columns: id, name. */
#define CG_FAILURES(X)                                                   \
    X(HEAP, "heap")                                                      \
    X(MEMORY, "memory") /* Of the device. */                             \
    X(PINNED, "pinned")                                                  \
    X(COMPILE, "compile") /* Or the loading of its result. */            \
    X(LAUNCH, "launch")                                                  \
    X(COPY, "copy") /* Or the clearing of memory. */                     \
    X(LIBRARY, "library")                                                \
    X(ORDER, "order") /* Making a stream or an event, or using those. */ \
    X(SIGNAL, "signal")

#define CG_AS_FAILURE(id, name) CG_FAILURE_##id,
typedef enum cg_failure { CG_FAILURES(CG_AS_FAILURE) CG_FAILURE_COUNT } cg_failure;

#define CG_HOLDINGS(X) X(heap) X(memory) X(pinned) X(streams) X(events)

/* How many more of each have been taken than given back, since the watch began. */
#define CG_AS_HOLDING(name) atomic_llong name;
typedef struct cg_holdings {
    CG_HOLDINGS(CG_AS_HOLDING)
} cg_holdings;

extern cg_holdings cg_held;

/* Starts to count, for good, and uses no slabs. Only one device can be watched. */
cg_status cg_injection_watch(cg_device *device);

/* Lets `passes` calls of this kind succeed and fails the next, or if `lasting` all that follow. */
void cg_injection_arm(cg_failure kind, int64_t passes, bool lasting);

/* Ends that, and says how many calls failed. */
int64_t cg_injection_disarm(void);

/* Counts a call of this kind, and says whether it is to fail. Any thread. */
bool cg_injection_strikes(cg_failure kind);

#endif
