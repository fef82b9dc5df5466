#include "runtime/pinned.h"

#include <search.h>
#include <stdlib.h>

#include "runtime/state.h"

/* Pinning takes longer than the copy that it saves, and unpinning waits for the whole device, so
 * freed blocks are kept. */
enum { PAGE_BYTES = 4096, MOST_CACHED_BLOCKS = 256, MOST_CACHED_BYTES = 1 << 30 };

static void *live;                          /* A search tree of blocks, by address. */
static cg_list cached = {&cached, &cached}; /* Oldest first. */
static size_t cached_blocks, cached_bytes;

/* Ranges that overlap are equal. */
static int
compare(const void *left, const void *right)
{
    const cg_pinned *a = left, *b = right;
    const uintptr_t a_start = (uintptr_t)a->data, b_start = (uintptr_t)b->data;

    return (a_start >= b_start + b->bytes) - (b_start >= a_start + a->bytes);
}

static void
uncache(cg_pinned *block)
{
    cg_list_remove(&block->link);
    cached_blocks--;
    cached_bytes -= block->bytes;
}

static void
trim(size_t blocks, size_t bytes)
{
    while (cached_blocks > blocks || cached_bytes > bytes) {
        cg_pinned *block = CG_LIST_ITEM(cached.next, cg_pinned, link);

        uncache(block);
        block->device->backend->host_free(block->device, block->data);
        free(block);
    }
}

size_t
cg_pinned_cached_blocks(void)
{
    return cached_blocks;
}

void
cg_pinned_free_cached(void)
{
    trim(0, 0);
}

static void
cache(void *owner)
{
    cg_pinned *block = owner;

    block->buffer = NULL;
    cg_list_append(&cached, &block->link);
    cached_blocks++;
    cached_bytes += block->bytes;
    trim(MOST_CACHED_BLOCKS, MOST_CACHED_BYTES);
}

static cg_pinned *
reuse(const cg_device *device, size_t bytes)
{
    CG_LIST_EACH(link, &cached) {
        cg_pinned *block = CG_LIST_ITEM(link, cg_pinned, link);

        if (block->device == device && block->bytes >= bytes && block->bytes / 2 <= bytes) {
            uncache(block);
            return block;
        }
    }
    return NULL;
}

static cg_status
allocate(cg_device *device, size_t bytes, cg_pinned **block)
{
    void *data;
    cg_status status = device->backend->host_alloc(device, bytes, &data);

    if (status == CG_ERR_MEMORY) {
        cg_pinned_free_cached();
        status = device->backend->host_alloc(device, bytes, &data);
    }
    if (status != CG_OK)
        return cg_fail(status, "cannot pin %zu bytes of host memory: %s", bytes, cg_message());
    if ((*block = malloc(sizeof **block)) == NULL) {
        device->backend->host_free(device, data);
        return cg_fail_host_memory();
    }
    **block = (cg_pinned){.data = data, .bytes = bytes, .device = device};
    return CG_OK;
}

cg_status
cg_pinned_new(cg_device *device, size_t bytes, cg_pinned **block)
{
    const size_t rounded = bytes == 0 ? PAGE_BYTES : (bytes + PAGE_BYTES - 1) & -(size_t)PAGE_BYTES;

    CG_TRY(cg_device_check(device));
    cg_buffer_collect();
    if ((*block = reuse(device, rounded)) == NULL)
        CG_TRY(allocate(device, rounded, block));
    if (tsearch(*block, &live, compare) != NULL)
        return CG_OK;
    cache(*block);
    return cg_fail_host_memory();
}

void
cg_pinned_free(cg_pinned *block)
{
    tdelete(block, &live, compare);
    if (block->buffer != NULL)
        cg_buffer_release(block->buffer);
    else
        cache(block);
}

cg_pinned *
cg_pinned_find(const cg_device *device, const void *data, size_t bytes)
{
    cg_pinned *const *found = tfind(&(cg_pinned){.data = (char *)data, .bytes = 1}, &live, compare);
    cg_pinned *block = found != NULL ? *found : NULL;

    if (block == NULL || block->device != device)
        return NULL;
    return bytes <= block->bytes - (size_t)((const char *)data - block->data) ? block : NULL;
}

cg_status
cg_pinned_use(cg_pinned *block, cg_stream *stream)
{
    if (block->buffer == NULL)
        return cg_buffer_wrap(stream, block->data, block->bytes, cache, block, &block->buffer);
    /* As a reader, so that streams can fill different parts of one block at the same time. */
    return cg_buffer_use(block->buffer, stream, false);
}
