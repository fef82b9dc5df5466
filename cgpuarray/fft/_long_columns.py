"""The inverse of a real two-dimensional transform whose columns are too long for one kernel.

cuFFT takes such columns in two passes or more, after the one that copies its input. Here that copy
does their first stage, of radix 8, as elementwise arithmetic. What is left of them is short.
"""

import functools
import math
from typing import Any

import numpy as np

from .. import _core
from .._core import ndarray
from .._routines.manipulation.joining import stack

_RADIX = 8
_HALF = math.sqrt(0.5)
_ROOTS = [1, complex(_HALF, _HALF), 1j, complex(-_HALF, _HALF)]
# Shorter columns gain nothing, and a smaller array less than the host spends on the statements.
least_rows, least_size = 4096, 1 << 23


def suits(shape: tuple[int, ...], dtype: np.dtype[Any]) -> bool:
    """Whether to transform half a spectrum of this shape in stages."""
    return (
        len(shape) == 2
        and dtype == np.complex128
        and shape[0] % _RADIX == 0
        and shape[0] >= least_rows
        and math.prod(shape) >= least_size
    )


def _butterflies(parts: list[ndarray]) -> list[ndarray]:
    """The inverse transform across 1, 2, 4 or 8 arrays."""
    if len(parts) == 1:
        return parts
    even, odd = _butterflies(parts[::2]), _butterflies(parts[1::2])
    odd[1:] = [odd[k] * _ROOTS[k * _RADIX // len(parts)] for k in range(1, len(odd))]
    pairs = list(zip(even, odd, strict=True))
    return [a + b for a, b in pairs] + [a - b for a, b in pairs]


@functools.lru_cache(maxsize=8)
def _twiddles(n: int, scale: float, device: Any) -> list[ndarray]:
    turns = np.outer(np.arange(_RADIX), np.arange(n // _RADIX)).astype(np.longdouble) / n
    roots = np.exp(8j * np.arctan(np.longdouble(1)) * turns)
    return list(_core.asarray((scale * roots).astype(complex)[..., None], device=device))


def first_stage(x: ndarray, scale: float) -> ndarray:
    """Give a new array whose short columns, once transformed, are the long ones of ``x * scale``.

    Row j holds item j of each of the 8 shorter transforms, side by side, so that their results fall
    into the order of the whole.
    """
    parts = _butterflies(list(x.reshape(_RADIX, -1, x.shape[1])))
    pairs = zip(parts, _twiddles(len(x), scale, x.device), strict=True)
    return stack([a * b for a, b in pairs], 1).reshape(len(x) // _RADIX, -1)
