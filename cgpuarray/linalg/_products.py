"""Chains of products, and the Array API's spellings of functions of the main namespace."""

import math
import operator
from collections.abc import Sequence
from typing import Any

from numpy.linalg import LinAlgError

from .. import _core
from .._base.arguments import ArrayLike, DTypeLike
from .._core import asarray, ndarray
from .._routines.creation import diagonals
from .._routines.manipulation.shapes import matrix_transpose
from .._routines.products import dot, vectors
from ._solving import inv
from ._stacks import identities, square_matrices

__all__ = [
    "cross",
    "diagonal",
    "matmul",
    "matrix_power",
    "matrix_transpose",
    "multi_dot",
    "outer",
    "tensordot",
    "trace",
    "vecdot",
]


def _best_splits(sizes: list[int]) -> dict[tuple[int, int], int]:
    """For each run of factors, where to split it for the fewest multiplications."""
    count = len(sizes) - 1
    costs = {(i, i + 1): 0 for i in range(count)}
    splits = {}
    for length in range(2, count + 1):
        for start, stop in enumerate(range(length, count + 1)):
            costs[start, stop], splits[start, stop] = min(
                (costs[start, k] + costs[k, stop] + sizes[start] * sizes[k] * sizes[stop], k)
                for k in range(start + 1, stop)
            )
    return splits


def multi_dot(arrays: Sequence[ArrayLike], *, out: ndarray | None = None) -> ndarray:
    """Multiply two matrices or more, in the order that takes the least work.

    Parameters
    ----------
    arrays : sequence of array_like
        The first may be a vector, taken as a row, and the last one taken as a column.
    out : ndarray, optional
        As for `cgpuarray.dot`.
    """
    factors = [asarray(a) for a in arrays]
    if len(factors) < 2:
        raise ValueError(f"Expecting at least two arrays, not {len(factors)}")
    if len(factors) == 2:
        return dot.dot(factors[0], factors[1], out)
    for i, a in enumerate(factors):
        if a.ndim != 2 and (a.ndim != 1 or 0 < i < len(factors) - 1):
            raise LinAlgError(f"array {i} has shape {a.shape}, but must be two-dimensional")
    splits = _best_splits(
        [math.prod(factors[0].shape[:-1]), *map(len, factors[1:]), math.prod(factors[-1].shape[1:])]
    )

    def product(start: int, stop: int, out: ndarray | None = None) -> ndarray:
        if stop - start == 1:
            return factors[start]
        middle = splits[start, stop]
        return dot.dot(product(start, middle), product(middle, stop), out)

    return product(0, len(factors), out)


def matrix_power(a: ArrayLike, n: int) -> ndarray:
    """Raise square matrices to an integer power, by squaring. A negative one inverts them first."""
    a, n = square_matrices(a), operator.index(n)
    if n == 0:
        return identities(a, a.dtype, *a.shape[-2:])
    if n < 0:
        a, n = inv(a), -n
    result = a
    for bit in f"{n:b}"[1:]:
        result = result @ result
        if bit == "1":
            result = result @ a
    return result


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> ndarray:
    """Take the cross products of vectors of length 3."""
    x1, x2 = asarray(x1), asarray(x2)
    if (x1.shape[axis], x2.shape[axis]) != (3, 3):
        raise ValueError(
            f"the vectors must have length 3, not {x1.shape[axis]} and {x2.shape[axis]}"
        )
    return vectors.cross(x1, x2, axis=axis)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> ndarray:
    """View a diagonal of the last two axes; above the main one if `offset` is positive."""
    return diagonals.diagonal(x, offset, -2, -1)


def matmul(x1: ArrayLike, x2: ArrayLike, /) -> ndarray:
    """Compute ``x1 @ x2``."""
    return _core.matmul(x1, x2)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> ndarray:
    """Multiply every element of one vector by every element of another."""
    x1, x2 = asarray(x1), asarray(x2)
    if (x1.ndim, x2.ndim) != (1, 1):
        raise ValueError(f"Input arrays must be one-dimensional, not {x1.shape} and {x2.shape}")
    return dot.outer(x1, x2)


def tensordot(x1: ArrayLike, x2: ArrayLike, /, *, axes: Any = 2) -> ndarray:
    """Sum products over pairs of axes; see `cgpuarray.tensordot`."""
    return dot.tensordot(x1, x2, axes)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike = None) -> ndarray:
    """Sum a diagonal of the last two axes."""
    return dot.trace(x, offset, -2, -1, dtype)


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> ndarray:
    """Sum ``conj(x1) * x2`` along an axis."""
    return vectors.vecdot(x1, x2, axis=axis)
