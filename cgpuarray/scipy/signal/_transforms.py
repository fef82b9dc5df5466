"""The analytic signal, the chirp z-transform, and the periodogram of uneven samples."""

import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ... import _core, fft
from ..._base.arguments import ArrayLike, on_host
from ..._core import asarray, ndarray, where
from ..._routines.creation.ranges import arange
from ..._routines.manipulation.joining import concatenate
from ..._routines.manipulation.shapes import moveaxis
from ..._routines.math import ufuncs as uf
from ..ndimage._arguments import FLOAT64
from ._fft_convolution import fast_length

__all__ = ["czt", "hilbert", "hilbert2", "lombscargle", "zoom_fft"]


def _analytic(
    x: ndarray, lengths: list[Any], axes: tuple[int, ...], keeps_highest: bool
) -> ndarray:
    """Double the positive frequencies and drop the negative ones."""
    if x.dtype.kind == "c":
        raise ValueError(f"x must be real, not {x.dtype}")
    if len(lengths) != len(axes) or min(lengths) <= 0:
        raise ValueError(f"N must be positive, for each of {len(axes)} axes, but is {lengths}")
    spectrum = fft.rfftn(x, lengths, axes)
    real = spectrum.real.dtype
    for axis, n in zip(axes, lengths, strict=True):
        k = arange(spectrum.shape[axis], device=x.device).reshape(
            (-1,) + (1,) * (x.ndim - 1 - axis)
        )
        gain = ((2 * k < n + keeps_highest).astype(real) + ((k > 0) & (2 * k < n))) / n
        spectrum = spectrum * gain
    return fft.ifftn(spectrum, lengths, axes, "forward")


def hilbert(x: ArrayLike, N: int | None = None, axis: int = -1) -> ndarray:
    """Make the analytic signal of `N` samples: its imaginary part is the Hilbert transform."""
    x = asarray(x)
    axis = normalize_axis_index(axis, x.ndim)
    return _analytic(x, [x.shape[axis] if N is None else N], (axis,), True)


def hilbert2(x: ArrayLike, N: Any = None, axes: Any = (-2, -1)) -> ndarray:
    """Make the analytic signal over two axes, of `N` samples along each or along both."""
    x = asarray(x)
    x = x.reshape((1,) * (2 - x.ndim) + x.shape)
    if len(axes := normalize_axis_tuple(axes, x.ndim)) != 2:
        raise ValueError(f"axes must be a tuple of length 2, not {axes}")
    lengths = [x.shape[d] for d in axes] if N is None else [*N] if np.iterable(N) else [N, N]
    return _analytic(x, lengths, axes, False)


def _bluestein(
    x: ArrayLike,
    m: Any,
    axis: int,
    chirp: Callable[[ndarray, int], ndarray],
    start: Callable[[ndarray], ndarray],
) -> ndarray:
    """`chirp(k, m)` is w ** (k * k / 2), and `start(k)` is a ** -k."""
    x = moveaxis(asarray(x), axis, -1)
    n = x.shape[-1]
    m = n if m is None else m
    if n < 1 or not isinstance(m, numbers.Integral) or m < 1:
        raise ValueError(
            f"Invalid number of CZT points: {n} in and {m} out; both must be positive integers"
        )
    k = arange(max(n, m := int(m)), device=x.device)
    turns, length = chirp(k, m), fast_length(n + m - 1)
    kernel = fft.fft(1 / concatenate([turns[n - 1 : 0 : -1], turns[:m]]), length)
    sums = fft.ifft(kernel * fft.fft(x * (start(k[:n]) * turns[:n]), length))
    return moveaxis(sums[..., n - 1 : n + m - 1] * turns[:m], -1, axis)


def czt(
    x: ArrayLike, m: int | None = None, w: Any = None, a: Any = 1 + 0j, *, axis: int = -1
) -> ndarray:
    """Evaluate the z-transform at the `m` points ``a * w ** -k``. By default, that is the FFT."""

    def chirp(k: ndarray, m: int) -> ndarray:
        if w is None:
            return uf.exp(-1j * math.pi / m * (k * k % (2 * m)))
        return uf.exp(np.log(complex(w)) * (k * k / 2))

    return _bluestein(x, m, axis, chirp, lambda k: uf.exp(-np.log(complex(a)) * k))


