/* Chooses an operation's loop. A loop is named by the dtype that it computes in; as in NumPy, the
 * choice is the first to which every operand casts safely. */
#include "expr/op.h"

enum {
    LOOPS_NOTHING = 0,
    LOOPS_INTEGERS = CG_DTYPE_BIT(CG_UINT64 + 1) - CG_DTYPE_BIT(CG_INT8),
    LOOPS_FLOATS = CG_DTYPE_BIT(CG_FLOAT64 + 1) - CG_DTYPE_BIT(CG_FLOAT16),
    LOOPS_DOUBLES = CG_DTYPE_BIT(CG_FLOAT64) | CG_DTYPE_BIT(CG_COMPLEX128),
    LOOPS_EXACT = CG_DTYPE_BIT(CG_BOOL) | LOOPS_INTEGERS,
    LOOPS_COMPLEXES = CG_DTYPE_BIT(CG_COMPLEX64) | CG_DTYPE_BIT(CG_COMPLEX128),
    LOOPS_INEXACT = LOOPS_FLOATS | LOOPS_COMPLEXES,
    LOOPS_REALS = LOOPS_INTEGERS | LOOPS_FLOATS,
    LOOPS_ORDERED = LOOPS_EXACT | LOOPS_FLOATS,
    LOOPS_NUMBERS = LOOPS_INTEGERS | LOOPS_INEXACT,
    LOOPS_ALL = LOOPS_EXACT | LOOPS_INEXACT,
};

/* With T for the dtype that a loop computes in. */
typedef enum rule {
    RULE_SAME,        /* T, ... -> T */
    RULE_NO_BOOL,     /* The same, but bools alone are refused instead of becoming int8. */
    RULE_WIDEN,       /* The same, but integers alone become float64. */
    RULE_SCIPY,       /* The same as SAME, but float16 only if it is asked for. */
    RULE_SCIPY_WHOLE, /* Likewise, but float64 if the first operand is an integer. */
    RULE_TO_REAL,     /* T -> its real part */
    RULE_TO_BOOL,     /* T -> bool */
    RULE_TO_UINT8,    /* T -> uint8 */
    RULE_TO_INT32,    /* T -> int32 */
    RULE_COMPARE,     /* T, T -> bool, and int64 with uint64 either way round */
    RULE_LOGICAL,     /* T, T -> bool; operands that differ become bools, whatever the casting */
    RULE_SCALE,       /* T, int32 or int64 -> T */
    RULE_CHOOSE,      /* bool, T, T -> T */
} rule;

#define AS_ROW(id, name, arity, home, loops, rule, ...) {LOOPS_##loops, RULE_##rule},
static const struct {
    cg_dtype_set loops;
    rule rule;
} rows[CG_OP_COUNT] = {CG_OPS(AS_ROW)};

static inline cg_dtype
result_of(rule how, cg_dtype dtype)
{
    switch (how) {
    case RULE_TO_REAL:
        return cg_real_dtype(dtype);
    case RULE_TO_BOOL:
    case RULE_COMPARE:
    case RULE_LOGICAL:
        return CG_BOOL;
    case RULE_TO_UINT8:
        return CG_UINT8;
    case RULE_TO_INT32:
        return CG_INT32;
    default:
        return dtype;
    }
}

static inline cg_loop
loop_of(rule how, cg_dtype dtype)
{
    return (cg_loop){
        {how == RULE_CHOOSE ? CG_BOOL : dtype, how == RULE_SCALE ? CG_INT32 : dtype, dtype},
        result_of(how, dtype)};
}

/* The dtypes to which all the operands cast safely. */
static cg_dtype_set
safe_for(const cg_typing *operands, int count)
{
    const cg_dtype common = cg_result_type(operands, count);
    cg_dtype_set safe = LOOPS_ALL;

    for (int i = 0; i < count; i++)
        safe &= cg_safe_casts[operands[i].weak ? common : operands[i].dtype];
    return safe;
}

