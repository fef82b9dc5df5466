/* What the table says about each operation, apart from its loops. */
#include "expr/op.h"

#include <math.h>

/* What a reduction starts from. Those up to START_LOG_ZERO are identities. */
typedef enum start {
    START_ZERO,
    START_ONE,
    START_NO,
    START_YES,
    START_ALL_BITS,
    START_LOG_ZERO,
    START_LOWEST,
    START_HIGHEST,
    START_NAN_OR_LOWEST,
    START_NAN_OR_HIGHEST,
    START_NONE,
} start;

enum { HOME_UFUNC = CG_OP_IS_UFUNC, HOME_SPECIAL = CG_OP_IS_SPECIAL, HOME_HIDDEN = 0 };

_Static_assert(CG_OP_GREATER_EQUAL - CG_OP_EQUAL == 5, "the comparisons must be adjacent rows");

#define FLAGS(op, home, start)                                 \
    ((home) | ((start) != START_NONE) * CG_OP_IS_REORDERABLE | \
     ((op) >= CG_OP_EQUAL && (op) <= CG_OP_GREATER_EQUAL) * CG_OP_IS_COMPARISON)

#define AS_INFO(id, name, arity, home, loops, rule, start, family, work, summary) \
    {name, arity, FLAGS(CG_OP_##id, HOME_##home, START_##start), summary},
const cg_op_info cg_ops[CG_OP_COUNT] = {CG_OPS(AS_INFO)};

#define AS_START(id, name, arity, home, loops, rule, start, ...) START_##start,
static const start starts[CG_OP_COUNT] = {CG_OPS(AS_START)};

#define AS_WORK(id, name, arity, home, loops, rule, start, family, work, summary) work,
static const uint8_t works[CG_OP_COUNT] = {CG_OPS(AS_WORK)};

const cg_op_pair cg_op_pairs[CG_OP_PAIR_COUNT] = {
    {"divmod",
     false,
     {CG_OP_FLOOR_DIVIDE, CG_OP_REMAINDER},
     "Give the floor quotient and the remainder."},
    {"frexp",
     false,
     {CG_OP_FREXP_MANTISSA, CG_OP_FREXP_EXPONENT},
     "Split into a mantissa and an exponent of two."},
    {"modf",
     false,
     {CG_OP_MODF_FRACTION, CG_OP_MODF_WHOLE},
     "Split into a fractional and an integral part."},
    {"sici",
     true,
     {CG_OP_SINE_INTEGRAL, CG_OP_COSINE_INTEGRAL},
     "Give the sine and the cosine integral."},
};

int
cg_op_work(cg_op op, const cg_loop *loop)
{
    const cg_dtype dtype = op == CG_OP_WHERE ? loop->out : loop->in[0];
    int work = works[op];

    if (cg_is_complex(dtype))
        work = op == CG_OP_ABSOLUTE || op == CG_OP_SIGN ? works[CG_OP_HYPOT] : 4 * work;
    return cg_itemsize(cg_real_dtype(dtype)) == 8 ? 2 * work : work;
}

bool
cg_op_identity(cg_op op, cg_scalar *identity)
{
    switch (starts[op]) {
    case START_ZERO:
    case START_ONE:
        *identity = cg_scalar_int(starts[op] == START_ONE);
        return true;
    case START_NO:
    case START_YES:
        *identity =
            (cg_scalar){.type = {CG_BOOL, false}, .held = 'i', .i = starts[op] == START_YES};
        return true;
    case START_ALL_BITS:
        *identity = cg_scalar_int(-1);
        return true;
    case START_LOG_ZERO:
        *identity = cg_scalar_float(-INFINITY);
        return true;
    default:
        return false;
    }
}

/* The value of `dtype` that loses to every other under `from`. */
static cg_scalar
loser(start from, cg_dtype dtype)
{
    const bool lowest = from == START_LOWEST || from == START_NAN_OR_LOWEST;

    if (cg_is_inexact(dtype)) {
        const bool is_nan = from == START_NAN_OR_LOWEST || from == START_NAN_OR_HIGHEST;
        const double part = is_nan ? NAN : lowest ? -INFINITY : INFINITY;
        return (cg_scalar){.type = {CG_COMPLEX128, false}, .held = 'c', .re = part, .im = part};
    }
    if (cg_dtypes[dtype].kind != 'i')
        return cg_scalar_int(lowest ? 0 : -1);
    const int64_t highest = INT64_MAX >> (64 - 8 * cg_itemsize(dtype));
    return cg_scalar_int(lowest ? -highest - 1 : highest);
}

cg_bits
cg_op_neutral(cg_op op, cg_dtype dtype)
{
    cg_scalar value;
    cg_bits bits;

    if (!cg_op_identity(op, &value))
        value = loser(starts[op], dtype);
    value.type.weak = false; /* So that -1 wraps, and packing cannot fail. */
    cg_scalar_pack(&value, dtype, &bits);
    return bits;
}
