"""Dense linear systems, inverses and determinants."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ... import _core, linalg
from ..._base.arguments import ArrayLike
from ..._core import asarray, ndarray, where
from ..._routines.creation.diagonals import tril, triu
from ..._routines.creation.ranges import arange
from ..._routines.indexing.take_put import take_along_axis
from ..._routines.manipulation.joining import concatenate
from ...linalg._precision import factoring_dtype
from ...linalg._stacks import adjoint, has_nan, identities, row_major
from ...linalg._substitution import substitute
from ._arguments import all_finite, lapack_dtype, require_finite, stack, system, warn
from ._factoring import packed_lu, permutation

__all__ = ["cho_solve", "det", "inv", "lu_solve", "solve", "solve_triangular"]

_SHORT_NAMES = {
    None: "general",
    "banded": "general",
    "gen": "general",
    "sym": "symmetric",
    "her": "hermitian",
    "pos": "positive definite",
}


def _transposed(a: ndarray, trans: Any) -> tuple[ndarray, bool]:
    """`a` as `trans` would have it, and whether its triangles have changed places."""
    if trans in (0, "N"):
        return a, False
    if trans not in (1, 2, "T", "C"):
        raise ValueError(f"trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    return a.mT if trans in (1, "T") else adjoint(a), True


def _require_diagonal(a: ndarray) -> None:
    zeros = a.diagonal(0, -2, -1) == 0
    if zeros.any():
        first = int(zeros.argmax()) % a.shape[-1]
        raise LinAlgError(f"singular matrix: resolution failed at diagonal {first}")


def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> ndarray:
    """Solve ``a @ x == b`` with the upper triangle of `a`, or the `lower` one.

    `trans` of 1 or "T" transposes that triangle, and 2 or "C" conjugates it too. A zero on the
    diagonal raises LinAlgError. The checks wait for the device, but not for the solution.
    """
    a = stack(a, square=True)
    a, b, key = system(a, b, a.shape[-1])
    if check_finite:
        _core.evaluate(a)  # It is about to be stored anyway, and is checked faster then.
        if not all_finite(a, b, diagonal=None if unit_diagonal else a.diagonal(0, -2, -1)):
            require_finite(True, a, b)
            _require_diagonal(a)
    elif not unit_diagonal:
        _require_diagonal(a)
    a, flipped = _transposed(a, trans)
    return substitute(a, b, bool(lower) != flipped, unit_diagonal)[key]


def _by_cholesky(c: ndarray, b: ndarray, lower: bool) -> ndarray:
    first, second = (c, adjoint(c)) if lower else (adjoint(c), c)
    return substitute(second, substitute(first, b, True), False)


def cho_solve(
    c_and_lower: tuple[ArrayLike, bool],
    b: ArrayLike,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> ndarray:
    """Solve ``a @ x == b``, given what `cho_factor` returned for `a`."""
    c, lower = c_and_lower
    c = stack(c, square=True)
    c, b, key = system(c, b, c.shape[-1])
    _core.evaluate(c)
    require_finite(check_finite, c, b)
    return _by_cholesky(c, b, bool(lower))[key]


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> ndarray:
    """Solve ``a @ x == b``, given what `lu_factor` returned for `a`.

    `trans` of 1 transposes `a`, and 2 conjugates it too.
    """
    factors, pivots = stack(lu_and_piv[0], square=True), asarray(lu_and_piv[1])
    n = factors.shape[-1]
    if pivots.shape != factors.shape[:-1] or (pivots.dtype.kind not in "iu" and n):
        raise ValueError(f"piv must be integers of shape {factors.shape[:-1]}")
    factors, b, key = system(factors, b, n)
    require_finite(check_finite, b)
    factors, flipped = _transposed(factors, trans)
    rows = permutation(pivots, n, not flipped)

    def permuted(x: ndarray) -> ndarray:
        if x.ndim == 2:
            return x[rows]
        return take_along_axis(x, _core.broadcast_to(rows, x.shape[:-1])[..., None], -2)

    x = substitute(factors, b if flipped else permuted(b), True, unit=not flipped)
    x = substitute(factors, x, False, unit=flipped)
    return (permuted(x) if flipped else x)[key]


def assumed(a: ndarray, structure: str, lower: bool) -> ndarray:
    """The whole matrix for which the part of `a` that is read stands."""
    match structure:
        case "general":
            return a
        case "diagonal" | "tridiagonal":
            reach = int(structure == "tridiagonal")
            return tril(triu(a, -reach), reach)
        case "upper triangular":
            return triu(a)
        case "lower triangular":
            return tril(a)
        case "symmetric" | "hermitian" | "positive definite":
            rows = arange(a.shape[-1])
            read = rows[:, None] > rows if lower else rows[:, None] < rows
            if structure == "symmetric" or a.dtype.kind != "c":
                return where(read, a, a.mT)
            return where(rows[:, None] == rows, a.real, where(read, a, adjoint(a)))
    raise ValueError(f"{structure!r} is not a recognized matrix structure")


def _structured_solve(a: ndarray, b: ndarray, structure: str) -> ndarray:
    dtype = a.dtype
    a, b = asarray(a, factoring_dtype(dtype)), asarray(b, factoring_dtype(dtype))
    if structure == "positive definite":
        return _by_cholesky(linalg.cholesky(a), b, True)
    if structure in ("diagonal", "upper triangular", "lower triangular"):
        _require_diagonal(a)
        return substitute(a, b, structure == "lower triangular")
    return linalg.solve(a, b)


def _norm(a: ndarray) -> ndarray:
    return abs(a).sum(-2).max(-1)


def _warn_if_ill_conditioned(a: ndarray, inverse_norm: ndarray) -> None:
    condition = float((_norm(a) * inverse_norm).max())
    if condition * float(np.finfo(a.dtype).eps) > 1:
        warn(f"An ill-conditioned matrix detected: rcond = {1 / condition:.6g}")


def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
) -> ndarray:
    """Find the `x` for which ``a @ x == b``, or ``a.mT @ x == b`` if `transposed`.

    `assume_a` names a structure, as in SciPy, and then only that part of `a` is read: for a
    symmetric one the upper triangle, or the `lower`. A singular matrix raises LinAlgError, and an
    ill-conditioned one gives a warning.
    """
    structure, a = _SHORT_NAMES.get(assume_a, assume_a or ""), stack(a, square=True)
    n, b = a.shape[-1], asarray(b)
    if a.shape == (1, 1) and b.ndim == 1:  # A number divides any vector.
        return solve(a, b[None], check_finite=check_finite, assume_a=assume_a)[0]
    a, b, key = system(a, b, n, widens=True)
    require_finite(check_finite, a, b)
    a = assumed(a, structure, lower)
    if b.size == 0:
        return b[key].copy()
    if transposed:
        a, swapped = a.mT, {"upper": "lower", "lower": "upper"}
        structure = " ".join(swapped.get(word, word) for word in structure.split())
    # One more right side, of no pattern, gives a lower bound on the norm of the inverse.
    probe = _core.zeros_like(b[..., :1]) + (arange(1, n + 1)[:, None] ** 2 * 0.618034 % 1 - 0.5)
    x = _structured_solve(a, concatenate([b, asarray(probe, b.dtype)], -1), structure)
    _warn_if_ill_conditioned(a, _norm(x[..., -1:]) / _norm(probe))
    return row_major(x[..., :-1][key], b.dtype)


def inv(
    a: ArrayLike,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
) -> ndarray:
    """Invert matrices. The options, the error and the warning are those of `solve`."""
    structure, a = _SHORT_NAMES.get(assume_a, assume_a or ""), stack(a, square=True)
    require_finite(check_finite, a)
    a = assumed(asarray(a, lapack_dtype(a)), structure, lower)
    if a.size == 0:
        return a.copy()
    x = _structured_solve(a, identities(a, a.dtype, *a.shape[-2:]), structure)
    _warn_if_ill_conditioned(a, _norm(x))
    return row_major(x, a.dtype)


def det(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> ndarray:
    """Compute determinants, as float64 or complex128."""
    a = stack(a, square=True)
    require_finite(check_finite, a)
    factors, pivots = packed_lu(a, factoring_dtype(lapack_dtype(a)))
    diagonal = asarray(factors.diagonal(0, -2, -1), np.promote_types(factors.dtype, float))
    product = where(pivots != arange(a.shape[-1]), -diagonal, diagonal).prod(-1)
    # What a library leaves after a zero pivot, or under a NaN, is undefined.
    product = where(diagonal.all(-1), product, 0)
    return _core._as_scalar(product if check_finite else where(has_nan(a), np.nan, product))
