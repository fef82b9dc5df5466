#include "exec/run.h"

#include "base/stats.h"
#include "runtime/trace.h"

void
cg_watch(cg_value *value, cg_stream *stream)
{
    cg_stream_retain(stream);
    value->checker = stream;
    cg_list_append(&stream->unchecked, &cg_value_retain(value)->check);
}

void
cg_unwatch(cg_value *value)
{
    cg_stream *stream = value->checker;

    if (stream == NULL)
        return;
    value->checker = NULL;
    cg_list_remove(&value->check);
    cg_value_release(value);
    cg_stream_release(stream);
}

static void
bind_buffer(cg_window *window, int slot, cg_buffer *buffer)
{
    window->buffers[slot] = buffer;
    window->addresses[slot] = (uint64_t)(uintptr_t)buffer->data;
}

static cg_status
copy_buffer(const cg_request *request, cg_buffer *to, cg_buffer *from)
{
    cg_stream *stream = request->stream;
    cg_device *device = stream->device;
    cg_status status;

    CG_TRY(cg_buffer_use(from, stream, false));
    cg_trace_cause("its old elements are still needed", 0, 2 * (int64_t)to->bytes);
    CG_TRACE(status, CG_SPAN_LAUNCH, "copy", stream, 0,
             device->backend->copy(device, stream->handle, to->data, from->data, to->bytes));
    cg_stats.launches += status == CG_OK;
    return status;
}

/* Gives each output a buffer. The caller owns the first *count of those, even on failure. */
static cg_status
provide(const cg_step *step, cg_window *window, const cg_request *request, int *count)
{
    while (*count < step->output_count) {
        const cg_output *output = &step->outputs[*count];
        cg_buffer *buffer = window->buffers[output->from];

        if (output->from == CG_SLOT_NONE || output->copies)
            CG_TRY(cg_buffer_new(request->stream, (size_t)window->values[output->vertex]->bytes,
                                 &buffer));
        else
            cg_buffer_retain(buffer);
        bind_buffer(window, output->vertex, buffer);
        ++*count;
        CG_TRY(cg_buffer_use(buffer, request->stream, true));
        if (output->copies)
            CG_TRY(copy_buffer(request, buffer, window->buffers[output->from]));
    }
    return CG_OK;
}

static cg_status
provide_scratch(const cg_launch *launch, cg_window *window, cg_stream *stream, cg_buffer **scratch)
{
    cg_device *device = stream->device;

    CG_TRY(cg_buffer_new(stream, (size_t)launch->scratch_bytes, scratch));
    bind_buffer(window, CG_SLOT_SCRATCH, *scratch);
    CG_TRY(cg_buffer_use(*scratch, stream, true));
    return launch->scratch_is_zeroed
               ? device->backend->zero(device, stream->handle, (*scratch)->data, (*scratch)->bytes)
               : CG_OK;
}

static cg_status
launch_step(const cg_step *step, const cg_kernel *kernel, cg_window *window,
            const cg_request *request)
{
    const cg_launch *launch = &step->launch;
    uint64_t words[CG_PARAM_WORDS];
    cg_buffer *scratch = NULL;
    cg_status status = CG_OK;

    for (int i = 0; i < step->read_count; i++)
        CG_TRY(cg_buffer_use(window->buffers[step->reads[i]], request->stream, false));
    if (launch->scratch_bytes > 0)
        status = provide_scratch(launch, window, request->stream, &scratch);
    if (status == CG_OK) {
        cg_launch_bind(launch, window->addresses, window->scalars, words);
        cg_trace_cause(request->why, window->values[step->root]->origin, step->bytes);
        status = cg_kernel_launch(kernel, request->stream, launch->grid, words,
                                  (size_t)launch->word_count * sizeof *words);
    }
    cg_buffer_release(scratch);
    return status;
}

/* Operands come first, so filling a value frees only values that have had their turn. */
static void
commit(const cg_step *step, cg_window *window, cg_stream *stream)
{
    for (int i = 0; i < step->check_count; i++) {
        cg_value *value = window->values[step->checks[i]];

        cg_lineage_computed(&value->lineage, stream);
        cg_unwatch(value);
    }
    for (int i = 0; i < step->output_count; i++)
        cg_value_fill(window->values[step->outputs[i].vertex],
                      window->buffers[step->outputs[i].vertex]);
}

cg_status
cg_run_plan(cg_memo *memo, cg_window *window, cg_request *request)
{
    const cg_plan *plan = memo->plan;

    window->buffers[CG_SLOT_NONE] = NULL;
    window->addresses[CG_SLOT_TICKETS] = (uint64_t)(uintptr_t)request->stream->tickets;
    window->addresses[CG_SLOT_MAPPED] = (uint64_t)(uintptr_t)request->mapped;
    for (int v = 0; v < window->first; v++)
        bind_buffer(window, v, window->values[v]->buffer);
    for (int i = 0; i < plan->leftover_count; i++)
        window->values[plan->leftovers[i].vertex]->history |= plan->leftovers[i].flags;

    for (int s = 0; s < plan->step_count; s++) {
        const cg_step *step = &plan->steps[s];
        int provided = 0;
        cg_status status = provide(step, window, request, &provided);

        if (status == CG_OK)
            status = launch_step(step, memo->kernels[s], window, request);
        if (status != CG_OK) {
            while (provided > 0)
                cg_buffer_release(window->buffers[step->outputs[--provided].vertex]);
            return status;
        }
        commit(step, window, request->stream);
    }
    request->fetched = plan->fetches;
    memo->runs++;
    return CG_OK;
}
