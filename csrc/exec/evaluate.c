/* When work is launched: gather a window, find its plan, run it, and start again if the GIL was
 * released on the way. */
#include "exec/evaluate.h"

#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "base/stats.h"
#include "exec/fuse.h"
#include "exec/run.h"
#include "runtime/headroom.h"
#include "runtime/queue.h"
#include "runtime/trace.h"
#include "runtime/transfer.h"

enum {
    MOST_DOUBLINGS = 2,
    UNBEARABLE_NODES = 4 * CG_LONGEST_WINDOW,
};

int64_t cg_small_bytes = 1 << 20;
int64_t cg_orphans_at_last_look;

/* What a plan did to a growing window. */
typedef struct progress {
    int nodes, left;
} progress;

_Thread_local const cg_value *cg_filling;

static cg_status demand(cg_request *request);

/* Takes one step towards filling a value of an opaque kind. */
static cg_status
fill_opaque(cg_value *value, const cg_request *request)
{
    cg_value *operands[] = {value->node->args[0].value, value->node->args[CG_MASK].value};
    const cg_value *outer = cg_filling;
    cg_buffer *buffer;

    if (operands[0]->node != NULL || operands[1]->node != NULL) {
        /* The selection is among their siblings, and would ask for them again. */
        CG_TRY(demand(&(cg_request){.stream = request->stream,
                                    .why = "picked from by a mask",
                                    .values = operands,
                                    .count = 2,
                                    .alone = true}));
        return CG_RETRY;
    }
    cg_filling = value;
    const cg_status status = cg_value_retain(value)->node->fill(value, &buffer);
    cg_filling = outer;
    if (status == CG_OK && value->node != NULL)
        cg_value_fill(value, buffer);
    else if (status == CG_OK)
        cg_buffer_release(buffer);
    cg_value_release(value);
    return status == CG_OK ? CG_RETRY : status;
}

/* The window and the plan do not outlast the first. One that nothing else holds any more is left.
 */
static cg_status
fill_opaques(const cg_plan *plan, const cg_window *window, const cg_request *request)
{
    const int count = plan->opaque_count;
    cg_value **values = malloc((size_t)count * sizeof(cg_value *));
    cg_status status = CG_RETRY;

    if (values == NULL)
        return cg_fail_host_memory();
    for (int i = 0; i < count; i++)
        values[i] = cg_value_retain(window->values[plan->opaques[i]]);
    for (int i = 0; i < count; i++) {
        while (status == CG_RETRY && values[i]->node != NULL &&
               cg_is_opaque(values[i]->node->kind) && values[i]->refs > 1)
            status = fill_opaque(values[i], request);
        cg_value_release(values[i]);
    }
    free(values);
    return status;
}

static cg_status
build_kernels(cg_memo *memo, cg_device *device)
{
    cg_shortage missing = {0};

    cg_find_kernels(memo, device, &missing);
    return cg_build_missing(device, &missing);
}

static cg_status
try_request(cg_request *request, int least_nodes, progress *made)
{
    cg_backlog *backlog = &request->stream->backlog;
    cg_window *window;
    cg_memo *memo, *fused;
    int steps_done;

    CG_TRY(cg_queue_flush_if_long(request->stream->device));
    CG_TRY(cg_window_gather(request, &window));
    if (cg_losses > 0 && window != NULL)
        CG_TRY(cg_spread_losses(window, request->stream));
    made->nodes = made->left = window != NULL ? window->graph.count - window->first : 0;
    if (made->nodes < least_nodes)
        return CG_OK;
    CG_TRY(cg_choose_plan(window, request->stream->device, &memo, &fused));
    if (memo->plan->opaque_count > 0)
        return fill_opaques(memo->plan, window, request);
    if (!memo->ready)
        return build_kernels(memo, request->stream->device);
    fused->postponed = false;
    for (int i = 0; i < memo->plan->leftover_count; i++)
        window->values[memo->plan->leftovers[i].vertex]->history |= memo->plan->leftovers[i].flags;
    if (request->occasion == CG_ON_GROWTH && memo->plan->cut != 0) {
        /* A cut that launches nothing leaves the window as long, and is no reason to look again. */
        if (memo->plan->step_count > 0)
            made->left = window->graph.count - memo->plan->cut;
        backlog->oldest = window->values[memo->plan->cut - 1]->serial + 1;
    }
    if (memo->plan->step_count == 0)
        return CG_OK;
    CG_TRY(cg_run_plan(memo, window, request, &steps_done));
    request->fetched = memo->plan->fetches;
    return CG_OK;
}

/* A plan that cannot get its memory is made again, to store less and work in place. */
static cg_status
serve(cg_request *request, int least_nodes, progress *made)
{
    cg_stream *stream = request->stream;
    const uint64_t oldest = stream->backlog.oldest;
    cg_status status = CG_RETRY;

    if (cg_kernels_are_too_many()) {
        cg_memos_forget();
        cg_kernels_unload();
    }
    cg_stream_retain(stream);
    while (status == CG_RETRY) {
        status = try_request(request, least_nodes, made);
        if (status != CG_OK)
            stream->backlog.oldest = oldest;
        if (status == CG_ERR_MEMORY && !request->frugal) {
            request->frugal = true;
            cg_recover_memory(stream->device);
            status = cg_fuse_reclaim();
            status = status == CG_OK ? CG_RETRY : status;
        }
    }
    cg_stream_release(stream);
    return status;
}

