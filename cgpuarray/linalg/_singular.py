"""The singular value decomposition."""

from typing import Any, NamedTuple

import numpy as np

from .._base.arguments import ArrayLike
from .._core import asarray, ndarray, where
from .._routines.creation.diagonals import triu
from .._routines.indexing.take_put import take_along_axis
from .._routines.manipulation.joining import concatenate
from .._routines.math import ufuncs as uf
from .._routines.sorting.sort_search import argsort, sort
from ._eigen import eigh, eigvalsh
from ._scaling import JACOBI_LIMIT, rescale
from ._stacks import (
    Parts,
    adjoint,
    any_of,
    blank,
    common_dtype,
    factor,
    identities,
    matrices,
    raise_if_any,
    real_dtype,
)
from ._triangular import householder

__all__ = ["svd", "svdvals"]

_NO_CONVERGENCE = "SVD did not converge"
_POLAR_FROM = 160  # Rows. Below this, Jacobi's method is faster, but loses a digit.
_MOST_UNREFINED = 4


class SVDResult(NamedTuple):
    """The factors of ``(U * S[..., None, :]) @ Vh``, with S descending."""

    U: ndarray
    S: ndarray
    Vh: ndarray


def _orthonormal(q: ndarray) -> ndarray:
    """One step of Newton and Schulz, for a matrix that is nearly unitary."""
    n = q.shape[-1]
    return q + q @ ((identities(q, q.dtype, n, n) - adjoint(q) @ q) / 2)


def _refined(a: ndarray, parts: Parts) -> Parts:
    """Take out the rounding that Jacobi's many rotations leave, which is several times LAPACK's."""
    u, s, v = _orthonormal(parts.b), parts.values, _orthonormal(parts.v)
    better = (u[..., : s.shape[-1]].conj() * (a @ v)).sum(-2).real
    # A small value is known better than this sum can give it.
    s = where(abs(better - s) <= 64 * float(np.finfo(s.dtype).eps) * s, better, s)
    return parts._replace(b=u, v=v, values=uf.minimum.accumulate(s, -1))


def _quickly(a: ndarray, vectors: bool, complete: bool, rounded: bool) -> Parts | None:
    """Use the fastest routine for the shape, if there is one and it can be trusted here."""
    m = a.shape[-2]
    if m <= JACOBI_LIMIT or (rounded and m < _POLAR_FROM):
        together = m <= JACOBI_LIMIT
        parts = factor(
            "svd_jacobi", a.dtype, a, together=together, vectors=vectors, complete=complete
        )
        parts = _refined(a, parts) if vectors and not rounded and m > _MOST_UNREFINED else parts
        return None if any_of(parts.info) else parts
    if any_of(~a.any((-2, -1))):
        return None
    # With its vectors, this is still faster than the other routines are without them. So is a
    # second attempt, for a matrix that only single precision finds nearly singular.
    for dtype in dict.fromkeys([a.dtype, np.promote_types(a.dtype, float)]):
        parts = factor("svd_polar", dtype, a, vectors=True, complete=complete)
        regular = parts.values[..., -1] > parts.values[..., 0] * float(np.finfo(dtype).eps)
        if not any_of((parts.info != 0) | ~regular):
            return parts._replace(
                b=asarray(parts.b, a.dtype),
                v=asarray(parts.v, a.dtype),
                values=asarray(parts.values, real_dtype(a.dtype)),
            )
    return None


def _tall(a: ndarray, vectors: bool, complete: bool, rounded: bool) -> tuple[Any, ndarray, Any]:
    """Decompose finite matrices with no more columns than rows.

    `rounded` says that the results will be rounded to single precision, so that digits are spare.
    """
    m, n = a.shape[-2:]
    width = m if complete else n
    if m > JACOBI_LIMIT and (n <= JACOBI_LIMIT or m >= 2 * n):
        h, _, q = householder(a, a.dtype, width if vectors else None)
        u, s, vh = _tall(triu(h[..., :n, :]), vectors, False, rounded)
        if vectors:
            u = q[..., :n] @ u
            u = concatenate([u, q[..., n:]], -1) if complete else u
        return u, s, vh
    if (parts := _quickly(a, vectors, complete, rounded)) is not None:
        return (parts.b[..., :width], parts.values, adjoint(parts.v))
    parts = factor("svd", a.dtype, a, vectors=vectors, complete=complete)
    raise_if_any(parts.info != 0, _NO_CONVERGENCE)
    return parts.b, parts.values, parts.v


def _by_eigenvalues(a: ndarray, vectors: bool) -> Any:

    if not vectors:
        return sort(abs(eigvalsh(a)))[..., ::-1]
    values, u = eigh(a)
    order = argsort(abs(values))[..., ::-1]
    values = take_along_axis(values, order, -1)
    u = take_along_axis(u, order[..., None, :], -1)
    return SVDResult(u, abs(values), adjoint(u * uf.copysign(1, values)[..., None, :]))


def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """Find the singular values and vectors of matrices.

    Parameters
    ----------
    a : (..., M, N) array_like
    full_matrices : bool
        Whether U and Vh are square, rather than of ``min(M, N)`` vectors each.
    compute_uv : bool
        If false, only the singular values are returned.
    hermitian : bool
        Whether to take `a` as Hermitian, and use `eigh`.

    Returns
    -------
    SVDResult or ndarray

    Raises
    ------
    LinAlgError
        If a matrix holds NaN, or the method does not converge. This waits for the device.
    """
    a = matrices(a)
    if hermitian:
        return _by_eigenvalues(a, compute_uv)
    dtype, (m, n) = common_dtype(a), a.shape[-2:]
    if a.size == 0:
        s = blank(a, real_dtype(dtype), min(m, n))
        left, right = (m, n) if full_matrices else s.shape[-1:] * 2
        u, vh = identities(a, dtype, m, left), identities(a, dtype, right, n)
        return SVDResult(u, s, vh) if compute_uv else s
    scaled = rescale(a if m >= n else a.mT, dtype)
    u, s, vh = _tall(scaled.matrices, compute_uv, full_matrices, scaled.matrices.dtype != dtype)
    raise_if_any(uf.isnan(scaled.largest), _NO_CONVERGENCE)
    if not compute_uv:
        return scaled.values(s)
    u, vh = (u, vh) if m >= n else (vh.mT, u.mT)
    return SVDResult(scaled.vectors(u), scaled.values(s), scaled.vectors(vh))


def svdvals(x: ArrayLike, /) -> ndarray:
    """Find the singular values of matrices, in descending order."""
    return svd(x, compute_uv=False)
