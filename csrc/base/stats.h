/* The counters behind cg.stats(), summed over devices. Guarded by the GIL. */
#ifndef CG_BASE_STATS_H
#define CG_BASE_STATS_H

#include <stdint.h>

#define CG_STATS(X)                                                       \
    X(launches)     /* Kernels, and calls to a library. */                \
    X(replayed)     /* Those launches that were part of a graph. */       \
    X(compiles)     /* Runs of a compiler; cache hits are not. */         \
    X(plans)        /* Runs of the planner; plans found again are not. */ \
    X(bytes_in_use) /* Device memory that live buffers hold. */           \
    X(bytes_peak)   /* The most that bytes_in_use has ever been. */       \
    X(bytes_uploaded)                                                     \
    X(bytes_downloaded)

#define CG_AS_COUNTER(name) int64_t name;
typedef struct cg_counters {
    CG_STATS(CG_AS_COUNTER)
} cg_counters;

extern cg_counters cg_stats;

#endif
