"""Taking and putting elements by their indices, and converting between kinds of index.

An index on the host is checked at its line. One on the device is checked there, and the error comes
when the result is read.
"""

import math
import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._base.arguments import ArrayLike, Integers, along, deliver, integer_tuple
from ..._core import asarray, ndarray

__all__ = [
    "ix_",
    "put",
    "put_along_axis",
    "ravel_multi_index",
    "take",
    "take_along_axis",
    "unravel_index",
]

_MOST_CHECKED = 2**50 - 1  # CG_CHECK_MOST_LENGTH
_MODES = {
    "raise": "raise",
    "wrap": "wrap",
    "clip": "clip",
    None: "raise",
    0: "clip",
    1: "wrap",
    2: "raise",
}


def where_it_is(x: ArrayLike) -> Any:
    """`x` as a NumPy array, unless it holds device arrays. An empty list holds integers."""
    if _core._holds_device_array(x):
        return asarray(x)
    host = np.asarray(x)
    return host if host.size or isinstance(x, np.ndarray) else host.astype(np.int64)


def integers(x: ArrayLike) -> Any:
    """`where_it_is` for what must be integers. Bools count as 0 and 1."""
    indices = where_it_is(x)
    if indices.dtype.kind not in "biu":
        raise TypeError(f"indices must be integers, not {indices.dtype}")
    return indices.astype(np.uint8) if indices.dtype.kind == "b" else indices


def confine(indices: Any, length: int, mode: Any) -> Any:
    """Bring indices inside an axis as `mode` says, or for "raise" give them back."""
    if not isinstance(mode, str | int | None) or mode not in _MODES:
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    if _MODES[mode] == "raise" or length == 0:
        return indices
    wide = indices.astype(np.uint64 if indices.dtype.kind == "u" else np.int64, copy=False)
    inside = wide % length if _MODES[mode] == "wrap" else wide.clip(0, length - 1)
    return inside if isinstance(inside, ndarray) else np.asarray(inside)


def select_along(x: ndarray, indices: ndarray, axis: int) -> ndarray:
    """`take` of indices that are known to lie inside the axis.

    Nothing checks them, so `x` must be a view of the caller's own: a callback or another thread
    could change the shape of an array that the user holds.
    """
    return _core._getitem(x, along(axis, indices), "take", True)


def cycled(values: ndarray, count: int) -> ndarray:
    """The first `count` of the flattened values, which start again as often as it takes."""
    flat = values.ravel()
    if flat.size == 1 or flat.size >= count:
        return flat[:count]
    return select_along(flat, _core._iota(count) % flat.size, 0)


def check_target(x: object, function: str) -> None:
    """Raise unless `x` is a device array that may be written."""
    if not isinstance(x, ndarray):
        kind = type(x)
        raise TypeError(
            f"{function} changes a cgpuarray array, not a {kind.__module__}.{kind.__name__}"
        )
    if not x.flags.writeable:
        raise ValueError(f"{function}: the array is read-only")
    _core._guard(x)


@contextmanager
def flattened(x: ndarray) -> Iterator[ndarray]:
    """Yield a vector in row-major order, whose changes reach `x`."""
    try:
        flat, shared = x.reshape(-1, copy=False), True
    except ValueError:
        flat, shared = x.flatten(), False
    yield flat
    if not shared:
        x[...] = flat.reshape(x.shape)


def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: SupportsIndex | None = None,
    out: ndarray | None = None,
    mode: str = "raise",
) -> ndarray:
    """Take slices along an axis.

    Parameters
    ----------
    a : array_like
    indices : array_like of int
        Their axes take the place of `axis` in the result.
    axis : int, optional
        By default, `a` is flattened first.
    out : ndarray, optional
        Destination with the result's shape.
    mode : {"raise", "wrap", "clip"}
        What becomes of an index out of bounds. With "clip", a negative one is 0.

    Returns
    -------
    ndarray

    Notes
    -----
    The result is deferred, so it fuses with what reads it.
    """
    x = asarray(a).view()
    if x.ndim == 0 or (axis is None and x.ndim > 1):
        x = x.ravel()
    d = 0 if axis is None else normalize_axis_index(operator.index(axis), x.ndim)
    if not isinstance(indices, ndarray | np.ndarray) and not _core._holds_device_array(indices):
        indices = np.asarray(indices, np.int64)
    inside = confine(integers(indices), x.shape[d], mode)
    taken = _core._getitem(x, along(d, inside), "take", _MODES[mode] != "raise")
    return taken if out is None else deliver(taken, out)


