/* Powers and logarithms that are exact whenever the true result is a float. The host's are, and
 * CUDA's are not: its log2(8192) is below 13. These work in pairs of floats, to within a small part
 * of the last bit, and round once. The polynomials are Chebyshev fits. */

/* CUDA's exp2f takes a subnormal result as the square of a root. */
CG_FN CG_REAL
CG_OWN(exact_exp2)(CG_REAL x)
{
    const bool tiny = CG_NUM_BITS == 32 && x < -126;

    return CG_LIBM(exp2)(tiny ? x + 64 : x) * (tiny ? (CG_REAL)0x1p-64 : 1);
}

#ifdef __CUDACC__

/* head + tail, where the tail is about as small as the head's last bit. */
typedef struct CG_OWN(pair) {
    CG_REAL head, tail;
} CG_OWN(pair);

/* log(x) for 0 < x < inf. With x = 2^n m and s = (m - 1) / (m + 1), that is
 * n log(2) + 2 s + 2/3 s^3 + ... Only a power, which magnifies the error, needs it `precise`. */
CG_FN
CG_OWN(pair) CG_OWN(long_log)(CG_REAL x, bool precise)
{
    const int digits = CG_BY_WIDTH(23, 52);
    const bool subnormal = x < CG_BY_WIDTH(0x1p-126f, 0x1p-1022);
    const CG_WORD bits = CG_BITS_OF(subnormal ? x * (CG_REAL)0x1p60 : x);
    const int shift =
        (int)((CG_BY_WIDTH(cg_i32, cg_i64))(bits - CG_BITS_OF((CG_REAL)0x1.6a09ep-1)) >> digits);
    const CG_REAL n = (CG_REAL)(subnormal ? shift - 60 : shift);
    const CG_REAL f = CG_OF_BITS(bits - ((CG_WORD)shift << digits)) - 1;

    const CG_REAL inverse = CG_ROUGH_INVERSE(2 + f), s = f * inverse;
    const CG_REAL s_tail = CG_FMA(-s, f, CG_FMA(-2, s, f)) * inverse;
    const CG_REAL z = s * s, cube = z * s;
    const CG_REAL series[] = {
#if CG_NUM_BITS == 32
        0.40000015f,
        0.28562219f,
        0.23049003f,
#else
        0.4,
        0.2857142857142937,
        0.22222222221652765,
        0.18181818336099848,
        0.1538459488700718,
        0.1333480879881234,
        0.11706126464563398,
        0.11724327060846747,
#endif
    };
    const CG_REAL rest = CG_POLYNOMIAL(z, series), two_thirds = (CG_REAL)(2.0 / 3);
    const CG_REAL factor = CG_FMA(z, rest, two_thirds), head = CG_FMA(cube, factor, 2 * s);
    CG_REAL tail = CG_FMA(cube, factor, CG_FMA(2, s, -head));

    if (precise) {
        const CG_REAL cube_tail = CG_FMA(CG_FMA(s, s, -z), s, CG_FMA(z, s, -cube));
        const CG_REAL factor_tail = CG_FMA(z, rest, two_thirds - factor) +
                                    CG_BY_WIDTH(-1.9868216e-8f, 3.700743415417188e-17);

        tail = CG_FMA(cube_tail, factor, CG_FMA(cube, factor_tail, tail));
    }
    tail = CG_FMA(precise ? CG_FMA(CG_FMA(2, z, 2), z, 2) : CG_FMA(2, z, 2), s_tail, tail);

    CG_OWN(pair) sum;
    sum.head = CG_FMA(n, CG_LN2, head);
    sum.tail = CG_FMA(n, CG_LN2, -sum.head) + head + CG_FMA(n, CG_LN2_TAIL, tail);
    return sum;
}

/* log(x) * (scale + scale_tail). */
CG_FN CG_REAL
CG_OWN(scaled_log)(CG_REAL x, CG_REAL scale, CG_REAL scale_tail)
{
    const CG_OWN(pair) ln = CG_OWN(long_log)(x, false);

    if (!(x > 0 && x < CG_INFINITY))
        return x == 0 ? -CG_INFINITY : x > 0 ? x : CG_NAN;
    return CG_FMA(ln.head, scale, CG_FMA(ln.tail, scale, ln.head * scale_tail));
}

