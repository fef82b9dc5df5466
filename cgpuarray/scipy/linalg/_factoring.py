"""The LU, Cholesky and QR factorizations."""

import functools
from typing import Any

import numpy as np

from ... import _core, linalg
from ..._base.arguments import ArrayLike, dense_vector, squared_magnitude
from ..._core import asarray, ndarray, where
from ..._routines.creation.diagonals import tril, triu
from ..._routines.creation.ranges import arange, eye
from ..._routines.indexing.take_put import take_along_axis
from ..._routines.math import ufuncs as uf
from ..._runtime.planned_kernel import Plan
from ...linalg._solving import eliminate
from ...linalg._stacks import blank, factor, real_dtype, row_major
from ._arguments import lapack_dtype, require_finite, stack, warn

__all__ = ["cho_factor", "cholesky", "lu", "lu_factor", "qr"]

_THREADS = 128  # As in kernels/linalg/pivots.cu.


@functools.lru_cache(maxsize=64)
def _pivots_plan(count: int, swaps: int, length: int, sources: bool) -> Plan:
    blocks, fields = count * -(-length // _THREADS), {"swaps": swaps, "length": length}
    return Plan(
        "kernels/linalg/pivots.cu", "cg_pivots", {}, blocks, _THREADS, **fields, sources=sources
    )


def permutation(pivots: ndarray, length: int, sources: bool) -> ndarray:
    """For each row, where LAPACK's swaps take it; or with `sources`, which row they bring there."""
    rows = _core.empty_like(pivots, "int64", "C", shape=(*pivots.shape[:-1], length))
    if rows.size:
        plan = _pivots_plan(rows.size // length, pivots.shape[-1], length, sources)
        plan.launch(pivots=dense_vector(pivots, "int32"), rows=rows)
    return rows


def packed_lu(a: ndarray, dtype: np.dtype[Any]) -> tuple[ndarray, ndarray]:
    """Both triangles in one matrix, and the pivots. They are undefined after a pivot of zero."""
    if a.size == 0:
        return a.astype(dtype), blank(a, "int32", min(a.shape[-2:]))
    parts = eliminate(dtype, a, checks=False)
    return parts.a, (parts.values - 1).astype("int32")


def _checked_lu(a: ndarray, check_finite: bool) -> tuple[ndarray, ndarray, bool]:
    """The same for singular matrices too, and whether there is one. It waits for the device."""
    dtype = lapack_dtype(a)
    factors, pivots = packed_lu(a, dtype)
    diagonal = factors.diagonal(0, -2, -1)
    if uf.isfinite(a).all() & diagonal.all() if check_finite else diagonal.all():
        return factors, pivots, False
    require_finite(check_finite, a)
    # The library's routine for batches goes wrong after a pivot of zero, and the other does not.
    singular = ~diagonal.all(-1)
    parts = factor("lu", dtype, a[singular])
    factors[singular], pivots[singular] = parts.a, parts.values - 1
    return factors, pivots, True


def lu_factor(
    a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[ndarray, ndarray]:
    """Factor matrices with partial pivoting, for `lu_solve`.

    Returns
    -------
    lu : ndarray
        U in the upper triangle, and below it L, whose diagonal is ones.
    piv : ndarray of int32
        Row i was swapped with row ``piv[i]``.

    Notes
    -----
    This waits for the device, and warns of a singular matrix.
    """
    factors, pivots, is_singular = _checked_lu(stack(a), check_finite)
    if is_singular:
        diagonal = factors.diagonal(0, -2, -1)
        first = int((diagonal == 0).argmax()) % diagonal.shape[-1] + 1
        warn(f"Diagonal number {first} is exactly zero. Singular matrix.")
    return factors, pivots


def lu(
    a: ArrayLike,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> tuple[ndarray, ...]:
    """Factor matrices as ``P @ L @ U``, with partial pivoting.

    Returns ``(P, L, U)``, or with `permute_l` ``(P @ L, U)``. With `p_indices`, P is a vector of
    rows, so that ``a == L[P] @ U``.
    """
    a = stack(a)
    dtype, m, k = lapack_dtype(a), a.shape[-2], min(a.shape[-2:])
    factors, pivots, _ = _checked_lu(a, check_finite)
    lower = row_major(tril(factors[..., :k], -1) + eye(m, k, dtype=dtype))
    upper, rows = row_major(triu(factors[..., :k, :])), permutation(pivots, m, False)
    if permute_l:
        return take_along_axis(lower, rows[..., None], -2), upper
    if a.size == 0:  # SciPy's P is then empty too, though it does not fit L.
        rows = rows[..., :0]
    if p_indices:
        return rows.astype("int32"), lower, upper
    return (rows[..., None] == arange(rows.shape[-1])).astype(real_dtype(dtype)), lower, upper


def cholesky(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> ndarray:
    """Factor Hermitian, positive definite matrices as ``U.mT.conj() @ U``, or give the adjoint.

    Only the triangle that `lower` names is read. Raises LinAlgError for any other matrix.
    """
    a = stack(a, square=True)
    require_finite(check_finite, a)
    return linalg.cholesky(asarray(a, lapack_dtype(a)), upper=not lower)


def cho_factor(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[ndarray, bool]:
    """Give the factor of `cholesky`, and `lower`, for `cho_solve`."""
    return cholesky(a, lower, overwrite_a, check_finite), lower


def _column_order(a: ndarray) -> ndarray:
    """At each step, the column with the most left outside the span of the earlier ones."""
    places = arange(a.shape[-1])
    order = blank(a, "int64", a.shape[-1]) + places
    if a.size == 0:
        return order
    largest = abs(a).max((-2, -1), keepdims=True)
    rest = asarray(a, np.promote_types(a.dtype, float)) / where(largest > 0, largest, 1)
    for j in range(min(a.shape[-2], a.shape[-1] - 1)):
        sizes = take_along_axis(squared_magnitude(rest).sum(-2), order, -1)
        best = where(places < j, -1, sizes).argmax(-1, keepdims=True)
        chosen, size = take_along_axis(order, best, -1), take_along_axis(sizes, best, -1)
        order = where(places == j, chosen, where(places == best, order[..., j, None], order))
        column = take_along_axis(rest, chosen[..., None], -1)
        shares = (column.conj() * rest).sum(-2) / where(size > 0, size, 1)
        rest = rest - column * shares[..., None, :]
        _core.evaluate(rest, order)
    return order


def qr(
    a: ArrayLike,
    overwrite_a: bool = False,
    lwork: int | None = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> tuple[Any, ...]:
    """Factor matrices as ``Q @ R``.

    Parameters
    ----------
    mode : {'full', 'economic', 'r', 'raw'}
        Q is square, or has ``min(M, N)`` columns, or is left out, or is LAPACK's reflectors and
        their factors.
    pivoting : bool
        Whether to order the columns so that the diagonal of R falls. The order is returned last.
    """
    if mode not in ("full", "qr", "r", "economic", "raw"):
        raise ValueError(f"mode must be 'full', 'r', 'economic' or 'raw', not {mode!r}")
    a = stack(a)
    require_finite(check_finite, a)
    a, last = asarray(a, lapack_dtype(a)), []
    if pivoting:
        order = _column_order(a)
        a, last = take_along_axis(a, order[..., None, :], -1), [order.astype("int32")]
    if mode not in ("r", "raw"):
        return *linalg.qr(a, "reduced" if mode == "economic" else "complete"), *last
    reflectors, tau = linalg.qr(a, "raw")
    r = triu(reflectors.mT)
    return (r, *last) if mode == "r" else ((reflectors.mT, tau), r[..., : tau.shape[-1], :], *last)
