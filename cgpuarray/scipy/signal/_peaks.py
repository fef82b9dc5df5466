"""Peaks and their properties, with the plans for kernels/signal/slope.cu and spacing.cu.

How many peaks there are depends on the data, so these functions wait for the device.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike
from ..._base.warnings import warn
from ..._core import asarray, ndarray, where
from ..._routines.creation.ranges import arange
from ..._routines.indexing.masks import flatnonzero, nonzero
from ..._routines.indexing.take_put import take
from ..._routines.manipulation.joining import concatenate, stack
from ..._routines.math import ufuncs as uf
from ..._routines.sorting.sort_search import argsort
from ..._runtime.planned_kernel import Plan
from ..ndimage._arguments import FLOAT64
from ..ndimage._plans import BLOCK, ceil_div, dense, fresh

__all__ = [
    "argrelextrema",
    "argrelmax",
    "argrelmin",
    "find_peaks",
    "peak_prominences",
    "peak_widths",
]

_FAN, _MOST_FLOORS = 32, 12
_OPEN, _KEPT = 0, 1
_ROUNDS_PER_WAIT = 4


class PeakPropertyWarning(RuntimeWarning):
    """A peak has a prominence or a width of 0."""


def argrelextrema(
    data: ArrayLike,
    comparator: Callable[..., Any],
    axis: int = 0,
    order: int = 1,
    mode: str = "clip",
) -> tuple[ndarray, ...]:
    """Give the indices at which `comparator` holds against `order` neighbours on each side.

    `mode` is "clip" or "wrap", as in `take`.
    """
    if int(order) != order or order < 1:
        raise ValueError(f"Order must be an int >= 1, not {order}")
    x = asarray(data)
    position, holds = arange(x.shape[axis], device=x.device), _core.ones_like(x, bool)
    for apart in range(1, min(int(order), x.shape[axis]) + 1):
        for shift in (apart, -apart):
            holds = holds & comparator(x, take(x, position + shift, axis, mode=mode))
    return nonzero(holds)


def argrelmin(
    data: ArrayLike, axis: int = 0, order: int = 1, mode: str = "clip"
) -> tuple[ndarray, ...]:
    """Give the indices of the strict local minima. See `argrelextrema`."""
    return argrelextrema(data, uf.less, axis, order, mode)


def argrelmax(
    data: ArrayLike, axis: int = 0, order: int = 1, mode: str = "clip"
) -> tuple[ndarray, ...]:
    """Give the indices of the strict local maxima. See `argrelextrema`."""
    return argrelextrema(data, uf.greater, axis, order, mode)


def _signal(x: ArrayLike) -> ndarray:
    x = dense(asarray(x), FLOAT64)
    if x.ndim != 1:
        raise ValueError(f"`x` must be a 1-D array, but has shape {x.shape}")
    return x


def _indices(given: ArrayLike, x: ndarray) -> ndarray:
    peaks = asarray(given, device=x.device)
    if peaks.size and not _core.can_cast(peaks.dtype, np.int64):
        raise TypeError(f"cannot safely cast `peaks` from {peaks.dtype} to dtype('intp')")
    if peaks.size and peaks.ndim != 1:
        raise ValueError(f"`peaks` must be a 1-D array, but has shape {peaks.shape}")
    peaks = dense(peaks.reshape(-1), np.dtype(np.int64))
    if (outside := (peaks < 0) | (peaks >= x.size)).any():
        raise ValueError(f"peak {int(peaks[outside][0])} is not a valid index for `x`")
    return peaks


class _Terrain:
    """A signal, with the pyramid of its extremes."""

    def __init__(self, x: ndarray) -> None:
        highs, lows = [x], [x]
        while highs[-1].size >= _FAN:
            whole = highs[-1].size // _FAN * _FAN
            highs.append(highs[-1][:whole].reshape(-1, _FAN).max(axis=1))
            lows.append(lows[-1][:whole].reshape(-1, _FAN).min(axis=1))
        starts = np.cumsum([0, *(floor.size for floor in highs[1:])]).tolist()
        self.x, self.floors, self.starts = (
            x,
            len(highs) - 1,
            (starts + [0] * _MOST_FLOORS)[:_MOST_FLOORS],
        )
        self.highs, self.lows = (
            concatenate(some[1:]) if some[1:] else None for some in (highs, lows)
        )

    def walk(
        self, peaks: ndarray, reach: ndarray, levels: ndarray, above: bool
    ) -> tuple[ndarray, ndarray]:
        """Count the samples from each peak on that stay `above` a level, or else not above it.

        Also gives the lowest of them. The arrays have a row for the left and one for the right.
        """
        steps, lowest = fresh(reach, np.int64), fresh(reach, FLOAT64)
        if peaks.size:
            plan = Plan(
                "kernels/signal/slope.cu",
                "cg_walk_slopes",
                {},
                ceil_div(reach.size, BLOCK),
                BLOCK,
                count=peaks.size,
                above=above,
                floors=self.floors,
                starts=self.starts,
            )
            plan.launch(
                x=self.x,
                highs=self.highs,
                lows=self.lows,
                peaks=dense(peaks),
                reach=dense(reach),
                levels=dense(_core.broadcast_to(levels, reach.shape)),
                steps=steps,
                lowest=lowest,
            )
        return steps, lowest

    def prominences(self, peaks: ndarray, wlen: Any) -> tuple[ndarray, ndarray, ndarray]:
        """See `peak_prominences`."""
        if wlen is not None and not wlen > 1:
            raise ValueError(f"`wlen` must be larger than 1, was {wlen}")
        heights, reach = self.x[peaks], stack([peaks + 1, self.x.size - peaks])
        if wlen is not None:
            reach = uf.minimum(reach, min(math.ceil(wlen) // 2, self.x.size) + 1)
        _, lowest = self.walk(peaks, reach, heights, False)
        steps, _ = self.walk(peaks, reach, lowest, True)
        prominences = heights - uf.maximum(lowest[0], lowest[1])
        if (prominences == 0).any():
            warn("some peaks have a prominence of 0", PeakPropertyWarning)
        return prominences, peaks - steps[0], peaks + steps[1]

    def widths(
        self, peaks: ndarray, share: float, prominences: ndarray, left: ndarray, right: ndarray
    ) -> tuple[ndarray, ...]:
        """See `peak_widths`."""
        if share < 0:
            raise ValueError(f"`rel_height` must be greater or equal to 0.0, not {share}")
        levels, crossings = self.x[peaks] - prominences * share, []
        steps, _ = self.walk(peaks, stack([peaks - left, right - peaks]), levels, True)
        for way, count in zip((-1, 1), steps, strict=True):
            stop = peaks + way * count
            outer, inner = self.x[stop], self.x[(stop - way).clip(0, self.x.size - 1)]
            between = (outer < levels) & (inner != outer)
            crossings.append(stop - way * where(between, (levels - outer) / (inner - outer), 0))
        widths = crossings[1] - crossings[0]
        if (widths == 0).any():
            warn("some peaks have a width of 0", PeakPropertyWarning)
        return widths, levels, *crossings


def peak_prominences(
    x: ArrayLike, peaks: ArrayLike, wlen: Any = None
) -> tuple[ndarray, ndarray, ndarray]:
    """Give how far each peak rises above the higher of its bases, and its left and right base.

    A base is the lowest sample before the signal next rises above the peak, within a window of
    `wlen` samples.
    """
    x = _signal(x)
    return _Terrain(x).prominences(_indices(peaks, x), wlen)


def peak_widths(
    x: ArrayLike,
    peaks: ArrayLike,
    rel_height: float = 0.5,
    prominence_data: Any = None,
    wlen: Any = None,
) -> tuple[ndarray, ...]:
    """Measure each peak `rel_height` of its prominence below its top.

    Returns the widths, those heights, and the interpolated left and right crossings.
    `prominence_data` is what `peak_prominences` gave, if that is at hand.
    """
    x = _signal(x)
    terrain, peaks = _Terrain(x), _indices(peaks, x)
    if prominence_data is None:
        return terrain.widths(peaks, rel_height, *terrain.prominences(peaks, wlen))
    prominences, left, right = (asarray(part, device=x.device) for part in prominence_data)
    if not peaks.shape == prominences.shape == left.shape == right.shape:
        raise ValueError("arrays in `prominence_data` must have the same shape as `peaks`")
    left, right = (base.astype(np.int64, casting="safe") for base in (left, right))
    if (wrong := (left < 0) | (left > peaks) | (right < peaks) | (right >= x.size)).any():
        raise ValueError(f"prominence data is invalid for peak {int(peaks[wrong][0])}")
    return terrain.widths(
        peaks, rel_height, prominences.astype(FLOAT64, casting="safe"), left, right
    )


def _plateaus(x: ndarray) -> tuple[ndarray, ndarray]:
    """The ends of each run of equal samples that the signal rises to and falls from."""
    changes = flatnonzero(x[1:] != x[:-1])
    before, after = (_core._getitem(side, changes, "take", True) for side in (x, x[1:]))
    tops = (before < after)[:-1] & (before > after)[1:]
    return changes[:-1][tops] + 1, changes[1:][tops]


def _spaced(peaks: ndarray, heights: ndarray, distance: int) -> ndarray:
    """Which peaks remain, when each from the highest down drops those within `distance`."""
    states = _core.zeros_like(peaks, np.uint8)

    def decide(chosen: ndarray, workers: int) -> None:
        plan = Plan(
            "kernels/signal/spacing.cu",
            "cg_space_peaks",
            {},
            ceil_div(workers, BLOCK),
            BLOCK,
            count=peaks.size,
            chosen_count=chosen.size,
            distance=distance,
            workers=workers,
        )
        plan.launch(peaks=dense(peaks), heights=dense(heights), chosen=dense(chosen), states=states)

    undecided = arange(peaks.size, device=peaks.device)
    while undecided.size:
        for _ in range(_ROUNDS_PER_WAIT):
            decide(undecided, undecided.size)
        before, undecided = undecided.size, flatnonzero(states == _OPEN)
        # Along a long slope each peak waits for the next, so one thread may as well do the rest.
        if undecided.size > 0.9 * before:
            decide(undecided[argsort(heights[undecided], kind="stable")[::-1]], 1)
            break
    return states == _KEPT


def find_peaks(
    x: ArrayLike,
    height: Any = None,
    threshold: Any = None,
    distance: float | None = None,
    prominence: Any = None,
    width: Any = None,
    wlen: Any = None,
    rel_height: float = 0.5,
    plateau_size: Any = None,
) -> tuple[ndarray, dict[str, ndarray]]:
    """Find the local maxima of a signal that meet some conditions.

    Parameters
    ----------
    x : array_like
    height, threshold, prominence, width, plateau_size : optional
        A least value, or a pair of the least and the greatest. Each is None, a number, or an array
        like `x`. The threshold is on the drops to the two neighbours.
    distance : float, optional
        How far apart peaks must be. Higher ones are kept first, and of equal ones the later.
    wlen, rel_height
        As in `peak_widths`.

    Returns
    -------
    peaks : ndarray
        Their indices; that of a plateau is its middle.
    properties : dict of ndarray
        What was measured for the conditions.
    """
    x = _signal(x)
    if distance is not None and not distance >= 1:
        raise ValueError(f"`distance` must be greater or equal to 1, not {distance}")
    left, right = _plateaus(x)
    found = {"peaks": (left + right) // 2}

    def keep(chosen: ndarray) -> None:
        found.update({name: values[chosen] for name, values in found.items()})

    def require(interval: Any, *measures: ndarray) -> None:
        has_length = isinstance(interval, tuple | list) or getattr(interval, "ndim", 0) > 0
        bounds: Any = interval if has_length and len(interval) == 2 else (interval, None)
        chosen = _core.ones_like(found["peaks"], bool)
        for bound, holds in zip(bounds, (uf.less_equal, uf.greater_equal), strict=True):
            if getattr(bound, "ndim", 0):
                if bound.size != x.size:
                    raise ValueError(
                        f"array size of an interval border must match x, {x.size}, not {bound.size}"
                    )
                bound = asarray(bound, device=x.device)[found["peaks"]]
            for measure in () if bound is None else measures:
                chosen = chosen & holds(bound, measure)
        keep(chosen)

    if plateau_size is not None:
        found.update(plateau_sizes=right - left + 1, left_edges=left, right_edges=right)
        require(plateau_size, found["plateau_sizes"])
    if height is not None:
        found["peak_heights"] = x[found["peaks"]]
        require(height, found["peak_heights"])
    if threshold is not None:
        drops = [x[found["peaks"]] - x[found["peaks"] + way] for way in (-1, 1)]
        found.update(left_thresholds=drops[0], right_thresholds=drops[1])
        require(threshold, *drops)
    if distance is not None:
        keep(_spaced(found["peaks"], x[found["peaks"]], math.ceil(min(distance, x.size))))
    if prominence is not None or width is not None:
        terrain, bases = _Terrain(x), ("prominences", "left_bases", "right_bases")
        found.update(zip(bases, terrain.prominences(found["peaks"], wlen), strict=True))
        if prominence is not None:
            require(prominence, found["prominences"])
        if width is not None:
            widths = terrain.widths(found["peaks"], rel_height, *(found[name] for name in bases))
            found.update(
                zip(("widths", "width_heights", "left_ips", "right_ips"), widths, strict=True)
            )
            require(width, found["widths"])
    return found.pop("peaks"), found
