"""Measurements of labelled regions. These arguments are common:

labels : array_like, optional
    The region of each element. Without them the whole input is one region.
index : scalar or array_like, optional
    The label to measure, or those to measure one by one. By default all positive labels make one
    region. Listing labels on the device waits for it once.

Values stay on the device. Positions come to the host, in tuples, since they serve as indices.
Floating sums over listed regions are added in no fixed order, except under `deterministic`.
"""

import operator
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike, is_exact, on_host, squared_magnitude
from ..._core import asarray, ndarray, where
from ..._routines.indexing.masks import flatnonzero
from ..._routines.indexing.take_put import unravel_index
from ..._routines.manipulation.joining import stack
from ..._routines.math import ufuncs as uf
from ..._routines.sorting.sort_search import argsort, lexsort, searchsorted
from ..._routines.statistics import histograms, quantiles
from ..._routines.statistics.bin_edges import tally
from ._arguments import FLOAT64, real_input
from ._plans import positions
from ._regions import Regions

__all__ = [
    "center_of_mass",
    "extrema",
    "find_objects",
    "histogram",
    "maximum",
    "maximum_position",
    "mean",
    "median",
    "minimum",
    "minimum_position",
    "standard_deviation",
    "sum",
    "sum_labels",
    "value_indices",
    "variance",
]


def sum_labels(input: ArrayLike, labels: ArrayLike = None, index: Any = None) -> ndarray:
    """Add up each region."""
    regions = Regions(input, labels, index)
    return regions.result(regions.sums(regions.values))


def sum(input: ArrayLike, labels: ArrayLike = None, index: Any = None) -> ndarray:
    """Add up each region, as `sum_labels` does."""
    return sum_labels(input, labels, index)


def mean(input: ArrayLike, labels: ArrayLike = None, index: Any = None) -> ndarray:
    """Average each region."""
    regions = Regions(input, labels, index)
    return regions.result(regions.sums(regions.values) / regions.sizes())


def variance(input: ArrayLike, labels: ArrayLike = None, index: Any = None) -> ndarray:
    """Average the squared deviations from its mean in each region."""
    regions = Regions(input, labels, index)
    sizes = regions.sizes()
    means = regions.sums(regions.values) / sizes
    deviations = regions.values - (means if regions.single else regions.spread(means))
    return regions.result(regions.sums(squared_magnitude(deviations)) / sizes)


def standard_deviation(input: ArrayLike, labels: ArrayLike = None, index: Any = None) -> ndarray:
    """Take the root of each region's `variance`."""
    return uf.sqrt(variance(input, labels, index))


def center_of_mass(input: ArrayLike, labels: ArrayLike = None, index: Any = None) -> Any:
    """Find the mean position in each region, weighted by the input: a tuple, or a list of them."""
    regions = Regions(input, labels, index)
    mass, centres = regions.values, []
    total = regions.sums(mass)
    for axis in range(mass.ndim):
        moment = regions.sums(mass * positions(mass, axis, FLOAT64))
        centres.append(moment / total)
    rows = regions.result(stack(centres, axis=-1)).get().reshape(-1, mass.ndim).tolist()
    return tuple(rows[0]) if regions.single else list(map(tuple, rows))


def _extreme(regions: Regions, least: bool) -> ndarray:
    if regions.single:
        return regions.members().min() if least else regions.members().max()
    found = where(regions.sizes() > 0, regions.fold(regions.values, least), 0)
    return regions.pick(found).astype(regions.values.dtype, copy=False)


def _position(regions: Regions, least: bool) -> Any:
    values = regions.values
    if regions.single:
        place = regions.members().argmin() if least else regions.members().argmax()
        if regions.chosen is not None:
            place = flatnonzero(regions.chosen)[place]
        return tuple(map(int, np.unravel_index(int(place), values.shape)))
    best = regions.spread(regions.fold(values, least))
    wins = (values == best) | ((values != values) & (best != best))
    places = regions.fold(where(wins, regions.positions(), values.size if least else -1), least)
    found = regions.pick(where((places >= 0) & (places < values.size), places, 0)).get().ravel()
    return list(
        zip(*(part.tolist() for part in np.unravel_index(found, values.shape)), strict=True)
    )


def minimum(input: ArrayLike, labels: ArrayLike = None, index: Any = None) -> ndarray:
    """Find the least value in each region; 0 for a listed one that is empty."""
    return _extreme(Regions(real_input(input), labels, index), True)


def maximum(input: ArrayLike, labels: ArrayLike = None, index: Any = None) -> ndarray:
    """Find the greatest value in each region; 0 for a listed one that is empty."""
    return _extreme(Regions(real_input(input), labels, index), False)


