#include "runtime/flag_pages.h"

#include <stdlib.h>
#include <string.h>

enum { PAGES_AT_ONCE = 128 };

_Static_assert(sizeof(cg_flag_page) == CG_CHECK_SLOTS, "a ticket's low bits are its slot");

typedef struct spare {
    struct stock *stock;
    cg_flag_page *page;
    struct spare *next;
} spare;

static struct stock {
    cg_report *reports;
    spare *spares;
} stocks[CG_MAX_DEVICES];

static void
give_back(void *owner)
{
    spare *entry = owner;

    entry->next = entry->stock->spares;
    entry->stock->spares = entry;
}

/* Fills the pages through a stream of their own, so as to wait for nothing that is queued. Nothing
 * that this allocates is ever freed. */
static cg_status
restock(cg_device *device, struct stock *stock)
{
    const cg_backend *backend = device->backend;
    cg_flag_page pages[PAGES_AT_ONCE];
    void *memory, *stream;

    if (stock->reports == NULL) {
        CG_TRY(backend->host_alloc(device, CG_CHECK_SLOTS * sizeof(cg_report), &memory));
        stock->reports = memset(memory, 0, CG_CHECK_SLOTS * sizeof(cg_report));
    }
    for (int i = 0; i < PAGES_AT_ONCE; i++)
        pages[i] = (cg_flag_page){.reports = stock->reports};
    CG_TRY(backend->alloc(device, sizeof pages, &memory));

    spare *entries = malloc(PAGES_AT_ONCE * sizeof *entries);
    cg_status status =
        entries ? backend->stream_new(device, true, 0, &stream) : cg_fail_host_memory();
    if (status == CG_OK) {
        status = backend->copy(device, stream, memory, pages, sizeof pages);
        if (status == CG_OK)
            status = backend->stream_wait(device, stream);
        backend->stream_free(device, stream);
    }
    if (status != CG_OK) {
        backend->free(device, memory);
        free(entries);
        return status;
    }
    for (int i = 0; i < PAGES_AT_ONCE; i++) {
        entries[i] = (spare){stock, (cg_flag_page *)memory + i, NULL};
        give_back(&entries[i]);
    }
    return CG_OK;
}

cg_status
cg_flag_page_new(cg_device *device, cg_buffer **page)
{
    struct stock *stock = &stocks[cg_device_index(device)];

    if (stock->spares == NULL)
        CG_TRY(restock(device, stock));

    spare *entry = stock->spares;
    CG_TRY(cg_buffer_wrap(cg_stream_null(device), entry->page, sizeof *entry->page, give_back,
                          entry, page));
    stock->spares = entry->next;
    (*page)->exposed = false;
    return CG_OK;
}

void
cg_flag_page_retire(cg_buffer *page)
{
    page->deleter = NULL;
}

volatile cg_report *
cg_reports_of(const cg_device *device)
{
    return stocks[cg_device_index(device)].reports;
}
