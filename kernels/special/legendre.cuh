/* The associated Legendre function of cos(theta), normalized as in a spherical harmonic, in double.
 * The recurrence in the degree starts from sin(theta)^m, whose exponent is carried apart. */
CG_LONG(_sph_legendre, double n, double order, double theta)
{
    const double m = fabs(order), sine = fabs(sin(theta)), cosine = cos(theta);
    double now = 0.28209479177387814347, before = 0, last_factor = 1; /* 1 / sqrt(4 pi) */
    int exponent = 0;

    if (m > n)
        return 0;
    if (!(n <= 1e6)) /* Each element takes n steps. */
        return CG_NAN;
    CG_NO_UNROLL
    for (double k = 1; k <= m; k++) {
        now *= (order > 0 ? -sine : sine) * sqrt(1 + 0.5 / k);
        if (fabs(now) < 0x1p-500) {
            now *= 0x1p500;
            exponent -= 500;
        }
    }
    CG_NO_UNROLL
    for (double k = m + 1; k <= n; k++) {
        const double factor = sqrt((4 * k * k - 1) / ((k - m) * (k + m)));
        const double next = factor * (cosine * now - before / last_factor);
        const bool large = fabs(next) > 0x1p500;

        before = large ? now * 0x1p-500 : now;
        now = large ? next * 0x1p-500 : next;
        exponent += large ? 500 : 0;
        last_factor = factor;
    }
    return ldexp(now, exponent);
}
