/* A loop makes the same elementwise calls in every turn. What follows from the dtypes, shapes and
 * strides of their operands is worked out once, and kept here. Callers hold the GIL, and nothing
 * here releases it. */
#ifndef CG_OPS_CALL_CACHE_H
#define CG_OPS_CALL_CACHE_H

#include "array/tag.h"
#include "base/hash.h"
#include "exec/record.h"
#include "ops/inputs.h"

/* With a constant arity, no loop is left in these. */
#define CG_UNROLLED static inline __attribute__((always_inline))
#define CG_EACH_OPERAND(k, arity) _Pragma("GCC unroll 3") for (int k = 0; k < (arity); k++)

enum { CG_KNOWN_CALLS = 4096, CG_CALL_PLACES = 2 * CG_KNOWN_CALLS };

/* A call with the default options. Start from {op}, and add each operand. */
typedef struct cg_call_key {
    cg_op op;
    bool is_unusual; /* Then it is never kept. */
    /* The operation of a power depends on a scalar exponent, so the third is its value. */
    cg_tag tags[CG_MAX_ARITY];
} cg_call_key;

typedef struct cg_known_call {
    cg_call_key key;
    cg_loop loop;
    bool gives_integers;
    cg_tag tag; /* Of the result, as the next three are. */
    int ndim;
    int64_t shape[CG_USUAL_DIMS], strides[CG_USUAL_DIMS];
    cg_pattern pattern;
} cg_known_call;

extern const cg_known_call *cg_call_places[CG_CALL_PLACES];

static inline void
cg_key_add_array(cg_call_key *key, int k, cg_tag tag)
{
    key->tags[k] = tag;
    key->is_unusual |= tag == CG_NO_TAG;
}

static inline void
cg_key_add_scalar(cg_call_key *key, int k, const cg_scalar *scalar)
{
    key->tags[k] = cg_scalar_tag(scalar);
    if (k == 1 && key->op == CG_OP_POWER) {
        key->tags[2] = scalar->u;
        key->is_unusual |= scalar->held == 'c';
    }
}

/* The place that has the call, or else the free one that is to. */
CG_UNROLLED const cg_known_call **
cg_place_of_call(const cg_call_key *key)
{
    const cg_tag *tags = key->tags;
    const uint64_t sum = (tags[0] << 9) + (tags[1] << 22) + (tags[2] ^ tags[2] >> 32);

    for (size_t place = cg_hash_word(sum, key->op) >> 51;; place++) {
        const cg_known_call **it = &cg_call_places[place % CG_CALL_PLACES];

        if (*it == NULL || ((*it)->key.op == key->op && (*it)->key.tags[0] == tags[0] &&
                            (*it)->key.tags[1] == tags[1] && (*it)->key.tags[2] == tags[2]))
            return it;
    }
}

/* NULL if it is not known. Otherwise good until the GIL is released or a call is remembered. */
CG_UNROLLED const cg_known_call *
cg_find_call(const cg_call_key *key)
{
    return key->is_unusual ? NULL : *cg_place_of_call(key);
}

static inline void
cg_known_layout(const cg_known_call *known, cg_layout *layout)
{
    layout->dtype = known->pattern.dtype;
    layout->ndim = known->ndim;
    layout->offset = 0;
    memcpy(layout->shape, known->shape, sizeof known->shape);
    memcpy(layout->strides, known->strides, sizeof known->strides);
}

/* Records it again, and gives the result's storage. Gives NULL if more than that is due, or if a
 * scalar makes it another operation or an error. */
CG_UNROLLED cg_storage *
cg_repeat_call(const cg_known_call *known, int arity, const cg_operand *operands)
{
    const cg_pattern *pattern = &known->pattern;
    cg_given givens[CG_MAX_ARITY];

    /* What is known of integers is worked out from their operands' strides. */
    if (known->gives_integers)
        return NULL;
    CG_EACH_OPERAND(k, arity)
    {
        const cg_array *array = operands[k].array;
        const cg_scalar *scalar = &operands[k].scalar;

        givens[k].storage = array != NULL ? array->storage : NULL;
        if (array != NULL)
            givens[k].offset = array->layout.offset;
        else if (scalar->held == 'f' && known->loop.in[k] == CG_FLOAT64)
            givens[k].bits = (cg_bits){{scalar->u}};
        else if (cg_scalar_pack(scalar, known->loop.in[k], &givens[k].bits) != CG_OK)
            return NULL;
    }
    if (arity == 2 && pattern->op == CG_OP_DIVIDE_BY)
        givens[2] = (cg_given){.bits = cg_inverse_of(&givens[1].bits, pattern->dtype)};
    return cg_fuse_repeat(pattern, givens);
}

/* Notes a call whose `result` has just been recorded from every operand that is an array. */
void cg_remember_call(const cg_call_key *key, const cg_loop *loop, const cg_array *result);

/* cg_apply, for a call that has been looked up and not repeated. `known` may be NULL. This one may
 * release the GIL. */
cg_status cg_apply_looked_up(const cg_call_key *key, const cg_known_call *known,
                             const cg_operand *operands, cg_array *result);

#endif
