"""Solvers of square systems that keep only a few vectors: CG, BiCGSTAB and MINRES."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .... import _core
from ...._core import ndarray
from ...._routines.math import ufuncs as uf
from ._iteration import Lookahead, Step, System, dot, download, ratio, rotation, square
from ._operators import Product

__all__ = ["bicgstab", "cg", "minres"]

Callback = Callable[[ndarray], Any] | None

_TERMS = 4  # The solution takes this many steps in one pass over memory.


def _cg_steps(system: System) -> Iterator[Step]:
    """Each direction, the two parts of the step along it, and the square of the residual there."""
    times, guide, r = system.times, system.guide, system.residual
    z = guide(r) if guide else r
    p, rho = z.copy(), dot(r, z)
    while True:
        q = times(p)
        curvature = dot(p, q)
        r = r - rho / curvature * q
        del q
        error = square(r)
        yield p, (rho, curvature, error)
        z = guide(r) if guide else r
        before, rho = rho, dot(r, z) if guide else error
        p = z + rho / before * p


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[ndarray, int]:
    """Solve ``A @ x == b`` by conjugate gradients, where `A` is Hermitian and positive definite.

    Parameters
    ----------
    A : sparse matrix, dense matrix or LinearOperator
    b : array_like
    x0 : array_like or "Mb", optional
        A first guess. By default zeros.
    rtol, atol : float
        The residual's norm must fall below ``max(rtol * norm(b), atol)``.
    maxiter : int, optional
        By default, ten times the length of `b`.
    M : sparse matrix, dense matrix or LinearOperator, optional
        A preconditioner, which is near the inverse of `A`.
    callback : callable, optional
        Is given `x` after each step.

    Returns
    -------
    x : ndarray
    info : int
        0 if it converged, `maxiter` if not, and negative if the method broke down.
    """
    system = System.of(A, b, x0, M)
    (goal, size, error), x = system.goal(rtol, atol), system.x
    if size == 0 or error < goal or error == 0:
        return x if size else system.b.copy(), 0
    maxiter = 10 * x.size if maxiter is None else maxiter
    steps = Lookahead(_cg_steps(system), maxiter, x, callback)
    for p, (rho, curvature, error) in steps:
        x, error = x + ratio(rho, curvature) * p, math.sqrt(error.real)
        if steps.done % _TERMS == 0:
            _core.evaluate(x)
        if callback:
            callback(x)
        if error < goal or error == 0:
            return x, 0
        if error != error:
            break
        steps.report(error, goal)
    return x, maxiter


def _bicgstab_steps(system: System) -> Iterator[Step]:
    """The directions of both half steps, how far to go along each, and what judges them."""
    times, guide = system.times, system.guide
    p = r = shadow = system.residual
    rho = dot(shadow, r)
    while True:
        first = guide(p).copy() if guide else p
        v = times(first).copy()
        across = dot(shadow, v)
        alpha = rho / across
        s = r - alpha * v
        halfway = square(s)
        second = guide(s).copy() if guide else s
        t = times(second)
        along, length = dot(t, s), square(t)
        omega = along / length
        r = s - omega * t
        del t
        yield (first, second), (rho, across, along, length, halfway, square(r))
        before, rho = rho, dot(shadow, r)
        p = r + rho / before * (alpha / omega) * (p - omega * v)


def bicgstab(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[ndarray, int]:
    """Solve ``A @ x == b`` by stabilized biconjugate gradients. See `cg` for the arguments."""
    system = System.of(A, b, x0, M)
    (goal, size, error), x = system.goal(rtol, atol), system.x
    if size == 0 or error < goal or error == 0:
        return x if size else system.b.copy(), 0
    maxiter, tiny = 10 * x.size if maxiter is None else maxiter, np.finfo(x.dtype).eps ** 2
    steps = Lookahead(_bicgstab_steps(system), maxiter, x, callback)
    for (first, second), (rho, across, along, length, halfway, error) in steps:
        if abs(rho) < tiny * min(size * size, 1) or across == 0:
            return x, -11 if rho and across == 0 else -10
        x, omega, error = x + rho / across * first, ratio(along, length), math.sqrt(error.real)
        if math.sqrt(halfway.real) < goal or halfway == 0:
            return x, 0
        x = x + omega * second
        _core.evaluate(x)
        if callback:
            callback(x)
        if error < goal or error == 0:
            return x, 0
        if abs(omega) < tiny:
            return x, -11
        if error != error:
            break
        steps.report(error, goal)
    return x, maxiter


def _lanczos_steps(system: System, shift: float, y: ndarray, beta: ndarray) -> Iterator[Step]:
    """Each Lanczos vector and its alpha, both times its beta; and the square of the next beta.

    The vectors are left unscaled, since the updates that read them can divide for nothing.
    """
    times, guide = system.times, system.guide
    older, r, before = None, system.residual, beta
    while True:
        new = (times(y) - shift * y if shift else times(y)) / beta
        if older is not None:
            new = new - beta / before * older
        along = dot(y, new).real
        older, r, kept = r, new - along / (beta * beta) * r, y
        del new
        y = guide(r).copy() if guide else r
        squared = dot(r, y).real if guide else square(r)
        yield kept, (along, squared)
        before, beta = beta, uf.sqrt(squared)


def _minres_iterates(steps: Lookahead, x: ndarray, beta: float) -> Iterator[tuple[Any, ...]]:
    """Each solution, with the norms of its residual, of ``A @ r`` over that, and of `A`; and the
    condition. The QR factorization of the tridiagonal matrix grows by a rotation a step."""
    eps = float(np.finfo(x.dtype).eps)
    w = older = _core.zeros_like(x)
    cosine, sine, near, far, residual = -1.0, 0.0, 0.0, 0.0, beta
    squares, least, most = 0.0, math.inf, 0.0
    for y, (along, squared) in steps:
        if squared < 0:
            yield x, None
            return
        alpha, before, beta = along / beta, beta, math.sqrt(squared)
        squares += alpha * alpha + before * before + squared
        above, diagonal = cosine * near + sine * alpha, sine * near - cosine * alpha
        corner, far, near = far, sine * beta, -cosine * beta
        cosine, sine, pivot = rotation(diagonal, beta)
        if beta == 0 and pivot <= eps * most:  # What is left of b lies outside the range of A.
            cosine, pivot = 0.0, most or 1.0
        older, w = w, y * (1 / before / pivot) - corner / pivot * older - above / pivot * w
        x, residual = x + cosine * residual * w, sine * residual
        _core.evaluate(x, w)
        least, most = min(least, pivot), max(most, pivot)
        yield x, (residual, math.hypot(diagonal, near), math.sqrt(squares), most / least)
        if beta == 0:
            return


def _require_hermitian(product: Product, y: ndarray, name: str) -> None:
    eps, w = np.finfo(y.dtype).eps, product(y).copy()
    one, other = download([dot(w, w), dot(y, product(w))])
    if abs(one - other) > (abs(one) + eps) * eps ** (1 / 3):
        raise ValueError(f"non-symmetric {name}")


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    show: bool = False,
    check: bool = False,
) -> tuple[ndarray, int]:
    """Solve ``(A - shift * I) @ x == b`` with the least residual, where `A` is Hermitian.

    It stops when the residual is below ``rtol * norm(A) * norm(x)``. `check` tests that `A` and `M`
    are Hermitian, and `show` prints each step. See `cg` for the rest.
    """
    system = System.of(A, b, x0, M)
    x, r = system.x, system.residual
    y = system.guide(r).copy() if system.guide else r
    squared = dot(r, y).real
    first, size = download([squared, square(system.b)])
    if first < 0:
        raise ValueError("indefinite preconditioner")
    if first == 0 or size == 0:
        return x if first == 0 else system.b.copy(), 0
    if check:
        _require_hermitian(system.times, y, "matrix")
    if check and system.guide:
        _require_hermitian(system.guide, r, "preconditioner")
    first, eps = math.sqrt(first), float(np.finfo(x.dtype).eps)
    maxiter, goal = 5 * x.size if maxiter is None else maxiter, max(rtol, 2**-53)
    steps = Lookahead(_lanczos_steps(system, shift, y, uf.sqrt(squared)), maxiter, x, callback)
    iterates = steps.measuring(_minres_iterates(steps, x, first))
    for count, ((x, state), length) in enumerate(iterates, 1):  # noqa: B020
        if state is None:
            raise ValueError("non-symmetric matrix, or indefinite preconditioner")
        residual, slope, scale, condition = state
        error = min(ratio(residual, scale * length), ratio(slope, scale))
        if show:
            print(f"step {count}: residual {residual:.3e}, condition {condition:.1e}")
        if callback:
            callback(x)
        if error <= goal or condition >= 0.1 / eps or scale * length * eps >= first:
            return x, 0
        if error != error:
            break
        steps.report(error, goal)
    return x, maxiter
