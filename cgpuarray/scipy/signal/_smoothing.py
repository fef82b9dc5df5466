"""Filters that smooth, and the removal of trends."""

import functools
import itertools
import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.polynomial import chebyshev

from ..._base.arguments import ArrayLike, along, integer_tuple
from ..._base.warnings import warn
from ..._core import asarray, ndarray, where
from ..._routines.creation.ranges import arange
from ..._routines.manipulation.joining import concatenate
from ..._routines.manipulation.shapes import moveaxis
from .. import ndimage
from ..ndimage._arguments import FLOAT64, host_array
from ..ndimage._plans import Table

__all__ = ["detrend", "medfilt", "medfilt2d", "order_filter", "savgol_filter", "wiener"]


def _ordered(values: ArrayLike, function: str) -> ndarray:
    x = asarray(values)
    if x.dtype.kind not in "iu" and x.dtype.char not in "fd":
        raise ValueError(f"dtype={x.dtype} is not supported by {function}")
    return x


def _sizes(given: Any, ndim: int) -> tuple[int, ...]:
    sizes = integer_tuple(3 if given is None else given)
    return sizes if np.iterable(given) else sizes * ndim


def order_filter(a: ArrayLike, domain: ArrayLike, rank: int) -> ndarray:
    """Take the element of some `rank` where `domain` is not zero. Zeros lie around the array."""
    footprint = host_array(domain)
    if any(n % 2 == 0 for n in footprint.shape):
        raise ValueError(
            f"Each dimension of domain should be odd, but its shape is {footprint.shape}"
        )
    return ndimage.rank_filter(
        _ordered(a, "order_filter"), rank, footprint=footprint, mode="constant"
    )


def medfilt(volume: ArrayLike, kernel_size: Any = None) -> ndarray:
    """Take the median in a box of odd sizes, 3 by default. Zeros lie around the array."""
    x = _ordered(volume, "medfilt")
    x = x if x.ndim else x.reshape(1)
    sizes = _sizes(kernel_size, x.ndim)
    if any(n % 2 == 0 for n in sizes):
        raise ValueError(f"Each element of kernel_size should be odd, but they are {sizes}")
    if any(map(operator.gt, sizes, x.shape)):
        warn("kernel_size exceeds volume extent: the volume will be zero-padded.")
    return ndimage.median_filter(x, sizes, mode="constant")


def medfilt2d(input: ArrayLike, kernel_size: Any = 3) -> ndarray:
    """Apply `medfilt` to a matrix."""
    x = asarray(input)
    if x.ndim != 2:
        raise ValueError(f"input must be a 2-D array, but has shape {x.shape}")
    return medfilt(x, kernel_size)


def wiener(im: ArrayLike, mysize: Any = None, noise: Any = None) -> ndarray:
    """Pull each element towards its local mean, as far as the local variance is noise.

    The box has sizes `mysize`, 3 by default. The power of the `noise` is by default the mean of the
    local variances.
    """
    x = asarray(im)
    x = x.astype(np.result_type(x.dtype, FLOAT64), copy=False)
    mean, square = (
        ndimage.uniform_filter(y, _sizes(mysize, x.ndim), mode="constant") for y in (x, x * x)
    )
    variance = square - mean * mean
    noise = variance.mean() if noise is None else noise
    return where(variance < noise, mean, (x - mean) * (1 - noise / variance) + mean)


