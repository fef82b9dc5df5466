#include "runtime/transfer.h"

#include <string.h>

#include "base/stats.h"
#include "runtime/ring.h"
#include "runtime/staging.h"
#include "runtime/state.h"

enum { MAILBOX_PAGE_BYTES = 4096 };

static cg_status
begin(cg_stream *stream, cg_buffer *buffer, size_t offset, size_t bytes, bool writes)
{
    CG_TRY(cg_stream_check(stream));
    if (offset > buffer->bytes || bytes > buffer->bytes - offset)
        return cg_fail(CG_ERR_VALUE, "%zu bytes at offset %zu do not fit in a buffer of %zu", bytes,
                       offset, buffer->bytes);
    return cg_buffer_use(buffer, stream, writes);
}

/* A wait on the stream may have come between `begin` and the copies, so the use is noted again,
 * even after a failure. */
static cg_status
finish(cg_status status, cg_stream *stream, cg_buffer *buffer, bool writes)
{
    const cg_status noted = cg_buffer_use(buffer, stream, writes);

    cg_stream_unpin(stream);
    return status != CG_OK ? status : noted;
}

cg_status
cg_upload(cg_stream *stream, cg_buffer *to, size_t offset, const void *host, size_t bytes)
{
    if (bytes == 0)
        return CG_OK;
    CG_TRY(begin(stream, to, offset, bytes, true));
    if (stream->device->is_host) {
        memmove(to->data + offset, host, bytes);
    } else {
        cg_stream_pin(stream);
        const cg_status status = bytes <= CG_RING_MOST_BYTES
                                     ? cg_ring_upload(stream, to->data + offset, host, bytes)
                                     : cg_staged_upload(stream, to->data + offset, host, bytes);
        CG_TRY(finish(status, stream, to, true));
    }
    cg_stats.bytes_uploaded += (int64_t)bytes;
    return CG_OK;
}

cg_status
cg_download(cg_stream *stream, void *host, cg_buffer *from, size_t offset, size_t bytes)
{
    if (bytes == 0)
        return cg_stream_wait(stream);
    CG_TRY(begin(stream, from, offset, bytes, false));
    if (stream->device->is_host) {
        CG_TRY(cg_stream_wait(stream));
        memmove(host, from->data + offset, bytes);
    } else {
        cg_stream_pin(stream);
        const cg_status status = cg_staged_download(stream, host, from->data + offset, bytes);
        CG_TRY(finish(status, stream, from, false));
    }
    cg_stats.bytes_downloaded += (int64_t)bytes;
    return CG_OK;
}

cg_status
cg_mailbox_take(cg_device *device, void **mailbox)
{
    cg_device_runtime *runtime = device->runtime;

    CG_TRY(cg_device_check(device));
    if (runtime->mailboxes == NULL) {
        void *page;
        CG_TRY(device->backend->host_alloc(device, MAILBOX_PAGE_BYTES, &page));
        for (size_t offset = 0; offset < MAILBOX_PAGE_BYTES; offset += CG_MAILBOX_BYTES)
            cg_mailbox_return(device, (char *)page + offset, false);
    }
    *mailbox = runtime->mailboxes;
    memcpy(&runtime->mailboxes, *mailbox, sizeof(void *));
    return CG_OK;
}

void
cg_mailbox_return(cg_device *device, void *mailbox, bool busy)
{
    /* Only an interrupted wait leaves one busy, which is too rare to be worth an event. */
    if (busy || device->runtime->lost)
        return;
    memcpy(mailbox, &device->runtime->mailboxes, sizeof(void *));
    device->runtime->mailboxes = mailbox;
}
