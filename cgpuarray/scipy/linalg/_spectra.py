"""Hermitian eigenproblems, singular values, least squares and norms."""

from typing import Any

import numpy as np

from ... import _core, linalg
from ..._base.arguments import ArrayLike, integer_tuple, squared_magnitude
from ..._core import asarray, ndarray, where
from ...linalg._precision import factoring_dtype
from ...linalg._stacks import adjoint, blank, real_dtype, row_major
from ...linalg._substitution import substitute
from ._arguments import lapack_dtype, require_finite, stack, system
from ._solving import assumed

__all__ = ["eigh", "eigvalsh", "lstsq", "norm", "pinv", "svd", "svdvals"]


def _check_choice(name: str, given: Any, choices: tuple[Any, ...]) -> None:
    if given not in choices:
        raise ValueError(f"{name} {given!r} is unknown; it must be one of {choices}")


def _generalized(a: ndarray, b: ndarray, type: int, vectors: bool) -> tuple[ndarray, Any]:
    """With ``b == L @ L.H``, each of the three problems is an ordinary one for L.H x or L^-1 x."""
    factor = linalg.cholesky(b)
    if type == 1:
        a = substitute(factor, adjoint(substitute(factor, a, True)), True)
    else:
        a = adjoint(factor) @ a @ factor
    if not vectors:
        return linalg.eigvalsh(a), None
    values, y = linalg.eigh(a)
    return values, factor @ y if type == 3 else substitute(adjoint(factor), y, False)


def _subset(values: ndarray, by_index: Any, by_value: Any) -> slice:
    if by_value is None:
        low, high = (0, values.shape[-1] - 1) if by_index is None else by_index
        return slice(low, high + 1)
    if values.ndim > 1:
        raise NotImplementedError("subset_by_value is not supported for a stack of matrices")
    return slice(*(values <= asarray(by_value, float)[:, None]).sum(1).tolist())


def eigh(
    a: ArrayLike,
    b: ArrayLike = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Any = None,
    subset_by_value: Any = None,
    driver: str | None = None,
) -> Any:
    """Find the ascending eigenvalues of Hermitian matrices, and unless told not to, their vectors.

    Parameters
    ----------
    b : array_like, optional
        Positive definite. By `type` 1, 2 or 3 the problem is then ``a v = w b v``, ``a b v = w v``
        or ``b a v = w v``.
    lower : bool
        Which triangle of `a` and `b` is read.
    subset_by_index, subset_by_value : pair, optional
        The first and the last to keep, or the half-open range ``(low, high]`` of those to keep.
    driver : str, optional
        Any of SciPy's. All give the same here.
    """
    plain, general = ("ev", "evd", "evr", "evx"), ("gv", "gvd", "gvx")
    _check_choice("driver", driver, (None, *(plain if b is None else general)))
    _check_choice("type", type, (1, 2, 3))
    a = stack(a, square=True)
    n = a.shape[-1]
    if subset_by_index is not None:
        low, high = subset_by_index = integer_tuple(subset_by_index)
        if subset_by_value is not None:
            raise ValueError("Either index or value subset can be requested.")
        if not 0 <= low <= high < n:
            raise ValueError(f"subset_by_index must rise within [0, {n - 1}], not {[low, high]}")
    if subset_by_value is not None and not subset_by_value[0] < subset_by_value[1]:
        raise ValueError(f"subset_by_value must rise, but is {subset_by_value}")
    if b is None:
        require_finite(check_finite, a)
        a, triangle = asarray(a, lapack_dtype(a)), "L" if lower else "U"
        dtype = a.dtype
        found = (linalg.eigvalsh(a, triangle), None) if eigvals_only else linalg.eigh(a, triangle)
    else:
        a, b, _ = system(a, stack(b, square=True), n)
        require_finite(check_finite, a, b)
        dtype = a.dtype
        a, b = (assumed(asarray(x, factoring_dtype(dtype)), "hermitian", lower) for x in (a, b))
        found = _generalized(a, b, type, not eigvals_only)
    kept = _subset(found[0], subset_by_index, subset_by_value)
    values = asarray(found[0][..., kept], real_dtype(dtype))
    return values if found[1] is None else (values, row_major(found[1][..., kept], dtype))


def eigvalsh(a: ArrayLike, b: ArrayLike = None, **options: Any) -> ndarray:
    """Find the eigenvalues that `eigh` does with these options, without the eigenvectors."""
    return eigh(a, b, eigvals_only=True, **options)


