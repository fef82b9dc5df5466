"""Linear systems, inverses and determinants, by the LU factorization."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from .. import _core
from .._base.arguments import ArrayLike
from .._core import asarray, ndarray
from .._routines.creation.diagonals import diagonal
from .._routines.creation.ranges import arange
from .._routines.manipulation.shapes import moveaxis
from .._routines.math import ufuncs as uf
from ._precision import factoring_dtype
from ._small import factor_small, is_small
from ._stacks import (
    Parts,
    blank,
    checked,
    common_dtype,
    count,
    factor,
    identities,
    real_dtype,
    row_major,
    square_matrices,
)

__all__ = ["det", "inv", "slogdet", "solve", "tensorinv", "tensorsolve"]


class SlogdetResult(NamedTuple):
    """A determinant, as ``sign * exp(logabsdet)``."""

    sign: ndarray
    logabsdet: ndarray


def eliminate(
    dtype: np.dtype[Any], a: ndarray, b: ndarray | None = None, checks: bool = True
) -> Parts:
    """Factor `a`, and solve for the columns of `b` if there is one, broadcast to the stack of `a`.

    `info` is positive for a singular matrix, and with `checks` negative where the result must be
    NaN.
    """
    routine, stacks = ("lu", (a,)) if b is None else ("solve", (a, b))
    n = a.shape[-1]
    # A batch gives each matrix a small part of the device, rather than all of it in turn.
    if n == a.shape[-2] and n * max(n, stacks[-1].shape[-1]) <= 8192 * count(a):
        return factor(routine, dtype, *stacks, together=True)
    if not checks:
        return factor(routine, dtype, *stacks)
    # cuSOLVER drops a NaN that lies under a pivot, and gives finite results.
    finite = uf.isfinite(a).all((-2, -1))
    parts = factor(routine, dtype, *stacks)
    return parts._replace(info=_core.where(finite, parts.info, -1))


def _solve(a: ndarray, b: ndarray, dtype: np.dtype[Any]) -> ndarray:
    """The result has `dtype`, or that in which it was computed."""
    n, k = b.shape[-2:]
    stack = a.shape[:-2]
    if b.ndim > 2 and b.shape[:-2] != stack:
        stack = np.broadcast_shapes(stack, b.shape[:-2])
        if count(a) == 1 and b.size:
            # One factorization serves all the right sides.
            columns = moveaxis(b, -2, 0)
            x = _solve(a.reshape(n, n), columns.reshape(n, -1), dtype)
            return moveaxis(x.reshape(n, *stack, k), 0, -2)
        a = _core.broadcast_to(a, (*stack, n, n))
    if a.size == 0 or k == 0:
        return blank(a, dtype, n, k)
    if is_small(a) and (k <= _core._SMALL_ROWS or not stack):
        return factor_small("solve", dtype, a, b)[0]
    parts = eliminate(factoring_dtype(dtype), a, b)
    return checked(parts.b, parts.info, a, "Singular matrix")


def solve(a: ArrayLike, b: ArrayLike) -> ndarray:
    """Find the `x` for which ``a @ x == b``.

    Parameters
    ----------
    a : (..., M, M) array_like
    b : (M,) or (..., M, K) array_like
        One vector, or matrices whose stack broadcasts with that of `a`.

    Raises
    ------
    LinAlgError
        If a matrix is singular, or not square. Finding that out waits for the device.
    """
    a, b = square_matrices(a), asarray(b)
    dtype = common_dtype(a, b)
    columns = b[:, None] if b.ndim == 1 else b
    if b.ndim == 0 or columns.shape[-2] != a.shape[-1]:
        raise ValueError(f"solve: b of shape {b.shape} does not fit a of shape {a.shape}")
    x = _solve(a, columns, dtype)
    return row_major(x[..., 0] if b.ndim == 1 else x, dtype)


def inv(a: ArrayLike) -> ndarray:
    """Invert a matrix, or each of a stack.

    Raises
    ------
    LinAlgError
        If a matrix is singular, or not square. Finding that out waits for the device.
    """
    a = square_matrices(a)
    dtype = common_dtype(a)
    if is_small(a):
        return factor_small("inv", dtype, a)[0]
    return row_major(_solve(a, identities(a, dtype, *a.shape[-2:]), dtype), dtype)


def _sign_and_log(a: ndarray, dtype: np.dtype[Any]) -> tuple[ndarray, ndarray]:
    """The logarithm is float64: its error becomes the determinant's relative error."""
    if a.size == 0:
        return blank(a, dtype) + 1, blank(a, float)
    parts = eliminate(dtype, a)
    pivots = diagonal(parts.a, 0, -2, -1)
    swapped = parts.values != arange(1, a.shape[-1] + 1)
    sign = uf.sign(_core.where(swapped, -pivots, pivots)).prod(-1)
    logarithm = uf.log(abs(pivots).astype(float)).sum(-1)
    # What a library leaves after a zero pivot is undefined.
    singular, unknown = parts.info > 0, parts.info < 0
    return (
        _core.where(unknown, math.nan, _core.where(singular, 0, sign)),
        _core.where(unknown, math.nan, _core.where(singular, -math.inf, logarithm)),
    )


