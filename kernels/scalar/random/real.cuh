/* Floats from random bits of the same width, by inverting the distribution function. */

CG_FN CG_NUM
CG_OWN(random_uniform)(CG_WORD bits)
{
    return (CG_NUM)(bits >> CG_BY_WIDTH(8, 11)) * CG_BY_WIDTH(0x1p-24f, 0x1p-53);
}

/* Above 0 and at most 1. Small values keep all their bits, which lengthens the tails below. */
CG_FN CG_NUM
CG_OWN(fraction_of_bits)(CG_WORD bits)
{
    return (CG_NUM)(bits | 1) * CG_BY_WIDTH(0x1p-32f, 0x1p-64);
}

/* Never 0, so that its logarithm is finite. */
CG_FN CG_NUM
CG_OWN(random_exponential)(CG_WORD bits)
{
    const CG_NUM u = CG_OWN(fraction_of_bits)(bits), most = 1 - CG_BY_WIDTH(0x1p-24f, 0x1p-53);

    return -CG_LIBM(log)(u < most ? u : most);
}

/* The highest power comes first. On the host, fma would be a call for each term. */
CG_FN CG_NUM
CG_OWN(normal_series)(const CG_NUM *terms, int count, CG_NUM x)
{
    CG_NUM sum = terms[0];

    CG_UNROLL
    for (int i = 1; i < count; i++) {
#ifdef __CUDACC__
        sum = CG_LIBM(fma)(sum, x, terms[i]);
#else
        sum = sum * x + terms[i];
#endif
    }
    return sum;
}

/* These two give sqrt(2) erfinv(x) / x as a function of w = -log(1 - x^2), the variable that Giles
 * proposed. Each polynomial interpolates it at Chebyshev's nodes, to about one rounding error. */
#if CG_NUM_BITS == 32
CG_FN CG_NUM
CG_OWN(normal_centre)(CG_NUM w)
{
    const CG_NUM up_to_5[] = {-1.26316508e-08f, 3.30020413e-08f, 6.62037701e-07f,  -4.89881495e-06f,
                              -7.03206336e-06f, 3.08792663e-04f, -1.77162265e-03f, -5.90772566e-03f,
                              3.48802028e-01f,  2.12331348e+00f};

    return CG_OWN(normal_series)(up_to_5, 10, w - 2.5f);
}

CG_COLD_FN CG_NUM
CG_OWN(normal_tail)(CG_NUM w)
{
    const CG_NUM up_to_22[] = {-2.61591810e-05f, 3.98016777e-05f,  1.17030181e-04f,
                               -3.87241434e-04f, 6.06657321e-04f,  -9.15644438e-04f,
                               1.54686259e-03f,  -2.93054377e-03f, 4.63415765e-03f,
                               1.42463565e+00f,  4.71708914e+00f};

    return CG_OWN(normal_series)(up_to_22, 11, CG_LIBM(sqrt)(w) - 3.5f);
}
#else
CG_FN CG_NUM
CG_OWN(normal_centre)(CG_NUM w)
{
    const CG_NUM up_to_6_25[] = {
        -3.3408952670514297e-22, -2.37408706321372e-19,   1.5595624147452077e-18,
        1.5734249840893945e-17,  -1.825328774880696e-16,  3.064593190079847e-17,
        9.308290460578683e-15,   -5.735221444041998e-14,  -1.1464455824953867e-13,
        3.724433936330848e-12,   -1.835296386245696e-11,  -7.658591205111031e-11,
        1.486649926123177e-09,   -5.8161415131622495e-09, -4.111173507827262e-08,
        5.988894294256318e-07,   -1.9310650328765146e-06, -1.9632852817479085e-05,
        0.00026408204954264024,  -0.0010475115695030076,  -0.00853289917726757,
        0.33963495870114085,     2.338620710026593};

    return CG_OWN(normal_series)(up_to_6_25, 23, w - 3.125);
}

CG_COLD_FN CG_NUM
CG_OWN(normal_tail)(CG_NUM w)
{
    const CG_NUM up_to_16[] = {
        -5.417908649728695e-10, 1.282967553472886e-07,  -3.7987156169677647e-07,
        2.5914049149097858e-08, 2.1154178620497004e-06, -5.676577434959346e-06,
        4.139929483756993e-06,  1.7642799936726544e-05, -6.691991993623399e-05,
        9.656934757201043e-05,  3.398547982401634e-05,  -0.0005020988739988229,
        0.0013481547306223936,  -0.0023875821885560207, 0.0035234312043213086,
        -0.005305009946686139,  0.007595620203989041,   1.421650865810257,
        4.36127285516533};
    const CG_NUM up_to_43_8[] = {
        -3.5316891923586168e-12, -7.242950668933948e-13,  6.709104098786368e-11,
        -1.9400149793412923e-10, 3.289737091132526e-10,   -6.835812724480393e-10,
        1.5656214071603273e-09,  -3.2302276010730985e-09, 8.433849051470603e-09,
        -3.36869508066064e-08,   1.6453918460775415e-07,  -8.282437231519917e-07,
        4.029586564875071e-06,   -1.825034605075688e-05,  7.204547626653074e-05,
        -0.0001934526912382812,  -0.0004259573062974355,  1.4285808144856986,
        7.305269861845093};
    const CG_NUM root = CG_LIBM(sqrt)(w);

    if (w < 16)
        return CG_OWN(normal_series)(up_to_16, 19, root - 3.25);
    return CG_OWN(normal_series)(up_to_43_8, 19, root - 5.3125);
}
#endif

/* The top bit is the sign. The result reaches 6.3 in float32, and 9.2 in float64. */
CG_FN CG_NUM
CG_OWN(random_normal)(CG_WORD bits)
{
    const CG_NUM x = CG_OWN(fraction_of_bits)(bits << 1);
    const CG_NUM rest = CG_OWN(fraction_of_bits)(~(bits << 1));
    const CG_NUM w = -CG_LIBM(log)(rest * (1 + x));
    CG_NUM ratio = CG_OWN(normal_centre)(w);

    if (w >= CG_BY_WIDTH(5, 6.25))
        ratio = CG_OWN(normal_tail)(w);
    return (bits >> (CG_NUM_BITS - 1) ? -x : x) * ratio;
}
