"""Filters that pick a rank: minima, maxima, medians and percentiles.

Minima and maxima pass over a NaN, and the other ranks count it as the greatest value. SciPy leaves
both undefined.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..._base.arguments import ArrayLike
from ..._base.warnings import warn
from ..._core import ndarray
from . import _deferred, _plans
from . import _footprint_kernel as footprints
from . import _line_kernel as lines
from ._arguments import (
    FLOAT64,
    DType,
    Modes,
    Output,
    PerAxis,
    chosen_axes,
    filter_mode,
    finish,
    host_array,
    lead_of,
    per_axis,
    place_window,
    real_input,
    result_dtype,
)
from ._footprint_kernel import Footprint
from ._separable import filter_separably

__all__ = [
    "maximum_filter",
    "maximum_filter1d",
    "median_filter",
    "minimum_filter",
    "minimum_filter1d",
    "percentile_filter",
    "rank_filter",
]


def _extreme_pass(
    least: bool, axis: int, size: int, origin: int, mode: str, flipped: bool = False
) -> lines.Pass:
    if size < 1:
        raise RuntimeError(f"incorrect filter size: {size}")
    job = lines.LEAST if least else lines.GREATEST
    return lines.Pass(job, axis, size, lead_of(size, origin, flipped), filter_mode(mode))


def minimum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> ndarray:
    """Take the least of `size` neighbours along one axis."""
    x = real_input(input)
    step = _extreme_pass(
        True, normalize_axis_index(axis, x.ndim), operator.index(size), origin, mode
    )
    return filter_separably(x, (step,), output, cval)


def maximum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> ndarray:
    """Take the greatest of `size` neighbours along one axis."""
    x = real_input(input)
    step = _extreme_pass(
        False, normalize_axis_index(axis, x.ndim), operator.index(size), origin, mode
    )
    return filter_separably(x, (step,), output, cval)


def _in_kernel(
    x: ndarray, job: int, footprint: Footprint, mode: str, cval: Any, dtype: DType, **options: Any
) -> ndarray:
    if x.size == 0:
        return _plans.fresh(x, dtype)
    stored = _plans.storable(x.dtype)
    work = FLOAT64 if "weights" in options else _plans.comparing_dtype(stored, 0)
    constant = _plans.cast_number(cval, stored).item() if mode == "constant" else 0
    return footprints.run(x, job, footprint, mode, constant, work, dtype, **options)


def over_footprint(
    x: ndarray, least: bool, footprint: Footprint, mode: str, cval: Any, dtype: DType
) -> ndarray:
    """The least or the greatest of one tap or more. `cval` is cast to the dtype of `x`."""
    if x.ndim and _deferred.fits(x, footprint):
        taps = _deferred.neighbours(x, footprint, mode, _plans.cast_number(cval, x.dtype))
        return _deferred.extreme(taps, least, dtype)
    job = footprints.LEAST if least else footprints.GREATEST
    return _in_kernel(x, job, footprint, mode, cval, dtype)


def _warn_of_both(size: Any, footprint: Any) -> None:
    if size is not None and footprint is not None:
        warn("ignoring size because footprint is set", UserWarning)


def extreme_filter(
    input: ArrayLike,
    size: PerAxis,
    footprint: ArrayLike,
    structure: ArrayLike,
    output: Output,
    mode: Modes,
    cval: Any,
    origin: PerAxis,
    axes: Any,
    least: bool,
    flipped: bool = False,
) -> ndarray:
    """The minimum of the input less a structure, or the maximum of the input plus one."""
    _warn_of_both(size, footprint)
    x = real_input(input)
    heights = None if structure is None else host_array(structure, FLOAT64)
    mask = None if footprint is None else host_array(footprint, bool)
    if mask is not None and not mask.any():
        raise ValueError("All-zero footprint is not supported.")
    if heights is None and (mask is None or mask.all()):
        if mask is None and size is None:
            raise RuntimeError("no footprint provided, and no size")
        axes = chosen_axes(axes, x.ndim)
        options = [
            per_axis(v, len(axes)) for v in (size if mask is None else mask.shape, origin, mode)
        ]
        steps = tuple(
            _extreme_pass(least, axis, int(size), origin, mode, flipped)
            for axis, size, origin, mode in zip(axes, *options, strict=True)
            if size > 1
        )
        return filter_separably(x, steps, output, cval)

    if mask is None:
        mask = np.ones_like(heights, bool)
    if heights is not None and heights.shape != mask.shape:
        raise RuntimeError(f"structure array has incorrect shape {heights.shape}, not {mask.shape}")
    order = slice(None, None, -1 if flipped else 1)
    used = mask.ravel()[order]
    taps = Footprint(
        *place_window(mask.shape, origin, axes, x.ndim, "footprint", flipped), used.tobytes()
    )
    dtype, one_mode = result_dtype(output, x.dtype, x.shape), filter_mode(mode)
    if heights is None:
        return finish(over_footprint(x, least, taps, one_mode, float(cval), dtype), output)
    weights = _plans.Table.of(heights.ravel()[order][used] * (-1 if least else 1), FLOAT64).beside(
        x
    )
    job = footprints.LEAST if least else footprints.GREATEST
    return finish(_in_kernel(x, job, taps, one_mode, float(cval), dtype, weights=weights), output)


def minimum_filter(
    input: ArrayLike,
    size: PerAxis = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Any = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Any = None,
) -> ndarray:
    """Take the least element in a box of `size`, or where `footprint` is true."""
    return extreme_filter(input, size, footprint, None, output, mode, cval, origin, axes, True)


def maximum_filter(
    input: ArrayLike,
    size: PerAxis = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: Any = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Any = None,
) -> ndarray:
    """Take the greatest element in a box of `size`, or where `footprint` is true."""
    return extreme_filter(input, size, footprint, None, output, mode, cval, origin, axes, False)


def _rank_filter(
    input: ArrayLike,
    choose: Callable[[int], int],
    size: PerAxis,
    footprint: ArrayLike,
    output: Output,
    mode: str,
    cval: Any,
    origin: PerAxis,
    axes: Any,
) -> ndarray:
    """`choose` gives the rank from the number of taps."""
    _warn_of_both(size, footprint)
    x = real_input(input)
    if footprint is not None:
        mask = host_array(footprint, bool)
        shape, used = mask.shape, mask.tobytes()
    elif size is not None:
        sizes = per_axis(size, len(chosen_axes(axes, x.ndim)))
        shape, used = tuple(map(operator.index, sizes)), None
    else:
        raise RuntimeError("no footprint or filter size provided")
    taps = Footprint(*place_window(shape, origin, axes, x.ndim, "footprint"), used)
    count = taps.count_taps()
    rank = choose(count)
    if not -count <= rank < count:
        raise RuntimeError(f"rank not within filter footprint size: {rank} of {count}")
    rank %= count
    if rank in (0, count - 1):
        origins = [lead - n // 2 for n, lead in zip(taps.sizes, taps.leads, strict=True)]
        size, footprint = (None, mask.reshape(taps.sizes)) if used else (taps.sizes, None)
        return extreme_filter(
            x, size, footprint, None, output, mode, cval, origins, None, rank == 0
        )
    dtype = result_dtype(output, x.dtype, x.shape)
    return finish(
        _in_kernel(x, footprints.SORT, taps, filter_mode(mode), float(cval), dtype, rank=rank),
        output,
    )


def rank_filter(
    input: ArrayLike,
    rank: int,
    size: PerAxis = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Any = None,
) -> ndarray:
    """Take the element of some `rank` in each window. A negative rank counts from the top."""
    rank = operator.index(rank)
    return _rank_filter(input, lambda _: rank, size, footprint, output, mode, cval, origin, axes)


def median_filter(
    input: ArrayLike,
    size: PerAxis = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Any = None,
) -> ndarray:
    """Take the middle element of each window; of an even number, the upper of the two."""
    return _rank_filter(input, lambda n: n // 2, size, footprint, output, mode, cval, origin, axes)


def percentile_filter(
    input: ArrayLike,
    percentile: float,
    size: PerAxis = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Any = None,
) -> ndarray:
    """Take the element at a percentile of each window. A negative one counts from the top."""
    if not -100 <= percentile <= 100:
        raise RuntimeError(f"invalid percentile: {percentile}")
    share = float(percentile + 100 if percentile < 0 else percentile)

    def choose(count: int) -> int:
        return min(int(count * share / 100), count - 1)

    return _rank_filter(input, choose, size, footprint, output, mode, cval, origin, axes)
