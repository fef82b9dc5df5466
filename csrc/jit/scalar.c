#include "jit/scalar.h"

/* The files in kernels/scalar/, and from SPECIAL on in kernels/special/, each after those that it
 * uses. Columns: id, name, and the parts that it needs for the same dtype. Those before SELECT are
 * included once, the others for each dtype that needs them, between open.cuh and close.cuh. */
#define PARTS(X)                                                             \
    X(CONVERT_HALF, "convert_half", 0)                                       \
    X(CONVERT_INTEGER, "convert_integer", 0)                                 \
    X(MIXED_ORDER, "mixed_order", 0)                                         \
    X(RANDOM_BITS, "random/bits", 0)                                         \
    X(RANDOM_COUNTS, "random/count", 0)                                      \
    X(REPORT, "report", 0)                                                   \
    X(RANDOM_PCG64, "random/pcg64", 0)                                       \
    X(SELECT, "select", 0)                                                   \
    X(LOGIC, "logic", 0)                                                     \
    X(ORDER, "order", 0)                                                     \
    X(INTEGER, "integer", 0)                                                 \
    X(INTEGER_BITS, "integer_bits", 0)                                       \
    X(INTEGER_DIVISION, "integer_division", 0)                               \
    X(CHECK, "check", 0)                                                     \
    X(HALF, "half", 0)                                                       \
    X(EXACT_ROOT, "exact_root", 0)                                           \
    X(EXACT_POWER, "exact_power", BIT(EXACT_ROOT))                           \
    X(REAL, "real", 0)                                                       \
    X(REAL_ROUNDING, "real_rounding", 0)                                     \
    X(REAL_DIVISION, "real_division", 0)                                     \
    X(REAL_POWER, "real_power", BIT(EXACT_POWER))                            \
    X(REAL_TRIG, "real_trig", 0)                                             \
    X(STATISTICS, "statistics", 0)                                           \
    X(RANDOM_REAL, "random/real", 0)                                         \
    X(RANDOM_SHAPED, "random/shaped", BIT(RANDOM_REAL))                      \
    X(COMPLEX, "complex/arithmetic", BIT(EXACT_ROOT))                        \
    X(COMPLEX_ORDER, "complex/order", 0)                                     \
    X(COMPLEX_POWER, "complex/power", BIT(COMPLEX) | BIT(EXACT_POWER))       \
    X(COMPLEX_TRIG, "complex/trig", BIT(COMPLEX_POWER))                      \
    X(SCALED, "scaled", 0)                                                   \
    X(SPECIAL, "common", 0)                                                  \
    X(ELEMENTARY, "elementary", BIT(SPECIAL) | BIT(EXACT_POWER))             \
    X(NORMAL, "normal", BIT(SPECIAL) | BIT(STATISTICS))                      \
    X(GAMMA, "gamma", BIT(SPECIAL))                                          \
    X(BESSEL, "bessel", BIT(SPECIAL))                                        \
    X(MODIFIED_BESSEL, "modified_bessel", BIT(SPECIAL))                      \
    X(BERNOULLI, "fits/bernoulli", BIT(SPECIAL))                             \
    X(BETA, "beta", BIT(GAMMA) | BIT(BERNOULLI))                             \
    X(BESSEL_ORDER, "bessel_order", BIT(BESSEL) | BIT(BETA))                 \
    X(TAILS, "tails", BIT(BETA))                                             \
    X(INCOMPLETE_GAMMA, "incomplete_gamma", BIT(TAILS))                      \
    X(INCOMPLETE_BETA, "incomplete_beta", BIT(TAILS))                        \
    X(INTEGRAL, "exponential_integral", BIT(SPECIAL))                        \
    X(ELLIPTIC, "elliptic", BIT(SPECIAL))                                    \
    X(ZETA, "zeta", BIT(BERNOULLI) | BIT(EXACT_POWER))                       \
    X(LEGENDRE, "legendre", BIT(SPECIAL))                                    \
    X(SPECIAL_COMPLEX, "complex", BIT(SPECIAL) | BIT(COMPLEX_POWER))         \
    X(LAMBERT, "lambert", BIT(SPECIAL_COMPLEX))                              \
    X(COMPLEX_ERROR, "complex_error", BIT(SPECIAL_COMPLEX))                  \
    X(COMPLEX_GAMMA, "complex_gamma", BIT(SPECIAL_COMPLEX) | BIT(BERNOULLI)) \
    X(COMPLEX_BESSEL, "complex_bessel", BIT(SPECIAL_COMPLEX))                \
    X(COMPLEX_INTEGRAL, "complex_integral", BIT(SPECIAL_COMPLEX))

