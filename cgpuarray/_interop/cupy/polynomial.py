"""`cupy.polynomial.polynomial`. Coefficients run from the lowest power to the highest."""

import operator
from typing import Any

import numpy as np

import cgpuarray as cg

__all__ = ["polycompanion", "polyval", "polyvalfromroots", "polyvander"]


def _inexact(values: Any) -> cg.ndarray:
    array = cg.atleast_1d(values)
    return array if array.dtype.kind in "fc" else array.astype(np.float64)


def polyval(x: Any, c: Any, tensor: bool = True) -> Any:
    """Evaluate the polynomials whose coefficients lie along the first axis of `c`.

    With `tensor` each is evaluated at every `x`; otherwise they are broadcast against `x`.
    """
    x, c = cg.asarray(x), _inexact(c)
    if tensor:
        c = c[(..., *[None] * x.ndim)]
    total = c[-1] + x * 0
    for coefficient in c[-2::-1]:
        total = coefficient + total * x
    return total


def polyvalfromroots(x: Any, r: Any, tensor: bool = True) -> Any:
    """Evaluate the monic polynomials whose roots lie along the first axis of `r`."""
    x, r = cg.asarray(x), _inexact(r)
    if tensor:
        r = r[(..., *[None] * x.ndim)]
    elif x.ndim >= r.ndim:
        raise ValueError("without tensor, x must have fewer dimensions than r")
    return (x - r).prod(axis=0)


def polyvander(x: Any, deg: int) -> Any:
    """Give the powers of `x` from 0 to `deg`, along a new last axis."""
    if operator.index(deg) < 0:
        raise ValueError(f"deg must not be negative, not {deg}")
    x = _inexact(x)
    return cg.vander(x.ravel(), deg + 1, increasing=True).astype(x.dtype).reshape(*x.shape, deg + 1)


def polycompanion(c: Any) -> Any:
    """Give the matrix whose eigenvalues are the roots of a polynomial."""
    c = _inexact(c)
    if c.ndim != 1:
        raise ValueError(f"the coefficients must have one dimension, not {c.ndim}")
    c = cg.trim_zeros(c, "b")
    if len(c) < 2:
        raise ValueError("the polynomial must have a degree of at least 1")
    matrix = cg.eye(len(c) - 1, k=-1, dtype=c.dtype)
    matrix[:, -1] -= c[:-1] / c[-1]
    return matrix
