#include "base/slabs.h"

#include <stdlib.h>

enum { SLAB_BYTES = 32 << 10, MOST_EMPTY = 64 };

#ifdef __SANITIZE_ADDRESS__
bool cg_slabs_are_disabled = true;
#else
bool cg_slabs_are_disabled = false;
#endif

void *
cg_slab_take_apart(size_t bytes)
{
    cg_cell *block = malloc(offsetof(cg_cell, next) + bytes);

    if (block == NULL)
        return NULL;
    block->slab = NULL;
    return &block->next;
}

static cg_slab *
slab_new(size_t bytes)
{
    const size_t stride = offsetof(cg_cell, next) + bytes;
    cg_slab *slab = malloc(SLAB_BYTES);

    if (slab == NULL)
        return NULL;
    *slab = (cg_slab){{&slab->link, &slab->link}, NULL, 0};
    for (size_t i = (SLAB_BYTES - sizeof *slab) / stride; i-- > 0;) {
        cg_cell *block = (cg_cell *)((char *)(slab + 1) + i * stride);

        *block = (cg_cell){slab, slab->free};
        slab->free = block;
    }
    return slab;
}

void *
cg_slab_take_slowly(cg_slabs *slabs)
{
    if (cg_slabs_are_disabled)
        return cg_slab_take_apart(slabs->bytes);

    const bool reuses = slabs->empty_count > 0;
    cg_slab *slab =
        reuses ? CG_LIST_ITEM(slabs->empty.prev, cg_slab, link) : slab_new(slabs->bytes);

    if (slab == NULL)
        return NULL;
    slabs->empty_count -= reuses;
    cg_list_remove(&slab->link);
    cg_list_append(&slabs->open, &slab->link);
    return cg_slab_take(slabs);
}

void
cg_slab_give_slowly(cg_slabs *slabs, cg_cell *block)
{
    cg_slab *slab = block->slab;

    if (slab == NULL) {
        free(block);
        return;
    }
    block->next = slab->free;
    slab->free = block;
    cg_list_remove(&slab->link);
    if (--slab->used > 0) {
        cg_list_append(&slabs->open, &slab->link);
    } else if (slabs->empty_count < MOST_EMPTY) {
        cg_list_append(&slabs->empty, &slab->link);
        slabs->empty_count++;
    } else {
        free(slab);
    }
}
