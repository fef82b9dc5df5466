/* The rows of op_table.h for SciPy's special functions. The names that start with an underscore are
 * called by functions in cgpuarray/special/; SciPy has ufuncs of those names, or like them. */
#ifndef CG_EXPR_OP_TABLE_SPECIAL_H
#define CG_EXPR_OP_TABLE_SPECIAL_H

/* clang-format off */
#define CG_SPECIAL_OPS(X)                                                                          \
    X(ERF, "erf", 1, SPECIAL, INEXACT, SCIPY, NONE, STATISTICS, 20,                                \
      "Give the error function.")                                                                  \
    X(ERFC, "erfc", 1, SPECIAL, INEXACT, SCIPY, NONE, STATISTICS, 30,                              \
      "Give 1 - erf(x), accurately for large x.")                                                  \
    X(NDTR, "ndtr", 1, SPECIAL, INEXACT, SCIPY, NONE, STATISTICS, 30,                              \
      "Give the area under the standard normal density up to x.")                                  \
    X(EXPIT, "expit", 1, SPECIAL, FLOATS, SCIPY, NONE, STATISTICS, 30,                             \
      "Give the logistic function, 1 / (1 + exp(-x)).")                                            \
    X(LOGIT, "logit", 1, SPECIAL, FLOATS, SCIPY_WHOLE, NONE, STATISTICS, 40,                       \
      "Give log(x / (1 - x)), the inverse of expit.")                                              \
    X(XLOGY, "xlogy", 2, SPECIAL, INEXACT, SCIPY, NONE, STATISTICS, 20,                            \
      "Give x1 * log(x2), or 0 where x1 is 0 and x2 is not NaN.")                                  \
    X(ERFCX, "erfcx", 1, SPECIAL, INEXACT, SCIPY, NONE, NORMAL, 40,                                \
      "Give exp(x**2) * erfc(x), without overflow on the way.")                                    \
    X(ERFINV, "erfinv", 1, SPECIAL, FLOATS, SCIPY, NONE, NORMAL, 30,                               \
      "Give the inverse of erf.")                                                                  \
    X(ERFCINV, "erfcinv", 1, SPECIAL, FLOATS, SCIPY, NONE, NORMAL, 40,                             \
      "Give the inverse of erfc.")                                                                 \
    X(NDTRI, "ndtri", 1, SPECIAL, FLOATS, SCIPY, NONE, NORMAL, 40,                                 \
      "Give the inverse of ndtr.")                                                                 \
    X(LOG_NDTR, "log_ndtr", 1, SPECIAL, INEXACT, SCIPY, NONE, NORMAL, 60,                          \
      "Give log(ndtr(x)), accurately in both tails.")                                              \
    X(SPECIAL_CBRT, "cbrt", 1, SPECIAL, FLOATS, SCIPY, NONE, POWER, 20,                            \
      "Give the cube root.")                                                                       \
    X(SPECIAL_EXP2, "exp2", 1, SPECIAL, FLOATS, SCIPY, NONE, POWER, 20,                            \
      "Give 2**x.")                                                                                \
    X(SPECIAL_EXPM1, "expm1", 1, SPECIAL, INEXACT, SCIPY, NONE, POWER, 20,                         \
      "Give exp(x) - 1, accurately near zero.")                                                    \
    X(SPECIAL_LOG1P, "log1p", 1, SPECIAL, INEXACT, SCIPY, NONE, POWER, 20,                         \
      "Give log(1 + x), accurately near zero.")                                                    \
    X(ROUND, "round", 1, SPECIAL, FLOATS, SCIPY, NONE, ELEMENTARY, 1,                              \
      "Give the nearest integer, and for a tie the even one.")                                     \
    X(EXP10, "exp10", 1, SPECIAL, FLOATS, SCIPY, NONE, ELEMENTARY, 30,                             \
      "Give 10**x.")                                                                               \
    X(COSM1, "cosm1", 1, SPECIAL, FLOATS, SCIPY, NONE, ELEMENTARY, 20,                             \
      "Give cos(x) - 1, accurately near zero.")                                                    \
    X(EXPREL, "exprel", 1, SPECIAL, FLOATS, SCIPY, NONE, ELEMENTARY, 40,                           \
      "Give (exp(x) - 1) / x, which is 1 at zero.")                                                \
    X(LOG_EXPIT, "log_expit", 1, SPECIAL, FLOATS, SCIPY, NONE, ELEMENTARY, 40,                     \
      "Give log(expit(x)), accurately in both tails.")                                             \
    X(XLOG1PY, "xlog1py", 2, SPECIAL, INEXACT, SCIPY, NONE, ELEMENTARY, 20,                        \
      "Give x1 * log1p(x2), or 0 where x1 is 0 and x2 is not NaN.")                                \
    X(ENTR, "entr", 1, SPECIAL, FLOATS, SCIPY, NONE, ELEMENTARY, 20,                               \
      "Give -x * log(x), which is 0 at zero and -inf below it.")                                   \
    X(REL_ENTR, "rel_entr", 2, SPECIAL, FLOATS, SCIPY, NONE, ELEMENTARY, 40,                       \
      "Give x1 * log(x1 / x2), which is 0 where x1 is 0.")                                         \
    X(KL_DIV, "kl_div", 2, SPECIAL, FLOATS, SCIPY, NONE, CANCELLING, 60,                           \
      "Give rel_entr(x1, x2) - x1 + x2.")                                                          \
    X(HUBER, "huber", 2, SPECIAL, FLOATS, SCIPY, NONE, ELEMENTARY, 4,                              \
      "Give Huber's loss of the residual x2, which is quadratic up to x1.")                        \
    X(PSEUDO_HUBER, "pseudo_huber", 2, SPECIAL, FLOATS, SCIPY, NONE, ELEMENTARY, 60,               \
      "Give x1**2 * (sqrt(1 + (x2 / x1)**2) - 1), a smooth form of huber.")                        \
    X(BOXCOX, "boxcox", 2, SPECIAL, FLOATS, SCIPY, NONE, ELEMENTARY, 60,                           \
      "Give (x1**x2 - 1) / x2, or log(x1) where x2 is 0.")                                         \
    X(BOXCOX1P, "boxcox1p", 2, SPECIAL, FLOATS, SCIPY, NONE, ELEMENTARY, 60,                       \
      "Give boxcox(1 + x1, x2), accurately for small x1.")                                         \
    X(INV_BOXCOX, "inv_boxcox", 2, SPECIAL, FLOATS, SCIPY, NONE, CANCELLING, 60,                   \
      "Give the y for which boxcox(y, x2) is x1.")                                                 \
    X(INV_BOXCOX1P, "inv_boxcox1p", 2, SPECIAL, FLOATS, SCIPY, NONE, CANCELLING, 60,               \
      "Give the y for which boxcox1p(y, x2) is x1.")                                               \
    X(GAMMA, "gamma", 1, SPECIAL, INEXACT, SCIPY, NONE, GAMMA, 60,                                 \
      "Give the gamma function.")                                                                  \
    X(GAMMALN, "gammaln", 1, SPECIAL, FLOATS, SCIPY, NONE, GAMMA, 60,                              \
      "Give the logarithm of the magnitude of the gamma function.")                                \
    X(GAMMASGN, "gammasgn", 1, SPECIAL, FLOATS, SCIPY, NONE, GAMMA, 4,                             \
      "Give the sign of the gamma function.")                                                      \
    X(LOGGAMMA, "loggamma", 1, SPECIAL, INEXACT, SCIPY, NONE, GAMMA, 60,                           \
      "Give the principal branch of the logarithm of the gamma function.")                         \
    X(RGAMMA, "rgamma", 1, SPECIAL, INEXACT, SCIPY, NONE, GAMMA, 80,                               \
      "Give 1 / gamma(x), which is 0 at the poles.")                                               \
    X(PSI, "psi", 1, SPECIAL, INEXACT, SCIPY, NONE, GAMMA, 60,                                     \
      "Give the digamma function, which is the derivative of loggamma.")                           \
    X(BETA, "beta", 2, SPECIAL, FLOATS, SCIPY, NONE, BETA, 200,                                    \
      "Give gamma(x1) * gamma(x2) / gamma(x1 + x2).")                                              \
    X(BETALN, "betaln", 2, SPECIAL, FLOATS, SCIPY, NONE, BETA, 200,                                \
      "Give the logarithm of the magnitude of beta.")                                              \
    X(BINOM, "binom", 2, SPECIAL, FLOATS, SCIPY, NONE, BETA, 200,                                  \
      "Give the binomial coefficient of real numbers, x1 choose x2.")                              \
    X(POCH, "poch", 2, SPECIAL, FLOATS, SCIPY, NONE, BETA, 200,                                    \
      "Give the rising factorial, gamma(x1 + x2) / gamma(x1).")                                    \
    X(GAMMAINC, "gammainc", 2, SPECIAL, FLOATS, SCIPY, NONE, INCOMPLETE_GAMMA, 250,                \
      "Give the regularized lower incomplete gamma function of shape x1.")                         \
    X(GAMMAINCC, "gammaincc", 2, SPECIAL, FLOATS, SCIPY, NONE, INCOMPLETE_GAMMA, 250,              \
      "Give 1 - gammainc(x1, x2), accurately where it is small.")                                  \
    X(GAMMAINCINV, "gammaincinv", 2, SPECIAL, FLOATS, SCIPY, NONE, INCOMPLETE_GAMMA, 250,          \
      "Give the y for which gammainc(x1, y) is x2.")                                               \
    X(GAMMAINCCINV, "gammainccinv", 2, SPECIAL, FLOATS, SCIPY, NONE, INCOMPLETE_GAMMA, 250,        \
      "Give the y for which gammaincc(x1, y) is x2.")                                              \
    X(CHDTR, "chdtr", 2, SPECIAL, FLOATS, SCIPY, NONE, INCOMPLETE_GAMMA, 250,                      \
      "Give the area up to x2 under the chi-squared density with x1 degrees of freedom.")          \
    X(CHDTRC, "chdtrc", 2, SPECIAL, FLOATS, SCIPY, NONE, INCOMPLETE_GAMMA, 250,                    \
      "Give the area beyond x2 under the chi-squared density with x1 degrees of freedom.")         \
    X(CHDTRI, "chdtri", 2, SPECIAL, FLOATS, SCIPY, NONE, INCOMPLETE_GAMMA, 250,                    \
      "Give the y for which chdtrc(x1, y) is x2.")                                                 \
    X(PDTR, "pdtr", 2, SPECIAL, FLOATS, SCIPY, NONE, INCOMPLETE_GAMMA, 250,                        \
      "Give the chance that a Poisson count of mean x2 is at most x1.")                            \
    X(PDTRC, "pdtrc", 2, SPECIAL, FLOATS, SCIPY, NONE, INCOMPLETE_GAMMA, 250,                      \
      "Give the chance that a Poisson count of mean x2 exceeds x1.")                               \
    X(BETAINC, "betainc", 3, SPECIAL, FLOATS, SCIPY, NONE, INCOMPLETE_BETA, 250,                   \
      "Give the regularized incomplete beta function of shapes x1 and x2.")                        \
    X(BETAINCINV, "betaincinv", 3, SPECIAL, FLOATS, SCIPY, NONE, INCOMPLETE_BETA, 250,             \
      "Give the y for which betainc(x1, x2, y) is x3.")                                            \
    X(FDTR, "fdtr", 3, SPECIAL, FLOATS, SCIPY, NONE, INCOMPLETE_BETA, 250,                         \
      "Give the area up to x3 under the F density with x1 and x2 degrees of freedom.")             \
    X(FDTRC, "fdtrc", 3, SPECIAL, FLOATS, SCIPY, NONE, INCOMPLETE_BETA, 250,                       \
      "Give the area beyond x3 under the F density with x1 and x2 degrees of freedom.")            \
    X(J0, "j0", 1, SPECIAL, FLOATS, SCIPY, NONE, BESSEL, 50,                                       \
      "Give the Bessel function of the first kind, of order 0.")                                   \
    X(J1, "j1", 1, SPECIAL, FLOATS, SCIPY, NONE, BESSEL, 50,                                       \
      "Give the Bessel function of the first kind, of order 1.")                                   \
    X(Y0, "y0", 1, SPECIAL, FLOATS, SCIPY, NONE, BESSEL, 50,                                       \
      "Give the Bessel function of the second kind, of order 0.")                                  \
    X(Y1, "y1", 1, SPECIAL, FLOATS, SCIPY, NONE, BESSEL, 50,                                       \
      "Give the Bessel function of the second kind, of order 1.")                                  \
    X(JV, "jv", 2, SPECIAL, INEXACT, SCIPY, NONE, BESSEL_ORDER, 250,                               \
      "Give the Bessel function of the first kind, of real order x1.")                             \
    X(YN, "yn", 2, SPECIAL, FLOATS, SCIPY_WHOLE, NONE, BESSEL_ORDER, 250,                          \
      "Give the Bessel function of the second kind, of whole order x1.")                           \
    X(I0, "i0", 1, SPECIAL, FLOATS, SCIPY, NONE, MODIFIED_BESSEL, 50,                              \
      "Give the modified Bessel function of the first kind, of order 0.")                          \
    X(I1, "i1", 1, SPECIAL, FLOATS, SCIPY, NONE, MODIFIED_BESSEL, 50,                              \
      "Give the modified Bessel function of the first kind, of order 1.")                          \
    X(I0E, "i0e", 1, SPECIAL, FLOATS, SCIPY, NONE, MODIFIED_BESSEL, 50,                            \
      "Give exp(-abs(x)) * i0(x).")                                                                \
    X(I1E, "i1e", 1, SPECIAL, FLOATS, SCIPY, NONE, MODIFIED_BESSEL, 50,                            \
      "Give exp(-abs(x)) * i1(x).")                                                                \
    X(K0, "k0", 1, SPECIAL, FLOATS, SCIPY, NONE, MODIFIED_BESSEL, 60,                              \
      "Give the modified Bessel function of the second kind, of order 0.")                         \
    X(K1, "k1", 1, SPECIAL, FLOATS, SCIPY, NONE, MODIFIED_BESSEL, 60,                              \
      "Give the modified Bessel function of the second kind, of order 1.")                         \
    X(K0E, "k0e", 1, SPECIAL, FLOATS, SCIPY, NONE, MODIFIED_BESSEL, 60,                            \
      "Give exp(x) * k0(x).")                                                                      \
    X(K1E, "k1e", 1, SPECIAL, FLOATS, SCIPY, NONE, MODIFIED_BESSEL, 60,                            \
      "Give exp(x) * k1(x).")                                                                      \
    X(EXP1, "exp1", 1, SPECIAL, INEXACT, SCIPY, NONE, INTEGRAL, 80,                                \
      "Give the exponential integral E1.")                                                         \
    X(EXPI, "expi", 1, SPECIAL, INEXACT, SCIPY, NONE, INTEGRAL, 250,                               \
      "Give the exponential integral Ei.")                                                         \
    X(EXPN, "expn", 2, SPECIAL, FLOATS, SCIPY_WHOLE, NONE, INTEGRAL, 250,                          \
      "Give the exponential integral of whole order x1.")                                          \
    X(SINE_INTEGRAL, "sine_integral", 1, HIDDEN, INEXACT, SCIPY, NONE, INTEGRAL, 100,              \
      "Give the first result of sici.")                                                            \
    X(COSINE_INTEGRAL, "cosine_integral", 1, HIDDEN, INEXACT, SCIPY, NONE, INTEGRAL, 100,          \
      "Give the second result of sici.")                                                           \
    X(ELLIPK, "ellipk", 1, SPECIAL, FLOATS, SCIPY, NONE, ELLIPTIC, 100,                            \
      "Give the complete elliptic integral of the first kind, of the parameter m.")                \
    X(ELLIPKM1, "ellipkm1", 1, SPECIAL, FLOATS, SCIPY, NONE, ELLIPTIC, 100,                        \
      "Give ellipk(1 - x), accurately for small x.")                                               \
    X(ELLIPE, "ellipe", 1, SPECIAL, FLOATS, SCIPY, NONE, ELLIPTIC, 100,                            \
      "Give the complete elliptic integral of the second kind, of the parameter m.")               \
    X(ZETA, "_zeta", 2, SPECIAL, FLOATS, SCIPY, NONE, ZETA, 250,                                   \
      "Give Hurwitz's zeta function.")                                                             \
    X(RIEMANN_ZETA, "_riemann_zeta", 1, SPECIAL, INEXACT, SCIPY, NONE, ZETA, 250,                  \
      "Give Riemann's zeta function.")                                                             \
    X(SPH_LEGENDRE, "_sph_legendre", 3, SPECIAL, FLOATS, SCIPY, NONE, LEGENDRE, 250,               \
      "Give the spherical harmonic of degree x1 and order x2, at polar angle x3 and azimuth 0.")   \
    X(LAMBERTW, "_lambertw", 3, SPECIAL, COMPLEXES, SCIPY, NONE, LAMBERT, 250,                     \
      "Give branch x2 of Lambert's W function.")
/* clang-format on */

#endif
