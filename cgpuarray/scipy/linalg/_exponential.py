"""The matrix exponential, by scaling and squaring a Taylor polynomial.

A Padé approximant needs fewer products, but also a solve, which on a GPU costs more than them all.
"""

import math

import numpy as np

from ... import _core
from ..._base.arguments import ArrayLike, is_exact
from ..._core import asarray, ndarray, where
from ..._routines.creation.diagonals import tril, triu
from ..._routines.creation.ranges import eye
from ..._routines.math import ufuncs as uf
from ._arguments import lapack_dtype, stack

__all__ = ["expm"]

# Up to this size of a matrix, the polynomial's backward error is below the rounding of a double
# (Al-Mohy and Higham, 2011). The size may be taken from the fourth and the fifth power.
_DEGREE, _REACH, _POWERS = 20, 1.43, 5


def _norm(a: ndarray) -> ndarray:
    return abs(a).sum(-2, keepdims=True).max(-1, keepdims=True)


def _taylor(powers: list[ndarray], identity: ndarray) -> ndarray:
    """Horner's rule in the highest power, with polynomials in the others as its coefficients."""
    total = powers[-1] * (1 / math.factorial(_DEGREE))
    for first in range(_DEGREE - _POWERS, -1, -_POWERS):
        for k in range(_POWERS - 1, 0, -1):
            total = total + powers[k - 1] * (1 / math.factorial(first + k))
        total = total + identity * (1 / math.factorial(first))
        total = total @ powers[-1] if first else total
    return total


def expm(A: ArrayLike) -> ndarray:
    """Compute the exponential of square matrices, in double precision.

    This waits for the device once, to learn how often to square.
    """
    a = stack(A, square=True)
    dtype = np.dtype(float) if is_exact(a.dtype) else lapack_dtype(a)
    if a.shape[-1] == 1 or a.size == 0:
        return uf.exp(asarray(a, dtype))
    a = asarray(a, np.promote_types(dtype, float), "C")
    powers = [a]
    for _ in range(_POWERS - 1):
        powers.append(powers[-1] @ a)
    size = uf.maximum(_norm(powers[3]) ** 0.25, _norm(powers[4]) ** 0.2)
    above, below = (side.any((-2, -1), keepdims=True) for side in (triu(a, 1), tril(a, -1)))
    triangular = ~(above & below)
    sizes, triangles = _core._concatenate([size[None], triangular[None]], 0, None).get()
    if not np.isfinite(sizes).all():
        sizes = np.where(np.isfinite(sizes), sizes, _norm(a).get())
        powers = []  # They overflowed, and are made again after the scaling.
    halvings = np.maximum(np.frexp(np.where(np.isfinite(sizes), sizes, 0) / _REACH)[1], 0)
    most = int(halvings.max())
    uniform = most == halvings.min()
    count = most if uniform else asarray(halvings.astype(float), device=a.device)
    powers = [power * 2.0 ** (-k * count) for k, power in enumerate(powers or [a], 1)]
    while len(powers) < _POWERS:
        powers.append(powers[-1] @ powers[0])

    identity = eye(a.shape[-1])
    result = _taylor(powers, identity)
    for done in range(most + 1):
        if done:
            result = result @ result if uniform else where(count < done, result, result @ result)
        if triangles.any():
            # Its diagonal is known, and squaring would double the error there each time.
            scale = 2.0 ** (done - count) if uniform else uf.exp2(uf.minimum(done - count, 0))
            diagonal = uf.exp(a.diagonal(0, -2, -1)[..., None] * scale)
            result = where(triangular & (identity != 0), diagonal, result)
    return asarray(result, dtype)
