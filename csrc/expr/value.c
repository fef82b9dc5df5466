#include "expr/value.h"

#include "array/space.h"
#include "base/spares.h"

/* Nodes of up to this many dimensions have one size, and are reused. */
enum { SPARE_NODE_DIMS = 4 };

static cg_spares spare_values, spare_nodes, spare_storages;

cg_list cg_new_orphans = {&cg_new_orphans, &cg_new_orphans};
int64_t cg_new_orphan_bytes;

uint64_t
cg_stamp(void)
{
    static uint64_t last;

    return ++last;
}

static void
orphan(cg_value *value)
{
    cg_list_append(&cg_new_orphans, &value->link);
    cg_new_orphan_bytes += value->bytes;
}

void
cg_orphan_forget(cg_value *value)
{
    if (!cg_list_empty(&value->link))
        cg_new_orphan_bytes -= value->bytes;
    cg_list_remove(&value->link);
}

static void
leave_stream(cg_value *value)
{
    cg_stream *stream = value->stream;

    if (stream == NULL)
        return;
    value->stream = NULL;
    cg_list_remove(&value->link);
    cg_stream_release(stream);
}

static cg_value *
value_new(cg_device *device, cg_dtype dtype, int64_t size)
{
    cg_value *value = cg_spare_take(&spare_values, sizeof *value);

    if (value == NULL)
        return NULL;
    value->refs = 1;
    value->size = size;
    value->bytes = size * cg_itemsize(dtype);
    value->dtype = dtype;
    value->device = device;
    value->buffer = NULL;
    value->node = NULL;
    value->name = NULL;
    value->stream = value->checker = NULL;
    value->ops = value->skips = value->origin = 0;
    value->outlived = false;
    value->seen = value->climbed = value->kept = 0;
    cg_list_init(&value->readers);
    cg_list_init(&value->link);
    cg_list_init(&value->check);
    cg_lineage_init(&value->lineage);
    return value;
}

static cg_node *
node_new(int ndim)
{
    const int room = ndim > SPARE_NODE_DIMS ? ndim : SPARE_NODE_DIMS;
    const size_t bytes = sizeof(cg_node) + (2 + CG_MAX_ARITY) * (size_t)room * sizeof(int64_t);
    cg_node *node = ndim > SPARE_NODE_DIMS ? malloc(bytes) : cg_spare_take(&spare_nodes, bytes);

    if (node == NULL)
        return NULL;
    node->ndim = ndim;
    node->count = 0;
    node->shape = node->numbers;
    node->dims = node->shape + ndim;
    return node;
}

static void
node_free(cg_node *node)
{
    for (int k = 0; k < node->count; k++) {
        if (node->args[k].value == NULL)
            continue;
        cg_list_remove(&node->args[k].link);
        cg_value_release(node->args[k].value);
    }
    if (node->ndim > SPARE_NODE_DIMS)
        free(node);
    else
        cg_spare_give(&spare_nodes, node);
}

static bool
moves(cg_arg_kind kind)
{
    return kind == CG_ARG_VALUE || kind == CG_ARG_INDEX;
}

static void
add_arg(cg_value *reader, const cg_input *input, const int *axes)
{
    cg_node *node = reader->node;
    cg_arg *arg = &node->args[node->count];

    arg->strides = node->dims + (ptrdiff_t)node->ndim * ++node->count;
    arg->reader = reader;
    arg->kind = input->kind;
    arg->dtype = input->dtype;
    arg->as = input->as;
    arg->value = NULL;
    if (input->kind == CG_ARG_SCALAR) {
        arg->bits = input->bits;
        return;
    }
    arg->offset = input->offset;
    if (input->kind != CG_ARG_INDEX) {
        arg->value = cg_value_retain(input->storage->value);
        cg_list_append(&arg->value->readers, &arg->link);
        reader->ops += arg->value->ops;
    }
    if (!moves(input->kind))
        return;
    arg->linear = true;
    for (int d = 0; d < node->ndim; d++) {
        arg->strides[d] = input->strides[axes[d]];
        arg->linear &= d == 0 || arg->strides[d - 1] == arg->strides[d] * node->shape[d];
    }
    arg->pace = node->ndim > 0 ? arg->strides[node->ndim - 1] : 0;
}

