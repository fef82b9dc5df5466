#include "expr/value.h"

#include <string.h>

#include "array/space.h"
#include "base/slabs.h"

#define NODE_BYTES(ndim) \
    (sizeof(cg_node) + (2 + CG_MAX_ARITY) * (size_t)(ndim) * sizeof(int64_t) + sizeof(cg_detail))

static cg_slabs values = CG_SLABS(values, sizeof(cg_value));
static cg_slabs nodes = CG_SLABS(nodes, NODE_BYTES(CG_USUAL_DIMS));
static cg_slabs storages = CG_SLABS(storages, sizeof(cg_storage));

static uint64_t last_serial;

int64_t cg_orphan_bytes;

uint64_t
cg_stamp(void)
{
    static uint64_t last;

    return ++last;
}

static void
set_orphan(cg_value *value, bool orphan)
{
    cg_orphan_bytes += (orphan - value->orphan) * value->bytes;
    value->orphan = orphan;
}

static inline void
leave_stream(cg_value *value)
{
    cg_stream *stream = value->stream;

    if (stream == NULL)
        return;
    value->stream = NULL;
    cg_list_remove(&value->link);
    cg_stream_release(stream);
}

static inline cg_value *
value_new(cg_device *device, cg_dtype dtype, int64_t bytes)
{
    cg_value *value = cg_slab_take(&values);

    if (value == NULL)
        return NULL;
    value->refs = 1;
    value->bytes = bytes;
    value->dtype = dtype;
    value->device = device;
    value->buffer = NULL;
    value->node = NULL;
    value->name = NULL;
    value->stream = value->checker = NULL;
    value->serial = ++last_serial;
    value->orphan = value->is_untouched = value->was_variable = value->exposed = false;
    value->likeness = 0;
    value->history = value->revision = 0;
    value->seen = 0;
    value->origin = 0;
    cg_list_init(&value->readers);
    cg_lineage_init(&value->lineage);
    return value;
}

static inline cg_node *
node_new(int ndim)
{
    cg_node *node =
        ndim > CG_USUAL_DIMS ? cg_slab_take_apart(NODE_BYTES(ndim)) : cg_slab_take(&nodes);

    if (node != NULL)
        node->ndim = node->rank = ndim;
    return node;
}

static inline void
node_free(cg_node *node)
{
    cg_slab_give(&nodes, node);
}

/* Puts the operands that nothing else holds on the stack `dead`, and gives its new top. */
static inline cg_value *
drop_args(cg_node *node, cg_value *dead)
{
    for (cg_arg *arg = node->args, *end = arg + node->count; arg < end; arg++) {
        cg_value *operand = arg->value;

        if (operand == NULL)
            continue;
        if (--operand->refs > 0) {
            cg_list_remove(&arg->link);
        } else {
            operand->next_dead = dead;
            dead = operand;
        }
    }
    return dead;
}

static void
bury(cg_value *dead)
{
    while (dead != NULL) {
        cg_value *value = dead;

        dead = value->next_dead;
        cg_lineage_drop(&value->lineage);
        if (value->node != NULL) {
            dead = drop_args(value->node, dead);
            node_free(value->node);
        } else {
            set_orphan(value, false);
            cg_buffer_release(value->buffer);
        }
        cg_slab_give(&values, value);
    }
}

static inline bool
is_copy(const cg_node *node)
{
    return node != NULL && node->op == CG_OP_COPY && node->kind == CG_NODE_MAP;
}

cg_value *
cg_value_original(cg_value *value)
{
    cg_node *node = value->node;

    if (!is_copy(node))
        return value;

    const cg_arg *arg = &node->args[0];
    const bool same =
        arg->kind == CG_ARG_VALUE && arg->dtype == value->dtype && arg->as == value->dtype &&
        value->dtype != CG_BOOL && arg->offset == 0 && arg->value->bytes == value->bytes &&
        arg->linear &&
        (node->rank == 0 || cg_node_strides(node, 0)[node->rank - 1] == cg_itemsize(value->dtype));
    return same && !cg_value_is_exposed(arg->value) ? arg->value : value;
}

static inline void
attach(cg_arg *arg, cg_value *value)
{
    value->is_untouched = false;
    arg->value = cg_value_retain(value);
    cg_list_append(&value->readers, &arg->link);
}

/* With `apart`, a copy is not looked through. */
static inline void
read_value(cg_arg *arg, cg_value *value, bool apart)
{
    attach(arg, apart || !is_copy(value->node) ? value : cg_value_original(value));
    if (cg_lineage_is_doubted(&value->lineage))
        cg_lineage_inherit(&arg->reader->lineage, &value->lineage);
}

