"""Eigenvalues and eigenvectors."""

from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.arguments import ArrayLike
from .._core import asarray, ndarray
from .._routines.creation.diagonals import tril
from .._routines.manipulation.joining import roll
from ._scaling import JACOBI_LIMIT, rescale
from ._stacks import (
    Parts,
    adjoint,
    any_of,
    blank,
    common_dtype,
    count,
    factor,
    raise_if_any,
    real_dtype,
    square_matrices,
)

__all__ = ["eig", "eigh", "eigvals", "eigvalsh"]

_NO_CONVERGENCE = "Eigenvalues did not converge"

# Some versions of NumPy give real arrays when all the eigenvalues are real.
_ALWAYS_COMPLEX = np.linalg.eigvals([[1.0]]).dtype.kind == "c"


class EigResult(NamedTuple):
    """Eigenvalues, and an eigenvector of length 1 in the column for each."""

    eigenvalues: ndarray
    eigenvectors: ndarray


class EighResult(NamedTuple):
    """Ascending real eigenvalues, and orthonormal eigenvectors in the columns."""

    eigenvalues: ndarray
    eigenvectors: ndarray


def _hermitian(a: ArrayLike, triangle: str, vectors: bool) -> list[ndarray]:
    if triangle.upper() not in ("L", "U"):
        raise ValueError(f"UPLO argument must be 'L' or 'U', not {triangle!r}")
    a = square_matrices(a)
    dtype, n = common_dtype(a), a.shape[-1]
    if a.size == 0:
        return [blank(a, real_dtype(dtype), n), blank(a, dtype, n, n)]
    a = adjoint(a) if triangle.upper() == "U" else a
    if dtype.kind == "c":  # LAPACK takes the diagonal to be real.
        a = tril(a.real) + 1j * tril(a.imag, -1)
    scaled = rescale(tril(a), dtype)
    routine = "eigh_jacobi" if n <= JACOBI_LIMIT else "eigh"
    together = n <= (1024 if count(a) > 1 else 512)
    parts = factor(
        routine, scaled.matrices.dtype, scaled.matrices, together=together, vectors=vectors
    )
    results = [scaled.values(parts.values), *([scaled.vectors(parts.a)] if vectors else [])]
    _core.evaluate(*results)  # While the device is still busy, rather than after the wait.
    # LAPACK has formulas up to 2 by 2, through which a NaN passes; beyond, it iterates in vain.
    raise_if_any((parts.info != 0) | (~scaled.finite & (n > 2)), _NO_CONVERGENCE)
    return results


def eigh(a: ArrayLike, UPLO: str = "L") -> EighResult:
    """Find the eigenvalues and eigenvectors of Hermitian matrices.

    Parameters
    ----------
    a : (..., M, M) array_like
    UPLO : {'L', 'U'}
        The triangle to read: lower or upper.

    Raises
    ------
    LinAlgError
        If the method does not converge. Finding that out waits for the device.
    """
    return EighResult(*_hermitian(a, UPLO, True))


def eigvalsh(a: ArrayLike, UPLO: str = "L") -> ndarray:
    """Find the eigenvalues that `eigh` does, without the eigenvectors."""
    return _hermitian(a, UPLO, False)[0]


def _unpack(values: ndarray, packed: ndarray) -> ndarray:
    """For a conjugate pair, LAPACK gives the first vector's real part, then its imaginary part."""
    side = values.imag[..., None, :]
    real = _core.where(side < 0, roll(packed, 1, -1), packed)
    imag = _core.where(side < 0, -packed, _core.where(side > 0, roll(packed, -1, -1), 0))
    return real + 1j * imag


def _in_one_batch(a: ndarray, vectors: bool) -> Parts:
    parts = factor("eig_small", complex, a, together=True, vectors=vectors)
    if not vectors:
        return parts
    # Balancing helps the eigenvalues, but can ruin the vectors of a nearly triangular matrix.
    good = abs(a @ parts.v - parts.v * parts.values[..., None, :]).max((-2, -1)) < 1e-12
    if not any_of(~good):
        return parts
    plain = factor("eig_unbalanced", complex, a, together=True, vectors=True)
    return parts._replace(
        v=_core.where(good[..., None, None], parts.v, plain.v),
        values=_core.where(good[..., None], parts.values, plain.values),
        info=_core.where(good, parts.info, plain.info),
    )


def _general(a: ArrayLike, vectors: bool) -> tuple[ndarray, Any]:
    a = square_matrices(a)
    dtype, n = common_dtype(a), a.shape[-1]
    if a.size == 0:
        dtype = _core.result_type(dtype, 1j if _ALWAYS_COMPLEX else 1)
        return blank(a, dtype, n), blank(a, dtype, n, n)
    scaled = rescale(a, dtype)
    raise_if_any(~scaled.finite, "Array must not contain infs or NaNs")
    # In a batch each matrix has one thread, so larger ones need more company to pay.
    if n <= 32 and count(a) >= max(4, n**3 // 512):
        parts = _in_one_batch(scaled.matrices, vectors)
    else:
        parts = factor("eig", scaled.matrices.dtype, scaled.matrices, vectors=vectors)
    raise_if_any(parts.info != 0, _NO_CONVERGENCE)
    values, v = parts.values, parts.v
    if dtype.kind != "c" and not (_ALWAYS_COMPLEX or any_of(values.imag)):
        values = values.real
    else:
        dtype = _core.result_type(dtype, 1j)
    if vectors and v.dtype.kind != dtype.kind:
        v = _unpack(values, v) if dtype.kind == "c" else v.real
    return asarray(scaled.values(values), dtype), asarray(v, dtype, "C") if vectors else None


def eig(a: ArrayLike) -> EigResult:
    """Find the eigenvalues and right eigenvectors of square matrices, in no particular order.

    Raises
    ------
    LinAlgError
        If a matrix is not finite, or the method does not converge.

    Notes
    -----
    This waits for the device. A stack is one batch if its matrices have at most 32 rows.
    """
    return EigResult(*_general(a, True))


def eigvals(a: ArrayLike) -> ndarray:
    """Find the eigenvalues that `eig` does, without the eigenvectors."""
    return _general(a, False)[0]
