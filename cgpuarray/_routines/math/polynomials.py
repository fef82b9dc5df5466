"""Polynomials as vectors of coefficients, from the highest power down.

Given a `poly1d`, a function that returns a polynomial returns a `poly1d` too.
"""

import operator
from typing import Any

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike, is_exact
from ..._base.warnings import warn
from ..._core import asarray, ndarray
from ..creation.ranges import arange, eye
from ..indexing.masks import trim_zeros
from ..manipulation.rearranging import atleast_1d
from ..sorting.sort_search import sort
from . import ufuncs as uf
from .convolve_windows import convolve

__all__ = [
    "poly",
    "polyadd",
    "polyder",
    "polydiv",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "polyval",
    "roots",
    "vander",
]

_NEGLIGIBLE = 1e-8  # A remainder loses its leading coefficients up to this size.


class Coefficients:
    """What the functions here know of a `poly1d`, which is built on them."""

    _coeffs: ndarray

    def __init__(self, coeffs: ArrayLike) -> None:
        self._coeffs = without_leading_zeros(coeffs)


def _vector(p: Any) -> ndarray:
    return p._coeffs if isinstance(p, Coefficients) else atleast_1d(p)


def _like(coeffs: ndarray, *given: Any) -> Any:
    """`coeffs` as a `poly1d` if one of the arguments in `given` is one."""
    return next((type(p)(coeffs) for p in given if isinstance(p, Coefficients)), coeffs)


def without_leading_zeros(p: ArrayLike) -> ndarray:
    """The coefficients from the first that is not zero, or else a single zero."""
    coeffs = _vector(p)
    if coeffs.ndim > 1:
        raise ValueError(f"a polynomial must be a vector, but has shape {coeffs.shape}")
    coeffs = trim_zeros(coeffs, "f")
    return coeffs if coeffs.size else _core.zeros(1, coeffs.dtype)


def poly(seq_of_zeros: ArrayLike) -> Any:
    """Find the monic polynomial that has the given roots.

    Parameters
    ----------
    seq_of_zeros : array_like
        The roots, or a square matrix whose eigenvalues they are.

    Returns
    -------
    ndarray
        Real if the roots are, or come in conjugate pairs. With no roots, the number 1.0.
    """
    from ... import linalg

    zeros = _vector(seq_of_zeros)
    if zeros.ndim == 2 and zeros.shape[0] == zeros.shape[1] != 0:
        zeros = linalg.eigvals(zeros)
    elif zeros.ndim != 1:
        raise ValueError(f"input must be 1d or a non-empty square matrix, not {zeros.shape}")
    if zeros.size == 0:
        return 1.0
    if zeros.dtype not in ("float32", "complex64", "complex128"):
        zeros = asarray(zeros, "float64")
    coeffs = _core.zeros(zeros.size + 1, zeros.dtype)
    coeffs[0] = 1
    for degree, zero in enumerate(zeros, 1):
        with np.errstate(all="ignore"):
            coeffs[1 : degree + 1] -= zero * coeffs[:degree]
    if zeros.dtype.kind == "c" and (sort(zeros) == sort(uf.conjugate(zeros))).all():
        return coeffs.real.copy()
    return coeffs


def roots(p: ArrayLike) -> ndarray:
    """Find the roots of a polynomial, as the eigenvalues of its companion matrix.

    Parameters
    ----------
    p : array_like or poly1d

    Returns
    -------
    ndarray
    """
    from ... import linalg

    coeffs = without_leading_zeros(p)
    core = trim_zeros(coeffs, "b")
    if core.size == 0:
        return _core.empty(0)
    core = asarray(core, "float64") if is_exact(core.dtype) else core
    found = _core.empty(0)
    if core.size > 1:
        companion = eye(core.size - 1, k=-1, dtype=core.dtype)
        companion[0] = -core[1:] / core[0]
        found = linalg.eigvals(companion)
    if core.dtype.kind != "c" and found.dtype.kind == "c" and not found.imag.any():
        found = found.real
    return _core._concatenate([found, _core.zeros(coeffs.size - core.size, found.dtype)], 0, None)


