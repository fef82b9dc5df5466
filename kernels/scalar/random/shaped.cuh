/* Continuous distributions that are sampled by rejection, in float64. */
#include "kernels/scalar/random/sequence.cuh"

/* A gamma variate of this shape, or of shape + 1 if that is below 1: Marsaglia and Tsang's
 * method. */
CG_COLD_FN double
cg_raised_gamma(cg_u64 state, double shape)
{
    const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3, c = 1 / CG_LIBM(sqrt)(9 * d);

    if (!CG_IS_FINITE(d))
        return d;
    CG_ATTEMPTS {
        const double x = cg_random_normal_f64(cg_next_bits(&state)), u = cg_next_uniform(&state);
        const double root = 1 + c * x, v = root * root * root, square = x * x;

        if (v > 0 && (u < 1 - 0.0331 * square * square ||
                      CG_LIBM(log)(u) < square / 2 + d * (1 - v + CG_LIBM(log)(v))))
            return d * v;
    }
    return d;
}

/* A raised variate times exp(-this / shape) has the shape that was asked for. */
CG_FN double
cg_gamma_lowering(cg_u64 bits, double shape)
{
    return shape < 1 ? cg_random_exponential_f64(bits) : 0;
}

CG_COLD_FN double
cg_random_gamma_f64(cg_u64 state, double shape)
{
    const double raised = cg_raised_gamma(state, shape);

    return shape < 1 ? raised * CG_LIBM(exp)(-cg_gamma_lowering(state, shape) / shape) : raised;
}

/* x / (x + y) for two gamma variates. With small shapes both underflow, but their ratio need
 * not. */
CG_COLD_FN double
cg_random_beta_f64(cg_u64 state, double a, double b)
{
    const cg_u64 first = cg_next_bits(&state), second = cg_next_bits(&state);
    const double least = a < b ? a : b;
    double x = cg_raised_gamma(first, a), y = cg_raised_gamma(second, b);

    if (least < 1) {
        const double gap = (cg_gamma_lowering(first, a) * (least / a) -
                            cg_gamma_lowering(second, b) * (least / b)) /
                           least;
        const double factor = CG_LIBM(exp)(-CG_LIBM(fabs)(gap));

        x *= gap > 0 ? factor : 1;
        y *= gap > 0 ? 1 : factor;
    }
    return x / (x + y);
}

/* Centred on 0. Best and Fisher's wrapped Cauchy proposal, written in the tangent of half the
 * angle, where nothing cancels for any concentration. */
CG_COLD_FN double
cg_random_vonmises_f64(cg_u64 state, double kappa)
{
    const double least = 0.5 + 0.25 / (CG_LIBM(hypot)(0.5, kappa) + kappa);
    const double width = CG_LIBM(sqrt)(least / 2 / (least / 2 + kappa));
    double t = 0;

    CG_ATTEMPTS {
        t = width * CG_LIBM(tan)(CG_PI * (cg_next_uniform(&state) - 0.5));
        const double c = least + 2 * (kappa * t * t) / (1 + t * t);

        if (!(cg_next_uniform(&state) > c * CG_LIBM(exp)(1 - c)))
            break;
    }
    return 2 * CG_LIBM(atan)(t);
}
