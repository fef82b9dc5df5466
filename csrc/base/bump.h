/* A bump allocator, for small objects that are freed together. Start from `{.escape = &jump}`. */
#ifndef CG_BASE_BUMP_H
#define CG_BASE_BUMP_H

#include <setjmp.h>
#include <stddef.h>

typedef struct cg_bump {
    jmp_buf *escape; /* Where to jump when the heap is exhausted, so that nothing returns NULL. */
    struct cg_bump_page *pages;
    char *next, *end;
    size_t bytes; /* Of all its pages. */
} cg_bump;

void cg_bump_add_page(cg_bump *bump, size_t least);
void cg_bump_free(cg_bump *bump);

/* Uninitialized, and aligned for pointers and doubles. */
static inline void *
cg_bump_take(cg_bump *bump, size_t bytes)
{
    bytes = (bytes + 7) & ~(size_t)7;
    if ((size_t)(bump->end - bump->next) < bytes || bump->next == NULL)
        cg_bump_add_page(bump, bytes);
    bump->next += bytes;
    return bump->next - bytes;
}

void *cg_bump_zeros(cg_bump *bump, size_t bytes);
void *cg_bump_copy(cg_bump *bump, const void *from, size_t bytes);

/* Makes room for one more item in an array that holds `count`, and was made by this alone. */
void *cg_bump_extend(cg_bump *bump, void *items, int count, size_t item_bytes);

#define CG_NEW_ARRAY(bump, type, count) \
    ((type *)cg_bump_zeros(bump, (size_t)(count) * sizeof(type)))

/* The place of a new last item in `items`, which may move. */
#define CG_APPEND(bump, items, count) \
    ((items) = cg_bump_extend(bump, items, count, sizeof *(items)), &(items)[(count)++])

#endif
