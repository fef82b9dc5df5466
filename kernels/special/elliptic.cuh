/* The complete elliptic integrals, in double, by the arithmetic-geometric mean (DLMF 19.8). */

/* K or E, for 0 < p < inf, where p is 1 - m. */
CG_COLD_FN double
cg_elliptic(double p, bool second_kind)
{
    double a = 1, g = sqrt(p), weight = 0.25, sum = 0.5 + p / 2;

    CG_NO_UNROLL
    for (;; weight *= 2) {
        const double gap = a - g, mean = (a + g) / 2;

        sum -= weight * gap * gap;
        if (fabs(gap) < 1e-8 * mean)
            return CG_PI / 2 / mean * (second_kind ? sum : 1);
        g = sqrt(a * g);
        a = mean;
    }
}

CG_UNARY(ellipkm1)
{
    if (!(x > 0 && x < CG_INFINITY))
        return x == 0 ? CG_INFINITY : x > 0 ? 0 : CG_NAN;
    return cg_elliptic(x, false);
}

CG_UNARY(ellipk)
{
    return cg_ellipkm1_f64(1 - x);
}

/* E(m) is sqrt(1 - m) E(m / (m - 1)). Near m = 1 the mean's sum cancels, and the series begins. */
CG_UNARY(ellipe)
{
    const double p = x < 0 ? 1 / (1 - x) : 1 - x, scale = x < 0 ? sqrt(1 - x) : 1;

    if (!(p > 1e-9))
        return p == 0 ? scale : scale * (1 + p / 4 * (4 * CG_LN2 - 1 - log(p)));
    return scale * cg_elliptic(p, true);
}
