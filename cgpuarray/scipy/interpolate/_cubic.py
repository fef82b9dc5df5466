"""Piecewise cubics through samples. They differ in how they choose the slope at each."""

from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._base.arguments import ArrayLike
from ..._core import ndarray, where
from ..._routines.creation.ranges import arange
from ..._routines.manipulation.joining import concatenate, roll, stack
from ..._routines.manipulation.shapes import moveaxis
from ..._routines.math import ufuncs as uf
from ..._routines.math.logic import isclose
from ._piecewise import PPoly
from ._samples import doubles, reals, require, solve_near_diagonal, widened

__all__ = ["CubicHermiteSpline", "CubicSpline", "PchipInterpolator"]

_NAMED_ENDS = {"clamped": 1, "natural": 2}  # The derivative that is zero.


def _samples(x: ArrayLike, y: ArrayLike, axis: int) -> tuple[ndarray, ndarray, int]:
    x, y = reals("x", x).copy(), doubles(y)
    axis = normalize_axis_index(axis, y.ndim)
    if x.ndim != 1:
        raise ValueError("`x` must be 1-dimensional.")
    if len(x) < 2:
        raise ValueError("`x` must contain at least 2 elements.")
    if len(x) != y.shape[axis]:
        raise ValueError(f"The length of `y` along `axis`={axis} doesn't match the length of `x`")
    require(
        {
            "`x` must contain only finite values.": uf.isfinite(x),
            "`y` must contain only finite values.": uf.isfinite(y),
            "`x` must be strictly increasing sequence.": x[1:] > x[:-1],
        }
    )
    return x, moveaxis(y, axis, 0), axis


def _secants(x: ndarray, y: ndarray) -> tuple[ndarray, ndarray]:
    widths = widened(x[1:] - x[:-1], y.ndim - x.ndim)
    return widths, (y[1:] - y[:-1]) / widths


def hermite(x: ndarray, y: ndarray, slopes: ndarray) -> ndarray:
    """The coefficients of the cubics that have these values and slopes."""
    widths, secants = _secants(x, y)
    bend = (slopes[:-1] + slopes[1:] - 2 * secants) / widths
    return stack([bend / widths, (secants - slopes[:-1]) / widths - bend, slopes[:-1], y[:-1]])


class CubicHermiteSpline(PPoly):
    """The piecewise cubic with the values `y` and the slopes `dydx` at `x`, along `axis`."""

    def __init__(
        self, x: ArrayLike, y: ArrayLike, dydx: ArrayLike, axis: int = 0, extrapolate: Any = None
    ) -> None:
        y, slopes = doubles(y), doubles(dydx)
        if y.shape != slopes.shape:
            raise ValueError("The shapes of `y` and `dydx` must be identical.")
        x, y, axis = _samples(x, y, axis)
        require({"`dydx` must contain only finite values.": uf.isfinite(slopes)})
        self._fill(hermite(x, y, moveaxis(slopes, axis, 0)), x, extrapolate, axis)


def monotone_slopes(x: ndarray, y: ndarray) -> ndarray:
    """Fritsch and Butland's weighted harmonic means of the secants, and 0 at each extremum."""
    h, m = _secants(x, y)
    if len(m) == 1:
        return concatenate([m, m])

    def end(own: slice, inner: slice) -> ndarray:
        slope = ((2 * h[own] + h[inner]) * m[own] - h[own] * m[inner]) / (h[own] + h[inner])
        steep = (uf.sign(m[own]) != uf.sign(m[inner])) & (abs(slope) > 3 * abs(m[own]))
        return where(uf.sign(slope) != uf.sign(m[own]), 0, where(steep, 3 * m[own], slope))

    before, after = 2 * h[1:] + h[:-1], h[1:] + 2 * h[:-1]
    mean = (before + after) / (before / m[:-1] + after / m[1:])
    inside = where(uf.sign(m[:-1]) * uf.sign(m[1:]) > 0, mean, 0)
    return concatenate([end(slice(1), slice(1, 2)), inside, end(slice(-1, None), slice(-2, -1))])


class PchipInterpolator(CubicHermiteSpline):
    """The piecewise cubic through real samples that is monotone wherever they are."""

    def __init__(self, x: ArrayLike, y: ArrayLike, axis: int = 0, extrapolate: Any = None) -> None:
        x, y, axis = _samples(x, reals("y", y), axis)
        self._fill(hermite(x, y, monotone_slopes(x, y)), x, extrapolate, axis)