def polyval(p: ArrayLike, x: ArrayLike) -> Any:
    """Evaluate a polynomial by Horner's rule.

    Parameters
    ----------
    p : array_like or poly1d
    x : array_like or poly1d
        Where to evaluate it, or a polynomial to substitute.

    Returns
    -------
    ndarray or poly1d
    """
    # Coefficients that are on the host stay there, and travel as a kernel's parameters.
    on_host = isinstance(p, np.ndarray) or (
        isinstance(p, list | tuple) and all(map(np.isscalar, p))
    )
    coeffs = np.asarray(p) if on_host else p._coeffs if isinstance(p, Coefficients) else asarray(p)
    value: Any = 0
    if not isinstance(x, Coefficients):
        x = asarray(x)
        value = _core.zeros_like(x)
    for coefficient in coeffs:
        value = x * value + coefficient
    return value


def _aligned(a1: ArrayLike, a2: ArrayLike) -> list[ndarray]:
    """Both polynomials, with zeros before the shorter."""
    pair = _vector(a1), _vector(a2)
    length = max(map(len, pair))
    return [
        _core._concatenate([_core.zeros(length - len(p), p.dtype), p], 0, None)
        if len(p) < length
        else p
        for p in pair
    ]


def polyadd(a1: ArrayLike, a2: ArrayLike) -> Any:
    """Add two polynomials.

    Parameters
    ----------
    a1, a2 : array_like or poly1d

    Returns
    -------
    ndarray or poly1d
    """
    return _like(uf.add(*_aligned(a1, a2)), a1, a2)


def polysub(a1: ArrayLike, a2: ArrayLike) -> Any:
    """Subtract the second polynomial from the first. See `polyadd`."""
    return _like(uf.subtract(*_aligned(a1, a2)), a1, a2)


def polymul(a1: ArrayLike, a2: ArrayLike) -> Any:
    """Multiply two polynomials, without their leading zeros. See `polyadd`."""
    return _like(convolve(without_leading_zeros(a1), without_leading_zeros(a2)), a1, a2)


def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[Any, Any]:
    """Divide one polynomial by another, one term of the quotient at a time.

    Parameters
    ----------
    u, v : array_like or poly1d
        The dividend and the divisor.

    Returns
    -------
    quotient, remainder : ndarray or poly1d
    """
    dividend, divisor = _vector(u) + 0.0, _vector(v) + 0.0
    scale, steps = 1.0 / divisor[0], len(dividend) - len(divisor) + 1
    rest = dividend.astype((dividend[0] + divisor[0]).dtype)
    quotient = _core.zeros(max(steps, 1), rest.dtype)
    for k in range(steps):
        quotient[k] = term = scale * rest[k]
        rest[k : k + len(divisor)] -= term * divisor
    kept = len(trim_zeros(~(abs(rest) <= _NEGLIGIBLE), "f"))
    return _like(quotient, u, v), _like(rest[-max(kept, 1) :], u, v)


def _order(m: Any, of: str) -> int:
    if int(m) < 0:
        raise ValueError(f"the order of {of} cannot be negative, but is {m}")
    return int(m)


def polyder(p: ArrayLike, m: int = 1) -> Any:
    """Differentiate a polynomial.

    Parameters
    ----------
    p : array_like or poly1d
    m : int
        How many times.

    Returns
    -------
    ndarray or poly1d
    """
    coeffs = _vector(p)
    for _ in range(min(_order(m, "a derivative"), len(coeffs) + 1)):
        coeffs = coeffs[:-1] * arange(len(coeffs) - 1, 0, -1)
    return _like(coeffs, p)


