"""Matrices with a pattern. All but `block_diag` are deferred, and fuse with what reads them."""

import math
import operator
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike, DTypeLike
from ..._core import asarray, ndarray, where
from ..._routines.creation.ranges import arange, eye
from ..._routines.indexing.take_put import select_along
from ..._routines.manipulation.joining import concatenate
from ..._routines.manipulation.rearranging import atleast_1d, atleast_2d
from ..._routines.math import ufuncs as uf

__all__ = [
    "block_diag",
    "circulant",
    "companion",
    "convolution_matrix",
    "dft",
    "hadamard",
    "hankel",
    "hilbert",
    "toeplitz",
]


def _pick(values: ndarray, indices: ndarray) -> ndarray:
    """Index each vector of a stack."""
    if indices.size == 0:
        return _core.empty_like(values, shape=values.shape[:-1] + indices.shape)
    return select_along(values.view(), indices, values.ndim - 1)


def _joined(first: ndarray, second: ndarray) -> ndarray:
    outer = np.broadcast_shapes(first.shape[:-1], second.shape[:-1])
    return concatenate([_core.broadcast_to(v, outer + v.shape[-1:]) for v in (first, second)], -1)


def toeplitz(c: ArrayLike, r: ArrayLike = None) -> ndarray:
    """Make a matrix with constant diagonals from its first column and its first row.

    The first element of `r` is ignored. By default `r` is the conjugate of `c`.
    """
    c = atleast_1d(c)
    r = c.conj() if r is None else atleast_1d(r)
    m, n = c.shape[-1], r.shape[-1]
    return _pick(_joined(c[..., ::-1], r[..., 1:]), arange(m - 1, -1, -1)[:, None] + arange(n))


def hankel(c: ArrayLike, r: ArrayLike = None) -> ndarray:
    """Make a matrix with constant antidiagonals from its first column and its last row.

    Both are flattened, and the first element of `r` is ignored. By default `r` is zeros.
    """
    c = asarray(c).ravel()
    r = _core.zeros_like(c) if r is None else asarray(r).ravel()
    return _pick(_joined(c, r[1:]), arange(len(c))[:, None] + arange(len(r)))


def circulant(c: ArrayLike) -> ndarray:
    """Make a matrix whose first column is `c`, and whose others are each rolled one further."""
    c = atleast_1d(c)
    n = c.shape[-1]
    gap = arange(n)[:, None] - arange(n)
    return _pick(c, where(gap < 0, gap + n, gap))


def convolution_matrix(a: ArrayLike, n: int, mode: str = "full") -> ndarray:
    """Make the matrix whose product with a vector `v` of length `n` is ``convolve(a, v, mode)``."""
    a, n = atleast_1d(a), operator.index(n)
    short, long = sorted((a.shape[-1], n))
    if n <= 0:
        raise ValueError("n must be a positive integer.")
    if short == 0:
        raise ValueError("len(a) must be at least 1.")
    spans = {
        "full": (0, long + short - 1),
        "same": ((short - 1) // 2, long),
        "valid": (short - 1, long - short + 1),
    }
    if mode not in spans:
        raise ValueError("'mode' argument must be one of ('full', 'valid', 'same')")
    first, rows = spans[mode]
    tap = arange(first, first + rows)[:, None] - arange(n)
    inside = _core.clip(tap, 0, a.shape[-1] - 1)
    return where(inside == tap, _pick(a, inside), _core.zeros((), a.dtype))


def companion(a: ArrayLike) -> ndarray:
    """Make the matrix whose eigenvalues are the roots of the polynomial `a`.

    The first coefficient must not be zero; finding that out waits for the device.
    """
    a = atleast_1d(a)
    n = a.shape[-1] - 1
    if n < 1:
        raise ValueError("The length of `a` along the last axis must be at least 2.")
    if not a[..., 0].all():
        raise ValueError("The first coefficient(s) of `a` (i.e. a[..., 0]) must not be zero.")
    top = -(a[..., 1:] / a[..., :1])
    return where(arange(n)[:, None] == 0, top[..., None, :], eye(n, k=-1, dtype=top.dtype))


def block_diag(*arrs: ArrayLike) -> ndarray:
    """Lay matrices along the diagonal of one that is otherwise zeros. A vector is one row."""
    blocks: list[Any] = [atleast_2d(a) for a in arrs or ([],)]
    outer = np.broadcast_shapes(*(a.shape[:-2] for a in blocks))
    size = [sum(a.shape[axis] for a in blocks) for axis in (-2, -1)]
    dtype = _core.result_type(*{a.dtype for a in blocks})
    result = _core.zeros_like(blocks[0], dtype, "C", shape=(*outer, *size))
    top = left = 0
    for a in blocks:
        result[..., top : top + a.shape[-2], left : left + a.shape[-1]] = a
        top, left = top + a.shape[-2], left + a.shape[-1]
    return result


def dft(n: int, scale: str | None = None) -> ndarray:
    """Make the matrix of the Fourier transform, divided by "sqrtn" or "n" if `scale` says so."""
    if scale not in (None, "sqrtn", "n"):
        raise ValueError(f"scale must be None, 'sqrtn', or 'n'; {scale!r} is not valid.")
    k = arange(n)
    matrix = uf.exp(-1j * (k[:, None] * k % n * (2 * math.pi / max(n, 1))))
    return matrix if scale is None else matrix / (n if scale == "n" else math.sqrt(n))


def hadamard(n: int, dtype: DTypeLike = int) -> ndarray:
    """Make Sylvester's orthogonal matrix of ones and minus ones. `n` is a power of 2."""
    if n < 1 or n != int(n) or int(n).bit_count() != 1:
        raise ValueError(f"n must be a positive integer and a power of 2, not {n}")
    k = arange(int(n))
    return where(uf.bitwise_count(k[:, None] & k) & 1, -1, 1).astype(dtype)


def hilbert(n: int) -> ndarray:
    """Make the matrix whose element ``(i, j)`` is ``1 / (i + j + 1)``."""
    k = arange(n, dtype=float)
    return 1 / (k[:, None] + k + 1)
