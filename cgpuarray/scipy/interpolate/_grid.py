"""Interpolation on a rectilinear grid."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike, integer_tuple, is_exact
from ..._base.pickles import Versioned
from ..._core import asarray, ndarray, where
from ..._routines.creation.ranges import arange
from ..._routines.manipulation.joining import stack
from ..._routines.manipulation.rearranging import flip
from ..._routines.manipulation.shapes import broadcast_arrays, moveaxis
from ._bspline import basis
from ._cubic import hermite, monotone_slopes
from ._samples import doubles, interval, reals, require, rows, widened
from ._spline_fit import make_interp_spline

__all__ = ["RegularGridInterpolator", "interpn"]

_DEGREES = {"slinear": 1, "cubic": 3, "quintic": 5, "pchip": 3}
_DEGREES |= {f"{name}_legacy": _DEGREES[name] for name in ("slinear", "cubic", "quintic")}


def _at(values: ndarray, indices: Sequence[ndarray]) -> ndarray:
    return _core._getitem(values, tuple(indices), "take", True)


def _cell(edges: ndarray, x: ndarray) -> tuple[ndarray, ndarray]:
    """The interval of each `x`, and how far through that it lies."""
    index = interval(edges, x)
    if len(edges) == 1:
        return index, where(x == x, 0.0, math.nan)
    low = rows(edges, index)
    return index, (x - low) / (rows(edges[1:], index) - low)


def _blend(values: ndarray, indices: Sequence[ndarray], weights: list[Any], axis: int) -> ndarray:
    """Mix the corners of each cell from `axis` on. A far corner is a near one of a shifted view."""
    if axis == len(indices):
        return _at(values, indices)
    far = values[(slice(None),) * axis + (slice(values.shape[axis] > 1, None),)]
    near, far = (_blend(side, indices, weights, axis + 1) for side in (values, far))
    return near * weights[axis][0] + far * weights[axis][1]


def _linear(grid: Sequence[ndarray], values: ndarray, points: list[ndarray]) -> ndarray:
    indices, parts = zip(*map(_cell, grid, points), strict=True)
    weights = [(1 - t, t) for t in (widened(part, values.ndim - len(grid)) for part in parts)]
    return _blend(values, indices, weights, 0)


def _nearest(grid: Sequence[ndarray], values: ndarray, points: list[ndarray]) -> ndarray:
    cells = list(map(_cell, grid, points))
    known = functools.reduce(operator.and_, (x == x for x in points))
    found = _at(values, [index + (part > 0.5) for index, part in cells])
    return where(widened(known, values.ndim - len(grid)), found, math.nan)


def _window(firsts: Sequence[ndarray], width: int) -> list[ndarray]:
    """Indices of the block at each point: an axis for each dimension, and then the points'."""
    return [widened(arange(width), len(firsts) - d) + first for d, first in enumerate(firsts)]


def _spline(
    knots: list[ndarray], c: ndarray, k: int, points: list[ndarray], nu: Sequence[int]
) -> ndarray:
    rank = len(knots)
    firsts, values = zip(*map(basis, knots, [k] * rank, points, nu), strict=True)
    terms = _at(c, _window(firsts, k + 1))
    for d, each in enumerate(values):
        weights = stack(each)[(slice(None), *[None] * (rank - 1 - d))]
        terms = terms * widened(weights, c.ndim - rank)
    return terms.sum(tuple(range(rank)))


def _pchip(grid: Sequence[ndarray], values: ndarray, points: list[ndarray]) -> ndarray:
    """A piece depends on four samples at most. The axes are taken from the last, as in SciPy."""
    cells = list(map(interval, grid, points))
    firsts = [_core.clip(cell - 1, 0, len(e) - 4) for cell, e in zip(cells, grid, strict=True)]
    block, trailing = doubles(_at(values, _window(firsts, 4))), values.ndim - len(grid)
    for d in reversed(range(len(grid))):
        y = moveaxis(block, d, 0)
        x = rows(grid[d], arange(4)[:, None] + firsts[d])[(slice(None), *[None] * d)]
        c = hermite(x, y, monotone_slopes(x, y))
        piece = widened(cells[d] - firsts[d], trailing)
        c = where(piece == 0, c[:, 0], where(piece == 1, c[:, 1], c[:, 2]))
        offset = widened(points[d] - rows(grid[d], cells[d]), trailing)
        block = ((c[0] * offset + c[1]) * offset + c[2]) * offset + c[3]
    return block


