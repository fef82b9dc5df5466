"""Counting values in bins. The bin of each value is worked out in the kernel that counts it."""

import math
import operator
from typing import Any, SupportsIndex

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike
from ..._base.warnings import warn
from ..._core import asarray, ndarray, where
from ..indexing.take_put import integers
from .bin_edges import bin_count, bin_numbers, edges_for, is_listed, limits, listed_edges, tally

__all__ = ["bincount", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]

# From this size on, a pass to find the greatest number costs more than a launch.
_LONG = 1 << 20
_FLOAT64, _UINT64 = np.dtype(np.float64), np.dtype(np.uint64)


def _real_weights(weights: ArrayLike, shape: tuple[int, ...]) -> ndarray | None:
    if weights is None:
        return None
    given = asarray(weights)
    if given.dtype.kind == "c":
        raise TypeError(f"weights must be real, not {given.dtype}")
    if given.shape != shape:
        raise ValueError(f"weights have shape {given.shape}, but the values have {shape}")
    return asarray(given, _FLOAT64)


def bincount(x: ArrayLike, /, weights: ArrayLike = None, minlength: SupportsIndex = 0) -> ndarray:
    """Count how often each non-negative integer occurs.

    Parameters
    ----------
    x : array_like of int
        A vector.
    weights : array_like, optional
        What each occurrence adds, in place of 1.
    minlength : int
        The least length of the result.

    Returns
    -------
    ndarray
        Of int64, or with weights of float64. Its length depends on the data, so this waits,
        unless `x` is below `minlength` by construction, as a remainder or an `argmin` may be.

    Notes
    -----
    Weights are added in no fixed order, except under `deterministic`.
    """
    if (totals := _core._tally_at_once(x, weights, minlength)) is not None:
        return totals
    numbers = asarray(x if type(x) is ndarray and x.dtype.kind == "i" else integers(x))
    length = operator.index(minlength)
    if numbers.ndim != 1:
        raise ValueError(f"bincount needs a vector, not an array of shape {numbers.shape}")
    if length < 0:
        raise ValueError(f"minlength must not be negative, but is {length}")
    if numbers.size == 0:
        return _core.zeros(length, np.int64)
    given = None if weights is None else _real_weights(weights, numbers.shape)
    if length < 2**63 and _core._lies_below(numbers, length):
        return tally(numbers, given, length)
    # As unsigned, a negative number is greater than any other, so one test finds both kinds.
    if length and numbers.size >= _LONG:
        fits = numbers.astype(np.uint64) < length
        spilled = given if given is None else where(fits, given, 1)
        totals = tally(where(fits, numbers.astype(np.int64), length), spilled, length + 1)
        del fits, spilled
        if not totals[length:].item():
            return totals[:length].copy()
    greatest = int(numbers.astype(_UINT64).max())
    if greatest >= 2**63:
        culprit = np.uint64(greatest).astype(numbers.dtype)
        raise ValueError(f"bincount needs numbers from 0 to 2**63 - 1, not {culprit}")
    return tally(numbers, given, max(length, greatest + 1))


def _sample(a: ArrayLike) -> ndarray:
    x = asarray(a)
    return x.astype(np.float32) if x.dtype.kind == "V" else x


def _values_and_weights(a: ArrayLike, weights: ArrayLike) -> tuple[ndarray, ndarray | None]:
    x = _sample(a)
    if x.dtype.kind == "c":
        raise TypeError(f"a histogram needs real values, not {x.dtype}")
    if x.dtype.kind == "b":
        warn("Converting input from bool to uint8 for compatibility.", RuntimeWarning)
        x = x.astype(np.uint8)
    if weights is None:
        return x.ravel("K"), None
    given = asarray(weights)
    if given.shape != x.shape:
        raise ValueError(f"weights have shape {given.shape}, but the values have {x.shape}")
    return x.ravel(), given.ravel()


def histogram_bin_edges(
    a: ArrayLike, bins: Any = 10, range: Any = None, weights: ArrayLike = None
) -> ndarray:
    """Find the edges that `histogram` would use.

    Parameters
    ----------
    a, bins, range, weights
        As for `histogram`.

    Returns
    -------
    ndarray
    """
    x, given = _values_and_weights(a, weights)
    return asarray(edges_for(x, bins, range, given is not None))


