"""The spline through samples."""

import operator
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._base.arguments import ArrayLike
from ..._core import ndarray
from ..._routines.creation.ranges import arange
from ..._routines.manipulation.joining import concatenate, stack
from ..._routines.manipulation.shapes import moveaxis
from ..._routines.math import ufuncs as uf
from ..._routines.math.logic import isclose
from ._bspline import BSpline, basis
from ._samples import doubles, reals, require, rows, solve_near_diagonal

__all__ = ["make_interp_spline"]

_NAMED_ENDS = {"clamped": [(1, 0.0)], "natural": [(2, 0.0)], "not-a-knot": []}


def _padded(x: ndarray, inner: ndarray, k: int) -> ndarray:
    """The knots `inner`, between k + 1 at each end of `x`."""
    first, last = (_core.broadcast_to(end, k + 1) for end in (x[:1], x[-1:]))
    return concatenate([first, inner, last])


def _equations(t: ndarray, k: int, x: ndarray, nu: int = 0) -> tuple[ndarray, ndarray]:
    first, values = basis(t, k, x, nu)
    return first[:, None] + arange(k + 1), stack(values, 1)


def _periodic(x: ndarray, y: ndarray, k: int) -> tuple[ndarray, ndarray]:
    period, n = x[-1] - x[0], len(x) - 1
    inner = x if k % 2 else concatenate([x[:1], x[1:-1] - (x[1:-1] - x[:-2]) / 2, x[-1:]])
    before, after = arange(-k, 0), arange(n + 1, n + k + 1)
    before, after = (rows(inner, j % n) + j // n * period for j in (before, after))
    t = concatenate([before, inner, after])
    columns, weights = _equations(t, k, x[:-1])
    c = solve_near_diagonal(columns - k // 2, weights, k - k // 2, y[:-1], cyclic=True)
    return t, rows(c, (arange(n + k) - k // 2) % n)


def _derivatives(end: Any, k: int, shape: tuple[int, ...]) -> list[tuple[int, ndarray]]:
    """The orders of the derivatives that are given at an end, each with its value as one row."""
    if isinstance(end, str) and end not in _NAMED_ENDS:
        raise ValueError(f"Unknown boundary condition: {end}")
    try:
        given = _NAMED_ENDS[end] if isinstance(end, str) else [] if end is None else end
        pairs = [(operator.index(order), value) for order, value in given]
    except TypeError:
        raise ValueError("Derivatives in `bc_type` must be pairs of (order, value).") from None
    if not all(0 <= order <= k for order, _ in pairs):
        raise ValueError(f"Bad boundary conditions: an order is not between 0 and {k}")
    return [(order, _core.broadcast_to(doubles(value), (1, *shape))) for order, value in pairs]


def _collocate(
    x: ndarray, y: ndarray, k: int, t: ndarray, left: list[Any], right: list[Any]
) -> ndarray:
    missing = len(t) - k - 1 - len(x)
    if missing != len(left) + len(right):
        raise ValueError(
            "The number of derivatives at boundaries does not match: "
            f"expected {missing}, got {len(left)}+{len(right)}"
        )
    parts = [
        *((*_equations(t, k, x[:1], order), value) for order, value in left),
        (*_equations(t, k, x), y),
        *((*_equations(t, k, x[-1:], order), value) for order, value in right),
    ]
    columns, weights, b = map(concatenate, zip(*parts, strict=True))
    return solve_near_diagonal(columns, weights, max(k, 1), b)


def make_interp_spline(
    x: ArrayLike,
    y: ArrayLike,
    k: int = 3,
    t: ArrayLike = None,
    bc_type: Any = None,
    axis: int = 0,
    check_finite: bool = True,
) -> BSpline:
    """Make the `BSpline` of degree `k` through samples.

    Parameters
    ----------
    x : (n,) array_like
        Strictly ascending.
    y : array_like
        With n elements along `axis`.
    t : array_like, optional
        The knots: n + k + 1, and one more for each derivative that is given.
    bc_type : str or pair, optional
        "not-a-knot", the default, or "periodic"; or for both ends, or each: "clamped", "natural",
        None, or a list of the orders of derivatives with their values.
    """
    x, y, k = reals("x", x).copy(), doubles(y), operator.index(k)
    axis = normalize_axis_index(axis, y.ndim)
    y = moveaxis(y, axis, 0)
    if x.ndim != 1 or len(x) != len(y) or len(x) == 0:
        raise ValueError(f"Shapes of x {x.shape} and y {y.shape} are incompatible")
    if k < 0:
        raise ValueError("Expect non-negative k.")
    periodic = isinstance(bc_type, str) and bc_type == "periodic"
    try:
        ends = (
            [None] * 2
            if periodic
            else [bc_type] * 2
            if isinstance(bc_type, str | None)
            else list(bc_type)
        )
    except TypeError:
        raise ValueError(f"Unknown boundary condition: {bc_type}") from None
    left, right = (_derivatives(end, k, y.shape[1:]) for end in ends)

    needs = {"Array must not contain infs or nans.": uf.isfinite(x).all() & uf.isfinite(y).all()}
    needs = needs if check_finite else {}
    needs["Expect x to not have duplicates"] = x[1:] != x[:-1]
    needs["Expect x to be a 1D strictly increasing sequence."] = ~(x[1:] < x[:-1])
    if periodic:
        needs["First and last points do not match while periodic case expected"] = isclose(
            y[0], y[-1], atol=1e-15
        )
    if t is not None and not periodic:
        t = reals("t", t).copy()
        if k == 0 or t.ndim != 1 or len(t) < len(x) + k + 1:
            raise ValueError(f"Knots of shape {t.shape} do not suit {len(x)} points and k={k}")
        needs["Expect t to be a 1-D sorted array_like."] = t[1:] >= t[:-1]
        needs["Out of bounds: x lies outside the knots."] = (x[0] >= t[k]) & (x[-1] <= t[-k - 1])
    require(needs)
    if t is not None and periodic:
        raise NotImplementedError("For periodic case t is constructed automatically")

    if k <= 1 and t is None:
        if left or right:
            raise ValueError(f"Too much info for k={k}: bc_type can only be None.")
        t, c = concatenate([x[:k], x, x[-1:]]), y.copy()
    elif periodic:
        t, c = _periodic(x, y, k)
    else:
        if t is None and (left or right):
            t = _padded(x, x[1:-1], k)
        elif t is None:
            inner, skipped = x if k % 2 else (x[1:] + x[:-1]) / 2, (k + 1) // 2
            t = _padded(x, inner[skipped:-skipped], k)
        c = _collocate(x, y, k, t, left, right)
    return BSpline.construct_fast(t, c, k, "periodic" if periodic and k > 1 else True, axis)
