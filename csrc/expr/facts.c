/* Interval arithmetic on integers, and hashes of how they were computed. */
#include "expr/facts.h"

#include "base/integers.h"
#include "expr/value.h"
#include "kernels/errors/index_check.h"

enum { MOST_INSPECTED = 2048 }; /* Elements that take a fraction of the time of their upload. */

typedef __int128 wide;

typedef struct interval {
    wide low, high;
} interval;

static const interval anything = {-((wide)1 << 64), (wide)1 << 64};

static wide
least(wide a, wide b)
{
    return a < b ? a : b;
}

static wide
most(wide a, wide b)
{
    return a > b ? a : b;
}

static interval
all_of(cg_dtype dtype)
{
    const wide count = (wide)1 << (cg_is_integer(dtype) ? 8 * cg_itemsize(dtype) : 1);

    if (cg_is_inexact(dtype))
        return anything;
    return cg_dtypes[dtype].kind == 'i' ? (interval){-count / 2, count / 2 - 1}
                                        : (interval){0, count - 1};
}

/* What does not fit wraps around, to anywhere. */
static interval
cast(interval x, cg_dtype dtype)
{
    const interval all = all_of(dtype);

    return x.low >= all.low && x.high <= all.high && !cg_is_inexact(dtype) ? x : all;
}

static int
axis_at(cg_positions at, int d)
{
    return at.axes ? at.axes[d] : d;
}

static interval
of_elements(const cg_input *input, cg_positions at)
{
    const cg_facts *facts = &input->storage->value->lineage.facts;
    int64_t bits = input->offset;

    if (facts->dtype != input->dtype || cg_storage_is_exposed(input->storage))
        return all_of(input->dtype);
    for (int d = 0; d < at.ndim && input->kind == CG_ARG_VALUE; d++)
        bits |= input->strides[axis_at(at, d)];
    return bits & (cg_itemsize(input->dtype) - 1) ? all_of(input->dtype)
                                                  : (interval){facts->low, facts->high};
}

static interval
of_input(const cg_input *input, cg_positions at)
{
    if (cg_is_inexact(input->dtype))
        return all_of(input->as);
    if (input->kind == CG_ARG_SCALAR) {
        const cg_scalar scalar = cg_scalar_unpack(input->dtype, &input->bits);
        const wide number = scalar.held == 'u' ? (wide)scalar.u : scalar.i;

        return cast((interval){number, number}, input->as);
    }
    if (input->kind != CG_ARG_INDEX)
        return cast(of_elements(input, at), input->as);

    interval x = {input->offset, input->offset};
    for (int d = 0; d < at.ndim; d++) {
        const wide reach = (wide)input->strides[axis_at(at, d)] * (at.shape[axis_at(at, d)] - 1);

        *(reach < 0 ? &x.low : &x.high) += reach;
    }
    return cast(cast(x, input->dtype), input->as);
}