def histogram(
    a: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[ndarray, ndarray]:
    """Count the values that fall in each of some bins.

    Parameters
    ----------
    a : array_like
    bins : int, array_like or str
        A number of equal bins, their rising edges, or the name of one of NumPy's rules for choosing
        that number. A bin includes its left edge, and the last its right edge too.
    range : (float, float), optional
        The outer edges of equal bins. By default, the least and the greatest value.
    density : bool, optional
        Whether to scale the result so that its integral is 1.
    weights : array_like, optional
        What each value adds, in place of 1.

    Returns
    -------
    hist, bin_edges : ndarray

    Notes
    -----
    Given a number of bins and a range, or edges on the host, this does not wait for the device.
    Floating weights are added in float64, in no fixed order except under `deterministic`.
    """
    x, given = _values_and_weights(a, weights)
    edges = edges_for(x, bins, range, given is not None)
    counts = tally(bin_numbers(x, edges), given, max(edges.size - 1, 0))
    if given is not None:
        counts = counts.astype(given.dtype, copy=False)
    edges = asarray(edges)
    if density:
        counts = counts / (edges[1:] - edges[:-1]).astype(np.float64) / counts.sum()
    return counts, edges


def _columns(sample: ArrayLike) -> list[ndarray]:
    if isinstance(sample, list | tuple) and sample and is_listed(sample[0]):
        columns = [_sample(column) for column in sample]
        dtype = _core.result_type(*columns)
        columns = [column.astype(dtype, copy=False) for column in columns]
    else:
        table = _sample(sample)
        columns = list(table.T) if table.ndim > 1 else [table.ravel()]
    if not columns or any(c.ndim != 1 or c.size != columns[0].size for c in columns):
        shapes = [column.shape for column in columns]
        raise ValueError(f"the coordinates must be vectors of one length, not of shapes {shapes}")
    return columns


def histogramdd(
    sample: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[ndarray, list[ndarray]]:
    """Count the points that fall in each cell of a grid.

    Parameters
    ----------
    sample : array_like
        An array with a row for each point, or a sequence with a vector for each coordinate.
    bins : int or sequence
        The number of equal bins along every axis; or for each axis, a number or the edges.
    range : sequence, optional
        For each axis, the outer edges of equal bins, or None for the extremes of the data.
    density, weights
        As for `histogram`.

    Returns
    -------
    H : ndarray of float64
    edges : list of ndarray
    """
    columns = _columns(sample)
    per_axis = bins if is_listed(bins) else [bins] * len(columns)
    ranges = [None] * len(columns) if range is None else range
    if not len(per_axis) == len(ranges) == len(columns):
        raise ValueError(
            f"points of {len(columns)} dimensions need as many bins and ranges, "
            f"not {len(per_axis)} and {len(ranges)}"
        )
    grid = [
        listed_edges(each)
        if is_listed(each)
        else np.linspace(*limits(x, ends), bin_count(each) + 1)
        for x, each, ends in zip(columns, per_axis, ranges, strict=True)
    ]
    shape = tuple(max(edges.size - 1, 0) for edges in grid)
    cells = _core.zeros((), np.int64)
    for x, edges, count in zip(columns, grid, shape, strict=True):
        numbers = bin_numbers(x, edges)
        cells = where(
            (cells >= 0) & (numbers >= 0) & (numbers < count), cells * count + numbers, -1
        )
    totals = tally(cells, _real_weights(weights, cells.shape), math.prod(shape))
    counts = totals.reshape(shape).astype(np.float64, copy=False)
    on_device = [asarray(edges) for edges in grid]
    if density:
        for d, edges in enumerate(on_device):
            widths = edges[1:] - edges[:-1]
            counts = counts / widths.reshape((-1,) + (1,) * (len(shape) - 1 - d))
        counts = counts / totals.sum()
    return counts, on_device


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[ndarray, ndarray, ndarray]:
    """Count the points of a plane that fall in each cell of a grid.

    Parameters
    ----------
    x, y : array_like
        Vectors of coordinates.
    bins : int, array_like, or a pair of those
        A number of equal bins or their edges, for both axes or for each.
    range, density, weights
        As for `histogramdd`.

    Returns
    -------
    H, xedges, yedges : ndarray
    """
    if is_listed(bins) and len(bins) > 2:
        bins = [bins, bins]
    counts, (across, down) = histogramdd([asarray(x), asarray(y)], bins, range, density, weights)
    return counts, across, down