@functools.lru_cache(maxsize=32)
def _polynomial_weights(
    length: int, degree: int, deriv: int, delta: float
) -> tuple[Any, Table, Table]:
    """Weights that give the derivative of a window's best polynomial.

    First those for its middle; and then, for the positions in its first and its last half, the two
    factors of that matrix.
    """
    if not 0 <= degree < length:
        raise ValueError(f"polyorder must be less than window_length, {length}, but is {degree}")
    # Chebyshev's polynomials over the window are nearly orthogonal, where powers are not.
    half = max(length - 1, 1) / 2
    nodes = (np.arange(length) - (length - 1) / 2) / half
    fit = np.linalg.pinv(chebyshev.chebvander(nodes, degree))
    slopes = chebyshev.chebder(np.eye(degree + 1), deriv, 1 / (half * delta))
    ends = np.concatenate([nodes[: length // 2], nodes[length - length // 2 :]])
    middle = chebyshev.chebval(0.0, slopes) @ fit
    middle = (middle + (-1) ** deriv * middle[::-1]) / 2
    return middle, Table.of(fit.T, FLOAT64), Table.of(chebyshev.chebval(ends, slopes), FLOAT64)


def savgol_filter(
    x: ArrayLike,
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: float = 1.0,
    axis: int = -1,
    mode: str = "interp",
    cval: float = 0.0,
) -> ndarray:
    """Fit a polynomial to each window, and give its value in the middle, or a derivative.

    `delta` is the spacing of the samples. With the `mode` "interp" the first and the last window
    serve the ends; "mirror", "constant", "nearest" and "wrap" extend the signal.
    """
    if mode not in ("mirror", "constant", "nearest", "interp", "wrap"):
        raise ValueError(
            f"mode must be 'mirror', 'constant', 'nearest', 'wrap' or 'interp', not {mode!r}"
        )
    x, length = asarray(x), operator.index(window_length)
    x, axis = x if x.dtype.char in "fdFD" else x.astype(FLOAT64), normalize_axis_index(axis, x.ndim)
    middle, fit, values = _polynomial_weights(
        length, operator.index(polyorder), operator.index(deriv), float(delta)
    )
    if mode != "interp":
        return ndimage.convolve1d(x, middle[::-1], axis, mode=mode, cval=cval)
    if length > x.shape[axis]:
        raise ValueError(
            f"If mode is 'interp', window_length must be at most {x.shape[axis]}, not {length}"
        )
    y, half = ndimage.convolve1d(x, middle[::-1], axis, mode="nearest"), length // 2
    if half:
        rows, results = moveaxis(x, axis, -1), moveaxis(y, axis, -1)
        to_terms, to_values = (
            fit.beside(x).reshape(length, -1),
            values.beside(x).reshape(-1, 2 * half),
        )
        results[..., :half] = rows[..., :length] @ to_terms @ to_values[:, :half]
        results[..., -half:] = rows[..., -length:] @ to_terms @ to_values[:, half:]
    return y


def _less_line(x: ndarray, axis: int) -> ndarray:
    n, centred = x.shape[axis], x - x.mean(axis, keepdims=True)
    if n < 2:
        return centred
    unit = (arange(n, device=x.device) - (n - 1) / 2) / math.sqrt(n * (n * n - 1) / 12)
    unit = unit.astype(x.real.dtype).reshape((n,) + (1,) * (x.ndim - 1 - axis))
    return centred - (centred * unit).sum(axis, keepdims=True) * unit


def detrend(
    data: ArrayLike, axis: int = -1, type: str = "linear", bp: Any = 0, overwrite_data: bool = False
) -> ndarray:
    """Subtract the mean along an axis, or the best line between each two break points `bp`.

    The data are never overwritten.
    """
    if type not in ("linear", "l", "constant", "c"):
        raise ValueError(f"Trend type must be 'linear' or 'constant', not {type!r}")
    x = asarray(data)
    axis = normalize_axis_index(axis, x.ndim)
    if type.startswith("c"):
        return x - x.mean(axis, keepdims=True)
    x, n = x if x.dtype.char in "fdFD" else x.astype(FLOAT64), x.shape[axis]
    breaks = sorted({0, *integer_tuple(bp), n})
    if breaks[0] < 0 or breaks[-1] > n:
        raise ValueError(
            f"Breakpoints must lie from 0 to the length of the data, {n}, but are {bp}"
        )
    if len(breaks) <= 2:
        return _less_line(x, axis)
    return concatenate(
        [_less_line(x[along(axis, slice(*ends))], axis) for ends in itertools.pairwise(breaks)],
        axis,
    )
