"""GMRES with restarts. The basis stays on the device, and the host solves for its coefficients."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .... import _core
from ...._core import asarray, ndarray
from ...._routines.math import ufuncs as uf
from ._iteration import Lookahead, Step, System, components, norm, ratio, square

__all__ = ["gmres"]


def _arnoldi_steps(system: System, basis: ndarray, passes: int) -> Iterator[Step]:
    """The square of each product's norm, its components, and the square of what is left of it."""
    for j in range(1, len(basis)):
        w, known = system.times(basis[j - 1]), basis[:j]
        w = system.guide(w) if system.guide else w
        whole, total = square(w), None
        for _ in range(passes):
            along = components(known, w)
            w, total = w - along @ known, along if total is None else total + along
        rest = square(w)
        uf.divide(w, uf.sqrt(rest), out=basis[j])
        yield None, (whole, total, rest)  # type: ignore[misc]


class _Projection:
    """The least squares problem in the basis, which rotations keep triangular."""

    def __init__(self, length: float) -> None:
        self.columns: list[list[Any]] = []
        self.rotations: list[tuple[Any, Any]] = []
        self.side: list[Any] = [length]

    def add(self, column: list[Any], below: float) -> float:
        """Take a column of the Hessenberg matrix, and give the norm of the residual."""
        for k, (cosine, sine) in enumerate(self.rotations):
            a, b = column[k], column[k + 1]
            column[k], column[k + 1] = cosine.conjugate() * a + sine * b, cosine * b - sine * a
        if pivot := math.hypot(abs(column[-1]), below):
            cosine, sine, last = column[-1] / pivot, below / pivot, self.side.pop()
            self.columns.append([*column[:-1], pivot])
            self.rotations.append((cosine, sine))
            self.side += cosine.conjugate() * last, -sine * last
        return abs(self.side[-1])

    def solution(self) -> list[Any]:
        """The coefficients of the basis."""
        rest, found = self.side[:-1], []
        for column in reversed(self.columns):
            found.append(y := rest.pop() / column[-1])
            rest = [a - y * b for a, b in zip(rest, column, strict=False)]
        return found[::-1]


class _Cycles:
    """Builds one basis after another.

    One pass of Gram and Schmidt reads the basis twice, and mostly does. When Pythagoras shows that
    it has not, the cycle starts again, and from then on there are two.
    """

    def __init__(self, system: System, restart: int) -> None:
        self.system, self.passes, self.done, self.exhausted = system, 1, 0, False
        self.basis = _core.empty_like(system.b, shape=(restart + 1, system.b.size))
        self.eps = float(np.finfo(system.b.dtype).eps)

    def run(self, r: ndarray, limit: int, goal: float, watch: Any) -> tuple[Any, float]:
        """The correction for a preconditioned residual, and the norm of what would remain."""
        length, told = norm(r), 0
        if not length > 0:  # Zero leaves the solution as it is, and a NaN spoils it.
            self.exhausted = True
            return length, length
        uf.divide(r, length, out=self.basis[0])
        while True:
            problem, error = _Projection(length), length
            arnoldi = _arnoldi_steps(self.system, self.basis, self.passes)
            steps = Lookahead(arnoldi, limit, r[:0], watch, self.done)
            for count, (_, (whole, *column, rest)) in enumerate(steps, 1):
                whole, rest = whole.real, rest.real
                lost = abs(whole - rest - sum(abs(h) * abs(h) for h in column))
                if self.passes == 1 and lost + self.eps * whole > math.sqrt(self.eps) * rest:
                    self.passes = 2
                    break
                self.exhausted = not rest > self.eps * self.eps * whole
                error = problem.add(column, 0.0 if self.exhausted else math.sqrt(rest))
                if count > told:
                    told, self.done = count, self.done + 1
                    if watch:
                        watch(error)
                if error <= goal or self.exhausted:
                    return self._correction(problem), error
                steps.report(error, goal)
            else:
                return self._correction(problem), error

    def _correction(self, problem: _Projection) -> Any:
        y = asarray(np.array(problem.solution(), self.basis.dtype), device=self.basis.device)
        return y @ self.basis[: y.size]


def _relative(callback: Callable[[Any], Any], size: float, error: float) -> None:
    callback(np.float64(error / size))


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[Any], Any] | None = None,
    callback_type: str | None = None,
) -> tuple[ndarray, int]:
    """Solve ``A @ x == b`` with the least preconditioned residual. See `cg` for most arguments.

    Parameters
    ----------
    restart : int, optional
        The steps in a cycle, 20 by default. Each keeps a vector.
    maxiter : int, optional
        The most cycles.
    callback_type : {"x", "pr_norm", "legacy"}, optional
        Whether `callback` gets the solution after each cycle, or the relative preconditioned
        residual after each step. "legacy", the default, does that and makes `maxiter` count steps.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f"Unknown callback_type: {callback_type!r}")
    if restart is not None and restart < 1:
        raise ValueError(f"restart must be at least 1, not {restart}")
    system, kind = System.of(A, b, x0, M), callback and (callback_type or "legacy")
    (goal, size, error), x, r = system.goal(rtol, atol), system.x, system.residual
    if size == 0 or error < goal:
        return x if size else system.b.copy(), 0
    maxiter, restart = 10 * x.size if maxiter is None else maxiter, min(restart or 20, x.size)
    watch = functools.partial(_relative, callback, size) if callback and kind != "x" else None
    cycles, guide, margin = _Cycles(system, restart), system.guide, 1.0
    inner_goal = (norm(guide(system.b)) if guide else size) * min(1.0, goal / size)
    for _ in range(maxiter):
        limit = min(restart, maxiter - cycles.done) if kind == "legacy" else restart
        correction, estimate = cycles.run(guide(r) if guide else r, limit, inner_goal, watch)
        x = x + correction
        r = system.b - system.times(x)
        error = norm(r)
        if callback and kind == "x":
            callback(x)
        if not error > goal or cycles.exhausted or (kind == "legacy" and cycles.done >= maxiter):
            break
        # The cycle judges the preconditioned residual. If that misled it, ask for more.
        misled = estimate <= inner_goal
        margin = max(cycles.eps, margin / 4) if misled else min(1.0, 1.5 * margin)
        inner_goal = estimate * min(margin, ratio(goal, error))
    return x, 0 if error <= goal else maxiter
