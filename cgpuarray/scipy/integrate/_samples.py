"""The trapezoidal rule and Simpson's."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._base.arguments import ArrayLike
from ..._core import asarray, ndarray
from ..._routines.manipulation.joining import concatenate
from ..._routines.math import differences

__all__ = ["cumulative_trapezoid", "simpson", "trapezoid"]


def trapezoid(y: ArrayLike, x: ArrayLike = None, dx: ArrayLike = 1.0, axis: int = -1) -> ndarray:
    """Integrate samples at `x`, or `dx` apart, along an axis by the trapezoidal rule."""
    return differences.trapezoid(y, x, dx, axis)


def _samples(y: ArrayLike, x: ArrayLike, axis: int) -> tuple[ndarray, Any]:
    """The samples, and their steps if there is an `x`, with `axis` swapped to the end."""
    y = asarray(y)
    y = y.swapaxes(normalize_axis_index(axis, y.ndim), -1)
    if y.shape[-1] == 0:
        raise ValueError("At least one point is required along `axis`.")
    if x is None:
        return y, None
    x = asarray(x)
    if x.ndim not in (1, y.ndim):
        raise ValueError("If given, shape of x must be 1-D or the same as y.")
    x = x if x.ndim == 1 else x.swapaxes(axis, -1)
    if x.shape[-1] != y.shape[-1]:
        raise ValueError("If given, length of x along axis must be the same as y.")
    return y, x[..., 1:] - x[..., :-1]


def cumulative_trapezoid(
    y: ArrayLike, x: ArrayLike = None, dx: ArrayLike = 1.0, axis: int = -1, initial: Any = None
) -> ndarray:
    """Give the running integral of samples by the trapezoidal rule.

    The result is one shorter than `y` along `axis`, unless `initial` is 0, which then comes first.
    """
    if initial is not None and (np.ndim(initial) or initial != 0):
        raise ValueError("`initial` must be `None` or `0`.")
    y, steps = _samples(y, x, axis)
    areas = (dx if steps is None else steps) * (y[..., 1:] + y[..., :-1]) / 2.0
    totals = areas.swapaxes(axis, -1).cumsum(axis)
    if initial is None:
        return totals
    zeros = _core.zeros_like(totals, shape=(*areas.shape[:-1], 1))
    return concatenate([zeros.swapaxes(axis, -1), totals], axis)


def _ratio(top: ndarray, bottom: ndarray) -> ndarray:
    """Samples at one place leave a term out, rather than spoil the sum."""
    return _core.where(bottom != 0, top / bottom, 0)


def simpson(y: ArrayLike, x: ArrayLike = None, *, dx: float = 1.0, axis: int = -1) -> ndarray:
    """Integrate samples at `x`, or `dx` apart, along an axis by Simpson's rule.

    Of an odd number of intervals, the last lies under the parabola through the last three samples.
    """
    y, steps = _samples(y, x, axis)
    inexact = y.dtype if steps is None else _core.result_type(y, steps)
    y = asarray(y, _core.result_type(inexact, 1.0))
    steps = None if steps is None else asarray(steps, y.real.dtype)
    n = y.shape[-1]
    if n == 2:
        areas = 0.5 * (dx if steps is None else steps) * (y[..., :1] + y[..., 1:])
        return areas.swapaxes(axis, -1).sum(axis)
    end = n - 1 - (n + 1) % 2
    left, middle, right = (y[..., k : end + k : 2] for k in range(3))
    if steps is None:
        areas = (left + 4.0 * middle + right) * (dx / 3.0)
    else:
        a, b = steps[..., 0:end:2], steps[..., 1:end:2]
        skew, width = _ratio(a, b), a + b
        weighted = left * (2 - _ratio(b, a)) + middle * (width * _ratio(width, a * b))
        areas = width / 6 * (weighted + right * (2 - skew))
    total = areas.sum(-1, keepdims=True)
    if n % 2 == 0:
        left, middle, right = y[..., -3:-2], y[..., -2:-1], y[..., -1:]
        if steps is None:
            total = total + (5 * right + 8 * middle - left) * (dx / 12)
        else:
            a, b = steps[..., -2:-1], steps[..., -1:]
            last = right * _ratio(b * (2 * b + 3 * a), a + b) + middle * _ratio(b * (b + 3 * a), a)
            total = total + (last - left * _ratio(b * b * b, a * (a + b))) / 6
    return _core._as_scalar(total.swapaxes(axis, -1).squeeze(axis))
