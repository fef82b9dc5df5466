"""Sorting, partitioning and searching."""

import operator
from typing import Any, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._base.arguments import ArrayLike
from ..._core import asarray, ndarray
from ..indexing.take_put import take_along_axis
from ..manipulation.shapes import moveaxis
from ..math import ufuncs as uf

__all__ = [
    "argpartition",
    "argsort",
    "digitize",
    "lexsort",
    "partition",
    "searchsorted",
    "sort",
    "sort_complex",
]

# NumPy judges the options, on this stand-in, so that its rules and its errors hold.
_STAND_IN: Any = np.zeros(1)

_LONGEST_SORTED = 4608  # A partition sorts rows that fit on the chip.
_MOST_PIVOTS = 2


def _check_options(kind: str | None, order: Any, stable: bool | None) -> None:
    if kind is not None or order is not None:
        _STAND_IN.argsort(kind=kind, order=order, stable=stable)  # type: ignore[arg-type]


def _as_rows(x: ndarray, axis: SupportsIndex | None) -> tuple[ndarray, int]:
    """A view with `axis` last, and the place where that axis belongs."""
    if axis is None:
        return x.reshape(-1), 0
    axis = normalize_axis_index(operator.index(axis), x.ndim)
    return (x if axis == x.ndim - 1 else moveaxis(x, axis, -1)), axis


def _from_rows(rows: ndarray, axis: int, order: str = "C") -> ndarray:
    """Undo `_as_rows`. Any copy into `order` is deferred."""
    return asarray(rows if axis == rows.ndim - 1 else moveaxis(rows, -1, axis), order=order)


def _laid_out_like(rows: ndarray, axis: int, x: ndarray) -> ndarray:
    if rows.ndim == 1:
        return rows
    return _from_rows(rows, axis, "F" if abs(x.strides[0]) < abs(x.strides[-1]) else "C")


def _parts(key: ndarray) -> list[ndarray]:
    """Real keys that order as `key` does, the least significant first."""
    return [key.imag, key.real] if key.dtype.kind == "c" else [key]


def order_by_keys(keys: list[ndarray], descending: bool = False) -> ndarray:
    """The places that sort rows by several keys, the least significant first."""
    stages = []
    for key in keys:
        stages += [(part, descending) for part in _parts(key)]
        if key.dtype.kind == "c":
            stages.append((uf.isnan(key.real).astype(np.uint8) * 2 + uf.isnan(key.imag), False))
    places = _core._sort(*stages[0], False, True)[1]
    for key, downward in stages[1:]:
        step = _core._sort(take_along_axis(key, places), downward, False, True)[1]
        places = take_along_axis(places, step)
    return places


def sort_rows(
    rows: ndarray, descending: bool = False, *, values: bool = True, places: bool = False
) -> tuple[ndarray, ndarray]:
    """Sort along the last axis. Of the values and their old places, use only what was asked for."""
    if rows.dtype.kind != "c":
        return _core._sort(rows, descending, values, places)
    order = order_by_keys([rows], descending)
    return take_along_axis(rows, order), order


def sort(
    a: ArrayLike,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: Any = None,
    *,
    stable: bool | None = None,
    descending: bool | None = None,
) -> ndarray:
    """Return a sorted copy. NaNs come last, and equal elements keep their order.

    Parameters
    ----------
    a : array_like
    axis : int or None, optional
        None sorts the flattened array.
    kind, stable : optional
        As in NumPy. Every kind gives the same, stable, result.
    order : None
        Names fields, which these arrays never have.
    descending : bool, optional
        Put the largest first. NaNs still come last.

    Returns
    -------
    ndarray
    """
    x = asarray(a)
    _check_options(kind, order, stable)
    rows, axis = _as_rows(x, axis)
    return _laid_out_like(sort_rows(rows, bool(descending))[0], axis, x)


def argsort(
    a: ArrayLike,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: Any = None,
    *,
    stable: bool | None = None,
    descending: bool | None = None,
) -> ndarray:
    """Return the indices that sort an array. Those of equal elements ascend.

    Parameters
    ----------
    a, axis, kind, order, stable, descending
        As for `sort`.

    Returns
    -------
    ndarray of int64
    """
    x = asarray(a)
    _check_options(kind, order, stable)
    rows, axis = _as_rows(x if x.ndim else x.reshape(1), axis)
    return _from_rows(sort_rows(rows, bool(descending), values=False, places=True)[1], axis)


