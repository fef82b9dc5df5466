"""Piecewise polynomials in the power basis."""

import math
from typing import Any, Self

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike
from ..._base.pickles import Versioned
from ..._core import ndarray, where
from ..._routines.manipulation.joining import concatenate, stack
from ..._routines.manipulation.shapes import moveaxis
from ._bspline import BSpline
from ._roots import real_roots
from ._samples import (
    at_axis,
    doubles,
    extrapolation,
    interval,
    reals,
    rows,
    span_integral,
    widened,
    wrapped,
)

__all__ = ["PPoly"]


def _descends(x: ndarray) -> bool:
    steps = x[1:] - x[:-1]
    rises, falls = stack([(steps >= 0).all(), (steps <= 0).all()]).tolist()
    if not (rises or falls):
        raise ValueError("`x` must be strictly increasing or decreasing.")
    return not rises


class PPoly(Versioned):
    """A polynomial for each interval between breakpoints.

    Parameters
    ----------
    c : (k + 1, m, ...) array_like
        On interval i the value is ``sum(c[j, i] * (t - x[i]) ** (k - j) for j in range(k + 1))``.
    x : (m + 1,) array_like
        Ascending or descending.
    extrapolate : bool or "periodic", default True
        Whether the end pieces go on outside `x`. If false, the values there are NaN.
    axis : int
        Where the first two axes stand in the given `c`, and those of the points in a result.
    """

    c: ndarray
    x: ndarray
    axis: int
    extrapolate: bool | str

    def __init__(self, c: ArrayLike, x: ArrayLike, extrapolate: Any = None, axis: int = 0) -> None:
        c, x = doubles(c), reals("x", x)
        if c.ndim < 2:
            raise ValueError("Coefficients array must be at least 2-dimensional.")
        if not 0 <= axis < c.ndim - 1:
            raise ValueError(f"axis={axis} must be between 0 and {c.ndim - 1}")
        self._fill(moveaxis(c, (axis, axis + 1), (0, 1)), x, extrapolate, axis)
        self._check()
        self._descending = _descends(x)

    def _fill(self, c: ndarray, x: ndarray, extrapolate: Any, axis: int) -> None:
        self.c, self.x, self.axis = c, x, axis
        self.extrapolate, self._descending = extrapolation(extrapolate, True), False

    def _check(self) -> None:
        if self.x.ndim != 1 or len(self.x) < 2:
            raise ValueError("x must be 1-dimensional, with at least 2 breakpoints")
        if len(self.c) == 0 or self.c.shape[1] != len(self.x) - 1:
            raise ValueError(
                f"coefficients of shape {self.c.shape} do not fit {len(self.x)} breakpoints"
            )

    def _with(self, c: ndarray, extrapolate: Any) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self), c=c, extrapolate=extrapolate)
        return other

    @classmethod
    def construct_fast(
        cls, c: ArrayLike, x: ArrayLike, extrapolate: Any = None, axis: int = 0
    ) -> Self:
        """Make one from coefficients whose first two axes are in front, whatever `axis` is."""
        self = object.__new__(cls)
        PPoly.__init__(self, c, x, extrapolate)
        self.axis = axis
        return self

    @classmethod
    def from_spline(cls, tck: Any, extrapolate: Any = None) -> Self:
        """Make one from a `BSpline`, or from its knots, coefficients and degree."""
        spline = tck if isinstance(tck, BSpline) else BSpline(*tck)
        extrapolate = extrapolation(extrapolate, spline.extrapolate)
        starts, k = spline.t[:-1], spline.k
        c = [spline._evaluate(starts, nu, True) / math.factorial(nu) for nu in range(k, -1, -1)]
        return cls.construct_fast(stack(c), spline.t, extrapolate)

    def _evaluate(self, x: ndarray, nu: int, extrapolate: bool | str) -> ndarray:
        self._check()
        edges, c, trailing = self.x, self.c, self.c.ndim - 2
        if nu < 0:
            raise ValueError("Order of derivative cannot be negative")
        x = wrapped(x, edges[0], edges[-1]) if extrapolate == "periodic" else x
        piece = interval(-edges, -x) if self._descending else interval(edges, x)
        offset, degree = widened(x - rows(edges, piece), trailing), len(c) - 1
        terms = [rows(c[degree - power], piece) for power in range(degree, nu - 1, -1)]
        if nu:
            terms = [term * math.perm(degree - j, nu) for j, term in enumerate(terms)]
        total = terms[0] if terms else _core.zeros_like(c, shape=x.shape + c.shape[2:])
        for term in terms[1:]:
            total = total * offset + term
        if extrapolate:
            return total if len(terms) > 1 else where(widened(x == x, trailing), total, math.nan)
        low, high = (edges[-1], edges[0]) if self._descending else (edges[0], edges[-1])
        return where(widened((x >= low) & (x <= high), trailing), total, math.nan)

    def __call__(self, x: ArrayLike, nu: int = 0, extrapolate: Any = None) -> ndarray:
        """Evaluate the polynomials, or their derivative of order `nu`."""
        x = reals("x", x)
        result = self._evaluate(x, nu, extrapolation(extrapolate, self.extrapolate))
        return at_axis(result, x.ndim, self.axis)

    def derivative(self, nu: int = 1) -> Self:
        """Make the derivative of order `nu`; a negative order integrates."""
        if nu < 0:
            return self.antiderivative(-nu)
        degree = len(self.c) - 1
        c = [self.c[j] * math.perm(degree - j, nu) for j in range(degree - nu + 1)]
        return self._with(stack(c) if c else _core.zeros_like(self.c[:1]), self.extrapolate)

    def antiderivative(self, nu: int = 1) -> Self:
        """Make the continuous antiderivative of order `nu` that is 0 at the first breakpoint."""
        if nu <= 0:
            return self.derivative(-nu)
        c, widths = list(self.c), widened(self.x[1:] - self.x[:-1], self.c.ndim - 2)
        for _ in range(nu):
            c = [term / (len(c) - j) for j, term in enumerate(c)]
            areas = c[0] * widths
            for term in c[1:]:
                areas = (areas + term) * widths
            c.append(concatenate([_core.zeros_like(areas[:1]), areas[:-1].cumsum(0)]))
        return self._with(stack(c), self.extrapolate != "periodic" and self.extrapolate)

    def integrate(self, a: float, b: float, extrapolate: Any = None) -> ndarray:
        """Integrate from `a` to `b`."""
        extrapolate, primitive = extrapolation(extrapolate, self.extrapolate), self.antiderivative()

        def values(x: ndarray) -> ndarray:
            return primitive._evaluate(x, 0, bool(extrapolate))

        return span_integral(values, a, b, self.x[0], self.x[-1], extrapolate == "periodic")

    def extend(self, c: ArrayLike, x: ArrayLike) -> None:
        """Add pieces at either end, with a new breakpoint for each."""
        c, x = doubles(c), reals("x", x)
        if x.ndim != 1 or c.ndim < 2 or c.shape[1:] != (len(x), *self.c.shape[2:]):
            raise ValueError(f"c of shape {c.shape} does not fit x of shape {x.shape} and self.c")
        if c.size == 0:
            return
        sign = -1 if self._descending else 1
        if (sign * (x[1:] - x[:-1]) < 0).any():
            raise ValueError("`x` is in the different order than `self.x`.")
        after = bool(sign * (x[0] - self.x[-1]) >= 0)
        if not after and sign * (self.x[0] - x[-1]) < 0:
            raise ValueError("`x` is neither on the left or on the right from `self.x`.")
        order = max(len(c), len(self.c))
        both = [
            concatenate([_core.zeros_like(p, shape=(order - len(p), *p.shape[1:])), p])
            for p in (self.c, c)
        ]
        self.c = concatenate(both if after else both[::-1], 1)
        self.x = concatenate([self.x, x] if after else [x, self.x])

    def solve(self, y: float = 0, discontinuity: bool = True, extrapolate: Any = None) -> Any:
        """Find where the value is `y`, or with `discontinuity` jumps across it.

        A piece that equals `y` throughout gives its start and then NaN. If the values have axes,
        the result is a NumPy array of objects, with a vector for each.
        """
        if self.c.dtype.kind == "c":
            raise ValueError("Root finding is only for real-valued polynomials")
        options = float(y), discontinuity, bool(extrapolation(extrapolate, self.extrapolate))
        found = np.empty(self.c.shape[2:], object)
        for index in np.ndindex(found.shape):
            found[index] = real_roots(self.c[:, :, *index], self.x, *options)
        return found[()]

    def roots(self, discontinuity: bool = True, extrapolate: Any = None) -> Any:
        """Find where the value is 0. See `solve`."""
        return self.solve(0, discontinuity, extrapolate)
