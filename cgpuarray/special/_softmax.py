"""SciPy's logsumexp and softmax, composed of fused reductions. Halves are computed in float32."""

import math
from typing import Any

import numpy as np

from .. import _core
from .._base.arguments import ArrayLike, is_exact, working_dtype
from .._core import asarray, ndarray, where
from .._routines.math import ufuncs as uf

__all__ = ["log_softmax", "logsumexp", "softmax"]

_Axes = int | tuple[int, ...] | None


def _widened(given: ArrayLike) -> tuple[ndarray, np.dtype[Any]]:
    """The operand in the dtype to compute in, and the dtype that its exponential has."""
    x = asarray(given)
    dtype = _core.result_type(x.dtype, "float16") if is_exact(x.dtype) else x.dtype
    return x.astype(working_dtype(dtype), copy=False), dtype


def softmax(x: ArrayLike, axis: _Axes = None) -> ndarray:
    """Return ``exp(x) / exp(x).sum(axis)``, without overflow. By default `axis` is all of them."""
    x, dtype = _widened(x)
    most = x.max(axis, keepdims=True)
    total = uf.exp(x - most).sum(axis, keepdims=True)
    return (uf.exp(x - most) / total).astype(dtype, copy=False)


def log_softmax(x: ArrayLike, axis: _Axes = None) -> ndarray:
    """Return the logarithm of ``softmax(x, axis)``, without its underflow."""
    x, dtype = _widened(x)
    most = x.max(axis, keepdims=True)
    shift = where(uf.isfinite(most), most, 0)
    return (x - shift - uf.log(uf.exp(x - shift).sum(axis, keepdims=True))).astype(
        dtype, copy=False
    )


def logsumexp(
    a: ArrayLike,
    axis: _Axes = None,
    b: ArrayLike = None,
    keepdims: bool = False,
    return_sign: bool = False,
) -> Any:
    """Return ``log(sum(b * exp(a), axis))``, without overflow.

    Parameters
    ----------
    a : array_like
    axis : int or tuple of int, optional
        By default all of them.
    b : array_like, optional
        Weights, which may be negative. An element of no weight is left out, whatever it holds.
    keepdims : bool
    return_sign : bool
        Whether to give the logarithm of the sum's magnitude, and its sign. Otherwise a negative sum
        gives NaN.
    """
    operands = [
        v if type(v) in (int, float, complex) else asarray(v) for v in (a, b) if v is not None
    ]
    dtype = _core.result_type(*operands, 0.0)
    wide = [asarray(v, working_dtype(dtype)) for v in operands]
    shape = np.broadcast_shapes((1,), *(v.shape for v in wide))
    x, *weights = (_core.broadcast_to(v, shape) for v in wide)
    if weights:
        x = where(weights[0] == 0, -math.inf, x)

    level = x.real
    most = level.max(axis, keepdims=True) if x.size else level.sum(axis, keepdims=True)
    shift = where(uf.isfinite(most), most, 0)

    # The largest terms are summed apart, so that the others are not lost beside them.
    def terms() -> ndarray:
        return uf.exp(x - shift) * weights[0] if weights else uf.exp(x - shift)

    rest = where(level - most == 0, 0, terms()).sum(axis, keepdims=keepdims)
    plain = not (weights or return_sign or dtype.kind == "c")
    peaks = where(level - most == 0, 1 if plain else terms(), 0).sum(
        axis, x.dtype, keepdims=keepdims
    )
    shift = shift.reshape(rest.shape)
    if plain:
        return _core._as_scalar((uf.log1p(rest + (peaks - 1)) + shift).astype(dtype, copy=False))

    total = peaks + rest
    close = uf.log(abs(peaks)) + uf.log1p(rest / peaks).real
    size = where(2 * abs(rest) < abs(peaks), close, uf.log(abs(total))) + shift
    if return_sign:
        real_dtype = np.finfo(dtype).dtype if dtype.kind == "c" else dtype
        sign = uf.sign(total) if x.size else total - 1
        return _core._as_scalar(size.astype(real_dtype)), _core._as_scalar(sign.astype(dtype))
    if dtype.kind == "c":
        return size + 1j * uf.arctan2(total.imag, total.real)
    return _core._as_scalar(where(total < 0, math.nan, size).astype(dtype, copy=False))