/* The dtype to compute in, given the operands that must take it. CG_NO_DTYPE if there is none. */
static cg_dtype
choose(cg_op op, const cg_typing *operands, int count, cg_dtype wanted)
{
    const rule how = rows[op].rule;
    const cg_dtype_set safe = safe_for(operands, count);

    if (wanted != CG_NO_DTYPE) {
        cg_dtype_set giving = 0;
        for (cg_dtype dtype = 0; dtype < CG_DTYPE_COUNT; dtype++)
            giving |= result_of(how, dtype) == wanted ? CG_DTYPE_BIT(dtype) : 0;
        giving &= rows[op].loops;
        return cg_smallest_dtype(giving & (giving & safe ? safe : CG_DTYPE_BIT(wanted)));
    }
    if (how == RULE_NO_BOOL && cg_smallest_dtype(safe) == CG_BOOL)
        return CG_NO_DTYPE;
    if (how == RULE_WIDEN && (safe & LOOPS_EXACT))
        return CG_FLOAT64;
    if (how == RULE_SCIPY_WHOLE && !cg_is_inexact(operands[0].dtype))
        return cg_smallest_dtype(safe & rows[op].loops & LOOPS_DOUBLES);
    if ((how == RULE_SCIPY || how == RULE_SCIPY_WHOLE) && (safe & CG_DTYPE_BIT(CG_FLOAT16)))
        return cg_smallest_dtype(cg_safe_casts[CG_FLOAT32] & rows[op].loops);
    return cg_smallest_dtype(safe & rows[op].loops);
}

static const char *
describe(cg_typing operand)
{
    static const char *const weak[] = {"Python bool", "Python int", "Python float",
                                       "Python complex"};

    return operand.weak ? weak[cg_category(operand.dtype)] : cg_dtypes[operand.dtype].name;
}

static cg_status
fail_no_loop(cg_op op, const cg_typing *operands, cg_dtype wanted)
{
    const int arity = cg_ops[op].arity;
    const char *hint = "";

    if (wanted == CG_NO_DTYPE && op == CG_OP_SUBTRACT)
        hint = "; for bools use the ^ operator or logical_xor";
    else if (wanted == CG_NO_DTYPE && op == CG_OP_NEGATIVE)
        hint = "; for bools use the ~ operator or logical_not";
    return cg_fail(
        CG_ERR_TYPE, "ufunc '%s' is not supported for the input types (%s%s%s%s%s)%s%s%s",
        cg_ops[op].name, describe(operands[0]), arity > 1 ? ", " : "",
        arity > 1 ? describe(operands[1]) : "", arity > 2 ? ", " : "",
        arity > 2 ? describe(operands[2]) : "", wanted != CG_NO_DTYPE ? " with dtype=" : "",
        wanted != CG_NO_DTYPE ? cg_dtypes[wanted].name : "", hint);
}

static cg_status
check_casts(cg_op op, const cg_typing *operands, cg_casting casting, const cg_loop *loop)
{
    for (int i = rows[op].rule == RULE_CHOOSE; i < cg_ops[op].arity; i++) {
        const cg_dtype from = operands[i].dtype, to = loop->in[i];
        if (operands[i].weak && cg_category(from) <= cg_category(to))
            continue;
        if (!cg_can_cast(from, to, casting))
            return cg_fail(CG_ERR_TYPE,
                           "Cannot cast ufunc '%s' input %d from %s to %s with casting rule '%s'",
                           cg_ops[op].name, i, describe(operands[i]), cg_dtypes[to].name,
                           cg_casting_names[casting]);
    }
    return CG_OK;
}

