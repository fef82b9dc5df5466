/* Values pose as stored while later kernels are planned, and are then put back as they were. */
#include "fuse/forecast.h"

#include <stdlib.h>

#include "fuse/evaluate.h"

typedef struct pose {
    struct pose *next;
    cg_value *value;
    cg_node *node;
    cg_buffer buffer; /* It has a size, and no memory. */
} pose;

typedef struct forecaster {
    cg_stream *stream;
    cg_buffer *scrap; /* A real buffer, for the planners of reductions to note a use of. */
    pose *poses;
    cg_forecast **end;
    cg_flattened flat;
} forecaster;

static cg_status
pose_as_stored(forecaster *f, cg_value *value)
{
    pose *fresh = malloc(sizeof *fresh);

    if (fresh == NULL)
        return cg_fail_host_memory();
    *fresh = (pose){f->poses, value, value->node, {.bytes = (size_t)value->bytes}};
    f->poses = fresh;
    value->node = NULL;
    value->buffer = &fresh->buffer;
    return CG_OK;
}

/* For the value that f->flat holds. */
static cg_status
add_kernel(forecaster *f, cg_value *value)
{
    const cg_node *node = value->node;
    cg_program *program = &f->flat.program;
    cg_forecast *kernel = calloc(1, sizeof *kernel);

    if (kernel == NULL)
        return cg_fail_host_memory();
    *f->end = kernel;
    f->end = &kernel->next;
    for (int i = 0; i < f->flat.visit_count; i++) {
        const cg_visit *visit = &f->flat.visits[i];

        if (visit->port < 0)
            continue;
        CG_TRY(pose_as_stored(f, visit->value));
        program->ports[visit->port].buffer = visit->value->buffer;
    }
    CG_TRY(pose_as_stored(f, value));
    if (node->reduces)
        kernel->reduced = value->buffer;
    else
        cg_store_densely(program, value->dtype)->buffer = value->buffer;
    kernel->program = *program;
    kernel->results = value->size;
    kernel->bytes = cg_program_bytes(program) + (node->reduces ? value->bytes : 0);

    cg_rehearsing = &kernel->launch;
    const cg_status status = cg_launch_node(node, f->stream, program, f->scrap, NULL);
    cg_rehearsing = NULL;
    return status == CG_RETRY ? CG_OK : status;
}

static cg_status
forecast(forecaster *f, cg_value *value)
{
    while (value->node != NULL) {
        cg_value *blocker = cg_flatten(value, value->node->ndim, value->node->shape,
                                       (cg_flatten_options){0}, &f->flat);

        CG_TRY(blocker != NULL ? forecast(f, blocker) : add_kernel(f, value));
    }
    return CG_OK;
}

cg_status
cg_fuse_forecast(const cg_storage *storage, cg_forecast **kernels)
{
    forecaster f = {.stream = storage->value->stream, .end = kernels};

    *kernels = NULL;
    if (storage->value->node == NULL)
        return CG_OK;
    CG_TRY(cg_buffer_new(f.stream, 1, &f.scrap));
    const cg_status status = forecast(&f, storage->value);
    for (pose *next; f.poses != NULL; f.poses = next) {
        next = f.poses->next;
        f.poses->value->node = f.poses->node;
        f.poses->value->buffer = NULL;
        free(f.poses);
    }
    cg_buffer_release(f.scrap);
    return status;
}

void
cg_forecast_free(cg_forecast *kernels)
{
    for (cg_forecast *next; kernels != NULL; kernels = next) {
        next = kernels->next;
        free(kernels);
    }
}
