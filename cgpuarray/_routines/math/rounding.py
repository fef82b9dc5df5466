"""Rounding to a number of decimal places."""

import math
import operator

from ... import _core
from ..._base.arguments import ArrayLike, deliver
from ..._core import asarray, ndarray
from . import ufuncs as uf

__all__ = ["around", "round"]

_INFINITE_POWER = 309


def _rounded(x: ndarray, decimals: int) -> ndarray:
    kind = x.dtype.kind
    if kind in "iu" and decimals >= 0:
        return x.copy("K")
    if decimals == 0:
        return uf.rint(x)
    if kind == "b":
        raise TypeError(f"cannot round bools to {decimals} decimals")
    if kind == "c":
        result = _core.empty_like(x)
        result.real = _rounded(x.real, decimals)
        result.imag = _rounded(x.imag, decimals)
        return result
    # Repeated multiplication gives NumPy's scale, which beyond 1e22 is not the nearest double.
    scale = math.prod([10.0] * min(abs(decimals), _INFINITE_POWER))
    result = uf.rint(x * scale) / scale if decimals > 0 else uf.rint(x / scale) * scale
    return asarray(result, x.dtype)


def round(a: ArrayLike, decimals: int = 0, out: ndarray | None = None) -> ndarray:
    """Round to `decimals` places, halves going to the even neighbour.

    Parameters
    ----------
    a : array_like
        The two parts of a complex number are rounded separately.
    decimals : int
        A negative number counts places to the left of the point.
    out : ndarray, optional
        Destination with the shape of `a`.

    Returns
    -------
    ndarray
    """
    return deliver(_rounded(asarray(a), operator.index(decimals)), out)


around = round
