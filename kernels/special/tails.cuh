/* What the incomplete gamma and beta functions share, in double. */

enum { CG_QUADRATURE_FROM = 100, CG_MOST_TERMS = 500 };

/* One tail of a distribution with a shape `a`, as exp(log_front) * ratio, so that its logarithm
 * cannot underflow. The density over log(x), or logit(x), is shape * exp(log_front). */
typedef struct cg_tail {
    double log_front, ratio, shape;
    bool upper;
} cg_tail;

CG_FN double
cg_tail_area(cg_tail tail, bool upper)
{
    const double area = fmin(exp(tail.log_front) * tail.ratio, 1.0);

    return tail.upper == upper ? area : 1 - area;
}

/* The step of Newton's method in log(x), or logit(x), toward a tail whose logarithm is `wanted`.
 * That is concave in those variables, so the method converges from anywhere. */
CG_FN double
cg_tail_step(cg_tail tail, bool upper, double wanted)
{
    const double area = cg_tail_area(tail, upper);
    const double step = tail.upper == upper
                            ? (wanted - tail.log_front - log(tail.ratio)) * tail.ratio / tail.shape
                            : (wanted - log(area)) * exp(log(area / tail.shape) - tail.log_front);

    return upper ? -step : step;
}

/* The integral over d > 0 of a density that starts at 1 with the given slope, and is a product of
 * (1 + u d)^p, (1 + v d)^q and an exponential. With p and q large or 0, it is a piece of a bell,
 * and one Gauss-Legendre rule covers it up to where it has fallen to exp(-38). */
CG_COLD_FN double
cg_bell_integral(double slope, double p, double u, double q, double v)
{
#define CG_LOG_BELL(d)                                 \
    (slope * d + p * cg_log_excess(u * d, 1 + u * d) + \
     (q == 0 ? 0 : q * cg_log_excess(v * d, 1 + v * d)))
    double end = 76 / (sqrt(slope * slope + 76 * (p * u * u + q * v * v)) - slope), sum = 0;

    CG_NO_UNROLL
    for (int i = 0; i < 2; i++)
        end -= (CG_LOG_BELL(end) + 38) /
               (slope - p * u * u * end / (1 + u * end) - q * v * v * end / (1 + v * end));
    CG_NO_UNROLL
    for (int i = 0; i < 24; i++) {
        const double d = end * cg_gauss_legendre_f64(2 * i);

        sum += cg_gauss_legendre_f64(2 * i + 1) * exp(CG_LOG_BELL(d));
    }
    return sum * end;
}
