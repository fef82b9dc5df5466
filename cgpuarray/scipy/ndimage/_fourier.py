"""Filters that multiply a spectrum. For that of real data, `n` is their length along `axis`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._base.arguments import ArrayLike
from ..._core import asarray, ndarray, where
from ..._routines.creation.ranges import arange
from ..._routines.math import ufuncs as uf
from ..._routines.math.convolve_windows import sinc
from ._arguments import FLOAT64, Output, PerAxis, finish, per_axis, result_dtype

__all__ = ["fourier_gaussian", "fourier_shift", "fourier_uniform"]


def _multiply(
    input: ArrayLike,
    response: Callable[[ndarray], ndarray],
    widths: PerAxis,
    n: int,
    axis: int,
    output: Output,
    kinds: str,
) -> ndarray:
    """Multiply along each axis by the response at its frequencies times its width.

    `kinds` holds the codes of the dtypes that the result may have, with the default last.
    """
    x = asarray(input)
    dtype = result_dtype(output, x.dtype if x.dtype.char in kinds else np.dtype(kinds[-1]), x.shape)
    if dtype.char not in kinds or (x.dtype.kind == "c" and dtype.kind != "c"):
        raise RuntimeError(f"output type not supported: {dtype}")
    axis = normalize_axis_index(axis, x.ndim)
    gain: Any = np.float64(1)
    for d, (length, width) in enumerate(zip(x.shape, per_axis(widths, x.ndim), strict=True)):
        if length > 1:
            cycles = arange(length, dtype=FLOAT64, device=x.device)
            if d != axis or n < 0:
                cycles = where(cycles < (length + 1) // 2, cycles, cycles - length)
            factor = response(cycles * float(width) / (n if d == axis and n >= 0 else length))
            _core.evaluate(factor)
            gain = gain * factor.reshape((length,) + (1,) * (x.ndim - 1 - d))
    return finish((x * gain).astype(dtype, "C", copy=False), output)


def fourier_gaussian(
    input: ArrayLike, sigma: PerAxis, n: int = -1, axis: int = -1, output: Output = None
) -> ndarray:
    """Multiply a spectrum by that of a Gaussian."""
    return _multiply(
        input, lambda f: uf.exp(-2 * math.pi**2 * f * f), sigma, n, axis, output, "FDfd"
    )


def fourier_uniform(
    input: ArrayLike, size: PerAxis, n: int = -1, axis: int = -1, output: Output = None
) -> ndarray:
    """Multiply a spectrum by that of a box."""
    return _multiply(input, sinc, size, n, axis, output, "FDfd")


def fourier_shift(
    input: ArrayLike, shift: PerAxis, n: int = -1, axis: int = -1, output: Output = None
) -> ndarray:
    """Multiply a spectrum by the phases that shift its signal."""
    return _multiply(input, lambda f: uf.exp(-2j * math.pi * f), shift, n, axis, output, "FD")
