/* What the host knows of a value's elements without reading them. It spares checks and gathers:
 * no kernel relies on it to stay within its memory. Callers hold the GIL. */
#ifndef CG_EXPR_FACTS_H
#define CG_EXPR_FACTS_H

#include "expr/array.h"
#include "expr/reduction.h"

struct cg_call;
struct cg_input;

typedef struct cg_facts {
    /* Equal for values that are computed alike from the same data. 0 until somebody asks. */
    uint64_t identity;
    cg_dtype dtype; /* As elements of this, all lie from `low` to `high`; or CG_NO_DTYPE. */
    int64_t low, high;
    bool are_distinct; /* As those elements, no two are equal. */
    int32_t step; /* Unless 0, they are int64, and go in such steps from one end to the other. */
} cg_facts;

#define CG_NO_FACTS ((cg_facts){.dtype = CG_NO_DTYPE})

/* The positions of a call: those of the `ndim` axes of `shape` that `axes` lists, or with NULL of
 * the first `ndim`. */
typedef struct cg_positions {
    int ndim;
    const int64_t *shape;
    const int *axes;
} cg_positions;

/* Of the result of a call that gives integers. `reduction` is NULL for an elementwise call. */
cg_facts cg_facts_of_call(const struct cg_call *call, const cg_reduction *reduction,
                          cg_positions at);

/* Of a value after some of its elements, which have `dtype`, were replaced by those of `written`;
 * `before` is NULL if all were. */
cg_facts cg_facts_after_write(const cg_facts *before, const cg_facts *written, cg_dtype dtype);

/* Whether every element that `input` gives is known to lie from `low` to `high`. */
bool cg_input_lies_within(const struct cg_input *input, cg_positions at, int64_t low, int64_t high);

/* A hash of `seed` and of the elements that `input` gives, by their identity. Never 0. */
uint64_t cg_input_identity(const struct cg_input *input, cg_positions at, uint64_t seed);

/* For a new array that is all of its storage: notes that its integers lie from `low` to `high`. */
void cg_array_note_range(const cg_array *array, int64_t low, int64_t high);

/* The same for one whose integers lie from 0 to `high`, and all differ. */
void cg_array_note_positions(const cg_array *array, int64_t high);

/* Whether it is a vector of indices that are known to differ, and none of which is negative. */
bool cg_array_has_distinct_indices(const cg_array *array);

/* If its integers are known to go in equal steps through its storage, and to lie from 0 to
 * `length` - 1: gives that step, and sets *first to its first element. Otherwise 0. */
int64_t cg_array_step(const cg_array *array, int64_t length, int64_t *first);

/* Like cg_array_note_range, for one whose elements were all picked from `from`. */
void cg_array_note_subset(const cg_array *array, const cg_array *from);

/* Likewise, for one that was filled from `host`, unless it is too large to be worth a look. */
void cg_array_note_contents(const cg_array *array, const void *host);

#endif
