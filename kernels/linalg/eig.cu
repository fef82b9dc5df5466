/* Eigenvalues and right eigenvectors of many small matrices, one to a thread: no library has this.
 *
 * It is the QR algorithm with Francis's double shift, made of plane rotations. The arithmetic is
 * complex, but a real matrix stays exactly real until a pair of eigenvalues splits off, so its real
 * eigenvalues have no imaginary part and the others come as exact conjugates. */
#include "kernels/linalg/numerics.h"
#include "kernels/portable/portable.cuh"
#include "kernels/scalar/common.cuh"

#define CG_NUM_SUFFIX c128
#define CG_NUM_KIND 'c'
#define CG_NUM_BITS 64
#include "kernels/scalar/open.cuh"

#include "kernels/scalar/exact_root.cuh"

#include "kernels/scalar/exact_power.cuh"

#include "kernels/scalar/complex/arithmetic.cuh"
#include "kernels/scalar/complex/power.cuh"

#define ADD cg_add_c128
#define SUB cg_subtract_c128
#define MUL cg_multiply_c128
#define CONJ cg_conjugate_c128
#define REAL(x) cg_make_c128(x, 0)
#define EPSILON 0x1p-52

/* The matrix as it was is Z T Z^-1 throughout, and T becomes triangular. */
typedef struct cg_schur {
    cg_c128 *t, *z; /* `z` is null if no vectors are wanted. */
    int n, is_real;
} cg_schur;

#define T(row, column) s->t[(column)*s->n + (row)]
#define Z(row, column) s->z[(column)*s->n + (row)]

CG_FN double
cg_size(cg_c128 x)
{
    return CG_LIBM(fabs)(x.re) + CG_LIBM(fabs)(x.im);
}

CG_FN cg_c128
cg_over(cg_c128 x, double divisor)
{
    return cg_make_c128(x.re / divisor, x.im / divisor);
}

/* Replaces two rows or columns x and y by c x + d y and conj(c) y - conj(d) x. */
CG_COLD_FN void
cg_mix(cg_c128 *x, cg_c128 *y, int step, int count, cg_c128 c, cg_c128 d)
{
    for (int k = 0; k < count * step; k += step) {
        const cg_c128 u = x[k], v = y[k];

        x[k] = ADD(MUL(c, u), MUL(d, v));
        y[k] = SUB(MUL(CONJ(c), v), MUL(CONJ(d), u));
    }
}

/* Turns the plane of axes i and i + 1 so that the vector (x, y) becomes (length, 0). */
CG_COLD_FN double
cg_rotate(const cg_schur *s, int i, cg_c128 x, cg_c128 y)
{
    const double length = CG_LIBM(hypot)(cg_absolute_c128(x), cg_absolute_c128(y));
    const cg_c128 c = cg_over(x, length), d = cg_over(y, length);

    if (length < 1e-290) /* Negligible, and subnormal numbers would not make a true rotation. */
        return 0;
    cg_mix(&T(i, 0), &T(i + 1, 0), s->n, s->n, CONJ(c), CONJ(d));
    cg_mix(&T(0, i), &T(0, i + 1), 1, s->n, c, d);
    if (s->z)
        cg_mix(&Z(0, i), &Z(0, i + 1), 1, s->n, c, d);
    return length;
}

/* Makes a column zero from its row `last` up to, but not including, the subdiagonal. */
CG_FN void
cg_clear(const cg_schur *s, int column, int last)
{
    for (int i = last; i > column + 1; i--) {
        if (cg_size(T(i, column)) != 0) {
            cg_rotate(s, i - 1, T(i - 1, column), T(i, column));
            T(i, column) = REAL(0);
        }
    }
}

/* Whether a row or a column is zero from `low` to `high`, but for its element `own`. */
CG_FN int
cg_is_alone(const cg_c128 *line, int step, int own, int low, int high)
{
    while (low <= high && (low == own || cg_size(line[low * step]) == 0))
        low++;
    return low > high;
}

