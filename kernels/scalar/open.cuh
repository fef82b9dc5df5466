/* Starts the functions of one dtype; close.cuh ends them. The files in between are written once
 * for many dtypes, in the words defined here. The includer defines CG_NUM_SUFFIX (f32),
 * CG_NUM_KIND ('f') and CG_NUM_BITS (32; for a complex number, those of one part). */

#define CG_NUM CG_PASTE(cg_, CG_NUM_SUFFIX)
#define CG_OWN(name) CG_PASTE(cg_##name##_, CG_NUM_SUFFIX)
#define CG_UNARY(name) CG_FN CG_NUM CG_OWN(name)(CG_NUM x)
#define CG_BINARY(name) CG_FN CG_NUM CG_OWN(name)(CG_NUM x, CG_NUM y)
#define CG_TEST(name) CG_FN cg_b8 CG_OWN(name)(CG_NUM x)
#define CG_RELATION(name) CG_FN cg_b8 CG_OWN(name)(CG_NUM x, CG_NUM y)
#define CG_FROM_LIBM(name, function) \
    CG_UNARY(name)                   \
    {                                \
        return CG_LIBM(function)(x); \
    }

/* CG_WORD is unsigned, so that arithmetic wraps, and never narrower than int. */
#if CG_NUM_BITS == 64
#define CG_WORD cg_u64
#define CG_REAL cg_f64
#define CG_LIBM(name) CG_BUILTIN(name)
#define CG_BY_WIDTH(narrow, wide) wide
#else
#define CG_WORD cg_u32
#define CG_REAL cg_f32
#define CG_LIBM(name) CG_BUILTIN(name##f)
#define CG_BY_WIDTH(narrow, wide) narrow
#endif

#if CG_NUM_KIND == 'i'
#define CG_IS_NEGATIVE(x) ((x) < 0)
#else
#define CG_IS_NEGATIVE(x) 0
#endif
#define CG_MAGNITUDE(x) (CG_IS_NEGATIVE(x) ? 0 - (CG_WORD)(x) : (CG_WORD)(x))
#define CG_WRAP(x) (CG_NUM_KIND == 'b' ? (CG_NUM)((x) != 0) : (CG_NUM)(x))

#define CG_BITS_OF(x) CG_PASTE(cg_bits_of_f, CG_NUM_BITS)(x)
#define CG_OF_BITS(x) CG_PASTE(CG_PASTE(cg_f, CG_NUM_BITS), _of_bits)(x)
#define CG_INFINITY CG_OF_BITS(CG_BY_WIDTH(0x7f800000u, 0x7ff0000000000000ull))
#define CG_NAN CG_OF_BITS(CG_BY_WIDTH(0x7fc00000u, 0x7ff8000000000000ull))
#define CG_COPYSIGN(x, y) CG_LIBM(copysign)((CG_REAL)(x), y)
#define CG_IS_INFINITE(x) (CG_LIBM(fabs)(x) == CG_INFINITY)
#define CG_IS_FINITE(x) (CG_LIBM(fabs)(x) < CG_INFINITY)
#define CG_FMA(x, y, z) CG_LIBM(fma)((CG_REAL)(x), (CG_REAL)(y), (CG_REAL)(z))
#define CG_ROUGH_INVERSE(x) CG_PASTE(cg_rough_inverse_f, CG_NUM_BITS)(x)
/* `terms` is an array that starts with the constant term. */
#define CG_POLYNOMIAL(x, terms) \
    CG_PASTE(cg_polynomial_f, CG_NUM_BITS)(x, terms, (int)(sizeof(terms) / sizeof(terms[0])))
#define CG_PI ((CG_REAL)3.14159265358979323846)
#define CG_LN2 ((CG_REAL)0.69314718055994530942)
#define CG_LOG2E ((CG_REAL)1.44269504088896340736)
#define CG_LN2_TAIL CG_BY_WIDTH(-1.9046542e-9f, 2.3190468138462996e-17)
#define CG_LOG10E ((CG_REAL)0.43429448190325182765)