static cg_status
demand(cg_request *request)
{
    cg_backlog *backlog = &request->stream->backlog;
    progress made;

    for (int i = 0; i < request->count; i++)
        cg_value_retain(request->values[i]);
    cg_stream_retain(request->stream);
    const cg_status status = serve(request, 1, &made);
    /* A program that reads may do so again soon, and a cut before then would split its turn. */
    backlog->since_plan = 0;
    backlog->doublings = 1;
    backlog->continues = false;
    cg_stream_release(request->stream);
    for (int i = 0; i < request->count; i++)
        cg_value_release(request->values[i]);
    return status;
}

cg_status
cg_evaluate_all(cg_value *const *values, int count, cg_stream *stream, const char *why)
{
    return demand(&(cg_request){.stream = stream, .why = why, .values = values, .count = count});
}

cg_status
cg_fuse_evaluate(cg_storage *storage)
{
    while (storage->value->node != NULL)
        CG_TRY(cg_evaluate(storage->value, NULL, "evaluated on request"));
    return CG_OK;
}

cg_status
cg_fuse_evaluate_all(cg_storage *const *storages, int count, cg_stream *stream)
{
    cg_value **values = malloc((size_t)count * sizeof(cg_value *));
    int pending = 0;

    if (values == NULL)
        return cg_fail_host_memory();
    for (int i = 0; i < count; i++)
        if (storages[i]->value->node != NULL && storages[i]->value->stream == stream)
            values[pending++] = storages[i]->value;

    const cg_status status =
        pending > 0 ? cg_evaluate_all(values, pending, stream, CG_FOR_THE_HOST) : CG_OK;
    free(values);
    return status;
}

void
cg_fuse_expect(const cg_storage *storage)
{
    storage->value->history |= storage->value->node != NULL ? CG_IS_EXPECTED : 0;
}

void
cg_fuse_dismiss(const cg_storage *storage)
{
    storage->value->history |= storage->value->node != NULL ? CG_IS_FLEETING : 0;
}

cg_status
cg_fuse_check(cg_stream *stream)
{
    while (!cg_list_empty(&stream->unchecked)) {
        const cg_status status =
            demand(&(cg_request){.stream = stream, .why = "checked for errors", .checks = true});

        /* One that nothing else holds is dropped even on failure, or it would fail every wait. */
        for (cg_list *link = stream->unchecked.prev;
             status != CG_OK && status != CG_ERR_RAISED && link != &stream->unchecked;) {
            cg_value *value = CG_LIST_ITEM(link, cg_value, check);

            link = link->prev;
            if (value->refs == 1 && !cg_lineage_check_is_shared(&value->lineage))
                cg_unwatch(value);
        }
        CG_TRY(status);
    }
    return CG_OK;
}

cg_status
cg_fuse_flush(cg_stream *stream)
{
    while (!cg_list_empty(&stream->pending))
        CG_TRY(demand(&(cg_request){
            .stream = stream, .why = "synchronized", .everything = true, .checks = true}));
    stream->backlog = (cg_backlog){0};
    CG_TRY(cg_fuse_check(stream));
    return stream == cg_stream_null(stream->device) ? cg_queue_flush_all(stream->device) : CG_OK;
}

static cg_status
each_stream(cg_status (*action)(cg_stream *))
{
    cg_status status = CG_OK;
    cg_stream *stream = cg_stream_next(NULL);

    if (stream != NULL)
        cg_stream_retain(stream);
    while (stream != NULL) {
        cg_stream *done = stream;

        status = action(done);
        stream = status == CG_OK ? cg_stream_next(done) : NULL;
        if (stream != NULL)
            cg_stream_retain(stream);
        cg_stream_release(done);
    }
    return status;
}

cg_status
cg_fuse_flush_all(void)
{
    return each_stream(cg_fuse_flush);
}

cg_status
cg_fuse_synchronize(void)
{
    CG_TRY(cg_fuse_flush_all());
    return each_stream(cg_stream_wait);
}

/* A lack of memory is for whoever needs a result to hear of. */
static cg_status
free_orphans(cg_stream *stream, bool frugal)
{
    cg_request request = {
        .stream = stream, .occasion = CG_ON_MEMORY, .why = "to free its inputs", .frugal = frugal};
    progress made;
    const cg_status status = serve(&request, 1, &made);

    return status == CG_ERR_MEMORY ? CG_OK : status;
}

static cg_status
free_all_orphans(cg_stream *stream)
{
    return cg_orphan_bytes > 0 ? free_orphans(stream, true) : CG_OK;
}

