"""Least squares by Golub and Kahan's bidiagonalization: LSQR and LSMR.

The recurrences are those of Paige and Saunders (1982), and of Fong and Saunders (2011).
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .... import _core
from ...._core import asarray, ndarray
from ...._routines.math import ufuncs as uf
from ._iteration import Lookahead, Step, download, ratio, rotation, square, vector_of
from ._operators import Product, aslinearoperator, products

__all__ = ["lsmr", "lsqr"]


def _bidiagonal_steps(
    times: Product, adjoint: Product, u: ndarray, v: ndarray, beta: ndarray, alpha: ndarray
) -> Iterator[Step]:
    """Each right vector times its alpha, and the squares of beta and alpha.

    The vectors are left unscaled, since the updates that read them can divide for nothing.
    """
    while True:
        u = times(v) / alpha - alpha / beta * u
        left = square(u)
        beta = uf.sqrt(left)
        v = adjoint(u) / beta - beta / alpha * v
        right = square(v)
        yield v, (left, right)
        alpha = uf.sqrt(right)


class _Start(NamedTuple):
    """The first guess and right vector, beta and alpha for them, and the norm of `b`."""

    x: ndarray
    v: ndarray
    beta: float
    alpha: float
    size: float
    steps: Lookahead

    def units(self) -> Iterator[tuple[Any, float, float]]:
        """Each later right vector, of length 1, with its beta and alpha, until either is zero."""
        for v, (left, right) in self.steps:
            beta, alpha = math.sqrt(left), math.sqrt(right) if left else 0.0
            yield v * (1 / alpha) if alpha else 0.0, beta, alpha
            if not alpha:
                return


def _start(A: Any, b: Any, x0: Any, limit: int) -> _Start:
    (m, n), (times, adjoint), b = A.shape, products(A), asarray(b)
    b = vector_of(b.reshape(-1) if b.size == max(b.shape, default=1) else b, m, "b")
    x0 = None if x0 is None else vector_of(x0, n, "x0")
    dtype = _core.result_type(np.float64, A.dtype or float, b.dtype, float if x0 is None else x0)
    b = asarray(b, dtype)
    x = _core.zeros_like(b, shape=n) if x0 is None else x0.astype(dtype)
    u = b.copy() if x0 is None else b - times(x)
    beta = uf.sqrt(square(u))
    v = adjoint(u) / beta
    alpha = uf.sqrt(square(v))
    steps = Lookahead(_bidiagonal_steps(times, adjoint, u, v, beta, alpha), limit, v, False)
    first, second, size = download([beta, alpha, uf.sqrt(square(b))])
    return _Start(x, v / alpha, first, second if first else 0.0, size, steps)


class _Tests(NamedTuple):
    """When to stop."""

    atol: float
    btol: float
    conlim: float
    show: bool

    def verdict(self, start: _Start, r: float, ar: float, a: float, cond: float, x: float) -> int:
        """SciPy's `istop`, or 0 to go on, from the norms of r, ``A.H @ r``, `A` and `x`."""
        fit, slope, reach = ratio(r, start.size), ratio(ar, a * r), ratio(a * x, start.size)
        goal, inverse = self.btol + self.atol * reach, ratio(1, cond)
        passed = (
            fit <= goal,
            slope <= self.atol,
            self.conlim > 0 and inverse <= 1 / self.conlim,
            1 + fit / (1 + reach) <= 1,
            1 + slope <= 1,
            1 + inverse <= 1,
            r != r,
        )
        if self.show:
            print(f"residual {r:.3e}, of the normal equations {ar:.3e}, condition {cond:.1e}")
        start.steps.report(min(ratio(fit, goal), ratio(slope, self.atol)), 1)
        return passed.index(True) + 1 if any(passed) else 0