#define BIT(id) (UINT64_C(1) << PART_##id)

#define AS_PART(id, ...) PART_##id,
enum { PARTS(AS_PART) PART_COUNT };
_Static_assert(PART_COUNT <= 64, "a set of parts is one word");

#define AS_FILE(id, name, needs) {name, needs},
static const struct {
    const char *name;
    uint64_t needs;
} files[PART_COUNT] = {PARTS(AS_FILE)};

static const uint64_t included_once = BIT(SELECT) - 1;

/* The part that defines a family's functions for each sort of dtype. Where halves have none, they
 * compute in float32. */
typedef struct family {
    uint64_t integer, half, real, complex_number;
    bool real_in_double, complex_in_double; /* Whatever the width of the operands. */
} family;

#define CHECKING (BIT(REPORT) | BIT(CHECK))

#define FAMILIES(X)                                                         \
    X(SELECT, BIT(SELECT), BIT(SELECT), BIT(SELECT), BIT(SELECT))           \
    X(ARITHMETIC, BIT(INTEGER), 0, BIT(REAL), BIT(COMPLEX))                 \
    X(SIGN, BIT(INTEGER), BIT(HALF), BIT(REAL), BIT(COMPLEX))               \
    X(DIVISION, BIT(INTEGER_DIVISION), 0, BIT(REAL_DIVISION), 0)            \
    X(ORDER, BIT(ORDER), 0, BIT(ORDER), BIT(COMPLEX_ORDER))                 \
    X(LOGIC, BIT(LOGIC), 0, BIT(LOGIC), BIT(LOGIC))                         \
    X(BITS, BIT(INTEGER_BITS), 0, 0, 0)                                     \
    X(CHECK, CHECKING, CHECKING, CHECKING, CHECKING)                        \
    X(ROUNDING, BIT(INTEGER), 0, BIT(REAL_ROUNDING), BIT(COMPLEX))          \
    X(STEP, 0, BIT(HALF), BIT(REAL_ROUNDING), 0)                            \
    X(POWER, BIT(INTEGER_DIVISION), 0, BIT(REAL_POWER), BIT(COMPLEX_POWER)) \
    X(TRIG, 0, 0, BIT(REAL_TRIG), BIT(COMPLEX_TRIG))                        \
    X(RANDOM_BITS, BIT(RANDOM_BITS), 0, 0, 0)                               \
    X(RANDOM_PCG64, BIT(RANDOM_PCG64), 0, 0, 0)                             \
    X(RANDOM_REAL, 0, 0, BIT(RANDOM_REAL), 0)                               \
    X(RANDOM_SHAPED, 0, 0, BIT(RANDOM_SHAPED), 0)                           \
    X(RANDOM_COUNTS, BIT(RANDOM_COUNTS), 0, BIT(RANDOM_COUNTS), 0)

/* Columns: id, the real and the complex part, and whether real operands are widened to float64, as
 * complex ones always are. */
#define SPECIAL_FAMILIES(X)                                       \
    X(STATISTICS, BIT(STATISTICS), BIT(COMPLEX_ERROR), false)     \
    X(NORMAL, BIT(NORMAL), BIT(COMPLEX_ERROR), false)             \
    X(ELEMENTARY, BIT(ELEMENTARY), BIT(SPECIAL_COMPLEX), false)   \
    X(CANCELLING, BIT(ELEMENTARY), 0, true)                       \
    X(GAMMA, BIT(GAMMA), BIT(COMPLEX_GAMMA), false)               \
    X(BESSEL, BIT(BESSEL), 0, false)                              \
    X(MODIFIED_BESSEL, BIT(MODIFIED_BESSEL), 0, false)            \
    X(BESSEL_ORDER, BIT(BESSEL_ORDER), BIT(COMPLEX_BESSEL), true) \
    X(BETA, BIT(BETA), 0, true)                                   \
    X(INCOMPLETE_GAMMA, BIT(INCOMPLETE_GAMMA), 0, true)           \
    X(INCOMPLETE_BETA, BIT(INCOMPLETE_BETA), 0, true)             \
    X(INTEGRAL, BIT(INTEGRAL), BIT(COMPLEX_INTEGRAL), true)       \
    X(ELLIPTIC, BIT(ELLIPTIC), 0, true)                           \
    X(ZETA, BIT(ZETA), BIT(COMPLEX_GAMMA), true)                  \
    X(LEGENDRE, BIT(LEGENDRE), 0, true)                           \
    X(LAMBERT, 0, BIT(LAMBERT), true)

