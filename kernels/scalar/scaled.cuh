/* A product held as a mantissa and an exponent of two, so that no grouping of its factors overflows
 * or underflows. The mantissa rounds just as the plain product would. */
typedef struct CG_OWN(scaled) {
    CG_NUM mantissa;
    cg_i64 exponent;
} CG_OWN(scaled);

#if CG_NUM_KIND == 'c'
CG_FN CG_REAL
CG_OWN(rough_size)(CG_NUM x)
{
    return CG_LIBM(fmax)(CG_LIBM(fabs)(x.re), CG_LIBM(fabs)(x.im));
}

CG_FN CG_NUM
CG_OWN(shifted)(CG_NUM x, int by)
{
    return CG_OWN(make)(CG_LIBM(ldexp)(x.re, by), CG_LIBM(ldexp)(x.im, by));
}
#else
CG_FN CG_REAL
CG_OWN(rough_size)(CG_NUM x)
{
    return CG_LIBM(fabs)(x);
}

CG_FN CG_NUM
CG_OWN(shifted)(CG_NUM x, int by)
{
    return CG_LIBM(ldexp)(x, by);
}
#endif

/* x * 2^exponent, with a mantissa near 1. A hundred of those can be multiplied as they are. */
CG_FN
CG_OWN(scaled) CG_OWN(scaled_of)(CG_NUM x, cg_i64 exponent)
{
    CG_OWN(scaled) result;
    int shift;

#if CG_NUM_KIND == 'c'
    (void)CG_LIBM(frexp)(CG_OWN(rough_size)(x), &shift);
    result.mantissa = CG_OWN(shifted)(x, -shift);
#else
    result.mantissa = CG_LIBM(frexp)(x, &shift);
#endif
    result.exponent = exponent + shift;
    return result;
}

CG_FN
CG_OWN(scaled) CG_OWN(scaled_product)(CG_OWN(scaled) a, CG_OWN(scaled) b)
{
    a.mantissa = CG_OWN(multiply)(a.mantissa, b.mantissa);
    a.exponent += b.exponent;
    return a;
}

/* a * x, where the mantissa of `a` may be anything, and is rescaled only when it strays far.
 * It leaves room for twenty more factors near 1. */
CG_FN
CG_OWN(scaled) CG_OWN(scaled_times)(CG_OWN(scaled) a, CG_NUM x)
{
    const CG_NUM plain = CG_OWN(multiply)(a.mantissa, x);
    const CG_REAL size = CG_OWN(rough_size)(plain);

    if (!(size > CG_BY_WIDTH(0x1p-100f, 0x1p-960) && size < CG_BY_WIDTH(0x1p110f, 0x1p1000)))
        return CG_OWN(scaled_product)(CG_OWN(scaled_of)(a.mantissa, a.exponent),
                                      CG_OWN(scaled_of)(x, 0));
    a.mantissa = plain;
    return a;
}

CG_FN CG_NUM
CG_OWN(unscaled)(CG_OWN(scaled) a)
{
    /* Beyond this, every finite mantissa overflows or vanishes. */
    const int most = CG_BY_WIDTH(300, 2200);
    const cg_i64 by = a.exponent > most ? most : a.exponent < -most ? -most : a.exponent;

    return CG_OWN(shifted)(a.mantissa, (int)by);
}
