/* Intrusive circular lists: an item is linked and unlinked in O(1), with no allocation. */
#ifndef CG_BASE_LIST_H
#define CG_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* Both a list's head and an item's link. An item that is in no list points at itself. */
typedef struct cg_list {
    struct cg_list *prev, *next;
} cg_list;

#define CG_LIST_ITEM(link, type, member) ((type *)((char *)(link)-offsetof(type, member)))

/* Oldest first. The body must not unlink `link`. */
#define CG_LIST_EACH(link, head) \
    for (cg_list *link = (head)->next; link != (head); link = link->next)

static inline void
cg_list_init(cg_list *list)
{
    list->prev = list->next = list;
}

static inline bool
cg_list_empty(const cg_list *list)
{
    return list->next == list;
}

static inline void
cg_list_append(cg_list *list, cg_list *link)
{
    link->prev = list->prev;
    link->next = list;
    list->prev->next = link;
    list->prev = link;
}

/* Does nothing to a link that is in no list. */
static inline void
cg_list_remove(cg_list *link)
{
    link->prev->next = link->next;
    link->next->prev = link->prev;
    cg_list_init(link);
}

#endif