def minimum_position(input: ArrayLike, labels: ArrayLike = None, index: Any = None) -> Any:
    """Find where each region has its least value: a tuple, or a list of them."""
    return _position(Regions(real_input(input), labels, index), True)


def maximum_position(input: ArrayLike, labels: ArrayLike = None, index: Any = None) -> Any:
    """Find where each region has its greatest value: a tuple, or a list of them."""
    return _position(Regions(real_input(input), labels, index), False)


def extrema(input: ArrayLike, labels: ArrayLike = None, index: Any = None) -> tuple[Any, ...]:
    """Give the `minimum`, `maximum`, `minimum_position` and `maximum_position` of each region."""
    regions = Regions(real_input(input), labels, index)
    return tuple(find(regions, least) for find in (_extreme, _position) for least in (True, False))


def median(input: ArrayLike, labels: ArrayLike = None, index: Any = None) -> ndarray:
    """Find the median of each region; NaN for one that is empty."""
    regions = Regions(real_input(input), labels, index)
    if regions.single:
        return quantiles.median(regions.members())
    values, slots = regions.values.reshape(-1), regions.slots.reshape(-1)
    values = values.astype(FLOAT64) if is_exact(values.dtype) else values
    if values.size == 0:
        return _core.full_like(regions.picks, np.nan, values.dtype)
    order = lexsort((values, slots))
    slots = slots[order]
    start, stop = (searchsorted(slots, regions.picks, side) for side in ("left", "right"))
    low, high = (values[order[((start + stop - k) // 2).clip(0, values.size - 1)]] for k in (1, 0))
    return where(start < stop, (low + high) / 2, np.nan)


def histogram(
    input: ArrayLike, min: float, max: float, bins: int, labels: ArrayLike = None, index: Any = None
) -> Any:
    """Count each region's values in equal bins from `min` to `max`.

    For listed regions the result is a NumPy array of objects: a device array for each, or None if
    it is empty.
    """
    if labels is None and index is not None:
        raise ValueError("index without defined labels")
    regions = Regions(real_input(input), labels, index)
    edges = asarray(np.linspace(on_host(min), on_host(max), bins + 1), device=regions.values.device)
    if regions.single:
        members = regions.members()
        return histograms.histogram(members, edges)[0] if members.size or index is None else None
    values, slots = regions.values, regions.slots
    numbers = searchsorted(edges, values, "right").clip(1, bins) - 1
    counted = (values >= edges[0]) & (values <= edges[-1]) & (slots >= 0) & (slots < regions.count)
    counts = tally(where(counted, slots * bins + numbers, -1), None, regions.count * bins)
    rows = counts.reshape(regions.count, bins)[regions.picks]
    found = np.full(regions.picks.shape, None, object)
    for place in zip(*regions.pick(regions.sizes()).get().nonzero(), strict=True):
        found[place] = rows[place]
    return found


def find_objects(input: ArrayLike, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """List the slices that bound each label from 1 to `max_label`, or to the greatest.

    A label that does not occur has None.
    """
    labels = real_input(input)
    if not is_exact(labels.dtype) and max_label < 1:
        raise TypeError(f"labels must be integers, not {labels.dtype}")
    count = operator.index(max_label) if max_label >= 1 else int(labels.max())
    if count < 1:
        return []
    regions = Regions(labels, labels.astype(np.int64), np.arange(1, count + 1))
    if labels.ndim == 0:
        return [() if size else None for size in regions.sizes().tolist()]
    ends = []
    for axis, n in enumerate(labels.shape):
        position = _core.broadcast_to(
            positions(labels, axis, np.int32 if n < 2**31 else np.int64), labels.shape
        )
        ends += [regions.fold(position, True), regions.fold(position, False) + 1]
    rows = stack(ends, axis=-1).get().tolist()
    return [tuple(map(slice, row[::2], row[1::2])) if row[0] < row[1] else None for row in rows]


def value_indices(arr: ArrayLike, *, ignore_value: Any = None) -> dict[Any, tuple[ndarray, ...]]:
    """Map each value of an integer array, but for `ignore_value`, to the indices where it lies."""
    x = asarray(arr)
    if x.dtype.kind not in "iu":
        raise ValueError(f"Parameter 'arr' must be an integer array, not of {x.dtype}")
    flat = x.reshape(-1)
    if flat.size == 0:
        return {}
    order = argsort(flat, kind="stable")
    values = flat[order]
    starts = [0, *(flatnonzero(values[1:] != values[:-1]) + 1).tolist()]
    indices = unravel_index(order, x.shape)
    ignored = None if ignore_value is None else x.dtype.type(on_host(ignore_value))
    return {
        value: tuple(part[start:stop] for part in indices)
        for value, start, stop in zip(
            values[starts].get(), starts, [*starts[1:], None], strict=True
        )
        if ignored is None or value != ignored
    }
