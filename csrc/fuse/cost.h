/* The cost rules of fusion. They change what is launched and stored, and never a result. */
#ifndef CG_FUSE_COST_H
#define CG_FUSE_COST_H

#include "expr/value.h"

enum {
    CG_MOST_OPS = 96,        /* Pending nodes under one value. It bounds every recursion. */
    CG_DEFERRED_OPS = 32,    /* What a deferred write may add to a value, up to twice this. */
    CG_WORK_PER_BYTE = 6,    /* Arithmetic that takes as long as moving one byte. */
    CG_CHEAP_WORK = 8,       /* Operations and loads that are not worth saving. */
    CG_ORPHANS_PER_BYTE = 3, /* What a pending value may keep alive, for each of its bytes. */
    CG_MOST_UNCHECKED = 32,  /* Values that may still raise, on one stream. */
};

/* Storing this much costs next to nothing. Tests lower it, so that small arrays meet the rules
 * for large ones. */
extern int64_t cg_small_bytes;

#define CG_LAUNCH_BYTES (8 * cg_small_bytes)  /* Traffic that takes as long as one launch. */
#define CG_ORPHAN_BYTES (64 * cg_small_bytes) /* New orphans that start a collection. */
#define CG_CALL_PRODUCTS \
    (cg_small_bytes / 4) /* Multiplications that take less than a library call. */

/* What it takes to compute a pending value from stored ones. */
typedef struct cg_cost {
    int work;        /* For each element. */
    int loads;       /* Likewise. */
    uint64_t inputs; /* A bit for each buffer that it reads: the number of its first port. */
    bool stale;      /* It repeats work on a value that has since lost its name: a loop's state. */
    bool carried;    /* It repeats work on a value that had lost its name even then. */
    bool doomed;     /* It reads the buffer that the kernel overwrites. */
} cg_cost;

static inline bool
cg_cost_is_cheap(const cg_cost *cost)
{
    /* NOLINTNEXTLINE(clang-analyzer-*): a stamped value has its term. */
    return cost->work + cost->loads <= CG_CHEAP_WORK;
}

/* Whether computing a value `repeats` more times than it has elements loses to a launch and two
 * passes. */
static inline bool
cg_cost_of_repeats_is_high(const cg_value *value, const cg_cost *cost, int64_t repeats)
{
    return (double)repeats * cost->work / CG_WORK_PER_BYTE >
           (double)CG_LAUNCH_BYTES + 2 * (double)value->bytes;
}

/* Whether to store a named value that the kernel computes anyway. Nobody knows if it will be read
 * again, so it is stored once recomputing has cost as much more than loading as storing would. */
static inline bool
cg_cost_favours_storing(const cg_value *value, const cg_cost *cost, int64_t input_bytes)
{
    const double arithmetic = (double)value->size * cost->work / CG_WORK_PER_BYTE;
    const double again = arithmetic > (double)input_bytes ? arithmetic : (double)input_bytes;

    return value->bytes <= cg_small_bytes ||
           (again - (double)value->bytes) * (1 + value->skips) > (double)value->bytes;
}

#endif
