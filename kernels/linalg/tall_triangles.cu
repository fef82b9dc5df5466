/* One level of the QR factorization of a tall matrix of CG_COLUMNS columns: those of `a`, and then
 * those of `b`. Each warp holds CG_ROWS rows for each thread, and stores their triangle R.
 *
 * Modified Gram-Schmidt gives the same R as Householder's reflections of the matrix under a square
 * of zeros. So it is as stable, whatever the condition or the rank. Only its Q would not be. */
#include "kernels/portable/portable.cuh"

#include "kernels/portable/lanes.cuh"
#include "kernels/scalar/approximation.cuh"
#include "kernels/scalar/common.cuh"

#define CG_SUMMAND cg_f64
#define CG_PLUS(a, b) ((a) + (b))
#include "kernels/portable/warp_sum.cuh"

typedef struct cg_params {
    const cg_f64 *a, *b;
    cg_f64 *triangles; /* In C order. */
    cg_i64 rows, columns_of_a;
    cg_i64 strides[2][2]; /* Of a and of b, in elements. */
} cg_params;

typedef union cg_double_words {
    cg_f64 real;
    cg_u32 words[2];
} cg_double_words;

enum { CG_BIAS = 1023, CG_EXPONENT_AT = 20 };

/* That of the warp's largest element, within a range in which 2^e and 2^-e are both normal. */
CG_FN int
cg_greatest_exponent(const cg_f64 *column)
{
    cg_u32 most = 1;

    CG_EACH(i, CG_ROWS) {
        const cg_double_words element = {column[i]};
        const cg_u32 biased = element.words[1] >> CG_EXPONENT_AT & 0x7ff;

        most = biased > most ? biased : most;
    }
    CG_EACH(step, 5) {
        const cg_u32 other = cg_shuffle(most, cg_thread() % CG_WARP ^ 1 << step);

        most = other > most ? other : most;
    }
    return most < 2 * CG_BIAS ? (int)most - CG_BIAS : CG_BIAS - 1;
}

CG_FN cg_f64
cg_two_to_the(int exponent)
{
    cg_double_words power = {0};

    power.words[1] = (cg_u32)(exponent + CG_BIAS) << CG_EXPONENT_AT;
    return power.real;
}

CG_KERNEL(cg_tall_triangles, cg_params, CG_WARP)
{
    const int lane = (int)cg_thread();
    const cg_i64 first = (cg_i64)cg_block() * (CG_WARP * CG_ROWS) + lane;
    cg_f64 x[CG_COLUMNS][CG_ROWS], scale = 0;

    CG_EACH(k, CG_COLUMNS) {
        const bool of_a = k < p->columns_of_a;
        const cg_i64 down = of_a ? p->strides[0][0] : p->strides[1][0];
        const cg_f64 *column =
            of_a ? p->a + k * p->strides[0][1] : p->b + (k - p->columns_of_a) * p->strides[1][1];

        CG_EACH(i, CG_ROWS)
            x[k][i] = first + i * CG_WARP < p->rows ? column[(first + i * CG_WARP) * down] : 0;
    }
    /* Scaled, no square overflows. Thread k will store column k of the triangle. */
    CG_EACH(k, CG_COLUMNS) {
        const int exponent = cg_greatest_exponent(x[k]);

        CG_EACH(i, CG_ROWS)
            x[k][i] *= cg_two_to_the(-exponent);
        scale = lane == k ? cg_two_to_the(exponent) : scale;
    }
    CG_EACH(j, CG_COLUMNS) {
        cg_f64 inverse = 0, own = 0;

        CG_EACH(k, CG_COLUMNS)
            if (k >= j) {
                cg_f64 product = 0;

                CG_EACH(i, CG_ROWS)
                    product = cg_multiply_add_f64(x[j][i], x[k][i], product);
                product = cg_warp_sum(product);
                own = lane == k ? product : own;
                /* A remainder whose square could underflow is below rounding, and is dropped. */
                if (k == j)
                    inverse = product < 0x1p-900 ? 0 : 1 / product;
                else
                    CG_EACH(i, CG_ROWS)
                        x[k][i] = cg_multiply_add_f64(-(product * inverse), x[j][i], x[k][i]);
            }
        if (lane < CG_COLUMNS)
            p->triangles[((cg_i64)cg_block() * CG_COLUMNS + j) * CG_COLUMNS + lane] =
                own * CG_BUILTIN(sqrt)(inverse) * scale;
    }
}
