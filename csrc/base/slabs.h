/* Blocks of one size, for the objects that every operation makes. They are cut from *slabs*, which
 * go back to the heap once they are empty, but for a few. Guarded by the GIL. */
#ifndef CG_BASE_SLABS_H
#define CG_BASE_SLABS_H

#include "base/list.h"

/* Start from CG_SLABS. */
typedef struct cg_slabs {
    size_t bytes;        /* Of a block. */
    cg_list open, empty; /* The slabs that have a free block, and the idle ones in reserve. */
    int empty_count;
} cg_slabs;

#define CG_SLABS(self, size)                                                    \
    {                                                                           \
        (size), {&(self).open, &(self).open}, {&(self).empty, &(self).empty}, 0 \
    }

typedef struct cg_slab {
    cg_list link; /* In `open` or `empty`, unless it is full. */
    struct cg_cell *free;
    int used;
} cg_slab;

typedef struct cg_cell {
    cg_slab *slab;        /* NULL if it has an allocation to itself. */
    struct cg_cell *next; /* While it is free. Otherwise the caller's bytes start here. */
} cg_cell;

/* Once set, each block is an allocation of its own, so that reuse hides no leak, no failure and no
 * use after free. */
extern bool cg_slabs_are_disabled;

/* A block of any size, outside the slabs. */
void *cg_slab_take_apart(size_t bytes);

void *cg_slab_take_slowly(cg_slabs *slabs);
void cg_slab_give_slowly(cg_slabs *slabs, cg_cell *block);

/* Like malloc, but aligned only for pointers and doubles. */
static inline void *
cg_slab_take(cg_slabs *slabs)
{
    if (cg_list_empty(&slabs->open) || cg_slabs_are_disabled)
        return cg_slab_take_slowly(slabs);

    cg_slab *slab = CG_LIST_ITEM(slabs->open.prev, cg_slab, link);
    cg_cell *block = slab->free;

    slab->used++;
    if ((slab->free = block->next) == NULL)
        cg_list_remove(&slab->link);
    return &block->next;
}

/* Also takes those of cg_slab_take_apart. */
static inline void
cg_slab_give(cg_slabs *slabs, void *memory)
{
    cg_cell *block = CG_LIST_ITEM(memory, cg_cell, next);
    cg_slab *slab = block->slab;

    if (slab == NULL || slab->free == NULL || slab->used == 1) {
        cg_slab_give_slowly(slabs, block);
        return;
    }
    block->next = slab->free;
    slab->free = block;
    slab->used--;
}

#endif