def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Any:
    """Give U, the descending singular values, and Vh; or without `compute_uv` the values alone."""
    if not isinstance(lapack_driver, str):
        raise TypeError(f"lapack_driver must be a string, not {lapack_driver!r}")
    _check_choice("lapack_driver", lapack_driver, ("gesdd", "gesvd"))
    a = stack(a)
    require_finite(check_finite, a)
    found = linalg.svd(asarray(a, lapack_dtype(a)), full_matrices, compute_uv)
    return tuple(found) if compute_uv else found


def svdvals(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> ndarray:
    """Find the singular values, in descending order."""
    return svd(a, compute_uv=False, check_finite=check_finite)


def pinv(
    a: ArrayLike,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    """Compute the Moore-Penrose pseudo-inverse, and with `return_rank` the rank too.

    Singular values up to `atol` plus `rtol` times the largest count as zero. By default `rtol` is
    ``max(M, N)`` times the epsilon of the dtype.
    """
    u, s, vh = svd(a := stack(a), False, check_finite=check_finite)
    rtol = max(a.shape[-2:]) * np.finfo(s.dtype).eps if rtol is None else rtol
    atol = 0.0 if atol is None else atol
    if atol < 0 or rtol < 0:
        raise ValueError(f"atol and rtol must not be negative, but are {atol} and {rtol}")
    kept = s > atol + rtol * s[..., :1]
    inverse = adjoint(vh) * where(kept, 1 / s, 0)[..., None, :] @ adjoint(u)
    return (inverse, kept.sum(-1)) if return_rank else inverse


def lstsq(
    a: ArrayLike,
    b: ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
) -> tuple[ndarray, ndarray, ndarray, ndarray | None]:
    """Find the shortest `x` that minimizes ``norm(b - a @ x)``.

    Singular values up to `cond` times the largest count as zero; by default it is the epsilon of
    the dtype.

    Returns
    -------
    x, residues, rank, s
        The residues are sums of squares: NaN if the rank is short, and empty unless `a` is tall.
        For the driver "gelsy" they are empty, and `s` is None.
    """
    _check_choice("LAPACK driver", lapack_driver, (None, "gelsd", "gelss", "gelsy"))
    a = stack(a)
    a, b, key = system(a, b, a.shape[-2], widens=True)
    require_finite(check_finite, a, b)
    dtype, real, (m, n) = a.dtype, real_dtype(a.dtype), a.shape[-2:]
    a, b = (asarray(x, np.promote_types(dtype, float)) for x in (a, b))
    u, s, vh = linalg.svd(a, full_matrices=False)
    kept = s > (float(np.finfo(dtype).eps) if cond is None or cond < 0 else cond) * s[..., :1]
    x = adjoint(vh) @ where(kept[..., None], adjoint(u) @ b / s[..., None], 0)
    rank, by_qr = kept.sum(-1), lapack_driver == "gelsy"
    if m > n and not by_qr:
        residues = where((rank == n)[..., None], squared_magnitude(b - a @ x).sum(-2), np.nan)[key]
    else:
        residues = blank(a, real, 0)
    residues = _core._as_scalar(asarray(residues, real))
    return row_major(x[key], dtype), residues, rank, None if by_qr else asarray(s, real)


def norm(
    a: ArrayLike,
    ord: Any = None,
    axis: Any = None,
    keepdims: bool = False,
    check_finite: bool = True,
) -> ndarray:
    """Measure vectors or matrices as `cgpuarray.linalg.norm` does.

    The length of a single vector neither overflows nor underflows on the way.
    """
    a = asarray(a)
    require_finite(check_finite, a)
    if not (
        a.ndim == 1 and a.size and ord in (None, 2) and axis is None and a.dtype.char in "fdFD"
    ):
        return linalg.norm(a, ord, axis, keepdims)
    if a.dtype.char in "fF":
        length = linalg.norm(a.astype(np.promote_types(a.dtype, float)), keepdims=keepdims)
        return _core._as_scalar(length.astype(real_dtype(a.dtype)))
    largest = abs(a).max()
    scale = where(largest > 2.0**400, 2.0**-600, where(largest < 2.0**-400, 2.0**600, 1.0))
    return _core._as_scalar(linalg.norm(a * scale, keepdims=keepdims) / scale)
