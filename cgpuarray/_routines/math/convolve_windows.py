"""Convolution of vectors, and the windows that taper them."""

import math
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike, dense_vector, is_exact, working_dtype
from ..._core import asarray, ndarray
from ..creation.ranges import arange
from ..manipulation.rearranging import atleast_1d
from . import ufuncs as uf

__all__ = [
    "bartlett",
    "blackman",
    "convolve",
    "correlate",
    "hamming",
    "hanning",
    "i0",
    "kaiser",
    "sinc",
]

_MODES = ("valid", "same", "full")


def _mode(mode: Any) -> str:
    if isinstance(mode, bool) or not isinstance(mode, str | int | np.integer):
        raise TypeError(f"mode must be a string, not {mode!r}")
    if mode not in (*_MODES, 0, 1, 2):
        raise ValueError(f"mode must be one of 'valid', 'same', or 'full' (got {mode!r})")
    return mode if isinstance(mode, str) else _MODES[mode]


def _vectors(a: ndarray, v: ndarray) -> tuple[ndarray, ndarray]:
    for name, x in (("a", a), ("v", v)):
        if x.ndim != 1 or x.size == 0:
            raise ValueError(f"{name} must be a vector that is not empty, but has shape {x.shape}")
    dtype = _core.promote_types(a.dtype, v.dtype)
    return asarray(a, dtype), asarray(v, dtype)


def _slide(signal: ndarray, taps: ndarray, mode: str, lead_if_same: int) -> ndarray:
    """The products of `taps` with each window of `signal`, which is at least as long."""
    dtype, overhang = signal.dtype, taps.size - 1
    lead, extra = {
        "valid": (0, -overhang),
        "same": (lead_if_same, 0),
        "full": (overhang, overhang),
    }[mode]
    # Unsigned sums wrap to the same low bits as signed ones.
    work = np.dtype(f"u{max(4, dtype.itemsize)}") if is_exact(dtype) else working_dtype(dtype)
    parts = _core._correlate(
        dense_vector(signal, work), dense_vector(taps, work), lead, signal.size + extra
    )
    if len(parts) == 1:
        return asarray(parts[0], dtype)
    with np.errstate(all="ignore"):
        return asarray(parts.sum(0), dtype)


def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> ndarray:
    """Compute the linear convolution of two vectors, term by term.

    Parameters
    ----------
    a, v : array_like
        Vectors that are not empty.
    mode : {"full", "same", "valid"}
        Which results to keep: all where the two overlap, as many from the middle as the longer has
        elements, or only those where they overlap completely.

    Returns
    -------
    ndarray
    """
    signal, taps = _vectors(atleast_1d(a), atleast_1d(v))
    if taps.size > signal.size:
        signal, taps = taps, signal
    return _slide(signal, taps[::-1], _mode(mode), taps.size // 2)


def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid") -> ndarray:
    """Compute ``sum(a[n + k] * conj(v[n]))`` for each lag ``k``. See `convolve`."""
    first, second = _vectors(asarray(a), asarray(v))
    second = uf.conjugate(second) if second.dtype.kind == "c" else second
    if first.size >= second.size:
        return _slide(first, second, _mode(mode), second.size // 2)
    return _slide(second[::-1], first[::-1], _mode(mode), (first.size - 1) // 2)


def _offsets(length: Any) -> ndarray:
    """From -1 to 1 in `length` equal steps; a single point lies at 0."""
    length = float(length)
    if length < 1:
        return _core.empty(0)
    return _core.zeros(1) if length == 1 else arange(1 - length, length, 2) / (length - 1)


def bartlett(M: float) -> ndarray:
    """Make a triangular window.

    Parameters
    ----------
    M : int
        The number of points. Below one, the window is empty.

    Returns
    -------
    ndarray of float64
    """
    return 1 - abs(_offsets(M))


def hanning(M: float) -> ndarray:
    """Make a window of one raised cosine, whose ends are zero. See `bartlett`."""
    return 0.5 + 0.5 * uf.cos(math.pi * _offsets(M))


def hamming(M: float) -> ndarray:
    """Make a window of one raised cosine, whose ends are 0.08. See `bartlett`."""
    return 0.54 + 0.46 * uf.cos(math.pi * _offsets(M))


def blackman(M: float) -> ndarray:
    """Make Blackman's window of two cosines. See `bartlett`."""
    angle = math.pi * _offsets(M)
    return _core.ones(1) if M == 1 else 0.42 + 0.5 * uf.cos(angle) + 0.08 * uf.cos(2 * angle)


def kaiser(M: float, beta: float) -> ndarray:
    """Make Kaiser's window, which a larger `beta` narrows. See `bartlett`."""
    offsets = _offsets(M)
    return i0(beta * uf.sqrt(1 - offsets * offsets)) / i0(_core.full((), beta, "float64"))


def i0(x: ArrayLike) -> ndarray:
    """Compute the modified Bessel function of the first kind, of order 0.

    Parameters
    ----------
    x : array_like
        Real numbers. Integers are taken as float64.

    Returns
    -------
    ndarray
    """
    x = asarray(x)
    return _core._special["i0"](x, dtype="float64" if is_exact(x.dtype) else x.dtype)


def sinc(x: ArrayLike) -> ndarray:
    """Compute ``sin(pi * x) / (pi * x)``, which is 1 at 0.

    Parameters
    ----------
    x : array_like

    Returns
    -------
    ndarray
    """
    angle = math.pi * asarray(x)
    is_zero = angle == 0
    ratio = uf.sin(angle) / _core.where(is_zero, 1, angle)
    return _core._as_scalar(_core.where(is_zero, 1, ratio))
