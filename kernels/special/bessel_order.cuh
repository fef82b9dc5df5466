/* The Bessel functions of any real order v, in double.
 *
 * Debye's expansions (DLMF 10.19) serve wherever v and x are large and not close. From there, a
 * recurrence in its stable direction crosses the gap in about 12 cbrt(x) steps. For small x, the
 * power series and Miller's recurrence take over. */
#include "kernels/special/fits/debye.cuh"

enum { CG_DEBYE_TERMS = 16, CG_MILLER_BELOW = 40 };

typedef struct cg_bessels {
    double j, y;
} cg_bessels;

/* sqrt(|x^2 - v^2|), in whose inverse powers the expansions run. */
CG_FN double
cg_debye_width(double v, double x)
{
    return sqrt(fabs(x - v)) * sqrt(x / 2 + v / 2) * 1.41421356237309504880;
}

CG_FN bool
cg_debye_converges(double v, double x)
{
    const double w = cg_debye_width(v, x), ratio = fmin(v, x) / w;

    return w >= 30 * (1 + ratio * (1.5 + 3 * ratio));
}

CG_COLD_FN cg_bessels
cg_debye_expansion(double v, double x)
{
    const double w = cg_debye_width(v, x), sign = x > v ? -1 : 1, p2 = sign * (v / w) * (v / w);
    double even = 0, odd = 0, power = 1;
    cg_bessels both;

    CG_NO_UNROLL
    for (int k = 0; k < CG_DEBYE_TERMS; k++) {
        double term = 0;

        for (int j = k; j >= 0; j--)
            term = term * p2 + cg_debye_f64(k * (k + 1) / 2 + j);
        even += k & 1 ? 0 : term * power;
        odd += k & 1 ? term * power : 0;
        power *= (k & 1 ? sign : 1) / w;
    }

    const double modulus = sqrt(2 / CG_PI / w);
    if (x > v) {
        const double rest = v * (atan2(v, w) - v / (w + x)) - CG_PI * (fmod(v, 4.0) / 2 + 0.25);
        const double sine = sin(x) * cos(rest) + cos(x) * sin(rest);
        const double cosine = cos(x) * cos(rest) - sin(x) * sin(rest);

        both.j = modulus * (cosine * even + sine * odd);
        both.y = modulus * (sine * even - cosine * odd);
    } else {
        const double q = w / v;
        const double decay =
            q < 0.35 ? w * q * q * cg_fit_artanh_f64(q * q) : v * log((v + w) / x) - w;
        const double half = exp(decay / 2);

        both.j = modulus / 2 * (even + odd) / half / half;
        both.y = -modulus * (even - odd) * half * half;
    }
    return both;
}

/* From the values at the orders `from - step` and `from`, the one at `to`. `step` is 1 or -1. */
CG_FN double
cg_bessel_recur(double before, double now, double from, double to, double step, double x)
{
    CG_NO_UNROLL
    for (double left = rint((to - from) * step); left > 0 && CG_IS_FINITE(now); left--) {
        const double next = 2 * (to - left * step) / x * now - before;

        before = now;
        now = next;
    }
    return now;
}

/* J or Y where x is large and v is close to it. */
CG_COLD_FN double
cg_bessel_across(double v, double x, bool second_kind)
{
    const double leading = cbrt(90 * x * x), w = leading + 15 * x / leading + 20; /* Converges. */

    if (x > 1e15) /* Neighbouring orders can no longer be told apart. */
        return CG_NAN;
    if (second_kind) {
        const double from = v - ceil(v - sqrt(fmax((x - w) * (x + w), 4.0)));

        return cg_bessel_recur(cg_debye_expansion(from - 1, x).y, cg_debye_expansion(from, x).y,
                               from, v, 1, x);
    }
    const double from = v + ceil(sqrt(x * x + w * w) - v);
    return cg_bessel_recur(cg_debye_expansion(from + 1, x).j, cg_debye_expansion(from, x).j, from,
                           v, -1, x);
}

