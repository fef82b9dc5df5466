"""Splines in the B-spline basis."""

import math
import operator
from typing import Any, Self

from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._base.arguments import ArrayLike
from ..._base.pickles import Versioned
from ..._core import ndarray, where
from ..._routines.creation.ranges import arange
from ..._routines.manipulation.joining import concatenate, stack
from ..._routines.manipulation.shapes import moveaxis
from ..._routines.math import ufuncs as uf
from ..._routines.sorting.sort_search import sort
from ._samples import (
    at_axis,
    doubles,
    extrapolation,
    interval,
    reals,
    require,
    rows,
    span_integral,
    widened,
    wrapped,
)

__all__ = ["BSpline"]


def basis(t: ndarray, k: int, x: ndarray, nu: int = 0) -> tuple[ndarray, list[ndarray]]:
    """The first B-spline that is not zero at each `x`, and the values of k + 1 from there.

    This is the recurrence of Cox and de Boor, whose last `nu` steps differentiate.
    """
    first = interval(t[k : len(t) - k], x)
    knots = {j: rows(t[k + j :], first) for j in range(1 - k, k + 1)}
    values: list[Any] = [where(x == x, float(nu <= k), math.nan)]
    for degree in range(1, k + 1):
        carried, raised = None, []
        for j, value in enumerate(values, 1):
            low, high = knots[j - degree], knots[j]
            share = where(high == low, 0 * value, value / (high - low))
            if degree > k - nu:
                down, up = -degree * share, degree * share
            else:
                down, up = share * (high - x), share * (x - low)
            raised.append(down if carried is None else carried + down)
            carried = up
        values = [*raised, carried]
    return first, values


def _repeat_ends(t: ndarray, c: ndarray, k: int, piece: int) -> None:
    """Copy to the far end what a new knot in one `piece` of a periodic spline has changed."""
    n = len(c)
    period = t[n] - t[k]
    if n - 2 * k - 1 <= piece < k:
        raise ValueError(f"Not enough internal knots for a periodic spline of degree {k}.")
    if piece < k:
        t[n + 1 :], c[n - k :] = t[k + 1 : 2 * k + 1] + period, c[:k]
    elif piece >= n - 2 * k:
        t[:k], c[:k] = t[n - k : n] - period, c[n - k :]


