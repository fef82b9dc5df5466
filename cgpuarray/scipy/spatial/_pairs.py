"""Sums over the coordinates of pairs of points."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ... import _core
from ..._base.arguments import dense_vector
from ..._core import ndarray
from ..._routines.creation.ranges import arange
from ..._routines.indexing.take_put import select_along
from ..._routines.math import ufuncs as uf
from ..._runtime.planned_kernel import Plan

_MOST_UNROLLED = 4  # With few coordinates a distance is an elementwise formula, and fuses.
_TILE, _THREADS = 64, 256  # As in kernels/spatial/pairwise.cu.


def upper_pairs(n: int) -> tuple[ndarray, ndarray]:
    """The row and the column of each element above the diagonal, by rows. They are deferred."""
    remaining = arange(n * (n - 1) // 2 - 1, -1, -1)
    rows_below = ((uf.sqrt(8.0 * remaining + 1) - 1) / 2).astype("int64")
    return n - 2 - rows_below, n - 1 - remaining + (rows_below * (rows_below + 1) >> 1)


class Pairs(NamedTuple):
    """Each row of `a` with each of `b`; or if `condensed`, with each later one."""

    a: ndarray
    b: ndarray
    weights: ndarray | None = None
    condensed: bool = False

    def map(self, function: Callable[[ndarray], ndarray]) -> "Pairs":
        """The same pairs of other points."""
        a = function(self.a)
        return self._replace(a=a, b=a if self.b is self.a else function(self.b))

    def spread(self, first: ndarray, second: ndarray) -> tuple[ndarray, ndarray]:
        """Two arrays with an item for each point, as arrays that broadcast to one for each pair."""
        if not self.condensed:
            return first[:, None], second[None]
        rows, columns = upper_pairs(len(self.a))
        return select_along(first.view(), rows, 0), select_along(second.view(), columns, 0)

    def fold(self, term: Callable[[ndarray, ndarray], ndarray], greatest: bool = False) -> ndarray:
        """The weighted sum of `term` over the coordinates, or its maximum where it has weight."""

        def weighted(terms: ndarray, key: Any) -> ndarray:
            if greatest:
                counts = terms > 0
                counts = counts if self.weights is None else counts & (self.weights[key] > 0)
                return _core.where(counts, terms, 0)
            return terms if self.weights is None else terms * self.weights[key]

        depth = self.a.shape[1]
        if not 0 < depth <= _MOST_UNROLLED:
            terms = weighted(term(*self.spread(self.a, self.b)), ...)
            return terms.max(-1, initial=0) if greatest else terms.sum(-1)
        if self.condensed:
            rows, columns = upper_pairs(len(self.a))
            firsts = [select_along(self.a[:, k], rows, 0) for k in range(depth)]
            seconds = [select_along(self.b[:, k], columns, 0) for k in range(depth)]
        else:
            firsts, seconds = list(self.a.T[..., None]), list(self.b.T)
        parts = map(weighted, map(term, firsts, seconds), range(depth))
        return functools.reduce(uf.maximum if greatest else uf.add, parts)

    def gaps(self, order: float, root: bool = False) -> ndarray:
        """The sum of ``abs(x - y) ** order``, or for an infinite order the greatest gap."""
        (m, depth), n = self.a.shape, len(self.b)
        if self.weights is None and order in (1, 2, math.inf) and depth > _MOST_UNROLLED and m * n:
            shape = m * (m - 1) // 2 if self.condensed else (m, n)
            out = _core.empty_like(self.a, order="C", shape=shape)
            defines = {"CG_ORDER": 0 if order == math.inf else int(order)}
            blocks = -(-m // _TILE) * -(-n // _TILE)
            fields = {"m": m, "n": n, "depth": depth, "condensed": self.condensed, "root": root}
            plan = Plan(
                "kernels/spatial/pairwise.cu", "cg_pairwise", defines, blocks, _THREADS, **fields
            )
            plan.launch(a=dense_vector(self.a, float), b=dense_vector(self.b, float), out=out)
            return out
        if order == 2:
            totals = self.fold(lambda x, y: uf.square(x - y))
            return uf.sqrt(totals) if root else totals
        if order in (1, math.inf):
            return self.fold(lambda x, y: abs(x - y), order != 1)
        return self.fold(lambda x, y: abs(x - y) ** order)

    def sizes(self, x: ndarray) -> ndarray:
        """The weighted sum of each row of `x`."""
        return (x if self.weights is None else x * self.weights).sum(1)

    def products(self) -> ndarray:
        """The weighted inner products."""
        if self.a.shape[1] <= _MOST_UNROLLED:
            return self.fold(uf.multiply)
        square = (self.a if self.weights is None else self.a * self.weights) @ self.b.T
        if self.condensed:
            return _core._getitem(square, upper_pairs(len(square)), "take", True)
        return square
