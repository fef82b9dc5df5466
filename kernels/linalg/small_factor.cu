/* CG_ROUTINE on the held matrices, which have CG_N rows and columns. The result has CG_M rows and
 * CG_K columns, as have the right sides of a system, which are streamed.
 *
 * Whether a singular matrix is found so depends on rounding. So the factors are rounded as in the
 * OpenBLAS of NumPy's wheels: a column at a time, each element less one sum of uncontracted
 * products, and then times the reciprocal of the pivot. */
#include "kernels/linalg/small.cuh"

#define EACH_FROM(index, first) \
    CG_EACH(index, CG_N)        \
        if (index >= (first))
#define EACH_BELOW(index, end) \
    CG_EACH(index, CG_N)       \
        if (index < (end))
#define SCALE(x, real) MAKE(RE(x) * (real), IM(x) * (real))

/* LAPACK's measure of a pivot. */
CG_FN CG_REAL
cg_size(CG_NUM x)
{
    return CG_NUM_KIND == 'c' ? CG_LIBM(fabs)(RE(x)) + CG_LIBM(fabs)(IM(x)) : CG_LIBM(fabs)(RE(x));
}

typedef struct cg_factors {
    CG_NUM a[CG_N][CG_N];
    int sources[CG_N]; /* Where each row came from. */
    bool odd;          /* The number of swaps. */
    bool failed;
} cg_factors;

/* LU with partial pivoting. Registers cannot be indexed, so every row is offered the swap. */
CG_FN void
cg_eliminate(cg_factors *f)
{
    CG_EACH(i, CG_N)
        f->sources[i] = i;
    CG_EACH(k, CG_N) {
        EACH_FROM(i, 1) {
            CG_NUM sum = MAKE(0, 0);

            EACH_BELOW(j, i < k ? i : k)
                sum = ADD(sum, MUL(f->a[i][j], f->a[j][k]));
            f->a[i][k] = SUB(f->a[i][k], sum);
        }

        CG_REAL most = cg_size(f->a[k][k]);
        int best = k;

        EACH_FROM(i, k + 1) {
            const CG_REAL size = cg_size(f->a[i][k]);
            const bool better = size > most || size != size;

            best = better ? i : best;
            most = better ? size : most;
        }
        f->odd ^= best != k;
        f->failed |= most == 0;
        EACH_FROM(i, k + 1) {
            const int upper = f->sources[k], lower = f->sources[i];

            f->sources[k] = best == i ? lower : upper;
            f->sources[i] = best == i ? upper : lower;
            CG_EACH(j, CG_N) {
                const CG_NUM above = f->a[k][j], below = f->a[i][j];

                f->a[k][j] = best == i ? below : above;
                f->a[i][j] = best == i ? above : below;
            }
        }

        /* The reciprocal of a subnormal number would overflow. */
        const CG_REAL scale = most < CG_BY_WIDTH(0x1p-100f, 0x1p-1000) ? 0x1p60f : 1;
        const CG_NUM reciprocal = DIV(MAKE(1, 0), SCALE(f->a[k][k], scale));
        EACH_FROM(i, k + 1)
            f->a[i][k] = MUL(SCALE(f->a[i][k], scale), reciprocal);
    }
}

CG_FN void
cg_substitute(const cg_factors *f, cg_matrix b, cg_matrix result)
{
    CG_NO_UNROLL
    for (int column = 0; column < CG_K; column++) {
        CG_NUM x[CG_N];

        CG_EACH(i, CG_N) {
            x[i] = CG_ROUTINE == CG_SMALL_INV ? MAKE(f->sources[i] == column, 0)
                                              : cg_get(b, f->sources[i], column);
            EACH_BELOW(j, i)
                x[i] = SUB(x[i], MUL(f->a[i][j], x[j]));
        }
        CG_EACH(step, CG_N) {
            const int i = CG_N - 1 - step;

            EACH_FROM(j, i + 1)
                x[i] = SUB(x[i], MUL(f->a[i][j], x[j]));
            x[i] = DIV(x[i], f->a[i][i]);
            cg_put(result, i, column, f->failed ? MAKE(CG_NAN, 0) : x[i]);
        }
    }
}

