/* What the two Fourier templates share. The generated source supplies the complex cg_item and its
 * cg_part. An inverse is taken as the conjugate of the transform of the conjugate. */
#include "kernels/portable/multiply_add.cuh"

typedef struct cg_params {
    cg_fourier_plan plan;
    cg_expr e;
} cg_params;

CG_FN cg_item
pair(cg_part re, cg_part im)
{
    const cg_item z = {re, im};

    return z;
}

CG_FN cg_item
plus(cg_item a, cg_item b)
{
    return pair(a.re + b.re, a.im + b.im);
}

CG_FN cg_item
minus(cg_item a, cg_item b)
{
    return pair(a.re - b.re, a.im - b.im);
}

CG_FN cg_item
times(cg_item a, cg_item b)
{
    return pair(CG_MULTIPLY_ADD(a.re, b.re, -(a.im * b.im)),
                CG_MULTIPLY_ADD(a.re, b.im, a.im * b.re));
}

/* exp(-2 pi i j / n), from an angle of at most an eighth of a turn. Quarter turns are exact.
 * `step` is a quarter turn over n. */
CG_FN cg_item
root_of_unity(int j, int n, cg_part step)
{
    const int quarters = (8 * j > n) + (8 * j > 3 * n) + (8 * j >= 5 * n) + (8 * j >= 7 * n);
    const cg_part x = (cg_part)(4 * j - quarters * n) * step, square = x * x;
    double factorial = sizeof(cg_part) == 8 ? 355687428096000.0 : 39916800.0; /* Of 17, or 11. */
    cg_part c = 0, s = 0;

    CG_UNROLL
    for (int k = sizeof(cg_part) == 8 ? 17 : 11; k > 1; k -= 2) {
        s = CG_MULTIPLY_ADD(-square, s, (cg_part)(1 / factorial));
        c = CG_MULTIPLY_ADD(-square, c, (cg_part)(k / factorial));
        factorial /= k * (k - 1);
    }
    s = CG_MULTIPLY_ADD(-square * x, s, x);
    c = CG_MULTIPLY_ADD(-square, c, (cg_part)1);

    const cg_item root = quarters & 1 ? pair(-s, -c) : pair(c, -s);
    return quarters & 2 ? pair(-root.re, -root.im) : root;
}

/* The position of a line's first item. The others follow it at the pitch of plan->columns. */
CG_FN cg_index
start_of_line(const cg_fourier_plan *plan, cg_index line)
{
    return line + cg_quotient(line, &plan->columns) * ((cg_index)plan->length.length - 1) *
                      (cg_index)plan->columns.length;
}

/* Adding zero leaves no negative one. */
CG_FN cg_item
scaled(const cg_fourier_factors *by, cg_item x)
{
    return pair(CG_MULTIPLY_ADD((cg_part)by->scale, x.re, (cg_part)0),
                CG_MULTIPLY_ADD((cg_part)(by->sign * by->scale), x.im, (cg_part)0));
}
