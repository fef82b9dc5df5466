"""The Cholesky and QR factorizations."""

from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.arguments import ArrayLike
from .._base.warnings import warn
from .._core import asarray, ndarray
from .._routines.creation.diagonals import tril, triu
from .._routines.creation.ranges import arange
from ._precision import factoring_dtype
from ._small import factor_small, is_small
from ._stacks import (
    adjoint,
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
from ._substitution import substitute

__all__ = ["cholesky", "qr"]

_MOST_PANEL_COLUMNS = 2048
_MOST_UPDATED = 1 << 28  # Elements at a time, which bounds the temporary.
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
    if is_small(a):
        routine = "cholesky_upper" if upper else "cholesky"
        return factor_small(routine, dtype, a)[0]
    lower = tril(a.mT if upper else a)
    together = count(a) > max(1, a.shape[-1] // 512)
    parts = factor("cholesky", factoring_dtype(dtype), lower, together=together)
    lower = checked(parts.a, parts.info, lower, "Matrix is not positive definite")
    return row_major(triu(lower.mT) if upper else tril(lower), dtype)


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


def _reflect(panel: ndarray, tau: ndarray, target: ndarray, backward: bool) -> None:
    """Multiply `target` by the Q of a panel, or by its adjoint unless `backward`."""
    width = tau.shape[-1]
    v = tril(panel, -1) + identities(panel, panel.dtype, *panel.shape[-2:])
    # Q is I - V T V', and T is the inverse of this triangle, with a unit diagonal, times tau.
    triangle = tau[..., None] * (adjoint(v) @ v)
    t = substitute(triangle, identities(v, v.dtype, width, width) * tau[..., None], False, True)
    step = max(width, _MOST_UPDATED // v.shape[-2])
    for start in range(0, target.shape[-1], step):
        columns = target[..., start : start + step]
        columns -= v @ ((t if backward else adjoint(t)) @ (adjoint(v) @ columns))


def _by_panels(
    a: ndarray, dtype: np.dtype[Any], width: int | None, step: int
) -> tuple[ndarray, ndarray, Any]:
    """LAPACK's blocked method, which shows the library only `step` columns at a time."""
    m, n = a.shape[-2:]
    h, tau = a.mT.astype(dtype, "C").mT, blank(a, dtype, min(m, n))
    spans = [(j, min(j + step, m, n)) for j in range(0, min(m, n), step)]
    for j, end in spans:
        parts = factor("qr", dtype, h[..., j:, j:end])
        h[..., j:, j:end], tau[..., j:end] = parts.a, parts.values
        del parts
        if end < n:
            _reflect(h[..., j:, j:end], tau[..., j:end], h[..., j:, end:], False)
    if width is None:
        return h, tau, None
    q = identities(h, dtype, m, width)
    for j, end in reversed(spans):
        _reflect(h[..., j:, j:end], tau[..., j:end], q[..., j:, j:], True)
    return h, tau, q


def householder(
    a: ndarray, dtype: np.dtype[Any], width: int | None
) -> tuple[ndarray, ndarray, Any]:
    """Give LAPACK's reflectors and tau, and the first `width` columns of Q unless that is None."""
    m, n = a.shape[-2:]
    if a.size == 0:
        return a.astype(dtype), blank(a, dtype, min(m, n)), identities(a, dtype, m, width or 0)
    most = _core._whereabouts(a)[2]  # The library counts elements with 32 bits.
    if m * max(n, width or 0) >= most:
        return _by_panels(a, dtype, width, max(1, min(_MOST_PANEL_COLUMNS, most // 8 // m)))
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
        warn(f"the mode {mode!r} is deprecated in NumPy", DeprecationWarning)
        mode = _OLD_MODES[mode]
    elif mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"Unrecognized mode {mode!r}")
    a = matrices(a)
    width = a.shape[-2] if mode == "complete" else min(a.shape[-2:])
    dtype, with_q = common_dtype(a), mode in ("reduced", "complete")
    h, tau, q = householder(a, factoring_dtype(dtype), width if with_q else None)
    if mode == "raw":
        return asarray(h.mT, dtype), asarray(tau, dtype)
    if mode == "economic":
        return asarray(h, dtype)
    r = row_major(triu(h[..., :width, :]), dtype)
    return r if mode == "r" else QRResult(row_major(q, dtype), r)
