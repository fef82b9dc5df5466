/* The zeta functions of Hurwitz and Riemann, in double. */

/* The sum of (q + k)^-s for q > 0, continued to s < 1. It takes terms until they are negligible, or
 * until the formula of Euler and Maclaurin (DLMF 25.11.5) gives the rest. */
CG_COLD_FN double
cg_zeta_sum(double s, double q)
{
    double sum = 0, term = CG_OWN(exact_power)(q, -s), a = q;

    CG_NO_UNROLL
    for (int k = 1; a < 9 + s; k++) {
        sum += term;
        a = q + k;
        term = CG_OWN(exact_power)(a, -s);
        if (term * (1 + a) <= CG_EPSILON / 4 * sum)
            return sum;
    }

    const double u = 1 / a;
    double factor = s * u / 2, rest = 0.5;
    CG_UNROLL
    for (int k = 1; k <= 12; k++) {
        rest += cg_bernoulli_f64(k - 1) * factor;
        factor *= (s + (2 * k - 1)) * u * (s + 2 * k) * u * (1.0 / ((2 * k + 1) * (2 * k + 2)));
    }
    return sum + term * rest + (term < 1e-300 ? CG_OWN(exact_power)(a, 1 - s) : term * a) / (s - 1);
}

/* For q < 0 and a whole s, the negative terms are a difference of two sums. */
CG_LONG(_zeta, double s, double q)
{
    if (s == 1 || (s > 1 && CG_IS_POLE(q)))
        return CG_INFINITY;
    if (!(s > 1) || q != q || (q < 0 && s != floor(s)))
        return CG_NAN;
    if (q > 0)
        return q == CG_INFINITY ? 0 : cg_zeta_sum(s, q);
    return cg_zeta_sum(s, q - floor(q)) +
           cospi(s) * (cg_zeta_sum(s, ceil(q) - q) - cg_zeta_sum(s, 1 - q));
}

/* Below zero, by the functional equation. Its gamma function would overflow before the result
 * does, so the duplication formula splits it. */
CG_LONG_UNARY(_riemann_zeta)
{
    if (x > -0.01)
        return x == 1 ? CG_INFINITY : cg_zeta_sum(x, 1);
    if (!CG_IS_FINITE(x))
        return CG_NAN;

    const double sine = sinpi(x / 2), t = fmin(-x / 2, 170.0), power = pow(CG_PI, -t);
    const double factor = sine * t / 5.56832799683170784528 * cg_zeta_sum(1 - x, 1); /* pi^(3/2) */

    return sine == 0 ? 0 : factor * (tgamma(t) * power) * (tgamma(t + 0.5) * power);
}
