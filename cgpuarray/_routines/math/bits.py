"""Packing truth values into the bits of bytes, and back."""

import operator
from typing import Any, SupportsIndex

from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._base.arguments import ArrayLike, along, is_exact
from ..._core import asarray, ndarray

__all__ = ["packbits", "unpackbits"]


def _prepare(x: ndarray, axis: Any, bitorder: str) -> tuple[ndarray, int, ndarray]:
    """The array, its axis, and the place of each bit, to broadcast along a new axis after that."""
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder must be either 'little' or 'big', not {bitorder!r}")
    if axis is None or x.ndim == 0:
        x = x.ravel()
    axis = normalize_axis_index(0 if axis is None else axis, x.ndim)
    places = _core._iota(8).astype("uint8")[(..., *[None] * (x.ndim - axis - 1))]
    return x, axis, 7 - places if bitorder == "big" else places


def _with_length(shape: tuple[int, ...], axis: int, *lengths: int) -> tuple[int, ...]:
    return (*shape[:axis], *lengths, *shape[axis + 1 :])


def _fitted(x: ndarray, axis: int, length: int) -> ndarray:
    """`x` cut, or padded with zeros, to `length` along `axis`."""
    if length <= x.shape[axis]:
        return x[along(axis, slice(length))]
    padding = _core.zeros(_with_length(x.shape, axis, length - x.shape[axis]), x.dtype)
    return _core._concatenate([x, padding], axis, None)


def packbits(a: ArrayLike, /, axis: SupportsIndex | None = None, bitorder: str = "big") -> ndarray:
    """Pack each eight elements along an axis into the bits of a byte.

    Parameters
    ----------
    a : array_like of bools or integers
        Whatever is not zero sets its bit. The last byte is filled up with zeros.
    axis : int, optional
        By default the elements are taken in row-major order, and the result is flat.
    bitorder : {"big", "little"}
        Whether the first element goes to the highest bit or the lowest.

    Returns
    -------
    ndarray of uint8
    """
    x = asarray(a)
    if not is_exact(x.dtype):
        raise TypeError(f"packbits takes bools or integers, not {x.dtype}")
    x, d, places = _prepare(x, axis, bitorder)
    count = -(-x.shape[d] // 8)
    bits = _fitted(asarray(x, bool), d, 8 * count).reshape(_with_length(x.shape, d, count, 8))
    return (bits << places).sum(d + 1, "uint8")


def unpackbits(
    a: ArrayLike,
    /,
    axis: SupportsIndex | None = None,
    count: SupportsIndex | None = None,
    bitorder: str = "big",
) -> ndarray:
    """Spread each byte over eight elements, of 0 or 1.

    Parameters
    ----------
    a : array_like of uint8
    axis, bitorder
        As for `packbits`.
    count : int, optional
        How many elements to give along the axis, or if negative, how many to leave off.

    Returns
    -------
    ndarray of uint8
    """
    x = asarray(a)
    if x.dtype != "uint8":
        raise TypeError(f"unpackbits takes uint8, not {x.dtype}")
    x, d, places = _prepare(x, axis, bitorder)
    total = 8 * x.shape[d]
    length = total if count is None else operator.index(count)
    if length < -total:
        raise ValueError(f"count={length} leaves off more than the {total} bits that there are")
    bits = (x[along(d + 1, None)] >> places & 1).reshape(_with_length(x.shape, d, total))
    return asarray(_fitted(bits, d, length if length >= 0 else total + length), order="C")