static interval
product(interval a, interval b)
{
    if (a.high > INT64_MAX || b.high > INT64_MAX)
        return anything;

    const wide corners[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    return (interval){least(least(corners[0], corners[1]), least(corners[2], corners[3])),
                      most(most(corners[0], corners[1]), most(corners[2], corners[3]))};
}

static interval
of_operation(cg_op op, interval a, interval b, interval c)
{
    switch (op) {
    case CG_OP_COPY:
    case CG_OP_CHECK:
        return a;
    case CG_OP_GATHER:
        return b;
    case CG_OP_WHERE:
        return (interval){least(b.low, c.low), most(b.high, c.high)};
    case CG_OP_PLACE:
        return (interval){0, most((b.high >> CG_CHECK_LENGTH_SHIFT) - 1, 0)};
    case CG_OP_RANDOM_BOUNDED:
        return (interval){0, c.high};
    case CG_OP_ADD:
        return (interval){a.low + b.low, a.high + b.high};
    case CG_OP_SUBTRACT:
        return (interval){a.low - b.high, a.high - b.low};
    case CG_OP_MULTIPLY:
        return product(a, b);
    case CG_OP_NEGATIVE:
        return (interval){-a.high, -a.low};
    case CG_OP_ABSOLUTE:
        return (interval){0, most(-a.low, a.high)};
    case CG_OP_MAXIMUM:
        return (interval){most(a.low, b.low), most(a.high, b.high)};
    case CG_OP_MINIMUM:
        return (interval){least(a.low, b.low), least(a.high, b.high)};
    case CG_OP_CLIP:
        return of_operation(CG_OP_MINIMUM, of_operation(CG_OP_MAXIMUM, a, b, c), c, c);
    case CG_OP_REMAINDER:
        return b.low >= 0 ? (interval){0, most(b.high - 1, 0)} : anything;
    case CG_OP_FLOOR_DIVIDE:
        return a.low >= 0 && b.low > 0 ? (interval){0, a.high / b.low} : anything;
    case CG_OP_RIGHT_SHIFT:
        return a.low >= 0 && b.low >= 0 ? (interval){0, a.high >> least(b.low, 64)} : anything;
    case CG_OP_BITWISE_AND:
        return a.low >= 0 && (b.low < 0 || a.high < b.high) ? (interval){0, a.high}
               : b.low >= 0                                 ? (interval){0, b.high}
                                                            : anything;
    default:
        return anything;
    }
}

static interval
of_reduction(const cg_reduction *reduction, interval items, cg_positions at)
{
    wide count = 1;

    if (reduction->reducer != CG_REDUCE_ARGMIN && reduction->reducer != CG_REDUCE_ARGMAX)
        return reduction->op == CG_OP_MAXIMUM || reduction->op == CG_OP_MINIMUM ? items : anything;
    for (int d = reduction->kept; d < at.ndim; d++)
        count *= at.shape[axis_at(at, d)];
    return (interval){0, count - 1};
}

static cg_facts
facts_of(interval x, cg_dtype dtype)
{
    x = cast(x, dtype);
    if (!cg_is_integer(dtype) || x.high > INT64_MAX)
        return CG_NO_FACTS;
    return (cg_facts){0, dtype, (int64_t)x.low, (int64_t)x.high, false, 0};
}

/* Whether it is `arange`, or distinct integers moved by one number. In int64 that joins none. */
static bool
gives_distinct(const cg_call *call, cg_positions at)
{
    const cg_input *first = &call->inputs[0];

    if (at.ndim != 1 || call->dtype != CG_INT64 || first->dtype != CG_INT64 ||
        first->as != CG_INT64 || (first->kind != CG_ARG_INDEX && first->kind != CG_ARG_VALUE))
        return false;
    if (call->op != CG_OP_COPY && ((call->op != CG_OP_ADD && call->op != CG_OP_SUBTRACT) ||
                                   call->inputs[1].kind != CG_ARG_SCALAR))
        return false;

    const int64_t stride = first->strides[axis_at(at, 0)];
    if (first->kind == CG_ARG_INDEX)
        return stride == 1;
    return stride != 0 && (stride | first->offset) % 8 == 0 &&
           first->storage->value->lineage.facts.are_distinct &&
           !cg_storage_is_exposed(first->storage);
}

/* The step of a storage, or 0. */
static int64_t
step_of(const cg_storage *storage, int64_t offset, int64_t *first)
{
    const cg_facts *facts = &storage->value->lineage.facts;
    const int64_t step = facts->step;

    if (step == 0 || offset % 8 != 0 || cg_storage_is_exposed(storage) ||
        facts->high - facts->low != cg_magnitude(step) * (storage->bytes / 8 - 1))
        return 0;
    *first = (step > 0 ? facts->low : facts->high) + offset / 8 * step;
    return step;
}

static bool
is_modest(wide number)
{
    return number >= -INT32_MAX && number <= INT32_MAX;
}

/* Notes `arange`, and what a number does to it. */
static void
find_step(const cg_call *call, const interval *operands, cg_positions at, cg_facts *facts)
{
    const bool binary =
        call->op == CG_OP_ADD || call->op == CG_OP_SUBTRACT || call->op == CG_OP_MULTIPLY;
    const int k = binary && call->inputs[0].kind == CG_ARG_SCALAR;
    const cg_input *input = &call->inputs[k];

    if (at.ndim != 1 || call->dtype != CG_INT64 || input->dtype != CG_INT64 ||
        input->as != CG_INT64 ||
        (binary ? call->inputs[1 - k].kind != CG_ARG_SCALAR : call->op != CG_OP_COPY))
        return;

    const int64_t stride = input->strides[axis_at(at, 0)], count = at.shape[axis_at(at, 0)];
    const wide number = binary ? operands[1 - k].low : 0;
    int64_t given = input->offset;
    wide step = input->kind == CG_ARG_INDEX ? stride : 0;
    if (input->kind == CG_ARG_VALUE && stride % 8 == 0)
        step = (wide)step_of(input->storage, input->offset, &given) * (stride / 8);
    if (step == 0 || count < 2 || !is_modest(step) || !is_modest(given) || !is_modest(number))
        return;

    const bool subtracts = call->op == CG_OP_SUBTRACT, multiplies = call->op == CG_OP_MULTIPLY;
    const wide factor = multiplies ? number : subtracts && k == 1 ? -1 : 1;
    const wide first = factor * given + (multiplies ? 0 : subtracts && k == 0 ? -number : number);
    const wide last = first + factor * step * (count - 1);
    if (is_modest(first) && is_modest(last) && is_modest(factor * step)) {
        facts->low = (int64_t)least(first, last);
        facts->high = (int64_t)most(first, last);
        facts->step = (int32_t)(factor * step);
    }
}

/* For either argument held fixed, no two values of the other give the same result. */
static uint64_t
mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 32;
}

static uint64_t
identity_of(const cg_storage *storage)
{
    cg_facts *facts = &storage->value->lineage.facts;

    if (facts->identity == 0 || cg_storage_is_exposed(storage))
        facts->identity = mix(cg_stamp(), 0);
    return facts->identity;
}

