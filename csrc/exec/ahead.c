#include "exec/ahead.h"

#include <stdlib.h>
#include <string.h>

#include "exec/run.h"
#include "schedule/cost.h"

/* Recording so many nodes takes a millisecond or two, and compiling one kernel a hundred. */
enum { MOST_NODES = 3 * CG_LONGEST_WINDOW };

typedef struct queued {
    cg_list link;
    cg_memo *memo;
    cg_window window; /* Its tables follow. */
} queued;

/* There is one queue, of one thread and stream. Another thread drops it, and so never waits for it.
 */
static cg_list queue = {&queue, &queue};
static cg_request cause; /* Its stream is owned. */
static int nodes;
static const void *owner;
static _Thread_local char this_thread;

static queued *
first_queued(void)
{
    return CG_LIST_ITEM(queue.next, queued, link);
}

/* Each promise holds its value, which is then still there when its step runs. */
static void
make_promises(const cg_plan *plan, cg_value **values)
{
    for (const cg_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        for (int i = 0; i < step->check_count; i++)
            cg_value_retain(values[step->checks[i]])->check_is_promised = true;
        for (int i = 0; i < step->output_count; i++)
            cg_value_retain(values[step->outputs[i].vertex])->is_promised = true;
    }
}

static void
remove_first(int steps_done)
{
    queued *entry = first_queued();
    const cg_plan *plan = entry->memo->plan;

    for (int s = steps_done; s < plan->step_count; s++)
        cg_end_promises(&plan->steps[s], entry->window.values);
    nodes -= plan->cut - entry->window.first;
    entry->memo->pins--;
    cg_list_remove(&entry->link);
    free(entry);
    if (--cause.stream->plans_ahead == 0)
        cg_stream_release(cause.stream);
}

void
cg_ahead_drop(void)
{
    /* Threads that kept dropping each other's queues would never launch anything. */
    if (!cg_list_empty(&queue))
        cause.stream->backlog.is_impatient = true;
    while (!cg_list_empty(&queue))
        remove_first(0);
}

bool
cg_ahead_wants(const cg_request *request, const cg_memo *memo)
{
    if (request->occasion != CG_ON_GROWTH || request->frugal)
        return false;
    return !cg_list_empty(&queue) || (!memo->ready && !request->stream->backlog.is_impatient);
}

/* Of the stored values, only those that some step uses are sure to last until it runs. */
static void
copy_values(const cg_plan *plan, const cg_window *window, cg_value **values)
{
    for (int v = 0; v < window->graph.count; v++)
        values[v] = v < window->first ? NULL : window->values[v];
    for (const cg_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        for (int i = 0; i < step->read_count; i++)
            values[step->reads[i]] = window->values[step->reads[i]];
        for (int i = 0; i < step->output_count; i++)
            if (step->outputs[i].from != CG_SLOT_NONE)
                values[step->outputs[i].from] = window->values[step->outputs[i].from];
    }
}

cg_status
cg_ahead_add(const cg_request *request, cg_memo *memo, const cg_window *window)
{
    const size_t count = (size_t)window->graph.count, slots = count + CG_FIXED_SLOTS;
    const size_t scalar_bytes = (size_t)window->scalar_count * sizeof(uint64_t);
    queued *entry = malloc(sizeof *entry + count * sizeof(cg_value *) +
                           slots * (sizeof(cg_buffer *) + sizeof(uint64_t)) + scalar_bytes);

    if (entry == NULL)
        return cg_fail_host_memory();
    *entry = (queued){.memo = memo, .window = {.first = window->first, .was_queued = true}};

    cg_window *copy = &entry->window;
    copy->values = (cg_value **)(entry + 1);
    copy->buffers = (cg_buffer **)(copy->values + count) + CG_FIXED_SLOTS;
    copy->addresses = (uint64_t *)(copy->buffers + count) + CG_FIXED_SLOTS;
    copy->scalars = memcpy(copy->addresses + count, window->scalars, scalar_bytes);
    copy_values(memo->plan, window, copy->values);
    make_promises(memo->plan, copy->values);
    nodes += memo->plan->cut - window->first;
    memo->pins++;
    cg_list_append(&queue, &entry->link);
    cause = (cg_request){.stream = request->stream, .why = request->why};
    owner = &this_thread;
    if (request->stream->plans_ahead++ == 0)
        cg_stream_retain(request->stream);
    return CG_OK;
}

/* The request that ends the queue will need kernels too. */
static cg_status
find_missing(const cg_request *request, cg_shortage *missing)
{
    cg_window *window = NULL;

    missing->count = 0;
    CG_LIST_EACH(link, &queue)
        cg_find_kernels(CG_LIST_ITEM(link, queued, link)->memo, cause.stream->device, missing);
    if (missing->count > 0 && request->stream == cause.stream && request->occasion == CG_ON_DEMAND)
        CG_TRY(cg_window_gather(request, &window));
    return window != NULL ? cg_foresee_kernels(window, cause.stream->device, missing) : CG_OK;
}

static cg_status
compile_or_run(const cg_request *request)
{
    cg_shortage missing;

    CG_TRY(find_missing(request, &missing));
    if (missing.count > 0)
        return cg_build_missing(cause.stream->device, &missing);
    while (!cg_list_empty(&queue)) {
        int steps_done;
        const cg_status status =
            cg_run_plan(first_queued()->memo, &first_queued()->window, &cause, &steps_done);

        remove_first(steps_done);
        CG_TRY(status);
    }
    return CG_OK;
}

/* The child of a fork may go on with the cpu device. */
static bool
has_lost_its_device(void)
{
    cg_stream *stream;

    return !cg_list_empty(&queue) && cg_stream_on(cause.stream->device, &stream) != CG_OK;
}

cg_status
cg_ahead_settle(const cg_request *request)
{
    if (owner != &this_thread || request->frugal || has_lost_its_device())
        cg_ahead_drop();
    if (cg_list_empty(&queue) || (request->occasion == CG_ON_GROWTH &&
                                  request->stream == cause.stream && nodes < MOST_NODES))
        return CG_OK;

    const cg_status status = compile_or_run(request);
    if (status != CG_OK && status != CG_RETRY)
        cg_ahead_drop();
    return status;
}