def _ends(bc_type: Any, shape: tuple[int, ...]) -> list[Any]:
    """For each end, "not-a-knot", or the order of a derivative and its value."""
    ends: list[Any] = [bc_type] * 2 if isinstance(bc_type, str) else list(bc_type)
    if len(ends) != 2:
        raise ValueError("`bc_type` must contain 2 elements to specify start and end conditions.")
    for k, end in enumerate(ends):
        if isinstance(end, str):
            if end in _NAMED_ENDS:
                ends[k] = _NAMED_ENDS[end], _core.zeros(shape)
            elif end != "not-a-knot":
                raise ValueError(f"bc_type={end} is not allowed at one end.")
            continue
        try:
            order, value = end
        except (TypeError, ValueError):
            raise ValueError("A specified derivative must be given as (order, value).") from None
        if order not in (1, 2):
            raise ValueError("The specified derivative order must be 1 or 2.")
        ends[k] = order, doubles(value)
        if ends[k][1].shape != shape:
            raise ValueError(f"`deriv_value` shape {ends[k][1].shape} is not the expected {shape}.")
    return ends


def _end_equation(end: Any, h: ndarray, m: ndarray, side: int, parabola: bool) -> list[Any]:
    """The weights of the end's slope and the next, and the right side. `h` and `m` run inward."""
    if not isinstance(end, str):
        order, value = end
        return [1, 0, value] if order == 1 else [2, 1, 3 * m[0] + side * h[0] * value / 2]
    if len(m) == 1:
        return [1, 0, m[0]]
    if parabola:
        return [1, 1, 2 * m[0]]
    span = h[0] + h[1]
    return [h[1], span, ((h[0] + 2 * span) * h[1] * m[0] + h[0] * h[0] * m[1]) / span]


def _spline_slopes(x: ndarray, y: ndarray, ends: list[Any] | None) -> ndarray:
    """The slopes that make the second derivative continuous. With no `ends` it is periodic."""
    h, m = x[1:] - x[:-1], _secants(x, y)[1]
    if ends is None:
        before, after, arriving, leaving = roll(h, 1), h, roll(m, 1, 0), m
    else:
        before, after, arriving, leaving = h[:-1], h[1:], m[:-1], m[1:]
    weights = stack([after, 2 * (before + after), before], 1)
    b = 3 * (widened(after, y.ndim - 1) * arriving + widened(before, y.ndim - 1) * leaving)
    if ends is not None:
        parabola = len(x) == 3 and all(isinstance(end, str) for end in ends)
        *first, top = _end_equation(ends[0], h, m, -1, parabola)
        *last, bottom = _end_equation(ends[1], h[::-1], m[::-1], 1, parabola)
        first_row, last_row = _core.array([[0, *first]]), _core.array([[*last[::-1], 0]])
        weights = concatenate([first_row, weights, last_row])
        b = concatenate([top[None], b, bottom[None]])
    columns = arange(len(b))[:, None] + arange(-1, 2)
    slopes = solve_near_diagonal(columns, weights, 1, b, cyclic=ends is None)
    return concatenate([slopes, slopes[:1]]) if ends is None else slopes


class CubicSpline(CubicHermiteSpline):
    """The piecewise cubic through samples whose second derivative is continuous.

    Parameters
    ----------
    x : (n,) array_like
        Strictly ascending.
    y : array_like
        With n elements along `axis`.
    bc_type : str or pair
        "periodic"; or for both ends, or each: "not-a-knot", "clamped", "natural", or the order of a
        derivative, 1 or 2, and its value.
    extrapolate : bool or "periodic", optional
        By default "periodic" for such a spline, and else true.
    """

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        axis: int = 0,
        bc_type: Any = "not-a-knot",
        extrapolate: Any = None,
    ) -> None:
        x, y, axis = _samples(x, y, axis)
        ends = None
        if isinstance(bc_type, str) and bc_type == "periodic":
            message = "The first and last `y` must be identical when bc_type='periodic'."
            require({message: isclose(y[0], y[-1], 1e-15, 1e-15)})
            extrapolate = "periodic" if extrapolate is None else extrapolate
        else:
            ends = _ends(bc_type, y.shape[1:])
        self._fill(hermite(x, y, _spline_slopes(x, y, ends)), x, extrapolate, axis)
