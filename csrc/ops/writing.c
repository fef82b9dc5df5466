#include "ops/writing.h"

#include "exec/fuse.h"
#include "exec/record.h"
#include "kernels/errors/index_check.h"
#include "ops/inputs.h"
#include "ops/verdicts.h"

/* By which a write that released the GIL learns of other threads'. */
static uint64_t writes;

typedef struct write_job {
    cg_storage *storage;
    cg_lineage before, written;
    cg_dtype dtype; /* Of the elements written, or CG_NO_DTYPE to keep no facts. */
    bool whole, guarded;
    uint64_t number;
} write_job;

bool
cg_array_is_whole(const cg_array *array)
{
    const cg_layout *layout = &array->layout;

    return cg_layout_size(layout) * cg_itemsize(layout->dtype) == array->storage->bytes &&
           cg_layout_is_dense(layout);
}

/* Follow with `end`. */
static void
begin(write_job *job, const cg_call *call, const cg_layout *space, cg_storage *storage)
{
    job->storage = storage;
    job->number = ++writes;
    cg_lineage_init(&job->before);
    cg_lineage_init(&job->written);
    cg_lineage_copy(&job->before, &storage->value->lineage);
    cg_lineage_record(&job->written, call, NULL, space->ndim, space->shape, NULL);
    job->guarded = storage->guarded || cg_storage_is_exposed(storage);
}

/* The open checks that the write needs a guard for. A spoiled target has nothing to lose. */
static uint64_t
risks(const write_job *job)
{
    return job->guarded && job->before.spoiler == NULL ? job->written.spoils & ~job->before.spoils
                                                       : 0;
}

static bool
is_known_to_fail(const write_job *job)
{
    return job->guarded && job->before.spoiler == NULL && job->written.spoiler != NULL;
}

static cg_status
end(write_job *job, cg_status status)
{
    cg_lineage *lineage = &job->storage->value->lineage;

    if (status == CG_OK) {
        const bool skips = job->guarded && job->before.spoiler == NULL;
        const bool replaces =
            job->whole && !(skips && (job->written.spoils || job->written.spoiler));
        const bool alone = job->number == writes;

        /* The value may be a new one, which fusion recorded from the call and the guard. */
        cg_lineage_unspoil(lineage);
        if (replaces)
            cg_lineage_unspoil(&job->before);
        cg_lineage_inherit(lineage, &job->before);
        if (skips)
            cg_lineage_skip(lineage, &job->written, job->storage);
        else
            cg_lineage_inherit(lineage, &job->written);
        lineage->facts = alone ? cg_facts_after_write(replaces ? NULL : &job->before.facts,
                                                      &job->written.facts, job->dtype)
                               : CG_NO_FACTS;
    }
    writes++;
    cg_lineage_drop(&job->before);
    cg_lineage_drop(&job->written);
    return status;
}

/* Records op(inputs) on uint64 at every position of `space`. */
static cg_status
record_words(cg_call *call, cg_op op, const cg_layout *space, cg_array *result)
{
    result->storage = NULL;
    cg_call_init(call, op, 2, CG_UINT64);
    CG_TRY(cg_layout_like(&result->layout, space, CG_UINT64, CG_ORDER_K));
    return cg_fuse_record(call, result);
}

/* The flags of both pages that belong to `slots`. Whichever checks those are, it is one kernel. */
static cg_status
record_guard(const cg_checks *checks, uint64_t slots, const cg_layout *space, cg_array *guard)
{
    cg_array pages[2], flags;
    cg_call call;

    for (int half = 0; half < 2; half++) {
        pages[half].storage = cg_storage_retain(checks->pages[half]);
        cg_layout_dense(&pages[half].layout, CG_UINT64, 0, NULL, NULL);
        cg_input_array(&call.inputs[half], &pages[half], CG_UINT64, space->ndim, space->shape);
    }
    cg_status status = record_words(&call, CG_OP_BITWISE_OR, space, &flags);
    if (status == CG_OK) {
        cg_input_array(&call.inputs[0], &flags, CG_UINT64, space->ndim, space->shape);
        cg_input_number(&call.inputs[1], (int64_t)slots, CG_UINT64);
        status = record_words(&call, CG_OP_BITWISE_AND, space, guard);
    }
    cg_drop(&flags);
    cg_drop(&pages[0]);
    cg_drop(&pages[1]);
    return status;
}

/* Launches the checks that the write must come after, and gives an array that is not zero if one of
 * them fails. That has no storage if the host knows the outcome. */