def put(a: ndarray, ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    """Replace the elements at some row-major positions.

    Parameters
    ----------
    a : ndarray
    ind : array_like of int
        Where one repeats, its last value stays.
    v : array_like
        Repeated if there are fewer than indices.
    mode : {"raise", "wrap", "clip"}
        As for `take`.
    """
    check_target(a, "put")
    indices, values = confine(integers(ind).ravel(), a.size, mode), asarray(v, a.dtype)
    if indices.size and values.size:
        with flattened(a) as flat:
            _core._setitem(flat, indices, cycled(values, indices.size), "put")


def _key_along(shape: Sequence[int], indices: ArrayLike, axis: SupportsIndex) -> tuple[Any, ...]:
    given, ndim = where_it_is(indices), len(shape)
    chosen = normalize_axis_index(operator.index(axis), ndim)
    if given.dtype.kind not in "iu":
        raise IndexError(f"`indices` must be an integer array, not of {given.dtype}")
    if given.ndim != ndim:
        raise ValueError(f"`indices` has {given.ndim} dimensions, but the array has {ndim}")
    return tuple(
        given if d == chosen else _core._iota(n).reshape((n,) + (1,) * (ndim - 1 - d))
        for d, n in enumerate(shape)
    )


def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: SupportsIndex | None = -1) -> ndarray:
    """Take from each line along an axis the elements that the matching line of indices gives.

    Parameters
    ----------
    arr : array_like
    indices : array_like of int
        With as many dimensions as `arr`, and broadcast against it along the other axes.
    axis : int or None
        With None, `arr` is flattened first.

    Returns
    -------
    ndarray
    """
    x = asarray(arr)
    if axis is None:
        x, axis = x.ravel(), 0
    return _core._getitem(x, _key_along(x.shape, indices, axis), "take_along_axis")


def put_along_axis(
    arr: ndarray, indices: ArrayLike, values: ArrayLike, axis: SupportsIndex | None
) -> None:
    """Assign to the elements that `take_along_axis` would take.

    Parameters
    ----------
    arr : ndarray
    indices, axis
        As for `take_along_axis`.
    values : array_like
        Broadcast to the shape of what is selected.
    """
    check_target(arr, "put_along_axis")
    if axis is not None:
        _core._setitem(arr, _key_along(arr.shape, indices, axis), values, "put_along_axis")
        return
    with flattened(arr) as flat:
        put_along_axis(flat, indices, values, 0)


def ix_(*args: ArrayLike) -> tuple[ndarray, ...]:
    """Shape vectors of indices so that together they select their cross product.

    Parameters
    ----------
    *args : array_like
        Vectors of integers, or of bools that stand for the places where they are true.

    Returns
    -------
    tuple of ndarray
    """
    mesh = []
    for d, vector in enumerate(map(where_it_is, args)):
        if vector.ndim != 1:
            raise ValueError(f"a cross index must be 1-dimensional, not of shape {vector.shape}")
        if vector.dtype == bool:
            (vector,) = vector.nonzero()
        mesh.append(asarray(vector).reshape((1,) * d + (vector.size,) + (1,) * (len(args) - d - 1)))
    return tuple(mesh)


def _lengths(shape: Any, order: str | None) -> tuple[tuple[int, ...], range]:
    """The lengths in `shape`, and its axes from the slowest."""
    if order not in ("C", "c", "F", "f", None):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    lengths = integer_tuple(shape)
    if min(lengths, default=0) < 0 or math.prod(lengths) >= 2**63:
        raise ValueError(f"no array can have the shape {lengths}")
    axes = range(len(lengths))
    return lengths, axes[::-1] if order in ("F", "f") else axes


def _in_range(indices: Any, length: int, axis: int, operation: str) -> ndarray:
    if length <= _MOST_CHECKED or not isinstance(indices, ndarray):
        return _core._in_range(indices, length, axis, operation)
    for index in asarray([indices.min(), indices.max()]).tolist() if indices.size else ():
        if not 0 <= index < length:
            raise ValueError(f"index {index} is out of bounds for size {length} (in {operation})")
    return indices.astype(np.int64)


def ravel_multi_index(
    multi_index: Sequence[ArrayLike],
    dims: Integers,
    mode: str | Sequence[str] = "raise",
    order: str = "C",
) -> ndarray:
    """Convert coordinates to flat positions.

    Parameters
    ----------
    multi_index : sequence of array_like of int
        One for each dimension.
    dims : tuple of int
        The shape that they index.
    mode : {"raise", "wrap", "clip"}, or one for each dimension
        What becomes of a coordinate that is negative or too great.
    order : {"C", "F"}

    Returns
    -------
    ndarray of int64
    """
    lengths, axes = _lengths(dims, order)
    modes = mode if isinstance(mode, list | tuple) else [mode] * len(lengths)
    if not len(multi_index) == len(modes) == len(lengths):
        raise ValueError(
            f"{len(lengths)} dimensions need as many indices and modes, "
            f"not {len(multi_index)} and {len(modes)}"
        )
    flat = _core.zeros((), np.int64)
    for d in axes:
        inside = confine(integers(multi_index[d]), lengths[d], modes[d])
        flat = flat * lengths[d] + _in_range(inside, lengths[d], d, "ravel_multi_index")
    return deliver(flat, None)


def unravel_index(indices: ArrayLike, shape: Integers, order: str = "C") -> tuple[ndarray, ...]:
    """Convert flat positions to coordinates.

    Parameters
    ----------
    indices : array_like of int
    shape : tuple of int
        The shape that they index.
    order : {"C", "F"}

    Returns
    -------
    tuple of ndarray
        One of int64 for each dimension, with the shape of `indices`.
    """
    lengths, axes = _lengths(shape, order)
    given = integers(indices)
    if not lengths and given.ndim:
        raise ValueError(f"indices of shape {given.shape} cannot index a 0-d array")
    rest = _in_range(given, math.prod(lengths), 0, "unravel_index")
    coordinates = {}
    for d in axes[:0:-1]:
        rest, coordinates[d] = divmod(rest, lengths[d])
    return tuple(deliver(coordinates.get(d, rest), None) for d in sorted(axes))