def polyint(p: ArrayLike, m: int = 1, k: ArrayLike = None) -> Any:
    """Integrate a polynomial.

    Parameters
    ----------
    p : array_like or poly1d
    m : int
        How many times.
    k : scalar or array_like, optional
        The constant of integration, or one for each time. By default, zero.

    Returns
    -------
    ndarray or poly1d
    """
    coeffs, times, constants = (
        _vector(p),
        _order(m, "an integral"),
        _vector(0.0 if k is None else k),
    )
    if len(constants) == 1 and times > 1:
        constants = constants * _core.ones(times)
    if len(constants) < times:
        raise ValueError(f"k must be a scalar or hold {times} constants, not {len(constants)}")
    for i in range(times):
        divided = coeffs / arange(len(coeffs), 0, -1)
        coeffs = _core._concatenate([divided, constants[i : i + 1]], 0, None)
    return _like(coeffs, p)


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> ndarray:
    """Make the matrix whose columns are the powers of a vector.

    Parameters
    ----------
    x : array_like
    N : int, optional
        The number of columns. By default the matrix is square.
    increasing : bool
        Whether the powers run from 0 up, rather than down to it.

    Returns
    -------
    ndarray
    """
    x = asarray(x)
    if x.ndim != 1:
        raise ValueError(f"x must be a vector, but has shape {x.shape}")
    columns = len(x) if N is None else operator.index(N)
    if columns < 0:
        raise ValueError(f"N cannot be negative, but is {columns}")
    base = asarray(x, _core.promote_types(x.dtype, "int64"))[:, None]
    powers = uf.multiply.accumulate(_core.where(arange(columns) > 0, base, 1), 1)
    return powers if increasing else powers[:, ::-1].copy()


def _fit_problem(x: ArrayLike, y: ArrayLike, order: int, w: ArrayLike) -> tuple[ndarray, ndarray]:
    """The weighted matrix and right-hand sides of a fit with `order` coefficients."""
    x, y = asarray(x) + 0.0, asarray(y) + 0.0
    if x.ndim != 1 or x.size == 0:
        raise TypeError(f"x must be a vector that is not empty, but has shape {x.shape}")
    if y.ndim not in (1, 2) or len(y) != len(x):
        raise TypeError(f"y must be a vector or matrix of length {len(x)}, not of shape {y.shape}")
    if w is None:
        return vander(x, order), y
    w = asarray(w) + 0.0
    if w.shape != x.shape:
        raise TypeError(f"w must be a vector of length {len(x)}, but has shape {w.shape}")
    return vander(x, order) * w[:, None], y * (w if y.ndim == 1 else w[:, None])


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike = None,
    cov: bool | str = False,
) -> Any:
    """Fit a polynomial to points by least squares.

    Parameters
    ----------
    x, y : array_like
        The points. Each column of a matrix `y` is fitted by itself.
    deg : int
        The degree.
    rcond : float, optional
        Singular values below this share of the largest are ignored. By default ``len(x) * eps``.
    full : bool
        Whether to return the residuals, the rank, the singular values and `rcond` too.
    w : array_like, optional
        Factors for the residuals.
    cov : bool or "unscaled"
        Whether, without `full`, to return the covariances of the coefficients too.

    Returns
    -------
    ndarray, or a tuple that starts with it

    Warns
    -----
    numpy.exceptions.RankWarning
        If the points do not settle all the coefficients, and `full` is false.
    """
    from ... import linalg

    x, order = asarray(x), _order(deg, "a fit") + 1
    matrix, sides = _fit_problem(x, y, order, w)
    if rcond is None:
        rcond = len(x) * np.finfo(_core.result_type(x, 0.0)).eps
    # Columns of equal length make the problem far better conditioned.
    scale = uf.sqrt((matrix * matrix).sum(0))
    matrix = matrix / scale
    solution, residuals, rank, singular_values = linalg.lstsq(matrix, sides, rcond)
    coeffs = (solution.T / scale).T
    if full:
        return coeffs, residuals, rank, singular_values, rcond
    if int(rank) != order:
        warn("Polyfit may be poorly conditioned", np.exceptions.RankWarning)
    if not cov:
        return coeffs
    if cov != "unscaled" and len(x) <= order:
        raise ValueError(f"scaling the covariances takes more than {order} points, not {len(x)}")
    covariances = linalg.inv(matrix.T @ matrix) / (scale[:, None] * scale)
    factor = 1 if cov == "unscaled" else residuals / (len(x) - order)
    return coeffs, (covariances if sides.ndim == 1 else covariances[..., None]) * factor