#define AS_FAMILY_ID(id, ...) FAMILY_##id,
enum { FAMILIES(AS_FAMILY_ID) SPECIAL_FAMILIES(AS_FAMILY_ID) FAMILY_COUNT };

#define AS_FAMILY(id, ...) {__VA_ARGS__, false, false},
#define AS_SPECIAL_FAMILY(id, ...) {0, 0, __VA_ARGS__, true},
static const family families[FAMILY_COUNT] = {FAMILIES(AS_FAMILY)
                                                  SPECIAL_FAMILIES(AS_SPECIAL_FAMILY)};

#define AS_OP_FAMILY(id, name, arity, home, loops, rule, start, family, ...) FAMILY_##family,
static const uint8_t op_families[CG_OP_COUNT] = {CG_OPS(AS_OP_FAMILY)};

static uint64_t
part_of(cg_op op, cg_dtype dtype)
{
    const family *const parts = &families[op_families[op]];

    if (cg_is_complex(dtype))
        return parts->complex_number;
    if (cg_is_half(dtype))
        return parts->half;
    return cg_is_inexact(dtype) ? parts->real : parts->integer;
}

/* The dtype whose function an operation on `given` calls. */
static cg_dtype
working_dtype(cg_op op, cg_dtype given)
{
    const family *const parts = &families[op_families[op]];

    if (cg_is_complex(given))
        return parts->complex_in_double ? CG_COMPLEX128 : given;
    if (parts->real_in_double)
        return CG_FLOAT64;
    return cg_is_half(given) && !parts->half ? CG_FLOAT32 : given;
}

static const char *
suffix(cg_dtype dtype)
{
    return cg_dtypes[dtype].suffix;
}

/* The dtype that a cast passes through last, or `from` if it is one step. None rounds twice. */
static cg_dtype
last_stop(cg_dtype from, cg_dtype to)
{
    if (cg_is_inexact(from) && cg_is_integer(to) && cg_itemsize(to) < 4)
        return CG_INT32;
    if (cg_is_inexact(from) && to == CG_UINT32)
        return CG_INT64;
    if (cg_is_half(from) && to != CG_FLOAT32)
        return CG_FLOAT32;
    if (cg_is_half(to) && !cg_is_inexact(from)) {
        /* An integer that float32 rounds is beyond the range of float16. */
        if (to == CG_FLOAT16 || cg_itemsize(from) <= 2)
            return CG_FLOAT32;
        return cg_itemsize(from) == 4 ? CG_FLOAT64 : from;
    }
    return from;
}

/* Converts the variable `arg` followed by `member`. Neither dtype is complex. */
static void
cast_real(cg_text *text, cg_scalar_needs *needs, cg_dtype from, cg_dtype to, const char *arg,
          const char *member)
{
    if (from == to) {
        cg_text_printf(text, "%s%s", arg, member);
        return;
    }
    const cg_dtype stop = last_stop(from, to);
    const bool rounds = cg_is_half(stop) || cg_is_half(to);

    if (rounds || (cg_is_inexact(stop) && cg_is_integer(to))) {
        needs->parts[to] |= rounds ? BIT(CONVERT_HALF) : BIT(CONVERT_INTEGER);
        cg_text_printf(text, "cg_%s_from_%s(", suffix(to), suffix(stop));
    } else {
        cg_text_printf(text, "(cg_%s)(", suffix(to));
    }
    cast_real(text, needs, from, stop, arg, member);
    cg_text_printf(text, to == CG_BOOL ? " != 0)" : ")");
}

void
cg_scalar_cast(cg_text *text, cg_scalar_needs *needs, cg_dtype from, cg_dtype to, const char *arg)
{
    const cg_dtype part = cg_real_dtype(from);
    const char *const real = cg_is_complex(from) ? ".re" : "";

    if (from == to) {
        cg_text_printf(text, "%s", arg);
    } else if (cg_is_complex(to)) {
        needs->parts[to] |= BIT(COMPLEX);
        cg_text_printf(text, "cg_make_%s(", suffix(to));
        cast_real(text, needs, part, cg_real_dtype(to), arg, real);
        cg_text_printf(text, ", ");
        if (cg_is_complex(from))
            cast_real(text, needs, part, cg_real_dtype(to), arg, ".im");
        cg_text_printf(text, cg_is_complex(from) ? ")" : "0)");
    } else if (cg_is_complex(from) && to == CG_BOOL) {
        needs->parts[from] |= BIT(LOGIC);
        cg_text_printf(text, "cg_truth_%s(%s)", suffix(from), arg);
    } else {
        cast_real(text, needs, part, to, arg, real);
    }
}