def zoom_fft(
    x: ArrayLike,
    fn: Any,
    m: int | None = None,
    *,
    fs: float = 2,
    endpoint: bool = False,
    axis: int = -1,
) -> ndarray:
    """Evaluate the Fourier transform at `m` frequencies in the range `fn`, or from 0 to `fn`."""
    band = np.ravel(on_host(fn)).tolist()
    if len(band) not in (1, 2):
        raise ValueError(f"fn must be a scalar or 2-length sequence, not {fn}")
    low, high = [0.0, *band][-2:]

    def chirp(k: ndarray, m: int) -> ndarray:
        return uf.exp(-1j * math.pi * (high - low) / (fs * max(m - bool(endpoint), 1)) * (k * k))

    return _bluestein(x, m, axis, chirp, lambda k: uf.exp(-2j * math.pi * low / fs * k))


def lombscargle(
    x: ArrayLike,
    y: ArrayLike,
    freqs: ArrayLike,
    *,
    precenter: bool = False,
    normalize: bool | str = False,
    weights: ArrayLike = None,
    floating_mean: bool = False,
) -> ndarray:
    """Fit a sinusoid of each angular frequency to samples `y` at the times `x`.

    Parameters
    ----------
    x, y, freqs : array_like
        Vectors. No array of every frequency at every time is stored.
    precenter : bool
        Whether to subtract the mean of `y` first.
    normalize : bool or {"power", "normalize", "amplitude"}
        What to give: the power, its share of the whole (also for True), or the complex amplitude.
    weights : array_like, optional
        Of the samples. Checking them waits for the device.
    floating_mean : bool
        Whether to fit an offset too.
    """
    x, y, freqs = (asarray(v, FLOAT64) for v in (x, y, freqs))
    w = _core.ones_like(y) if weights is None else asarray(weights, FLOAT64)
    if x.ndim != 1 or x.size == 0 or not x.shape == y.shape == w.shape:
        raise ValueError("Parameters x, y, weights must be 1-D arrays of equal non-zero length")
    if freqs.ndim != 1 or freqs.size == 0:
        raise ValueError(
            f"Parameter freqs must be a 1-D array of non-zero length, not of shape {freqs.shape}"
        )
    if weights is not None and not ((w >= 0).all() & (w > 0).any()):
        raise ValueError(
            "Parameter weights must have only non-negative entries which sum to a positive value"
        )
    kind = ("power", "normalize")[normalize] if isinstance(normalize, bool) else normalize
    if kind not in ("power", "normalize", "amplitude"):
        raise ValueError(
            f"Normalize must be a bool, 'power', 'normalize' or 'amplitude', not {normalize!r}"
        )
    w, y = w / w.sum(), y - y.mean() if precenter else y
    if floating_mean:
        y = y - (w * y).sum()

    def phasor_sum(factors: ndarray, multiple: int) -> ndarray:
        _core.evaluate(factors)
        return (factors * uf.exp(1j * (multiple * freqs[:, None] * x))).sum(axis=1)

    # Turned by `delay`, the cosine and the sine are orthogonal, with these squared norms.
    total: ndarray | int = 1
    doubled = phasor_sum(w, 2)
    if floating_mean:
        mean = phasor_sum(w, 1)
        doubled, total = doubled - mean * mean, 1 - abs(mean) ** 2
    delay = uf.exp(0.5j * uf.arctan2(doubled.imag, doubled.real))
    norms = [(total + sign * abs(doubled)) / 2 for sign in (1, -1)]
    along = phasor_sum(w * y, 1) * delay.conj()
    a, b = (
        part / where(n < 2.0**-53, 2.0**-53, n)
        for part, n in zip((along.real, along.imag), norms, strict=True)
    )
    if kind == "amplitude":
        return ((a + 1j * b) * delay).squeeze()
    return (
        (a * along.real + b * along.imag)
        * (x.size / 2 if kind == "power" else 1 / (w * y * y).sum())
    ).squeeze()
