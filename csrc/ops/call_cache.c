#include "ops/call_cache.h"

#include "base/hash.h"
#include "exec/record.h"
#include "ops/inputs.h"

/* Each arity gets its own copy of these, with no loop left in it. */
#define UNROLLED static inline __attribute__((always_inline))
#define EACH_OPERAND(k) _Pragma("GCC unroll 3") for (int k = 0; k < arity; k++)

enum { ENTRIES = 4096 };

typedef uint64_t pair __attribute__((vector_size(16)));

/* The lengths and strides of an operand of usual rank, with zeros for the axes that it lacks. */
typedef struct axes {
    pair shape[2], strides[2];
} axes;

typedef struct key {
    uint64_t kinds; /* The operation, and each operand's dtype and rank or weakness. Never 0. */
    axes operands[CG_MAX_ARITY];
} key;

static struct entry {
    key key;
    cg_loop loop;
    int ndim; /* Of the result, as the next two are. */
    int64_t shape[CG_USUAL_DIMS], strides[CG_USUAL_DIMS];
    cg_pattern pattern;
    cg_bits exponent; /* Of a power by a scalar, whose operation depends on it. */
} entries[ENTRIES];

UNROLLED pair
masked(const int64_t *numbers, const int64_t *mask)
{
    pair all, used;

    memcpy(&all, numbers, sizeof all);
    memcpy(&used, mask, sizeof used);
    return all & used;
}

UNROLLED axes
axes_of(const cg_layout *layout)
{
    static const int64_t masks[2 * CG_USUAL_DIMS] = {-1, -1, -1, -1};
    const int64_t *used = masks + CG_USUAL_DIMS - layout->ndim;

    return (axes){{masked(layout->shape, used), masked(layout->shape + 2, used + 2)},
                  {masked(layout->strides, used), masked(layout->strides + 2, used + 2)}};
}

/* Fills in the key. Gives NULL if an operand has an unusual rank. */
UNROLLED struct entry *
entry_for(cg_op op, int arity, const cg_operand *operands, key *key)
{
    uint64_t kinds = op + 1;
    pair sum = {0, 0};

    EACH_OPERAND(k)
    {
        const cg_operand *it = &operands[k];

        if (it->array == NULL) {
            key->operands[k] = (axes){0};
            kinds = kinds << 16 | it->scalar.type.dtype << 8 | it->scalar.type.weak << 7 | 1 << 6;
            continue;
        }
        const cg_layout *layout = &it->array->layout;
        if (layout->ndim > CG_USUAL_DIMS)
            return NULL;
        const axes a = key->operands[k] = axes_of(layout);
        kinds = kinds << 16 | layout->dtype << 8 | layout->ndim;
        sum += (sum << 5) + a.shape[0] + (a.shape[1] << 11) + (a.strides[0] << 17) +
               (a.strides[1] << 29);
    }
    /* Operations of different arities must not meet. */
    key->kinds = kinds << 16 * (CG_MAX_ARITY - arity);
    return &entries[cg_hash_word((sum[0] * 8191 + sum[1]) * 65521, kinds) >> 40 & (ENTRIES - 1)];
}

UNROLLED bool
are_equal(const key *first, const key *second, int arity)
{
    pair differs = {0, 0};

    EACH_OPERAND(k)
    {
        const axes *a = &first->operands[k], *b = &second->operands[k];

        differs |= (a->shape[0] ^ b->shape[0]) | (a->shape[1] ^ b->shape[1]);
        differs |= (a->strides[0] ^ b->strides[0]) | (a->strides[1] ^ b->strides[1]);
    }
    return first->kinds == second->kinds && (differs[0] | differs[1]) == 0;
}

/* Gives NULL if a scalar makes it another operation, or an error. */
UNROLLED cg_storage *
record(const struct entry *known, cg_op op, int arity, const cg_operand *operands)
{
    const cg_pattern *pattern = &known->pattern;
    cg_given givens[CG_MAX_ARITY];

    EACH_OPERAND(k)
    {
        const cg_array *array = operands[k].array;

        givens[k].storage = array != NULL ? array->storage : NULL;
        if (array != NULL)
            givens[k].offset = array->layout.offset;
        else if (cg_scalar_pack(&operands[k].scalar, known->loop.in[k], &givens[k].bits) != CG_OK)
            return NULL;
    }
    if (arity == 2 && operands[1].array == NULL) {
        if (op == CG_OP_POWER && memcmp(&givens[1].bits, &known->exponent, sizeof(cg_bits)) != 0)
            return NULL;
        if (pattern->op == CG_OP_DIVIDE_BY)
            givens[2] = (cg_given){.bits = cg_inverse_of(&givens[1].bits, pattern->dtype)};
    }
    return cg_fuse_repeat(pattern, givens);
}

UNROLLED const cg_loop *
repeat(cg_op op, int arity, const cg_operand *operands, cg_array *result)
{
    cg_layout *layout = &result->layout;
    key key;
    const struct entry *known = entry_for(op, arity, operands, &key);

    result->storage = NULL;
    if (known == NULL || !are_equal(&known->key, &key, arity))
        return NULL;
    layout->dtype = known->pattern.dtype;
    layout->ndim = known->ndim;
    layout->offset = 0;
    memcpy(layout->shape, known->shape, sizeof known->shape);
    memcpy(layout->strides, known->strides, sizeof known->strides);
    /* What is known of integers is worked out from their operands' strides. */
    if (!cg_is_integer(layout->dtype))
        result->storage = record(known, op, arity, operands);
    return &known->loop;
}

const cg_loop *
cg_repeat_call(cg_op op, const cg_operand *operands, cg_array *result)
{
    const int arity = cg_ops[op].arity;

    return arity == 2   ? repeat(op, 2, operands, result)
           : arity == 1 ? repeat(op, 1, operands, result)
                        : repeat(op, CG_MAX_ARITY, operands, result);
}

void
cg_remember_call(cg_op op, const cg_operand *operands, const cg_loop *loop, const cg_array *result)
{
    const cg_layout *layout = &result->layout;
    key key;
    struct entry *it = entry_for(op, cg_ops[op].arity, operands, &key);

    if (it == NULL)
        return;
    it->key = key;
    it->loop = *loop;
    it->ndim = layout->ndim;
    memcpy(it->shape, layout->shape, sizeof it->shape);
    memcpy(it->strides, layout->strides, sizeof it->strides);
    cg_pattern_of(result->storage->value, &it->pattern);
    if (op == CG_OP_POWER && operands[1].array == NULL)
        cg_scalar_pack(&operands[1].scalar, loop->in[1], &it->exponent);
}
