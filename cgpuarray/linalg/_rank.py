"""What depends on telling small singular values from zero.

All of it is computed in double precision, as in NumPy, whose default cutoffs assume that.
"""

import math
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from .. import _core
from .._base.arguments import ArrayLike, squared_magnitude
from .._core import asarray, ndarray
from .._routines.math import ufuncs as uf
from . import _tall
from ._norms import norm
from ._singular import svd, svdvals
from ._solving import eliminate
from ._stacks import (
    adjoint,
    blank,
    common_dtype,
    has_nan,
    identities,
    matrices,
    raise_if_any,
    real_dtype,
    square_matrices,
)

__all__ = ["cond", "lstsq", "matrix_rank", "pinv"]

_NOT_GIVEN: Any = getattr(np, "_NoValue", object())


def _doubled(a: ndarray) -> ndarray:
    return asarray(a, complex if a.dtype.kind == "c" else float)


def _noise(a: ndarray) -> float:
    """The relative size of the singular values that rounding the elements could cause."""
    return max(a.shape[-2:]) * float(np.finfo(common_dtype(a)).eps)


def _exceeds(s: ndarray, ratio: ArrayLike) -> ndarray:
    """Which singular values are above `ratio`, a number for each matrix, times the largest."""
    return s > asarray(ratio)[..., None] * s[..., :1]


def _fit(a: ndarray, b: ndarray, rcond: float) -> tuple[ndarray, ...]:
    m, n = a.shape
    raise_if_any(~uf.isfinite(a).all(), "SVD did not converge in Linear Least Squares")
    # Near the largest float a column's norm would overflow. Scaling both sides keeps `x`.
    scale = _core.where((abs(a) > 1e290).any() | (abs(b) > 1e290).any(), 2.0**-200, 1)
    u, s, vh = svd(a * scale, full_matrices=False)
    kept = _exceeds(s, rcond)
    x = adjoint(vh) @ _core.where(kept[:, None], adjoint(u) @ (b * scale) / s[:, None], 0)
    rank, s = kept.sum(dtype=np.int32), s / scale
    if m > n and int(rank) == n:
        return x, squared_magnitude(b - a @ x).sum(0), rank, s
    return x, blank(a, float, 0), rank, s


def _fit_if_tall(a: ndarray, b: ndarray, rcond: float) -> tuple[ndarray, ...] | None:
    """The host has to wait for the rank in any case, so it solves the few rows that remain."""
    (m, n), k = a.shape, b.shape[1]
    is_thin = 0 < n < n + k <= _tall.MOST_COLUMNS and a.dtype == b.dtype == float
    if not is_thin or m <= _tall.FEW_ROWS or not np.isfinite(both := _tall.shrunk(a, b)).all():
        return None
    with a.device:
        x, residuals, rank, s = map(asarray, np.linalg.lstsq(both[:, :n], both[:, n:], rcond))
    return x, residuals, _core._as_scalar(rank), s


def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None
) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    """Find the shortest `x` that minimizes ``norm(b - a @ x)``.

    Parameters
    ----------
    a : (M, N) array_like
    b : (M,) or (M, K) array_like
    rcond : float, optional
        Singular values up to this fraction of the largest count as zero. By default it is
        ``max(M, N)`` times the epsilon of float64.

    Returns
    -------
    x : (N,) or (N, K) ndarray
    residuals : (1,), (K,) or (0,) ndarray
        The sums of squares; empty unless the rank is N and ``M > N``.
    rank : ndarray
    s : (min(M, N),) ndarray
        The singular values of `a`.

    Raises
    ------
    LinAlgError
        If the shapes do not fit, or `a` is not finite.
    """
    a, b = asarray(a), asarray(b)
    columns = b[:, None] if b.ndim == 1 else b
    if a.ndim != 2 or columns.ndim != 2 or len(a) != len(b):
        raise LinAlgError(f"Incompatible dimensions: a has shape {a.shape}, and b {b.shape}")
    dtype = common_dtype(a, b)
    a, columns = _doubled(a), _doubled(columns)
    rcond = _noise(a) if rcond is None else float(rcond)
    if not 0 < rcond < 1:  # LAPACK's rule.
        rcond = float(np.finfo(float).epsneg)
    x, residuals, rank, s = _fit_if_tall(a, columns, rcond) or _fit(a, columns, rcond)
    real = real_dtype(dtype)
    return (
        asarray(x[:, 0] if b.ndim == 1 else x, dtype),
        asarray(residuals, real),
        rank,
        asarray(s, real),
    )


