/* Discrete distributions that are sampled by a search or by rejection. */
#include "kernels/scalar/random/sequence.cuh"

#define CG_SEARCHED_MEAN 10 /* Below it, adding up probabilities from 0 is the faster way. */
#define CG_NEGLIGIBLE 1e-20 /* Ends a search that rounding has left unfinished. */

/* The logarithm of Poisson's probability of `k`. Its large terms are cancelled beforehand, so it is
 * accurate for any mean. Binomial and hypergeometric probabilities are products of these. */
CG_COLD_FN double
cg_log_poisson(double k, double mean)
{
    if (k < 16) {
        double factorial = 1;

        for (int i = 2; i <= k; i++)
            factorial *= i;
        return k * CG_BUILTIN(log)(mean) - mean - CG_BUILTIN(log)(factorial);
    }
    const double excess = k - mean, r = 1 / k;
    const double stirling = r * (1.0 / 12 - r * r * (1.0 / 360 - r * r * (1.0 / 1260)));

    return excess - k * CG_BUILTIN(log1p)(excess / mean) - stirling -
           CG_BUILTIN(log)(6.283185307179586 * k) / 2;
}

/* That of `k` successes in `n` trials, but for a term that depends only on `n`. */
CG_FN double
cg_log_binomial(double k, double n, double p)
{
    return cg_log_poisson(k, n * p) + cg_log_poisson(n - k, n * (1 - p));
}

/* A float, so that a NaN or a huge mean passes through. Large means take Hormann's transformed
 * rejection, PTRS. */
CG_COLD_FN double
cg_random_poisson_f64(cg_u64 state, double mean)
{
    if (mean < CG_SEARCHED_MEAN) {
        double u = cg_next_uniform(&state), mass = CG_BUILTIN(exp)(-mean), k = 0;

        while (u > mass && mass > CG_NEGLIGIBLE) {
            u -= mass;
            mass *= mean / ++k;
        }
        return k;
    }
    const double b = 0.931 + 2.53 * CG_BUILTIN(sqrt)(mean), a = 0.02483 * b - 0.059;
    const double sure = 0.9277 - 3.6224 / (b - 2), area = 1.1239 + 1.1328 / (b - 3.4);

    CG_ATTEMPTS {
        const double u = cg_next_uniform(&state) - 0.5, v = cg_next_uniform(&state);
        const double edge = 0.5 - CG_BUILTIN(fabs)(u);
        const double k = CG_BUILTIN(floor)((2 * a / edge + b) * u + mean + 0.43);

        if (edge >= 0.07 && v <= sure)
            return k;
        if (k >= 0 &&
            CG_BUILTIN(log)(v * area / (a / (edge * edge) + b)) <= cg_log_poisson(k, mean))
            return k;
    }
    return mean;
}

/* For 0 < p <= 1/2. Large means take Hormann's BTRS. */
CG_FN double
cg_rare_successes(cg_u64 state, double n, double p)
{
    if (n * p < CG_SEARCHED_MEAN) {
        const double odds = p / (1 - p);
        double u = cg_next_uniform(&state), k = 0;
        double mass = CG_BUILTIN(exp)(n * CG_BUILTIN(log1p)(-p));

        while (u > mass && mass > CG_NEGLIGIBLE && k < n) {
            u -= mass;
            mass *= odds * (n - k) / (k + 1);
            k++;
        }
        return k;
    }
    const double spread = CG_BUILTIN(sqrt)(n * p * (1 - p)), mode = CG_BUILTIN(floor)((n + 1) * p);
    const double b = 1.15 + 2.53 * spread, a = 0.0248 * b - 0.0873 + 0.01 * p;
    const double sure = 0.92 - 4.2 / b, area = (2.83 + 5.1 / b) * spread;
    const double peak = cg_log_binomial(mode, n, p);

    CG_ATTEMPTS {
        const double u = cg_next_uniform(&state) - 0.5, v = cg_next_uniform(&state);
        const double edge = 0.5 - CG_BUILTIN(fabs)(u);
        const double k = CG_BUILTIN(floor)((2 * a / edge + b) * u + n * p + 0.5);

        if (k < 0 || k > n)
            continue;
        if ((edge >= 0.07 && v <= sure) ||
            CG_BUILTIN(log)(v * area / (a / (edge * edge) + b)) <= cg_log_binomial(k, n, p) - peak)
            return k;
    }
    return mode;
}

/* A `p` that is NaN counts as 0. */
CG_COLD_FN cg_i64
cg_random_binomial_i64(cg_u64 state, cg_i64 n, double p)
{
    const double rare = p > 0.5 ? 1 - p : p;
    const cg_i64 k = n > 0 && rare > 0 ? (cg_i64)cg_rare_successes(state, (double)n, rare) : 0;

    return p > 0.5 ? n - k : k;
}

/* For 0 < few <= many, and a sample of at most half: Stadlober's ratio of uniforms. */
CG_FN double
cg_few_in_sample(cg_u64 state, double few, double many, double sample)
{
    const double total = few + many, p = sample / total, most = few < sample ? few : sample;
    const double variance = few * p * (1 - p) * many / (total - 1);
    const double width = 1.7155277699214135 * CG_BUILTIN(sqrt)(variance + 0.5) + 0.8989161620588988;
    const double mode = CG_BUILTIN(floor)((sample + 1) * (few + 1) / (total + 2));
    const double peak = cg_log_binomial(mode, few, p) + cg_log_binomial(sample - mode, many, p);

    CG_ATTEMPTS {
        const double u = cg_next_uniform(&state), v = cg_next_uniform(&state);
        const double k = CG_BUILTIN(floor)(few * p + 0.5 + width * (v - 0.5) / u);

        if (k >= 0 && k <= most &&
            2 * CG_BUILTIN(log)(u) <=
                cg_log_binomial(k, few, p) + cg_log_binomial(sample - k, many, p) - peak)
            return k;
    }
    return mode;
}

/* An operation has three operands at most, so the counts of good and bad items travel as the two
 * parts of `urn`. */
CG_COLD_FN cg_i64
cg_random_hypergeometric_i64(cg_u64 state, cg_c128 urn, double sample)
{
    const double good = urn.re, bad = urn.im, left = good + bad - sample;
    const double few = good < bad ? good : bad, many = good < bad ? bad : good;
    const double smaller = sample < left ? sample : left;
    const double k = few > 0 && smaller > 0 ? cg_few_in_sample(state, few, many, smaller) : 0;
    const double taken = good < bad ? k : smaller - k;

    return (cg_i64)(sample < left ? taken : good - taken);
}

/* Devroye's method, with proposals only from the range of int64, so that an exponent near 1 is no
 * slower than any other. */
CG_COLD_FN cg_i64
cg_random_zipf_i64(cg_u64 state, double a)
{
    const double power = a - 1, ln2 = 0.6931471805599453;
    const double reach = CG_BUILTIN(expm1)(-63 * ln2 * power);
    const double first = CG_BUILTIN(expm1)(-ln2 * power);

    CG_ATTEMPTS {
        const double u = cg_next_uniform(&state), v = cg_next_uniform(&state);
        const double k = CG_BUILTIN(floor)(CG_BUILTIN(exp)(-CG_BUILTIN(log1p)(u * reach) / power));

        if (k < 0x1p63 && v * k * CG_BUILTIN(expm1)(-power * CG_BUILTIN(log1p)(1 / k)) >= first)
            return (cg_i64)k;
    }
    return 1;
}