void
cg_scalar_call(cg_text *text, cg_scalar_needs *needs, cg_op op, const cg_loop *loop,
               const char *const *args)
{
    const int arity = cg_ops[op].arity;
    const cg_dtype given = op == CG_OP_WHERE ? loop->out : loop->in[0];
    const cg_dtype dtype = working_dtype(op, given);
    const bool narrows = dtype != given && loop->out == given;
    const bool mixed = arity == 2 && loop->in[1] != given;

    if (mixed && (cg_ops[op].flags & CG_OP_IS_COMPARISON))
        needs->parts[dtype] |= BIT(MIXED_ORDER);
    else
        needs->parts[dtype] |= part_of(op, dtype);
    /* On the real axis, these call the real functions. */
    if (part_of(op, dtype) == BIT(COMPLEX_GAMMA))
        needs->parts[CG_FLOAT64] |= BIT(GAMMA) | BIT(ZETA);
    if (part_of(op, dtype) == BIT(COMPLEX_BESSEL))
        needs->parts[CG_FLOAT64] |= BIT(BESSEL_ORDER);

    if (narrows)
        cg_text_printf(text, "cg_%s_from_%s(", suffix(given), suffix(dtype));
    cg_text_printf(text, "cg_%s_%s%s%s(", cg_ops[op].name, suffix(dtype), mixed ? "_" : "",
                   mixed ? suffix(loop->in[1]) : "");
    for (int i = 0; i < arity; i++) {
        cg_scalar_cast(text, needs, loop->in[i], loop->in[i] == given ? dtype : loop->in[i],
                       args[i]);
        if (i + 1 < arity)
            cg_text_printf(text, ", ");
    }
    cg_text_printf(text, ")%s", narrows ? ")" : "");
}

void
cg_scalar_draw(cg_text *text, cg_scalar_needs *needs, cg_op op, cg_dtype dtype,
               const char *const *args, const char *near)
{
    needs->parts[dtype] |= part_of(op, dtype);
    cg_text_printf(text, "cg_%s_%s(%s", cg_ops[op].name, suffix(dtype), args[0]);
    for (int i = 1; i < cg_ops[op].arity; i++)
        cg_text_printf(text, ", %s", args[i]);
    if (op_families[op] == FAMILY_RANDOM_BITS)
        cg_text_printf(text, ", %s", near);
    cg_text_printf(text, ")");
}

void
cg_scalar_scaled(cg_text *text, cg_scalar_needs *needs, cg_dtype dtype)
{
    needs->parts[dtype] |= part_of(CG_OP_MULTIPLY, dtype) | BIT(SCALED);
    cg_text_printf(text, "#undef CG_SCALED\n#define CG_SCALED(name) cg_##name##_%s\n",
                   suffix(dtype));
}

static void
include(cg_text *text, const char *name)
{
    cg_text_printf(text, "#include \"kernels/scalar/%s.cuh\"\n", name);
}

static void
include_parts(cg_text *text, uint64_t parts)
{
    for (int part = PART_COUNT - 1; part >= 0; part--)
        parts |= parts >> part & 1 ? files[part].needs : 0;
    for (int part = 0; part < PART_COUNT; part++) {
        if (parts >> part & 1)
            cg_text_printf(text, "#include \"kernels/%s/%s.cuh\"\n",
                           part < PART_SPECIAL ? "scalar" : "special", files[part].name);
    }
}

void
cg_scalar_prelude(cg_text *text, const cg_scalar_needs *needs)
{
    uint64_t all = 0;

    for (cg_dtype dtype = 0; dtype < CG_DTYPE_COUNT; dtype++)
        all |= needs->parts[dtype];
    if (all == 0)
        return;
    include(text, "common");
    include_parts(text, all & included_once);

    for (cg_dtype dtype = 0; dtype < CG_DTYPE_COUNT; dtype++) {
        const uint64_t parts = needs->parts[dtype] & ~included_once;
        if (parts == 0)
            continue;
        cg_text_printf(
            text, "#define CG_NUM_SUFFIX %s\n#define CG_NUM_KIND '%c'\n#define CG_NUM_BITS %d\n",
            suffix(dtype), cg_dtypes[dtype].kind, 8 * cg_itemsize(cg_real_dtype(dtype)));
        include(text, "open");
        include_parts(text, parts);
        include(text, "close");
    }
}