def pinv(
    a: ArrayLike, rcond: ArrayLike = None, hermitian: bool = False, *, rtol: ArrayLike = _NOT_GIVEN
) -> ndarray:
    """Compute the Moore-Penrose pseudo-inverse of a matrix, or of each of a stack.

    Parameters
    ----------
    a : (..., M, N) array_like
    rcond : array_like, optional
        Singular values up to this fraction of the largest count as zero; 1e-15 by default. It
        broadcasts with the stack.
    hermitian : bool
        Whether to take `a` as Hermitian, which is faster.
    rtol : array_like or None, optional
        Another name for `rcond`. None is ``max(M, N)`` times the epsilon of the dtype.
    """
    a = matrices(a)
    dtype = common_dtype(a)
    if rtol is not _NOT_GIVEN:
        if rcond is not None:
            raise ValueError("`rtol` and `rcond` can't be both set.")
        rcond = _noise(a) if rtol is None else rtol
    if a.size == 0:
        return blank(a, a.dtype, a.shape[-1], a.shape[-2])
    u, s, vh = svd(_doubled(a), full_matrices=False, hermitian=hermitian)
    inverted = _core.where(_exceeds(s, 1e-15 if rcond is None else rcond), 1 / s, 0)
    return asarray(adjoint(vh) * inverted[..., None, :] @ adjoint(u), dtype)


def matrix_rank(
    A: ArrayLike, tol: ArrayLike = None, hermitian: bool = False, *, rtol: ArrayLike = None
) -> ndarray:
    """Count the singular values above a threshold.

    Parameters
    ----------
    A : (M,) or (..., M, N) array_like
    tol, rtol : array_like, optional
        The threshold, or else its ratio to the largest singular value. By default that ratio is
        ``max(M, N)`` times the epsilon of the dtype. Either broadcasts with the stack.
    hermitian : bool
        Whether to take `A` as Hermitian, which is faster.
    """
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    a = asarray(A)
    if a.ndim < 2:
        return a.any().sum()
    noise = _noise(a)
    s = svd(_doubled(a), compute_uv=False, hermitian=hermitian)
    if tol is not None:
        return (s > asarray(tol)[..., None]).sum(-1)
    return _exceeds(s, noise if rtol is None else rtol).sum(-1)


def cond(x: ArrayLike, p: Any = None) -> ndarray:
    """Compute ``norm(x, p) * norm(inv(x), p)`` for each matrix, which is inf if it is singular.

    Parameters
    ----------
    x : (..., M, N) array_like
        Square, unless `p` is None, 2 or -2: those give a ratio of the extreme singular values.
    p : {None, 1, -1, 2, -2, inf, -inf, 'fro', 'nuc'}
    """
    x = matrices(x)
    if 0 in x.shape[-2:]:
        raise LinAlgError(f"cond is not defined on empty arrays, such as one of shape {x.shape}")
    dtype, x = real_dtype(common_dtype(x)), _doubled(x)
    if p in (None, 2, -2):
        s = svdvals(x)
        ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    else:
        ratio = norm(square_matrices(x), p, (-2, -1))
        if x.size:
            parts = eliminate(x.dtype, x, identities(x, x.dtype, *x.shape[-2:]))
            inverse = _core.where((parts.info != 0)[..., None, None], math.inf, parts.b)
            ratio = ratio * norm(inverse, p, (-2, -1))
    ratio = _core.where(uf.isnan(ratio) & ~has_nan(x), math.inf, ratio)
    return _core._as_scalar(asarray(ratio, dtype))