CG_FN CG_REAL
CG_OWN(exact_log2)(CG_REAL x)
{
    return CG_OWN(scaled_log)(x, CG_LOG2E, CG_BY_WIDTH(1.925963e-8f, 2.0355273740931033e-17));
}

CG_FN CG_REAL
CG_OWN(exact_log10)(CG_REAL x)
{
    return CG_OWN(scaled_log)(x, CG_LOG10E, CG_BY_WIDTH(-1.010305e-8f, 1.098319650216765e-17));
}

/* exp(head + tail), as 2^n (1 + r + r^2/2 + ...). */
CG_FN CG_REAL
CG_OWN(long_exp)(CG_REAL head, CG_REAL tail)
{
    const CG_REAL rounder = CG_BY_WIDTH(0x1.8p23f, 0x1.8p52);
    const CG_REAL shifted = CG_FMA(head, CG_LOG2E, rounder), n = shifted - rounder;
    const CG_REAL r = CG_FMA(-n, CG_LN2, head), r_tail = CG_FMA(-n, CG_LN2_TAIL, tail);
    const CG_REAL series[] = {
#if CG_NUM_BITS == 32
        0.16666667f,
        0.041666554f,
        0.008333321f,
        0.0013926268f,
        0.00019882792f,
#else
        0.16666666666666669,
        0.041666666666666664,
        0.008333333333330032,
        0.0013888888888886532,
        0.00019841269863201828,
        2.480158731725034e-05,
        2.7557268229963227e-06,
        2.755728280527787e-07,
        2.5100494788905042e-08,
        2.0911314678813155e-09,
#endif
    };
    const CG_REAL half = r * 0.5f, excess = CG_FMA(half, r, r), most = 1 + excess;
    const CG_REAL lost = CG_FMA(half, r, r - excess) + (1 - most + excess);
    const CG_REAL rest = CG_FMA(r * r * r, CG_POLYNOMIAL(r, series), lost);

    /* 2^n in two factors, since it may be out of range by itself. */
    const int digits = CG_BY_WIDTH(23, 52),
              whole = (int)(CG_BITS_OF(shifted) - CG_BITS_OF(rounder));
    const CG_WORD first = (CG_WORD)(whole >> 1) << digits,
                  second = ((CG_WORD)whole << digits) - first;
    return CG_OF_BITS(CG_BITS_OF(most + CG_FMA(most + rest, r_tail, rest)) + first) *
           CG_OF_BITS(CG_BITS_OF((CG_REAL)1) + second);
}

CG_FN CG_REAL
CG_OWN(exact_power)(CG_REAL x, CG_REAL y)
{
    const CG_REAL size = CG_LIBM(fabs)(x);
    const CG_OWN(pair) ln = CG_OWN(long_log)(size, true);
    const CG_REAL head = y * ln.head;
    CG_REAL power = CG_OWN(long_exp)(head, CG_FMA(y, ln.tail, CG_FMA(y, ln.head, -head)));

    if (x > 0 && x < CG_INFINITY && CG_LIBM(fabs)(head) < CG_BY_WIDTH(120, 800))
        return power;
    if (x == 1 || y == 0)
        return 1;
    if (x != x || y != y || (x < 0 && size < CG_INFINITY && y != CG_LIBM(trunc)(y)))
        return CG_NAN;
    if (!(size > 0 && size < CG_INFINITY && CG_LIBM(fabs)(head) < CG_BY_WIDTH(120, 800)))
        power = size == 1 ? 1 : (size > 1) == (y > 0) ? CG_INFINITY : 0;
    return CG_LIBM(fabs)(y - 2 * CG_LIBM(trunc)(y * 0.5f)) == 1 ? CG_COPYSIGN(power, x) : power;
}

#else

CG_FN CG_REAL
CG_OWN(exact_log2)(CG_REAL x)
{
    return CG_LIBM(log2)(x);
}

/* The host's log10f can be a bit off. */
CG_FN CG_REAL
CG_OWN(exact_log10)(CG_REAL x)
{
    return (CG_REAL)CG_BUILTIN(log10)(x);
}

CG_FN CG_REAL
CG_OWN(exact_power)(CG_REAL x, CG_REAL y)
{
    return CG_LIBM(pow)(x, y);
}

#endif