/* Reads and writes the lower triangle. A NaN is no failure, as in NumPy. */
CG_FN void
cg_cholesky(cg_factors *f, cg_matrix result)
{
    CG_EACH(k, CG_N) {
        EACH_FROM(i, k) {
            CG_NUM sum = MAKE(0, 0);

            EACH_BELOW(j, k)
                sum = ADD(sum, MUL(f->a[i][j], MAKE(RE(f->a[k][j]), -IM(f->a[k][j]))));
            f->a[i][k] = SUB(f->a[i][k], sum);
        }

        const CG_REAL root = CG_LIBM(sqrt)(RE(f->a[k][k])), reciprocal = 1 / root;
        f->failed |= RE(f->a[k][k]) <= 0;
        f->a[k][k] = MAKE(root, 0);
        EACH_FROM(i, k + 1)
            f->a[i][k] = SCALE(f->a[i][k], reciprocal);
    }
    CG_EACH(i, CG_N)
        CG_EACH(j, CG_N)
            cg_put(result, i, j, j > i ? MAKE(0, 0) : f->failed ? MAKE(CG_NAN, 0) : f->a[i][j]);
}

CG_COLD_FN cg_f64
cg_log_of_size(CG_NUM x)
{
    return CG_BUILTIN(log)((cg_f64)ABS(x));
}

/* The product of the pivots is exact where it can be. If it leaves the range on the way, or for
 * slogdet, their logarithms are summed, as in NumPy. */
CG_FN void
cg_determinant(const cg_factors *f, cg_matrix result, CG_STORED_REAL *logarithm)
{
    const CG_REAL least = CG_BY_WIDTH(0x1p-100f, 0x1p-960);
    CG_NUM product = MAKE(f->odd ? -1 : 1, 0), sign = product;
    bool in_range = CG_ROUTINE == CG_SMALL_DET;

    CG_EACH(k, CG_N) {
        product = MUL(product, f->a[k][k]);
        in_range &= cg_size(product) > least && cg_size(product) < CG_INFINITY;
    }
    if (!in_range) {
        cg_f64 sum = 0;

        CG_EACH(k, CG_N) {
            sign = MUL(sign, SIGN(f->a[k][k]));
            sum += cg_log_of_size(f->a[k][k]);
        }
        sign = f->failed ? MAKE(0, 0) : sum != sum ? MAKE(CG_NAN, 0) : sign;
        sum = f->failed ? -CG_INFINITY : sum;
        if (CG_ROUTINE == CG_SMALL_SLOGDET)
            *logarithm = (CG_STORED_REAL)sum;
        product = CG_ROUTINE == CG_SMALL_DET ? MUL(sign, MAKE(CG_BUILTIN(exp)(sum), 0)) : sign;
    }
    cg_put(result, 0, 0, product);
}

CG_FN void
cg_factor(const cg_small_plan *p, cg_i64 index, cg_matrix a, cg_matrix b, cg_matrix result)
{
    const bool is_cholesky = CG_ROUTINE == CG_SMALL_CHOLESKY;
    bool has_nan = false;
    cg_factors f;

    f.odd = f.failed = false;
    CG_EACH(i, CG_N)
        EACH_BELOW(j, is_cholesky ? i + 1 : CG_N) {
            f.a[i][j] = cg_get(a, i, j);
            has_nan |= cg_size(f.a[i][j]) != cg_size(f.a[i][j]);
        }
    if (is_cholesky)
        cg_cholesky(&f, result);
    else
        cg_eliminate(&f);
    if (CG_ROUTINE >= CG_SMALL_DET) {
        cg_determinant(&f, result,
                       CG_ROUTINE == CG_SMALL_DET ? 0 : (CG_STORED_REAL *)p->notes + index);
        return;
    }
    if (!is_cholesky)
        cg_substitute(&f, b, result);
    /* A matrix with a NaN gives NaNs, and no error. */
    if (p->notes)
        ((cg_b8 *)p->notes)[index] = f.failed && !has_nan;
    if (f.failed && !has_nan)
        *p->failed = 1;
}

CG_KERNEL(cg_small_factor, cg_small_plan, CG_THREADS)
{
    enum { PITCH = CG_PITCH(CG_N * CG_N, CG_M * CG_K), B_PITCH = CG_PITCH(CG_M * CG_K, 0) };
    CG_TILE(tile, CG_IS_TILED(CG_HELD) || CG_IS_TILED(CG_RESULT), PITCH);
    CG_TILE(b_tile, CG_IS_TILED(CG_STREAMED), B_PITCH);
    const cg_batch batch = cg_own_batch(p);

    cg_fill_tile(p, CG_HELD, batch, tile, PITCH, CG_N * CG_N);
    cg_fill_tile(p, CG_STREAMED, batch, b_tile, B_PITCH, CG_M * CG_K);
    if (CG_TILED)
        cg_barrier();
    if (batch.own < batch.count)
        cg_factor(p, batch.first + batch.own, cg_own_matrix(p, CG_HELD, batch, tile, PITCH),
                  cg_own_matrix(p, CG_STREAMED, batch, b_tile, B_PITCH),
                  cg_own_matrix(p, CG_RESULT, batch, tile, PITCH));
    cg_store_tile(p, batch, tile, PITCH, CG_M * CG_K);
}