def slogdet(a: ArrayLike) -> SlogdetResult:
    """Compute the sign, and the natural logarithm of the magnitude, of each determinant.

    Returns
    -------
    SlogdetResult
        For a singular matrix, 0 and -inf. The sign of a complex determinant has magnitude 1.
    """
    a = square_matrices(a)
    dtype = common_dtype(a)
    if is_small(a):
        results = factor_small("slogdet", dtype, a)
    else:
        sign, logarithm = _sign_and_log(a, factoring_dtype(dtype))
        results = asarray(sign, dtype), asarray(logarithm, real_dtype(dtype))
    return SlogdetResult(*map(_core._as_scalar, results))


def det(a: ArrayLike) -> ndarray:
    """Compute the determinant of a matrix, or of each of a stack."""
    a = square_matrices(a)
    dtype = common_dtype(a)
    if is_small(a):
        return _core._as_scalar(factor_small("det", dtype, a)[0])
    sign, logarithm = _sign_and_log(a, factoring_dtype(dtype))
    return _core._as_scalar(asarray(sign * uf.exp(logarithm), dtype))


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> ndarray:
    """Find the `x` for which ``tensordot(a, x, x.ndim) == b``.

    Parameters
    ----------
    a : array_like
        Of shape ``b.shape + x.shape``, where `b` and `x` are of equal size.
    b : array_like
    axes : sequence of int, optional
        Axes of `a` to move to the end first.
    """
    a, b = asarray(a), asarray(b)
    if axes is not None:
        a = moveaxis(a, tuple(axes), tuple(range(-len(axes), 0)))
    shape = a.shape[b.ndim - a.ndim :]
    n = math.prod(shape)
    if a.size != n * n:
        raise LinAlgError(
            f"the axes of a must split into two parts of equal size, "
            f"but its shape is {a.shape} and that of b is {b.shape}"
        )
    return solve(a.reshape(n, n), b.ravel()).reshape(shape)


def tensorinv(a: ArrayLike, ind: int = 2) -> ndarray:
    """Invert `a` as a matrix whose rows are its first `ind` axes, and columns the rest."""
    a = asarray(a)
    if ind <= 0:
        raise ValueError(f"Invalid ind argument: {ind} is not positive")
    rows, columns = a.shape[:ind], a.shape[ind:]
    return inv(a.reshape(math.prod(rows), math.prod(columns))).reshape(columns + rows)


def __getattr__(name: str) -> Any:
    """Pickles of format 1 look for `matrix_power` here."""
    if name != "matrix_power":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ._products import matrix_power  # That module imports this one.

    return matrix_power