class BSpline(Versioned):
    """A sum of B-splines.

    Parameters
    ----------
    t : (n + k + 1,) array_like
        The knots, ascending.
    c : array_like
        The coefficients: at least n along `axis`.
    k : int
        The degree.
    extrapolate : bool or "periodic"
        Whether the end pieces go on outside ``t[k]`` to ``t[n]``, or the values there are NaN.
    """

    t: ndarray
    c: ndarray
    k: int
    axis: int
    extrapolate: bool | str

    def __init__(
        self, t: ArrayLike, c: ArrayLike, k: int, extrapolate: Any = True, axis: int = 0
    ) -> None:
        c = doubles(c)
        axis = normalize_axis_index(axis, c.ndim)
        self._fill(t, moveaxis(c, axis, 0), k, extrapolate, axis)
        t, k = self.t, self.k
        require(
            {
                "Knots should not have nans or infs.": uf.isfinite(t),
                "Knots must be in a non-decreasing order.": t[1:] >= t[:-1],
                "Need at least two internal knots.": t[k] < t[-k - 1],
            }
        )

    def _fill(self, t: ArrayLike, c: ArrayLike, k: int, extrapolate: Any, axis: int) -> None:
        self.t, self.c, self.k = reals("t", t), doubles(c), operator.index(k)
        self.extrapolate, self.axis = extrapolation(extrapolate, False), axis
        self._count()

    def _count(self) -> int:
        """How many B-splines there are. Users may assign attributes, so each use checks them."""
        if self.k < 0:
            raise ValueError("Spline order cannot be negative.")
        if self.t.ndim != 1:
            raise ValueError("Knot vector must be one-dimensional.")
        n = len(self.t) - self.k - 1
        if n <= self.k:
            raise ValueError(f"Need at least {2 * self.k + 2} knots for degree {self.k}")
        if len(self.c) < n:
            raise ValueError("Knots, coefficients and degree are inconsistent.")
        return n

    @classmethod
    def construct_fast(
        cls, t: ArrayLike, c: ArrayLike, k: int, extrapolate: Any = True, axis: int = 0
    ) -> Self:
        """Make one with no wait, from sound knots and a `c` whose first axis is the spline's."""
        self = object.__new__(cls)
        self._fill(t, c, k, extrapolate, axis)
        return self

    @classmethod
    def basis_element(cls, t: ArrayLike, extrapolate: Any = True) -> Self:
        """Make the one B-spline with the knots `t`, of degree ``len(t) - 2``."""
        t = reals("t", t)
        k = len(t) - 2
        knots = concatenate([*[t[:1] - 1] * k, t, *[t[-1:] + 1] * k])
        return cls.construct_fast(knots, arange(len(knots)) == k, k, extrapolate)

    @classmethod
    def design_matrix(cls, x: ArrayLike, t: ArrayLike, k: int, extrapolate: Any = False) -> Any:
        """Give the value of each B-spline at each of a vector `x`, as a sparse array by rows."""
        from ..sparse import csr_array  # Nothing else here needs that package loaded.

        x, t, extrapolate = reals("x", x), reals("t", t), extrapolation(extrapolate, False)
        x = x if x.ndim else x.reshape(1)
        if x.ndim != 1:
            raise ValueError(f"Expect x to be 1-D, but it has shape {x.shape}")
        n = cls(t, t, k)._count()
        require({"x must not contain infs or NaNs": uf.isfinite(x)})
        if extrapolate == "periodic":
            x = wrapped(x, t[k], t[n])
        elif not extrapolate:
            require({"Out of bounds: x must lie from t[k] to t[-k - 1]": (x >= t[k]) & (x <= t[n])})
        first, values = basis(t, k, x)
        columns, starts = first[:, None] + arange(k + 1), arange(len(x) + 1) * (k + 1)
        return csr_array((stack(values, 1).ravel(), columns.ravel(), starts), shape=(len(x), n))

    @classmethod
    def from_power_basis(cls, pp: Any, bc_type: str = "not-a-knot") -> Self:
        """Make one from a `CubicSpline` that has this `bc_type`."""
        from ._spline_fit import make_interp_spline  # It builds on this class.

        if bc_type not in ("not-a-knot", "natural", "clamped", "periodic"):
            raise TypeError(f"Unknown boundary condition: {bc_type}")
        y, slopes = pp._evaluate(pp.x, 0, True), pp._evaluate(pp.x, 1, True)
        ends: Any = bc_type
        if bc_type == "periodic":
            y[-1] = y[0]
        elif bc_type != "not-a-knot":
            ends = [(1, slopes[0])], [(1, slopes[-1])]
        spline = make_interp_spline(pp.x, y, bc_type=ends)
        return cls.construct_fast(*spline.tck, pp.extrapolate, pp.axis)

    @property
    def tck(self) -> tuple[ndarray, ndarray, int]:
        """The knots, the coefficients and the degree."""
        return self.t, self.c, self.k

    def _evaluate(self, x: ndarray, nu: int, extrapolate: bool | str) -> ndarray:
        t, c, k, n = reals("t", self.t), doubles(self.c), self.k, self._count()
        if nu < 0:
            raise ValueError("Order of derivative cannot be negative")
        x = wrapped(x, t[k], t[n]) if extrapolate == "periodic" else x
        first, values = basis(t, k, x, nu)
        terms = [rows(c[j:], first) * widened(value, c.ndim - 1) for j, value in enumerate(values)]
        total = sum(terms[1:], terms[0])
        if extrapolate:
            return total
        return where(widened((x >= t[k]) & (x <= t[n]), c.ndim - 1), total, math.nan)

    def __call__(self, x: ArrayLike, nu: int = 0, extrapolate: Any = None) -> ndarray:
        """Evaluate the spline, or its derivative of order `nu`."""
        x = reals("x", x)
        result = self._evaluate(x, nu, extrapolation(extrapolate, self.extrapolate))
        return at_axis(result, x.ndim, self.axis)

    def _with(self, t: ndarray, c: ndarray, k: int, extrapolate: Any) -> Self:
        """As in SciPy, the coefficients are padded to the length of the knots."""
        padding = _core.zeros_like(c, shape=(len(t) - len(c), *c.shape[1:]))
        return self.construct_fast(t, concatenate([c, padding]), k, extrapolate, self.axis)

    def derivative(self, nu: int = 1) -> Self:
        """Make the derivative of order `nu`; a negative order integrates."""
        if nu < 0:
            return self.antiderivative(-nu)
        if nu > self.k:
            raise ValueError(
                f"Order of derivative (n = {nu}) must be <= order of spline (k = {self.k})"
            )
        t, c = self.t, self.c[: self._count()]
        for k in range(self.k, self.k - nu, -1):
            spans = t[k + 1 : -1] - t[1 : -k - 1]
            require({f"The spline has repeated knots, and is not differentiable {nu} times": spans})
            t, c = t[1:-1], (c[1:] - c[:-1]) * k / widened(spans, c.ndim - 1)
        return self._with(t, c, self.k - nu, self.extrapolate)

    def antiderivative(self, nu: int = 1) -> Self:
        """Make the antiderivative of order `nu`."""
        if nu < 0:
            return self.derivative(-nu)
        t, c = self.t, self.c[: self._count()]
        for order in range(self.k + 1, self.k + 1 + nu):
            totals = (c * widened(t[order:] - t[:-order], c.ndim - 1)).cumsum(0) / order
            t, c = concatenate([t[:1], t, t[-1:]]), concatenate([_core.zeros_like(c[:1]), totals])
        return self._with(t, c, self.k + nu, self.extrapolate != "periodic" and self.extrapolate)

    def integrate(self, a: float, b: float, extrapolate: Any = None) -> ndarray:
        """Integrate from `a` to `b`. A spline that does not extrapolate is 0 outside."""
        extrapolate, primitive = extrapolation(extrapolate, self.extrapolate), self.antiderivative()
        low, high = self.t[self.k], self.t[self._count()]

        def values(x: ndarray) -> ndarray:
            return primitive._evaluate(x if extrapolate else _core.clip(x, low, high), 0, True)

        return span_integral(values, a, b, low, high, extrapolate == "periodic")

    def insert_knot(self, x: ArrayLike, m: int = 1) -> Self:
        """Make the same spline with `m` more knots at `x`, by Boehm's method."""
        t, c, k, x = self.t, self.c[: self._count()], self.k, reals("x", x).reshape(1)
        if m <= 0:
            raise ValueError(f"`m` must be positive, got m = {m}.")
        require({"Cannot insert a knot outside the spline.": (t[k] <= x) & (x <= t[-k - 1])})
        for _ in range(m):
            low, high = t[: len(c) + 1], t[k : len(c) + k + 1]
            share = where(x >= high, 1, where(x <= low, 0, (x - low) / (high - low)))
            share = widened(share, c.ndim - 1)
            c = share * concatenate([c, c[-1:]]) + (1 - share) * concatenate([c[:1], c])
            edges, t = t[k : len(t) - k], sort(concatenate([t, x]))
            if self.extrapolate == "periodic":
                _repeat_ends(t, c, k, int(interval(edges, x)[0]))
        c = concatenate([c, self.c[self._count() :]])
        return self.construct_fast(t, c, k, self.extrapolate, self.axis)