static inline void
add_arg(cg_value *reader, cg_arg *arg, const cg_input *input, bool linear)
{
    arg->reader = reader;
    arg->kind = (uint8_t)input->kind;
    arg->dtype = (uint8_t)input->dtype;
    arg->as = (uint8_t)input->as;
    arg->linear = linear;
    arg->value = NULL;
    if (input->kind == CG_ARG_SCALAR) {
        arg->offset = 0;
        arg->bits.words[0] = input->bits.words[0];
        arg->bits.words[1] = input->dtype == CG_COMPLEX128 ? input->bits.words[1] : 0;
        return;
    }
    arg->offset = input->offset;
    /* A scatter's copies are there to keep its operands apart from its target. */
    if (input->kind != CG_ARG_INDEX)
        read_value(arg, input->storage->value,
                   reader->node->kind == CG_NODE_SCATTER && input->kind != CG_ARG_SOURCE);
}

/* Gives whether they are linear. */
static inline bool
take_strides(const cg_node *node, const cg_input *input, const int *axes, int64_t *strides)
{
    const bool moves = input->kind == CG_ARG_VALUE || input->kind == CG_ARG_INDEX;
    const int ndim = node->ndim;
    bool linear = true;

    for (int d = 0; d < ndim; d++)
        strides[d] = moves ? input->strides[axes[d]] : 0;
    for (int d = 1; d < ndim; d++)
        linear &= strides[d - 1] == strides[d] * node->numbers[d];
    return linear;
}

static int64_t
count_bytes(const cg_call *call, const cg_form *form, const cg_node *node)
{
    if (form->kind == CG_NODE_UPDATE || form->kind == CG_NODE_SCATTER)
        return call->inputs[form->kind == CG_NODE_UPDATE ? CG_OLD : CG_TARGET].storage->bytes;

    const cg_reduction *how = form->detail != NULL ? &form->detail->reduction : NULL;
    const int64_t count =
        cg_shape_size(form->kind == CG_NODE_REDUCE ? how->kept : form->ndim, node->numbers);
    return cg_itemsize(call->dtype) *
           (form->kind == CG_NODE_SCAN ? count / how->length * cg_scanned_length(how) : count);
}

cg_status
cg_value_record(const cg_call *call, const cg_form *form, cg_device *device, cg_value **value)
{
    const bool reduces = form->kind == CG_NODE_REDUCE || form->kind == CG_NODE_SCAN;
    const int ndim = form->ndim;
    int64_t *strides[CG_MAX_ARITY];
    cg_node *node = node_new(ndim);

    if (node == NULL)
        return cg_fail_host_memory();
    for (int d = 0; d < ndim; d++)
        node->numbers[d] = node->numbers[ndim + d] = form->shape[form->axes[d]];
    last_serial += form->kind == CG_NODE_UPDATE; /* For a blank that may come to lie below it. */
    if ((*value = value_new(device, call->dtype, count_bytes(call, form, node))) == NULL) {
        node_free(node);
        return cg_fail_host_memory();
    }
    (*value)->node = node;
    node->kind = form->kind;
    node->op = call->op;
    node->count = call->count;
    node->fill = form->fill;
    node->written = 0;
    for (int k = 0; k < call->count; k++) {
        strides[k] = cg_node_strides(node, k);
        add_arg(*value, &node->args[k], &call->inputs[k],
                take_strides(node, &call->inputs[k], form->axes, strides[k]));
    }
    if (form->detail != NULL)
        memcpy(cg_node_strides(node, node->count), form->detail,
               (size_t)cg_detail_words(form->kind) * sizeof(int64_t));
    if (!reduces && ndim > 1)
        node->rank = cg_collapse(ndim, node->numbers + ndim, strides, call->count);
    if ((reduces || form->kind == CG_NODE_MAP) &&
        (call->check != NULL || cg_is_integer(call->dtype)))
        cg_lineage_record(&(*value)->lineage, call, reduces ? &form->detail->reduction : NULL, ndim,
                          form->shape, form->axes);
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
    leave_stream(value);

    cg_value *dead = drop_args(value->node, NULL);
    node_free(value->node);
    value->buffer = buffer;
    value->node = NULL;
    set_orphan(value, value->name == NULL);
    bury(dead);
}

void
cg_value_become_copy(cg_value *value, cg_value *source, int64_t offset)
{
    const int itemsize = cg_itemsize(value->dtype);
    cg_node *node = value->node;

    cg_value_retain(source);

    cg_value *dead = drop_args(node, NULL);
    node->kind = CG_NODE_MAP;
    node->op = CG_OP_COPY;
    node->count = 1;
    node->ndim = node->rank = value->bytes > itemsize;
    node->numbers[0] = node->numbers[1] = value->bytes / itemsize;
    node->numbers[2] = itemsize;
    node->args[0] = (cg_arg){.reader = value,
                             .dtype = (uint8_t)value->dtype,
                             .as = (uint8_t)value->dtype,
                             .linear = true,
                             .offset = offset};
    attach(&node->args[0], source);
    source->refs--;
    bury(dead);
}

void
cg_arg_redirect(cg_arg *arg, cg_value *value)
{
    cg_value *former = arg->value;

    cg_list_remove(&arg->link);
    attach(arg, value);
    cg_value_release(former);
}

