"""The special functions that are no ufuncs in SciPy, each a short formula in those that are."""

import math
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import ArrayLike, is_exact, placement
from .._core import asarray, ndarray, where
from .._routines.indexing.take_put import where_it_is
from .._routines.math import ufuncs as uf

__all__ = ["factorial", "lambertw", "multigammaln", "polygamma", "sph_harm_y", "zeta"]

_rows = _core._special
_LAST_INT64_FACTORIAL = 20


def _whole(name: str, given: ArrayLike) -> Any:
    """Integers as a float64 operand. A single one stays on the host."""
    n = where_it_is(given)
    if not is_exact(n.dtype):
        raise TypeError(f"{name} must be integers, not {n.dtype}")
    return n.astype("float64")[()]


def factorial(n: ArrayLike, exact: bool = False, extend: str = "zero") -> Any:
    """Return ``n!``, which is ``gamma(n + 1)``.

    Parameters
    ----------
    n : array_like
    exact : bool
        Whether to give int64, and not float64, which waits for the device. Beyond 20! no device can
        hold the result: it is NumPy's array of Python integers. One host integer gives another.
    extend : {"zero", "complex"}
        Whether the result is 0 for negative numbers, or the gamma function everywhere.
    """
    if extend not in ("zero", "complex"):
        raise ValueError(f"argument `extend` must be either 'zero' or 'complex', not {extend!r}")
    if exact and extend == "complex":
        raise ValueError("Incompatible options: `exact=True` and `extend='complex'`")
    if exact and isinstance(n, int | np.integer):
        return math.factorial(n) if n >= 0 else 0
    if exact and isinstance(n, float | np.floating) and not (n > 0 and n != 1):
        return int(n >= 0) if n == n else np.float64(n)  # The floats that SciPy lets through.
    x = asarray(n)
    if x.dtype.kind == "b":
        raise ValueError("Unsupported data type for `n` in factorial: bool")
    if x.dtype.kind == "c" and extend != "complex":
        raise ValueError("In order to use non-integer arguments, pass `extend='complex'`")
    if exact and not is_exact(x.dtype):
        raise ValueError(f"`exact=True` only supports integers, cannot use data type {x.dtype}")
    if x.size == 0:
        return x
    if exact and x.max() > _LAST_INT64_FACTORIAL:
        return np.vectorize(lambda k: factorial(k, True), [object])(x.get())
    value = _rows["gamma"](x.astype("complex128" if x.dtype.kind == "c" else "float64") + 1)
    if extend == "zero":
        value = where(x < 0, 0, value)
    elif x.dtype.kind != "c":
        value = where(x == -1, math.nan, value)
    return _core._as_scalar(value.astype("int64") if exact else value)


def lambertw(z: ArrayLike, k: ArrayLike = 0, tol: float = 1e-8) -> ndarray:
    """Return the `w` on branch `k` for which ``w * exp(w) == z``, as complex128.

    The result has full precision, whatever `tol` allows.
    """
    z = asarray(z, "complex128")
    return _rows["_lambertw"](z, where_it_is(k).astype("int64")[()], tol)


def multigammaln(a: ArrayLike, d: int) -> ndarray:
    """Return the logarithm of the multivariate gamma function of dimension `d`.

    It waits for the device, to check that all of `a` exceeds ``(d - 1) / 2``.
    """
    if np.ndim(d) != 0 or int(d) != d:
        raise ValueError("d should be a positive integer (dimension)")
    d = int(d)
    x = asarray(a, "float64")
    if (x <= (d - 1) / 2).any():
        raise ValueError(f"condition a > 0.5 * (d-1) ({(d - 1) / 2}) not met")
    with placement(like=x):
        halves = _core._iota(max(d, 0)).reshape(-1, *[1] * x.ndim) / 2
    return _rows["gammaln"](x - halves).sum(0) + d * (d - 1) / 4 * math.log(math.pi)


def polygamma(n: ArrayLike, x: ArrayLike) -> ndarray:
    """Return derivative `n` of the digamma function at `x`, as float64."""
    order, x = where_it_is(n), asarray(x)
    if x.dtype.kind == "c":
        raise TypeError("polygamma takes no complex numbers")
    order, x = order.astype("float64")[()], x.astype("float64", copy=False)
    if isinstance(order, float) and order == 0:
        return _rows["psi"](x)
    with placement(like=x):
        higher = uf.power(-1.0, order + 1) * _rows["gamma"](order + 1) * zeta(order + 1, x)
    if isinstance(order, float):
        return higher
    return _core._as_scalar(where(order == 0, _rows["psi"](x), higher))


def sph_harm_y(
    n: ArrayLike, m: ArrayLike, theta: ArrayLike, phi: ArrayLike, *, diff_n: int = 0
) -> ndarray:
    """Return the spherical harmonic of degree `n` and order `m`, with the Condon-Shortley phase.

    Parameters
    ----------
    n, m : array_like of int
        The result is 0 where ``abs(m) > n``, and NaN for a degree beyond a million.
    theta, phi : array_like
        The polar angle and the azimuth.
    diff_n : int
        Only 0 is supported: there are no derivatives.
    """
    if diff_n != 0:
        raise NotImplementedError("sph_harm_y gives no derivatives: diff_n must be 0")
    theta, phi = asarray(theta), asarray(phi)
    if "c" in (theta.dtype.kind, phi.dtype.kind):
        raise TypeError("sph_harm_y takes real angles")
    degree, order = _whole("n", n), _whole("m", m)
    size = _rows["_sph_legendre"](degree, order, theta.astype("float64", copy=False))
    value = size * uf.exp(1j * (order * phi.astype("float64", copy=False)))
    dtype = _core.result_type(theta.dtype, phi.dtype, "complex64")
    return _core._as_scalar(value.astype(dtype, copy=False))


def zeta(x: ArrayLike, q: ArrayLike = None, out: ndarray | None = None) -> ndarray:
    """Return Riemann's zeta function, or with `q` Hurwitz's: the sum of ``(k + q)**-x`` from 0.

    Only Riemann's takes complex numbers. Each of those costs about ``abs(x.imag)`` terms.
    """
    return _rows["_riemann_zeta"](x, out) if q is None else _rows["_zeta"](x, q, out)