def lexsort(keys: Any, axis: SupportsIndex = -1) -> ndarray:
    """Return the indices that sort by several keys, of which the last counts most.

    Parameters
    ----------
    keys : sequence of array_like
        Of one shape. The rows of an array serve too.
    axis : int, optional

    Returns
    -------
    ndarray of int64
    """
    arrays = [asarray(key) for key in tuple(keys)]
    if not arrays:
        raise TypeError("need sequence of keys with len > 0 in lexsort")
    if any(key.shape != arrays[0].shape for key in arrays):
        raise ValueError(f"all keys need to be the same shape, not {[key.shape for key in arrays]}")
    if arrays[0].ndim == 0:
        normalize_axis_index(operator.index(axis), 1)
        return _core._as_scalar(_core.zeros((), np.intp))
    axis = normalize_axis_index(operator.index(axis), arrays[0].ndim)
    return _from_rows(order_by_keys([_as_rows(key, axis)[0] for key in arrays]), axis)


def sort_complex(a: ArrayLike) -> ndarray:
    """Sort along the last axis by real and then imaginary part, and give complex numbers."""
    x = sort(a)
    if x.dtype.kind == "c":
        return x
    return x.astype(np.complex64 if x.dtype.char in "bhBH" else np.complex128)


def _check_partition(
    x: ndarray, kth: ArrayLike, axis: SupportsIndex | None, kind: str, order: Any
) -> list[int]:
    """Check the arguments, and give the ranks."""
    _STAND_IN.argpartition(0, kind=kind, order=order)
    length = _as_rows(x, axis)[0].shape[-1]
    ranks = np.asarray(kth)
    if ranks.dtype.kind == "b":
        raise ValueError("Booleans unacceptable as partition index")
    if ranks.dtype.kind not in "iu":
        raise TypeError(f"Partition index must be integer, not {ranks.dtype}")
    if ranks.ndim > 1:
        raise ValueError(f"kth must be a number or a sequence of them, not of shape {ranks.shape}")
    given = ranks.ravel().tolist() if x.size else []
    for rank in given:
        if not -length <= rank < length:
            raise ValueError(f"kth(={rank}) out of bounds ({length})")
    return [rank % length for rank in given]


def _suits_selection(rows: ndarray, ranks: list[int], least_itemsize: int) -> bool:
    """Whether finding the pivots beats a radix sort, which takes a pass for each byte."""
    wide = rows.itemsize >= least_itemsize and rows.dtype.kind != "c"
    return wide and rows.shape[-1] > _LONGEST_SORTED and 0 < len(ranks) <= _MOST_PIVOTS


def _places_around(rows: ndarray, ranks: list[int]) -> ndarray:
    """Sort the places by one byte, which counts the pivots that an element reaches and passes."""
    last, floats = rows.shape[-1] - 1, rows.dtype.kind == "f"
    keys = uf.fmin(rows, np.inf) if floats else rows
    group: Any = uf.isnan(rows).astype(np.uint8) if floats else 0
    for rank in ranks:
        pivot = _core._bracket(keys, min((rank + 0.5) / last, 1.0), "lower", False, False)[0]
        for beyond in (keys >= pivot[..., None], keys > pivot[..., None]):
            group = group + beyond.astype(np.uint8)
    return _core._sort(group, False, False, True)[1]


def partition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: SupportsIndex | None = -1,
    kind: str = "introselect",
    order: Any = None,
) -> ndarray:
    """Return a copy with the elements of some ranks in their sorted places.

    Parameters
    ----------
    a, axis, order
        As for `sort`.
    kth : int or sequence of int
        The ranks. Nothing larger comes before each, and nothing smaller after. Ranks on the
        device are brought to the host to be checked.
    kind : {"introselect"}, optional

    Returns
    -------
    ndarray
    """
    x = asarray(a)
    ranks = _check_partition(x, kth, axis, kind, order)
    rows, place = _as_rows(x, axis)
    if _suits_selection(rows, ranks, 8):
        return _laid_out_like(take_along_axis(rows, _places_around(rows, ranks)), place, x)
    return sort(x, axis)