cg_status
cg_value_record(const cg_call *call, const cg_reduction *reduction, int ndim, const int64_t *shape,
                const int *axes, cg_device *device, cg_value **value)
{
    int64_t *strides[CG_MAX_ARITY];
    int moving = 0;
    cg_node *node = node_new(ndim);

    if (node == NULL)
        return cg_fail_host_memory();
    for (int d = 0; d < ndim; d++)
        node->shape[d] = node->dims[d] = shape[axes[d]];
    *value = value_new(device, call->dtype,
                       cg_shape_size(reduction ? reduction->kept : ndim, node->shape));
    if (*value == NULL) {
        node_free(node);
        return cg_fail_host_memory();
    }
    (*value)->node = node;
    (*value)->ops = 1;
    cg_lineage_record(&(*value)->lineage, call, reduction, ndim, shape, axes);
    node->op = call->op;
    node->reduces = reduction != NULL;
    for (int k = 0; k < call->count; k++) {
        add_arg(*value, &call->inputs[k], axes);
        if (moves(call->inputs[k].kind))
            strides[moving++] = node->args[k].strides;
    }
    node->rank = ndim;
    if (reduction != NULL)
        node->reduction = *reduction;
    else if (ndim > 1)
        node->rank = cg_collapse(ndim, node->dims, strides, moving);
    return CG_OK;
}

cg_status
cg_value_wrap(cg_buffer *buffer, cg_value **value)
{
    *value = value_new(buffer->device, CG_UINT8, (int64_t)buffer->bytes);
    if (*value == NULL)
        return cg_fail_host_memory();
    cg_buffer_retain(buffer);
    (*value)->buffer = buffer;
    return CG_OK;
}

void
cg_value_fill(cg_value *value, cg_buffer *buffer)
{
    cg_node *node = value->node;

    leave_stream(value);
    value->buffer = buffer;
    value->node = NULL;
    value->ops = 0;
    if (value->name == NULL)
        orphan(value);
    node_free(node);
}

void
cg_value_release(cg_value *value)
{
    if (value == NULL || --value->refs > 0)
        return;
    cg_lineage_drop(&value->lineage);
    if (value->node != NULL) {
        node_free(value->node);
    } else {
        cg_orphan_forget(value);
        cg_buffer_release(value->buffer);
    }
    cg_spare_give(&spare_values, value);
}

static void
drop_name(cg_value *value)
{
    value->name = NULL;
    leave_stream(value);
    if (value->buffer != NULL && value->refs > 1)
        orphan(value);
    cg_value_release(value);
}

static void
give_name(cg_value *value, cg_storage *storage, cg_stream *stream)
{
    storage->value = value;
    value->name = storage;
    cg_orphan_forget(value);
    if (value->node != NULL) {
        cg_stream_retain(stream);
        value->stream = stream;
        cg_list_append(&stream->pending, &value->link);
    }
}

cg_status
cg_storage_new(cg_value *value, cg_stream *stream, cg_storage **storage)
{
    *storage = cg_spare_take(&spare_storages, sizeof **storage);
    if (*storage == NULL) {
        cg_value_release(value);
        return cg_fail_host_memory();
    }
    **storage = (cg_storage){1, value->bytes, value->device, value, false};
    give_name(value, *storage, stream);
    return CG_OK;
}

cg_status
cg_storage_wrap(cg_buffer *buffer, cg_storage **storage)
{
    cg_value *value;

    *storage = NULL;
    CG_TRY(cg_value_wrap(buffer, &value));
    return cg_storage_new(value, NULL, storage);
}

void
cg_storage_rename(cg_storage *storage, cg_value *value, cg_stream *stream)
{
    cg_value *old = storage->value;

    give_name(value, storage, stream);
    drop_name(old);
}

void
cg_storage_release(cg_storage *storage)
{
    if (storage == NULL || --storage->refs > 0)
        return;
    drop_name(storage->value);
    cg_spare_give(&spare_storages, storage);
}

bool
cg_storage_is_pending(const cg_storage *storage)
{
    return storage->value->node != NULL;
}

bool
cg_storage_is_exposed(const cg_storage *storage)
{
    return storage->value->buffer != NULL && storage->value->buffer->exposed;
}

int
cg_array_alignment(const cg_array *array)
{
    const cg_buffer *buffer = array->storage->value->buffer;
    const int64_t bits = 16 | ((buffer ? (intptr_t)buffer->data : 0) + array->layout.offset);

    return (int)(bits & -bits);
}
