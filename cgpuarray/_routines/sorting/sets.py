"""Distinct elements, and arrays as sets.

A function whose result's size depends on the data waits for the device.
"""

import math
import operator
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._base.arguments import ArrayLike, is_exact
from ..._core import asarray, ndarray
from ..indexing.masks import flatnonzero
from ..manipulation.joining import concatenate
from ..manipulation.shapes import moveaxis
from ..math import ufuncs as uf
from ..math.cumulative import cumsum
from .sort_search import order_by_keys, searchsorted, sort, sort_rows

__all__ = [
    "intersect1d",
    "isin",
    "setdiff1d",
    "setxor1d",
    "union1d",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]

_LONG = 1 << 22


class UniqueAllResult(NamedTuple):
    """What `unique_all` returns."""

    values: ndarray
    indices: ndarray
    inverse_indices: ndarray
    counts: ndarray


class UniqueCountsResult(NamedTuple):
    """What `unique_counts` returns."""

    values: ndarray
    counts: ndarray


class UniqueInverseResult(NamedTuple):
    """What `unique_inverse` returns."""

    values: ndarray
    inverse_indices: ndarray


def _starts_a_run(ordered: ndarray, equal_nan: bool = False) -> ndarray:
    """Whether each element, or each row of a matrix, differs from the one before it."""
    this, previous = ordered[1:], ordered[:-1]
    differs = this != previous
    if equal_nan and not is_exact(ordered.dtype):
        differs = differs & ~uf.isnan(previous)
    if ordered.ndim == 2:
        differs = differs.any(1)
    starts = _core.empty(len(ordered), bool)
    starts[:1] = True
    if len(starts) >= _LONG:  # A launch then costs less than a test of the position at each load.
        _core.evaluate(starts)
    starts[1:] = differs
    return starts


def _sort_slices(slices: ndarray) -> tuple[ndarray, ndarray]:
    """Sort along the first axis as words are sorted. Gives flattened slices, and their places."""
    table = slices.reshape(len(slices), math.prod(slices.shape[1:]))
    places = order_by_keys(list(table.T[::-1]) or [_core.zeros(len(table), bool)])
    return table[places], places


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: SupportsIndex | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """Find the distinct elements, in ascending order.

    Parameters
    ----------
    ar : array_like
    return_index : bool, optional
        Also give the place where each first occurs.
    return_inverse : bool, optional
        Also give the indices into the result that rebuild `ar`.
    return_counts : bool, optional
        Also give how often each occurs.
    axis : int, optional
        Compare whole slices along this axis, and not elements.
    equal_nan : bool, optional
        Whether all NaN elements count as one.
    sorted : bool, optional
        False permits any order; the result is sorted all the same.

    Returns
    -------
    ndarray or tuple of ndarray
    """
    x = asarray(ar)
    along = 0 if axis is None else normalize_axis_index(operator.index(axis), x.ndim)
    by_slices = axis is not None and x.ndim > 1
    if by_slices:
        slices = moveaxis(x, along, 0)
        ordered, places = _sort_slices(slices)
    else:
        ordered, places = sort_rows(x.reshape(-1), places=return_index or return_inverse)
    starts = _starts_a_run(ordered, equal_nan and not by_slices)
    firsts = flatnonzero(starts)

    values = ordered[firsts]
    if by_slices:
        values = moveaxis(values.reshape(len(firsts), *slices.shape[1:]), 0, along)
    results = [values]
    if return_index:
        results.append(places[firsts])
    if return_inverse:
        inverse = _core.empty(len(ordered), np.intp)
        inverse[places] = cumsum(starts) - 1
        results.append(inverse if by_slices else inverse.reshape(x.shape))
    if return_counts:
        bounds = concatenate([firsts, _core.full(1, len(ordered), np.intp)])
        results.append(bounds[1:] - bounds[:-1])
    return tuple(results) if len(results) > 1 else values


def unique_all(x: ArrayLike) -> UniqueAllResult:
    """Give all four results of `unique`, with each NaN distinct."""
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


def unique_counts(x: ArrayLike) -> UniqueCountsResult:
    """Give the distinct elements and how often each occurs, with each NaN distinct."""
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: ArrayLike) -> UniqueInverseResult:
    """Give the distinct elements and the indices that rebuild `x`, with each NaN distinct."""
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def unique_values(x: ArrayLike) -> ndarray:
    """Give the distinct elements, with each NaN distinct."""
    values: ndarray = unique(x, equal_nan=False)
    return values


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> ndarray:
    """Say whether each element is among some values. Nothing waits for the device.

    Parameters
    ----------
    element, test_elements : array_like
    invert : bool, optional
        Say whether it is not.
    assume_unique, kind : optional
        NumPy's hints for speed, which do not change the result.

    Returns
    -------
    ndarray of bool
        With the shape of `element`.
    """
    x, tests = asarray(element), asarray(test_elements)
    exact = is_exact(x.dtype) and is_exact(tests.dtype)
    if kind not in (None, "sort", "table"):
        raise ValueError(f"Invalid kind: {kind!r}. Please use None, 'sort' or 'table'.")
    if kind == "table" and not exact:
        raise ValueError(f"the 'table' kind needs integers, not {x.dtype} and {tests.dtype}")
    if tests.size == 0:
        return _core.full(x.shape, bool(invert))

    # Signed integers and uint64 have no common type. Those that both can hold have the same bits.
    common = _core.promote_types(x.dtype, tests.dtype)
    mixed = exact and not is_exact(common)
    x, tests = (asarray(each, np.int64 if mixed else common) for each in (x, tests))
    ordered = sort(tests, None)
    found = ordered[searchsorted(ordered[:-1], x)] == x
    if mixed:
        found = found & (x >= 0)
    return ~found if invert else found


def _members(ar: ArrayLike, assume_unique: bool) -> ndarray:
    return asarray(ar).reshape(-1) if assume_unique else unique(ar)


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> ndarray:
    """Give the sorted, distinct elements that are in either array."""
    return _members(concatenate((ar1, ar2), axis=None), False)


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """Give the sorted, distinct elements that are in both arrays.

    Parameters
    ----------
    ar1, ar2 : array_like
    assume_unique : bool, optional
        A promise that neither array repeats an element, which saves time.
    return_indices : bool, optional
        Also give the first place of each in both flattened arrays.

    Returns
    -------
    ndarray or tuple of ndarray
    """
    tracks = return_indices and not assume_unique
    if tracks:
        (first, first_places), (second, second_places) = unique(ar1, True), unique(ar2, True)
    else:
        first, second = _members(ar1, assume_unique), _members(ar2, assume_unique)
    ordered, places = sort_rows(concatenate((first, second)), places=return_indices)
    pairs = flatnonzero(ordered[1:] == ordered[:-1])
    if not return_indices:
        return ordered[pairs]
    in_first, in_second = places[pairs], places[pairs + 1] - first.size
    if tracks:
        in_first, in_second = first_places[in_first], second_places[in_second]
    return ordered[pairs], in_first, in_second


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    """Give the sorted, distinct elements that are in just one of the arrays."""
    ordered = sort(concatenate((_members(ar1, assume_unique), _members(ar2, assume_unique))))
    starts = _starts_a_run(ordered)
    # The last element ends a run, as the first starts one.
    return ordered[flatnonzero(starts & _core._roll(starts, -1, 0))]


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    """Give the distinct elements of `ar1` that are not in `ar2`: sorted, unless assumed unique."""
    members = _members(ar1, assume_unique)
    return members[flatnonzero(isin(members, ar2, invert=True))]
