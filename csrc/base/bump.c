#include "base/bump.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_PAGE_BYTES = 2048, FIRST_ITEMS = 8 };

typedef struct cg_bump_page {
    struct cg_bump_page *next;
    char data[];
} page;

void
cg_bump_add_page(cg_bump *bump, size_t least)
{
    const size_t bytes = least + FIRST_PAGE_BYTES + bump->bytes / 2;
    page *fresh = malloc(sizeof *fresh + bytes);

    if (fresh == NULL)
        longjmp(*bump->escape, 1);
    fresh->next = bump->pages;
    bump->pages = fresh;
    bump->next = fresh->data;
    bump->end = fresh->data + bytes;
    bump->bytes += bytes;
}

void
cg_bump_free(cg_bump *bump)
{
    for (page *each = bump->pages, *next; each != NULL; each = next) {
        next = each->next;
        free(each);
    }
}

void *
cg_bump_zeros(cg_bump *bump, size_t bytes)
{
    return memset(cg_bump_take(bump, bytes), 0, bytes);
}

void *
cg_bump_copy(cg_bump *bump, const void *from, size_t bytes)
{
    void *to = cg_bump_take(bump, bytes);

    return bytes > 0 ? memcpy(to, from, bytes) : to;
}

/* The room is the count rounded up to a power of two, so it need not be kept. */
void *
cg_bump_extend(cg_bump *bump, void *items, int count, size_t item_bytes)
{
    if (items != NULL && (count < FIRST_ITEMS || (count & (count - 1)) != 0))
        return items;

    void *larger =
        cg_bump_take(bump, (size_t)(count < FIRST_ITEMS ? FIRST_ITEMS : 2 * count) * item_bytes);
    return items != NULL ? memcpy(larger, items, (size_t)count * item_bytes) : larger;
}
