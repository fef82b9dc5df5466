"""Lanczos's method with thick restarts (Wu and Simon, 2000), for a few eigenvalues at the ends.

The basis stays on the device, and is kept orthogonal to working precision. The host waits once in a
cycle, for the small projected matrix, and solves that.
"""

from typing import Any, NamedTuple

import numpy as np

from .... import _core
from ...._core import asarray, ndarray, where
from ...._routines.math import ufuncs as uf
from ._iteration import components, dot, download, square
from ._operators import Product

Host = np.ndarray[Any, Any]


def by_preference(values: Host, which: str) -> Host:
    """The places of ascending values, with those first that `which` wants most."""
    places = np.arange(len(values))
    if which == "BE":
        return np.column_stack([places[::-1], places]).ravel()[: len(values)]
    keys = {"LA": -values, "SA": values, "LM": -abs(values), "SM": abs(values)}
    return np.argsort(keys[which], kind="stable")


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
        self._draws = np.random.default_rng(0)
        self._begin(0, start)

    def _weighed(self, w: ndarray) -> ndarray:
        return self._mass(w) if self._mass else w

    def _without_basis(self, w: ndarray, count: int) -> ndarray:
        known = self._basis[:count]
        return w - components(known, self._weighed(w)) @ known

    def _append(self, j: int, w: ndarray) -> tuple[ndarray, ndarray]:
        """Make row j of `w`. Gives the square of its length, and that length."""
        squared = dot(w, self._mass(w)).real if self._mass else square(w)
        length = uf.sqrt(squared)
        uf.divide(w, where(length > 0, length, np.inf), out=self._rows[j])
        return squared, length

    def _begin(self, j: int, w: ndarray | None = None) -> None:
        """Start a new Krylov space at row j, by default from a random vector."""
        if w is None:
            drawn = self._draws.uniform(-1, 1, self._basis.shape[1])
            w = asarray(drawn, self._basis.dtype, device=self._basis.device)
        # A mass may be singular, and the operator's range is where it still gives a norm.
        w = self._times(w) if self._mass else w
        for _ in range(2 if j else 0):
            w = self._without_basis(w, j)
        self._append(j, w)

    def _run(self, first: int) -> Host:
        """Fill the rows after `first`. Gives alpha and the square of beta for each step."""
        numbers: list[ndarray] = []
        beta = None
        for j in range(first, self._size):
            v = self._rows[j]
            w = self._times(v)
            if beta is not None:
                w = w - beta * self._rows[j - 1]
            alpha = dot(self._weighed(v), w).real
            # The recurrence takes out what is large, so that one more pass leaves only rounding.
            w = self._without_basis(w - alpha * v, j + 1)
            if beta is None and j:
                w = self._without_basis(w, j + 1)
            squared, beta = self._append(j + 1, w)
            numbers += alpha, squared
        return np.reshape(download(numbers), (-1, 2))

    def _extend(self, first: int) -> None:
        """Fill the basis and the projected matrix, going on past any invariant subspace."""
        t = self._projected
        while first < self._size:
            for j, (alpha, squared) in enumerate(self._run(first).tolist(), first):
                if not np.isfinite(alpha + squared):
                    raise ValueError("the operator gave an infinity or a NaN")
                t[j, j], beta, first = alpha, max(squared, 0) ** 0.5, j + 1
                if beta > 8 * self._eps * (abs(alpha) + abs(t[:j, j]).max(initial=0)):
                    t[j, j + 1] = beta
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
            order, beta = by_preference(values, which), t[size - 1, size]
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