/* Where its terms fall from the first. For a negative v, that is x <= 2. */
CG_FN double
cg_bessel_series(double v, double x)
{
    const double half =
        fabs(v) < 170 ? pow(x / 2, v / 2) : exp((v * log(x / 2) - lgamma(v + 1)) / 2);
    double sum = 1;

    for (int k = 24; k > 0; k--)
        sum = 1 - sum * x * x / (4 * k * (v + k));
    return half * (fabs(v) < 170 ? cg_rgamma_f64(v + 1) : cg_gammasgn_f64(v + 1)) * sum * half;
}

/* Miller's method: the recurrence downward from nothing, scaled by Neumann's sum (DLMF 10.23.15).
 * Then Steed's fraction for the logarithmic derivative p + i q of J + i Y leads to Y. */
CG_COLD_FN double
cg_bessel_miller(double v, double x, bool second_kind)
{
    const double whole = floor(v), base = v - whole;
    double above = 0, now = 1e-150, wanted = 0, sum = 0;

    CG_NO_UNROLL
    for (int n = (int)(fmax(second_kind ? 0 : v, x) + 12 * cbrt(x) + 8); n > 0; n--) {
        const double below = 2 * (base + n) / x * now - above;

        wanted = n == whole ? now : wanted;
        if (n % 2 == 0)
            sum = sum * (base + n / 2) / (n / 2 + 1) + (base + n) * now;
        above = now;
        now = below;
    }
    const double scale = pow(x / 2, base) / (tgamma(base + 1) * (now + sum));
    if (!second_kind)
        return (whole == 0 ? now : wanted) * scale;

    double re = 0, im = 0;
    CG_NO_UNROLL
    for (int k = 64; k > 0; k--) {
        const double across = 2 * x + re, up = 2 * k + im;
        const double factor = ((k - 0.5) * (k - 0.5) - base * base) / (across * across + up * up);

        re = across * factor;
        im = -up * factor;
    }
    const double p = -(0.5 + im) / x, q = 1 + re / x, j = now * scale;
    const double y = (p * j - (base / x * j - above * scale)) / q;
    return cg_bessel_recur(q * j + p * y + base / x * y, y, base, v, 1, x);
}

/* J or Y, for v >= 0 and x > 2. */
CG_COLD_FN double
cg_bessel_of_order(double v, double x, bool second_kind)
{
    if (cg_debye_converges(v, x)) {
        const cg_bessels both = cg_debye_expansion(v, x);

        return second_kind ? both.y : both.j;
    }
    return x < CG_MILLER_BELOW ? cg_bessel_miller(v, x, second_kind)
                               : cg_bessel_across(v, x, second_kind);
}

CG_LONG(jv, double v, double x)
{
    const bool whole = v == floor(v);
    const double sign = whole && (v < 0) != (x < 0) ? cospi(v) : 1;

    if (v != v || !CG_IS_FINITE(x) || (x < 0 && !whole))
        return CG_NAN;
    if (CG_IS_INFINITE(v))
        return x < 0 ? CG_NAN : 0;
    v = whole ? fabs(v) : v;
    x = fabs(x);
    if (x == 0)
        return v < 0 ? cg_gammasgn_f64(v + 1) * CG_INFINITY : v == 0;
    if (x <= 2 || (v < 170 && x * x < 4 * (v + 1)))
        return sign * cg_bessel_series(v, x);

    const double j = cg_bessel_of_order(fabs(v), x, false);
    return v >= 0 ? sign * j : j * cospi(v) + cg_bessel_of_order(-v, x, true) * sinpi(v);
}

CG_LONG(yn, double order, double x)
{
    const double n = fabs(trunc(order)), sign = order < 0 ? cospi(n) : 1;

    if (!(x >= 0) || !CG_IS_FINITE(n))
        return CG_NAN;
    if (n == 0 || x == CG_INFINITY)
        return cg_y0_f64(x);
    if (n > 100 && x > 2)
        return sign * cg_bessel_of_order(n, x, true);
    /* Up to x = 2, every order beyond 200 overflows. */
    return sign * cg_bessel_recur(cg_y0_f64(x), cg_y1_f64(x), 1, fmin(n, 200.0), 1, fabs(x));
}
