/* A short list of freed blocks of one size, for objects that every operation makes. Guarded by
 * the GIL. Start from {0}. */
#ifndef CG_BASE_SPARES_H
#define CG_BASE_SPARES_H

#include <stdlib.h>

/* For each list. It is 0 wherever reuse would hide a leak or a use after free. */
extern int cg_most_spares;

typedef struct cg_spares {
    void *first;
    int count;
} cg_spares;

/* Like malloc. */
static inline void *
cg_spare_take(cg_spares *spares, size_t bytes)
{
    void *block = spares->first;

    if (block == NULL)
        return malloc(bytes);
    spares->first = *(void **)block;
    spares->count--;
    return block;
}

static inline void
cg_spare_give(cg_spares *spares, void *block)
{
    if (spares->count >= cg_most_spares) {
        free(block);
        return;
    }
    *(void **)block = spares->first;
    spares->first = block;
    spares->count++;
}

#endif