static cg_status
prepare_guard(write_job *job, const cg_layout *space, cg_array *guard)
{
    cg_device *device = job->storage->device;
    cg_checks *checks = cg_checks_by_device[cg_device_index(device)];
    cg_stream *stream;

    guard->storage = NULL;
    if (risks(job) != 0 && !is_known_to_fail(job))
        CG_TRY(cg_launch_checks(checks, risks(job)));
    if (is_known_to_fail(job))
        cg_fault_announce(job->written.spoiler);
    if (risks(job) == 0 || is_known_to_fail(job))
        return CG_OK;
    CG_TRY(cg_stream_on(device, &stream));
    for (uint64_t rest = risks(job); rest != 0; rest &= rest - 1) {
        const cg_check *check = cg_first_check(checks, rest);

        if (check->stream != stream && !cg_epoch_is_over(check->stream, check->epoch))
            CG_TRY(cg_stream_follow(stream, check->stream));
    }
    return record_guard(checks, risks(job), space, guard);
}

static cg_status
check_devices(const cg_call *call, const cg_storage *storage)
{
    for (int k = 0; k < call->count; k++) {
        const cg_input *input = &call->inputs[k];

        if (input->kind == CG_ARG_VALUE && input->storage->device != storage->device)
            return cg_fail_devices(storage->device, input->storage->device);
    }
    return CG_OK;
}

/* to = where(guard, to, call) */
static __attribute__((noinline)) cg_status
write_guarded(write_job *job, const cg_call *call, const cg_array *given)
{
    cg_array to, guard, fresh;
    const cg_layout *layout = &to.layout;
    cg_call choice;

    cg_borrow(&to, given);
    CG_TRY(prepare_guard(job, layout, &guard));
    if (guard.storage == NULL)
        return is_known_to_fail(job) ? CG_OK : cg_fuse_write(call, &to);

    fresh.storage = NULL;
    cg_status status = cg_layout_like(&fresh.layout, layout, call->dtype, CG_ORDER_K);
    if (status == CG_OK)
        status = cg_fuse_record(call, &fresh);
    if (status == CG_OK) {
        cg_call_init(&choice, CG_OP_WHERE, 3, layout->dtype);
        cg_input_array(&choice.inputs[0], &guard, CG_BOOL, layout->ndim, layout->shape);
        cg_input_array(&choice.inputs[1], &to, layout->dtype, layout->ndim, layout->shape);
        cg_input_array(&choice.inputs[2], &fresh, layout->dtype, layout->ndim, layout->shape);
        status = cg_fuse_write(&choice, &to);
    }
    cg_drop(&fresh);
    cg_drop(&guard);
    return status;
}

cg_status
cg_write(const cg_call *call, const cg_array *to)
{
    const cg_layout *layout = &to->layout;
    write_job job;

    CG_TRY(check_devices(call, to->storage));
    if (cg_layout_size(layout) == 0)
        return cg_fuse_write(call, to);
    begin(&job, call, layout, to->storage);
    job.dtype =
        cg_is_integer(layout->dtype) && cg_layout_is_aligned(layout) ? layout->dtype : CG_NO_DTYPE;
    job.whole =
        (job.dtype != CG_NO_DTYPE || cg_lineage_is_doubted(&job.before)) && cg_array_is_whole(to);
    return end(&job, risks(&job) != 0 || is_known_to_fail(&job) ? write_guarded(&job, call, to)
                                                                : cg_fuse_write(call, to));
}

/* The slots become where(guard, CG_NOWHERE, slots). */
static __attribute__((noinline)) cg_status
scatter_guarded(write_job *job, const cg_call *call, const cg_layout *space,
                const cg_scattering *how, const cg_array *target)
{
    cg_call choice, guarded = *call;
    cg_array guard, slots;

    CG_TRY(cg_layout_dense(&slots.layout, CG_INT64, space->ndim, space->shape, NULL));
    CG_TRY(prepare_guard(job, &slots.layout, &guard));
    if (guard.storage == NULL)
        return is_known_to_fail(job) ? CG_OK : cg_fuse_scatter(call, space, how, target);
    cg_call_init(&choice, CG_OP_WHERE, 3, CG_INT64);
    cg_input_array(&choice.inputs[0], &guard, CG_BOOL, space->ndim, space->shape);
    cg_input_number(&choice.inputs[1], CG_NOWHERE, CG_INT64);
    choice.inputs[2] = call->inputs[0];

    cg_status status = cg_fuse_record(&choice, &slots);
    cg_drop(&guard);
    CG_TRY(status);
    cg_input_array(&guarded.inputs[0], &slots, CG_INT64, space->ndim, space->shape);
    status = cg_fuse_scatter(&guarded, space, how, target);
    cg_drop(&slots);
    return status;
}

cg_status
cg_write_scattered(const cg_call *call, const cg_layout *space, const cg_scattering *how,
                   const cg_array *target)
{
    write_job job;

    CG_TRY(check_devices(call, target->storage));
    if (cg_layout_size(space) == 0)
        return cg_fuse_scatter(call, space, how, target);
    begin(&job, call, space, target->storage);
    job.dtype = CG_NO_DTYPE;
    job.whole = false;
    return end(&job, risks(&job) != 0 || is_known_to_fail(&job)
                         ? scatter_guarded(&job, call, space, how, target)
                         : cg_fuse_scatter(call, space, how, target));
}
