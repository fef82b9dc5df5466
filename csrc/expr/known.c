#include "expr/known.h"

#include <string.h>

enum { DEEPEST = 4 };

static bool find(const cg_value *value, int64_t offset, cg_dtype dtype, int depth, cg_bits *bits);

static uint64_t
as_word(cg_dtype dtype, const cg_bits *bits)
{
    const cg_scalar scalar = cg_scalar_unpack(dtype, bits);

    return scalar.held == 'u' ? scalar.u : (uint64_t)scalar.i;
}

/* As the node's operation takes it. A narrow integer lies in the low bytes of its word. */
static bool
find_operand(cg_node *node, int k, int64_t position, int depth, cg_bits *bits)
{
    const cg_arg *arg = &node->args[k];
    int64_t offset = arg->offset;

    for (int d = node->rank - 1; d >= 0; position /= node->numbers[node->ndim + d--])
        offset += position % node->numbers[node->ndim + d] * cg_node_strides(node, k)[d];
    if (arg->kind == CG_ARG_SCALAR)
        *bits = arg->bits;
    else if (arg->kind == CG_ARG_INDEX && cg_is_integer(arg->dtype))
        *bits = (cg_bits){{(uint64_t)offset}};
    else if (arg->kind != CG_ARG_VALUE || !find(arg->value, offset, arg->dtype, depth + 1, bits))
        return false;
    if (!cg_is_integer(arg->dtype) || !cg_is_integer(arg->as))
        return arg->as == arg->dtype;
    *bits = (cg_bits){{as_word(arg->dtype, bits)}};
    return true;
}

/* Floats are only copied: the device's arithmetic is the one that counts. */
static bool
compute(cg_node *node, cg_dtype dtype, int64_t position, int depth, cg_bits *bits)
{
    const cg_op op = node->op;
    cg_bits other;

    if (op == CG_OP_COPY)
        return find_operand(node, 0, position, depth, bits);
    if (!cg_is_integer(dtype) ||
        (op != CG_OP_ADD && op != CG_OP_SUBTRACT && op != CG_OP_MULTIPLY && op != CG_OP_NEGATIVE) ||
        !find_operand(node, 0, position, depth, bits) ||
        !find_operand(node, node->count - 1, position, depth, &other))
        return false;

    const uint64_t a = bits->words[0], b = other.words[0];
    bits->words[0] = op == CG_OP_ADD        ? a + b
                     : op == CG_OP_SUBTRACT ? a - b
                     : op == CG_OP_MULTIPLY ? a * b
                                            : -a;
    return true;
}

static bool
find(const cg_value *value, int64_t offset, cg_dtype dtype, int depth, cg_bits *bits)
{
    const int itemsize = cg_itemsize(dtype);
    cg_bits found = {{0}};

    if (value->node == NULL && value->buffer->host_copy != NULL)
        memcpy(&found, value->buffer->host_copy + offset, (size_t)itemsize);
    else if (value->node == NULL || value->node->kind != CG_NODE_MAP || value->dtype != dtype ||
             offset % itemsize != 0 || depth == DEEPEST ||
             !compute(value->node, dtype, offset / itemsize, depth, &found))
        return false;
    *bits = (cg_bits){{0}};
    memcpy(bits, &found, (size_t)itemsize);
    if (dtype == CG_BOOL)
        bits->words[0] = bits->words[0] != 0;
    return true;
}

bool
cg_element_is_known(const cg_value *value, int64_t offset, cg_dtype dtype, cg_bits *bits)
{
    return !cg_lineage_is_doubted(&value->lineage) && find(value, offset, dtype, 0, bits);
}

bool
cg_elements_are_known(const cg_value *value, int64_t offset, cg_dtype dtype, size_t bytes,
                      void *host)
{
    cg_bits bits;

    if (value->node == NULL && value->buffer->host_copy != NULL &&
        !cg_lineage_is_doubted(&value->lineage))
        memcpy(host, value->buffer->host_copy + offset, bytes);
    else if (bytes == (size_t)cg_itemsize(dtype) &&
             cg_element_is_known(value, offset, dtype, &bits))
        memcpy(host, &bits, bytes);
    else
        return false;
    return true;
}
