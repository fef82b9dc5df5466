"""SciPy's first interface to interpolation along one axis."""

import math
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._base.arguments import ArrayLike, is_exact
from ..._base.pickles import Versioned
from ..._core import asarray, ndarray, where
from ..._routines.manipulation.shapes import moveaxis
from ..._routines.math.interpolation import interp
from ..._routines.sorting.sort_search import argsort, searchsorted
from ._samples import at_axis, doubles, rows, widened
from ._spline_fit import make_interp_spline

__all__ = ["interp1d"]

_DEGREES = {"zero": 0, "slinear": 1, "quadratic": 2, "cubic": 3}
_SIMPLE = ("linear", "nearest", "nearest-up", "previous", "next")


def _inexact(a: ndarray) -> ndarray:
    return a.astype(float) if is_exact(a.dtype) else a


class interp1d(Versioned):  # noqa: N801
    """A function through the samples `y`, which lie at `x` along `axis`.

    Parameters
    ----------
    kind : str or int
        "linear", "nearest", "nearest-up", "previous" or "next"; or a spline: "zero", "slinear",
        "quadratic", "cubic", or its degree.
    bounds_error : bool, optional
        Whether a point outside `x` raises ValueError, so that each call waits for the device. It
        does by default, unless `fill_value` is "extrapolate".
    fill_value : array_like, pair or "extrapolate"
        The values outside, or those below and those above.
    """

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        kind: str | int = "linear",
        axis: int = -1,
        copy: bool = True,
        bounds_error: bool | None = None,
        fill_value: Any = math.nan,
        assume_sorted: bool = False,
    ) -> None:
        degree = kind if isinstance(kind, int) else _DEGREES.get(kind)
        if degree is None and kind not in _SIMPLE:
            raise NotImplementedError(f"the kind {kind!r} is unsupported")
        x, y = asarray(x), _inexact(asarray(y))
        if x.ndim != 1 or y.ndim == 0:
            raise ValueError("x must have exactly one dimension, and y at least one.")
        self.axis = normalize_axis_index(axis, y.ndim)
        if len(x) != y.shape[self.axis]:
            raise ValueError("x and y arrays must be equal in length along interpolation axis.")
        if len(x) <= (degree or 0):
            raise ValueError(f"x and y arrays must have at least {(degree or 0) + 1} entries")
        y = moveaxis(y, self.axis, 0)
        if not assume_sorted:
            order = argsort(x)
            x, y = rows(x, order), rows(y, order)
        elif copy:
            x, y = x.copy(), y.copy()
        self.x, self.y, self.dtype = x, moveaxis(y, 0, self.axis), doubles(y[:0]).dtype
        self.copy, self.bounds_error, self._kind = copy, bounds_error, kind
        self.fill_value = fill_value
        self._spline = None
        if degree is not None:
            self._spline = make_interp_spline(x, y, degree, check_finite=False)

    @property
    def fill_value(self) -> Any:
        """The values outside the samples, as they were given."""
        return self._given_fill

    @fill_value.setter
    def fill_value(self, given: Any) -> None:
        if isinstance(given, str) and given == "extrapolate":
            if self.bounds_error:
                raise ValueError("Cannot extrapolate and raise at the same time.")
            self.bounds_error, self._fills = False, None
        else:
            shape = self.y.shape[: self.axis] + self.y.shape[self.axis + 1 :]
            pair = given if isinstance(given, tuple) and len(given) == 2 else (given, given)
            fills = [asarray(math.nan if fill is None else fill) for fill in pair]
            try:
                self._fills = [_core.broadcast_to(f, shape or (1,)).reshape(shape) for f in fills]
            except ValueError:
                message = f"fill_value argument must be able to broadcast up to shape {shape}"
                raise ValueError(message) from None
            self.bounds_error = self.bounds_error is None or self.bounds_error
        self._given_fill = given

    def _linear(self, x: ndarray, y: ndarray, at: ndarray) -> ndarray:
        if self._fills and y.ndim == 1 and x.dtype.char in "dl" and y.dtype.char == "d":
            return interp(at, x, y)
        step = min(1, len(x) - 1)
        low = searchsorted(x[1:-1], at)
        x0, x1, y0, y1 = (rows(a[k:], low) for a in (x, y) for k in (0, step))
        before, after = (widened(gap / (x1 - x0), y.ndim - 1) for gap in (at - x0, x1 - at))
        return before * y1 + after * y0

    def _inside(self, x: ndarray, y: ndarray, at: ndarray) -> ndarray:
        if self._spline is not None:
            return self._spline(at)
        if self._kind == "linear":
            return self._linear(x, y, at)
        if self._kind in ("nearest", "nearest-up"):
            side = "left" if self._kind == "nearest" else "right"
            return rows(y, searchsorted(x[1:] / 2 + x[:-1] / 2, at, side))
        if self._kind == "previous":
            found, none = searchsorted(x[1:], at, "right"), at < x[0]
        else:
            found, none = searchsorted(x[:-1], at), at > x[-1]
        return where(widened(none, y.ndim - 1), math.nan, rows(y, found))

    def __call__(self, x: ArrayLike) -> ndarray:
        """Evaluate the function."""
        at, x, y = _inexact(asarray(x)), asarray(self.x), moveaxis(self.y, self.axis, 0)
        if x.shape != y.shape[:1]:
            raise ValueError("x and y arrays must be equal in length along interpolation axis.")
        result = self._inside(x, y, at)
        if self._fills is not None:
            below, above = at < x[0], at > x[-1]
            if not self.bounds_error:
                for outside, fill in zip((below, above), self._fills, strict=True):
                    result = where(
                        widened(outside, y.ndim - 1), asarray(fill, result.dtype), result
                    )
            elif (below | above).any():
                low = bool(below.any())
                value = at.ravel()[(below if low else above).argmax()]
                side, edge = ("below", "minimum") if low else ("above", "maximum")
                raise ValueError(
                    f"A value ({value}) in x_new is {side} the interpolation range's "
                    f"{edge} value ({x[0 if low else -1]})."
                )
        return at_axis(result, at.ndim, self.axis)