cg_status
cg_fuse_reclaim(void)
{
    return cg_filling != NULL ? CG_OK : each_stream(free_all_orphans);
}

/* Without `early`, this only bounds a window that reads of other values keep putting off. */
static cg_status
look_at_growth(cg_stream *stream, bool early)
{
    cg_request request = {
        .stream = stream, .occasion = CG_ON_GROWTH, .why = "enough work was waiting"};
    cg_backlog *backlog = &stream->backlog;
    progress made = {0};

    /* Few nodes may have brought the look about, if they are much work. */
    const int least = (int)cg_min(CG_FIRST_LOOK / 4, backlog->since_look / 2 + 1);
    backlog->since_look = 0;
    const cg_status status = serve(&request, early ? least : CG_LONGEST_WINDOW, &made);
    const bool cut = status == CG_OK && made.left < made.nodes;
    if (cut || backlog->doublings == MOST_DOUBLINGS)
        backlog->since_plan = cut ? made.left : (CG_FIRST_LOOK << MOST_DOUBLINGS) / 2;
    backlog->doublings = cut ? 0 : (int)cg_min(backlog->doublings + early, MOST_DOUBLINGS);
    /* What was not worth starting until it had to be will likely go on so. */
    if (cut && made.nodes >= CG_LONGEST_WINDOW) {
        backlog->doublings = MOST_DOUBLINGS;
        backlog->since_plan += (CG_FIRST_LOOK << MOST_DOUBLINGS) - CG_LONGEST_WINDOW;
    }
    backlog->continues |= cut;
    return status == CG_ERR_MEMORY && made.nodes < UNBEARABLE_NODES ? CG_OK : status;
}

/* A product waits only to see whether the next operation gives it a target. */
static cg_status
start_product(cg_value *product, cg_stream *stream)
{
    const cg_status status = fill_opaque(product, &(cg_request){.stream = stream});

    return status == CG_RETRY || status == CG_ERR_MEMORY ? CG_OK : status;
}

cg_status
cg_fuse_begin(cg_stream *stream)
{
    if (cg_filling != NULL)
        return CG_OK;
    if (cg_waiting_product(stream) != NULL)
        CG_TRY(start_product(cg_waiting_product(stream), stream));

    const bool early = cg_window_has_grown(&stream->backlog);
    if (early || stream->backlog.since_look >= CG_LONGEST_WINDOW)
        CG_TRY(look_at_growth(stream, early));
    if (!cg_orphans_have_grown())
        return CG_OK;
    cg_orphans_at_last_look = cg_orphan_bytes;
    return free_orphans(stream, false);
}

cg_status
cg_fuse_fetch(cg_storage *storage, int64_t offset, size_t bytes, void *host, bool *fetched)
{
    cg_value *value = storage->value;
    cg_stream *stream = value->stream;
    cg_request request = {.stream = stream, .why = CG_FOR_THE_HOST, .values = &value, .count = 1};

    *fetched = false;
    if (value->node == NULL || value->bytes > CG_MAPPED_SLOT_BYTES || value->device->is_host)
        return CG_OK;
    CG_TRY(cg_mapped_slot_take(value->device, &request.mapped));
    cg_stream_retain(stream);
    cg_value_retain(value);
    cg_status status = demand(&request);
    if (status == CG_OK && request.fetched)
        status = cg_fuse_check(stream);
    if (status == CG_OK && request.fetched)
        status = cg_buffer_flush(value->buffer);
    cg_value_release(value);
    if (status == CG_OK && request.fetched)
        status = cg_stream_wait(stream);
    *fetched = status == CG_OK && request.fetched;
    if (*fetched) {
        if (CG_TRACING)
            cg_span_close(cg_span_open(CG_SPAN_DOWNLOAD, "download", stream, (int64_t)bytes),
                          CG_OK);
        memcpy(host, (char *)request.mapped + offset, bytes);
        cg_stats.bytes_downloaded += (int64_t)bytes;
    }
    cg_mapped_slot_return(stream->device, request.mapped, status != CG_OK);
    cg_stream_release(stream);
    return status;
}

cg_status
cg_fuse_foresee(const cg_storage *storage, cg_plan **plan, uint64_t **scalars, int *slot)
{
    cg_value *value = storage->value;
    cg_window *window;

    *plan = NULL;
    *scalars = NULL;
    *slot = CG_SLOT_NONE;
    if (value->node == NULL)
        return CG_OK;

    const cg_status status = cg_window_gather(
        &(cg_request){.stream = cg_value_retain(value)->stream, .values = &value, .count = 1},
        &window);
    cg_value_release(value);
    CG_TRY(status);
    *slot = value->vertex;

    const size_t bytes = (size_t)window->scalar_count * sizeof(uint64_t);
    if ((*scalars = malloc(bytes + 1)) == NULL)
        return cg_fail_host_memory();
    memcpy(*scalars, window->scalars, bytes);
    return cg_plan_make(&window->graph, plan);
}

void
cg_fuse_forget(void)
{
    cg_memos_forget();
    cg_window_forget();
}
