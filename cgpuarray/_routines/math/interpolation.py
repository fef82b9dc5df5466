"""Piecewise linear interpolation."""

from typing import Any

from ... import _core
from ..._base.arguments import ArrayLike
from ..._core import asarray, ndarray
from ..indexing.take_put import select_along
from ..sorting.sort_search import argsort, searchsorted
from . import ufuncs as uf
from .differences import diff

__all__ = ["interp"]


def _real(name: str, given: ArrayLike) -> ndarray:
    x = asarray(given)
    if x.dtype.kind == "c":
        raise TypeError(f"{name} must be real, not {x.dtype}")
    return asarray(x, "float64").view()


def _on_lines(x: ndarray, after: ndarray, xp: ndarray, fp: ndarray) -> ndarray:
    """The real `fp` at each `x` within `xp`, where `after` indexes the first greater sample."""
    if xp.size == 1:
        return _core.broadcast_to(fp[0], x.shape)
    j = _core.clip(after - 1, 0, xp.size - 2)

    def at(samples: ndarray) -> ndarray:
        return select_along(samples, j, 0)

    x0, x1, f0, f1 = at(xp), at(xp[1:]), at(fp), at(fp[1:])
    slope = at(diff(fp) / diff(xp)) if x.size > 2 * xp.size else (f1 - f0) / (x1 - x0)
    # An infinite sample spoils the line through it from one end, or from both.
    forward, backward = slope * (x - x0) + f0, slope * (x - x1) + f1
    backward = _core.where(uf.isnan(backward) & (f0 == f1) & (x == x), f0, backward)
    line = _core.where(uf.isnan(forward), backward, forward)
    return _core.where(x == x1, f1, _core.where(x == x0, f0, line))


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: Any = None,
    right: Any = None,
    period: float | None = None,
) -> ndarray:
    """Evaluate the broken line through some samples.

    Parameters
    ----------
    x : array_like
        Where to evaluate it.
    xp, fp : array_like
        The samples' coordinates, in ascending order, and their values.
    left, right : scalar, optional
        The results outside the samples. By default, the nearest sample's value.
    period : float, optional
        Makes the coordinates periodic. Then `xp` may be in any order, and nothing is outside.

    Returns
    -------
    ndarray of float64 or complex128
        With the shape of `x`.
    """
    x, xp, fp = _real("x", x), _real("xp", xp), asarray(fp)
    dtype = "complex128" if fp.dtype.kind == "c" else "float64"
    fp = asarray(fp, dtype).view()
    if xp.ndim != 1 or xp.shape != fp.shape:
        raise ValueError(f"xp and fp must be vectors of one length, not {xp.shape} and {fp.shape}")
    if period is not None and period == 0:
        raise ValueError("period must be a non-zero value")
    if x.size == 0:
        return _core.empty(x.shape, dtype)
    if xp.size == 0:
        raise ValueError("array of sample points is empty")
    if period is not None:
        period, left, right = abs(period), None, None
        x, xp = x % period, xp % period
        order = argsort(xp)
        xp, fp = xp[order], fp[order]
        xp = _core._concatenate([xp[-1:] - period, xp, xp[:1] + period], 0, None)
        fp = _core._concatenate([fp[-1:], fp, fp[:1]], 0, None)

    after = searchsorted(xp, x, "right")
    if dtype == "float64":
        inside = _on_lines(x, after, xp, fp)
    else:
        inside = _core.empty(x.shape, dtype)
        inside.real = _on_lines(x, after, xp, fp.real)
        inside.imag = _on_lines(x, after, xp, fp.imag)
    low = fp[0] if left is None else asarray(left, dtype).reshape(())
    high = fp[-1] if right is None else asarray(right, dtype).reshape(())
    return _core._as_scalar(_core.where(x < xp[0], low, _core.where(x > xp[-1], high, inside)))
