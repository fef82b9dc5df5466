/* Attempts at Poisson and binomial counts. CG_METHOD names the function to use. Its constants come
 * from cgpuarray/random/_seeded/samplers.py, and each step is rounded as in NumPy. */
typedef double cg_value;

/* By multiplying uniform values until they fall to exp(-mean). */
CG_FN bool
cg_small_poisson(cg_cursor *cursor, const cg_attempts_plan *p, cg_value *count)
{
    double product = cg_next_uniform(cursor);

    for (*count = 0; product > p->parameters.real[0] && !cursor->doubtful; ++*count)
        product *= cg_next_uniform(cursor);
    return true;
}

/* Hoermann's transformed rejection with a squeeze, PTRS. */
CG_FN bool
cg_large_poisson(cg_cursor *cursor, const cg_attempts_plan *p, cg_value *count)
{
    const double *given = p->parameters.real;
    const double mean = given[0], log_mean = given[1], a = given[2], b = given[3];
    const double hat = given[4], squeeze = given[5];
    const double u = cg_next_uniform(cursor) - 0.5, v = cg_next_uniform(cursor);
    const double margin = 0.5 - CG_BUILTIN(fabs)(u);
    const double k = *count = CG_BUILTIN(floor)((2 * a / margin + b) * u + mean + 0.43);

    if (margin >= 0.07 && v <= squeeze)
        return true;
    if (k < 0 || (margin < 0.013 && v > margin))
        return false;
    return cg_below(cursor, CG_BUILTIN(log)(v * hat / (a / (margin * margin) + b)),
                    k * log_mean - mean - CG_BUILTIN(lgamma)(k + 1),
                    1e-12 + 4e-15 * (mean + k * log_mean));
}

/* Both binomial methods count the rarer outcome, whose probability is `chance`. */
enum { CG_TRIALS, CG_CHANCE, CG_MIRRORED, CG_BINOMIAL_CONSTANTS };

CG_FN double
cg_successes(const double *given, double rarer)
{
    return given[CG_MIRRORED] != 0 ? given[CG_TRIALS] - rarer : rarer;
}

/* By subtracting the probabilities of 0, 1, 2... from a uniform value. */
CG_FN bool
cg_small_binomial(cg_cursor *cursor, const cg_attempts_plan *p, cg_value *count)
{
    const double *given = p->parameters.real, *own = given + CG_BINOMIAL_CONSTANTS;
    const double n = given[CG_TRIALS], chance = given[CG_CHANCE], most = own[1], slack = own[2];
    double left = cg_next_uniform(cursor), probability = own[0], k = 0;

    while (cg_below(cursor, probability, left, slack)) {
        if (++k > most)
            return false;
        left -= probability;
        probability = (n - k + 1) * chance * probability / (k * (1 - chance));
    }
    *count = cg_successes(given, k);
    return true;
}

/* The remainder of Stirling's series. NumPy's first coefficient depends on its version. */
CG_FN double
cg_stirling(double x, double first)
{
    const double square = x * x;

    return (first - (462 - (132 - (99 - 140 / square) / square) / square) / square) / x / 166320;
}

/* Whether `v` is at most the probability of k over that of the mode. */
CG_FN bool
cg_is_likely(cg_cursor *cursor, const double *given, double mode, double k, double v)
{
    const double n = given[CG_TRIALS], chance = given[CG_CHANCE], rest = 1 - chance;
    const double first = given[CG_BINOMIAL_CONSTANTS + 8], sign = given[CG_BINOMIAL_CONSTANTS + 9];
    const double variance = n * chance * rest, gap = CG_BUILTIN(fabs)(k - mode);

    if (gap <= 20 || gap >= variance / 2 - 1) {
        const double odds = chance / rest, scaled = odds * (n + 1);
        double ratio = 1;

        for (double i = mode + 1; i <= k && ratio > 0; i++)
            ratio *= scaled / i - odds;
        for (double i = k + 1; i <= mode && ratio > 0; i++)
            ratio /= scaled / i - odds;
        return v <= ratio;
    }

    const double level = CG_BUILTIN(log)(v), normal = -gap * gap / (2 * variance);
    const double error = gap / variance * ((gap * (gap / 3 + 0.625) + 1.0 / 6) / variance + 0.5);
    if (cg_below(cursor, level, normal - error, 1e-13))
        return true;
    if (cg_below(cursor, normal + error, level, 1e-13))
        return false;

    const double peak = mode + 1, peak_rest = n + 1 - mode, here = k + 1, here_rest = n + 1 - k;
    const double exact = (mode + 0.5) * CG_BUILTIN(log)(peak / here) +
                         (n - mode + 0.5) * CG_BUILTIN(log)(peak_rest / here_rest) +
                         (k - mode) * CG_BUILTIN(log)(here_rest * chance / (here * rest)) +
                         cg_stirling(peak, first) + cg_stirling(peak_rest, first) +
                         sign * (cg_stirling(here, first) + cg_stirling(here_rest, first));
    return cg_below(cursor, level, exact, 1e-12 + 1e-14 * gap);
}

/* Kachitvichyanukul and Schmeiser's BTPE. The hat is a triangle, two parallelograms and two
 * exponential tails, and `areas` are their running totals. */
CG_FN bool
cg_large_binomial(cg_cursor *cursor, const cg_attempts_plan *p, cg_value *count)
{
    const double *given = p->parameters.real, *areas = given + CG_BINOMIAL_CONSTANTS;
    const double mode = areas[4], height = areas[5], *rates = areas + 6;
    const double left = mode + 0.5 - areas[0], right = mode + 0.5 + areas[0];
    const double u = cg_next_uniform(cursor) * areas[3];
    double v = cg_next_uniform(cursor), x;

    if (u <= areas[0]) {
        *count = cg_successes(given, CG_BUILTIN(floor)(mode + 0.5 - areas[0] * v + u));
        return true;
    }
    if (u <= areas[1]) {
        x = left + (u - areas[0]) / height;
        v = v * height + 1 - CG_BUILTIN(fabs)(mode - x + 0.5) / areas[0];
        if (v > 1)
            return false;
    } else {
        const int side = u > areas[2];
        const double inward = CG_BUILTIN(log)(v) / rates[side];

        x = side ? right - inward : left + inward;
        cg_below(cursor, x, CG_BUILTIN(rint)(x), 1e-15 * (right - inward));
        if (x < 0 || x >= given[CG_TRIALS] + 1)
            return false;
        v = v * (u - areas[1 + side]) * rates[side];
    }
    *count = cg_successes(given, CG_BUILTIN(floor)(x));
    return cg_is_likely(cursor, given, mode, CG_BUILTIN(floor)(x), v);
}

#define cg_attempt CG_METHOD

CG_FN void
cg_store(const cg_attempts_plan *p, cg_i64 index, cg_value count)
{
    ((cg_i64 *)p->out)[p->offset + index] = (cg_i64)count;
}
