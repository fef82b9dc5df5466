"""The Cholesky and QR factorizations."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.arguments import ArrayLike
from .._core import ndarray
from .._routines.creation.diagonals import tril, triu
from .._routines.creation.ranges import arange
from ._stacks import (
    blank,
    checked,
    common_dtype,
    count,
    factor,
    identities,
    matrices,
    row_major,
    square_matrices,
)

__all__ = ["cholesky", "qr"]

_OLD_MODES = {"f": "reduced", "full": "reduced", "e": "economic", "economic": "economic"}


class QRResult(NamedTuple):
    """Orthonormal columns, and an upper triangle."""

    Q: ndarray
    R: ndarray


def cholesky(a: ArrayLike, /, *, upper: bool = False) -> ndarray:
    """Find the lower triangle `L` for which ``a == L @ L.mT.conj()``.

    Parameters
    ----------
    a : (..., M, M) array_like
        Hermitian and positive definite. Only the triangle that is asked for is read.
    upper : bool
        Whether to return the conjugate transpose of `L`.

    Raises
    ------
    LinAlgError
        If a matrix is not positive definite. Finding that out waits for the device.
    """
    a = square_matrices(a)
    dtype = common_dtype(a)
    if a.size == 0:
        return blank(a, dtype, *a.shape[-2:])
    lower = tril(a.mT if upper else a)
    parts = factor("cholesky", dtype, lower, together=count(a) > max(1, a.shape[-1] // 512))
    lower = checked(parts.a, parts.info, lower, "Matrix is not positive definite")
    return row_major(triu(lower.mT) if upper else tril(lower))


def _multiply_reflectors(h: ndarray, tau: ndarray, width: int) -> ndarray:
    """Form Q for a whole stack at once, which the library can do only a matrix at a time."""
    m = h.shape[-2]
    rows = arange(m)[:, None]
    q = identities(h, h.dtype, m, width)
    for j in reversed(range(tau.shape[-1])):
        v = _core.where(rows[j:] == j, 1, h[..., j:, j, None])
        corner = q[..., j:, j:]
        corner -= v * (tau[..., j, None, None] * (v.conj() * corner).sum(-2, keepdims=True))
    return q


def householder(
    a: ndarray, dtype: np.dtype[Any], width: int | None
) -> tuple[ndarray, ndarray, Any]:
    """Give LAPACK's reflectors and tau, and the first `width` columns of Q unless that is None."""
    m, n = a.shape[-2:]
    if a.size == 0:
        return a.astype(dtype), blank(a, dtype, min(m, n)), identities(a, dtype, m, width or 0)
    together = count(a) >= max(4, m // 16, min(m, n) // 2) and min(m, n) <= 256
    parts = factor(
        "qr", dtype, a, together=together, vectors=width is not None, complete=width == m
    )
    if together and width is not None:
        return parts.a, parts.values, _multiply_reflectors(parts.a, parts.values, width)
    return parts.a, parts.values, parts.b


def qr(a: ArrayLike, mode: str = "reduced") -> Any:
    """Factor matrices as ``Q @ R``, where Q has orthonormal columns and R is upper triangular.

    Parameters
    ----------
    a : (..., M, N) array_like
    mode : {'reduced', 'complete', 'r', 'raw'}
        Q has ``min(M, N)`` columns, or M if it is 'complete'. 'r' gives R alone, and 'raw' gives
        LAPACK's reflectors, transposed, and their factors.

    Returns
    -------
    QRResult, ndarray or tuple
    """
    if mode in _OLD_MODES:
        warnings.warn(f"the mode {mode!r} is deprecated in NumPy", DeprecationWarning, stacklevel=2)
        mode = _OLD_MODES[mode]
    elif mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"Unrecognized mode {mode!r}")
    a = matrices(a)
    width = a.shape[-2] if mode == "complete" else min(a.shape[-2:])
    h, tau, q = householder(a, common_dtype(a), width if mode in ("reduced", "complete") else None)
    if mode == "raw":
        return h.mT, tau
    if mode == "economic":
        return h
    r = row_major(triu(h[..., :width, :]))
    return r if mode == "r" else QRResult(row_major(q), r)
