"""The frequencies of a spectrum, and its two orders."""

from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import ArrayLike, DTypeLike, Integers, integer_tuple, on_host
from .._base.type_queries import isdtype
from .._core import asarray, ndarray
from .._routines.creation.ranges import arange
from .._routines.manipulation.joining import roll

__all__ = ["fftfreq", "fftshift", "ifftshift", "rfftfreq"]


def _count(n: Any) -> Any:
    n = on_host(n)
    if not isinstance(n, int | np.integer) or n < 0:
        raise ValueError(f"n should be a positive integer, not {n!r}")
    return n


def _with_dtype(frequencies: ndarray, dtype: DTypeLike) -> ndarray:
    if dtype is not None and not isdtype(_core._dtype(dtype), "real floating"):
        raise ValueError(f"frequencies need a real floating dtype, not {np.dtype(dtype)}")
    return asarray(frequencies, dtype)


def fftfreq(n: int, d: ArrayLike = 1.0, device: Any = None, *, dtype: DTypeLike = None) -> ndarray:
    """Give the frequency of each element of a spectrum from `fft`: zero, positive, then negative.

    Parameters
    ----------
    n : int
        The number of samples.
    d : scalar
        The time between them.
    device : Device or str, optional
    dtype : real floating dtype, optional
        Of the result, as in the Array API standard.
    """
    n = _count(n)
    resolution, k = 1.0 / (n * d), arange(n, device=device)
    return _with_dtype(_core.where(k < (int(n) + 1) // 2, k, k - int(n)) * resolution, dtype)


def rfftfreq(n: int, d: ArrayLike = 1.0, device: Any = None, *, dtype: DTypeLike = None) -> ndarray:
    """Give the frequency of each element of a spectrum from `rfft`; see `fftfreq`."""
    n = _count(n)
    return _with_dtype(1.0 / (n * d) * arange(n // 2 + 1, device=device), dtype)


def _shift(x: ArrayLike, axes: Integers | None, sign: int) -> ndarray:
    x = asarray(x)
    axes = tuple(range(x.ndim)) if axes is None else integer_tuple(axes)
    return roll(x, [sign * (x.shape[axis] // 2) for axis in axes], axes) if axes else x.copy()


def fftshift(x: ArrayLike, axes: Integers | None = None) -> ndarray:
    """Move frequency zero to the middle of the given axes, by default all. It is deferred."""
    return _shift(x, axes, 1)


def ifftshift(x: ArrayLike, axes: Integers | None = None) -> ndarray:
    """Invert `fftshift`."""
    return _shift(x, axes, -1)
