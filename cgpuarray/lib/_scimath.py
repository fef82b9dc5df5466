"""What `cgpuarray.lib.scimath` offers."""

import numpy as np

from .._base.arguments import ArrayLike
from .._core import asarray, ndarray
from .._routines.math import ufuncs as uf

__all__ = ["arccos", "arcsin", "arctanh", "log", "log2", "log10", "logn", "power", "sqrt"]


def _complex_if(x: ndarray, outside: ndarray) -> ndarray:
    if not outside.any():
        return x
    return x.astype(np.complex64 if x.dtype.char in "bBhHf" else np.complex128)


def _from_zero(x: ArrayLike) -> ndarray:
    x = asarray(x)
    return x if x.dtype.kind == "c" else _complex_if(x, x < 0)


def _within_one(x: ArrayLike) -> ndarray:
    x = asarray(x)
    return x if x.dtype.kind == "c" else _complex_if(x, abs(x) > 1)


def sqrt(x: ArrayLike) -> ndarray:
    """Take the square root, which is complex if any element is negative."""
    return uf.sqrt(_from_zero(x))


def log(x: ArrayLike) -> ndarray:
    """Take the natural logarithm, which is complex if any element is negative."""
    return uf.log(_from_zero(x))


def log2(x: ArrayLike) -> ndarray:
    """Take the logarithm to base 2, which is complex if any element is negative."""
    return uf.log2(_from_zero(x))


def log10(x: ArrayLike) -> ndarray:
    """Take the logarithm to base 10, which is complex if any element is negative."""
    return uf.log10(_from_zero(x))


def logn(n: ArrayLike, x: ArrayLike) -> ndarray:
    """Take the logarithm of `x` to base `n`, which is complex if either has a negative element."""
    return log(x) / log(n)


def power(x: ArrayLike, p: ArrayLike) -> ndarray:
    """Raise `x` to the power `p`. A negative base makes it complex, a negative exponent inexact."""
    p = asarray(p)
    if p.dtype.kind == "i" and (p < 0).any():
        p = p * 1.0
    return uf.power(_from_zero(x), p)


def arccos(x: ArrayLike) -> ndarray:
    """Take the inverse cosine, which is complex if any element lies outside [-1, 1]."""
    return uf.arccos(_within_one(x))


def arcsin(x: ArrayLike) -> ndarray:
    """Take the inverse sine, which is complex if any element lies outside [-1, 1]."""
    return uf.arcsin(_within_one(x))


def arctanh(x: ArrayLike) -> ndarray:
    """Take the inverse hyperbolic tangent, complex if any element lies outside [-1, 1]."""
    return uf.arctanh(_within_one(x))