def lsqr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: Any = None,
) -> tuple[Any, ...]:
    """Minimize ``norm(A @ x - b)**2 + damp**2 * norm(x - x0)**2``, in double precision.

    Parameters
    ----------
    A : sparse matrix, dense matrix or LinearOperator
    b : array_like
    damp : float
    atol, btol : float
        The relative errors of `A` and of `b`, within which a solution will do.
    conlim : float
        It also stops when its estimate of the condition of `A` passes this.
    iter_lim : int, optional
        By default, twice the number of columns.
    show : bool
        Whether to print each step.
    calc_var : bool
        Whether to estimate the diagonal of the inverse of ``A.H @ A + damp**2 * I``.
    x0 : array_like, optional

    Returns
    -------
    x, istop, itn, r1norm, r2norm, anorm, acond, arnorm, xnorm, var
        As SciPy's. `x` and `var` are on the device.
    """
    A = aslinearoperator(A)
    start = _start(A, b, x0, 2 * A.shape[1] if iter_lim is None else iter_lim)
    x, w, tests = start.x, start.v, _Tests(atol, btol, conlim, show)
    var, alpha = _core.zeros_like(x, float), start.alpha
    diagonal, rest, r, ar = alpha, start.beta, start.beta, alpha * start.beta
    stop, count, a, cond, length = 0, 0, 0.0, 0.0, 0.0
    damped, directions, last, w_squared = 0.0, 0.0, 0.0, 1.0
    right_cosine, right_sine, settled = -1.0, 0.0, 0.0
    for v, beta, next_alpha in start.units() if ar else ():
        count, a, alpha = count + 1, math.hypot(a, alpha, beta, damp), next_alpha
        cosine, sine, diagonal = rotation(diagonal, damp)
        damped, rest = math.hypot(damped, sine * rest), cosine * rest
        cosine, sine, rho = rotation(diagonal, beta)
        theta, diagonal, phi, rest = sine * alpha, -cosine * alpha, cosine * rest, sine * rest
        if calc_var:
            var = var + abs(w / rho) ** 2
        x, w = x + phi / rho * w, v - theta / rho * w
        _core.evaluate(x, w, var)
        # A right vector is orthogonal to the directions before it, so their norms need no sum.
        directions += w_squared / rho / rho
        w_squared = 1 + theta / rho * theta / rho * w_squared
        # Rotations from the right make the factor lower bidiagonal, which gives the norm of x.
        side = phi - right_sine * rho * last
        length = math.hypot(settled, ratio(side, right_cosine * rho))
        right_cosine, right_sine, pivot = rotation(-right_cosine * rho, theta)
        last = ratio(side, pivot)
        settled = math.hypot(settled, last)
        r, ar, cond = math.hypot(rest, damped), alpha * abs(sine * phi), a * math.sqrt(directions)
        if stop := tests.verdict(start, r, ar, a, cond, length):
            break
    else:
        stop = 7 if count else 0
    undamped = r * r - damp * damp * settled * settled
    r1 = math.copysign(math.sqrt(abs(undamped)), undamped) if damp else r
    return x, stop, count, r1, r, a, cond, ar, length, var


def _lsmr_iterates(start: _Start, damp: float) -> Iterator[tuple[Any, ...]]:
    """Each solution, with the norms of r, ``A.H @ r`` and `A`, and the condition."""
    x, h, direction = start.x, start.v, _core.zeros_like(start.x)
    diagonal, ar, a = start.alpha, start.alpha * start.beta, start.alpha
    rho = second_rho = second_cosine = third_diagonal = 1.0
    second_sine = zeta = damped = third_above = solved = near = most = 0.0
    rest, least = start.beta, math.inf
    for count, (v, beta, alpha) in enumerate(start.units()):
        # The first QR factorization is LSQR's. The second is of its factor's transpose.
        damp_cosine, damp_sine, diagonal = rotation(diagonal, damp)
        old_rho, old_second, old_zeta = rho, second_rho, zeta
        cosine, sine, rho = rotation(diagonal, beta)
        theta, diagonal = sine * alpha, cosine * alpha
        above, pivot = second_sine * rho, second_cosine * rho
        second_cosine, second_sine, second_rho = rotation(pivot, theta)
        zeta, ar = second_cosine * ar, -second_sine * ar
        direction = h - above / old_rho * rho / old_second * direction
        x, h = x + zeta / rho / second_rho * direction, v - theta / rho * h
        _core.evaluate(x, h, direction)
        # A third, of the second's transpose, gives the norm of the residual.
        damped, rest = math.hypot(damped, damp_sine * rest), damp_cosine * rest
        newest, rest = cosine * rest, -sine * rest
        third_cosine, third_sine, third_rho = rotation(third_diagonal, above)
        solved = (old_zeta - third_above * solved) / third_rho
        third_above, third_diagonal = third_sine * second_rho, third_cosine * second_rho
        near = third_cosine * newest - third_sine * near
        r = math.hypot(damped, near - (zeta - third_above * solved) / third_diagonal, rest)
        a, most = math.hypot(a, beta), max(most, old_second)
        least = min(least, old_second) if count else least
        yield x, r, abs(ar), a, max(most, pivot) / min(least, pivot)
        a = math.hypot(a, alpha)


def lsmr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    maxiter: int | None = None,
    show: bool = False,
    x0: Any = None,
) -> tuple[Any, ...]:
    """Solve the problem of `lsqr`, so that the residual of the normal equations always falls.

    `maxiter` is by default the lesser of the lengths of `A`.

    Returns
    -------
    x, istop, itn, normr, normar, norma, conda, normx
        As SciPy's. `x` is on the device.
    """
    A = aslinearoperator(A)
    start = _start(A, b, x0, min(A.shape) if maxiter is None else maxiter)
    tests, ar = _Tests(atol, btol, conlim, show), start.alpha * start.beta
    result: tuple[Any, ...] = start.x, 0, 0, start.beta, ar, start.alpha, 1, 0
    if ar == 0 or start.size == 0:
        return result if ar == 0 else (_core.zeros_like(start.x), *result[1:])
    iterates = start.steps.measuring(_lsmr_iterates(start, damp))
    for count, ((x, *norms), length) in enumerate(iterates, 1):
        stop = tests.verdict(start, *norms, length)  # type: ignore[call-arg]
        result = x, stop or 7, count, *norms, length
        if stop:
            break
    return result
