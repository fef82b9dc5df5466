"""Lengths that transform quickly, and the frequencies of a spectrum."""

import functools
import operator
from typing import Any

from ... import fft
from ..._base.arguments import ArrayLike
from ..._core import ndarray

__all__ = ["fftfreq", "next_fast_len", "rfftfreq"]


@functools.lru_cache(maxsize=256)
def _next_smooth(target: int, odd_primes: tuple[int, ...]) -> int:
    odd = [1]
    for prime in odd_primes:
        for product in odd:  # It grows meanwhile, by the higher powers.
            if product < target:
                odd.append(product * prime)
    return min(product << (-(-target // product) - 1).bit_length() for product in odd)


def next_fast_len(target: int, real: bool = False) -> int:
    """Give the least length from `target` with no prime factor above 11, or above 5 if `real`."""
    target = operator.index(target)
    if target < 0:
        raise ValueError("Target length must be positive")
    if target >= 2**61:
        raise ValueError(f"Target length {target} is too large to perform an FFT")
    return target and _next_smooth(target, (3, 5) if real else (3, 5, 7, 11))


def _check_namespace(xp: Any) -> None:
    if xp is not None and xp.__name__ != __name__.partition(".")[0]:
        raise NotImplementedError(f"xp must be cgpuarray or None, not {xp.__name__}")


def fftfreq(n: int, d: ArrayLike = 1.0, *, xp: Any = None, device: Any = None) -> ndarray:
    """Give the frequency of each element of a spectrum from `fft`, for samples `d` apart."""
    _check_namespace(xp)
    return fft.fftfreq(n, d, device)


def rfftfreq(n: int, d: ArrayLike = 1.0, *, xp: Any = None, device: Any = None) -> ndarray:
    """Give the frequency of each element of a spectrum from `rfft`, for samples `d` apart."""
    _check_namespace(xp)
    return fft.rfftfreq(n, d, device)