def argpartition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: SupportsIndex | None = -1,
    kind: str = "introselect",
    order: Any = None,
) -> ndarray:
    """Return the indices that partition an array.

    Parameters
    ----------
    a, kth, axis, kind, order
        As for `partition`.

    Returns
    -------
    ndarray of int64
    """
    x = asarray(a)
    x = x if x.ndim else x.reshape(1)
    ranks = _check_partition(x, kth, axis, kind, order)
    rows, place = _as_rows(x, axis)
    if _suits_selection(rows, ranks, 4):
        return _from_rows(_places_around(rows, ranks), place)
    return argsort(x, axis)


def _in_order(x: ndarray, sorter: ArrayLike) -> ndarray:
    places = sorter if isinstance(sorter, ndarray) else np.asarray(sorter)
    if places.dtype.kind not in "iu" or places.ndim != 1:
        raise TypeError(f"sorter must be a vector of integers, not {places.dtype} {places.shape}")
    if places.shape != x.shape:
        raise ValueError(f"sorter has shape {places.shape}, but the array has shape {x.shape}")
    if isinstance(places, np.ndarray) and ((places < 0) | (places >= x.size)).any():
        raise ValueError(f"Sorter index out of range for an array of {x.size} elements")
    return x[places]


def searchsorted(
    a: ArrayLike, v: ArrayLike, side: str = "left", sorter: ArrayLike = None
) -> ndarray:
    """Find where values would go in a sorted vector.

    Parameters
    ----------
    a : array_like
        A vector in ascending order.
    v : array_like
    side : {"left", "right"}, optional
        Whether a value goes before or after those that equal it.
    sorter : array_like of int, optional
        The indices that sort `a`, if it is not sorted.

    Returns
    -------
    ndarray of int64
        With the shape of `v`.
    """
    x, wanted = asarray(a), asarray(v)
    if side not in ("left", "right"):
        error = ValueError if isinstance(side, str) else TypeError
        raise error(f"search side must be 'left' or 'right' (got {side!r})")
    if sorter is not None:
        x = _in_order(x, sorter)
    if x.dtype != wanted.dtype:
        common = _core.promote_types(x.dtype, wanted.dtype)
        x, wanted = asarray(x, common), asarray(wanted, common)
    return _core._search(x, wanted, side == "right")


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> ndarray:
    """Give the index of the bin that each value falls in.

    Parameters
    ----------
    x : array_like
    bins : array_like
        Edges that ascend or descend. If they are on the device, checking that takes a wait.
    right : bool, optional
        Whether a bin includes its right edge, and not its left.

    Returns
    -------
    ndarray of int64
    """
    values = asarray(x)
    edges: Any = bins if isinstance(bins, ndarray) else np.asarray(bins)
    if values.dtype.kind == "c" or edges.dtype.kind == "c":
        raise TypeError(f"x and bins may not be complex, but are {values.dtype} and {edges.dtype}")
    if edges.ndim != 1:
        raise ValueError(f"bins must have one dimension, not shape {edges.shape}")
    side = "left" if right else "right"
    if not (edges[1:] < edges[:-1]).any():
        return searchsorted(edges, values, side)
    if (edges[1:] > edges[:-1]).any():
        raise ValueError("bins must be monotonically increasing or decreasing")
    return edges.size - searchsorted(edges[::-1], values, side)


def sort_in_place(
    self: ndarray,
    /,
    axis: SupportsIndex = -1,
    kind: str | None = None,
    order: Any = None,
    *,
    stable: bool | None = None,
    descending: bool | None = None,
) -> None:
    """Sort this array in place; see `cgpuarray.sort`."""
    self[...] = sort(self, operator.index(axis), kind, order, stable=stable, descending=descending)


def partition_in_place(
    self: ndarray,
    kth: ArrayLike,
    /,
    axis: SupportsIndex = -1,
    kind: str = "introselect",
    order: Any = None,
) -> None:
    """Partition this array in place; see `cgpuarray.partition`."""
    self[...] = partition(self, kth, operator.index(axis), kind, order)
