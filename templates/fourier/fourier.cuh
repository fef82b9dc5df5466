/* What the two Fourier templates share. The generated source supplies the complex cg_item and its
 * cg_part. An inverse is taken as the conjugate of the transform of the conjugate. */
#include "kernels/portable/multiply_add.cuh"

enum { LARGEST_BUTTERFLY = 7 };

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

/* The cosine and sine of j / radix of a turn, as constants. */
CG_FN cg_item
corner(int radix, int j)
{
    const int k = 2 * j < radix ? j : radix - j;
    const double c = radix == 3   ? -0.5
                     : radix == 5 ? (k == 1 ? 0.30901699437494742410 : -0.80901699437494742410)
                     : k == 1     ? 0.62348980185873353053
                     : k == 2     ? -0.22252093395631440429
                                  : -0.90096886790241912624;
    const double s = radix == 3   ? 0.86602540378443864676
                     : radix == 5 ? (k == 1 ? 0.95105651629515357212 : 0.58778525229247312917)
                     : k == 1     ? 0.78183148246802980871
                     : k == 2     ? 0.97492791218182360702
                                  : 0.43388373911755812048;

    return pair((cg_part)c, (cg_part)(k == j ? s : -s));
}

/* The transform of the items in `v`, to to[0], to[span] and so on. `radix` is 4, or a prime. */
CG_FN void
butterfly(int radix, const cg_item *v, cg_item *to, int span)
{
    if (radix == 2) {
        to[0] = plus(v[0], v[1]);
        to[span] = minus(v[0], v[1]);
    } else if (radix == 4) {
        const cg_item a = plus(v[0], v[2]), b = minus(v[0], v[2]), c = plus(v[1], v[3]);
        const cg_item d = pair(v[1].im - v[3].im, v[3].re - v[1].re);

        to[0] = plus(a, c);
        to[span] = plus(b, d);
        to[2 * span] = minus(a, c);
        to[3 * span] = minus(b, d);
    } else {
        cg_item total = v[0];

        CG_UNROLL
        for (int k = 1; 2 * k < radix; k++) {
            cg_item even = v[0], odd = pair(0, 0);

            total = plus(total, plus(v[k], v[radix - k]));
            CG_UNROLL
            for (int r = 1; 2 * r < radix; r++) {
                const cg_item w = corner(radix, r * k % radix);
                const cg_item sum = plus(v[r], v[radix - r]), gap = minus(v[r], v[radix - r]);

                even = plus(even, pair(w.re * sum.re, w.re * sum.im));
                odd = plus(odd, pair(w.im * gap.im, -w.im * gap.re));
            }
            to[k * span] = plus(even, odd);
            to[(radix - k) * span] = minus(even, odd);
        }
        to[0] = total;
    }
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