/* Moves to the corners the eigenvalues that can be read off, which so stay exact. */
CG_FN void
cg_isolate(const cg_schur *s)
{
    for (int low = 0, high = s->n - 1, i = high; i >= low; i--) {
        if (cg_is_alone(&T(i, 0), s->n, i, low, high)) {
            for (; i < high; i++)
                cg_rotate(s, i, REAL(0), REAL(1));
            i = high--;
        } else if (cg_is_alone(&T(0, i), 1, i, low, high)) {
            for (; i > low; i--)
                cg_rotate(s, i - 1, REAL(0), REAL(1));
            low++;
            i = high + 1;
        }
    }
}

/* Scales each axis by a power of two, until its row and its column are of like size. */
CG_FN void
cg_balance(const cg_schur *s)
{
    for (int pass = 0, changed = 1; changed && pass < 30; pass++) {
        changed = 0;
        for (int i = 0; i < s->n; i++) {
            double row = 0, column = 0, scale = 1;

            for (int k = 0; k < s->n; k++) {
                row += k != i ? cg_size(T(i, k)) : 0;
                column += k != i ? cg_size(T(k, i)) : 0;
            }
            if (row < 1e-100 || column < 1e-100)
                continue;
            row += cg_size(T(i, i));
            column += cg_size(T(i, i));
            while (4 * column * scale < row / scale)
                scale *= 2;
            while (column * scale > 4 * row / scale)
                scale /= 2;
            changed |= scale != 1;
            for (int k = 0; k < s->n && scale != 1; k++) {
                T(i, k) = cg_over(T(i, k), scale);
                T(k, i) = cg_over(T(k, i), 1 / scale);
                if (s->z)
                    Z(k, i) = cg_over(Z(k, i), 1 / scale);
            }
        }
    }
}

/* Makes the 2 by 2 block at (i, i) triangular. */
CG_FN void
cg_split(const cg_schur *s, int i)
{
    const cg_c128 below = T(i + 1, i), last = T(i + 1, i + 1), product = MUL(T(i, i + 1), below);
    const cg_c128 half = cg_over(SUB(T(i, i), last), 2);
    cg_c128 root = cg_sqrt_c128(ADD(MUL(half, half), product));
    const int is_pair = s->is_real && root.im != 0;

    if (is_pair ? root.im < 0 : half.re * root.re + half.im * root.im < 0)
        root = cg_negative_c128(root);

    const cg_c128 gap = ADD(half, root);
    cg_rotate(s, i, gap, below);
    T(i, i) = ADD(last, gap);
    T(i + 1, i) = REAL(0);
    if (is_pair)
        T(i + 1, i + 1) = CONJ(T(i, i));
    else
        T(i + 1, i + 1) = cg_size(gap) == 0 ? last : SUB(last, cg_divide_c128(product, gap));
}

/* One step on the block from `low` to `high`, shifted by the eigenvalues of its last corner. */
CG_FN void
cg_sweep(const cg_schur *s, int low, int high, int is_stuck)
{
    cg_c128 a = T(high - 1, high - 1), d = T(high, high);
    cg_c128 product = MUL(T(high - 1, high), T(high, high - 1));

    if (is_stuck) { /* Any other shift breaks the cycle. */
        const double size = cg_size(T(high, high - 1)) + cg_size(T(high - 1, high - 2));

        a = d = ADD(d, REAL(0.75 * size));
        product = REAL(-0.4375 * size * size);
    }

    const cg_c128 from_a = SUB(T(low, low), a), below = T(low + 1, low);
    const cg_c128 x =
        ADD(SUB(MUL(from_a, SUB(T(low, low), d)), product), MUL(T(low, low + 1), below));
    const cg_c128 y = MUL(below, ADD(from_a, SUB(T(low + 1, low + 1), d)));
    const double rest = cg_rotate(s, low + 1, y, MUL(below, T(low + 2, low + 1)));

    cg_rotate(s, low, x, REAL(rest));
    for (int k = low; k < high - 1; k++)
        cg_clear(s, k, k + 3 < high ? k + 3 : high);
}

