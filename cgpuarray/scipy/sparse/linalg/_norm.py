"""Norms of sparse arrays and matrices."""

import operator
from typing import Any

import numpy as np

from .... import linalg
from ...._core import ndarray
from ...._routines.math import ufuncs as uf
from .._arguments import is_scipys
from .._formats import csr_array
from .._storage import Stored, is_sparse
from ._eigenvalues import svds

__all__ = ["norm"]


def _matrix_norm(x: Any, ord: Any, rows: int, columns: int) -> ndarray:
    if ord in (None, "f", "fro"):
        return linalg.norm(x._entries().summed().data)
    if ord == 2:
        return linalg.norm(x.toarray(), 2) if min(x.shape) < 2 else svds(x, 1)[1][0]
    if ord == -2:
        raise NotImplementedError("use svds for the least singular value of a sparse matrix")
    if ord not in (1, -1, np.inf, -np.inf):
        raise ValueError(f"Invalid norm order for matrices: {ord!r}")
    sums = _sizes(x).sum(rows if abs(ord) == 1 else columns)
    return sums.max() if ord > 0 else sums.min()


def _sizes(x: Any) -> Any:
    return abs(x if x.dtype.kind == "c" else x.astype(float, copy=False))


def _vector_norms(x: Any, ord: Any, axis: int) -> Any:
    if isinstance(ord, str):
        raise ValueError(f"Invalid norm order for vectors: {ord!r}")
    if ord == 0:
        return x.count_nonzero(axis)
    if ord in (np.inf, -np.inf):
        extremes = _sizes(x).max(axis) if ord > 0 else _sizes(x).min(axis)
        return extremes.toarray() if isinstance(extremes, Stored) else extremes
    if ord in (None, 2):
        return uf.sqrt(_sizes(x).power(2).sum(axis))
    return _sizes(x).power(ord).sum(axis) ** (1 / ord)


def norm(x: Any, ord: Any = None, axis: Any = None) -> ndarray:
    """The norm of a sparse matrix, or of each row or column, with the orders of `linalg.norm`."""
    if not is_sparse(x):
        raise TypeError("input is not sparse. use linalg.norm")
    x = csr_array(x) if x.format != "csc" or is_scipys(x) else csr_array(x.T).T
    if axis is None and ord in (None, "f", "fro"):
        return _matrix_norm(x, ord, 0, 1)
    axes = range(x.ndim) if axis is None else axis if isinstance(axis, tuple) else [axis]
    if not all(-x.ndim <= operator.index(each) < x.ndim for each in axes):
        raise ValueError(f"Invalid axis {axis!r} for an array with shape {x.shape}")
    axes = [each % x.ndim for each in axes]
    if len(set(axes)) != len(axes) or not axes:
        raise ValueError(f"Duplicate axes given, or none: {axis!r}")
    return _matrix_norm(x, ord, *axes) if len(axes) == 2 else _vector_norms(x, ord, axes[0])
