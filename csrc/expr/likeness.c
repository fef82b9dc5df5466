#include "expr/likeness.h"

#include <string.h>

enum { MOST_WORDS = 256, REMEMBERED = 4 };

/* A formula written out, down to the values that are stored or have a name. */
typedef struct spelling {
    int count;
    int64_t words[MOST_WORDS];
} spelling;

static bool
put(spelling *s, const int64_t *words, int count)
{
    if (s->count + count > MOST_WORDS)
        return false;
    memcpy(s->words + s->count, words, (size_t)count * sizeof *words);
    s->count += count;
    return true;
}

static bool
spell(spelling *s, const cg_value *value)
{
    const cg_node *node = value->node;

    if (!put(s, (int64_t[]){-1, node->op, value->dtype, node->count, node->ndim, node->rank}, 6) ||
        !put(s, node->numbers, cg_node_words(node)))
        return false;
    for (const cg_arg *arg = node->args; arg < node->args + node->count; arg++) {
        const cg_value *operand = arg->value;

        if (!put(s, (int64_t[]){arg->kind, arg->dtype, arg->as, arg->offset}, 4) ||
            (arg->kind == CG_ARG_SCALAR && !put(s, (const int64_t *)arg->bits.words, 2)))
            return false;
        if (operand == NULL)
            continue;
        if (operand->name == NULL && operand->node != NULL && operand->node->kind == CG_NODE_MAP
                ? !spell(s, operand)
                : !put(s, (int64_t[]){(int64_t)operand->serial, operand->revision}, 2))
            return false;
    }
    return true;
}

uint64_t
cg_likeness_of(cg_value *value)
{
    static struct {
        spelling spelling;
        uint64_t likeness;
    } recent[REMEMBERED];
    static unsigned next;
    spelling s;

    if (value->likeness != 0)
        return value->likeness;
    value->likeness = cg_stamp();
    /* Devices may round a formula differently. */
    s.words[0] = cg_device_index(value->device);
    s.count = 1;
    if (value->node == NULL || value->node->kind != CG_NODE_MAP || !spell(&s, value))
        return value->likeness;
    for (int i = 0; i < REMEMBERED; i++)
        if (recent[i].spelling.count == s.count &&
            memcmp(recent[i].spelling.words, s.words, (size_t)s.count * sizeof *s.words) == 0)
            return value->likeness = recent[i].likeness;
    recent[next % REMEMBERED].spelling = s;
    return recent[next++ % REMEMBERED].likeness = value->likeness;
}