/* False if it does not converge. */
CG_FN int
cg_triangulate(const cg_schur *s)
{
    for (int k = 0; k < s->n - 2; k++)
        cg_clear(s, k, s->n - 1);
    for (int high = s->n - 1, steps = 0; high > 0;) {
        int low = high;

        /* Small eigenvalues are held to their own size for as long as that looks possible. */
        const double floor = steps > 30 ? 1 : 1e-100;
        while (low > 0 &&
               cg_size(T(low, low - 1)) >
                   EPSILON * (cg_size(T(low, low)) + cg_size(T(low - 1, low - 1)) + floor))
            low--;
        if (low > 0)
            T(low, low - 1) = REAL(0);
        if (low == high - 1)
            cg_split(s, low);
        if (low >= high - 1) {
            high = low - 1;
            steps = 0;
        } else if (++steps > 300) {
            return 0;
        } else {
            cg_sweep(s, low, high, steps % 10 == 0);
        }
    }
    return 1;
}

/* Solves for eigenvector k of T, in its column k, and takes that back through Z. This spoils
 * column k of both, which the vectors before it do not need. */
CG_FN void
cg_find_vector(const cg_schur *s, int k)
{
    const cg_c128 value = T(k, k);
    const double least = EPSILON * cg_size(value) + 1e-150;

    T(k, k) = REAL(1);
    for (int i = k - 1; i >= 0; i--) {
        const cg_c128 gap = SUB(value, T(i, i));
        cg_c128 sum = MUL(T(i, k), T(k, k));

        for (int j = i + 1; j < k; j++)
            sum = ADD(sum, MUL(T(i, j), T(j, k)));
        T(i, k) = cg_divide_c128(sum, cg_size(gap) > least ? gap : REAL(least));

        /* A repeated eigenvalue makes the vector grow at every step. */
        const double size = cg_size(T(i, k));
        for (int j = i; j <= k && size > 1; j++)
            T(j, k) = cg_over(T(j, k), size);
    }
    for (int i = 0; i < s->n; i++) {
        cg_c128 sum = REAL(0);

        for (int j = 0; j <= k; j++)
            sum = ADD(sum, MUL(Z(i, j), T(j, k)));
        Z(i, k) = sum;
    }
}

/* Gives vector k length 1, with its largest element real, as LAPACK does. */
CG_FN void
cg_normalize(const cg_schur *s, int k, int is_real)
{
    double length = 0;
    int largest = 0;

    for (int i = 1; i < s->n; i++)
        if (cg_absolute_c128(Z(i, k)) > cg_absolute_c128(Z(largest, k)))
            largest = i;

    /* Only after this turn is the real part of a real eigenvalue's vector sure not to vanish. */
    const cg_c128 turn = CONJ(cg_sign_c128(Z(largest, k)));
    for (int i = 0; i < s->n; i++) {
        Z(i, k) = MUL(Z(i, k), turn);
        if (is_real || i == largest)
            Z(i, k).im = 0;
        length = CG_LIBM(hypot)(length, cg_absolute_c128(Z(i, k)));
    }
    for (int i = 0; i < s->n; i++)
        Z(i, k) = cg_over(Z(i, k), length);
}

CG_KERNEL(cg_eig, cg_eig_plan, CG_EIG_THREADS)
{
    const cg_i64 index = (cg_i64)cg_block() * CG_EIG_THREADS + cg_thread();
    const int n = (int)p->n;

    if (index >= p->count)
        return;

    cg_c128 *values = (cg_c128 *)p->values + index * n;
    cg_schur own = {(cg_c128 *)p->a + index * n * n, 0, n, 1}, *s = &own;
    if (p->vectors)
        s->z = (cg_c128 *)p->vectors + index * n * n;
    for (int k = 0; k < n * n; k++) {
        s->is_real &= s->t[k].im == 0;
        if (s->z)
            s->z[k] = REAL(k % (n + 1) == 0);
    }
    cg_isolate(s);
    if (p->balances)
        cg_balance(s);
    p->info[index] = !cg_triangulate(s);
    for (int k = 0; k < n; k++)
        values[k] = T(k, k);
    for (int k = n - 1; k >= 0 && s->z; k--) {
        if (s->is_real && values[k].im < 0)
            continue;
        cg_find_vector(s, k);
        cg_normalize(s, k, s->is_real && values[k].im == 0);
        for (int i = 0; i < n && s->is_real && values[k].im > 0; i++)
            Z(i, k + 1) = CONJ(Z(i, k));
    }
}