/* ldexp: the exponent takes no part in choosing the float. */
static cg_status
resolve_scale(cg_op op, const cg_typing *operands, cg_dtype wanted, cg_casting casting,
              cg_loop *loop)
{
    const cg_typing exponent = operands[1];
    cg_typing mantissa = operands[0];

    if (mantissa.weak && !exponent.weak &&
        cg_category(mantissa.dtype) <= cg_category(exponent.dtype))
        mantissa.dtype = CG_BOOL;
    const cg_dtype dtype = choose(op, &mantissa, 1, wanted);
    if (dtype == CG_NO_DTYPE || !cg_can_cast(exponent.dtype, CG_INT64, CG_CAST_SAFE))
        return fail_no_loop(op, operands, wanted);
    *loop = loop_of(RULE_SCALE, dtype);
    if (exponent.weak ? operands[0].weak || operands[0].dtype == CG_BOOL
                      : !cg_can_cast(exponent.dtype, CG_INT32, CG_CAST_SAFE))
        loop->in[1] = CG_INT64;
    return check_casts(op, operands, casting, loop);
}

static cg_status __attribute__((noinline))
resolve_mixed(cg_op op, const cg_typing *operands, cg_dtype wanted, cg_casting casting,
              cg_loop *loop)
{
    const rule how = rows[op].rule;
    const int skipped = how == RULE_CHOOSE;

    if (how == RULE_SCALE)
        return resolve_scale(op, operands, wanted, casting, loop);

    const cg_dtype dtype = choose(op, operands + skipped, cg_ops[op].arity - skipped, wanted);
    if (dtype == CG_NO_DTYPE)
        return fail_no_loop(op, operands, wanted);
    if (how == RULE_LOGICAL) {
        *loop = loop_of(how, CG_BOOL);
        return CG_OK;
    }
    *loop = loop_of(how, dtype);
    if (how == RULE_COMPARE && dtype == CG_FLOAT64 && cg_is_integer(operands[0].dtype) &&
        cg_is_integer(operands[1].dtype)) {
        for (int i = 0; i < 2; i++)
            loop->in[i] = operands[i].dtype == CG_UINT64 ? CG_UINT64 : CG_INT64;
    }
    return check_casts(op, operands, casting, loop);
}

cg_status
cg_op_resolve(cg_op op, const cg_typing *operands, cg_dtype wanted, cg_casting casting,
              cg_loop *loop)
{
    const rule how = rows[op].rule;
    const int arity = cg_ops[op].arity;
    const cg_dtype dtype = operands[operands[0].weak ? arity - 1 : 0].dtype;

    /* Nearly every call has one dtype, with a loop of its own, and Python numbers that fit it. */
    bool plain =
        wanted == CG_NO_DTYPE && how < RULE_SCALE && (rows[op].loops & CG_DTYPE_BIT(dtype));
    plain &= how != RULE_SCIPY_WHOLE && (how != RULE_SCIPY || dtype != CG_FLOAT16);
    for (int i = 0; i < arity; i++) {
        plain &= operands[i].weak
                     ? how != RULE_LOGICAL && cg_category(operands[i].dtype) <= cg_category(dtype)
                     : operands[i].dtype == dtype;
    }
    if (!plain)
        return resolve_mixed(op, operands, wanted, casting, loop);
    *loop = loop_of(how, dtype);
    return CG_OK;
}

bool
cg_op_loop(cg_op op, int index, cg_loop *loop)
{
    const rule how = rows[op].rule;

    for (cg_dtype dtype = 0; dtype < CG_DTYPE_COUNT; dtype++) {
        if (!(rows[op].loops & CG_DTYPE_BIT(dtype)))
            continue;
        *loop = loop_of(how, dtype);
        if (index-- == 0)
            return true;
        if (how == RULE_SCALE)
            loop->in[1] = CG_INT64;
        else if (how == RULE_COMPARE && (dtype == CG_INT64 || dtype == CG_UINT64))
            loop->in[1] = dtype == CG_INT64 ? CG_UINT64 : CG_INT64;
        else
            continue;
        if (index-- == 0)
            return true;
    }
    return false;
}
