/* A short list of freed blocks of one size, for objects that every operation makes. Guarded by
 * the GIL. Start from {0}. */
#ifndef CG_BASE_SPARES_H
#define CG_BASE_SPARES_H

#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
enum { CG_MOST_SPARES = 0 }; /* Reuse would hide a use after free. */
#else
enum { CG_MOST_SPARES = 512 };
#endif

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
    if (spares->count >= CG_MOST_SPARES) {
        free(block);
        return;
    }
    *(void **)block = spares->first;
    spares->first = block;
    spares->count++;
}

#endif