class RegularGridInterpolator(Versioned):
    """A function through values on a rectilinear grid.

    Parameters
    ----------
    points : sequence of array_like
        The coordinates along each dimension, strictly ascending or descending.
    values : array_like
        With an axis for each dimension, and then any others.
    method : {"linear", "nearest", "slinear", "cubic", "quintic", "pchip"}
    bounds_error : bool
        Whether a point outside raises ValueError, so that each call waits for the device.
    fill_value : scalar or None
        The value outside otherwise. None extrapolates.
    solver, solver_args
        Not supported: a spline's coefficients come from a direct solve along each axis.
    """

    def __init__(
        self,
        points: Sequence[ArrayLike],
        values: ArrayLike,
        method: str = "linear",
        bounds_error: bool = True,
        fill_value: Any = math.nan,
        *,
        solver: Any = None,
        solver_args: Any = None,
    ) -> None:
        if solver is not None or solver_args:
            raise NotImplementedError("solver and solver_args are not supported; leave them out")
        values = asarray(values)
        self.grid = tuple(reals("points", p) for p in points)
        self.values = values.astype(float) if is_exact(values.dtype) else values
        self.method, self.bounds_error, self.fill_value = method, bounds_error, fill_value
        self._check(method)
        if np.iscomplexobj(fill_value) and values.dtype.kind != "c":
            raise ValueError("fill_value must be either 'None' or of a type compatible with values")
        steps = [edges[1:] - edges[:-1] for edges in self.grid]
        trends = stack([test.all() for step in steps for test in (step > 0, step < 0)]).tolist()
        for d, (rises, falls) in enumerate(zip(trends[::2], trends[1::2], strict=True)):
            if not (rises or falls):
                raise ValueError(
                    f"The points in dimension {d} must be strictly ascending or descending"
                )
            if not rises:
                self.grid = (*self.grid[:d], self.grid[d][::-1].copy(), *self.grid[d + 1 :])
                self.values = flip(self.values, d)
        self._fitted = {}
        if method in _DEGREES and method != "pchip":
            self._fitted = {method: self._fit(_DEGREES[method])}

    def _check(self, method: str) -> None:
        if method not in ("linear", "nearest", *_DEGREES):
            raise ValueError(f"Method '{method}' is not defined")
        if not 0 < len(self.grid) <= self.values.ndim:
            raise ValueError(
                f"There are {len(self.grid)} point arrays, "
                f"but values has {self.values.ndim} dimensions"
            )
        for d, (edges, n) in enumerate(zip(self.grid, self.values.shape, strict=False)):
            if edges.ndim != 1:
                raise ValueError(f"The points in dimension {d} must be 1-dimensional")
            if len(edges) != n:
                raise ValueError(f"There are {len(edges)} points and {n} values in dimension {d}")
            if n <= _DEGREES.get(method, 0):
                raise ValueError(
                    f"There are {n} points in dimension {d}, but method {method} requires at "
                    f"least {_DEGREES.get(method, 0) + 1} points per dimension."
                )
        if method == "pchip" and self.values.dtype.kind == "c":
            raise ValueError("The method pchip only works with real values.")

    def _fit(self, k: int) -> tuple[list[ndarray], ndarray]:
        knots, c = [], self.values
        for d, edges in enumerate(self.grid):
            spline = make_interp_spline(edges, c, k, axis=d)
            knots.append(spline.t)
            c = moveaxis(spline.c, 0, d)
        return knots, asarray(c, order="C")

    def _coordinates(self, xi: Any) -> tuple[list[ndarray], tuple[int, ...]]:
        """A vector for each dimension, and the shape in which the points were given."""
        rank = len(self.grid)
        if isinstance(xi, tuple) and len(xi) > 1:
            columns = list(broadcast_arrays(*(reals("xi", x) for x in xi)))
        else:
            xi = reals("xi", xi[0] if isinstance(xi, tuple) else xi)
            xi = xi.reshape(-1, rank) if xi.ndim < 2 else xi
            columns = [xi[..., d] for d in range(xi.shape[-1])] if xi.shape[-1] == rank else []
        if len(columns) != rank:
            raise ValueError(
                "The requested sample points xi have dimension "
                f"{len(xi) if isinstance(xi, tuple) else xi.shape[-1]}, but this "
                f"RegularGridInterpolator has dimension {rank}"
            )
        return [column.reshape(-1) for column in columns], columns[0].shape

    def __call__(self, xi: Any, method: str | None = None, *, nu: Any = None) -> ndarray:
        """Evaluate at points whose last axis is their coordinates, or at a tuple of coordinates.

        For the spline methods, `nu` gives the order of a derivative along each dimension.
        """
        method, grid = method or self.method, self.grid
        self.values = asarray(self.values)
        self._check(method)
        values, (points, shape) = self.values.view(), self._coordinates(xi)
        if nu is not None and method not in ("slinear", "cubic", "quintic"):
            raise ValueError(f"Can only compute derivatives for splines, not for method {method!r}")
        if self.bounds_error:
            require(
                {
                    f"One of the requested xi is out of bounds in dimension {d}": (x >= e[0])
                    & (x <= e[-1])
                    for d, (e, x) in enumerate(zip(grid, points, strict=True))
                }
            )
        if method in ("linear", "nearest"):
            result = (_linear if method == "linear" else _nearest)(grid, values, points)
        elif method == "pchip":
            result = asarray(_pchip(grid, values, points), values.dtype)
        else:
            orders = (0,) * len(grid) if nu is None else integer_tuple(nu)
            if len(orders) != len(grid) or min(orders) < 0:
                raise ValueError(f"nu must be {len(grid)} orders that are not negative, not {nu}")
            fitted = self._fitted.get(method) or self._fit(_DEGREES[method])
            result = _spline(*fitted, _DEGREES[method], points, orders)
        if not self.bounds_error and self.fill_value is not None:
            beyond = [(x < e[0]) | (x > e[-1]) for e, x in zip(grid, points, strict=True)]
            outside = functools.reduce(operator.or_, beyond)
            outside = functools.reduce(operator.and_, (x == x for x in points), outside)
            filled = where(widened(outside, result.ndim - 1), self.fill_value, result)
            result = asarray(filled, result.dtype)
        return result.reshape(shape + result.shape[1:])


def interpn(
    points: Sequence[ArrayLike],
    values: ArrayLike,
    xi: Any,
    method: str = "linear",
    bounds_error: bool = True,
    fill_value: Any = math.nan,
) -> ndarray:
    """Make a `RegularGridInterpolator`, and evaluate it at `xi`.

    The method may also be "splinef2d", which is "cubic" for scalars on two dimensions.
    """
    if method == "splinef2d":
        if asarray(values).ndim != 2 or len(points) != 2:
            raise ValueError("The method splinef2d can only be used for 2-dimensional, scalar data")
        if not bounds_error and fill_value is None:
            raise ValueError("The method splinef2d does not support extrapolation.")
        method = "cubic"
    return RegularGridInterpolator(points, values, method, bounds_error, fill_value)(xi)
