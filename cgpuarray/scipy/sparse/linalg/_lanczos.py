"""Lanczos's method with thick restarts (Wu and Simon, 2000), for a few eigenvalues at the ends.

The basis stays on the device, and is kept orthogonal to working precision. The host waits once in a
cycle, for the small projected matrix, and solves that.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .... import _core
from ...._core import asarray, ndarray, where
from ...._routines.math import ufuncs as uf
from ._iteration import components, dot, download, norm, square
from ._operators import Product

Host = np.ndarray[Any, Any]


def _by_preference(values: Host, which: str) -> Host:
    """The places of ascending values, with those first that `which` wants most."""
    places = np.arange(len(values))
    if which == "BE":
        return np.column_stack([places[::-1], places]).ravel()[: len(values)]
    keys = {"LA": -values, "SA": values, "LM": -abs(values), "SM": abs(values)}
    return np.argsort(keys[which], kind="stable")


def _random_like(x: ndarray, draws: np.random.Generator) -> ndarray:
    return asarray(draws.uniform(-1, 1, x.size), x.dtype, device=x.device)


class Ritz(NamedTuple):
    """Approximate eigenvalues, the most wanted first; a row for each; and which have converged."""

    values: Host
    vectors: ndarray
    converged: Host


class Lanczos:
    """For an operator that is Hermitian in the inner product of `mass`, or in the plain one."""

    def __init__(self, times: Product, mass: Product | None, start: ndarray, size: int) -> None:
        self._times, self._mass, self._size = times, mass, size
        self._basis = _core.empty_like(start, shape=(size + 1, start.size))
        self._rows = list(self._basis)
        self._eps = float(np.finfo(start.dtype).eps)
        self._projected = np.zeros((size + 1, size + 1))
        self._draws = np.random.default_rng(1_000_003)  # Not a seed that drew the first vector.
        self._is_careful = False  # Whether one pass of orthogonalization has proved too few.
        self._begin(0, start)

    def _weighed(self, w: ndarray) -> ndarray:
        return self._mass(w) if self._mass else w

    def _without_basis(self, w: ndarray, count: int) -> tuple[ndarray, ndarray]:
        """What is left of `w` outside the first rows, and its components along them."""
        known = self._basis[:count]
        along = components(known, self._weighed(w))
        return w - along @ known, along

    def _append(self, j: int, w: ndarray) -> tuple[ndarray, ndarray]:
        """Make row j of `w`. Gives the square of its length, and that length."""
        squared = dot(w, self._mass(w)).real if self._mass else square(w)
        length = uf.sqrt(squared)
        uf.divide(w, where(length > 0, length, np.inf), out=self._rows[j])
        return squared, length

    def _begin(self, j: int, w: ndarray | None = None) -> None:
        """Start a new Krylov space at row j, by default from a random vector."""
        w = _random_like(self._rows[0], self._draws) if w is None else w
        # A mass may be singular, and the operator's range is where it still gives a norm.
        w = self._times(w) if self._mass else w
        for _ in range(2 if j else 0):
            w = self._without_basis(w, j)[0]
        self._append(j, w)

    def _run(self, first: int) -> list[Any]:
        """Fill the rows after `first`. Gives each step's alpha, squared beta and corrections."""
        numbers: list[ndarray] = []
        beta = None
        for j in range(first, self._size):
            v = self._rows[j]
            w = self._times(v)
            if beta is not None:
                w = w - beta * self._rows[j - 1]
            alpha = dot(self._weighed(v), w).real
            # The recurrence takes out what is large, so that one more pass leaves only rounding.
            w, along = self._without_basis(w - alpha * v, j + 1)
            if self._is_careful or (beta is None and j):
                w, along = self._without_basis(w, j + 1)
            squared, beta = self._append(j + 1, w)
            numbers += alpha, squared, along
        return download(numbers)

    def _extend(self, first: int) -> None:
        """Fill the basis and the projected matrix, going on past any invariant subspace."""
        t = self._projected
        while first < self._size:
            numbers = iter(self._run(first))
            for j in range(first, self._size):
                alpha, squared = next(numbers).real, next(numbers).real
                rounding = math.hypot(*map(abs, itertools.islice(numbers, j + 1)))
                if not math.isfinite(alpha + squared):
                    raise ValueError("the operator gave an infinity or a NaN")
                t[j, j], beta, first = alpha, max(squared, 0) ** 0.5, j + 1
                # What is no larger than the rounding that was taken out of it is itself rounding.
                if beta > max(2 * rounding, self._eps * abs(alpha)):
                    t[j, j + 1] = beta
                elif not self._is_careful:
                    self._is_careful, first = True, j
                    break
                elif first < self._basis.shape[1]:
                    self._begin(first)
                    break

    def _combined(self, coefficients: Host) -> ndarray:
        rows = np.ascontiguousarray(coefficients.T, self._basis.dtype)
        return asarray(rows, device=self._basis.device) @ self._basis[:-1]

    def find(self, count: int, which: str, tol: float, cycles: int) -> Ritz:
        """Restart until `count` residuals are below `tol` times their values, or rounding."""
        size, t, kept = self._size, self._projected, 0
        for cycle in range(cycles):
            self._extend(kept)
            # From the last column up, the reduction keeps the tiny last components of the vectors.
            values, vectors = np.linalg.eigh(t[:size, :size], "U")
            order, beta = _by_preference(values, which), t[size - 1, size]
            values, vectors = values[order], vectors[:, order]
            couplings = beta * vectors[-1]
            bounds = np.maximum(max(tol, self._eps) * abs(values), self._eps * beta)
            converged = (abs(couplings) <= bounds)[:count]
            if converged.all() or cycle == cycles - 1:
                break
            # Spare vectors hold the neighbours that slow the wanted ones. A count that varies keeps
            # the restarts from repeating the same few shifts.
            kept = min(count + (size - count) * (2 + cycle % 3) // 8, size - 1)
            self._basis[:kept] = self._combined(vectors[:, :kept])
            self._rows[kept][...] = self._rows[size]
            t[...] = 0
            t[range(kept), range(kept)], t[:kept, kept] = values[:kept], couplings[:kept]
        return Ritz(values[:count], self._combined(vectors[:, :count]), converged)


class Shifted:
    """For an operator that inverts `original` less a shift.

    A shift is often all but an eigenvalue, and then the rounding of that one drowns the rest. So
    vectors are judged by `original`. Those that pass are set aside, and the search is made again.
    """

    def __init__(
        self, times: Product, mass: Product | None, start: ndarray, size: int, original: Product
    ) -> None:
        self._times, self._mass, self._start, self._size = times, mass, start, size
        self._original, self._scale = original, norm(original(start)) / norm(start)
        self._weigh = mass or (lambda x: x)
        self._rows = _core.empty_like(start, shape=(0, start.size))

    def _outside(self, w: ndarray) -> ndarray:
        for _ in range(2 if len(self._rows) else 0):
            w = w - components(self._rows, self._weigh(w)) @ self._rows
        return w

    def _deflated(self, x: ndarray) -> ndarray:
        return self._outside(self._times(self._outside(x)))

    def _error(self, v: ndarray) -> float:
        image, weighed = self._original(v).copy(), self._weigh(v)
        error = norm(image - dot(v, image) / dot(v, weighed) * weighed)
        return error and error / (self._scale * norm(v) + norm(image))

    def _set_aside(self, vectors: ndarray, bound: float) -> Iterator[float]:
        """Purify each vector and yield its value, until one fails."""
        for v in vectors:
            w = self._deflated(v)
            w = w / uf.sqrt(dot(w, self._weigh(w)).real)
            if not self._error(w) <= bound:
                return
            yield dot(self._deflated(w).copy(), self._weigh(w)).real.item()
            self._rows = _core._concatenate([self._rows, w[None]], 0, None)

    def find(self, count: int, which: str, tol: float, cycles: int) -> Ritz:
        """As `Lanczos.find`. A vector that is far from passing has not converged."""
        start, bound = self._start, max(tol, 1000 * float(np.finfo(self._start.dtype).eps))
        values: list[float] = []
        while True:
            start = start if which == "SM" else self._deflated(start)
            before, search = len(values), (self._deflated, self._mass, start)
            found = Lanczos(*search, self._size).find(count - before, which, tol, cycles)
            errors = np.array([self._error(v) for v in found.vectors])
            # What is set aside gets the eigenvalue zero, which must not be among those wanted.
            sides = {"LM": abs(found.values), "LA": found.values, "SA": -found.values}
            if errors.max() > bound and np.all(sides.get(which, 0) > 0):
                values += self._set_aside(found.vectors, bound)
            if len(values) in (before, count):
                break
            start = _random_like(start, np.random.default_rng([1, len(values)]))
        rest, converged = (
            slice(len(values) - before, None),
            found.converged & (errors <= bound**0.3),
        )
        return Ritz(
            np.r_[values, found.values[rest]],
            _core._concatenate([self._rows, found.vectors[rest]], 0, None),
            np.r_[np.ones(len(values), bool), converged[rest]],
        )
