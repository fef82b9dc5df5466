/* Every elementwise operation. The ufuncs, their loops and their device code all follow from this
 * table: to add one, add a row and define cg_<name>_<suffix> in its family's files. */
#ifndef CG_EXPR_OP_TABLE_H
#define CG_EXPR_OP_TABLE_H

#include "expr/op_table_special.h"

/* Columns:
 *   id, name, arity
 *   home     UFUNC (the main namespace), SPECIAL (cg.special) or HIDDEN
 *   loops    the dtypes that it computes in: LOOPS_* in op_resolve.c
 *   rule     how a loop is chosen, and what it returns: RULE_* in op_resolve.c
 *   start    what a reduction starts from, or NONE if it cannot be reordered: START_* in op.c
 *   family   the files in kernels/scalar/ that define it: `families` in jit/scalar.c
 *   work     the cost for each 32-bit element
 *   summary */
/* clang-format off */
#define CG_OPS(X) CG_CORE_OPS(X) CG_SPECIAL_OPS(X)
#define CG_CORE_OPS(X)                                                                           \
    X(ADD, "add", 2, UFUNC, ALL, SAME, ZERO, ARITHMETIC, 1,                                      \
      "Add the operands.")                                                                       \
    X(SUBTRACT, "subtract", 2, UFUNC, NUMBERS, NO_BOOL, NONE, ARITHMETIC, 1,                     \
      "Subtract the second operand from the first.")                                             \
    X(MULTIPLY, "multiply", 2, UFUNC, ALL, SAME, ONE, ARITHMETIC, 1,                             \
      "Multiply the operands.")                                                                  \
    X(DIVIDE, "divide", 2, UFUNC, INEXACT, WIDEN, NONE, ARITHMETIC, 20,                          \
      "Divide the first operand by the second.")                                                 \
    X(DIVIDE_BY, "divide_by", 3, HIDDEN, FLOATS, SAME, NONE, ARITHMETIC, 5,                      \
      "Divide the first operand by the second, whose inverse is the third.")                     \
    X(SQUARE, "square", 1, UFUNC, NUMBERS, SAME, NONE, ARITHMETIC, 1,                            \
      "Multiply each element by itself.")                                                        \
    X(RECIPROCAL, "reciprocal", 1, UFUNC, NUMBERS, SAME, NONE, ARITHMETIC, 20,                   \
      "Divide one by each element.")                                                             \
    X(SIGN, "sign", 1, UFUNC, NUMBERS, NO_BOOL, NONE, ARITHMETIC, 1,                             \
      "Give -1, 0 or 1, or z / abs(z) for a complex number.")                                    \
    X(NEGATIVE, "negative", 1, UFUNC, NUMBERS, NO_BOOL, NONE, SIGN, 1,                           \
      "Flip the sign of each element.")                                                          \
    X(POSITIVE, "positive", 1, UFUNC, NUMBERS, NO_BOOL, NONE, SIGN, 1,                           \
      "Give each element unchanged.")                                                            \
    X(CONJUGATE, "conjugate", 1, UFUNC, NUMBERS, SAME, NONE, SIGN, 1,                            \
      "Flip the sign of each imaginary part.")                                                   \
    X(ABSOLUTE, "absolute", 1, UFUNC, ALL, TO_REAL, NONE, SIGN, 1,                               \
      "Give the magnitude of each element.")                                                     \
    X(FABS, "fabs", 1, UFUNC, FLOATS, SAME, NONE, SIGN, 1,                                       \
      "Give the magnitude of each real element, as a float.")                                    \
    X(COPYSIGN, "copysign", 2, UFUNC, FLOATS, SAME, NONE, SIGN, 1,                               \
      "Give the first operand the sign of the second.")                                          \
    X(SIGNBIT, "signbit", 1, UFUNC, FLOATS, TO_BOOL, NONE, SIGN, 1,                              \
      "Test whether the sign bit is set.")                                                       \
    X(HEAVISIDE, "heaviside", 2, UFUNC, FLOATS, SAME, NONE, ARITHMETIC, 1,                       \
      "Give 0 below zero, 1 above it, and the second operand at zero.")                          \
    X(FLOOR_DIVIDE, "floor_divide", 2, UFUNC, REALS, SAME, NONE, DIVISION, 20,                   \
      "Divide, and round toward negative infinity.")                                             \
    X(REMAINDER, "remainder", 2, UFUNC, REALS, SAME, NONE, DIVISION, 20,                         \
      "Give the remainder that has the sign of the divisor.")                                    \
    X(FMOD, "fmod", 2, UFUNC, REALS, SAME, NONE, DIVISION, 20,                                   \
      "Give the remainder that has the sign of the dividend.")                                   \
    X(GCD, "gcd", 2, UFUNC, INTEGERS, NO_BOOL, ZERO, DIVISION, 80,                               \
      "Give the greatest common divisor of the magnitudes.")                                     \
    X(LCM, "lcm", 2, UFUNC, INTEGERS, NO_BOOL, NONE, DIVISION, 80,                               \
      "Give the least common multiple of the magnitudes.")                                       \
    X(EQUAL, "equal", 2, UFUNC, ALL, COMPARE, NONE, ORDER, 1,                                    \
      "Test x1 == x2.")                                                                          \
    X(NOT_EQUAL, "not_equal", 2, UFUNC, ALL, COMPARE, NONE, ORDER, 1,                            \
      "Test x1 != x2.")                                                                          \
    X(LESS, "less", 2, UFUNC, ALL, COMPARE, NONE, ORDER, 1,                                      \
      "Test x1 < x2.")                                                                           \
    X(LESS_EQUAL, "less_equal", 2, UFUNC, ALL, COMPARE, NONE, ORDER, 1,                          \
      "Test x1 <= x2.")                                                                          \
    X(GREATER, "greater", 2, UFUNC, ALL, COMPARE, NONE, ORDER, 1,                                \
      "Test x1 > x2.")                                                                           \
    X(GREATER_EQUAL, "greater_equal", 2, UFUNC, ALL, COMPARE, NONE, ORDER, 1,                    \
      "Test x1 >= x2.")                                                                          \
    X(MAXIMUM, "maximum", 2, UFUNC, ALL, SAME, LOWEST, ORDER, 1,                                 \
      "Give the larger operand, or NaN if either is NaN.")                                       \
    X(MINIMUM, "minimum", 2, UFUNC, ALL, SAME, HIGHEST, ORDER, 1,                                \
      "Give the smaller operand, or NaN if either is NaN.")                                      \
    X(FMAX, "fmax", 2, UFUNC, ALL, SAME, NAN_OR_LOWEST, ORDER, 1,                                \
      "Give the larger operand, ignoring a NaN.")                                                \
    X(FMIN, "fmin", 2, UFUNC, ALL, SAME, NAN_OR_HIGHEST, ORDER, 1,                               \
      "Give the smaller operand, ignoring a NaN.")                                               \
    X(CLIP, "clip", 3, HIDDEN, ALL, SAME, NONE, ORDER, 2,                                        \
      "Limit the first operand to the range between the other two.")                             \
    X(ISNAN, "isnan", 1, UFUNC, ALL, TO_BOOL, NONE, ORDER, 1,                                    \
      "Test for NaN.")                                                                           \
    X(ISINF, "isinf", 1, UFUNC, ALL, TO_BOOL, NONE, ORDER, 1,                                    \
      "Test for an infinity of either sign.")                                                    \
    X(ISFINITE, "isfinite", 1, UFUNC, ALL, TO_BOOL, NONE, ORDER, 1,                              \
      "Test for a value that is neither infinite nor NaN.")                                      \
    X(LOGICAL_AND, "logical_and", 2, UFUNC, ALL, LOGICAL, YES, LOGIC, 1,                         \
      "Test whether both operands are nonzero.")                                                 \
    X(LOGICAL_OR, "logical_or", 2, UFUNC, ALL, LOGICAL, NO, LOGIC, 1,                            \
      "Test whether either operand is nonzero.")                                                 \
    X(LOGICAL_XOR, "logical_xor", 2, UFUNC, ALL, LOGICAL, NO, LOGIC, 1,                          \
      "Test whether exactly one operand is nonzero.")                                            \
    X(LOGICAL_NOT, "logical_not", 1, UFUNC, ALL, TO_BOOL, NONE, LOGIC, 1,                        \
      "Test for zero.")                                                                          \
    X(BITWISE_AND, "bitwise_and", 2, UFUNC, EXACT, SAME, ALL_BITS, BITS, 1,                      \
      "Keep the bits that are set in both operands.")                                            \
    X(BITWISE_OR, "bitwise_or", 2, UFUNC, EXACT, SAME, ZERO, BITS, 1,                            \
      "Keep the bits that are set in either operand.")                                           \
    X(BITWISE_XOR, "bitwise_xor", 2, UFUNC, EXACT, SAME, ZERO, BITS, 1,                          \
      "Keep the bits that are set in exactly one operand.")                                      \
    X(INVERT, "invert", 1, UFUNC, EXACT, SAME, NONE, BITS, 1,                                    \
      "Flip every bit.")                                                                         \
    X(LEFT_SHIFT, "left_shift", 2, UFUNC, INTEGERS, SAME, NONE, BITS, 1,                         \
      "Shift the bits of the first operand to the left.")                                        \
    X(RIGHT_SHIFT, "right_shift", 2, UFUNC, INTEGERS, SAME, NONE, BITS, 1,                       \
      "Shift the bits of the first operand to the right.")                                       \
    X(BITWISE_COUNT, "bitwise_count", 1, UFUNC, INTEGERS, TO_UINT8, NONE, BITS, 1,               \
      "Count the set bits of each magnitude.")                                                   \
    X(FLOOR, "floor", 1, UFUNC, ORDERED, SAME, NONE, ROUNDING, 1,                                \
      "Round toward negative infinity.")                                                         \
    X(CEIL, "ceil", 1, UFUNC, ORDERED, SAME, NONE, ROUNDING, 1,                                  \
      "Round toward positive infinity.")                                                         \
    X(TRUNC, "trunc", 1, UFUNC, ORDERED, SAME, NONE, ROUNDING, 1,                                \
      "Round toward zero.")                                                                      \
    X(RINT, "rint", 1, UFUNC, INEXACT, SAME, NONE, ROUNDING, 1,                                  \
      "Round to the nearest integer, and ties to the even one.")                                 \
    X(LDEXP, "ldexp", 2, UFUNC, FLOATS, SCALE, NONE, ROUNDING, 10,                               \
      "Give x1 * 2**x2.")                                                                        \
    X(FREXP_MANTISSA, "frexp_mantissa", 1, HIDDEN, FLOATS, SAME, NONE, ROUNDING, 5,              \
      "Give the first result of frexp.")                                                         \
    X(FREXP_EXPONENT, "frexp_exponent", 1, HIDDEN, FLOATS, TO_INT32, NONE, ROUNDING, 5,          \
      "Give the second result of frexp.")                                                        \
    X(MODF_FRACTION, "modf_fraction", 1, HIDDEN, FLOATS, SAME, NONE, ROUNDING, 3,                \
      "Give the first result of modf.")                                                          \
    X(MODF_WHOLE, "modf_whole", 1, HIDDEN, FLOATS, SAME, NONE, ROUNDING, 1,                      \
      "Give the second result of modf.")                                                         \
    X(NEXTAFTER, "nextafter", 2, UFUNC, FLOATS, SAME, NONE, STEP, 5,                             \
      "Give the float that follows x1 in the direction of x2.")                                  \
    X(SPACING, "spacing", 1, UFUNC, FLOATS, SAME, NONE, STEP, 5,                                 \
      "Give the distance to the adjacent float.")                                                \
    X(POWER, "power", 2, UFUNC, NUMBERS, SAME, NONE, POWER, 40,                                  \
      "Raise the first operand to the power of the second.")                                     \
    X(FLOAT_POWER, "float_power", 2, UFUNC, DOUBLES, SAME, NONE, POWER, 40,                      \
      "Raise to a power in double precision.")                                                   \
    X(SQRT, "sqrt", 1, UFUNC, INEXACT, SAME, NONE, POWER, 20,                                    \
      "Give the square root.")                                                                   \
    X(CBRT, "cbrt", 1, UFUNC, FLOATS, SAME, NONE, POWER, 20,                                     \
      "Give the cube root.")                                                                     \
    X(HYPOT, "hypot", 2, UFUNC, FLOATS, SAME, ZERO, POWER, 20,                                   \
      "Give sqrt(x1**2 + x2**2) without overflow on the way.")                                   \
    X(EXP, "exp", 1, UFUNC, INEXACT, SAME, NONE, POWER, 20,                                      \
      "Give e**x.")                                                                              \
    X(EXP2, "exp2", 1, UFUNC, INEXACT, SAME, NONE, POWER, 20,                                    \
      "Give 2**x.")                                                                              \
    X(EXPM1, "expm1", 1, UFUNC, INEXACT, SAME, NONE, POWER, 20,                                  \
      "Give exp(x) - 1, accurately near zero.")                                                  \
    X(LOG, "log", 1, UFUNC, INEXACT, SAME, NONE, POWER, 20,                                      \
      "Give the natural logarithm.")                                                             \
    X(LOG2, "log2", 1, UFUNC, INEXACT, SAME, NONE, POWER, 20,                                    \
      "Give the logarithm to base 2.")                                                           \
    X(LOG10, "log10", 1, UFUNC, INEXACT, SAME, NONE, POWER, 20,                                  \
      "Give the logarithm to base 10.")                                                          \
    X(LOG1P, "log1p", 1, UFUNC, INEXACT, SAME, NONE, POWER, 20,                                  \
      "Give log(1 + x), accurately near zero.")                                                  \
    X(LOGADDEXP, "logaddexp", 2, UFUNC, FLOATS, SAME, LOG_ZERO, POWER, 40,                       \
      "Give log(exp(x1) + exp(x2)) without overflow on the way.")                                \
    X(LOGADDEXP2, "logaddexp2", 2, UFUNC, FLOATS, SAME, LOG_ZERO, POWER, 40,                     \
      "Give log2(2**x1 + 2**x2) without overflow on the way.")                                   \
    X(SIN, "sin", 1, UFUNC, INEXACT, SAME, NONE, TRIG, 20,                                       \
      "Give the sine of an angle in radians.")                                                   \
    X(COS, "cos", 1, UFUNC, INEXACT, SAME, NONE, TRIG, 20,                                       \
      "Give the cosine of an angle in radians.")                                                 \
    X(TAN, "tan", 1, UFUNC, INEXACT, SAME, NONE, TRIG, 20,                                       \
      "Give the tangent of an angle in radians.")                                                \
    X(ARCSIN, "arcsin", 1, UFUNC, INEXACT, SAME, NONE, TRIG, 20,                                 \
      "Give the inverse sine, in radians.")                                                      \
    X(ARCCOS, "arccos", 1, UFUNC, INEXACT, SAME, NONE, TRIG, 20,                                 \
      "Give the inverse cosine, in radians.")                                                    \
    X(ARCTAN, "arctan", 1, UFUNC, INEXACT, SAME, NONE, TRIG, 20,                                 \
      "Give the inverse tangent, in radians.")                                                   \
    X(ARCTAN2, "arctan2", 2, UFUNC, FLOATS, SAME, NONE, TRIG, 40,                                \
      "Give the angle of the point (x2, x1), in radians.")                                       \
    X(SINH, "sinh", 1, UFUNC, INEXACT, SAME, NONE, TRIG, 20,                                     \
      "Give the hyperbolic sine.")                                                               \
    X(COSH, "cosh", 1, UFUNC, INEXACT, SAME, NONE, TRIG, 20,                                     \
      "Give the hyperbolic cosine.")                                                             \
    X(TANH, "tanh", 1, UFUNC, INEXACT, SAME, NONE, TRIG, 20,                                     \
      "Give the hyperbolic tangent.")                                                            \
    X(ARCSINH, "arcsinh", 1, UFUNC, INEXACT, SAME, NONE, TRIG, 20,                               \
      "Give the inverse hyperbolic sine.")                                                       \
    X(ARCCOSH, "arccosh", 1, UFUNC, INEXACT, SAME, NONE, TRIG, 20,                               \
      "Give the inverse hyperbolic cosine.")                                                     \
    X(ARCTANH, "arctanh", 1, UFUNC, INEXACT, SAME, NONE, TRIG, 20,                               \
      "Give the inverse hyperbolic tangent.")                                                    \
    X(DEG2RAD, "deg2rad", 1, UFUNC, FLOATS, SAME, NONE, TRIG, 1,                                 \
      "Convert degrees to radians.")                                                             \
    X(RADIANS, "radians", 1, UFUNC, FLOATS, SAME, NONE, TRIG, 1,                                 \
      "Convert degrees to radians.")                                                             \
    X(RAD2DEG, "rad2deg", 1, UFUNC, FLOATS, SAME, NONE, TRIG, 1,                                 \
      "Convert radians to degrees.")                                                             \
    X(DEGREES, "degrees", 1, UFUNC, FLOATS, SAME, NONE, TRIG, 1,                                 \
      "Convert radians to degrees.")                                                             \
    X(GELU, "gelu", 1, SPECIAL, FLOATS, WIDEN, NONE, STATISTICS, 30,                             \
      "Give the Gaussian error linear unit, x * ndtr(x).")                                       \
    X(GELU_TANH, "gelu_tanh", 1, SPECIAL, FLOATS, WIDEN, NONE, STATISTICS, 30,                   \
      "Give the approximation of gelu by a hyperbolic tangent.")                                 \
    X(RANDOM_BITS, "random_bits", 2, HIDDEN, NOTHING, SAME, NONE, RANDOM_BITS, 1,                \
      "Give the bits at a position of a key's stream, which cost about what a load does.")       \
    X(RANDOM_BOUNDED, "random_bounded", 3, HIDDEN, NOTHING, SAME, NONE, RANDOM_BITS, 2,          \
      "Give an integer from 0 to a bound, at a position of a key's stream.")                     \
    X(RANDOM_PCG64, "random_pcg64", 3, HIDDEN, NOTHING, SAME, NONE, RANDOM_PCG64, 1,             \
      "Give the bits at a position of NumPy's PCG64 stream.")                                    \
    X(RANDOM_UNIFORM, "random_uniform", 1, HIDDEN, NOTHING, SAME, NONE, RANDOM_REAL, 1,          \
      "Turn random bits into a float in [0, 1).")                                                \
    X(RANDOM_EXPONENTIAL, "random_exponential", 1, HIDDEN, NOTHING, SAME, NONE, RANDOM_REAL, 20, \
      "Turn random bits into a standard exponential variate.")                                   \
    X(RANDOM_NORMAL, "random_normal", 1, HIDDEN, NOTHING, SAME, NONE, RANDOM_REAL, 30,           \
      "Turn random bits into a standard normal variate.")                                        \
    X(RANDOM_GAMMA, "random_gamma", 2, HIDDEN, NOTHING, SAME, NONE, RANDOM_SHAPED, 200,          \
      "Turn random bits into a gamma variate.")                                                  \
    X(RANDOM_BETA, "random_beta", 3, HIDDEN, NOTHING, SAME, NONE, RANDOM_SHAPED, 250,            \
      "Turn random bits into a beta variate.")                                                   \
    X(RANDOM_VONMISES, "random_vonmises", 2, HIDDEN, NOTHING, SAME, NONE, RANDOM_SHAPED, 250,    \
      "Turn random bits into a von Mises variate.")                                              \
    X(RANDOM_POISSON, "random_poisson", 2, HIDDEN, NOTHING, SAME, NONE, RANDOM_COUNTS, 250,      \
      "Turn random bits into a Poisson variate.")                                                \
    X(RANDOM_BINOMIAL, "random_binomial", 3, HIDDEN, NOTHING, SAME, NONE, RANDOM_COUNTS, 250,    \
      "Turn random bits into a binomial variate.")                                               \
    X(RANDOM_HYPERGEOMETRIC, "random_hypergeometric", 3, HIDDEN, NOTHING, SAME, NONE,            \
      RANDOM_COUNTS, 250, "Turn random bits into a hypergeometric variate.")                     \
    X(RANDOM_ZIPF, "random_zipf", 2, HIDDEN, NOTHING, SAME, NONE, RANDOM_COUNTS, 250,            \
      "Turn random bits into a Zipf variate.")                                                   \
    X(COPY, "copy", 1, HIDDEN, ALL, SAME, NONE, SELECT, 1,                                       \
      "Give each element unchanged.")                                                            \
    X(WHERE, "where", 3, HIDDEN, ALL, CHOOSE, NONE, SELECT, 1,                                   \
      "Give the second operand where the first is true, else the third.")                        \
    X(ADD_WEIGHTED, "add_weighted", 3, HIDDEN, FLOATS, SAME, NONE, ARITHMETIC, 3,                \
      "Add the product of the other two to the first, unless the third is negligible.")          \
    X(WHOLE_POWER, "whole_power", 2, HIDDEN, FLOATS, SAME, NONE, POWER, 10,                      \
      "Raise to a small whole power, other than 0.")                                             \
    X(HALF_POWER, "half_power", 2, HIDDEN, FLOATS, SAME, NONE, POWER, 30,                        \
      "Raise to a small power that lies midway between two whole ones.")                         \
    X(REAL, "real", 1, HIDDEN, ALL, TO_REAL, NONE, SIGN, 1,                                      \
      "Give the real part.")                                                                     \
    X(IMAG, "imag", 1, HIDDEN, ALL, TO_REAL, NONE, SIGN, 1,                                      \
      "Give the imaginary part.")                                                                \
    X(PLACE, "place", 3, HIDDEN, NOTHING, SAME, NONE, CHECK, 1,                                  \
      "Count an index from the start of its axis, and report one that is out of bounds.")        \
    X(CHECK, "check", 3, HIDDEN, NOTHING, SAME, NONE, CHECK, 1,                                  \
      "Give the first operand, and report it where the second is not zero.")                     \
    X(SCATTER, "scatter", 2, HIDDEN, NOTHING, SAME, NONE, SELECT, 4,                             \
      "Send the second operand to the slot that the first gives.")                               \
    X(GATHER, "gather", 2, HIDDEN, NOTHING, SAME, NONE, SELECT, 4,                               \
      "Read the second operand at the offsets in the first.")
/* clang-format on */

#endif