void
cg_value_merge(cg_value *value, cg_value *twin)
{
    while (!cg_list_empty(&twin->readers))
        cg_arg_redirect(CG_LIST_ITEM(twin->readers.next, cg_arg, link), value);
    cg_value_become_copy(twin, value, 0);
}

void
cg_value_release(cg_value *value)
{
    if (value == NULL || --value->refs > 0)
        return;
    value->next_dead = NULL;
    bury(value);
}

static inline void
drop_name(cg_value *value)
{
    /* An old one has left the cache, and is about to go. */
    for (int k = 0; value->refs == 1 && value->node != NULL && k < CG_MAX_ARITY; k++)
        __builtin_prefetch((char *)value->node + (ptrdiff_t)k * sizeof(cg_arg));
    value->name = NULL;
    leave_stream(value);
    if (value->buffer != NULL)
        set_orphan(value, true);
    else if (!cg_list_empty(&value->readers))
        value->was_variable =
            CG_LIST_ITEM(value->readers.next, cg_arg, link)->reader->serial != last_serial;
    cg_value_release(value);
}

static inline void
give_name(cg_value *value, cg_storage *storage, cg_stream *stream)
{
    storage->value = value;
    value->name = storage;
    if (value->node == NULL) {
        set_orphan(value, false);
    } else {
        cg_stream_retain(stream);
        value->stream = stream;
        cg_list_append(&stream->pending, &value->link);
    }
}

static inline cg_storage *
storage_new(cg_value *value, cg_stream *stream)
{
    cg_storage *storage = cg_slab_take(&storages);

    if (storage == NULL) {
        cg_value_release(value);
        return NULL;
    }
    *storage = (cg_storage){.refs = 1, .bytes = value->bytes, .device = value->device};
    if (value->node != NULL && value->node->ndim > 1 && value->node->kind != CG_NODE_REDUCE)
        storage->leading = value->node->numbers[0];
    give_name(value, storage, stream);
    return storage;
}

cg_status
cg_storage_new(cg_value *value, cg_stream *stream, cg_storage **storage)
{
    return (*storage = storage_new(value, stream)) != NULL ? CG_OK : cg_fail_host_memory();
}

void
cg_pattern_of(const cg_value *pending, cg_pattern *pattern)
{
    const cg_node *node = pending->node;

    *pattern = (cg_pattern){.bytes = pending->bytes,
                            .dtype = pending->dtype,
                            .op = node->op,
                            .count = node->count,
                            .ndim = node->ndim,
                            .rank = node->rank};
    for (int k = 0; k < node->count; k++)
        pattern->args[k] = node->args[k].usage;
    memcpy(pattern->numbers, node->numbers, (size_t)cg_node_words(node) * sizeof(int64_t));
}

cg_storage *
cg_storage_from_pattern(const cg_pattern *pattern, const cg_given *givens, cg_stream *stream)
{
    cg_node *node = node_new(CG_USUAL_DIMS);
    cg_value *value = node ? value_new(stream->device, pattern->dtype, pattern->bytes) : NULL;

    if (value == NULL) {
        if (node != NULL)
            node_free(node);
        return NULL;
    }
    value->node = node;
    node->kind = CG_NODE_MAP;
    node->op = pattern->op;
    node->count = pattern->count;
    node->ndim = pattern->ndim;
    node->rank = pattern->rank;
    memcpy(node->numbers, pattern->numbers, sizeof pattern->numbers);
    for (int k = 0, count = pattern->count; k < count; k++) {
        cg_arg *arg = &node->args[k];

        arg->reader = value;
        arg->usage = pattern->args[k];
        if (givens[k].storage != NULL) {
            arg->offset = givens[k].offset;
            read_value(arg, givens[k].storage->value, false);
        } else {
            arg->value = NULL;
            arg->offset = 0;
            arg->bits = givens[k].bits;
        }
    }
    return storage_new(value, stream);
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
cg_storage_exchange(cg_storage *a, cg_storage *b)
{
    const cg_storage first = *a, second = *b;

    *a = second;
    *b = first;
    a->guarded = first.guarded;
    a->refs = first.refs;
    b->refs = second.refs;
    a->value->name = a;
    b->value->name = b;
}

void
cg_storage_release(cg_storage *storage)
{
    if (storage == NULL || --storage->refs > 0)
        return;
    drop_name(storage->value);
    cg_slab_give(&storages, storage);
}

bool
cg_storage_is_pending(const cg_storage *storage)
{
    return storage->value->node != NULL;
}

bool
cg_storage_is_exposed(const cg_storage *storage)
{
    return cg_value_is_exposed(storage->value);
}

int
cg_array_alignment(const cg_array *array)
{
    const cg_buffer *buffer = array->storage->value->buffer;
    const int64_t bits = 16 | ((buffer ? (intptr_t)buffer->data : 0) + array->layout.offset);

    return (int)(bits & -bits);
}
