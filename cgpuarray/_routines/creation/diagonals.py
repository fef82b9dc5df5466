"""Diagonals and triangles of matrices, and their indices."""

import operator
from collections.abc import Callable
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._base.arguments import ArrayLike, DTypeLike, placement
from ..._core import asarray, ndarray
from .ranges import arange

__all__ = [
    "diag",
    "diag_indices",
    "diag_indices_from",
    "diagflat",
    "diagonal",
    "mask_indices",
    "tri",
    "tril",
    "tril_indices",
    "tril_indices_from",
    "triu",
    "triu_indices",
    "triu_indices_from",
]


def diagonal_view(x: ndarray, offset: int, axis1: int, axis2: int, writeable: bool) -> ndarray:
    """What `diagonal` gives, but writeable on request."""
    if x.ndim < 2:
        raise ValueError(f"diag requires an array of at least two dimensions, not {x.ndim}")
    offset = operator.index(offset)
    axis1 = normalize_axis_index(axis1, x.ndim, "axis1")
    axis2 = normalize_axis_index(axis2, x.ndim, "axis2")
    if axis1 == axis2:
        raise ValueError(f"axis1 and axis2 cannot be the same, but both are {axis1}")
    shape, strides = x.shape, x.strides
    row, column = max(-offset, 0), max(offset, 0)
    length = max(min(shape[axis1] - row, shape[axis2] - column), 0)
    others = [d for d in range(x.ndim) if d not in (axis1, axis2)]
    return _core._as_strided(
        x,
        [*(shape[d] for d in others), length],
        [*(strides[d] for d in others), strides[axis1] + strides[axis2]],
        row * strides[axis1] + column * strides[axis2] if length and x.size else 0,
        writeable,
    )


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> ndarray:
    """View a diagonal, read-only.

    Parameters
    ----------
    a : array_like
    offset : int
        0 is the main diagonal, and positive ones lie above it.
    axis1, axis2 : int
        The axes of the rows and of the columns.

    Returns
    -------
    ndarray
        With the other axes of `a`, then the diagonal.
    """
    return diagonal_view(asarray(a), offset, axis1, axis2, False)


def diag(v: ArrayLike, k: int = 0) -> ndarray:
    """View diagonal `k` of a matrix, or make a square matrix with a vector on that diagonal."""
    x, k = asarray(v), operator.index(k)
    if x.ndim == 2:
        return diagonal(x, k)
    if x.ndim != 1:
        raise ValueError(f"Input must be 1- or 2-d, but has shape {x.shape}")
    result = _core.zeros((x.size + abs(k),) * 2, x.dtype, like=x)
    diagonal_view(result, k, 0, 1, True)[...] = x
    return result


def diagflat(v: ArrayLike, k: int = 0) -> ndarray:
    """Make a square matrix with the flattened `v` on diagonal `k`."""
    return diag(asarray(v).ravel(), k)


def _triangle(rows: Any, columns: Any, k: Any) -> ndarray:
    """A deferred mask that is true on and below diagonal `k`."""
    row, column = arange(rows), arange(columns)
    return row[:, None] + max(-row.size, min(int(k), column.size)) >= column


def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike = float,
    *,
    like: ndarray | None = None,
) -> ndarray:
    """Make an `N` by `M` matrix with ones on and below diagonal `k`, and zeros above it."""
    with placement(like=like):
        return asarray(_triangle(N, N if M is None else M, k), float if dtype is None else dtype)


def _lower_mask(x: ndarray, k: int) -> ndarray:
    if x.ndim == 0:
        raise TypeError("a triangle needs an array of one dimension or more, not a scalar")
    with x.device:
        return _triangle(x.shape[-2:][0], x.shape[-1], k)


def tril(m: ArrayLike, k: int = 0) -> ndarray:
    """Copy `m` with zeros above diagonal `k` of its last two axes. The result is deferred."""
    x = asarray(m)
    return _core.where(_lower_mask(x, k), x, x.dtype.type(0))


def triu(m: ArrayLike, k: int = 0) -> ndarray:
    """Copy `m` with zeros below diagonal `k` of its last two axes. The result is deferred."""
    x = asarray(m)
    return _core.where(_lower_mask(x, k - 1), x.dtype.type(0), x)


def diag_indices(n: int, ndim: int = 2) -> tuple[ndarray, ...]:
    """Give the indices of the main diagonal of an array with `ndim` axes of length `n`."""
    return (arange(n),) * ndim


def diag_indices_from(arr: ArrayLike) -> tuple[ndarray, ...]:
    """Give the indices of the main diagonal of `arr`, whose axes must be equally long."""
    if arr.ndim < 2 or len(set(arr.shape)) > 1:
        raise ValueError(f"input must be at least 2-d, with equal lengths, not {arr.shape}")
    return diag_indices(arr.shape[0], arr.ndim)


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[ndarray, ...]:
    """Give the rows and columns of an `n` by `m` matrix on and below diagonal `k`."""
    return _core.where(_triangle(n, n if m is None else m, k))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[ndarray, ...]:
    """Give the rows and columns of an `n` by `m` matrix on and above diagonal `k`."""
    return _core.where(~_triangle(n, n if m is None else m, k - 1))


def _matrix_shape(arr: ArrayLike) -> tuple[int, int]:
    if arr.ndim != 2:
        raise ValueError(f"input array must be 2-d, but has shape {arr.shape}")
    return arr.shape


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[ndarray, ...]:
    """Give the rows and columns of the matrix `arr` on and below diagonal `k`."""
    rows, columns = _matrix_shape(arr)
    return tril_indices(rows, k, columns)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[ndarray, ...]:
    """Give the rows and columns of the matrix `arr` on and above diagonal `k`."""
    rows, columns = _matrix_shape(arr)
    return triu_indices(rows, k, columns)


def mask_indices(n: int, mask_func: Callable[..., Any], k: Any = 0) -> tuple[ndarray, ...]:
    """Give the indices that a function such as `triu` keeps in an `n` by `n` matrix.

    Notes
    -----
    ``mask_func(ones, k)`` is called once, with a device array.
    """
    return _core.where(asarray(mask_func(_core.ones((n, n), int), k)) != 0)