uint64_t
cg_input_identity(const cg_input *input, cg_positions at, uint64_t seed)
{
    uint64_t hash = mix(mix(seed, 1), input->kind | input->dtype << 8 | input->as << 16);

    if (input->kind == CG_ARG_SCALAR)
        return mix(mix(hash, input->bits.words[0]), input->bits.words[1]) | 1;
    if (input->kind != CG_ARG_INDEX)
        hash = mix(hash, identity_of(input->storage));
    for (int d = 0; d < at.ndim && input->kind != CG_ARG_SOURCE; d++)
        hash = mix(mix(hash, (uint64_t)at.shape[axis_at(at, d)]),
                   (uint64_t)input->strides[axis_at(at, d)]);
    return mix(hash, (uint64_t)input->offset) | 1;
}

cg_facts
cg_facts_of_call(const cg_call *call, const cg_reduction *reduction, cg_positions at)
{
    interval operands[CG_MAX_ARITY] = {{0}};
    uint64_t identity = (uint64_t)call->op << 8 | call->dtype;
    /* A ticket changes no element. */
    const int count = call->count - cg_op_can_fault(call->op);

    for (int k = 0; k < count; k++) {
        operands[k] = of_input(&call->inputs[k], at);
        identity = cg_input_identity(&call->inputs[k], at, identity);
    }
    if (reduction != NULL)
        return facts_of(of_reduction(reduction, operands[0], at), call->dtype);

    cg_facts facts =
        facts_of(of_operation(call->op, operands[0], operands[1], operands[2]), call->dtype);
    for (int d = 0; d < at.ndim; d++)
        identity = mix(identity, (uint64_t)at.shape[axis_at(at, d)]);
    facts.identity = identity;
    facts.are_distinct = gives_distinct(call, at);
    find_step(call, operands, at, &facts);
    return facts;
}

cg_facts
cg_facts_after_write(const cg_facts *before, const cg_facts *written, cg_dtype dtype)
{
    if (written->dtype == CG_NO_DTYPE || dtype == CG_NO_DTYPE ||
        (before != NULL && before->dtype != dtype))
        return CG_NO_FACTS;

    interval x = cast((interval){written->low, written->high}, dtype);
    if (before != NULL)
        x = (interval){least(x.low, before->low), most(x.high, before->high)};
    return facts_of(x, dtype);
}

bool
cg_input_lies_within(const cg_input *input, cg_positions at, int64_t low, int64_t high)
{
    const interval x = of_input(input, at);

    return x.low >= low && x.high <= high;
}

void
cg_array_note_range(const cg_array *array, int64_t low, int64_t high)
{
    array->storage->value->lineage.facts = facts_of((interval){low, high}, array->layout.dtype);
}

void
cg_array_note_positions(const cg_array *array, int64_t high)
{
    cg_array_note_range(array, 0, high);
    array->storage->value->lineage.facts.are_distinct = array->layout.dtype == CG_INT64;
}

bool
cg_array_has_distinct_indices(const cg_array *array)
{
    const cg_facts *facts = &array->storage->value->lineage.facts;
    const cg_layout *layout = &array->layout;

    return facts->are_distinct && facts->dtype == layout->dtype && facts->low >= 0 &&
           layout->ndim == 1 && layout->strides[0] != 0 && cg_layout_is_aligned(layout) &&
           !cg_storage_is_exposed(array->storage);
}

int64_t
cg_array_step(const cg_array *array, int64_t length, int64_t *first)
{
    const cg_facts *facts = &array->storage->value->lineage.facts;

    return array->layout.dtype == CG_INT64 && cg_layout_is_aligned(&array->layout) &&
                   facts->low >= 0 && facts->high < length
               ? step_of(array->storage, array->layout.offset, first)
               : 0;
}

void
cg_array_note_subset(const cg_array *array, const cg_array *from)
{
    const cg_facts *facts = &from->storage->value->lineage.facts;

    if (facts->dtype == from->layout.dtype && cg_layout_is_aligned(&from->layout) &&
        !cg_storage_is_exposed(from->storage))
        cg_array_note_range(array, facts->low, facts->high);
}

void
cg_array_note_contents(const cg_array *array, const void *host)
{
    const cg_dtype dtype = array->layout.dtype;
    const int64_t size = cg_layout_size(&array->layout);
    int64_t low = INT64_MAX, high = INT64_MIN, before = 0;
    wide step = 0;

    if ((dtype != CG_INT64 && dtype != CG_INT32) || size == 0 || size > MOST_INSPECTED)
        return;
    for (int64_t i = 0; i < size; i++) {
        int64_t number;
        int32_t narrow;

        if (dtype == CG_INT64) {
            __builtin_memcpy(&number, (const char *)host + i * 8, 8);
        } else {
            __builtin_memcpy(&narrow, (const char *)host + i * 4, 4);
            number = narrow;
        }
        low = cg_min(low, number);
        high = cg_max(high, number);
        step = i == 1 || step == (wide)number - before ? (wide)number - before : 0;
        before = number;
    }
    cg_array_note_range(array, low, high);
    if (dtype == CG_INT64 && size > 1 && is_modest(low) && is_modest(high) && is_modest(step))
        array->storage->value->lineage.facts.step = (int32_t)step;
}
